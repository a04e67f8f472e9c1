/* route on a GPU: the gradient of a selection with many overlapping windows, one axis at a time.
 *
 * To ask every window over an element whether it selected that element costs as much as the
 * window's area. But the windows in one column of dy cover the same columns of x. So two of them
 * that selected the same row also selected the same element in it, that row's maximum, and their dy
 * can be added before W is looked at. An index is a number with a digit for each axis, and each
 * launch takes off the leading one:
 *
 *     dy, (row, column)   --down H-->   sums, (column)   --along W-->   dx
 *
 * A thread owns a few neighbouring outputs along the launch's axis. It reads each window that
 * touches them once, and adds its term to the one that the digit names, so it needs no atomics:
 *
 *     window a    [ a   .   .   . ]             A letter marks the selected tap.
 *     window b        [ .   .   b   . ]         The thread before this one owns
 *     window c            [ .   c   .   . ]     the element that a selected.
 *     outputs             | 0  b+c  0 |
 *
 * Indices that did not come from a forward pass may name different columns for one sum. That sum is
 * marked as mixed, and the last launch gathers the elements near it by a plain loop. */
#pragma once
#include "pipeline/route/gpu_sums.h"

/* Returns the windows that touch the thread's T outputs. A window touches one of them exactly if,
 * made T - 1 taps longer, it covers the last. The range's taps are those of the `first` output. */
TP_FN tp_range tp_windows_over_thread(const tp_args *a, tp_dim first) {
    tp_window longer = tp_pass_window(a, TP_AXIS);
    longer.length += TP_THREAD_TILE - 1;
    tp_range windows =
        tp_windows_over(a, longer, first + (TP_THREAD_TILE - 1) * longer.dilation.value);
    windows.tap -= TP_THREAD_TILE - 1;
    return windows;
}

/* A thread reads its windows in batches of TP_IN_FLIGHT. Where they lie along memory, it starts
 * among them and wraps round, so that all the lanes which need a cache line ask for it at once. */
TP_FN tp_dim tp_first_batch(const tp_args *a, tp_range windows) {
    const tp_factor batches = tp_given(&a->batches);
    return TP_STRIPED ? batches.value - 1 - tp_remainder(windows.first / TP_IN_FLIGHT, batches) : 0;
}

TP_FN tp_dim tp_next_batch(const tp_args *a, tp_dim batch) {
    return TP_STRIPED && batch + 1 == (tp_dim)a->batches.value ? 0 : batch + 1;
}

/* Returns whether a term was mixed. A window past the range is loaded like any other and then
 * dropped, so that no load waits behind a branch. */
TP_FN int tp_scatter_batch(const tp_args *a, tp_sums *sums, tp_coord first, tp_range windows,
                           tp_dim batch) {
    const tp_dim last_window = tp_input_extent(a, TP_AXIS) - 1;
    tp_term terms[TP_IN_FLIGHT];
    TP_UNROLL
    for (int i = 0; i < TP_IN_FLIGHT; i++) {
        const tp_dim window = windows.first + (batch * TP_IN_FLIGHT + i) * windows.step;
        terms[i] = tp_load_window(a, tp_at_position(first, tp_min_dim(window, last_window)));
    }
    tp_keep_order();
    int is_mixed = 0;
    TP_UNROLL
    for (int i = 0; i < TP_IN_FLIGHT; i++) {
        const tp_dim number = batch * TP_IN_FLIGHT + i;
        const tp_dim first_tap = windows.tap + number * windows.tap_step;
        is_mixed |= !TP_FIRST_AXIS && terms[i].digits == TP_MIXED;
        terms[i].digits = number < windows.count ? terms[i].digits : TP_NO_TERM;
        tp_add_term(sums, tp_take_digit(a, terms[i], first.at[TP_AXIS], first_tap), terms[i].value);
    }
    return is_mixed;
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_sums, sums);
    const tp_args *a = &args;
    const tp_thread_group group = tp_this_thread_group(a, TP_GROUP_TILE);
    const tp_coord first = tp_moved_by_taps(a, group.first, TP_AXIS, tp_blocked_offset(0));
    const tp_range windows = tp_windows_over_thread(a, first.at[TP_AXIS]);

    tp_accumulator totals[TP_THREAD_TILE];
    TP_EACH_IN_THREAD(i) totals[i] = tp_init_accumulator(a);
    tp_clear_sums(a, sums);
    int is_mixed = 0;
    tp_dim batch = tp_first_batch(a, windows);
    TP_ROLLED
    for (tp_dim done = 1; done <= (tp_dim)a->batches.value; done++) {
        tp_mark("batch");
        is_mixed |= tp_scatter_batch(a, sums, first, windows, batch);
        batch = tp_next_batch(a, batch);
        if (tp_long_sum(a) && done % (TP_CHUNK / TP_IN_FLIGHT) == 0) {
            tp_mark("chunk");
            tp_move_to_totals(a, sums, totals);
        }
    }
    if (tp_long_sum(a))
        tp_add_totals(a, sums, totals);
    if (TP_RARELY(is_mixed))
        tp_handle_mixed_term(a, sums, first);
    tp_store_sums(a, sums, group);
}
