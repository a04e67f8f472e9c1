/* How the threads of a GPU's scan make windows of the inputs that they hold in registers. */
#pragma once
#include "pipeline/scan/gpu_exchange.h"
#include "pipeline/scan/gpu_positions.h"
#include "tile/prefix_suffix.h"

/* A thread's inputs are its part of the left tile and then its part of the right one. What lies
 * between them is already reduced, so here a window is only TP_THREAD_TILE inputs long. */
struct tp_sequence {
    const tp_state *left, *right;
    tp_state *windows;
    tp_dim first_tap; /* the tap index of left[0] in the work item's first window */
};

TP_FN tp_dim tp_sequence_start(const tp_sequence *own, int window) {
    (void)own;
    return window;
}

TP_FN tp_dim tp_sequence_end(const tp_sequence *own, int window) {
    (void)own;
    return TP_THREAD_TILE + window;
}

TP_FN tp_state tp_sequence_input(const tp_args *a, const tp_sequence *own, tp_dim at) {
    const int is_left = at < TP_THREAD_TILE, i = (int)(is_left ? at : at - TP_THREAD_TILE);
    const tp_dim tap = own->first_tap + i + (is_left ? 0 : (tp_dim)a->taps);
    return tp_offset_argmax(a, (is_left ? own->left : own->right)[i],
                            tp_tap_index(a, TP_AXIS, tap));
}

TP_FN tp_state tp_sequence_merge(const tp_args *a, const tp_sequence *own, tp_state earlier,
                                 tp_state later) {
    (void)own;
    return tp_merge_later(a, earlier, later);
}

TP_FN void tp_sequence_output(const tp_args *a, const tp_sequence *own, int window,
                              tp_state result) {
    own->windows[window] =
        tp_offset_argmax(a, result, tp_tap_index(a, TP_AXIS, -(own->first_tap + window)));
}

/* Reduces the thread's part of one of the two tiles, which begins with input `first`. */
TP_FN tp_state tp_total_from(const tp_args *a, const tp_sequence *own, int first) {
    tp_state total = tp_sequence_input(a, own, first);
    TP_UNROLL
    for (int i = 1; i < TP_THREAD_TILE; i++)
        total = tp_merge_later(a, total, tp_sequence_input(a, own, first + i));
    return total;
}

/* Returns `own` merged with the `for_earlier` of every later thread and the `for_later` of every
 * earlier one. It is a butterfly, in which those two become the totals of 2, 4, 8... threads. */
TP_FN tp_state tp_merge_other_threads(const tp_args *a, tp_shared_states *shared, tp_state own,
                                      tp_state for_earlier, tp_state for_later) {
    TP_UNROLL
    for (int distance = 1; distance < TP_SCAN_THREADS; distance *= 2) {
        tp_put(a, shared, tp_thread(), for_earlier);
        tp_put(a, shared, TP_THREADS + tp_thread(), for_later);
        tp_barrier();
        const int is_later = (tp_thread_in_group() & distance) != 0;
        const int other = tp_thread() + (is_later ? -distance : distance) * TP_THREAD_STRIDE;
        own = tp_merge(a, own, tp_get(a, shared, is_later * TP_THREADS + other));
        for_earlier = tp_merge(a, for_earlier, tp_get(a, shared, other));
        for_later = tp_merge(a, for_later, tp_get(a, shared, TP_THREADS + other));
        tp_barrier();
    }
    return own;
}

/* Reduces the windows that start at the thread's `left` inputs. `share` is its share of the middle.
 * Returns the total of its `right` inputs, which lie in the middle of any later tile. */
TP_FN tp_state tp_reduce_windows(const tp_args *a, tp_shared_states *shared, int tile,
                                 const tp_state *left, tp_state share, const tp_state *right,
                                 tp_state *windows) {
    const tp_sequence own = {left, right, windows,
                             tile * TP_SCAN_TILE + tp_thread_in_scan() * TP_THREAD_TILE};
    const tp_state left_total = tp_total_from(a, &own, 0);
    const tp_state right_total = tp_total_from(a, &own, TP_THREAD_TILE);
    /* Every other thread gets exactly one of the two totals, so the share can travel with both. */
    const tp_state between =
        tp_merge_other_threads(a, shared, share, tp_merge_later(a, left_total, share),
                               tp_merge_later(a, share, right_total));
    const tp_state middle =
        tp_merge_later(a, tp_sequence_input(a, &own, TP_THREAD_TILE - 1), between);
    tp_state suffixes[TP_THREAD_TILE];
    tp_reduce_by_prefix_suffix(a, &own, TP_THREAD_TILE, middle, suffixes);
    return right_total;
}
