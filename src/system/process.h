/* Runs other programs. No shell reads their arguments, and none outlives this process. */
#ifndef TP_PROCESS_H
#define TP_PROCESS_H

#include "src/system/file.h"
#include <stdbool.h>
#include <sys/types.h>

enum { TP_OUTPUT_CAPACITY = 3072 };

/* A process group, and a private folder that is its TMPDIR. Both go when the workshop is closed or
 * this process dies, even by SIGKILL. */
typedef struct tp_workshop {
    char folder[TP_FOLDER_CAPACITY]; /* absolute; empty if it has none */
    pid_t guard;
    int lifeline;
} tp_workshop;

tilepool_status tp_workshop_open(tp_workshop *workshop, bool with_folder);
void tp_workshop_close(tp_workshop *workshop);

/* `arguments` ends with NULL, and the first is looked up on the PATH. `output` gets the start of
 * what the program prints. TILEPOOL_UNSUPPORTED when there is no such program; see also tp_wait. */
tilepool_status tp_workshop_run(const tp_workshop *workshop, const char *const *arguments,
                                double seconds, char output[TP_OUTPUT_CAPACITY]);

/* The same in a workshop of its own, without a folder. */
tilepool_status tp_process_run_for(const char *const *arguments, double seconds,
                                   char output[TP_OUTPUT_CAPACITY]);

/* The same for a step of a build, which has nothing to fall back to and so waits long. */
tilepool_status tp_process_run(const char *const *arguments, char output[TP_OUTPUT_CAPACITY]);

#endif
