#include "src/policy/recompute.h"

#include "problems/ending.h"
#include "problems/error.h"
#include "src/pass/from_job.h"

/* Adds a forward pass that keeps its indices, or else its states, in the workspace. */
static tilepool_status add_forward_first(tp_pass pass, tp_operand *kept, tp_schedule *schedule) {
    const bool selects = tp_pass_selects(&pass);
    *kept = tp_borrow_workspace(
        schedule, pass.operand[TP_OUTPUT].tensor.extent, pass.contiguous_axis,
        selects ? pass.operand[TP_OUTPUT_INDICES].size : pass.lane_bytes, tp_values(&pass));
    pass.choices.output_type = TP_NO_TYPE;
    pass.operand[TP_OUTPUT].size = 0;
    pass.operand[TP_OUTPUT].binding.buffer = TP_BUFFER_NONE;
    pass.operand[selects ? TP_OUTPUT_INDICES : TP_OUTPUT] = *kept;
    tp_choice choice = {0};
    return tp_add_pass(&pass, &choice, schedule);
}

static tp_pass pass_like(const tp_pass *other, const tp_job *job) {
    tp_pass pass = other->any_size ? tp_pass_for_any_size(job, other->chip)
                                   : tp_pass_of_job(job, other->chip, other->generic);
    pass.large_tensor = other->large_tensor;
    return pass;
}

static tp_job forward_of(tp_job job) {
    job.backward = false;
    job.ending = tp_no_ending;
    return job;
}

/* Finds the indices that the caller has not given, and makes `pass` one that reads them. */
static tilepool_status add_indices(tp_job job, tp_pass *pass, tp_schedule *schedule) {
    tilepool_problem *problem = &job.problem;
    problem->output_index = 1;
    /* Through a border, a tap's number is slow to compare with an element. */
    problem->index_mode = tp_windows_have_one_shape(&job.window) && !job.window.border
                              ? TILEPOOL_INDEX_WINDOW
                              : TILEPOOL_INDEX_PLANE;
    /* On a GPU, the size of an image must not pick among kernels for three types. */
    const bool grows =
        !tp_on_cpu(pass) && (!tp_window_length_is_fixed(&job.window) || job.window.border);
    const int64_t largest =
        tp_max(tp_largest_index(&job), grows || tp_bounds_are_data(pass) ? UINT16_MAX : 0);
    problem->index_type = largest < UINT8_MAX    ? TILEPOOL_U8
                          : largest < UINT16_MAX ? TILEPOOL_U16
                          : largest < INT32_MAX  ? TILEPOOL_I32
                                                 : TILEPOOL_I64;
    const tp_job forward = forward_of(job);
    /* No index will name a tap that is dropped. */
    job.masked = false;
    problem->nan = TILEPOOL_NAN_PROPAGATE;
    *pass = pass_like(pass, &job);
    return add_forward_first(pass_like(pass, &forward), &pass->operand[TP_INPUT_INDICES], schedule);
}

/* Finds each window's state or count, for a gradient that needs it. */
static tilepool_status add_saved_tensor(const tp_job *job, tp_pass *pass, tp_schedule *schedule) {
    tp_job forward = forward_of(*job);
    /* A count needs only the mask, which stands in for x, and channels may share it. */
    const bool by_mask = !tp_pass_has(pass, TP_SLOPE | TP_NORM) && !pass->choices.skips_nan;
    const bool shared = by_mask && job->mask.stride[TP_C] == 0;
    if (shared)
        forward.mask.extent[TP_C] = forward.y.extent[TP_C] = 1;
    if (by_mask) {
        forward.x = forward.mask;
        forward.problem.in_type = TILEPOOL_BOOL;
    }
    tp_pass first = pass_like(pass, &forward);
    first.lane_bytes = pass->lane_bytes;
    first.choices.power = pass->choices.power;
    first.float_lanes = true;
    if (by_mask)
        first.operand[TP_INPUT].binding.buffer = TP_BUFFER_MASK;
    tp_operand *saved = &pass->operand[TP_SAVED];
    TP_TRY(add_forward_first(first, saved, schedule));
    saved->tensor.extent[TP_C] = job->y.extent[TP_C];
    saved->tensor.stride[TP_C] *= !shared;
    return TILEPOOL_OK;
}

tilepool_status tp_add_recomputation(const tp_job *job, tp_pass *pass, tp_schedule *schedule) {
    if (tp_pass_has(pass, TP_SELECTS) && !job->problem.output_index)
        return add_indices(*job, pass, schedule);
    if (pass->choices.counts || pass->choices.least_count == TP_COUNT_IN_STATE ||
        tp_pass_has(pass, TP_SLOPE | TP_NORM))
        return add_saved_tensor(job, pass, schedule);
    return TILEPOOL_OK;
}
