#include "src/policy/launches.h"

#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/tensor.h"
#include "src/pass/border.h"

#include <string.h>

/* A guess: the most inputs that an output on an edge may reduce one by one, where a pass for each
 * axis is the other way. */
enum { MAX_INPUTS_ON_EDGE = 49 };

tp_operand tp_borrow_workspace(tp_schedule *schedule, const int64_t extent[TP_AXES],
                               int contiguous_axis, int size, int values) {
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

static void note_consulted(const tp_pipeline_def *pipeline, tp_schedule *schedule) {
    for (int i = 0; i < TP_PIPELINES; i++)
        schedule->consulted |= (uint32_t)(tp_pipelines[i] == pipeline) << i;
}

/* Completes `choice`, and adds the launch that it makes of the pass. */
static tilepool_status add_launch(const tp_pass *pass, tp_choice *choice, tp_schedule *schedule) {
    if (tp_is_fully_generic(pass) ||
        (pass->generic && !(choice->pipeline->supports & TP_GENERIC_FORM)))
        *choice = (tp_choice){.pipeline = tp_pipelines[TP_PIPELINE_SPAN]};
    return tp_launch_of(pass, choice, &schedule->launch[schedule->count++]);
}

static bool has_edges(const tp_pass *pass) {
    for (int axis = TP_D; axis < TP_AXES; axis++) {
        const tp_interior interior = tp_interior_of(pass, axis);
        if (interior.start > 0 || interior.end < tp_output_extent(pass, axis))
            return true;
    }
    return false;
}

/* Follows the launches of a pass without its border. */
static tilepool_status add_edges(tp_pass pass, tp_schedule *schedule) {
    tp_choice choice = {.pipeline = tp_pipelines[TP_PIPELINE_SPAN]};
    pass.edges_only = true;
    return has_edges(&pass) ? add_launch(&pass, &choice, schedule) : TILEPOOL_OK;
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

    rest->taps_reduced_earlier *= geometry.length;
    pass.choices.last_pass = rest->choices.first_pass = 0;
    pass.choices.ending = TP_NO_ENDING;
    for (int i = TP_OUTPUT; i < TP_OPERANDS; i++)
        pass.operand[i] = (tp_operand){0};
    pass.operand[TP_OUTPUT] =
        tp_borrow_workspace(schedule, extent, contiguous_axis, pass.lane_bytes, tp_values(&pass));
    if (pass.choices.indexing)
        pass.operand[TP_OUTPUT_INDICES] =
            tp_borrow_workspace(schedule, extent, contiguous_axis, pass.lane_bytes, 1);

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

/* The last of several passes finds an index or a norm through the borders of all their axes, and
 * three passes with edges would be more launches than a schedule holds. */
static tilepool_status add_one_axis(const tp_pass *pass, int axes, tp_choice choice,
                                    tp_schedule *schedule) {
    if (choice.pipeline->takes_axis(pass))
        return add_launch(pass, &choice, schedule);
    const tp_pass plain = tp_without_border(pass);
    if (tp_may_redo_edges(pass) && choice.pipeline->takes_axis(&plain) && axes < 3 &&
        !pass->choices.indexing && !tp_pass_has(pass, TP_NORM)) {
        TP_TRY(add_launch(&plain, &choice, schedule));
        return add_edges(*pass, schedule);
    }
    choice = (tp_choice){.pipeline = tp_pipelines[TP_PIPELINE_SPAN]};
    return add_launch(pass, &choice, schedule);
}

/* Padding may grow one axis before the next one shrinks. */
static bool partial_results_fit(const tp_pass *rest, int axis) {
    const tp_geometry *geometry = tp_geometry_on(rest, axis);
    tp_tensor partial = rest->operand[TP_INPUT].tensor;
    partial.extent[axis] = rest->backward ? geometry->x_extent : geometry->y_extent;
    return tp_tensor_elements(&partial) <= TP_MAX_ELEMENTS;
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
        TP_TRY(add_one_axis(&pass, count, *choice, schedule));
    }
    return add_one_axis(&rest, count, *choice, schedule);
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
            tp_borrow_workspace(schedule, extent, pass.contiguous_axis, pass.lane_bytes, 2);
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
    note_consulted(second.pipeline, schedule);
    return add_launch(&rest, &second, schedule);
}

/* `box` adds in this order by itself. Where it has no generic kernel, `span` takes a launch for
 * each axis, with its lanes along C, or one for all if the terms are scattered. */
static tilepool_status add_in_axis_order(tp_pass rest, tp_choice *choice, tp_schedule *schedule) {
    const bool by_span = tp_is_fully_generic(&rest);
    int last = TP_D;
    while (last < TP_W && !tp_axis_is_reduced(&rest, last))
        last++;
    choice->pipeline = by_span ? tp_pipelines[TP_PIPELINE_SPAN] : tp_pipeline_with(TP_AXIS_BY_AXIS);
    /* A later pass adds the copies of a constant border by doubling, which is another order. */
    bool is_possible =
        !tp_refusal(choice->pipeline, &rest) && rest.choices.border != TP_BORDER_CONSTANT;
    const bool scatters = tp_pass_scatters(&rest);
    is_possible &= !scatters || tp_max_inputs(&rest) <= TP_MAX_PLAIN_TERMS;
    for (int axis = TP_W; axis >= last && is_possible && by_span && !scatters; axis--) {
        is_possible =
            tp_max_inputs_on(&rest, axis) <= TP_MAX_PLAIN_TERMS && partial_results_fit(&rest, axis);
        if (is_possible && axis > last && tp_axis_is_reduced(&rest, axis)) {
            const tp_pass pass = take_pass(&rest, axis, *tp_geometry_on(&rest, axis), schedule);
            TP_TRY(add_launch(&pass, choice, schedule));
        }
    }
    if (!is_possible)
        return tp_fail(TILEPOOL_UNSUPPORTED, "no generic kernel adds this window axis by axis");
    TP_TRY(add_launch(&rest, choice, schedule));
    for (int i = schedule->main; i < schedule->count; i++)
        schedule->launch[i].in_axis_order = true;
    return TILEPOOL_OK;
}

/* Only a CPU reads a border at full speed, forward and without indices. */
static bool border_is_slow(const tp_pass *pass) {
    return !tp_on_cpu(pass) || pass->backward || pass->choices.indexing;
}

/* Whether a pipeline is to run the pass without its border, before `span` redoes the edges. One
 * that takes an axis at a time decides that for each axis. */
static bool leaves_edges(const tp_pipeline_def *pipeline, const tp_pass *pass) {
    return tp_refusal(pipeline, pass) || (border_is_slow(pass) && !pipeline->takes_axis);
}

/* Picks between the best pipeline that reads the border and the best that leaves the edges. */
static const tp_pipeline_def *best_for_border(const tp_pass *pass) {
    const tp_pass plain = tp_without_border(pass);
    const tp_pipeline_def *reader = tp_best_pipeline(pass);
    const bool reads_well =
        reader->takes_axis ? !border_is_slow(pass) || tp_max_inputs(&plain) > MAX_INPUTS_ON_EDGE
                           : !border_is_slow(pass) && reader != tp_pipelines[TP_PIPELINE_SPAN];
    return reads_well ? reader : tp_best_pipeline(&plain);
}

tilepool_status tp_add_pass(const tp_pass *pass, tp_choice *choice, tp_schedule *schedule) {
    if (tp_may_redo_edges(pass) && !choice->pipeline)
        choice->pipeline = best_for_border(pass);
    if (tp_may_redo_edges(pass) && leaves_edges(choice->pipeline, pass)) {
        const tp_pass plain = tp_without_border(pass);
        TP_TRY(tp_add_pass(&plain, choice, schedule));
        return add_edges(*pass, schedule);
    }
    if (pass->axis_order)
        return add_in_axis_order(*pass, choice, schedule);
    if (!choice->pipeline) {
        choice->pipeline = tp_best_pipeline(pass);
        const tp_rules *rules = tp_rules_on(choice->pipeline, pass->chip);
        if (rules->split && tp_can_split(pass) && !pass->any_size)
            choice->knob[TP_KNOB_SPLIT] = rules->split(pass);
    }
    const tp_pipeline_def *pipeline = choice->pipeline;
    note_consulted(pipeline, schedule);
    const char *refusal = tp_refusal(pipeline, pass);
    if (refusal)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s %s", pipeline->name, refusal);
    if (pass->generic && tp_bounds_are_data(pass))
        return add_launch(pass, choice, schedule);
    if (pipeline->add_launches)
        return pipeline->add_launches(pass, choice, schedule);
    const tp_pass shaped = pipeline->reshape ? pipeline->reshape(pass) : *pass;
    if (pipeline->takes_axis && !(pipeline->takes_all_axes && pipeline->takes_all_axes(&shaped)))
        return add_axis_by_axis(shaped, choice, schedule);
    if (tp_rules_on(pipeline, pass->chip)->scattered_axes)
        return add_scatters(shaped, choice, schedule);
    if (choice->knob[TP_KNOB_SPLIT])
        return add_split(shaped, choice, schedule);
    return add_launch(&shaped, choice, schedule);
}
