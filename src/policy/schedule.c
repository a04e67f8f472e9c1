/* Cuts a job into passes, and gives each its launch and its share of the workspace. */
#include "src/policy/schedule.h"

#include "problems/block_shape.h"
#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/pass/cut.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/policy/scan.h"
#include "src/policy/stage.h"

#include <string.h>

static const tp_choice OPEN_CHOICE = {.pipeline = TP_PIPELINES};

static const tp_tuner *tuner_of(const tp_pass *pass) {
    return pass->chip->vendor == TP_VENDOR_CPU ? &tp_cpu_tuner : &tp_gpu_tuner;
}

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
        *choice = (tp_choice){.pipeline = TP_PIPELINE_SPAN,
                              .knob = {[TP_KNOB_WIDTH] = tp_widest_pack(pass, TP_PIPELINE_SPAN),
                                       [TP_KNOB_GROUP] = 1,
                                       [TP_KNOB_THREADS] = TP_USUAL_THREADS}};
    else
        tuner_of(pass)->knobs(pass, choice);
    tp_launch *launch = &schedule->launch[schedule->count++];
    return choice->pipeline == TP_PIPELINE_STAGE ? tp_stage_launch_of(pass, choice, launch)
                                                 : tp_launch_of(pass, choice, launch);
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
    if (tp_scan_axis(pass) < 0)
        choice = (tp_choice){.pipeline = TP_PIPELINE_SPAN};
    return add_launch(pass, &choice, schedule);
}

/* The last of several backward passes of lp has no operand left for the norms. It finds them from
 * its source, which must therefore stay in the workspace: given threads keep it from being staged.
 */
static tilepool_status add_last_axis_of_norms(const tp_pass *pass, tp_choice choice,
                                              tp_schedule *schedule) {
    if (pass->chip->vendor != TP_VENDOR_CPU)
        tp_default_knob(&choice, TP_KNOB_THREADS, TP_USUAL_THREADS);
    TP_TRY(add_one_axis(pass, choice, schedule));
    const tp_launch *first = &schedule->launch[schedule->main];
    tp_launch *last = &schedule->launch[schedule->count - 1];
    last->args.norm_origin =
        (first->binding[TP_SOURCE_AUX].offset - last->binding[TP_SOURCE].offset) / pass->lane_bytes;
    memcpy(last->args.norm_stride, first->args.view[TP_SOURCE_AUX].stride,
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

/* W comes last, so that in channels first the passes before it have packs along W. A scan along
 * rows has those too, and comes first because it reads each source only once. So does
 * W where the last pass cannot be staged. */
static tilepool_status add_axis_by_axis(tp_pass rest, const tp_choice *choice,
                                        tp_schedule *schedule) {
    if (tp_pass_is_routed(&rest))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline scan shares partial sums, which the gradient of %s does not have",
                       tp_op_name((tilepool_op)rest.choices.op));
    const bool reads_norms = rest.backward && rest.choices.op == TP_LP;
    const bool across_first =
        tp_scans_along_rows(&rest) ||
        (reads_norms && rest.chip->vendor != TP_VENDOR_CPU && rest.contiguous_axis == TP_W);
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

static bool can_split(const tp_pass *pass) {
    return !pass->backward && pass->rank == 1 && tp_pass_is_global(pass);
}

/* One pass reduces each part of a global window, and a second the parts, in a fixed order. */
static tilepool_status add_split(tp_pass rest, tp_choice *choice, tp_schedule *schedule) {
    if (!can_split(&rest))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline %s: split is for a forward global window over planes without gaps",
                       tp_pipeline_name(choice->pipeline));
    const int64_t taps = rest.axis[2].input, part = tp_min(choice->knob[TP_KNOB_SPLIT], taps);
    const int64_t parts = tp_ceil_div(taps, part);
    const tp_pass first =
        take_pass(&rest, TP_W, (tp_geometry){taps, parts, part, part, 1, 0, 0}, schedule);
    TP_TRY(add_launch(&first, choice, schedule));
    rest.axis[2] = (tp_geometry){parts, 1, parts, parts, 1, 0, 0};
    rest.label_weight[2] *= part;
    tp_choice second = {.pipeline = tuner_of(&rest)->pipeline(&rest)};
    return add_launch(&rest, &second, schedule);
}

static tilepool_status add_reduction(const tp_pass *pass, tp_choice *choice,
                                     tp_schedule *schedule) {
    if (choice->pipeline == TP_PIPELINES) {
        choice->pipeline = tuner_of(pass)->pipeline(pass);
        if (can_split(pass) &&
            (choice->pipeline == TP_PIPELINE_TILE || choice->pipeline == TP_PIPELINE_SPAN))
            choice->knob[TP_KNOB_SPLIT] = tuner_of(pass)->split(pass);
    }
    if (choice->pipeline == TP_PIPELINE_SCAN)
        return add_axis_by_axis(tp_with_channels_in_rows(pass), choice, schedule);
    if (choice->pipeline == TP_PIPELINE_ROWS) {
        const tp_pass rows = tp_with_channels_in_rows(pass);
        return add_launch(tp_window_is_small(&rows) ? &rows : pass, choice, schedule);
    }
    if (tp_is_on_view(choice->pipeline)) {
        const tp_pass floating = tp_with_float_lanes(pass);
        return add_launch(&floating, choice, schedule);
    }
    if (choice->knob[TP_KNOB_SPLIT])
        return add_split(*pass, choice, schedule);
    return add_launch(pass, choice, schedule);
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
    tp_choice choice = OPEN_CHOICE;
    return add_reduction(&pass, &choice, schedule);
}

tilepool_status tp_schedule_job(const tp_job *given, const tp_chip *chip, bool generic,
                                tp_schedule *schedule) {
    memset(schedule, 0, sizeof *schedule);
    tp_job job = *given;
    tp_choice choice;
    TP_TRY(tp_choice_of_job(&job, chip, &choice));
    if (generic && choice.pipeline != TP_PIPELINES)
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
    TP_TRY(add_reduction(&pass, &choice, schedule));
    tp_choice_text(&choice, schedule->pipeline);
    schedule->block_shape = choice.block_shape;
    return TILEPOOL_OK;
}
