/* The walk of a window on one axis. The threads along N take its packs in turn:
 *
 *     taps     0 1 2 | 3 4 5 6 | 7 8 9 10 | 11 12 13 14 | 15 16 17 18
 *     thread     0        1          0            1             0
 *
 * The remainder comes first. So only a thread's first load needs a mask, and no load runs past the
 * end of the window.
 *
 * With TP_ALIGNS, for chips whose loads must be aligned, the packs are instead the aligned ones
 * that the window touches. Its last pack then has a mask too, and the rest are other windows' taps.
 */
#pragma once
#include "pipeline/tile/round.h"

/* A global window is never shorter than a pack. A selection may then see some taps twice, which
 * changes nothing, and so it needs no mask at all. */
#define tp_repeats_taps(a) (TP_GLOBAL && !TP_ALIGNS && tp_selects(a))

/* Selects among the elements of a pack, neighbours first, so that ties need no look at tap indices.
 */
TP_FN tp_state tp_select_in_order(const tp_args *a, tp_state term, int is_whole) {
    term = tp_offset_argmax(a, term, tp_ramp(0, 1));
    TP_UNROLL
    for (int distance = 1; distance < TP_WIDTH; distance *= 2) {
        tp_state later;
        TP_MOVE_STATE(a, later, term, tp_swap_lanes, distance);
        term = tp_take_after(a, term, later, is_whole);
    }
    if ((is_whole && !tp_drops_taps(a)) || term.argmax[0] >= 0)
        term.argmax = tp_tap_index(a, TP_W, term.argmax[0]);
    return term;
}

/* Reduces the term of the load at `tap` horizontally, and tap indices it. */
TP_FN tp_state tp_reduce_load(const tp_args *a, tp_state term, tp_dim tap, int is_whole) {
    if (TP_HORIZONTAL && tp_tracks_argmax(a) && tp_first_pass(a))
        term = tp_select_in_order(a, term, is_whole);
    else if (TP_HORIZONTAL)
        term = tp_reduce_horizontally(
            a, tp_offset_argmax(a, term, tp_ramp(0, tp_tap_stride(a, TP_W))));
    return tp_offset_argmax(a, tp_state_in(tp_partial_of(term)), tp_tap_index(a, TP_W, tap));
}

/* Of any load but a thread's very first. */
TP_FN tp_state tp_reduce_later_load(const tp_args *a, tp_round round, int load,
                                    tp_fetched fetched) {
    const tp_dim tap = tp_tap_in_round(round, load), left = round.taps.count - tap;
    tp_state term = tp_term_fetched(a, fetched);
    if (TP_ALIGNS && left < TP_WIDTH)
        term = tp_keep(a, term, tp_ramp(0, 1) < tp_splat_int(left));
    return tp_reduce_load(a, term, round.taps.tap + tap, 1);
}

/* Joins a round's later loads to `part`, which is its first. */
TP_FN tp_partial tp_take_later_loads(const tp_args *a, tp_partial part, tp_round round,
                                     const tp_fetched *fetched, int is_first_round) {
    TP_UNROLL
    for (int load = 1; load < TP_ROUND; load++) {
        if (tp_round_has(round, load)) {
            if (is_first_round)
                tp_mark("load of the first round");
            else
                tp_mark("load");
            const tp_state term = tp_reduce_later_load(a, round, load, fetched[load]);
            part = tp_partial_of(tp_take_after(a, tp_state_in(part), term, 1));
        }
    }
    return part;
}

/* The elements of the pack at `tap` that are taps `begin` up to `end`. */
TP_FN tp_ints tp_elements_between(tp_dim tap, tp_dim begin, tp_dim end) {
    if (!TP_HORIZONTAL || !TP_TAILS)
        return tp_splat_int(-(begin < end));
    if (TP_GLOBAL && !TP_ALIGNS) /* a pack that has any of them begins with them */
        return tp_ramp(0, 1) < tp_splat_int(tp_most(end - begin, 0));
    return tp_lanes_between((int)tp_least(begin - tap, TP_WIDTH),
                            (int)tp_clamp(end - tap, 0, TP_WIDTH));
}

/* Every thread makes its first load. This is its tap, once it has been moved into the row. */
TP_FN tp_dim tp_first_load(tp_round round) {
    if (TP_ALIGNS) { /* at most the last pack */
        const tp_dim excess = tp_most(round.first + TP_WIDTH - round.taps.count, 0);
        return round.first - (excess & -TP_WIDTH);
    }
    const tp_dim tap = tp_least(tp_most(round.first, 0), round.taps.count - TP_TAPS_A_LOAD);
    return TP_HORIZONTAL && !TP_GLOBAL ? tp_most(tap, -round.taps.first) : tap;
}

TP_FN tp_partial tp_reduce_first_round(const tp_args *a, tp_coord input, tp_round round) {
    const tp_range taps = round.taps;
    const tp_dim begin = tp_most(round.first, 0),
                 end = tp_least(round.first + TP_TAPS_A_LOAD, taps.count);
    const tp_dim tap = tp_first_load(round);
    input.at[TP_W] = taps.first + tap * taps.step;
    if (!TP_GLOBAL && !TP_ALIGNS && TP_PADDED) /* a window may lie wholly in the padding */
        input.at[TP_W] = tp_clamp(input.at[TP_W], 0, tp_input_extent(a, TP_W) - TP_TAPS_A_LOAD);

    tp_fetched fetched[TP_ROUND];
    fetched[0] = tp_fetch(a, input);
    tp_fetch_round(a, input, round, 1, fetched);

    tp_state term = tp_term_fetched(a, fetched[0]);
    if (!tp_repeats_taps(a))
        term = tp_keep(a, term, tp_elements_between(tap, begin, end));
    term = tp_reduce_load(a, term, taps.tap + tap, tp_repeats_taps(a));
    return tp_take_later_loads(a, tp_partial_of(term), round, fetched, 1);
}

TP_FN tp_partial tp_reduce_later_round(const tp_args *a, tp_coord input, tp_round round) {
    tp_fetched fetched[TP_ROUND];
    tp_fetch_round(a, input, round, 0, fetched);
    const tp_state term = tp_reduce_later_load(a, round, 0, fetched[0]);
    return tp_take_later_loads(a, tp_partial_of(term), round, fetched, 0);
}

/* The elements that the first pack has before the window begins. */
TP_FN tp_dim tp_missing_taps(const tp_args *a, tp_coord input, tp_range taps) {
    if (TP_ALIGNS)
        return (tp_dim)((tp_offset_of(a, TP_INPUT, input) + taps.first) & (TP_WIDTH - 1));
    return TP_HORIZONTAL && TP_TAILS ? -taps.count & (TP_WIDTH - 1) : 0;
}

TP_FN tp_partial tp_walk_run(const tp_args *a, tp_thread_grid grid, tp_coord output) {
    const tp_coord input = tp_input_of(output);
    const tp_range taps = tp_inputs_of(a, TP_W, output.at[TP_W]);
    tp_round round = {TP_W, taps, grid.n * TP_TAPS_A_LOAD - tp_missing_taps(a, input, taps),
                      grid.threads_n * TP_TAPS_A_LOAD};
    tp_partial result = tp_reduce_first_round(a, input, round);
    if (!tp_round_has(round, TP_ROUND))
        return result;
    tp_mark("more rounds");
    TP_ROLLED
    while (tp_round_has(round, TP_ROUND)) {
        tp_mark("round");
        round.first = tp_tap_in_round(round, TP_ROUND);
        result =
            tp_accumulate_partial(a, result, tp_state_in(tp_reduce_later_round(a, input, round)));
    }
    return result;
}
