/* What runs fastest on a CPU. */
#include "src/policy/launch.h"
#include "src/policy/route.h"

static tp_pipeline choose_pipeline(const tp_pass *pass) {
    const bool channels_last = pass->contiguous_axis == TP_C;
    const bool calls_pow = pass->choices.op == TP_LP && pass->choices.power == 0;
    const int64_t sources = tp_most_sources(pass);
    const bool routed = tp_pass_is_routed(pass);
    if (tp_can_route(pass) && sources > 32)
        return TP_PIPELINE_ROUTE;
    if (tp_window_is_small(pass) && !tp_pass_is_global(pass) && !calls_pow && !pass->generic &&
        (!routed || sources <= 27) && (tp_overlap(pass) < 64 || !channels_last))
        return channels_last ? TP_PIPELINE_STRIP : TP_PIPELINE_ROWS;
    return tp_overlap(pass) > 6 && !routed ? TP_PIPELINE_SCAN : TP_PIPELINE_SPAN;
}

static int64_t choose_split(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].input;
    if (pass->contiguous_axis == TP_C)
        return taps >= 128 ? 32 : 0;
    return taps >= 1 << 17 && tp_dest_extent(pass, TP_C) < 64 ? 1 << 15 : 0;
}

/* Bands of equal length, none longer than `most`. */
static int64_t even_band(const tp_pass *pass, int64_t most) {
    const int64_t steps = tp_steps_down(pass);
    return tp_ceil_div(steps, tp_ceil_div(steps, most));
}

static int64_t steps_pending(const tp_geometry *axis) {
    return tp_ceil_div(tp_reach(axis), axis->stride);
}

/* Each row of a band is a stream of its own, and a core keeps up with only so many. */
static void choose_strip(const tp_pass *pass, tp_choice *choice) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const bool shares_columns = across->stride == 1 && across->length > 1;
    const int64_t band = down->stride == 1 ? 2 * steps_pending(down) + 1 : 4;
    tp_default_knob(choice, TP_KNOB_COLUMNS, shares_columns ? 2 : 1);
    tp_default_knob(choice, TP_KNOB_BAND, even_band(pass, band));
    tp_default_knob(choice, TP_KNOB_GROUP, 64);
    tp_default_knob(choice, TP_KNOB_AHEAD, 1);
}

/* A band and the next one, which it prefetches, stay in the first-level cache. */
static void choose_rows(const tp_pass *pass, tp_choice *choice) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int size = pass->operand[TP_SOURCE].size;
    const int64_t step_bytes =
        (across->input * down->stride * tp_most_sources_on(pass, TP_D) + across->output) * size;
    const int64_t band = tp_max((16 << 10) / step_bytes, 4 * steps_pending(down));
    tp_default_knob(choice, TP_KNOB_BAND, even_band(pass, tp_min(band, 256)));
    tp_default_knob(choice, TP_KNOB_AHEAD, 512);
}

static void choose_knobs(const tp_pass *pass, tp_choice *choice) {
    const int axis = tp_lane_axis(pass, choice->pipeline);
    int64_t lanes = tp_min(tp_source_extent(pass, axis), tp_dest_extent(pass, axis));
    if (tp_lanes_in_window(pass, choice->pipeline))
        lanes = pass->backward ? tp_dest_extent(pass, axis) : tp_most_sources_on(pass, axis);
    const int64_t widest = tp_widest_pack(pass, choice->pipeline);
    tp_default_knob(choice, TP_KNOB_WIDTH,
                    tp_min(widest, tp_max(tp_ceil_pow2(lanes), 16 / pass->lane_bytes)));
    if (choice->pipeline == TP_PIPELINE_STRIP)
        choose_strip(pass, choice);
    if (choice->pipeline == TP_PIPELINE_ROWS)
        choose_rows(pass, choice);
    tp_default_knob(choice, TP_KNOB_GROUP, 4);
    tp_default_knob(choice, TP_KNOB_RUN, 32);
}

const tp_tuner tp_cpu_tuner = {choose_pipeline, choose_split, choose_knobs};
