/* The walk of a window on several axes. The threads along N form a grid over its rows and its
 * columns of packs, and a round goes down one column:
 *
 *     thread 0   thread 1   thread 0
 *     thread 2   thread 3   thread 2
 *     thread 0   thread 1   thread 0
 *
 * All loads of a round have the same elements in the window, so one mask serves for their result.
 */
#pragma once
#include "pipeline/tile/round.h"

/* The round has at least one load. Tap indices count only its rows. */
TP_FN tp_state tp_reduce_round(const tp_args *a, tp_coord input, tp_round round) {
    tp_fetched fetched[TP_ROUND];
    tp_fetch_round(a, input, round, 0, fetched);
    const tp_dim first_tap = round.taps.tap + round.first;
    tp_state part =
        tp_offset_argmax(a, tp_term_fetched(a, fetched[0]), tp_tap_index(a, TP_H, first_tap));
    TP_UNROLL
    for (int load = 1; load < TP_ROUND; load++) {
        if (tp_round_has(round, load)) {
            tp_mark("load");
            const tp_ints argmax = tp_tap_index(a, TP_H, first_tap + load * round.apart);
            part = tp_take_after(a, part,
                                 tp_offset_argmax(a, tp_term_fetched(a, fetched[load]), argmax), 1);
        }
    }
    return part;
}

/* Adds the thread's rows of the column that begins `w` taps into layer `d` of the region. */
TP_FN tp_partial tp_add_column(const tp_args *a, tp_partial result, tp_coord input,
                               tp_region region, tp_dim d, tp_dim w, tp_round round) {
    /* A pack that would run past the end of the row overlaps the one before it. */
    const tp_range width = region.width;
    const tp_dim tap =
        TP_HORIZONTAL ? tp_least(w, tp_input_extent(a, TP_W) - TP_WIDTH - width.first) : w;
    input.at[TP_D] = region.depth.first + d * region.depth.step;
    input.at[TP_W] = width.first + tap * width.step;
    const tp_ints argmax =
        tp_add_wrapping(tp_add_wrapping(tp_tap_index(a, TP_D, region.depth.tap + d),
                                        tp_tap_index(a, TP_W, width.tap + tap)),
                        tp_ramp(0, TP_HORIZONTAL ? tp_tap_stride(a, TP_W) : 0));
    TP_ROLLED
    for (; tp_round_has(round, 0); round.first = tp_tap_in_round(round, TP_ROUND)) {
        tp_mark("round");
        tp_state part = tp_offset_argmax(a, tp_reduce_round(a, input, round), argmax);
        if (TP_HORIZONTAL && TP_TAILS)
            part = tp_keep(
                a, part,
                tp_lanes_between((int)(w - tap), (int)tp_least(width.count - tap, TP_WIDTH)));
        part = tp_reduce_horizontally(a, part);
        /* Columns do not come in the order of their taps. */
        result = tp_tracks_argmax(a) ? tp_merge_partial(a, result, part)
                                     : tp_accumulate_partial(a, result, part);
    }
    return result;
}

TP_FN tp_partial tp_walk_columns(const tp_args *a, tp_thread_grid grid, tp_coord output) {
    const tp_region region = tp_region_of(a, output);
    const tp_factor across = tp_given(&a->threads_across);
    const tp_dim down = tp_divide(grid.threads_n, across), row = tp_divide(grid.n, across);
    const tp_round round = {TP_H, region.height, row, down};
    /* Threads that would make an incomplete row of the grid stay idle. */
    const tp_dim first =
        row < down ? (grid.n - row * across.value) * TP_TAPS_A_LOAD : region.width.count;
    tp_partial result = tp_partial_of(tp_init(a));
    TP_ROLLED
    for (tp_dim d = 0; d < region.depth.count; d++) {
        TP_ROLLED
        for (tp_dim w = first; w < region.width.count; w += across.value * TP_TAPS_A_LOAD) {
            tp_mark("column");
            result = tp_add_column(a, result, tp_input_of(output), region, d, w, round);
        }
    }
    return result;
}
