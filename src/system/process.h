/* Runs another program, without a shell. */
#ifndef TP_PROCESS_H
#define TP_PROCESS_H

#include <tilepool/tilepool.h>

enum { TP_OUTPUT_CAPACITY = 3072 };

/* `arguments` ends with NULL, and the first is looked up on the PATH. `output` gets the start of
 * what the program prints. TILEPOOL_UNSUPPORTED when there is no such program. */
tilepool_status tp_process_run(const char *const *arguments, char output[TP_OUTPUT_CAPACITY]);

#endif
