/* Where the path of an output leads. */
#ifndef TP_DESTINATION_H
#define TP_DESTINATION_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef enum tp_destination_kind {
    TP_TO_FILE,      /* a regular file, or none yet: it can be replaced */
    TP_TO_STREAM,    /* a pipe, a device, or a file that another process holds open */
    TP_TO_DESCRIPTOR /* /dev/stdout and the like: a file as whoever started the command opened it */
} tp_destination_kind;

typedef struct tp_destination {
    tp_destination_kind kind;
    char path[PATH_MAX]; /* absolute, with links followed so that they survive */
    int descriptor;
    bool exists;
    struct stat status; /* if it exists */
} tp_destination;

/* Returns false, with errno set, if it cannot be written. */
bool tp_destination_find(const char *path, tp_destination *found);

/* Pipes and devices are never the same: writing twice to one loses nothing. */
bool tp_same_regular_file(const struct stat *a, const struct stat *b);
bool tp_same_destination(const tp_destination *a, const tp_destination *b);

#endif
