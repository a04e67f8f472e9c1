/* The gradient of a selection, such as max pooling, in `patch`. Each dy belongs to the one element
 * of dx that its index names. A thread owns a tile of dx and loads every dy whose window covers
 * some of it. It compares each dy's index with that of each element in the window, and adds dy
 * where the two are equal. No other thread writes those elements, so it needs no atomics.
 *
 *     dy, index      5, tap 2    7, tap 0
 *     its window     [-------]
 *     its window             [-------]
 *     dx             0   0  12   0   0
 */
#pragma once
#include "tile/gpu/load_tile.h"
#include "tile/gpu/scatter.h"
#include "tile/gpu/store_tile.h"

/* A row of dy with its indices, for the TP_GROUP channels of one plane. */
typedef struct tp_row_of_terms {
    tp_state term[TP_INPUTS_W][TP_GROUP];
} tp_row_of_terms;

/* Returns the index that a window has if it selected an element of the tile that begins at `first`.
 * The element is the window's tap `tap_index`. */
TP_FN tp_u32 tp_index_of_element(const tp_args *a, tp_coord first, int row, int column, int channel,
                                 tp_u32 tap_index) {
    if (tp_indexing(a) == TP_INDEX_IS_ARGMAX)
        return tap_index;
    const tp_u32 start_of_row =
        (tp_u32)(tp_index_at(a, first.at, 0)[0] + tp_distance(TP_H, row) * a->index_stride[TP_H]);
    return start_of_row + (tp_u32)(tp_distance(TP_W, column) * a->index_stride[TP_W] +
                                   channel * a->index_stride[TP_C]);
}

/* Adds a row of dy to `sums`, which are row `row` of the tile that begins at `first`. That row's
 * taps in the windows begin with `first_tap`. */
TP_FN void tp_scatter_row(const tp_args *a, const tp_row_of_terms *dy, tp_coord first, int row,
                          tp_ints first_tap, tp_state *sums) {
    TP_UNROLL
    for (int tap = 0; tap < TP_TAPS_W; tap++) {
        tp_addend addends[TP_ROW_OUTPUTS];
        TP_FOR_EACH_IN_GROUP(column, TP_OUTPUTS_W, channel) {
            const int window = tp_input_at_tap(TP_W, column, tap);
            const tp_u32 index = tp_index_of_element(a, first, row, column, channel,
                                                     (tp_u32)first_tap[0] + (tp_u32)tap);
            addends[column * TP_GROUP + channel] =
                tp_addend_of(window >= 0, dy->term[tp_max_dim(window, 0)][channel], index);
        }
        tp_add_in_pairs(sums, addends, TP_ROW_OUTPUTS);
    }
    TP_UNROLL
    for (int i = 0; i < TP_ROW_OUTPUTS; i++)
        sums[i] = tp_kept_until_store(a, sums[i]);
}

TP_FN void tp_scatter_rows(const tp_args *a, const tp_tile *tile, tp_slice slice,
                           const tp_input_tile *inputs, int plane, tp_output_tile *outputs) {
    TP_UNROLL
    for (int dy_row = 0; dy_row < TP_INPUTS_H; dy_row++) {
        tp_row_of_terms dy;
        TP_FOR_EACH_IN_GROUP(column, TP_INPUTS_W, channel) {
            dy.term[column][channel] = tp_term_at(a, inputs, 0, plane, dy_row, column, channel);
        }
        TP_UNROLL
        for (int row = 0; row < TP_OUTPUTS_H; row++) {
            const int tap = tp_tap_between(TP_H, row, dy_row);
            if (tap >= 0)
                tp_scatter_row(a, &dy, tp_first_output(a, tile, plane), row,
                               tp_add_wrapping(slice.first_tap, tp_tap_index(a, TP_H, tap)),
                               outputs->row[plane][row]);
        }
        tp_keep_order(); /* The next row's terms would otherwise take registers early. */
    }
}
