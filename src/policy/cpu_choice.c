/* What runs fastest on a CPU. */
#include "src/policy/launch.h"

static tp_pipeline choose_pipeline(const tp_pass *pass) {
    const bool channels_last = pass->contiguous_axis == TP_C;
    const bool calls_pow = pass->choices.op == TP_LP && pass->choices.power == 0;
    const int64_t sources = tp_most_sources(pass);
    const bool routed = tp_pass_is_routed(pass);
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

static void choose_knobs(const tp_pass *pass, tp_choice *choice) {
    const int axis = tp_lane_axis(pass, choice->pipeline);
    int64_t lanes = tp_min(tp_source_extent(pass, axis), tp_dest_extent(pass, axis));
    if (tp_lanes_in_window(pass, choice->pipeline))
        lanes = pass->backward ? tp_dest_extent(pass, axis) : tp_most_sources_on(pass, axis);
    const int64_t widest = tp_widest_pack(pass, choice->pipeline);
    tp_default_knob(choice, TP_KNOB_WIDTH,
                    tp_min(widest, tp_max(tp_ceil_pow2(lanes), 16 / pass->lane_bytes)));
    tp_default_knob(choice, TP_KNOB_COLUMNS, 2);
    tp_default_knob(choice, TP_KNOB_BAND, choice->pipeline == TP_PIPELINE_STRIP ? 4 : 16);
    tp_default_knob(choice, TP_KNOB_GROUP, 4);
    tp_default_knob(choice, TP_KNOB_RUN, 32);
}

const tp_tuner tp_cpu_tuner = {choose_pipeline, choose_split, choose_knobs};
