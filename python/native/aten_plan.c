#include "python/native/aten_plan.h"

#include "problems/error.h"
#include "python/native/aten_context.h"
#include "src/plan/tiering.h"
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

tilepool_status tp_aten_plan_create(const tp_aten_call *call, const tp_aten_job *job,
                                    double pytorchs_time, tp_aten_plan *plan) {
    /* A model reads each result at once. */
    const tp_usage usage = {.reads_results_soon = true, .rival_time = pytorchs_time};
    tilepool_context *context = NULL;
    tilepool_plan *handle = NULL;
    tilepool_status status;
    TP_TRY(tp_aten_context(call, &context));
    /* Ctrl-C must not change who runs a call, so Python hears of it only once the kernel is there.
     */
    do
        status = tp_plan_create(context, &job->job, &usage, &handle);
    while (status == TP_INTERRUPTED);
    TP_TRY(status);
    *plan = (tp_aten_plan){.handle = handle,
                           .result = job->result,
                           .workspace_bytes = handle->schedule.workspace_bytes,
                           .backward = job->job.direction == TILEPOOL_BACKWARD};
    return TILEPOOL_OK;
}

const char *tp_aten_plan_kernel(const tp_aten_plan *plan) {
    const tilepool_plan *current = tp_tiered_current(plan->handle);
    return strcmp(current->origin, "generic") == 0 ? "a generic kernel" : "a specialised kernel";
}

void tp_aten_plan_destroy(tp_aten_plan *plan) {
    tilepool_plan_destroy(plan->handle);
    *plan = (tp_aten_plan){0};
}

int tp_aten_use_threads(int threads) {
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
    /* If a compile fails or is interrupted, the stand-in gives the same result. */
    const tilepool_plan *runner;
    tp_tiered_next(plan->handle, &runner);
    const int before = tp_aten_use_threads(threads);
    const tilepool_status status = tilepool_run(runner, &buffers);
    tp_aten_use_threads(before);
    return status;
}
