/* RoI pool's gradient for a large bin on a CPU. A small bin compares its indices with each of its
 * positions, which takes time in proportion to its area. A large bin instead scatters: each lane
 * adds its dy to the sum at its index. One thread owns the tile, so this needs no atomics. */
#pragma once

#include "pipeline/roi/tile.h"

#if TP_ON_CPU

/* Scattering was measured to be faster once a bin covers more positions of the tile than this. */
enum { TP_MAX_COMPARED_PLACES = 16 };

/* A bin that misses the tile on both axes has two negative lengths, whose product is positive. */
TP_FN int tp_is_large_bin(tp_interval rows, tp_interval columns) {
    return rows.end > rows.first &&
           (rows.end - rows.first) * (columns.end - columns.first) > TP_MAX_COMPARED_PLACES;
}

/* Adds pack `i` of a bin's dy to the sums. `rows` and `columns` are the part of the tile that the
 * bin covers. A lane whose index lies outside that part adds 0 to its first position, so that no
 * branch depends on an index. */
TP_FN void tp_scatter_pack(const tp_args *a, tp_coord origin, tp_interval rows, tp_interval columns,
                           int i, tp_ints index, tp_pack dy, tp_roi_sums *sums) {
    const tp_dim width = tp_positions_on(a, TP_W);
    tp_ints is_found = tp_splat_int(0),
            place = tp_splat_int(rows.first * TP_TILE_W + columns.first);
    for (int h = rows.first; h < rows.end; h++) {
        const tp_dim first = (origin.at[TP_H] + h) * width + origin.at[TP_W] + columns.first;
        /* The difference is unsigned, so an index before `first` also fails the test below. */
        const tp_uints column = TP_BITS(tp_uints, index) - (tp_uint)first;
        const tp_ints is_in_row = column < (tp_uint)(columns.end - columns.first);
        const tp_uints in_tile = column + (tp_uint)(h * TP_TILE_W + columns.first);
        place = tp_select_int(is_in_row, TP_BITS(tp_ints, in_tile), place);
        is_found |= is_in_row;
    }
    /* `volatile` puts both vectors in memory. Loading a lane from there is faster than extracting
     * it from a register. */
    volatile tp_ints offsets = place * (TP_GROUP * TP_WIDTH) + tp_ramp(i * TP_WIDTH, 1);
    volatile tp_pack terms = tp_select(is_found, dy, tp_splat(0));
    TP_EACH_LANE(lane)((tp_value *)sums)[offsets[lane]] += terms[lane];
}

#endif
