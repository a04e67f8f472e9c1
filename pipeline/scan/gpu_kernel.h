/* scan on a GPU: one axis of a large window, by prefixes and suffixes on two levels.
 *
 * TP_SCAN_THREADS threads have a tile of neighbouring outputs, which is no longer than the window.
 * All its windows then start in a left tile of inputs, cover a middle, and end in a right tile.
 * Each thread loads its own part of both tiles, and reduces a share of the middle:
 *
 *                           left tile          middle           right tile
 *     loaded by thread  | 0  | 1  | 2  | 3  | 0123012301 | 0  | 1  | 2  | 3  |
 *     a window of 1            [--|------------------------------|-]
 *                            suffix          between           prefix
 *
 * The threads exchange their totals, from which each works out what lies between its two parts.
 * That is the middle of its own windows, which it finishes with tile/prefix_suffix.h.
 *
 * A window that is many tiles long would leave each tile a long middle to read. The threads then do
 * several tiles in turn, which have most of it in common (gpu_middle.h).
 *
 * Backward is the same with the window mirrored. Whatever the stride, windows slide by one position
 * here, and gpu_positions.h says which inputs and outputs the positions have. */
#pragma once
#include "pipeline/scan/gpu_middle.h"
#include "pipeline/scan/gpu_outputs.h"
#include "pipeline/scan/gpu_windows.h"

/* Loads the thread's part of the tile of inputs at `start`. Only waves at an edge test each input.
 */
TP_FN void tp_load_tile(const tp_args *a, tp_coord start, tp_state *inputs) {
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
        tp_load_tile(a, start, left);
        tp_load_tile(a, tp_moved_by_taps(a, start, TP_AXIS, (tp_dim)a->length), right);
        if (tile == 0) { /* here, so that the tiles' loads are in flight meanwhile */
            tp_mark("first tile");
            middle = tp_load_middle(a, start);
        }
        tp_mark("scan");
        tp_coalesced_to_blocked(a, shared, left);
        tp_coalesced_to_blocked(a, shared, right);
        const tp_state right_total = tp_reduce_windows(
            a, shared, tile, left, tp_share_of_middle(a, middle, tile), right, windows);
        tp_store_tile(a, shared, group, left, windows);

        middle = tp_extend_middle(a, middle, right_total);
        group.first = tp_moved_by_taps(a, group.first, TP_AXIS, TP_SCAN_TILE);
    }
}
