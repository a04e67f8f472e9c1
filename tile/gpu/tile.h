/* A thread's tile: TP_OUTPUTS_H by TP_OUTPUTS_W outputs at one depth, in a few channels.
 *
 * In channels last, the tile has TP_GROUP neighbouring channels, which one access moves together.
 * In channels first it has TP_PLANES planes instead, which share the work of placing the tile. They
 * lie far apart, so that the lanes of a wave still read neighbouring memory.
 *
 * A slice is the part of the tile's inputs that is in registers at one time:
 *
 *     window              a slice is                  slices
 *     1D or 2D            all inputs                  one
 *     small 3D            all TP_DEPTHS depths        one
 *     other 3D            one depth                   a loop, and TP_SLICED is 1
 *     irregular           one row of one depth        a loop, and TP_SLICED is 1
 */
#pragma once
#include "tile/gpu/tile_axis.h"

/* Counts `i` up to `count`, and for each takes the channels of the group. They are the inner loop
 * because they were loaded into the same registers, which then come free soonest. */
#define TP_FOR_EACH_IN_GROUP(i, count, channel)                                                    \
    TP_UNROLL                                                                                      \
    for (int i = 0; i < (count); i++)                                                              \
        TP_UNROLL                                                                                  \
    for (int channel = 0; channel < TP_GROUP; channel++)

typedef struct tp_tile {
    tp_coord output;           /* the first one */
    tp_tile_axis down, across; /* H and W */
    tp_range depths, rows;     /* the inputs that the slices step through */
} tp_tile;

/* Places the tile of a work item. */
TP_FN tp_tile tp_tile_of(const tp_args *a, tp_coord item) {
    const tp_range own_depth = {item.at[TP_D], 1, 1, 0, 1}, one_row = {0, 1, 1, 0, 1};
    tp_tile tile = {item, tp_tile_axis_of(a, TP_H, item.at[TP_H]),
                    tp_tile_axis_of(a, TP_W, item.at[TP_W]),
                    TP_SLICED || TP_DEPTHS > 1 ? tp_inputs_of(a, TP_D, item.at[TP_D]) : own_depth,
                    TP_REGULAR ? one_row : tp_inputs_of(a, TP_H, item.at[TP_H])};
    tile.output.at[TP_C] *= TP_GROUP;
    tile.output.at[TP_H] = tile.down.output;
    tile.output.at[TP_W] = tile.across.output;
    return tile;
}

/* Where tiles are interleaved, the last of them may have no output at all. */
TP_FN int tp_tile_is_empty(const tp_args *a, const tp_tile *tile) {
    return (TP_INTERLEAVE_H > 1 && tile->down.output >= tp_output_extent(a, TP_H)) ||
           (TP_INTERLEAVE_W > 1 && tile->across.output >= tp_output_extent(a, TP_W));
}

/* Returns the number of channels from one of the tile's planes to the next. */
TP_FN tp_dim tp_plane_distance(const tp_args *a) {
    return TP_GROUP * (tp_dim)a->item_count[TP_C].value;
}

TP_FN tp_coord tp_first_output(const tp_args *a, const tp_tile *tile, int plane) {
    tp_coord first = tile->output;
    first.at[TP_C] += plane * tp_plane_distance(a);
    return first;
}

/* ---- Slices ---- */

typedef struct tp_slice {
    tp_dim depth, row; /* counted from the first of the tile's `depths` and `rows` */
    tp_ints first_tap; /* the tap index, in the whole window, of the slice's first tap */
} tp_slice;

TP_FN tp_slice tp_slice_at(const tp_args *a, const tp_tile *tile, tp_dim depth, tp_dim row) {
    const tp_dim depth_tap = tile->depths.tap + depth * tile->depths.tap_step;
    const tp_slice slice = {
        depth, row, tp_add_wrapping(tp_tap_index(a, TP_D, depth_tap), tp_tap_index(a, TP_H, row))};
    return slice;
}

TP_FN int tp_has_slice(const tp_tile *tile, tp_slice slice) {
    return slice.depth < (TP_SLICED ? tile->depths.count : 1) && slice.row < tile->rows.count;
}

TP_FN tp_slice tp_next_slice(const tp_args *a, const tp_tile *tile, tp_slice slice) {
    const int starts_depth = tp_has_axis(TP_D) && slice.row + 1 == tile->rows.count;
    return tp_slice_at(a, tile, slice.depth + starts_depth, starts_depth ? 0 : slice.row + 1);
}

/* The number of slices is an argument, so this is the one loop that is not unrolled. */
#define TP_FOR_EACH_SLICE(a, tile, slice)                                                          \
    TP_ROLLED                                                                                      \
    for (tp_slice slice = tp_slice_at(a, tile, 0, 0); tp_has_slice(tile, slice);                   \
         slice = tp_next_slice(a, tile, slice))
