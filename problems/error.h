/* Sets the message that tilepool_error() returns. It is for people: code may reword it, but decides
 * only by a status. A compiler's log is the exception, since it alone says what failed. */
#ifndef TP_ERROR_H
#define TP_ERROR_H

#include <tilepool/tilepool.h>

/* Kinds of TILEPOOL_FAILED that planning tells apart. No public call returns them. */
#define TP_TIMED_OUT ((tilepool_status)6)   /* a compiler passed its time limit */
#define TP_INTERRUPTED ((tilepool_status)7) /* Ctrl-C ended the wait for a compiler */
#define TP_BAD_SOURCE ((tilepool_status)8)  /* a compiler found an error in a kernel's source */
#define TP_DECLINED ((tilepool_status)9)    /* the caller's own kernel is the better choice */

/* Sets this thread's message. The arguments may include tilepool_error(), to add to a cause. */
__attribute__((format(printf, 1, 2))) void tp_set_error(const char *format, ...);

/* Sets the message and yields the status. It is a macro so that analysers see which status that
 * is. */
#define tp_fail(status, ...) (tp_set_error(__VA_ARGS__), (status))

/* Returns from the calling function if `call` fails. */
#define TP_TRY(call)                                                                               \
    do {                                                                                           \
        const tilepool_status tp_tried = (call);                                                   \
        if (tp_tried != TILEPOOL_OK)                                                               \
            return tp_tried;                                                                       \
    } while (0)

#endif
