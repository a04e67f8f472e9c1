/* The main loop for a window on one axis. The threads along N take its packs in turn:
 *
 *     taps     0 1 2 | 3 4 5 6 | 7 8 9 10 | 11 12 13 14 | 15 16 17 18
 *     thread     0        1          0            1             0
 *
 * The partial pack comes first. So only a thread's first load needs a mask, and no load passes the
 * end of the window. The first iteration is therefore peeled off the loop.
 *
 * NVIDIA's loads must be aligned. With TP_ALIGNS, the packs are instead the aligned ones that the
 * window touches. Its last pack then needs a mask too, since it ends with another window's taps. */
#pragma once
#include "pipeline/tile/loads.h"

/* ---- One pack ---- */

/* Selects among the taps of a pack. Neighbours are compared first, which keeps the taps in order,
 * so that a tie needs no comparison of tap indices. `is_whole` promises that none is masked. */
TP_FN tp_state tp_select_in_order(const tp_args *a, tp_state term, int is_whole) {
    term = tp_offset_argmax(a, term, tp_ramp(0, 1));
    TP_UNROLL
    for (int distance = 1; distance < TP_WIDTH; distance *= 2) {
        tp_state later;
        TP_MOVE_STATE(a, later, term, tp_swap_lanes, distance);
        term = tp_merge_in_order(a, term, later, is_whole);
    }
    if ((is_whole && !tp_drops_taps(a)) || term.argmax[0] >= 0)
        term.argmax = tp_tap_index(a, TP_W, term.argmax[0]);
    return term;
}

/* Reduces the taps of the pack that begins at `tap`, with an argmax that counts from tap 0. */
TP_FN tp_state tp_reduce_pack(const tp_args *a, tp_state term, tp_dim tap, int is_whole) {
    if (TP_HORIZONTAL && tp_tracks_argmax(a) && tp_first_pass(a))
        term = tp_select_in_order(a, term, is_whole);
    else if (TP_HORIZONTAL)
        term = tp_reduce_horizontally(
            a, tp_offset_argmax(a, term, tp_ramp(0, tp_tap_stride(a, TP_W))));
    return tp_offset_argmax(a, tp_state_in(tp_partial_of(term)), tp_tap_index(a, TP_W, tap));
}

/* ---- Every load but a thread's very first ---- */

TP_FN tp_state tp_reduce_later_load(const tp_args *a, tp_loads loads, int load, tp_raw_pack raw) {
    const tp_dim tap = tp_tap_of_load(loads, load), left = loads.taps.count - tap;
    tp_state term = tp_term_of_raw(a, raw);
    if (TP_ALIGNS && left < TP_WIDTH)
        term = tp_mask_lanes(a, term, tp_ramp(0, 1) < tp_splat_int(left));
    return tp_reduce_pack(a, term, loads.taps.tap + tap, 1);
}

/* Merges an iteration's other loads into `first`, which is the result of its load 0. */
TP_FN tp_partial tp_merge_later_loads(const tp_args *a, tp_state first, tp_loads loads,
                                      const tp_raw_pack *raw, int is_first_iteration) {
    tp_partial part = tp_partial_of(first);
    TP_UNROLL
    for (int load = 1; load < TP_LOADS_IN_FLIGHT; load++) {
        if (tp_has_load(loads, load)) {
            if (is_first_iteration)
                tp_mark("early load");
            else
                tp_mark("load");
            const tp_state term = tp_reduce_later_load(a, loads, load, raw[load]);
            part = tp_partial_of(tp_merge_in_order(a, tp_state_in(part), term, 1));
        }
    }
    return part;
}

TP_FN tp_state tp_later_iteration(const tp_args *a, tp_coord input, tp_loads loads) {
    tp_raw_pack raw[TP_LOADS_IN_FLIGHT];
    tp_issue_loads(a, input, loads, 0, raw);
    const tp_state first = tp_reduce_later_load(a, loads, 0, raw[0]);
    return tp_state_in(tp_merge_later_loads(a, first, loads, raw, 0));
}

/* ---- A thread's first load, whose pack may be partial or lie past the window ---- */

