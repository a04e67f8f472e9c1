#include "src/pass/roll.h"

#include "src/pass/packs.h"

/* On a CPU, all timed. */
enum {
    MOST_UNSHARED_OVERLAP = 3,
    MOST_CHEAP_PHASES = 4, /* of a row that is split by its stride */
    LEAST_PACKS_SIDE_BY_SIDE = 2,
    LEAST_PACKS_FOR_ANY_WINDOW = 16,
    LEAST_LARGE_WINDOW = 16,     /* taps */
    MOST_GATHERED_WINDOWS = 32,  /* over one element; past that, routing is cheaper */
    LEAST_SCAN_WITH_ARGMAX = 64, /* the overlap from which a pass through workspace wins */
    /* Prefetching costs more than it gains below these, which the layer before left in the cache.
     */
    CACHED_BYTES_IN_ROWS = 6 << 20,
    CACHED_BYTES_IN_PIXELS = 16 << 20
};

/* What is unrolled in one step. Timed: within these gcc 12 takes up to about 2 s. */
enum { MOST_LOADS = 64, MOST_STORES = 16, MOST_SCATTERED_TAPS = 36 };

const char *tp_roll_refusal(const tp_pass *pass) {
    if (pass->choices.replaces && tp_most_inputs_on(pass, TP_D) > 1)
        return "cannot unpool windows that overlap in depth";
    return tp_window_is_small(pass)
               ? NULL
               : "needs a sliding window that reaches up to 16, at a stride up to 8";
}

static bool may_roll(const tp_pass *pass) {
    return tp_window_is_small(pass) && !tp_pass_is_global(pass) && !tp_calls_pow(pass) &&
           !pass->generic;
}

/* Rolling earns nothing where windows share few taps. It costs most where a row has many phases to
 * split, or where `span` has many packs of channels to run side by side. */
static bool is_better_unshared(const tp_pass *pass) {
    const int64_t stride = tp_geometry_on(pass, TP_W)->stride;
    if (pass->any_size || tp_pass_scatters(pass) || tp_overlap(pass) > MOST_UNSHARED_OVERLAP)
        return false;
    if (pass->contiguous_axis != TP_C)
        return stride > MOST_CHEAP_PHASES;
    if (pass->backward)
        return false;
    const int64_t packs =
        tp_output_extent(pass, TP_C) * pass->lane_bytes / pass->chip->vector_bytes;
    if (stride > 2 && tp_most_inputs(pass) >= LEAST_LARGE_WINDOW)
        return packs >= LEAST_PACKS_SIDE_BY_SIDE;
    return packs >= LEAST_PACKS_FOR_ANY_WINDOW && !pass->choices.indexing && tp_overlap(pass) <= 1;
}

static bool compiles_quickly(const tp_pass *pass) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    if (pass->backward)
        return down->stride * across->stride <= MOST_STORES &&
               (!tp_pass_scatters(pass) || down->length * across->length <= MOST_SCATTERED_TAPS);
    const int64_t phases = pass->contiguous_axis == TP_C ? 1 : across->stride;
    return pass->axis[0].length * down->stride * across->length * phases <= MOST_LOADS;
}

bool tp_cpu_should_roll(const tp_pass *pass) {
    if (!may_roll(pass) || !compiles_quickly(pass) || is_better_unshared(pass))
        return false;
    if (tp_pass_scatters(pass))
        return tp_most_inputs(pass) <= MOST_GATHERED_WINDOWS;
    /* Only tap indices make a small window dearer than a pass through workspace. */
    return tp_overlap(pass) < LEAST_SCAN_WITH_ARGMAX || !pass->choices.indexing ||
           pass->contiguous_axis != TP_C;
}

/* A step is one stride. */
static int64_t steps_down(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_H);
    return pass->backward ? tp_ceil_div(g->x_extent + g->before % g->stride, g->stride)
                          : g->y_extent;
}

int64_t tp_even_band(const tp_pass *pass, int64_t most) {
    return tp_evenly(steps_down(pass), most);
}

void tp_lay_out_roll(const tp_pass *pass, int64_t band, int64_t windows, int64_t group,
                     tp_work *work, tp_launch *launch) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    const int64_t columns = windows * (pass->backward ? across->stride : 1);
    tp_fix_window(pass, &launch->key);
    tp_define(launch, "COLUMNS", columns);
    tp_define(launch, "PHASE", pass->backward ? across->before % across->stride : 0);
    tp_define(launch, "GROUP", group);
    tp_argument(launch, "band", band);
    const int cached =
        launch->key.lane_axis == TP_C ? CACHED_BYTES_IN_PIXELS : CACHED_BYTES_IN_ROWS;
    tp_argument(launch, "prefetching_batch", tp_ceil_div(cached, launch->cost_per_sample));
    /* Neighbouring work items lie along W, so that they share their band. */
    launch->key.fastest_axis = TP_W;
    tp_join_items(work, TP_C, group);
    tp_join_items(work, TP_W, columns);
    work->items[TP_H] = tp_ceil_div(steps_down(pass), band);
    work->chain = 0; /* it is no longer than one side of the window */
}
