/* The gradient of a global window. All elements of a plane have the same term, so a work item
 * loads, scales and rounds it once, and stores it along a band of W. On a GPU the bands of a plane
 * are interleaved, so that neighbouring lanes store side by side. */
#pragma once
#include "tile/epilogue.h"

enum { TP_SPREAD_STEP = TP_LANE_AXIS == TP_W ? TP_WIDTH : 1 };

TP_FN tp_state tp_term_of_plane(const tp_args *a, tp_coord output) {
    output.at[TP_D] = output.at[TP_H] = output.at[TP_W] = 0;
    return tp_load_term(a, TP_LANE_AXIS == TP_W ? tp_single(output) : output);
}

/* In a global window, an element's position is its tap. */
TP_FN void tp_store_share(const tp_args *a, tp_coord output, tp_state term) {
    tp_ints argmax = tp_ramp(0, TP_LANE_AXIS == TP_W);
    TP_UNROLL
    for (int axis = TP_AXES - TP_RANK; axis < TP_AXES; axis++)
        argmax = tp_add_wrapping(argmax, tp_tap_index(a, axis, output.at[axis]));
    tp_prefetch_outputs(a, output, a->lookahead, 1);
    tp_store_state(a, output, tp_through_tap(a, term, argmax, output, 1));
}

/* `members` packs of channels side by side, from `output` up to `end` along W. */
TP_FN void tp_spread(const tp_args *a, tp_coord output, tp_dim end, int members) {
    tp_state terms[TP_GROUP];
    TP_UNROLL
    for (int g = 0; g < members; g++)
        terms[g] = tp_term_of_plane(a, tp_moved(output, TP_C, g * TP_WIDTH));
    const tp_dim apart = TP_ON_CPU ? 1 : (tp_dim)a->item_count[TP_W].value;
    TP_ROLLED
    for (tp_dim w = output.at[TP_W]; w < end; w += apart * TP_SPREAD_STEP) {
        tp_mark("store");
        const tp_coord coord =
            TP_LANE_AXIS == TP_W ? tp_pack_at(a, output, w) : tp_moved_to(output, TP_W, w);
        TP_UNROLL
        for (int g = 0; g < members; g++)
            tp_store_share(a, tp_moved(coord, TP_C, g * TP_WIDTH), terms[g]);
    }
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_dim band = (tp_dim)a->band * TP_SPREAD_STEP;
    const tp_dim extent = tp_output_extent(a, TP_LANE_AXIS);
    item.at[TP_W] *= TP_ON_CPU ? band : TP_SPREAD_STEP;
    item.at[TP_C] *= TP_LANE_AXIS == TP_C ? TP_GROUP * TP_WIDTH : 1;
    const tp_dim width = tp_output_extent(a, TP_W);
    const tp_dim end = TP_ON_CPU ? tp_least(item.at[TP_W] + band, width) : width;
    if (TP_RARELY(TP_TAILS && extent < TP_WIDTH)) {
        item.end = (int)extent;
        tp_spread(a, item, end, 1);
    } else if (TP_LANE_AXIS == TP_W || (TP_GROUP == 1 && !TP_TAILS && !TP_OVERLAPS_TAIL) ||
               item.at[TP_C] + TP_GROUP * TP_WIDTH <= extent) {
        tp_spread(a, item, end, TP_GROUP);
    } else {
        for (tp_dim channel = item.at[TP_C]; channel < extent; channel += TP_WIDTH)
            tp_spread(a, tp_pack_at(a, item, channel), end, 1);
    }
}
