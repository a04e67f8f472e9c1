/* The gradient of a global window. All elements of a plane have the same term, so a work item
 * loads, scales and rounds it once, and stores it along a band of W. On a GPU the bands of a plane
 * are interleaved, so that neighbouring lanes store side by side. */
#pragma once
#include "tile/ends.h"

enum { TP_SPREAD_STEP = TP_LANE_AXIS == TP_W ? TP_WIDTH : 1 };

TP_FN tp_state tp_term_of_plane(const tp_args *a, tp_spot dest) {
    dest.at[TP_D] = dest.at[TP_H] = dest.at[TP_W] = 0;
    return tp_load_term(a, TP_LANE_AXIS == TP_W ? tp_single(dest) : dest);
}

/* In a global window, an element's position is its tap. */
TP_FN void tp_store_share(const tp_args *a, tp_spot dest, tp_state term) {
    tp_ints label = tp_ramp(0, TP_LANE_AXIS == TP_W);
    TP_UNROLL
    for (int axis = TP_AXES - TP_RANK; axis < TP_AXES; axis++)
        label = tp_add_wrapping(label, tp_tap_label(a, axis, dest.at[axis]));
    tp_prefetch_dests(a, dest, a->lookahead, 1);
    tp_store_state(a, dest, tp_through_tap(a, term, label, dest, 1));
}

/* `members` packs of channels side by side, from `dest` up to `end` along W. */
TP_FN void tp_spread(const tp_args *a, tp_spot dest, tp_coord end, int members) {
    tp_state terms[TP_GROUP];
    TP_UNROLL
    for (int g = 0; g < members; g++)
        terms[g] = tp_term_of_plane(a, tp_moved(dest, TP_C, g * TP_WIDTH));
    const tp_coord apart = TP_ON_CPU ? 1 : (tp_coord)a->unit_count[TP_W].value;
    TP_ROLLED
    for (tp_coord w = dest.at[TP_W]; w < end; w += apart * TP_SPREAD_STEP) {
        tp_mark("store");
        const tp_spot spot =
            TP_LANE_AXIS == TP_W ? tp_pack_at(a, dest, w) : tp_moved_to(dest, TP_W, w);
        TP_UNROLL
        for (int g = 0; g < members; g++)
            tp_store_share(a, tp_moved(spot, TP_C, g * TP_WIDTH), terms[g]);
    }
}

TP_FN void tp_work(const tp_args *a, tp_spot unit) {
    const tp_coord band = (tp_coord)a->band * TP_SPREAD_STEP;
    const tp_coord extent = tp_dest_extent(a, TP_LANE_AXIS);
    unit.at[TP_W] *= TP_ON_CPU ? band : TP_SPREAD_STEP;
    unit.at[TP_C] *= TP_LANE_AXIS == TP_C ? TP_GROUP * TP_WIDTH : 1;
    const tp_coord width = tp_dest_extent(a, TP_W);
    const tp_coord end = TP_ON_CPU ? tp_least(unit.at[TP_W] + band, width) : width;
    if (TP_RARELY(TP_TAILS && extent < TP_WIDTH)) {
        unit.end = (int)extent;
        tp_spread(a, unit, end, 1);
    } else if (TP_LANE_AXIS == TP_W || (TP_GROUP == 1 && !TP_TAILS && !TP_STEPS_BACK) ||
               unit.at[TP_C] + TP_GROUP * TP_WIDTH <= extent) {
        tp_spread(a, unit, end, TP_GROUP);
    } else {
        for (tp_coord channel = unit.at[TP_C]; channel < extent; channel += TP_WIDTH)
            tp_spread(a, tp_pack_at(a, unit, channel), end, 1);
    }
}
