/* Writes result files so that a failure or a signal leaves the old ones whole. */
#ifndef TP_OUTPUT_H
#define TP_OUTPUT_H

#include <stdio.h>
#include <tilepool/tilepool.h>

enum { TP_MOST_OUTPUTS = 2 };

typedef struct tp_output {
    const char *path;
    void (*write)(FILE *file, const void *content);
    const void *content;
} tp_output;

/* No file is replaced until all are written. A pipe or a device is written directly. */
tilepool_status tp_outputs_write(int count, const tp_output outputs[]);

#endif
