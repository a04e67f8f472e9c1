#include "python/native/aten_plan.h"

#include "problems/error.h"
#include "python/native/aten_context.h"
#include "src/plan/plan.h"
#include <stdio.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

/* Ctrl-C must not change who runs a call, so Python hears of it only once the kernel is there. */
static tilepool_status plan_despite_interrupts(tilepool_context *context, const tilepool_job *job,
                                               tilepool_plan **handle) {
    tilepool_status status;
    do
        status = tp_plan_create(context, job, handle);
    while (status == TP_INTERRUPTED);
    return status;
}

/* A model reads each result at once, so stores that bypass the cache would slow it down. The plan
 * stays as it is if its pipeline cannot do without them. */
static void avoid_streaming_stores(tilepool_context *context, tilepool_job job,
                                   tilepool_plan **handle) {
    tilepool_plan *streaming = *handle;
    char pipeline[sizeof streaming->schedule.pipeline + 32];
    snprintf(pipeline, sizeof pipeline, "%s,stream=%d", streaming->schedule.pipeline, INT32_MAX);
    job.pipeline = pipeline;
    if (plan_despite_interrupts(context, &job, handle) == TILEPOOL_OK)
        tilepool_plan_destroy(streaming);
}

tilepool_status tp_aten_plan_create(const tp_aten_call *call, const tp_aten_job *job,
                                    tilepool_kernels kernels, tp_aten_plan *plan) {
    tilepool_context *context = NULL;
    tilepool_plan *handle = NULL;
    tilepool_status status = tp_aten_context(call, kernels, &context);
    if (status == TILEPOOL_OK)
        status = plan_despite_interrupts(context, &job->job, &handle);
    if (status != TILEPOOL_OK)
        return status;
    tilepool_plan_info info = {.size = sizeof info};
    tilepool_plan_describe(handle, &info);
    *plan = (tp_aten_plan){.handle = handle,
                           .result = job->result,
                           .workspace_bytes = (int64_t)info.workspace_bytes,
                           .backward = job->job.direction == TILEPOOL_BACKWARD,
                           .is_generic = strcmp(info.origin, "generic") == 0};
    if (!plan->is_generic && info.launches == 1 && !tp_aten_on_gpu(call))
        avoid_streaming_stores(context, job->job, &plan->handle);
    return TILEPOOL_OK;
}

void tp_aten_plan_destroy(tp_aten_plan *plan) {
    tilepool_plan_destroy(plan->handle);
    *plan = (tp_aten_plan){0};
}

/* PyTorch may have an OpenMP runtime of its own, so its thread count is passed on to tilepool's.
 * Returns the count that held before. */
static int use_threads(int threads) {
#ifdef _OPENMP
    const int before = omp_get_max_threads();
    if (before != threads)
        omp_set_num_threads(threads);
    return before;
#else
    return threads;
#endif
}

tilepool_status tp_aten_plan_launch(const tp_aten_plan *plan, const void *const inputs[3],
                                    void *const results[3], void *stream, int threads) {
    tilepool_buffers buffers = {.size = sizeof buffers,
                                .workspace = results[2],
                                .workspace_bytes = plan->workspace_bytes,
                                .stream = stream};
    if (plan->backward) {
        buffers.dy = inputs[1];
        buffers.indices = (void *)inputs[2];
        buffers.dx = results[0];
    } else {
        buffers.x = inputs[0];
        buffers.y = results[0];
        buffers.indices = results[1];
    }
    const int before = use_threads(threads);
    const tilepool_status status = tilepool_run(plan->handle, &buffers);
    use_threads(before);
    return status;
}
