/* segment's forward launches. The first gives each tile its task (tasks.h), the second reduces the
 * tiles, and each later one joins a level of parts. */
#pragma once
#include "pipeline/segment/partition.h"

/* The kernel that includes this file defines it. Only the item's first thread gets the result. */
TP_FN void tp_reduce_chunk(const tp_args *a, tp_item item, tp_range taps, tp_state *states);

/* Reduces the chunks of a range from `chunk` up to `end`, which are one or all of them. */
TP_FN void tp_reduce_chunks(const tp_args *a, tp_item item, tp_range taps, tp_dim chunk, tp_dim end,
                            tp_tree *tree, tp_state *states) {
    const int is_tree = end - chunk > 1;
    TP_ROLLED
    do {
        tp_mark("chunk");
        tp_reduce_chunk(a, item, tp_taps_of_chunk(taps, chunk), states);
        if (TP_RARELY(is_tree))
            tp_climb_tree(a, tree, chunk, end, states);
    } while (++chunk < end);
}

TP_FN void tp_reduce_tile(const tp_args *a, tp_item item) {
    const tp_task task = tp_task_of(a, item.tile);
    tp_tree tree;
    tp_init_tree(a, &tree);
    TP_ROLLED
    for (tp_dim range = task.first; range < task.end; range++) {
        tp_mark("range");
        const tp_range taps = tp_inputs_of(a, TP_W, range);
        const int is_split = range == task.split_range;
        const tp_dim chunk = is_split ? item.tile - tp_first_tile_of(range, taps) : 0;
        tp_state states[TP_GROUP];
        tp_reduce_chunks(a, item, taps, chunk, is_split ? chunk + 1 : tp_chunks_in(taps), &tree,
                         states);
        if (item.thread == 0 && is_split) {
            tp_mark("store a chunk");
            TP_EACH_IN_GROUP(g)
            tp_store_part(a, tp_coord_in(item, g, item.tile), states[g]);
        } else if (item.thread == 0) {
            tp_mark("store a range");
            TP_EACH_IN_GROUP(g) tp_store_state(a, tp_coord_in(item, g, range), states[g]);
        }
    }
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
 * launch has a work item for each slot, which acts if its part is the first of a join.
 *
 *     tiles     a a a a a b b b b b b .      the split range of each, where a part is 4 tiles
 *     slots    |   0   |   1   |   2   |
 *     parts     a         b                  each also takes its range's remainder
 *
 * No part is shorter than a slot. So no two start in one slot, and the one that does start there
 * still covers the slot's last tile, which therefore names the range. */
TP_FN void tp_join_level(const tp_args *a, tp_item item, int level) {
    const int shift = level * TP_RADIX_BITS;
    const tp_dim slot = item.tile, last_tile = ((slot + 1) << shift) - 1;
    if (item.thread > 0 || !tp_tile_exists(a, last_tile))
        return;
    const tp_dim range = tp_task_of(a, last_tile).split_range;
    if (range == TP_NONE_IS_SPLIT)
        return;
    tp_mark("owned slot");
    const tp_range taps = tp_inputs_of(a, TP_W, range);
    const tp_dim first_tile = tp_first_tile_of(range, taps);
    const tp_dim part = slot - (first_tile >> shift), parts = tp_chunks_in(taps) >> shift;
    const tp_join join = tp_join_of(part, parts, level);
    if (parts < 2 || part != join.first || tp_task_of(a, first_tile).split_range != range)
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
    if (a->level == TP_ASSIGN) {
        tp_assign_tasks(a, item);
    } else if (a->level == TP_REDUCE) {
        tp_mark("tile");
        tp_reduce_tile(a, item);
    } else {
        tp_mark("level");
        tp_join_level(a, item, (int)a->level);
    }
}
