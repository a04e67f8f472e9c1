/* Cuts a job into passes, and gives each its launch and its share of the workspace. */
#include "src/policy/schedule.h"

#include "problems/block_shape.h"
#include "problems/ending.h"
#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/generator/operations.h"
#include "src/pass/from_job.h"
#include "src/policy/choice.h"

#include <string.h>

/* A dense tensor in the workspace, with one axis contiguous and the rest in the usual order. */
static tp_operand borrow(tp_schedule *schedule, const int64_t extent[TP_AXES], int contiguous_axis,
                         int size, int values) {
    tp_operand operand = {.size = size,
                          .more_values = values - 1,
                          .binding = {TP_BUFFER_WORKSPACE, .offset = schedule->workspace_bytes}};
    memcpy(operand.tensor.extent, extent, sizeof operand.tensor.extent);
    operand.tensor.alignment = TP_DEFAULT_ALIGNMENT;
    operand.tensor.stride[contiguous_axis] = 1;
    int64_t elements = extent[contiguous_axis];
    for (int axis = TP_W; axis >= TP_N; axis--) {
        if (axis != contiguous_axis) {
            operand.tensor.stride[axis] = elements;
            elements *= extent[axis];
        }
    }
    elements = tp_ceil_div(elements, TP_VALUE_ALIGNMENT) * TP_VALUE_ALIGNMENT * values;
    schedule->workspace_bytes += tp_ceil_div(elements * size, 256) * 256;
    return operand;
}

/* Completes `choice`, and adds the launch that it makes of the pass. */
static tilepool_status add_launch(const tp_pass *pass, tp_choice *choice, tp_schedule *schedule) {
    if (tp_has_plainest_kernel(pass) ||
        (pass->generic && !(choice->pipeline->supports & TP_GENERIC_FORM)))
        *choice = (tp_choice){.pipeline = tp_pipelines[TP_PIPELINE_SPAN]};
    return tp_launch_of(pass, choice, &schedule->launch[schedule->count++]);
}

/* Takes from `rest` a pass that reduces one axis by `geometry` into the workspace. */
static tp_pass take_pass(tp_pass *rest, int axis, tp_geometry geometry, tp_schedule *schedule) {
    const int contiguous_axis = rest->contiguous_axis;
    tp_pass pass = *rest;
    int64_t extent[TP_AXES];
    memcpy(extent, rest->operand[TP_INPUT].tensor.extent, sizeof extent);
    for (int i = 0; i < 3; i++)
        pass.axis[i] = (tp_geometry){extent[TP_D + i], extent[TP_D + i], 1, 1, 1, 0, 0};
    pass.axis[axis - TP_D] = geometry;
    extent[axis] = pass.backward ? geometry.x_extent : geometry.y_extent;
    rest->axis[axis - TP_D] = (tp_geometry){extent[axis], extent[axis], 1, 1, 1, 0, 0};

    pass.choices.last_pass = rest->choices.first_pass = 0;
    pass.choices.ending = TP_NO_ENDING;
    for (int i = TP_OUTPUT; i < TP_OPERANDS; i++)
        pass.operand[i] = (tp_operand){0};
    pass.operand[TP_OUTPUT] =
        borrow(schedule, extent, contiguous_axis, pass.lane_bytes, tp_values(&pass));
    if (pass.choices.indexing)
        pass.operand[TP_OUTPUT_INDICES] =
            borrow(schedule, extent, contiguous_axis, pass.lane_bytes, 1);

    /* A norm that leaves its range is worked out again, from what the first pass read. */
    if (pass.choices.first_pass)
        rest->operand[TP_ORIGINAL] = pass.operand[TP_INPUT];
    static const int left_behind[] = {TP_ORIGINAL, TP_INPUT_MASK, TP_SAVED};
    for (size_t i = 0; i < sizeof left_behind / sizeof *left_behind; i++) {
        rest->operand[left_behind[i]].size = 0;
        if (!tp_pass_has(rest, TP_NORM))
            rest->operand[left_behind[i]].binding.buffer = TP_BUFFER_NONE;
    }
    rest->operand[TP_INPUT] = pass.operand[TP_OUTPUT];
    rest->operand[TP_INPUT_INDICES] = pass.operand[TP_OUTPUT_INDICES];
    return pass;
}

