/* segment on a GPU. kernel.h explains the tiles, which are the same here.
 *
 * Where channels are neighbours in memory, each thread has a pack of them, and goes down a tile
 * alone. With few channels, several tiles share a wave. Where positions are neighbours, a row of
 * lanes shares a tile, and merges its states by shuffles:
 *
 *                  lanes along C                     lanes along W
 *     position 0   thread 0 1 2 3         taps       a a a a a a a a a a b b b b b
 *     position 1          0 1 2 3         thread     0 0 1 1 2 2 3 3 0 0 0 0 1 1 2
 *
 * No shared memory or barrier is needed. */
#pragma once
#include "pipeline/segment/tasks.h"
#include "tile/gpu/raw_pack.h"
#include "tile/gpu/shuffle_pack.h"
#include "tile/work_item.h"

#if TP_BACKWARD
#include "pipeline/segment/backward.h"
#else
#include "pipeline/segment/forward.h"

/* From one of a thread's loads to its next. */
enum { TP_LOAD_STRIDE = TP_ITEM_THREADS * TP_POSITIONS_IN_PACK };

/* Reduces up to TP_LOADS_IN_FLIGHT whole packs of a chunk, from its tap `first` on. */
TP_FN tp_state tp_reduce_loads(const tp_args *a, tp_item item, tp_range taps, tp_dim first) {
    tp_coord input = tp_coord_in(item, 0, taps.first + first);
    input.single = 0;
    input.end = TP_LANE_AXIS == TP_W ? TP_WIDTH : input.end;
    const tp_dim room = taps.count - first - TP_POSITIONS_IN_PACK;
    tp_raw_pack raw[TP_LOADS_IN_FLIGHT];
    TP_UNROLL
    for (int load = 0; load < TP_LOADS_IN_FLIGHT; load++)
        if (load == 0 || load * TP_LOAD_STRIDE <= room)
            raw[load] = tp_load_raw(a, tp_moved(input, TP_W, load * TP_LOAD_STRIDE));
    tp_keep_order();

    tp_state state = tp_init(a);
    TP_UNROLL
    for (int load = 0; load < TP_LOADS_IN_FLIGHT; load++) {
        if (load > 0 && load * TP_LOAD_STRIDE > room)
            continue;
        const tp_u64 tap = (tp_u64)(taps.tap + first + load * TP_LOAD_STRIDE);
        const tp_u64 stride = tp_tap_stride(a, TP_W);
        const tp_state term = tp_offset_argmax(a, tp_term_of_raw(a, raw[load]),
                                               tp_ramp(tap * stride, TP_HORIZONTAL ? stride : 0));
        state = load == 0 ? term : tp_merge_in_order(a, state, term, 1);
    }
    return state;
}

TP_FN void tp_reduce_chunk(const tp_args *a, tp_item item, tp_range taps, tp_state *states) {
    tp_state state = tp_init(a);
    TP_ROLLED
    for (tp_dim first = item.thread * TP_POSITIONS_IN_PACK;
         first + TP_POSITIONS_IN_PACK <= taps.count; first += TP_LOADS_IN_FLIGHT * TP_LOAD_STRIDE) {
        tp_mark("loads");
        state = tp_merge_later(a, state, tp_reduce_loads(a, item, taps, first));
    }
    const tp_dim whole_packs = tp_divide(taps.count, tp_constant(TP_POSITIONS_IN_PACK));
    if (TP_HORIZONTAL && item.thread == 0 && whole_packs * TP_WIDTH < taps.count) {
        tp_mark("tail");
        state = tp_merge_later(
            a, state,
            tp_load_from_region(a, item.output, tp_region_along(taps), 0, 0, whole_packs, 0));
    }
    state = tp_reduce_horizontally(a, state);
    TP_UNROLL
    for (int distance = 1; distance < TP_ITEM_THREADS; distance *= 2) {
        tp_state other;
        TP_MOVE_STATE(a, other, state, tp_shuffle_pack, distance);
        state = tp_merge(a, state, other);
    }
    states[0] = state;
}
#endif

TP_KERNEL(TP_KERNEL_NAME, args) {
    const tp_args *a = &args;
    const tp_u32 thread = (tp_u32)tp_thread();
    const tp_i64 id =
        (a->first_block + tp_block()) * (TP_THREADS / TP_ITEM_THREADS) + thread / TP_ITEM_THREADS;
    if (id >= a->items)
        return;
    const tp_item item = tp_item_at(a, tp_locate(a, (tp_dim)id), (int)(thread % TP_ITEM_THREADS));
#if TP_BACKWARD
    tp_backward(a, item);
#else
    tp_forward(a, item);
#endif
}
