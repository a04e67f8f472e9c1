/* What runs fastest on a CPU. Nothing here depends on the batch or the thread count. */
#include "problems/job_limits.h"
#include "problems/names.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/policy/bins.h"
#include "src/policy/route.h"
#include "src/policy/scan.h"

enum {
    MOST_GATHERED_WINDOWS = 32,  /* over one element; past that, routing is cheaper */
    CACHED_KILOBYTES = 16 << 10, /* a run that touches more leaves little in the last-level cache */

    NO_LOOKAHEAD = 1,
    NEAR_ELEMENTS = 32 << 10, /* what is prefetched from this far ahead stays in the cache */
    BAND_BYTES = 16 << 10     /* a band and the next one stay in the first-level cache */
};

static int64_t plane_of(const tp_pass *pass) {
    return pass->axis[0].input * pass->axis[1].input * pass->axis[2].input;
}

/* In channels last. */
static int64_t source_row_of(const tp_pass *pass) {
    return tp_source_extent(pass, TP_W) * tp_source_extent(pass, TP_C);
}

/* The sources from one step down H to the next, in channels last. */
static int64_t source_step_of(const tp_pass *pass) {
    return tp_saturating_product(source_row_of(pass),
                                 pass->backward ? 1 : tp_geometry_on(pass, TP_H)->stride);
}

/* Rolling earns nothing where windows share few taps. It costs most where a row has many phases to
 * split, or where `span` has many packs of channels to run side by side. */
static bool is_better_unshared(const tp_pass *pass) {
    const int64_t stride = tp_geometry_on(pass, TP_W)->stride;
    if (tp_pass_is_routed(pass) || tp_overlap(pass) > 3)
        return false;
    if (pass->contiguous_axis != TP_C)
        return stride > 4;
    if (pass->backward)
        return false;
    const int64_t packs = tp_dest_extent(pass, TP_C) * pass->lane_bytes / pass->chip->vector_bytes;
    const bool is_light = !(pass->choices.op <= TP_ABSMAX) && tp_overlap(pass) <= 1;
    const bool is_large = stride > 2 && tp_most_sources(pass) >= 16;
    return packs >= 4 && source_step_of(pass) <= NEAR_ELEMENTS &&
           (is_light || is_large || plane_of(pass) <= 16);
}

static bool should_roll(const tp_pass *pass) {
    const bool calls_pow = pass->choices.op == TP_LP && pass->choices.power == 0;
    if (!tp_window_is_small(pass) || tp_pass_is_global(pass) || calls_pow || pass->generic ||
        is_better_unshared(pass))
        return false;
    if (tp_pass_is_routed(pass))
        return tp_most_sources(pass) <= MOST_GATHERED_WINDOWS;
    /* Only labels make a small window dearer than a pass through workspace. */
    return tp_overlap(pass) < 64 || !pass->choices.indexing || pass->contiguous_axis != TP_C;
}

/* Longer windows, or fewer, fill enough of a pack each by themselves. */
static bool should_bin(const tp_pass *pass) {
    return pass->contiguous_axis == TP_W && tp_dest_extent(pass, TP_W) >= 3 &&
           tp_bins_in_pack(pass, tp_widest_pack(pass, TP_PIPELINE_BINS)) >= 6;
}

static tp_pipeline choose_pipeline(const tp_pass *pass) {
    if (tp_can_spread(pass))
        return TP_PIPELINE_SPREAD;
    const tp_pass rows = tp_with_channels_in_rows(pass);
    if (rows.contiguous_axis == TP_W && should_roll(&rows))
        return TP_PIPELINE_ROWS;
    const bool scans_rows =
        rows.contiguous_axis == TP_W && !tp_pass_is_routed(pass) && tp_overlap(pass) > 16;
    if (should_roll(pass) && !scans_rows)
        return TP_PIPELINE_STRIP;
    if (tp_pass_is_routed(pass))
        return tp_can_route(pass) && tp_overlap(pass) > 6 ? TP_PIPELINE_ROUTE : TP_PIPELINE_SPAN;
    if (tp_overlap(pass) > 6)
        return TP_PIPELINE_SCAN;
    return should_bin(pass) ? TP_PIPELINE_BINS : TP_PIPELINE_SPAN;
}

/* AVX-512 has twice the registers, and stores part of one in an instruction. */
static bool is_avx512(const tp_pass *pass) {
    return pass->chip->vector_bytes == 64;
}

/* Two overlapping packs cost less than part of a wider one, unless that is only read or the store
 * has a mask. No pack is narrower than the smallest register. */
