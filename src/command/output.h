/* Writes result files so that a failure or a signal leaves the old ones whole. */
#ifndef TP_OUTPUT_H
#define TP_OUTPUT_H

#include <stdio.h>
#include <tilepool/tilepool.h>

enum { TP_MAX_OUTPUTS = 2 };

typedef struct tp_output {
    const char *path;
    void (*write)(FILE *file, const void *content);
    const void *content;
} tp_output;

/* Refuses, before the work, outputs that cannot be written, and indices that would take the place
 * of the other output. `indices` may be NULL. */
tilepool_status tp_outputs_check(const char *output, const char *indices);

/* Refuses an output, given by `flag`, that is the input called `name`. Either path may be NULL. */
tilepool_status tp_output_spares(const char *flag, const char *output, const char *name,
                                 const char *input);

/* No file is replaced until all are written. A pipe or a device is written directly, and so is a
 * descriptor, from where it stands. */
tilepool_status tp_outputs_write(int count, const tp_output outputs[]);

#endif
