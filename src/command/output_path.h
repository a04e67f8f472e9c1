/* Finds out what an output's path leads to: a regular file, a stream or an open descriptor. */
#ifndef TP_OUTPUT_PATH_H
#define TP_OUTPUT_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef enum tp_output_path_kind {
    TP_TO_FILE,      /* a regular file, or none yet: it can be replaced */
    TP_TO_STREAM,    /* a pipe, a device, or a file that another process holds open */
    TP_TO_DESCRIPTOR /* /dev/stdout and the like: a file as whoever started the command opened it */
} tp_output_path_kind;

typedef struct tp_output_path {
    tp_output_path_kind kind;
    char path[PATH_MAX]; /* absolute, with links followed so that they survive */
    int descriptor;
    bool exists;
    struct stat status; /* if it exists */
} tp_output_path;

/* Returns false, with errno set, if it cannot be written. */
bool tp_output_path_find(const char *path, tp_output_path *found);

/* Pipes and devices are never the same: writing twice to one loses nothing. */
bool tp_same_regular_file(const struct stat *a, const struct stat *b);
bool tp_same_output_path(const tp_output_path *a, const tp_output_path *b);

#endif
