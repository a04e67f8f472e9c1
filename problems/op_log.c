#include "problems/op_log.h"

#include "problems/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MESSAGE_BYTES = 512 };

/* Returns the line of the operation that a line of the log names, as "file:7:" or NVRTC's
 * "file(7):", or else 0. */
static long line_named(const tp_operation *operation, const char *log_line) {
    const size_t length = strlen(operation->file);
    if (strncmp(log_line, operation->file, length) != 0 ||
        (log_line[length] != ':' && log_line[length] != '('))
        return 0;
    return strtol(log_line + length + 1, NULL, 10);
}

/* Compilers speak of vector types, so this adds advice in terms of packs and masks. */
static const char *advice_for(const char *error) {
    if (strstr(error, "braces"))
        return "; tp_splat makes a pack of a scalar";
    if (strstr(error, "vector") || strstr(error, "tp_ints"))
        return "; a comparison gives a mask for tp_select, and tp_splat makes a pack of a scalar";
    return "";
}

void tp_op_shorten_error(const tp_operation *operation) {
    const char *log = tilepool_error(), *error = NULL;
    long line = 0;
    /* An error inside a macro, or at a call of the user's function, has a note that leads back. */
    for (const char *at = strchr(log, '\n'); at && !line; at = strchr(at + 1, '\n')) {
        const char *found = error ? NULL : strstr(at + 1, " error: ");
        if (found && found < strchrnul(at + 1, '\n'))
            error = found + strlen(" error: ");
        line = error ? line_named(operation, at + 1) : 0;
    }
    if (!error)
        return;
    char what[MAX_MESSAGE_BYTES];
    snprintf(what, sizeof what, "%.*s", (int)strcspn(error, "\n"), error);
    if (line)
        tp_set_error("%s:%ld: %s%s", operation->file, line, what, advice_for(what));
    else
        tp_set_error("%s:%d: the kernel text that follows this file does not compile: %s",
                     operation->file, tp_op_line_of(operation, strchr(operation->text, '\0')), log);
}
