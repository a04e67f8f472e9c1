/* Cuts a job into passes, and gives each its launch and its share of the workspace. */
#include "src/policy/schedule.h"

#include "problems/block_shape.h"
#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/pass/arguments.h"
#include "src/policy/choice.h"

#include <string.h>

/* A dense tensor in the workspace, with one axis contiguous and the rest in the usual order. */
static tp_operand borrow(tp_schedule *schedule, const int64_t extent[TP_AXES], int contiguous_axis,
                         int size) {
    tp_operand operand = {.size = size,
                          .binding = {TP_BUFFER_WORKSPACE, schedule->workspace_bytes, 0}};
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
    schedule->workspace_bytes += tp_ceil_div(elements * size, 256) * 256;
    return operand;
}

/* Completes `choice`, and adds the launch that it makes of the pass. */
static tilepool_status add_launch(const tp_pass *pass, tp_choice *choice, tp_schedule *schedule) {
    if (pass->generic)
        *choice = (tp_choice){.pipeline = tp_pipelines[TP_PIPELINE_SPAN], .knob[TP_KNOB_GROUP] = 1};
    return tp_launch_of(pass, choice, &schedule->launch[schedule->count++]);
}

/* Takes from `rest` a pass that reduces one axis by `geometry` into the workspace. */
static tp_pass take_pass(tp_pass *rest, int axis, tp_geometry geometry, tp_schedule *schedule) {
    const int contiguous_axis = rest->contiguous_axis;
    tp_pass pass = *rest;
    int64_t extent[TP_AXES];
    memcpy(extent, rest->operand[TP_SOURCE].tensor.extent, sizeof extent);
    for (int i = 0; i < 3; i++)
        pass.axis[i] = (tp_geometry){extent[TP_D + i], extent[TP_D + i], 1, 1, 1, 0, 0};
    pass.axis[axis - TP_D] = geometry;
    extent[axis] = pass.backward ? geometry.input : geometry.output;
    rest->axis[axis - TP_D] = (tp_geometry){extent[axis], extent[axis], 1, 1, 1, 0, 0};

    pass.choices.last_pass = rest->choices.first_pass = 0;
    pass.operand[TP_DEST] = borrow(schedule, extent, contiguous_axis, pass.lane_bytes);
    pass.operand[TP_DEST_AUX] = pass.choices.indexing
                                    ? borrow(schedule, extent, contiguous_axis, pass.lane_bytes)
                                    : (tp_operand){0};
    rest->operand[TP_SOURCE] = pass.operand[TP_DEST];
    if (pass.choices.op != TP_LP) {
        rest->operand[TP_SOURCE_AUX] = pass.operand[TP_DEST_AUX];
    } else if (pass.choices.first_pass) {
        rest->operand[TP_SOURCE_AUX] = pass.operand[TP_SOURCE];
        rest->operand[TP_SOURCE_AUX].size = 0;
    }
    return pass;
}

static tilepool_status add_one_axis(const tp_pass *pass, tp_choice choice, tp_schedule *schedule) {
    if (!choice.pipeline->takes_axis(pass, &choice))
        choice = (tp_choice){.pipeline = tp_pipelines[TP_PIPELINE_SPAN]};
    return add_launch(pass, &choice, schedule);
}

/* The last of several backward passes of lp has no operand left for the norms. It finds them from
 * its source, which is in the workspace too. */
static tilepool_status add_last_axis_of_norms(const tp_pass *pass, tp_choice choice,
                                              tp_schedule *schedule) {
    TP_TRY(add_one_axis(pass, choice, schedule));
    const tp_launch *first = &schedule->launch[schedule->main];
    tp_launch *last = &schedule->launch[schedule->count - 1];
    last->args.norm_origin =
        (first->binding[TP_SOURCE_AUX].offset - last->binding[TP_SOURCE].offset) / pass->lane_bytes;
    memcpy(last->args.norm_stride, tp_launch_view(first, TP_SOURCE_AUX)->stride,
           sizeof last->args.norm_stride);
    last->key.one_window = 0; /* the job may have more than this pass */
    return TILEPOOL_OK;
}

/* Padding may grow one axis before the next one shrinks. */
static bool partial_results_fit(const tp_pass *rest, int axis) {
    const tp_geometry *geometry = tp_geometry_on(rest, axis);
    tp_tensor partial = rest->operand[TP_SOURCE].tensor;
    partial.extent[axis] = rest->backward ? geometry->input : geometry->output;
    return tp_tensor_elements(&partial) <= TP_MOST_ELEMENTS;
}

/* W usually comes last, so that in channels first the passes before it have packs along W. */
static tilepool_status add_axis_by_axis(tp_pass rest, const tp_choice *choice,
                                        tp_schedule *schedule) {
    const bool reads_norms = rest.backward && rest.choices.op == TP_LP;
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
    if (reads_norms && count > 1)
        return add_last_axis_of_norms(&rest, *choice, schedule);
    return add_one_axis(&rest, *choice, schedule);
}

