/* The tree in which a long range is reduced. Its shape depends only on the range's length.
 *
 * The leaves are chunks of TP_TILE taps, counted from the range's start. Each level above joins
 * TP_RADIX parts into one. At every level the last part also takes the remainder, so no part is
 * short. With chunks of 2 taps and a radix of 2:
 *
 *     taps       a b c d e f g h i j k
 *     chunks     +-+ +-+ +-+ +-+ +---+
 *     level 0     +---+   +---+----+
 *     level 1       +--------+
 *
 * Usually each part has a work item of its own, and waits in the workspace for the next launch.
 * Ranges that overlap would need too much workspace for that, so one work item goes through the
 * same tree by itself. Both ways give the same bits. */
#pragma once
#include "pipeline/segment/item.h"
#include "pipeline/segment/levels.h"

TP_FN tp_dim tp_chunks_in(tp_range taps) {
    return tp_max_dim(tp_divide(taps.count, tp_constant(TP_TILE)), 1);
}

TP_FN tp_range tp_taps_of_chunk(tp_range taps, tp_dim chunk) {
    const tp_dim before = chunk * TP_TILE;
    taps.count = chunk + 1 < tp_chunks_in(taps) ? TP_TILE : taps.count - before;
    taps.first += before;
    taps.tap = before;
    return taps;
}

/* The parts from `first` up to `end`, which a level joins into its part `number` of `count`. */
typedef struct tp_join {
    tp_dim first, end;
    tp_dim number, count;
} tp_join;

/* Returns the join that takes `part`, of the `parts` that reach a level. */
TP_FN tp_join tp_join_of(tp_dim part, tp_dim parts, int level) {
    tp_join join;
    join.count = level + 1 < TP_JOINS ? tp_max_dim(parts >> TP_RADIX_BITS, 1) : 1;
    join.number = tp_min_dim(part >> TP_RADIX_BITS, join.count - 1);
    join.first = join.number * TP_RADIX;
    join.end = join.number + 1 < join.count ? join.first + TP_RADIX : parts;
    return join;
}

/* A join begins with its first part and not with the identity, so that a join of one part changes
 * no bit, whatever the operation's merge does. */
TP_FN tp_accumulator tp_add_part(const tp_args *a, tp_accumulator total, tp_state part,
                                 int is_first) {
    const tp_accumulator alone = {part, tp_splat(0)};
    return is_first ? alone : tp_accumulate(a, total, part);
}

/* ---- The whole tree in one work item ---- */

typedef struct tp_tree {
    tp_accumulator open[TP_JOINS][TP_GROUP]; /* the unfinished join of each level */
} tp_tree;

TP_FN void tp_init_tree(const tp_args *a, tp_tree *tree) {
    TP_UNROLL
    for (int level = 0; level < TP_JOINS; level++) {
        TP_EACH_IN_GROUP(g) tree->open[level][g] = tp_init_accumulator(a);
    }
}

/* Takes a chunk up the tree for as long as it completes joins. After the last chunk, `states` are
 * those of the whole range. */
TP_FN void tp_climb_tree(const tp_args *a, tp_tree *tree, tp_dim part, tp_dim parts,
                         tp_state *states) {
    int is_complete = 1;
    TP_UNROLL
    for (int level = 0; level < TP_JOINS; level++) {
        if (!is_complete)
            continue;
        tp_mark("climb");
        const tp_join join = tp_join_of(part, parts, level);
        TP_EACH_IN_GROUP(g) {
            tp_accumulator *open = &tree->open[level][g];
            *open = tp_add_part(a, *open, states[g], part == join.first);
            states[g] = open->state;
        }
        is_complete = part + 1 == join.end;
        part = join.number;
        parts = join.count;
    }
}

/* ---- Parts in the workspace ---- */

TP_FN void tp_store_part(const tp_args *a, tp_coord slot, tp_state state) {
    TP_EACH_VALUE(k) tp_write_lanes(a, TP_PARTS, tp_of_value(slot, k), TP_VALUE(state, k));
    if (tp_tracks_argmax(a))
        tp_write_lanes(a, TP_PARTS, tp_of_value(slot, TP_VALUES), TP_BITS(tp_pack, state.argmax));
}

TP_FN tp_state tp_load_part(const tp_args *a, tp_coord slot) {
    tp_state state = tp_init(a);
    TP_EACH_VALUE(k) TP_VALUE(state, k) = tp_read_lanes(a, TP_PARTS, tp_of_value(slot, k));
    if (tp_tracks_argmax(a))
        state.argmax = TP_BITS(tp_ints, tp_read_lanes(a, TP_PARTS, tp_of_value(slot, TP_VALUES)));
    return state;
}
