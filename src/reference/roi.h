/* Computes the exact value of one result of RoI pool or RoI align, sample by sample. */
#ifndef TP_REFERENCE_ROI_H
#define TP_REFERENCE_ROI_H

#include "problems/job.h"
#include "src/reference/result.h"

/* `at` is the n, c, d, h, w of an element of y, whose n is a box below host->count, or in backward
 * of dx. Boxes of a sample from host->batch on, unless that is 0, are bad. */
tp_exact tp_exact_roi_result(const tp_job *job, const tilepool_buffers *host, const int64_t at[5]);

/* Returns the index of a position in a bin of RoI pool, picked by `choice`, or -1 if it has none.
 */
int64_t tp_some_roi_index(const tp_job *job, const tilepool_buffers *host, const int64_t at[5],
                          uint64_t choice);

#endif
