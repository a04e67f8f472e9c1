/* Finds a job's fastest pipeline and settings on a device, by timing them. */
#ifndef TP_SEARCH_H
#define TP_SEARCH_H

#include "problems/job.h"

typedef struct tp_finding {
    tp_job job; /* with the choice written into it */
    double seconds;
} tp_finding;

/* Is called for each candidate that was timed, and is told whether it is the best so far. */
typedef void tp_search_progress(const tp_finding *candidate, bool leads);

/* Starts from the job's own choice, or else the policy's. Fails unless the winner's results equal
 * the reference's. */
tilepool_status tp_search(tilepool_context *context, const tp_job *job,
                          tp_search_progress *progress, tp_finding *winner);

#endif
