/* Running a plan: check the caller's pointers, put them into the arguments, launch. */
#include "problems/error.h"
#include "problems/overlap.h"
#include "problems/sized.h"
#include "problems/types.h"
#include "src/plan/plan.h"
#include "src/system/float_mode.h"
#include <inttypes.h>
#include <string.h>

enum { BUFFERS = TP_BUFFER_MASK + 1, WORKSPACE_ALIGNMENT = 16 };

typedef struct operand {
    const char *name;
    const void *pointer;
    const tp_tensor *tensor;
    tilepool_type type;
    bool used, written;
} operand;

static void name_operands(const tilepool_plan *plan, const tilepool_buffers *buffers,
                          const tp_tensor *workspace, operand operands[BUFFERS]) {
    const tp_job *job = &plan->job;
    const tilepool_problem *problem = &job->problem;
    const bool forward = !job->backward;
    operands[TP_BUFFER_NONE] = (operand){0};
    operands[TP_BUFFER_X] =
        (operand){"x", buffers->x, &job->x, problem->in_type, tp_job_reads_x(job), false};
    operands[TP_BUFFER_Y] = (operand){forward ? "y" : "dy",
                                      forward ? buffers->y : buffers->dy,
                                      &job->y,
                                      problem->out_type,
                                      true,
                                      forward};
    operands[TP_BUFFER_INDICES] =
        (operand){"indices",           buffers->indices,      &job->indices,
                  problem->index_type, problem->output_index, forward};
    operands[TP_BUFFER_DX] =
        (operand){"dx", buffers->dx, &job->dx, problem->in_type, !forward, true};
    operands[TP_BUFFER_WORKSPACE] = (operand){
        "workspace", buffers->workspace, workspace, TILEPOOL_U8, plan->schedule.workspace_bytes > 0,
        true};
    operands[TP_BUFFER_MASK] =
        (operand){"mask", buffers->mask, &job->mask, TILEPOOL_BOOL, job->masked, false};
}

static tp_placed place_of(const operand *given, int64_t batch) {
    return (tp_placed){given->tensor, given->pointer, tp_type_size(given->type), batch};
}

static tilepool_status check_apart(const operand *output, const operand *other, int64_t batch) {
    if (output->pointer == other->pointer)
        return tp_fail(TILEPOOL_INVALID,
                       "%s and %s are both at %p, but pooling cannot be done in place",
                       output->name, other->name, output->pointer);
    const tp_overlap_verdict overlap =
        tp_mutual_overlap(place_of(output, batch), place_of(other, batch));
    if (overlap == TP_DISJOINT)
        return TILEPOOL_OK;
    return tp_fail(overlap == TP_OVERLAPS ? TILEPOOL_INVALID : TILEPOOL_UNSUPPORTED,
                   "the output %s at %p and %s at %p %s, but pooling cannot be done in place",
                   output->name, output->pointer, other->name, other->pointer,
                   overlap == TP_OVERLAPS ? "overlap"
                                          : "interleave in too many ways to rule out an overlap");
}

static tilepool_status check_operands(const operand operands[BUFFERS], int64_t batch) {
    for (const operand *one = operands; one < operands + BUFFERS; one++) {
        if (!one->used)
            continue;
        if (!one->pointer)
            return tp_fail(TILEPOOL_INVALID, "%s is NULL, but this plan %s it", one->name,
                           one->written ? "writes" : "reads");
        if ((uintptr_t)one->pointer & (one->tensor->alignment - 1))
            return tp_fail(TILEPOOL_INVALID,
                           "%s is at %p, but the plan was made for an alignment of %d bytes",
                           one->name, one->pointer, one->tensor->alignment);
        for (const operand *other = operands; other < one; other++)
            if (other->used && (one->written || other->written))
                TP_TRY(one->written ? check_apart(one, other, batch)
                                    : check_apart(other, one, batch));
    }
    return TILEPOOL_OK;
}

static tilepool_status start(const tilepool_plan *plan, int number, const operand operands[BUFFERS],
                             int64_t first, int64_t batch, void *stream) {
    const tp_launch *launch = &plan->schedule.launch[number];
    tp_args args;
    memcpy(&args, &launch->args, launch->args_bytes);
    for (const tp_binding *binding = launch->binding; binding < launch->binding + TP_OPERANDS;
         binding++)
        if (operands[binding->buffer].used)
            *(void **)((char *)&args + binding->place) = (char *)operands[binding->buffer].pointer +
                                                         binding->offset +
                                                         first * binding->sample_bytes;
    args.batch = batch;
    args.items = batch * launch->items_per_sample;
    tp_grid grid = {.blocks = (args.items + launch->items_per_block - 1) / launch->items_per_block,
                    .threads = launch->key.threads,
                    .args_bytes = launch->args_bytes};
    if (__builtin_mul_overflow(batch, launch->cost_per_sample, &grid.cost))
        grid.cost = INT64_MAX;
    return plan->device->backend->launch(plan->device, plan->kernel[number], &grid, &args, stream);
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
    const tp_tensor workspace = {.extent = {1, 1, 1, 1, plan->schedule.workspace_bytes},
                                 .stride = {0, 0, 0, 0, 1},
                                 .alignment = WORKSPACE_ALIGNMENT};
    operand operands[BUFFERS];
    name_operands(plan, &buffers, &workspace, operands);
    TP_TRY(check_operands(operands, batch));
    const tp_float_mode mode = tp_float_mode_enter();
    tilepool_status status = TILEPOOL_OK;
    const int64_t sub_batch = plan->schedule.sub_batch;
    for (int64_t first = 0; first < batch && status == TILEPOOL_OK; first += sub_batch)
        for (int i = 0; i < plan->schedule.count && status == TILEPOOL_OK; i++)
            status =
                start(plan, i, operands, first, tp_min(sub_batch, batch - first), buffers.stream);
    tp_float_mode_leave(&mode);
    return status;
}
