/* segment pools ranges, whose bounds are data and whose lengths may be very uneven. A work item
 * therefore takes a tile of x, and not a range. A binary search finds the ranges that start in each
 * tile (tasks.h). The item reduces the short ones whole, and of a long one just the chunk that
 * starts there:
 *
 *     x          a a b c c c c c c c c c c c c c d d . . e e e
 *     tiles      |   0   |   1   |   2   |   3   |   4   |   5
 *     work item  0 0 0 0 0 0 0 1 1 1 1 2 2 2 2 2 4 4     5 5 5
 *     stores      a  b  part 0  part 1   part 2   d        e
 *
 * Forward, the tiles also leave some room for each range (partition.h), which this picture omits.
 * Later launches join the parts (parts.h). Chunks lie at fixed distances from their range's start,
 * so a result has the same bits wherever the range lies. forward.h has the details, and backward.h
 * the gradient. This file has the inner loop for a CPU. */
#pragma once
#include "pipeline/segment/tasks.h"

#if TP_BACKWARD
#include "pipeline/segment/backward.h"
#else
#include "pipeline/segment/forward.h"

TP_FN void tp_reduce_chunk(const tp_args *a, tp_item item, tp_range taps, tp_state *states) {
    const tp_region region = tp_region_along(taps);
    const tp_dim whole_packs = tp_divide(taps.count, tp_constant(TP_POSITIONS_IN_PACK));
    TP_EACH_IN_GROUP(g) states[g] = tp_init(a);
    /* Sums of a few packs each are added in turn, which keeps them accurate. */
    for (tp_dim w = 0; w < whole_packs;) {
        tp_state few[TP_GROUP];
        TP_EACH_IN_GROUP(g) few[g] = tp_init(a);
        for (const tp_dim end = tp_min_dim(w + TP_CHUNK, whole_packs); w < end; w++) {
            TP_EACH_IN_GROUP(g) {
                few[g] = tp_merge_later(
                    a, few[g], tp_load_from_region(a, tp_coord_in(item, g, 0), region, 0, 0, w, 1));
            }
        }
        TP_EACH_IN_GROUP(g) states[g] = tp_merge_later(a, states[g], few[g]);
    }
    if (TP_HORIZONTAL && whole_packs < tp_packs_in_row(region))
        states[0] = tp_merge_later(
            a, states[0], tp_load_from_region(a, item.output, region, 0, 0, whole_packs, 0));
    states[0] = tp_reduce_horizontally(a, states[0]);
}
#endif

TP_FN void tp_work(const tp_args *a, tp_coord place) {
#if TP_BACKWARD
    tp_backward(a, tp_item_at(a, place, 0));
#else
    tp_forward(a, tp_item_at(a, place, 0));
#endif
}

#include TP_ENTRY
