/* Runs other programs. No shell reads their arguments, and none outlives this process. */
#ifndef TP_PROCESS_H
#define TP_PROCESS_H

#include "src/system/file.h"
#include <stdbool.h>
#include <sys/types.h>

enum { TP_OUTPUT_CAPACITY = 3072 };

/* A process group with a private temporary directory, which is its TMPDIR. A small shell, the
 * guard, ends the group and removes the directory if this process dies, even by SIGKILL. */
typedef struct tp_process_group {
    char temp_dir[TP_FOLDER_CAPACITY]; /* an absolute path, or empty if the group has none */
    pid_t guard;
    int guard_input; /* the pipe whose closing tells the guard that this process has died */
} tp_process_group;

tilepool_status tp_process_group_open(tp_process_group *group, bool with_temp_dir);
void tp_process_group_close(tp_process_group *group);

/* `arguments` ends with NULL, and the first is looked up on the PATH. `output` gets the start of
 * what the program prints. Returns TILEPOOL_UNSUPPORTED if there is no such program, and may fail
 * as tp_wait does. */
tilepool_status tp_process_group_run(const tp_process_group *group, const char *const *arguments,
                                     double seconds, char output[TP_OUTPUT_CAPACITY]);

/* Runs a program in a group of its own that has no temporary directory. */
tilepool_status tp_process_run_for(const char *const *arguments, double seconds,
                                   char output[TP_OUTPUT_CAPACITY]);

/* Runs a step of a build. That has nothing to fall back to, so its time limit is long. */
tilepool_status tp_process_run(const char *const *arguments, char output[TP_OUTPUT_CAPACITY]);

#endif
