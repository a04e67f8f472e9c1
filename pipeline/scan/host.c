/* scan's definition, and its rules for CPUs. The policy cuts a pass into one for each axis first.
 */
#include "pipeline/scan/host.h"

#include "src/pass/border.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/pass/running_sums.h"
#include "src/pass/thread_groups.h"

enum {
    /* Timed. */
    MAX_PLAIN_OVERLAP = 6, /* windows over an input, up to which a plain loop is as fast */
    USUAL_TILE = 128,      /* packs of outputs */
    AHEAD_IN_ROW = 1024,   /* elements from a load to its prefetch */
    MIN_LONG_WINDOW = 96,  /* taps, from which the rounds of doubling cost more than two scans */
    MIN_LONG_DILATED_WINDOW = 384,
    MAX_SCANNED_LANES = 16,  /* since x86 has no quick shuffle of more bytes than that */
    MIN_BAND = 32,           /* rows of running sums */
    MIN_WINDOWS_IN_BAND = 4, /* end to end, so that few rows are added twice */
    /* Set by the promised accuracy: suffixes and prefixes are plain sums. */
    MAX_SUMMED_TILE = 32
};

static const char *refusal(const tp_pass *pass) {
    if (!tp_border_is_separable(pass))
        return "cannot take this constant border one axis at a time";
    return tp_pass_scatters(pass)
               ? "shares partial sums, which the gradient of a selection does not have"
               : NULL;
}

static bool slides_by_one(const tp_geometry *g) {
    return g->stride == 1 && g->length > 1;
}

/* Whether the pass along W has its lanes along W too. */
static bool lanes_along_window(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    return tp_on_cpu(pass) && pass->contiguous_axis == TP_W && tp_is_regular(pass) &&
           slides_by_one(g);
}

/* Whether such a pass scans its packs instead of doubling its windows. That gains nothing where a
 * merge is dear or the lanes are many, so those double as far as their buffer allows. */
static bool has_long_windows(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    const int64_t shortest = g->dilation > 1 ? MIN_LONG_DILATED_WINDOW : MIN_LONG_WINDOW;
    const bool scans_quickly = !pass->choices.indexing && pass->lane_bytes >= 4;
    return lanes_along_window(pass) && (tp_reach(g) > TP_MAX_BUFFERED_HALO / tp_values(pass) ||
                                        (scans_quickly && g->length >= shortest));
}

static int lane_axis(const tp_pass *pass) {
    if (!tp_on_cpu(pass) || tp_suits_running_sums(pass))
        return tp_along_memory(pass);
    return lanes_along_window(pass) ? TP_W : tp_across_windows(pass);
}

static bool takes_axis(const tp_pass *pass) {
    const int axis = tp_scan_axis(pass);
    if (axis < 0 || !tp_is_regular(pass) || tp_is_fully_generic(pass))
        return false;
    if (pass->choices.border && (pass->backward || !tp_on_cpu(pass)))
        return false;
    return slides_by_one(tp_geometry_on(pass, axis)) ||
           (!tp_on_cpu(pass) && tp_scan_takes_axis_on_gpu(pass, axis));
}

/* Lanes along the window come first, since that reads each input only once. A GPU has W where an
 * average is divided, which is last forward and first backward, since neighbours there share their
 * divisor. */
static bool starts_across(const tp_pass *pass) {
    return tp_on_cpu(pass) ? lanes_along_window(pass) : pass->backward;
}

static bool is_best_on_cpu(const tp_pass *pass) {
    return tp_overlap(pass) > MAX_PLAIN_OVERLAP || tp_suits_running_sums(pass);
}

static tp_pass reshape(const tp_pass *pass) {
    if (!tp_suits_running_sums(pass))
        return tp_with_channels_in_rows(pass);
    tp_pass narrow = *pass;
    narrow.lane_bytes = tp_has_whole_means(pass) ? 4 : pass->lane_bytes;
    return narrow;
}

/* A tile that lies across rows prefetches for the work items beside it. */
static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    int64_t *width = &choice->knob[TP_KNOB_WIDTH];
    if (tp_suits_running_sums(pass)) {
        tp_default_knob(choice, TP_KNOB_WIDTH, tp_widest_pack(pass, choice->pipeline));
        *width = tp_max(*width, tp_ceil_pow2(tp_pixel_channels(pass)));
    }
    const int64_t lanes = tp_cpu_lanes(pass, choice->pipeline);
    tp_default_cpu_width(pass, choice,
                         has_long_windows(pass) ? tp_min(lanes, MAX_SCANNED_LANES) : lanes);
    tp_default_knob(choice, TP_KNOB_RUN, USUAL_TILE);
    tp_default_knob(choice, TP_KNOB_AHEAD, lanes_along_window(pass) ? AHEAD_IN_ROW : 4 * *width);
}

/* Windows have a middle in common only if the tile is no longer than they are. Rounding down to a
 * power of two lets many lengths share a kernel. */
