/* Verifies results against a scalar reference that shares no code with the kernels. */
#ifndef TP_REFERENCE_H
#define TP_REFERENCE_H

#include "src/reference/coverage.h"

#include <tilepool/tilepool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `host` has the inputs and results of a run, in host memory. TILEPOOL_FAILED names the first
 * element that is wrong. Without `coverage`, every element is checked. A job that blends, or has
 * its own operation, needs a harness. */
tilepool_status tp_reference_verify(const tilepool_job *job, const tilepool_buffers *host,
                                    tp_coverage *coverage);

#ifdef __cplusplus
}
#endif

#endif