static tilepool_status add_one_axis(const tp_pass *pass, tp_choice choice, tp_schedule *schedule) {
    if (!choice.pipeline->takes_axis(pass))
        choice = (tp_choice){.pipeline = tp_pipelines[TP_PIPELINE_SPAN]};
    return add_launch(pass, &choice, schedule);
}

/* Padding may grow one axis before the next one shrinks. */
static bool partial_results_fit(const tp_pass *rest, int axis) {
    const tp_geometry *geometry = tp_geometry_on(rest, axis);
    tp_tensor partial = rest->operand[TP_INPUT].tensor;
    partial.extent[axis] = rest->backward ? geometry->x_extent : geometry->y_extent;
    return tp_tensor_elements(&partial) <= TP_MOST_ELEMENTS;
}

/* W usually comes last, so that in channels first the passes before it have packs along W. */
static tilepool_status add_axis_by_axis(tp_pass rest, const tp_choice *choice,
                                        tp_schedule *schedule) {
    const bool across_first = choice->pipeline->starts_across(&rest);
    int axes[3], count = 0;
    for (int i = 0; i < 3; i++) {
        const int axis = across_first ? TP_W - i : TP_D + i;
        if (tp_axis_is_reduced(&rest, axis))
            axes[count++] = axis;
    }
    for (int i = 0; i + 1 < count; i++) {
        if (!partial_results_fit(&rest, axes[i]))
            return tp_fail(TILEPOOL_UNSUPPORTED,
                           "pad size makes partial results past the limit of 2^48 elements");

        const tp_pass pass = take_pass(&rest, axes[i], *tp_geometry_on(&rest, axes[i]), schedule);
        TP_TRY(add_one_axis(&pass, *choice, schedule));
    }
    return add_one_axis(&rest, *choice, schedule);
}

/* Each launch but the last leaves sums in the workspace, with what remains of their indices, and
 * the next has those as its saved tensor. All keep the job's windows, dy and indices. */
static tilepool_status add_scatters(tp_pass last, tp_choice *choice, tp_schedule *schedule) {
    int axes[3];
    const int count = tp_rules_on(choice->pipeline, last.chip)->scattered_axes(&last, axes);
    int64_t extent[TP_AXES];
    memcpy(extent, last.operand[TP_INPUT].tensor.extent, sizeof extent);
    for (int i = 0; i + 1 < count; i++) {
        tp_pass pass = last;
        pass.scattered_axis = axes[i];
        pass.choices.ending = TP_NO_ENDING;
        for (int operand = TP_OUTPUT; operand < TP_OPERANDS; operand++)
            pass.operand[operand] = (tp_operand){0};
        extent[axes[i]] = tp_output_extent(&last, axes[i]);
        last.operand[TP_SAVED] = pass.operand[TP_OUTPUT] =
            borrow(schedule, extent, pass.contiguous_axis, pass.lane_bytes, 2);
        TP_TRY(add_launch(&pass, choice, schedule));
    }
    last.scattered_axis = axes[count - 1];
    return add_launch(&last, choice, schedule);
}

/* One pass reduces each part of a global window, and a second the parts, in a fixed order. */
static tilepool_status add_split(tp_pass rest, tp_choice *choice, tp_schedule *schedule) {
    if (!tp_can_split(&rest))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline %s: split is for a forward global window over planes without gaps",
                       choice->pipeline->name);
    const int64_t taps = rest.axis[2].x_extent, part = tp_min(choice->knob[TP_KNOB_SPLIT], taps);
    const int64_t parts = tp_ceil_div(taps, part);
    const tp_pass first =
        take_pass(&rest, TP_W, (tp_geometry){taps, parts, part, part, 1, 0, 0}, schedule);
    TP_TRY(add_launch(&first, choice, schedule));
    rest.axis[2] = (tp_geometry){parts, 1, parts, parts, 1, 0, 0};
    rest.tap_stride[2] *= part;
    tp_choice second = {.pipeline = tp_best_pipeline(&rest)};
    return add_launch(&rest, &second, schedule);
}

