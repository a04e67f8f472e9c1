#include "src/command/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static int progress_columns;

void tp_progress_clear(void) {
    if (progress_columns > 0)
        fprintf(stderr, "\r%*s\r", progress_columns, "");
    progress_columns = 0;
}

void tp_progress(const char *format, ...) {
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    tp_progress_clear();
    progress_columns = vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void tp_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tp_progress_clear();
    fputs("tilepool: warning: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
