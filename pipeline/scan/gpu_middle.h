/* Reading the middle of a GPU's scan, which its threads share out between them.
 *
 * Where they do several tiles in turn, most of it is read only once. With three tiles:
 *
 *     inputs      | L0 | L1 | L2 |   common   | R0 | R1 | R2 |
 *     tile 0       left [=====================] right
 *     tile 1            left [=====================] right
 *     tile 2                 left [=====================] right
 *
 * The right tiles merge the middle as they are passed. The left ones must leave it, and nothing can
 * be subtracted, so each of those is reduced by a few threads that keep it apart until then. */
#pragma once
#include "pipeline/scan/gpu_positions.h"

/* These are the loads that are issued together. A short thread tile means large states, which leave
 * no registers for more. */
enum { TP_IN_FLIGHT = 4, TP_MANY_IN_FLIGHT = TP_THREAD_TILE < 8 ? TP_IN_FLIGHT : 8 };

/* What one thread holds of the middle. */
typedef struct tp_middle {
    tp_accumulator common; /* with the right tiles that have been passed */
    tp_state left;         /* its share of one left tile */
    int left_tile;         /* which one that is */
} tp_middle;

/* Reduces `count` taps that lie `step` apart from `tap` on, but none from `end` on. Those before
 * `end` must be on the axis. */
TP_FN tp_state tp_reduce_batch(const tp_args *a, tp_coord start, tp_dim tap, int step, int count,
                               tp_dim end) {
    const tp_dim dilation = tp_pass_window(a, TP_AXIS).dilation.value;
    start = tp_at_position(start, start.at[TP_AXIS] + tap * dilation);
    tp_state state = tp_init(a);
    TP_UNROLL
    for (int i = 0; i < count; i++) {
        const int is_real = i == 0 || tap + i * step < end;
        const tp_coord input = tp_moved_by_taps(a, start, TP_AXIS, is_real ? i * step : 0);
        const tp_state term = tp_offset_argmax(a, tp_load_real_input(a, input),
                                               tp_tap_index(a, TP_AXIS, tap + i * step));
        state = i ? tp_merge_later(a, state, tp_mask_lanes(a, term, tp_splat_int(-is_real))) : term;
    }
    return state;
}

/* Several `threads` take turns at the taps from `first` up to `end`. This reduces those of one. */
TP_FN tp_state tp_reduce_share(const tp_args *a, tp_coord start, tp_dim first, tp_dim end,
                               int thread, int threads) {
    const tp_factor dilation = tp_pass_window(a, TP_AXIS).dilation;
    const tp_dim origin = start.at[TP_AXIS];
    end = tp_min_dim(end, tp_divide_up(tp_end_of_line(a) - origin, dilation));
    tp_dim tap = tp_max_dim(first, tp_first_real_tap(a, TP_AXIS, start)) + thread;
    tp_accumulator total = tp_init_accumulator(a);
    /* Most of a long middle goes in larger batches, which need no tests. */
    if (TP_LONG_MIDDLE && tap < end &&
        tp_is_interior(a, origin + tap * dilation.value, origin + (end - 1) * dilation.value)) {
        const int stride = TP_MANY_IN_FLIGHT * threads;
        TP_ROLLED
        for (; tap + (stride - threads) < end; tap += stride) {
            tp_mark("share inside");
            const tp_state batch = tp_reduce_batch(a, tp_with_whole_windows(a, start), tap, threads,
                                                   TP_MANY_IN_FLIGHT, tap + stride);
            total = tp_accumulate(a, total, batch);
        }
    }
    TP_ROLLED
    for (; tap < end; tap += TP_IN_FLIGHT * threads) {
        tp_mark("share");
        total = tp_accumulate(a, total, tp_reduce_batch(a, start, tap, threads, TP_IN_FLIGHT, end));
    }
    return total.state;
}

TP_FN tp_middle tp_empty_middle(const tp_args *a) {
    const tp_middle middle = {tp_init_accumulator(a), tp_init(a), 0};
    return middle;
}

/* Loads the middle of the first tile. `group_start` is where the group's first window starts. */
TP_FN tp_middle tp_load_middle(const tp_args *a, tp_coord group_start) {
    enum { TP_THREADS_A_TILE = TP_SCAN_THREADS / TP_MAX_TILES };
    const int thread = tp_thread_in_scan(), tile = thread / TP_THREADS_A_TILE;
    const tp_coord start =
        tp_moved_by_taps(a, group_start, TP_AXIS, (tp_thread_in_group() - thread) * TP_THREAD_TILE);
    tp_middle middle = {tp_init_accumulator(a), tp_init(a), tile};
    middle.common.state = tp_reduce_share(a, start, TP_MAX_TILES * TP_SCAN_TILE, (tp_dim)a->taps,
                                          thread, TP_SCAN_THREADS);
    if (tile > 0)
        middle.left = tp_reduce_share(a, start, tile * TP_SCAN_TILE, (tile + 1) * TP_SCAN_TILE,
                                      thread % TP_THREADS_A_TILE, TP_THREADS_A_TILE);
    return middle;
}

TP_FN tp_state tp_share_of_middle(const tp_args *a, tp_middle middle, int tile) {
    if (TP_MAX_TILES == 1)
        return middle.common.state;
    const tp_state left = tp_mask_lanes(a, middle.left, tp_splat_int(-(middle.left_tile > tile)));
    return tp_merge_later(a, left, middle.common.state);
}

TP_FN tp_middle tp_extend_middle(const tp_args *a, tp_middle middle, tp_state right_total) {
    middle.common = tp_accumulate(a, middle.common, right_total);
    return middle;
}
