/* The whole of the reference, for jobs that need more than their buffers to be judged. */
#ifndef TP_JUDGE_H
#define TP_JUDGE_H

#include "src/reference/exact.h"
#include "src/reference/reference.h"

typedef struct tp_evidence {
    const tp_job *job;
    tilepool_buffers host;
    const void *old; /* what the result held before the run, if the job blends */
    /* In place of tp_exact_result, which cannot read the user's own operation. */
    tp_exact (*own_result)(const void *user, const int64_t at[5]);
    const void *user;
} tp_evidence;

/* As tp_reference_verify. */
tilepool_status tp_judge(const tp_evidence *evidence, tp_coverage *coverage);

/* The error allowed before the ending and the last rounding, as a share of a result's `scale`. */
double tp_tolerance(const tp_job *job);

#endif