/* One pass reduces each part of a global window, and a second the parts, in a fixed order. */
static tilepool_status add_split(tp_pass rest, tp_choice *choice, tp_schedule *schedule) {
    if (!tp_can_split(&rest))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline %s: split is for a forward global window over planes without gaps",
                       choice->pipeline->name);
    const int64_t taps = rest.axis[2].input, part = tp_min(choice->knob[TP_KNOB_SPLIT], taps);
    const int64_t parts = tp_ceil_div(taps, part);
    const tp_pass first =
        take_pass(&rest, TP_W, (tp_geometry){taps, parts, part, part, 1, 0, 0}, schedule);
    TP_TRY(add_launch(&first, choice, schedule));
    rest.axis[2] = (tp_geometry){parts, 1, parts, parts, 1, 0, 0};
    rest.label_weight[2] *= part;
    tp_choice second = {.pipeline = tp_best_pipeline(&rest)};
    return add_launch(&rest, &second, schedule);
}

static tilepool_status add_reduction(const tp_pass *pass, tp_choice *choice,
                                     tp_schedule *schedule) {
    if (!choice->pipeline) {
        choice->pipeline = tp_best_pipeline(pass);
        const tp_rules *rules = tp_rules_on(choice->pipeline, pass->chip);
        if (rules->split && tp_can_split(pass))
            choice->knob[TP_KNOB_SPLIT] = rules->split(pass);
    }
    const tp_pipeline_def *pipeline = choice->pipeline;
    const char *refusal = tp_refusal(pipeline, pass);
    if (refusal)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s %s", pipeline->name, refusal);
    const tp_pass shaped = pipeline->reshape ? pipeline->reshape(pass) : *pass;
    if (pipeline->takes_axis)
        return add_axis_by_axis(shaped, choice, schedule);
    if (choice->knob[TP_KNOB_SPLIT])
        return add_split(shaped, choice, schedule);
    return add_launch(&shaped, choice, schedule);
}

/* Without indices, and for lp, backward first needs what forward found. This adds that pass, and
 * makes `job` one that is given its indices. */
static tilepool_status add_forward_first(tp_job *job, const tp_chip *chip, bool generic,
                                         tp_operand *found, tp_schedule *schedule) {
    tilepool_problem *problem = &job->problem;
    if ((problem->op <= TILEPOOL_ABSMAX)) {
        const bool adaptive = job->window.kind == TILEPOOL_ADAPTIVE;
        problem->output_index = 1;
        problem->index_mode = adaptive ? TILEPOOL_INDEX_PLANE : TILEPOOL_INDEX_WINDOW;
        const int64_t largest = tp_largest_index(job);
        problem->index_type = largest < UINT8_MAX    ? TILEPOOL_U8
                              : largest < UINT16_MAX ? TILEPOOL_U16
                              : largest < INT32_MAX  ? TILEPOOL_I32
                                                     : TILEPOOL_I64;
    }
    tp_job forward = *job;
    forward.backward = false;
    tp_pass pass = tp_pass_of_job(&forward, chip, generic);
    *found = borrow(schedule, job->y.extent, pass.contiguous_axis,
                    problem->output_index ? tp_type_size(problem->index_type) : pass.lane_bytes);
    pass.choices.dest_type = TP_NO_TYPE;
    if (problem->output_index) {
        pass.operand[TP_DEST].size = 0;
        pass.operand[TP_DEST_AUX] = *found;
    } else {
        pass.operand[TP_DEST] = *found;
    }
    tp_choice choice = {0};
    return add_reduction(&pass, &choice, schedule);
}

tilepool_status tp_schedule_job(const tp_job *given, const tp_chip *chip, bool generic,
                                tp_schedule *schedule) {
    memset(schedule, 0, sizeof *schedule);
    tp_job job = *given;
    tp_choice choice;
    TP_TRY(tp_choice_of_job(&job, chip, &choice));
    if (generic && choice.pipeline)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "%s needs a kernel of its own, and no generic one obeys it",
                       tp_block_shape_given(&choice.block_shape) ? "block_shape" : "pipeline");
    if (tp_tensor_elements(&job.x) == 0)
        return TILEPOOL_OK;

    tp_operand found = {0};
    const tilepool_op op = job.problem.op;
    if (job.backward && (op == TILEPOOL_LP || (op <= TILEPOOL_ABSMAX && !job.problem.output_index)))
        TP_TRY(add_forward_first(&job, chip, generic, &found, schedule));
    tp_pass pass = tp_pass_of_job(&job, chip, generic);
    if (found.size)
        pass.operand[TP_SOURCE_AUX] = found;

    schedule->main = schedule->count;
    const bool is_retired = job.pipeline[0] && !choice.pipeline;
    TP_TRY(add_reduction(&pass, &choice, schedule));
    /* Callers look for their own choice here, and a retired one does lead to the same launches. */
    if (is_retired) {
        memcpy(schedule->pipeline, job.pipeline, sizeof job.pipeline);
        return TILEPOOL_OK;
    }
    tp_choice_text(&choice, schedule->pipeline);
    schedule->block_shape = choice.block_shape;
    return TILEPOOL_OK;
}
