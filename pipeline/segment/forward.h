/* segment's forward launches. The first reduces tiles, and each later one joins a level of parts.
 *
 * Tiles divide an axis on which each range takes up TP_RANGE_WEIGHT places besides its taps, as in
 * a merge-path partition. So no tile gets many more taps or many more ranges than another, even
 * where ranges are empty or start together. */
#pragma once
#include "pipeline/segment/parts.h"

/* The kernel that includes this file defines it. Only the item's first thread gets the result. */
TP_FN void tp_reduce_chunk(const tp_args *a, tp_item item, tp_range taps, tp_state *states);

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
TP_FN int tp_takes_one_chunk(const tp_args *a, tp_dim tile, tp_dim range, tp_range taps,
                             int starts_here) {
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

/* Reduces the chunks of a range from `chunk` up to `end`, which are one or all of them. */
TP_FN void tp_reduce_chunks(const tp_args *a, tp_item item, tp_range taps, tp_dim chunk, tp_dim end,
                            tp_tree *tree, tp_state *states) {
    const int is_tree = end - chunk > 1;
    TP_ROLLED
    do {
        tp_mark("chunk");
        tp_reduce_chunk(a, item, tp_taps_of_chunk(taps, chunk), states);
        if (TP_RARELY(is_tree))
            tp_climb_tree(a, item, tree, chunk, end, states);
    } while (++chunk < end);
}

TP_FN void tp_reduce_tile(const tp_args *a, tp_item item) {
    tp_dim first, end, owner = TP_NO_OWNER;
    tp_find_ranges(a, item.tile, &first, &end);
    tp_tree tree;
    tp_init_tree(a, item, &tree);
    /* If no range starts in the tile, an earlier one may go on through it. */
    TP_ROLLED
    for (tp_dim range = tp_max_dim(tp_min_dim(first, end - 1), 0); range < end; range++) {
        tp_mark("range");
        const tp_range taps = tp_inputs_of(a, TP_W, range);
        const int is_split =
            range + 1 == end && tp_takes_one_chunk(a, item.tile, range, taps, range >= first);
        if (range < first && !is_split)
            continue;
        const tp_dim chunk = is_split ? item.tile - tp_first_tile_of(range, taps) : 0;
        tp_state states[TP_GROUP];
        tp_reduce_chunks(a, item, taps, chunk, is_split ? chunk + 1 : tp_chunks_in(taps), &tree,
                         states);
        if (item.thread == 0 && is_split) {
            tp_mark("store a chunk");
            TP_EACH_PACK(g, item.group)
            tp_store_part(a, tp_coord_in(item, g, item.tile), states[g]);
            owner = range;
        } else if (item.thread == 0) {
            tp_mark("store a range");
            TP_EACH_PACK(g, item.group) tp_store_state(a, tp_coord_in(item, g, range), states[g]);
        }
    }
    if (item.thread == 0 && item.output.at[TP_N] == 0 && item.output.at[TP_C] == 0)
        *tp_owner_of(a, item.tile, 1) = owner;
}

/* ---- The later launches ---- */

enum { TP_PARTS_IN_FLIGHT = TP_ON_CPU ? 1 : TP_VALUES > 1 ? 2 : 4 };

TP_FN tp_state tp_join_slots(const tp_args *a, tp_coord first, tp_dim count) {
    tp_accumulator total = tp_init_accumulator(a);
    TP_ROLLED
    for (tp_dim done = 0; done < count; done += TP_PARTS_IN_FLIGHT) {
        tp_mark("parts");
        tp_state parts[TP_PARTS_IN_FLIGHT];
        TP_UNROLL
        for (int i = 0; i < TP_PARTS_IN_FLIGHT; i++)
            parts[i] = tp_load_part(a, tp_moved(first, TP_W, tp_min_dim(done + i, count - 1)));
        TP_UNROLL
        for (int i = 0; i < TP_PARTS_IN_FLIGHT; i++)
            if (done + i < count)
                total = tp_add_part(a, total, parts[i], done + i == 0);
    }
    return total.state;
}

/* A level's slots each stand for 2^shift tiles, and a part lies in the slot that it starts in. The
 * launch has a work item for each slot, which acts if its part is the first of a join. */
TP_FN void tp_join_level(const tp_args *a, tp_item item, int level) {
    const int shift = level * TP_RADIX_BITS;
    const tp_dim slot = item.tile, last_tile = ((slot + 1) << shift) - 1;
    if (item.thread > 0 || last_tile * TP_TILE >= a->length + a->count * TP_RANGE_WEIGHT)
        return;
    const tp_dim range = *tp_owner_of(a, last_tile, 0);
    if (range == TP_NO_OWNER)
        return;
    tp_mark("owned slot");
    const tp_range taps = tp_inputs_of(a, TP_W, range);
    const tp_dim first_tile = tp_first_tile_of(range, taps);
    const tp_dim part = slot - (first_tile >> shift), parts = tp_chunks_in(taps) >> shift;
    const tp_join join = tp_join_of(part, parts, level);
    if (parts < 2 || part != join.first || *tp_owner_of(a, first_tile, 0) != range)
        return;
    TP_ROLLED
    for (int g = 0; g < TP_GROUP; g++) {
        tp_mark("join");
        const tp_state state = tp_join_slots(a, tp_coord_in(item, g, (tp_dim)a->first_slot + slot),
                                             join.end - join.first);
        if (join.count == 1)
            tp_store_state(a, tp_coord_in(item, g, range), state);
        else
            tp_store_part(a, tp_coord_in(item, g, (tp_dim)a->end_slot + (slot >> TP_RADIX_BITS)),
                          state);
    }
}

/* All launches share one kernel, so that a job compiles once. */
TP_FN void tp_forward(const tp_args *a, tp_item item) {
    if (a->level < 0) {
        tp_mark("tile");
        tp_reduce_tile(a, item);
    } else {
        tp_mark("level");
        tp_join_level(a, item, (int)a->level);
    }
}
