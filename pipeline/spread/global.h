/* The gradient of a global window. All elements of a plane get the same term, so a work item loads
 * and scales it once, and then makes `a->band` stores along W. The host has usually made the whole
 * plane one row. A CPU's work item stores neighbours, while a GPU's are interleaved so that their
 * stores coalesce:
 *
 *     store                  0 1 2 3 4 5 6 7 8
 *     work item on a CPU     0 0 0 1 1 1 2 2 2
 *     work item on a GPU     0 1 2 0 1 2 0 1 2
 *
 * In channels last, it does this for TP_GROUP packs of channels at once. */
#pragma once
#include "tile/epilogue.h"

enum { TP_COLUMNS_IN_PACK = TP_LANE_AXIS == TP_W ? TP_WIDTH : 1 };

/* The positions along W at which a work item stores. */
typedef struct tp_columns {
    tp_dim first, end, step;
} tp_columns;

TP_FN tp_columns tp_columns_of(const tp_args *a, tp_dim item) {
    const tp_dim band = (tp_dim)a->band * TP_COLUMNS_IN_PACK, extent = tp_output_extent(a, TP_W);
    const tp_columns neighbours = {item * band, tp_min_dim((item + 1) * band, extent),
                                   TP_COLUMNS_IN_PACK};
    const tp_columns interleaved = {item * TP_COLUMNS_IN_PACK, extent,
                                    (tp_dim)a->item_count[TP_W].value * TP_COLUMNS_IN_PACK};
    return TP_ON_CPU ? neighbours : interleaved;
}

TP_FN tp_state tp_load_term_of_plane(const tp_args *a, tp_coord output) {
    output.at[TP_D] = output.at[TP_H] = output.at[TP_W] = 0;
    return tp_load_term(a, TP_LANE_AXIS == TP_W ? tp_single(output) : output);
}

/* The term of a selection is only for the tap that it names, and here a position is its own tap. */
TP_FN void tp_store_gradient(const tp_args *a, tp_coord output, tp_state term) {
    tp_ints tap_index = tp_ramp(0, TP_LANE_AXIS == TP_W);
    TP_UNROLL
    for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++)
        tap_index = tp_add_wrapping(tap_index, tp_tap_index(a, axis, output.at[axis]));
    tp_prefetch_outputs(a, output, a->lookahead, 1);
    tp_store_state(a, output, tp_apply_tap_index(a, term, tap_index, output, 1));
}

/* Does `packs` neighbouring packs of channels, from those of `first` on. */
TP_FN void tp_spread(const tp_args *a, tp_coord first, tp_columns columns, int packs) {
    tp_state terms[TP_GROUP];
    TP_UNROLL
    for (int g = 0; g < packs; g++)
        terms[g] = tp_load_term_of_plane(a, tp_moved(first, TP_C, g * TP_WIDTH));
    TP_ROLLED
    for (tp_dim w = columns.first; w < columns.end; w += columns.step) {
        tp_mark("store");
        const tp_coord output =
            TP_LANE_AXIS == TP_W ? tp_pack_at(a, first, w) : tp_moved_to(first, TP_W, w);
        TP_UNROLL
        for (int g = 0; g < packs; g++)
            tp_store_gradient(a, tp_moved(output, TP_C, g * TP_WIDTH), terms[g]);
    }
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_columns columns = tp_columns_of(a, item.at[TP_W]);
    const tp_dim lanes = tp_output_extent(a, TP_LANE_AXIS);
    tp_coord first = item;
    first.at[TP_W] = columns.first;
    first.at[TP_C] *= TP_LANE_AXIS == TP_C ? TP_GROUP * TP_WIDTH : 1;
    const int groups_are_whole =
        TP_LANE_AXIS == TP_W || (TP_GROUP == 1 && !TP_TAILS && !TP_OVERLAPS_TAIL);

    if (TP_RARELY(TP_TAILS && lanes < TP_WIDTH)) { /* the whole axis is shorter than a pack */
        first.end = (int)lanes;
        tp_spread(a, first, columns, 1);
    } else if (groups_are_whole || first.at[TP_C] + TP_GROUP * TP_WIDTH <= lanes) {
        tp_spread(a, first, columns, TP_GROUP);
    } else { /* the last channels do not fill a group */
        for (tp_dim channel = first.at[TP_C]; channel < lanes; channel += TP_WIDTH)
            tp_spread(a, tp_pack_at(a, first, channel), columns, 1);
    }
}