static int64_t choose_width(const tp_pass *pass, tp_pipeline pipeline) {
    if (pipeline == TP_PIPELINE_BINS)
        return tp_widest_pack(pass, pipeline);
    const int axis = tp_lane_axis(pass, pipeline);
    int64_t lanes = tp_floor_pow2(tp_min(tp_source_extent(pass, axis), tp_dest_extent(pass, axis)));
    if (pipeline == TP_PIPELINE_SPREAD)
        lanes = tp_floor_pow2(tp_dest_extent(pass, axis));
    if (pipeline == TP_PIPELINE_ROWS && is_avx512(pass))
        lanes = tp_ceil_pow2(tp_min(tp_source_extent(pass, axis), tp_dest_extent(pass, axis)));
    if (tp_lanes_in_window(pass, pipeline))
        lanes = pass->backward ? tp_floor_pow2(tp_dest_extent(pass, axis))
                               : tp_ceil_pow2(tp_most_sources_on(pass, axis));
    return tp_min(tp_widest_pack(pass, pipeline), tp_max(lanes, 16 / pass->lane_bytes));
}

/* Whether a core can follow each pixel of a window as a stream. */
static bool has_few_pixels(const tp_pass *pass) {
    return tp_most_sources(pass) <= 256 && pass->choices.last_pass;
}

/* As many as there are registers for. One long plane is a better stream than several, unless a
 * chain of labels would keep it waiting. */
static int64_t choose_group(const tp_pass *pass, int64_t width) {
    const int64_t lanes = tp_lane_axis(pass, TP_PIPELINE_SPAN) == TP_C ? width : 1;
    const bool labelled = pass->choices.indexing && !pass->backward;
    int64_t most = labelled ? 4 : 8;
    if (lanes > 1 && is_avx512(pass) && !pass->backward && !labelled && has_few_pixels(pass))
        most = 16;
    if (lanes == 1 && is_avx512(pass) && pass->backward && !tp_pass_is_routed(pass))
        most = 16;
    if (tp_lanes_in_window(pass, TP_PIPELINE_SPAN) && !pass->backward) {
        const bool large = plane_of(pass) >= 512;
        if (tp_pass_is_global(pass))
            most = large && !labelled ? 1 : 2;
        else if (large)
            most = 4;
    }
    return tp_min(most, tp_floor_pow2(tp_dest_extent(pass, TP_C) / lanes));
}

/* Few channels make few units, so a batch of one needs parts for the threads. With many, a part is
 * short enough for the next one to be prefetched whole, unless that takes much workspace. */
static int64_t choose_split(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].input, channels = tp_dest_extent(pass, TP_C);
    if (pass->contiguous_axis != TP_C)
        return taps >= 1 << 17 && channels < 64 ? 1 << 15 : 0;
    if (channels <= 128)
        return taps >= 4096 ? 1024 : 0;
    const int64_t near = NEAR_ELEMENTS / channels;
    return taps < 512 ? 0 : near >= 32 ? tp_min(near, 128) : 128;
}

static int64_t choose_lookahead(const tp_pass *pass, int64_t group, int64_t width) {
    const int64_t channels = tp_dest_extent(pass, TP_C), plane = plane_of(pass);
    if (pass->backward)
        return NO_LOOKAHEAD; /* most of its traffic is stores, which do not wait */
    /* One long plane at a time is a stream that the processor follows better by itself. */
    if (group == 1 && tp_lanes_in_window(pass, TP_PIPELINE_SPAN) && plane >= 2048 &&
        tp_dest_extent(pass, TP_H) == 1)
        return NO_LOOKAHEAD;
    /* Small planes look to the next group, and large ones along themselves. */
    if (tp_lane_axis(pass, TP_PIPELINE_SPAN) != TP_C)
        return group > 1 && plane <= 8192 ? tp_max(group * plane, 2048) : 2048;
    /* Sliding windows look to the next row of windows. */
    if (!pass->choices.adaptive && tp_dest_extent(pass, TP_H) > 1 &&
        source_step_of(pass) <= NEAR_ELEMENTS)
        return source_step_of(pass);
    /* The parts of a split window look to the next part. */
    const int64_t part = tp_saturating_product(pass->axis[2].stride, channels);
    if (!pass->choices.last_pass && pass->rank == 1 && channels >= 256 && part <= NEAR_ELEMENTS &&
        pass->axis[2].stride >= 16)
        return part;
    /* Pieces of a few pixels look to the pieces beside them, unless they are long enough for the
     * processor to follow. */
    if (group * width < channels && has_few_pixels(pass))
        return group == 16 ? NO_LOOKAHEAD : 2 * group * width;
    return tp_min(channels * tp_max(4096 / channels, 8), 1 << 20);
}

static void choose_span(const tp_pass *pass, tp_choice *choice) {
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    tp_default_knob(choice, TP_KNOB_GROUP, choose_group(pass, width));
    tp_default_knob(choice, TP_KNOB_AHEAD,
                    choose_lookahead(pass, choice->knob[TP_KNOB_GROUP], width));
}

/* Bands of equal length, none longer than `most`. */
static int64_t even_band(const tp_pass *pass, int64_t most) {
    const int64_t steps = tp_steps_down(pass);
    return tp_ceil_div(steps, tp_ceil_div(steps, most));
}

static bool has_narrow_pixels(const tp_pass *pass) {
    return tp_dest_extent(pass, TP_C) * pass->lane_bytes <= TP_LINE_BYTES;
}

