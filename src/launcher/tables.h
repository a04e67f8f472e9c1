/* Writes a launcher's job, targets and kernels as the C that the files of text/ read. */
#ifndef TP_LAUNCHER_TABLES_H
#define TP_LAUNCHER_TABLES_H

#include "src/launcher/platform.h"

/* The sizes of the arrays in text/types.h, which come before that file. */
void tp_write_counts(FILE *out, const tp_launcher_contents *contents);

/* For a fixed shape, this defines tp_lay_out. With free extents, it writes what text/planner.h
 * needs to do so. */
tilepool_status tp_write_tables(FILE *out, const tp_launcher_contents *contents,
                                const tp_platform *platform);

#endif
