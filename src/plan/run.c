/* Runs a plan: checks the caller's pointers, puts them into each kernel's arguments, and launches.
 */
#include "problems/error.h"
#include "problems/overlap.h"
#include "problems/sized.h"
#include "problems/types.h"
#include "src/plan/plan.h"
#include "src/system/float_mode.h"
#include <inttypes.h>
#include <string.h>

static tp_placed place_of(const tp_buffer_use *use, const void *pointer, int64_t batch) {
    return (tp_placed){&use->tensor, pointer, tp_type_size(use->type), batch};
}

static tilepool_status check_disjoint(const tilepool_buffers *buffers, const tp_buffer_use *output,
                                      const tp_buffer_use *other, int64_t batch) {
    const void *at = tp_buffer_pointer(buffers, output),
               *other_at = tp_buffer_pointer(buffers, other);
    if (at == other_at)
        return tp_fail(TILEPOOL_INVALID,
                       "%s and %s are both at %p, but pooling cannot be done in place",
                       output->name, other->name, at);
    const tp_overlap_verdict overlap =
        tp_mutual_overlap(place_of(output, at, batch), place_of(other, other_at, batch));
    if (overlap == TP_DISJOINT)
        return TILEPOOL_OK;
    return tp_fail(overlap == TP_OVERLAPS ? TILEPOOL_INVALID : TILEPOOL_UNSUPPORTED,
                   "the output %s at %p and %s at %p %s, but pooling cannot be done in place",
                   output->name, at, other->name, other_at,
                   overlap == TP_OVERLAPS ? "overlap"
                                          : "interleave in too many ways to rule out an overlap");
}

static tilepool_status check_buffers(const tilepool_plan *plan, const tilepool_buffers *buffers,
                                     int64_t batch) {
    for (const tp_buffer_use *one = plan->buffer; one < plan->buffer + TP_BUFFERS; one++) {
        if (!one->used)
            continue;
        const void *pointer = tp_buffer_pointer(buffers, one);
        if (!pointer)
            return tp_fail(TILEPOOL_INVALID, "%s is NULL, but this plan %s it", one->name,
                           one->written ? "writes" : "reads");
        if ((uintptr_t)pointer & (one->tensor.alignment - 1))
            return tp_fail(TILEPOOL_INVALID,
                           "%s is at %p, but the plan was made for an alignment of %d bytes",
                           one->name, pointer, one->tensor.alignment);
        for (const tp_buffer_use *other = plan->buffer; other < one; other++)
            if (other->used && (one->written || other->written))
                TP_TRY(one->written ? check_disjoint(buffers, one, other, batch)
                                    : check_disjoint(buffers, other, one, batch));
    }
    return TILEPOOL_OK;
}

/* Starts one launch of the plan for `batch` samples, from the sample `first` on. */
static tilepool_status start(const tilepool_plan *plan, int number, const tilepool_buffers *buffers,
                             int64_t first, int64_t batch) {
    const tp_launch *launch = &plan->schedule.launch[number];
    tp_args args;
    memcpy(&args, &launch->args, launch->args_bytes);
    for (const tp_binding *binding = launch->binding; binding < launch->binding + TP_OPERANDS;
         binding++) {
        const tp_buffer_use *use = &plan->buffer[binding->buffer];
        if (use->used)
            *(void **)((char *)&args + binding->place) = (char *)tp_buffer_pointer(buffers, use) +
                                                         binding->offset +
                                                         first * binding->sample_bytes;
    }
    args.batch = batch;
    args.items = batch * launch->items_per_sample;
    tp_grid grid = {.blocks = (args.items + launch->items_per_block - 1) / launch->items_per_block,
                    .threads = launch->key.threads,
                    .args_bytes = launch->args_bytes};
    if (__builtin_mul_overflow(batch, launch->cost_per_sample, &grid.cost))
        grid.cost = INT64_MAX;
    return plan->device->backend->launch(plan->device, plan->kernel[number], &grid, &args,
                                         buffers->stream);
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
    const int64_t planned = plan->job.x.extent[0];
    if (buffers.batch < 0 || buffers.batch > planned)
        return tp_fail(TILEPOOL_INVALID, "batch is %" PRId64 ", but the plan is for up to %" PRId64,
                       buffers.batch, planned);
    if (plan->schedule.count == 0)
        return TILEPOOL_OK;
    if (buffers.workspace_bytes < (uint64_t)plan->schedule.workspace_bytes)
        return tp_fail(TILEPOOL_INVALID,
                       "workspace_bytes is %" PRIu64 ", but this plan needs %" PRId64,
                       buffers.workspace_bytes, plan->schedule.workspace_bytes);
    const int64_t batch = buffers.batch ? buffers.batch : planned;
    TP_TRY(check_buffers(plan, &buffers, batch));
    const tp_float_mode mode = tp_float_mode_enter();
    tilepool_status status = TILEPOOL_OK;
    const int64_t sub_batch = plan->schedule.sub_batch;
    for (int64_t first = 0; first < batch && status == TILEPOOL_OK; first += sub_batch)
        for (int i = 0; i < plan->schedule.count && status == TILEPOOL_OK; i++)
            status = start(plan, i, &buffers, first, tp_min(sub_batch, batch - first));
    tp_float_mode_leave(&mode);
    return status;
}
