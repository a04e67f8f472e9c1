/* Writes result files so that a failure or a signal leaves the old ones whole. */
#ifndef TP_OUTPUT_H
#define TP_OUTPUT_H

#include "src/command/npy.h"

enum { TP_MOST_OUTPUTS = 2 };

/* No file is replaced until all are written. A pipe or a device is written directly. */
tilepool_status tp_outputs_write(int count, const char *const paths[], const tp_array arrays[]);

#endif
