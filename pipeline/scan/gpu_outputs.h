/* Storing the windows of a GPU's scan, so that neighbouring lanes write neighbours in memory. */
#pragma once
#include "pipeline/scan/gpu_exchange.h"
#include "pipeline/scan/gpu_positions.h"

/* Whether all of a thread's outputs exist, and none has a divisor that padding could change. */
TP_FN int tp_outputs_are_interior(const tp_args *a, tp_thread_group group) {
    const tp_coord first = tp_coalesced_coord(a, group.first, 0),
                   last = tp_coalesced_coord(a, group.first, TP_THREAD_TILE - 1);
    if (last.at[TP_AXIS] >= tp_end_of_outputs(a, group))
        return 0;
    if (TP_BACKWARD || !TP_LAST_PASS || !tp_has(a, TP_DIVIDES))
        return 1;
    const tp_coord last_tap =
        tp_moved_by_taps(a, tp_start_of_window(a, last), TP_AXIS, (tp_dim)a->taps - 1);
    return tp_is_interior(a, tp_start_of_window(a, first).at[TP_AXIS], last_tap.at[TP_AXIS]);
}

/* Here each position has one output. Waves that are clear of the edges store without tests, unless
 * the operation is a norm, whose store is too much code to have twice. */
TP_FN void tp_store_every_window(const tp_args *a, tp_shared_states *shared, tp_thread_group group,
                                 tp_state *windows) {
    tp_blocked_to_coalesced(a, shared, windows);
    if (!tp_has(a, TP_NORM) && tp_wave_agrees(tp_outputs_are_interior(a, group))) {
        tp_mark("store inside");
        const tp_coord first = TP_BACKWARD ? group.first : tp_with_whole_windows(a, group.first);
        TP_EACH_IN_THREAD(i) tp_store_state(a, tp_coalesced_coord(a, first, i), windows[i]);
        return;
    }
    tp_mark("store at an edge");
    TP_EACH_IN_THREAD(i) {
        const tp_coord output = tp_coalesced_coord(a, group.first, i);
        if (output.at[TP_AXIS] >= tp_end_of_outputs(a, group))
            return;
        tp_store_state(a, output, windows[i]);
    }
}

/* Forward with a stride, the threads take turns at the positions that have an output. With a
 * dilation too, those are not evenly spaced in the tile, so every position is tested. */
TP_FN void tp_store_strided_windows(const tp_args *a, tp_shared_states *shared,
                                    tp_thread_group group, const tp_state *windows) {
    TP_EACH_IN_THREAD(i) tp_put(a, shared, tp_shared_index(tp_blocked_offset(i)), windows[i]);
    tp_barrier();
    const int step = tp_dilated(a) ? 1 : TP_Y_SPACING;
    const int first =
        step - 1 - (int)tp_remainder(group.first.at[TP_AXIS] + step - 1, tp_constant(step));
    TP_ROLLED
    for (int offset = first + tp_thread_in_group() * step; offset < TP_GROUP_TILE;
         offset += TP_GROUP_THREADS * step) {
        tp_mark("store");
        const tp_coord position = tp_moved_by_taps(a, group.first, TP_AXIS, offset);
        const tp_coord output = tp_coord_in_y(position);
        if (output.at[TP_AXIS] >= tp_end_of_outputs(a, group))
            break;
        if (!tp_dilated(a) || tp_is_in_y(position))
            tp_store_state(a, output, tp_get(a, shared, tp_shared_index(offset)));
    }
    tp_barrier();
}

/* Backward with a stride, each position has TP_COPIES outputs. If the stride does not divide the
 * window, the first TP_LONGER_COPIES of them also get the element of dy just before their window.
 * Those longer sums lie in a second half of the shared memory. */
TP_FN void tp_store_copies(const tp_args *a, tp_shared_states *shared, tp_thread_group group,
                           const tp_state *left, const tp_state *windows) {
    enum { TP_SECOND_HALF = TP_LONGER_COPIES ? TP_THREAD_TILE * TP_THREADS : 0 };
    TP_EACH_IN_THREAD(i) {
        const int offset = tp_blocked_offset(i);
        tp_put(a, shared, tp_shared_index(offset), windows[i]);
        if (TP_LONGER_COPIES) {
            const tp_coord previous =
                tp_moved(tp_start_of_window(a, group.first), TP_AXIS, offset - 1);
            const tp_state extra = i ? left[i - 1] : tp_load_input_or_padding(a, previous);
            tp_put(a, shared, TP_SECOND_HALF + tp_shared_index(offset),
                   tp_merge_later(a, extra, windows[i]));
        }
    }
    tp_barrier();
    const tp_factor copies = tp_constant(TP_COPIES);
    const tp_dim first = group.first.at[TP_AXIS] * TP_COPIES -
                         tp_remainder(tp_pass_window(a, TP_AXIS).before, copies);
    const tp_dim end = tp_min_dim(TP_GROUP_TILE * TP_COPIES, tp_end_of_outputs(a, group) - first);
    TP_ROLLED
    for (tp_dim i = tp_max_dim(-first, 0) + tp_thread_in_group(); i < end; i += TP_GROUP_THREADS) {
        tp_mark("store");
        const int is_longer = tp_remainder(i, copies) < TP_LONGER_COPIES;
        const int index = is_longer * TP_SECOND_HALF + tp_shared_index((int)tp_divide(i, copies));
        tp_store_state(a, tp_at_position(group.first, first + i), tp_get(a, shared, index));
    }
    tp_barrier();
}

/* `left` holds the first input of each window. Both arrays are in the blocked arrangement. */
TP_FN void tp_store_windows(const tp_args *a, tp_shared_states *shared, tp_thread_group group,
                            const tp_state *left, tp_state *windows) {
    if (TP_COPIES > 1)
        tp_store_copies(a, shared, group, left, windows);
    else if (!TP_BACKWARD && TP_Y_SPACING > 1)
        tp_store_strided_windows(a, shared, group, windows);
    else
        tp_store_every_window(a, shared, group, windows);
}
