/* Holds results to the semantics, with a scalar reference that shares no code with the kernels. */
#ifndef TP_REFERENCE_H
#define TP_REFERENCE_H

#include <tilepool/tilepool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How much of a result to check. */
typedef struct tp_coverage {
    int64_t most_taps;         /* a job with more is checked in pieces, from end to end */
    int64_t checked, elements; /* filled in */
} tp_coverage;

/* `host` has the inputs and results of a run, in host memory. TILEPOOL_FAILED names the first
 * element that is wrong. Without `coverage`, every element is checked. A job that blends, or has
 * its own operation, needs a trial. */
tilepool_status tp_reference_verify(const tilepool_job *job, const tilepool_buffers *host,
                                    tp_coverage *coverage);

#ifdef __cplusplus
}
#endif

#endif
