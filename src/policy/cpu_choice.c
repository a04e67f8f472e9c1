/* What runs fastest on a CPU. Nothing here depends on the batch or the thread count. */
#include "src/policy/launch.h"
#include "src/policy/packs.h"
#include "src/policy/route.h"
#include "src/policy/scan.h"

enum {
    MOST_GATHERED_WINDOWS = 32,  /* over one element; past that, routing is cheaper */
    CACHED_KILOBYTES = 16 << 10, /* a run that touches more leaves little in the last-level cache */
    PIXEL_PACKS = 64,            /* their states stay in the first-level cache */
    BAND_BYTES = 16 << 10        /* a band and the next one stay in the first-level cache */
};

static bool should_roll(const tp_pass *pass) {
    const bool calls_pow = pass->choices.op == TP_LP && pass->choices.power == 0;
    if (!tp_window_is_small(pass) || tp_pass_is_global(pass) || calls_pow || pass->generic)
        return false;
    if (tp_pass_is_routed(pass))
        return tp_most_sources(pass) <= MOST_GATHERED_WINDOWS;
    /* A row of a small plane is too short for `scan`. */
    return tp_overlap(pass) < 64 || pass->contiguous_axis != TP_C;
}

static tp_pipeline choose_pipeline(const tp_pass *pass) {
    const tp_pass rows = tp_with_channels_in_rows(pass);
    if (rows.contiguous_axis == TP_W && should_roll(&rows))
        return TP_PIPELINE_ROWS;
    if (should_roll(pass))
        return TP_PIPELINE_STRIP;
    if (tp_pass_is_routed(pass))
        return tp_can_route(pass) && tp_overlap(pass) > 6 ? TP_PIPELINE_ROUTE : TP_PIPELINE_SPAN;
    return tp_overlap(pass) > 6 ? TP_PIPELINE_SCAN : TP_PIPELINE_SPAN;
}

/* Two overlapping packs cost less than part of a wider one, unless that is only read. No pack is
 * narrower than the smallest register. */
static int64_t choose_width(const tp_pass *pass, tp_pipeline pipeline) {
    const int axis = tp_lane_axis(pass, pipeline);
    int64_t lanes = tp_floor_pow2(tp_min(tp_source_extent(pass, axis), tp_dest_extent(pass, axis)));
    if (tp_lanes_in_window(pass, pipeline))
        lanes = pass->backward ? tp_floor_pow2(tp_dest_extent(pass, axis))
                               : tp_ceil_pow2(tp_most_sources_on(pass, axis));
    return tp_min(tp_widest_pack(pass, pipeline), tp_max(lanes, 16 / pass->lane_bytes));
}

/* As many as there are registers for. More channels than that are read a pixel at a time, since a
 * piece of each pixel would make every pixel a stream of its own. */
static int64_t choose_group(const tp_pass *pass, int64_t width) {
    const bool across_channels = tp_lane_axis(pass, TP_PIPELINE_SPAN) == TP_C;
    const int64_t members = tp_dest_extent(pass, TP_C) / (across_channels ? width : 1);
    const int64_t in_registers = pass->choices.indexing && !pass->backward ? 4 : 8;
    if (across_channels && members > in_registers && !pass->backward)
        return PIXEL_PACKS;
    return tp_min(in_registers, tp_floor_pow2(members));
}

/* Few channels make few units, so a batch of one needs parts for the threads. */
static int64_t choose_split(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].input, channels = tp_dest_extent(pass, TP_C);
    if (pass->contiguous_axis != TP_C)
        return taps >= 1 << 17 && channels < 64 ? 1 << 15 : 0;
    const int64_t part = tp_max(tp_min((1 << 18) / tp_ceil_pow2(channels), 1024), 128);
    return taps >= 4 * part ? part : 0;
}

static void choose_span(const tp_pass *pass, tp_choice *choice) {
    const bool across_channels = tp_lane_axis(pass, TP_PIPELINE_SPAN) == TP_C;
    tp_default_knob(choice, TP_KNOB_GROUP, choose_group(pass, choice->knob[TP_KNOB_WIDTH]));
    const int64_t group = choice->knob[TP_KNOB_GROUP];
    if (across_channels) {
        const int64_t channels = tp_dest_extent(pass, TP_C);
        tp_default_knob(choice, TP_KNOB_AHEAD,
                        tp_min(tp_ceil_div(2048, channels) * channels, 1 << 20));
        return;
    }
    /* Small planes look ahead to the next group, and large ones along themselves. */
    const int64_t plane = pass->axis[0].input * pass->axis[1].input * pass->axis[2].input;
    tp_default_knob(choice, TP_KNOB_AHEAD,
                    plane < 512 ? group * plane * tp_ceil_div(128, plane) : 2048);
}

/* Bands of equal length, none longer than `most`. */
static int64_t even_band(const tp_pass *pass, int64_t most) {
    const int64_t steps = tp_steps_down(pass);
    return tp_ceil_div(steps, tp_ceil_div(steps, most));
}

/* Each row of a band is a stream, so bands are only as long as sharing rows needs. */
static void choose_strip(const tp_pass *pass, tp_choice *choice) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const bool shares_columns = across->stride == 1 && across->length > 1;
    const int64_t streams = down->stride * tp_most_sources_on(pass, TP_D);
    int64_t band = down->stride == 1 ? 2 * tp_steps_pending(down) + 1 : tp_max(4 / streams, 1);
    if (pass->backward)
        band = down->stride == 1 ? 14 : 8;
    tp_default_knob(choice, TP_KNOB_COLUMNS, shares_columns ? 2 : 1);
    tp_default_knob(choice, TP_KNOB_BAND, even_band(pass, band));
    tp_default_knob(choice, TP_KNOB_GROUP, 4096);
    tp_default_knob(choice, TP_KNOB_AHEAD, 512);
}

static void choose_rows(const tp_pass *pass, tp_choice *choice) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t step =
        across->input * down->stride * tp_most_sources_on(pass, TP_D) + across->output;
    const int64_t band =
        tp_max(BAND_BYTES / (step * pass->operand[TP_SOURCE].size), 4 * tp_steps_pending(down));
    tp_default_knob(choice, TP_KNOB_BAND, even_band(pass, tp_min(band, 256)));
    tp_default_knob(choice, TP_KNOB_AHEAD, 2048);
}

/* Across rows, a unit looks ahead to the packs beside its own. */
static void choose_scan(const tp_pass *pass, tp_choice *choice) {
    tp_default_knob(choice, TP_KNOB_RUN, 128);
    tp_default_knob(choice, TP_KNOB_AHEAD,
                    tp_scans_along_rows(pass) ? 1024 : 2 * choice->knob[TP_KNOB_WIDTH]);
}

static void choose_knobs(const tp_pass *pass, tp_choice *choice) {
    tp_default_knob(choice, TP_KNOB_WIDTH, choose_width(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_STREAM, CACHED_KILOBYTES);
    if (choice->pipeline == TP_PIPELINE_STRIP)
        choose_strip(pass, choice);
    else if (choice->pipeline == TP_PIPELINE_ROWS)
        choose_rows(pass, choice);
    else if (choice->pipeline == TP_PIPELINE_SPAN)
        choose_span(pass, choice);
    else if (choice->pipeline == TP_PIPELINE_SCAN)
        choose_scan(pass, choice);
    else
        tp_default_knob(choice, TP_KNOB_AHEAD, 64);
}

const tp_tuner tp_cpu_tuner = {choose_pipeline, choose_split, choose_knobs};
