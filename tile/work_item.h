/* A work item is what one GPU thread does; a CPU's thread does a range of them. Work items form a
 * grid with the axes of a tensor. TP_FASTEST_AXIS varies fastest, and then the rest from W to N, so
 * a smaller batch is just fewer work items. */
#pragma once

#include "tile/coord.h"

TP_FN int tp_axis_in_order(int place) {
    if (place == 0)
        return TP_FASTEST_AXIS;
    return TP_AXES - place > TP_FASTEST_AXIS ? TP_AXES - place : TP_AXES - 1 - place;
}

/* The place in the grid of the work item with this number. */
TP_FN tp_coord tp_locate(const tp_args *a, tp_dim id) {
    tp_coord item = tp_coord_at(0, 0, 0, 0, 0);
    TP_UNROLL
    for (int place = 0; place < TP_AXES - 1; place++) {
        const int axis = tp_axis_in_order(place);
        if (tp_has_axis(axis) && !(TP_UNTILED_AXES >> axis & 1)) {
            const tp_factor count = tp_given(&a->item_count[axis]);
            item.at[axis] = tp_remainder(id, count);
            id = tp_divide(id, count);
        }
    }
    item.at[TP_N] = id;
    return item;
}
