/* A launch of `span` may take only the edges of the output, where a border changes the results.
 * Another pipeline has then done the interior, as if there were no border. The work items are
 * numbered along W, through the edges of one axis after another:
 *
 *     0 1 2 3 4      both edges of H, whole
 *     a . . . b
 *     c . . . d      then those of W, beside the interior of H
 *     5 6 7 8 9 */
#pragma once
#include "tile/coord.h"

/* Returns the place that a numbered work item would have in a grid over the whole output. */
TP_FN tp_coord tp_item_on_edge(const tp_args *a, tp_coord item) {
    tp_dim number = item.at[TP_W];
    int edge_axis = TP_AXES - TP_SPATIAL_AXES;
    TP_UNROLL
    for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_W; axis++) {
        const tp_dim on_edge = (tp_dim)a->items_on_edges[axis - TP_D];
        if (edge_axis == axis && number >= on_edge) {
            number -= on_edge;
            edge_axis++;
        }
    }
    TP_UNROLL
    for (int axis = TP_W; axis >= TP_AXES - TP_SPATIAL_AXES; axis--) {
        const tp_dim all = (tp_dim)a->all_items[axis - TP_D];
        const tp_dim start = (tp_dim)a->first_interior_item[axis - TP_D];
        const tp_dim interior = (tp_dim)a->interior_items[axis - TP_D];
        const tp_dim choices = axis < edge_axis    ? interior
                               : axis == edge_axis ? all - interior
                                                   : all;
        const tp_dim place = number % choices;
        number /= choices;
        item.at[axis] = axis < edge_axis                      ? start + place
                        : axis == edge_axis && place >= start ? place + interior
                                                              : place;
    }
    return item;
}
