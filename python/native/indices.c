#include "python/native/indices.h"

#include "problems/error.h"
#include "problems/indices.h"
#include "problems/tensor.h"
#include "problems/types.h"
#include "src/backend/parallel.h"

typedef struct shared_check {
    const tp_job *job;
    const char *indices;
    _Atomic bool failed;
} shared_check;

static void check_samples(void *user, int64_t begin, int64_t end) {
    shared_check *check = user;
    tp_job part = *check->job;
    part.indices.extent[0] = end - begin;
    const int64_t offset = begin * part.indices.stride[0] * tp_type_size(part.problem.index_type);
    if (tp_indices_check(&part, check->indices + offset, TILEPOOL_CHANNELS_FIRST))
        check->failed = true;
}

tilepool_status tp_indices_check_in_parallel(const tp_job *job, const void *indices) {
    const int64_t count = tp_tensor_elements(&job->indices);
    int64_t index_stride[5];
    tp_index_strides(job, index_stride);
    if (count && !index_stride[0]) { /* an index does not depend on its sample */
        shared_check check = {job, indices, false};
        TP_TRY(tp_parallel(job->indices.extent[0], count * 8, check_samples, &check));
        if (!check.failed)
            return TILEPOOL_OK;
    }
    /* A message belongs to its thread, and must name the first bad index of all. */
    return tp_indices_check(job, indices, TILEPOOL_CHANNELS_FIRST);
}