static tilepool_status add_reduction(const tp_pass *pass, tp_choice *choice,
                                     tp_schedule *schedule) {
    if (!choice->pipeline) {
        choice->pipeline = tp_best_pipeline(pass);
        const tp_rules *rules = tp_rules_on(choice->pipeline, pass->chip);
        if (rules->split && tp_can_split(pass) && !pass->any_size)
            choice->knob[TP_KNOB_SPLIT] = rules->split(pass);
    }
    const tp_pipeline_def *pipeline = choice->pipeline;
    const char *refusal = tp_refusal(pipeline, pass);
    if (refusal)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s %s", pipeline->name, refusal);
    const tp_pass shaped = pipeline->reshape ? pipeline->reshape(pass) : *pass;
    if (pipeline->takes_axis)
        return add_axis_by_axis(shaped, choice, schedule);
    if (tp_rules_on(pipeline, pass->chip)->scattered_axes)
        return add_scatters(shaped, choice, schedule);
    if (choice->knob[TP_KNOB_SPLIT])
        return add_split(shaped, choice, schedule);
    return add_launch(&shaped, choice, schedule);
}

/* Adds a forward pass that keeps its indices, or else its states, in the workspace. */
static tilepool_status add_forward_first(tp_pass pass, tp_operand *kept, tp_schedule *schedule) {
    const bool selects = tp_pass_selects(&pass);
    *kept =
        borrow(schedule, pass.operand[TP_OUTPUT].tensor.extent, pass.contiguous_axis,
               selects ? pass.operand[TP_OUTPUT_INDICES].size : pass.lane_bytes, tp_values(&pass));
    pass.choices.output_type = TP_NO_TYPE;
    pass.operand[TP_OUTPUT].size = 0;
    pass.operand[TP_OUTPUT].binding.buffer = TP_BUFFER_NONE;
    pass.operand[selects ? TP_OUTPUT_INDICES : TP_OUTPUT] = *kept;
    tp_choice choice = {0};
    return add_reduction(&pass, &choice, schedule);
}

static tp_pass pass_like(const tp_pass *other, const tp_job *job) {
    tp_pass pass = tp_pass_of_job(job, other->chip, other->generic);
    pass.any_size = other->any_size;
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
    problem->index_mode =
        job.window.kind == TILEPOOL_ADAPTIVE ? TILEPOOL_INDEX_PLANE : TILEPOOL_INDEX_WINDOW;
    /* On a GPU, the size of an image must not pick among kernels for three types. */
    const bool grows = !tp_on_cpu(pass) && job.window.kind != TILEPOOL_SLIDING;
    const int64_t largest = tp_max(tp_largest_index(&job), grows ? UINT16_MAX : 0);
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
    const bool by_mask = pass->choices.counts && !pass->choices.skips_nan;
    const bool shared = by_mask && job->mask.stride[TP_C] == 0;
    if (shared)
        forward.mask.extent[TP_C] = forward.y.extent[TP_C] = 1;
    if (by_mask) {
        forward.x = forward.mask;
        forward.problem.in_type = TILEPOOL_BOOL;
    }
    tp_pass first = pass_like(pass, &forward);
    first.lane_bytes = pass->lane_bytes;
    first.float_lanes = true;
    if (by_mask)
        first.operand[TP_INPUT].binding.buffer = TP_BUFFER_MASK;
    tp_operand *saved = &pass->operand[TP_SAVED];
    TP_TRY(add_forward_first(first, saved, schedule));
    saved->tensor.extent[TP_C] = job->y.extent[TP_C];
    saved->tensor.stride[TP_C] *= !shared;
    return TILEPOOL_OK;
}

/* A later sub-batch is only as aligned as a sample is. */
static void take_sub_batch(tp_tensor *tensor, tilepool_type type, int64_t samples) {
    const int64_t bits = tensor->alignment | tensor->stride[TP_N] * tp_type_size(type);
    tensor->extent[TP_N] = samples;
    tensor->alignment = (int32_t)(bits & -bits);
}

