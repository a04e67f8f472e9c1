/* scan on a GPU: one axis of a large window, by prefixes and suffixes on two levels.
 *
 * A scan is TP_SCAN_THREADS threads, each with TP_THREAD_TILE neighbouring outputs. Together those
 * are its tile of TP_SCAN_TILE outputs, which is no longer than the window. So all its windows
 * start in a left part of the inputs, cover a middle, and end in a right part. This is a window of
 * 20, with four threads of two outputs:
 *
 *                          left          middle           right
 *     input             0 . . . . . . 7  8 . . . . 19  20 . . . . . 27
 *     loaded by thread  0 0 1 1 2 2 3 3  all of them   0 0 1 1 2 2 3 3
 *     window 3                [|--------------------------|]
 *                        suffix           between           prefix
 *
 * Window 3 is thread 1's, and reads inputs 3 to 22. The threads exchange their totals, from which
 * thread 1 gets the sum of inputs 4 to 21. It adds a suffix of its left inputs and a prefix of its
 * right ones (tile/prefix_suffix.h).
 *
 * A much longer window would leave each tile a long middle to read. A scan then does up to
 * TP_MAX_TILES tiles in turn, which have most of it in common (gpu_middle.h). Under a short window,
 * a thread group holds several scans side by side, with TP_GROUP_TILE outputs in all.
 *
 * Backward is the same with the window mirrored. The kernel computes every window as if the stride
 * were 1, and stores those that exist (gpu_positions.h). */
#pragma once
#include "pipeline/scan/gpu_middle.h"
#include "pipeline/scan/gpu_outputs.h"
#include "pipeline/scan/gpu_windows.h"

/* Loads the thread's inputs of the part at `start`. Only waves at an edge test each input. */
TP_FN void tp_load_positions(const tp_args *a, tp_coord start, tp_state *inputs) {
    const tp_dim first = tp_coalesced_coord(a, start, 0).at[TP_AXIS];
    const tp_dim last = tp_coalesced_coord(a, start, TP_THREAD_TILE - 1).at[TP_AXIS];
    if (tp_wave_agrees(tp_is_interior(a, first, last))) {
        tp_mark("load inside");
        start = tp_with_whole_windows(a, start);
        TP_EACH_IN_THREAD(i) inputs[i] = tp_load_real_input(a, tp_coalesced_coord(a, start, i));
    } else {
        tp_mark("load at an edge");
        TP_EACH_IN_THREAD(i)
        inputs[i] = tp_load_input_or_padding(a, tp_coalesced_coord(a, start, i));
    }
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_shared_states, shared);
    const tp_args *a = &args;
    tp_thread_group group = tp_this_thread_group(a, TP_MAX_TILES * TP_GROUP_TILE);
    tp_middle middle = tp_empty_middle(a);
    TP_ROLLED
    for (int tile = 0; tile < (TP_MAX_TILES > 1 ? (int)a->tiles : 1); tile++) {
        tp_mark("tile");
        tp_state left[TP_THREAD_TILE], right[TP_THREAD_TILE], windows[TP_THREAD_TILE];
        const tp_coord start = tp_start_of_window(a, group.first);
        tp_load_positions(a, start, left);
        tp_load_positions(a, tp_moved_by_taps(a, start, TP_AXIS, (tp_dim)a->taps), right);
        if (tile == 0) { /* here, so that the tiles' loads are in flight meanwhile */
            tp_mark("first tile");
            middle = tp_load_middle(a, start);
        }
        tp_mark("scan");
        /* Give each thread neighbouring inputs, and reduce its windows. */
        tp_coalesced_to_blocked(a, shared, left);
        tp_coalesced_to_blocked(a, shared, right);
        const tp_state right_total = tp_reduce_windows(
            a, shared, tile, left, tp_share_of_middle(a, middle, tile), right, windows);
        /* A strided gradient may also need the input before each window, from `left`. */
        tp_store_windows(a, shared, group, left, windows);

        /* This tile's right part lies in the middle of the next tile's windows. */
        middle = tp_extend_middle(a, middle, right_total);
        group.first = tp_moved_by_taps(a, group.first, TP_AXIS, TP_SCAN_TILE);
    }
}
