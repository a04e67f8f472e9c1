/* Verifies the results of a run, against the reference or against a scalar run of the user's own
 * operation. */
#include "src/harness/own.h"

tilepool_status tp_harness_verify(const tp_harness *harness, tp_coverage *coverage) {
    const tp_job *job = &harness->job;
    const size_t origin = harness->storage[tp_result_buffer(job)].origin;
    const tp_results results = {.job = job,
                                .host = harness->host_buffers,
                                .old = harness->old ? harness->old + origin : NULL};
    if (job->problem.op == TILEPOOL_OWN && !job->unpools)
        return tp_compare_own(harness, results, coverage);
    return tp_compare(&results, coverage);
}