static tilepool_status schedule_sub_batch(tp_job job, int64_t sub_batch, const tp_chip *chip,
                                          tp_fit fit, tp_schedule *schedule) {
    const bool generic = fit == TP_FOR_ANY_JOB;
    memset(schedule, 0, sizeof *schedule);
    schedule->sub_batch = sub_batch;
    if (sub_batch < job.x.extent[TP_N]) {
        take_sub_batch(&job.x, job.problem.in_type, sub_batch);
        take_sub_batch(&job.dx, job.problem.in_type, sub_batch);
        take_sub_batch(&job.y, job.problem.out_type, sub_batch);
        take_sub_batch(&job.indices, job.problem.index_type, sub_batch);
        take_sub_batch(&job.mask, TILEPOOL_BOOL, sub_batch);
    }
    tp_choice choice;
    TP_TRY(tp_choice_of_job(&job, chip, &choice));
    if (generic && choice.pipeline)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "%s needs a kernel of its own, and no generic one obeys it",
                       tp_block_shape_given(&choice.block_shape) ? "block_shape" : "pipeline");
    if (generic && !tp_op_is_generic(job.problem.op))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "%s needs a kernel of its own, since no generic one holds it", job.op.file);
    if (tp_tensor_elements(&job.x) == 0)
        return TILEPOOL_OK;

    tp_pass pass = tp_pass_of_job(&job, chip, generic);
    pass.large_tensor = fit == TP_FOR_LARGE_TENSORS;
    pass.any_size = fit == TP_FOR_ANY_SIZE && tp_on_cpu(&pass) && !choice.pipeline;
    if (job.backward && tp_pass_has(&pass, TP_SELECTS) && !job.problem.output_index)
        TP_TRY(add_indices(job, &pass, schedule));
    else if (job.backward && (pass.choices.counts || tp_pass_has(&pass, TP_SLOPE | TP_NORM)))
        TP_TRY(add_saved_tensor(&job, &pass, schedule));

    schedule->main = schedule->count;
    TP_TRY(add_reduction(&pass, &choice, schedule));
    tp_choice_text(&choice, schedule->pipeline);
    schedule->block_shape = choice.block_shape;
    return TILEPOOL_OK;
}

static bool is_wide(const tp_schedule *schedule) {
    for (int i = 0; i < schedule->count; i++)
        if (schedule->launch[i].key.wide)
            return true;
    return false;
}

static bool indices_count_samples(const tp_job *job) {
    int64_t stride[TP_AXES] = {0};
    if (job->problem.output_index)
        tp_index_strides(job, stride);
    return stride[TP_N] != 0;
}

/* The largest sub-batch that halving finds whose offsets have 32 bits. One sample's must. */
static tilepool_status schedule_in_sub_batches(const tp_job *job, const tp_chip *chip,
                                               tp_schedule *schedule) {
    const int64_t batch = job->x.extent[TP_N], sample = tp_tensor_elements(&job->x) / batch;
    int64_t sub_batch = tp_min(batch, 2 * tp_ceil_div(INT32_MAX, sample));
    do {
        sub_batch = tp_ceil_div(sub_batch, 2);
        TP_TRY(schedule_sub_batch(*job, sub_batch, chip, TP_FITTED, schedule));
    } while (is_wide(schedule));
    return TILEPOOL_OK;
}

tilepool_status tp_schedule_job(const tp_job *job, const tp_chip *chip, tp_fit fit,
                                tp_schedule *schedule) {
    const int64_t batch = job->x.extent[TP_N];
    TP_TRY(schedule_sub_batch(*job, batch, chip, fit, schedule));
    if (!is_wide(schedule) || chip->vendor == TP_VENDOR_CPU || fit == TP_FOR_ANY_JOB)
        return TILEPOOL_OK;
    /* Sub-batches spare a GPU its 64-bit kernel, if a sample alone needs none. */
    if (fit == TP_FITTED && !indices_count_samples(job)) {
        TP_TRY(schedule_sub_batch(*job, 1, chip, fit, schedule));
        if (!is_wide(schedule))
            return schedule_in_sub_batches(job, chip, schedule);
    }
    return schedule_sub_batch(*job, batch, chip, TP_FOR_LARGE_TENSORS, schedule);
}
