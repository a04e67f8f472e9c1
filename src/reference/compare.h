/* Compares the results of a run with the exact values, within the error that the semantics allow.
 */
#ifndef TP_COMPARE_H
#define TP_COMPARE_H

#include "src/reference/coverage.h"
#include "src/reference/exact.h"

typedef struct tp_results {
    const tp_job *job;
    tilepool_buffers host;
    const void *old; /* what the result held before the run, if the job blends */
    /* This replaces tp_exact_result, which cannot run the user's own operation. */
    tp_exact (*own_result)(const void *user, const int64_t at[5]);
    const void *user;
} tp_results;

/* Returns TILEPOOL_FAILED, with a message that names the first wrong element. `coverage` may be
 * NULL. */
tilepool_status tp_compare(const tp_results *results, tp_coverage *coverage);

/* Returns the error allowed before the ending and the last rounding, as a share of a result's
 * `scale`. */
double tp_tolerance(const tp_job *job);

#endif