/* Columns share their taps, and the cost of setting up a unit, as far as registers allow. */
static int64_t choose_columns(const tp_pass *pass) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    if (across->stride > 2)
        return 1;
    const bool has_registers = is_avx512(pass) && !pass->choices.indexing &&
                               tp_steps_pending(tp_geometry_on(pass, TP_H)) <= 5;
    if (has_narrow_pixels(pass) ||
        (across->stride == 1 && (tp_most_sources(pass) > 9 || tp_dest_extent(pass, TP_W) >= 32) &&
         across->length > 1))
        return has_registers ? 4 : 2;
    return pass->backward || tp_steps_pending(across) > 1 ? 2 : 1;
}

static bool has_short_rows(const tp_pass *pass) {
    return source_row_of(pass) <= 2048;
}

/* Each row of a band is a stream, so bands are only as long as sharing rows needs. */
static int64_t choose_strip_band(const tp_pass *pass) {
    const tp_geometry *down = tp_geometry_on(pass, TP_H);
    /* A line that two packs share must stay in the first-level cache from one to the next. */
    const bool shares_lines = !has_narrow_pixels(pass) && tp_steps_pending(down) <= 3 &&
                              tp_dest_extent(pass, TP_C) * pass->lane_bytes % TP_LINE_BYTES != 0;
    if (down->stride == 1)
        return shares_lines ? 8 : 28;
    if (has_narrow_pixels(pass) || has_short_rows(pass))
        return 16;
    return tp_steps_pending(down) > 1 || (pass->backward && down->stride == 2) ? 8 : 1;
}

/* A unit looks ahead to the next band if that is near, and otherwise along its own rows. */
static void choose_strip(const tp_pass *pass, tp_choice *choice) {
    tp_default_knob(choice, TP_KNOB_COLUMNS, choose_columns(pass));
    tp_default_knob(choice, TP_KNOB_BAND, even_band(pass, choose_strip_band(pass)));
    tp_default_knob(choice, TP_KNOB_GROUP, 4096);
    const int64_t band = tp_saturating_product(choice->knob[TP_KNOB_BAND], source_step_of(pass));
    const bool is_near = has_short_rows(pass) || (!pass->backward && band <= NEAR_ELEMENTS);
    tp_default_knob(choice, TP_KNOB_AHEAD, is_near ? tp_min(band, 1 << 16) : 256);
}

static void choose_rows(const tp_pass *pass, tp_choice *choice) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t step =
        across->input * down->stride * tp_most_sources_on(pass, TP_D) + across->output;
    const int64_t band =
        tp_max(BAND_BYTES / (step * pass->operand[TP_SOURCE].size), 4 * tp_steps_pending(down));
    tp_default_knob(choice, TP_KNOB_BAND, even_band(pass, tp_min(band, 256)));
    tp_default_knob(choice, TP_KNOB_AHEAD, 1024);
}

/* Across rows, a unit looks ahead to the packs beside its own. */
static void choose_scan(const tp_pass *pass, tp_choice *choice) {
    tp_default_knob(choice, TP_KNOB_RUN, 128);
    tp_default_knob(choice, TP_KNOB_AHEAD,
                    tp_scans_along_rows(pass) ? 1024 : 2 * choice->knob[TP_KNOB_WIDTH]);
}

/* It only writes. Where it does so in order, the cache keeps up for longer. */
static void choose_spread(const tp_pass *pass, tp_choice *choice) {
    const int64_t packs = tp_max(tp_dest_extent(pass, TP_C) / choice->knob[TP_KNOB_WIDTH], 1);
    const bool along_channels = pass->contiguous_axis == TP_C;
    tp_default_knob(choice, TP_KNOB_GROUP, along_channels ? tp_min(tp_floor_pow2(packs), 8) : 1);
    tp_default_knob(choice, TP_KNOB_BAND, along_channels ? 32 : 1024);
    tp_default_knob(choice, TP_KNOB_AHEAD, NO_LOOKAHEAD);
    if (!along_channels || packs <= choice->knob[TP_KNOB_GROUP])
        tp_default_knob(choice, TP_KNOB_STREAM, 2 * CACHED_KILOBYTES);
}

static void choose_knobs(const tp_pass *pass, tp_choice *choice) {
    tp_default_knob(choice, TP_KNOB_WIDTH, choose_width(pass, choice->pipeline));
    if (choice->pipeline == TP_PIPELINE_STRIP)
        choose_strip(pass, choice);
    else if (choice->pipeline == TP_PIPELINE_ROWS)
        choose_rows(pass, choice);
    else if (choice->pipeline == TP_PIPELINE_SPAN)
        choose_span(pass, choice);
    else if (choice->pipeline == TP_PIPELINE_SCAN)
        choose_scan(pass, choice);
    else if (choice->pipeline == TP_PIPELINE_SPREAD)
        choose_spread(pass, choice);
    else
        tp_default_knob(choice, TP_KNOB_AHEAD, choice->pipeline == TP_PIPELINE_BINS ? 16384 : 64);
    tp_default_knob(choice, TP_KNOB_STREAM, CACHED_KILOBYTES);
}

const tp_tuner tp_cpu_tuner = {choose_pipeline, choose_split, choose_knobs};
