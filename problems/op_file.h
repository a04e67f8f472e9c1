/* Reads the file of --op-file for the programs that take it. The library is only ever given the
 * text. */
#ifndef TP_OP_FILE_H
#define TP_OP_FILE_H

#include <tilepool/tilepool.h>

/* Reads a file or a pipe. The caller frees *text, even after a failure. */
tilepool_status tp_op_file_read(const char *path, char **text);

#endif
