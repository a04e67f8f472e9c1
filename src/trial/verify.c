/* Verifies the results of a run, against the reference or against a scalar run of the user's own
 * operation. */
#include "src/trial/own.h"

tilepool_status tp_trial_verify(const tp_trial *trial, tp_coverage *coverage) {
    const tp_job *job = &trial->job;
    const size_t origin = trial->storage[tp_result_role(job)].origin;
    const tp_results results = {
        .job = job, .host = trial->host_buffers, .old = trial->old ? trial->old + origin : NULL};
    if (job->problem.op == TILEPOOL_OWN && !job->unpools)
        return tp_compare_own(trial, results, coverage);
    return tp_compare(&results, coverage);
}
