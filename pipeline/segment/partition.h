/* Which ranges a tile reduces in the forward direction.
 *
 * Tiles divide an axis on which each range takes up TP_RANGE_WEIGHT places besides its taps, as in
 * a merge-path partition. So no tile gets many more taps or many more ranges than another, even
 * where ranges are empty or start together. With a weight of 1, drawn as a dot, and tiles of 4:
 *
 *     x          a a a b b b b b c            and two empty ranges after a
 *     places     a a a . . . b b b b b . c .
 *     tiles     |   0   |   1   |   2   |   3 */
#pragma once
#include "pipeline/segment/parts.h"
#include "pipeline/segment/tasks.h"

TP_FN tp_dim tp_first_tile_of(tp_dim range, tp_range taps) {
    return tp_divide(taps.first + range * TP_RANGE_WEIGHT, tp_constant(TP_TILE));
}

/* Finds how many ranges start before a tile, and how many before the next one. */
TP_FN void tp_find_ranges(const tp_args *a, tp_dim tile, tp_dim *first, tp_dim *end) {
    tp_search before = {TP_STARTS, TP_RANGE_WEIGHT, tile * TP_TILE, 0};
    tp_search through = {TP_STARTS, TP_RANGE_WEIGHT, (tile + 1) * TP_TILE, 0};
    tp_search_bounds(a, &before, &through);
    *first = before.found;
    *end = through.found;
}

/* Returns whether a tile is to reduce just one chunk of the last range that it knows of. That takes
 * a long range which the next one does not overlap, so that each chunk starts in a tile that has no
 * other. The tile that the range starts in decides, and otherwise reduces all of it. It makes sure
 * that the last chunk's tile will find the same range, which bounds that decrease may prevent. */
TP_FN int tp_takes_one_chunk(const tp_args *a, tp_dim tile, tp_dim range, int starts_here) {
    const tp_range taps = tp_inputs_of(a, TP_W, range);
    const tp_dim chunks = tp_chunks_in(taps), chunk = tile - tp_first_tile_of(range, taps);
    if (chunks == 1 ||
        (range + 1 < a->count && tp_load_bound(a, TP_STARTS, range + 1) < taps.first + taps.count))
        return 0;
    if (!starts_here)
        return chunk > 0 && chunk < chunks;
    tp_dim first, end;
    tp_find_ranges(a, tile + chunks - 1, &first, &end);
    return chunk == 0 && end == range + 1;
}

TP_FN tp_task tp_find_task(const tp_args *a, tp_dim tile) {
    tp_dim first, end;
    tp_find_ranges(a, tile, &first, &end);
    /* If no range starts in the tile, an earlier one may go on through it. */
    const tp_dim last = end - 1;
    const int is_split = last >= 0 && tp_takes_one_chunk(a, tile, last, last >= first);
    const tp_task task = {is_split ? tp_min_dim(first, last) : first, end,
                          is_split ? last : TP_NONE_IS_SPLIT};
    return task;
}
