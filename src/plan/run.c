/* Runs a plan: checks the caller's pointers, binds them to each kernel, and launches it. */
#include "problems/error.h"
#include "problems/sized.h"
#include "src/pass/arguments.h"
#include "src/plan/plan.h"
#include "src/system/float_mode.h"

#include <inttypes.h>

/* Starts one launch of the plan, from the sample `first` on. */
static tilepool_status start(const tilepool_plan *plan, int number,
                             void *const pointers[TP_BUFFERS], void *stream, int64_t first,
                             tp_run_sizes sizes) {
    tp_args args;
    const tp_grid grid =
        tp_bind_arguments(&plan->schedule.launch[number], pointers, first, sizes, &args);
    if (grid.blocks == 0)
        return TILEPOOL_OK;
    return plan->device->backend->launch(plan->device, plan->kernel[number], &grid, &args, stream);
}

static tilepool_status check_size(const char *name, int64_t size, int64_t planned) {
    if (size < 0 || size > planned)
        return tp_fail(TILEPOOL_INVALID, "%s is %" PRId64 ", but the plan is for up to %" PRId64,
                       name, size, planned);
    return TILEPOOL_OK;
}

static tilepool_status read_sizes(const tp_job *job, const tilepool_buffers *buffers,
                                  tp_run_sizes *sizes) {
    const tp_run_sizes planned = tp_planned_sizes(job);
    TP_TRY(check_size("batch", buffers->batch, planned.batch));
    TP_TRY(check_size("count", buffers->count, planned.count));
    TP_TRY(check_size("length", buffers->length, planned.length));
    if (buffers->length && !tp_has_ranges(&job->window))
        return tp_fail(TILEPOOL_INVALID, "length is %" PRId64 ", but the plan has no ranges",
                       buffers->length);
    *sizes = (tp_run_sizes){buffers->batch ? buffers->batch : planned.batch, buffers->count,
                            buffers->length ? buffers->length : planned.length};
    return TILEPOOL_OK;
}

tilepool_status tilepool_run(const tilepool_plan *plan, const tilepool_buffers *given) {
    if (!plan)
        return tp_fail(TILEPOOL_INVALID, "plan is NULL");
    tilepool_buffers buffers;
    if (given && given->size == sizeof buffers) /* the usual case, which a small run would feel */
        buffers = *given;
    else
        TP_TRY(tp_read_sized("buffers", given, TP_SIZE_THROUGH(tilepool_buffers, batch), &buffers,
                             sizeof buffers));
    if (buffers.reserved)
        return tp_fail(TILEPOOL_INVALID, "reserved is %u, not zero", buffers.reserved);
    tp_run_sizes sizes = {0};
    TP_TRY(read_sizes(&plan->job, &buffers, &sizes));
    if (plan->schedule.count == 0)
        return TILEPOOL_OK;
    if (buffers.workspace_bytes < (uint64_t)plan->schedule.workspace_bytes)
        return tp_fail(TILEPOOL_INVALID,
                       "workspace_bytes is %" PRIu64 ", but this plan needs %" PRId64,
                       buffers.workspace_bytes, plan->schedule.workspace_bytes);
    void *pointers[TP_BUFFERS];
    for (int i = 0; i < TP_BUFFERS; i++)
        pointers[i] = plan->buffer[i].used ? tp_buffer_pointer(&buffers, &plan->buffer[i]) : NULL;
    TP_TRY(tp_check_pointers(plan->buffer, pointers, sizes));
    const tp_float_mode mode = tp_float_mode_enter();
    tilepool_status status = TILEPOOL_OK;
    const int64_t batch = sizes.batch, sub_batch = plan->schedule.sub_batch;
    for (int64_t first = 0; first < batch && status == TILEPOOL_OK; first += sub_batch) {
        sizes.batch = tp_min(sub_batch, batch - first);
        for (int i = 0; i < plan->schedule.count && status == TILEPOOL_OK; i++)
            status = start(plan, i, pointers, buffers.stream, first, sizes);
    }
    tp_float_mode_leave(&mode);
    return status;
}
