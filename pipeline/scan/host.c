/* scan's definition, and its rules for CPUs. The policy cuts a pass into one for each axis first.
 */
#include "pipeline/scan/host.h"

#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/pass/thread_groups.h"

enum {
    /* Timed. */
    MAX_PLAIN_OVERLAP = 6, /* windows over an input, up to which a plain loop is as fast */
    USUAL_TILE = 128,      /* packs of outputs */
    AHEAD_IN_ROW = 1024,   /* elements from a load to its prefetch */
    /* Set by the promised accuracy: suffixes and prefixes are plain sums. */
    MAX_SUMMED_TILE = 32,
    /* Set by the stack: the elements that doubling may keep beyond its tile, over all values. */
    MAX_BUFFERED_HALO = 2048
};

static const char *refusal(const tp_pass *pass) {
    return tp_pass_scatters(pass)
               ? "shares partial sums, which the gradient of a selection does not have"
               : NULL;
}

static bool slides_by_one(const tp_geometry *g) {
    return g->stride == 1 && g->length > 1;
}

/* Whether the pass along W has its lanes along W too, and so works by doubling. */
static bool uses_doubling(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    return tp_on_cpu(pass) && pass->contiguous_axis == TP_W && tp_is_regular(pass) &&
           slides_by_one(g);
}

static int lane_axis(const tp_pass *pass) {
    if (!tp_on_cpu(pass))
        return tp_along_memory(pass);
    return uses_doubling(pass) ? TP_W : tp_across_windows(pass);
}

static bool takes_axis(const tp_pass *pass) {
    const int axis = tp_scan_axis(pass);
    if (axis < 0 || !tp_is_regular(pass) || tp_is_fully_generic(pass))
        return false;
    return slides_by_one(tp_geometry_on(pass, axis)) ||
           (!tp_on_cpu(pass) && tp_scan_takes_axis_on_gpu(pass, axis));
}

/* Doubling comes first because it reads each input only once. A GPU has W where an average is
 * divided, which is last forward and first backward, since neighbours there share their divisor. */
static bool starts_across(const tp_pass *pass) {
    return tp_on_cpu(pass) ? uses_doubling(pass) : pass->backward;
}

static bool is_best_on_cpu(const tp_pass *pass) {
    return tp_overlap(pass) > MAX_PLAIN_OVERLAP;
}

/* A tile that lies across rows prefetches for the work items beside it. */
static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_RUN, USUAL_TILE);
    tp_default_knob(choice, TP_KNOB_AHEAD,
                    uses_doubling(pass) ? AHEAD_IN_ROW : 2 * choice->knob[TP_KNOB_WIDTH]);
}

/* Windows have a middle in common only if the tile is no longer than they are. Rounding down to a
 * power of two lets many lengths share a kernel. */
static int64_t tile_with_middle(const tp_pass *pass, const tp_geometry *g, int64_t tile) {
    if (tp_sums_may_round(pass))
        tile = tp_min(tile, MAX_SUMMED_TILE);
    return tile <= g->length ? tile : tp_floor_pow2(g->length);
}

static void lay_out_on_cpu(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                           tp_launch *launch) {
    const int axis = tp_scan_axis(pass);
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const int64_t max_halo = MAX_BUFFERED_HALO / tp_values(pass);
    const bool omits_middle = uses_doubling(pass) && tp_reach(g) > max_halo;
    int64_t tile = choice->knob[TP_KNOB_RUN];
    if (uses_doubling(pass)) {
        tile = tp_ceil_div(tile, tp_values(pass));
        if (omits_middle)
            tile = tp_min(tile, max_halo / launch->key.width);
        else
            work->chain = 0; /* doubling adds in pairs, which needs no compensation */
        tp_join_items(work, axis, tile);
    } else {
        tile = tile_with_middle(pass, g, tile);
        work->items[axis] = tp_tiles_on(g, work->items[axis], tile);
    }
    tp_define(launch, "MAX_BUFFERED_HALO", max_halo);
    tp_define(launch, "MAX_TILE", pass->generic ? USUAL_TILE : tile);
    if (pass->generic) {
        tp_argument(launch, "axis", axis);
        tp_argument(launch, "tile", tile);
        tp_argument(launch, "omits_middle", omits_middle);
    } else {
        tp_define(launch, "AXIS", axis);
        tp_define(launch, "OMITS_MIDDLE", omits_middle);
    }
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    (tp_on_cpu(pass) ? lay_out_on_cpu : tp_scan_lay_out_on_gpu)(pass, choice, work, launch);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_scan = {
    .name = "scan",
    .purpose = "large overlapping windows, one axis at a time",
    .knobs = TP_USUAL_KNOBS | TP_HAS(RUN),
    .supports = TP_MANY_VALUES | TP_GENERIC_FORM,
    .lane_axis = lane_axis,
    .refusal = refusal,
    .cpu = {.is_best = is_best_on_cpu, .choose = choose_on_cpu},
    .gpu = {.is_best = tp_scan_is_best_on_gpu, .choose = tp_scan_choose_on_gpu},
    .lay_out = lay_out,
    .reshape = tp_with_channels_in_rows,
    .takes_axis = takes_axis,
    .starts_across = starts_across,
};
