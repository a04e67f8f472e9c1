#include "src/reference/reference.h"

#include "problems/error.h"
#include "src/reference/compare.h"

tilepool_status tp_reference_verify(const tilepool_job *job, const tilepool_buffers *host,
                                    tp_coverage *coverage) {
    tp_job resolved;
    TP_TRY(tp_job_resolve(job, &resolved));
    return tp_compare(&(tp_results){.job = &resolved, .host = *host}, coverage);
}
