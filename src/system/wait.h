/* Waiting for a compiler, but neither for ever nor past a Ctrl-C. */
#ifndef TP_WAIT_H
#define TP_WAIT_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

/* Kinds of TILEPOOL_FAILED that planning tells apart. No public call returns them. */
#define TP_TIMED_OUT ((tilepool_status)6)
#define TP_INTERRUPTED ((tilepool_status)7)

/* TILEPOOL_COMPILE_TIMEOUT in seconds, or else `usual`. */
tilepool_status tp_time_limit(double usual, double *seconds);

/* Returns once `has_ended` is true, the time is up, or this thread has handled SIGINT. Messages
 * call what is awaited `name`. */
tilepool_status tp_wait(const char *name, double seconds, bool (*has_ended)(void *), void *user);

#endif
