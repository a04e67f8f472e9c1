#include "src/pass/strips.h"

#include "src/pass/launch.h"

/* All timed. */
enum {
    /* Within these limits on what one step unrolls, gcc 12 takes up to about 2 s. */
    MAX_LOADS = 64,
    MAX_STORES = 16,
    MAX_SCATTERED_TAPS = 36,

    /* `span` wins in channels last if windows overlap no more than this, and one of the next two
     * pairs holds. */
    MAX_UNSHARED_OVERLAP = 3,
    MIN_LARGE_WINDOW = 16, /* taps */
    MIN_PACKS_FOR_LARGE_WINDOW = 2,
    MAX_TINY_ROW = 4, /* outputs */
    MIN_PACKS_FOR_TINY_ROW = 16,

    MAX_GATHERED_WINDOWS = 32, /* over one element; with more, `route` wins */
    MIN_SCAN_WITH_ARGMAX = 64  /* the overlap from which `scan` or `box` wins in channels last */
};

static bool compiles_quickly(const tp_pass *pass) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    if (pass->backward)
        return down->stride * across->stride <= MAX_STORES &&
               (!tp_pass_scatters(pass) || down->length * across->length <= MAX_SCATTERED_TAPS);
    const int64_t phases = pass->contiguous_axis == TP_C ? 1 : across->stride;
    return pass->axis[0].length * down->stride * across->length * phases <= MAX_LOADS;
}

/* Where windows share few taps a strip saves no loads, and `span` can reduce several packs of
 * channels side by side. */
static bool span_is_better(const tp_pass *pass) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    if (pass->any_size || pass->backward || pass->contiguous_axis != TP_C ||
        tp_overlap(pass) > MAX_UNSHARED_OVERLAP)
        return false;
    const int64_t packs =
        tp_output_extent(pass, TP_C) * pass->lane_bytes / pass->chip->vector_bytes;
    if (across->stride > 2 && tp_max_inputs(pass) >= MIN_LARGE_WINDOW)
        return packs >= MIN_PACKS_FOR_LARGE_WINDOW;
    return across->y_extent <= MAX_TINY_ROW && packs >= MIN_PACKS_FOR_TINY_ROW &&
           !pass->choices.indexing && tp_overlap(pass) <= 1;
}

bool tp_suits_strips(const tp_pass *pass) {
    if (pass->generic || !tp_window_is_small(pass) || tp_pass_is_global(pass) ||
        tp_calls_pow(pass) || !compiles_quickly(pass) || span_is_better(pass))
        return false;
    if (tp_pass_scatters(pass))
        return tp_max_inputs(pass) <= MAX_GATHERED_WINDOWS;
    /* Only an argmax makes a small window cost more than sharing prefixes and suffixes does. */
    return tp_overlap(pass) < MIN_SCAN_WITH_ARGMAX || !pass->choices.indexing ||
           pass->contiguous_axis != TP_C;
}