static int64_t tile_with_middle(const tp_pass *pass, const tp_geometry *g, int64_t tile) {
    if (tp_sums_may_round(pass))
        tile = tp_min(tile, MAX_SUMMED_TILE);
    return tile <= g->length ? tile : tp_floor_pow2(g->length);
}

/* Returns the pixels in a row of a tile. */
static int64_t lay_out_running_sums(const tp_pass *pass, int64_t packs, tp_work_grid *work,
                                    tp_key *key) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    tp_fix_window(pass, key);
    /* Only a window that is added directly has its length in the key. */
    key->length[1] = 0;
    key->length[2] = across->length <= TP_MAX_DIRECT_SUM ? key->length[2] : 0;
    const int64_t pack_pixels = key->width / tp_pixel_channels(pass);
    const int64_t tile = pack_pixels * tp_evenly(tp_ceil_div(across->y_extent, pack_pixels),
                                                 tp_ceil_div(packs, across->stride));
    work->items[TP_W] = tp_ceil_div(across->y_extent, tile);
    key->fastest_axis = TP_W;
    return tile;
}

/* Returns the packs in a tile, whose outputs must be fewer than a window's taps. */
static int64_t lay_out_long_windows(const tp_geometry *g, int64_t packs, int64_t width,
                                    int64_t outputs, tp_work_grid *work) {
    const int64_t taps = tp_max(width / g->dilation, 1), step = taps * g->dilation;
    const int64_t tile = tp_min((width > 8 ? 2 : 4) * packs, (g->length - 1) / taps);
    work->items[TP_W] =
        tp_ceil_div(outputs, tile * step) * tp_ceil_div(tp_min(step, outputs), width);
    return tile;
}

static void lay_out_on_cpu(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                           tp_launch *launch) {
    const bool running_sums = tp_suits_running_sums(pass);
    const bool long_windows = !running_sums && has_long_windows(pass);
    const int axis = running_sums ? (int)TP_W : tp_scan_axis(pass);
    const tp_geometry *g = tp_geometry_on(pass, axis), *down = tp_geometry_on(pass, TP_H);
    int64_t packs = tp_ceil_div(choice->knob[TP_KNOB_RUN], tp_values(pass)), tile = packs, band = 1;
    if (running_sums) {
        tile = lay_out_running_sums(pass, packs, work, &launch->key);
        band = tp_evenly(down->y_extent,
                         tp_max(MIN_BAND, MIN_WINDOWS_IN_BAND * tp_max_inputs_on(pass, TP_H)));
        tp_join_items(work, TP_H, band);
    } else if (long_windows) {
        tile =
            lay_out_long_windows(g, packs, launch->key.width, tp_output_extent(pass, TP_W), work);
    } else if (lanes_along_window(pass)) {
        work->chain = 0; /* Doubling adds in pairs, which needs no compensation. */
        tp_join_items(work, axis, tile);
    } else {
        packs = tile = tile_with_middle(pass, g, choice->knob[TP_KNOB_RUN]);
        work->items[axis] = tp_tiles_on(g, work->items[axis], tile);
    }
    tp_define(launch, "MAX_BUFFERED_HALO", TP_MAX_BUFFERED_HALO / tp_values(pass));
    tp_define(launch, "MAX_TILE", pass->generic ? (int64_t)USUAL_TILE : packs);
    tp_define(launch, "RUNNING_SUMS", running_sums);
    tp_define(launch, "PIXEL", running_sums ? tp_pixel_channels(pass) : 1);
    tp_define(launch, "WHOLE_MEANS", running_sums && tp_has_whole_means(pass));
    tp_define(launch, "LARGE_SUMS", running_sums && tp_largest_sum(pass) > 0x1p22);
    tp_argument(launch, "tile", tile);
    tp_argument(launch, "band", band);
    if (pass->generic) {
        tp_argument(launch, "axis", axis);
        tp_argument(launch, "long_windows", long_windows);
    } else {
        tp_define(launch, "AXIS", axis);
        tp_define(launch, "LONG_WINDOWS", long_windows);
    }
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    (tp_on_cpu(pass) ? lay_out_on_cpu : tp_scan_lay_out_on_gpu)(pass, choice, work, launch);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_scan = {
    .name = "scan",
    .purpose = "large overlapping windows, one axis at a time",
    .knobs = TP_USUAL_KNOBS | TP_HAS(RUN),
    .supports = TP_MANY_VALUES | TP_GENERIC_FORM | TP_BORDERS,
    .lane_axis = lane_axis,
    .refusal = refusal,
    .cpu = {.is_best = is_best_on_cpu, .choose = choose_on_cpu},
    .gpu = {.is_best = tp_scan_is_best_on_gpu, .choose = tp_scan_choose_on_gpu},
    .lay_out = lay_out,
    .reshape = reshape,
    .takes_axis = takes_axis,
    .starts_across = starts_across,
    .takes_all_axes = tp_suits_running_sums,
};