/* Returns how many elements the window's first pack has before the window begins. */
TP_FN tp_dim tp_elements_before_window(const tp_args *a, tp_coord input, tp_range taps) {
    if (TP_ALIGNS)
        return (tp_dim)((tp_offset_of(a, TP_INPUT, input) + taps.first) & (TP_WIDTH - 1));
    return TP_HORIZONTAL && TP_TAILS ? -taps.count & (TP_WIDTH - 1) : 0;
}

/* Every thread makes its first load without a branch. This returns the tap at which it does so,
 * which is clamped to keep the load within the row. */
TP_FN tp_dim tp_clamped_first_tap(tp_loads loads) {
    if (TP_ALIGNS) {
        const tp_dim past_last_pack = tp_max_dim(loads.first + TP_WIDTH - loads.taps.count, 0);
        return loads.first - (past_last_pack & -TP_WIDTH);
    }
    const tp_dim tap = tp_min_dim(tp_max_dim(loads.first, 0), loads.taps.count - TP_TAPS_PER_LOAD);
    return TP_HORIZONTAL && !TP_GLOBAL ? tp_max_dim(tap, -loads.taps.first) : tap;
}

/* Returns the mask of this thread's own taps in its first pack, which was loaded from `tap`. */
TP_FN tp_ints tp_own_taps_in_first_pack(tp_loads loads, tp_dim tap) {
    const tp_dim begin = tp_max_dim(loads.first, 0);
    const tp_dim end = tp_min_dim(loads.first + TP_TAPS_PER_LOAD, loads.taps.count);
    if (!TP_HORIZONTAL || !TP_TAILS)
        return tp_splat_int(-(begin < end));
    return tp_lanes_between((int)tp_min_dim(begin - tap, TP_WIDTH),
                            (int)tp_clamp(end - tap, 0, TP_WIDTH));
}

TP_FN tp_partial tp_first_iteration(const tp_args *a, tp_coord input, tp_loads loads) {
    const tp_dim tap = tp_clamped_first_tap(loads);
    input.at[TP_W] = loads.taps.first + tap * loads.taps.step;
    if (!TP_GLOBAL && !TP_ALIGNS && TP_PADDED) /* The window may lie wholly in the padding. */
        input.at[TP_W] = tp_clamp(input.at[TP_W], 0, tp_input_extent(a, TP_W) - TP_TAPS_PER_LOAD);
    tp_raw_pack raw[TP_LOADS_IN_FLIGHT];
    raw[0] = tp_load_raw(a, input);
    tp_issue_loads(a, input, loads, 1, raw);

    /* In a global window a clamped pack holds only that window's taps. Seeing some of them twice
     * changes no selection, so a selection needs no mask there. */
    const int needs_mask = !(TP_GLOBAL && !TP_ALIGNS && tp_selects(a));
    tp_state term = tp_term_of_raw(a, raw[0]);
    if (needs_mask)
        term = tp_mask_lanes(a, term, tp_own_taps_in_first_pack(loads, tap));
    const tp_state first = tp_reduce_pack(a, term, loads.taps.tap + tap, !needs_mask);
    return tp_merge_later_loads(a, first, loads, raw, 1);
}

/* ---- The loop ---- */

TP_FN tp_partial tp_reduce_one_axis(const tp_args *a, tp_thread_grid grid, tp_coord output) {
    const tp_coord input = tp_input_origin(output);
    const tp_range taps = tp_inputs_of(a, TP_W, output.at[TP_W]);
    const tp_dim first = grid.n * TP_TAPS_PER_LOAD - tp_elements_before_window(a, input, taps);
    tp_loads loads = {TP_W, taps, first, grid.threads_n * TP_TAPS_PER_LOAD};
    tp_partial result = tp_first_iteration(a, input, loads);
    if (!tp_has_load(tp_next_loads(loads), 0))
        return result;
    tp_mark("long window");
    TP_ROLLED
    while (tp_has_load(tp_next_loads(loads), 0)) {
        tp_mark("iteration");
        loads = tp_next_loads(loads);
        result = tp_accumulate_partial(a, result, tp_later_iteration(a, input, loads));
    }
    return result;
}
