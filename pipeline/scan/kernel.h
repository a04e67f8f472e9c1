/* scan on a CPU: one axis of a large window at stride 1, at a cost that hardly grows with it.
 *
 * A work item has a tile of neighbouring outputs along the axis, each of them a whole pack of lanes
 * that lie along another axis. The tile is no longer than the window, so all its windows have a
 * middle in common. That is reduced once, and tile/prefix_suffix.h adds the rest of each window:
 *
 *                   lanes
 *               +-----------+
 *     axis  |   | < < < < < |   one input for each output, merged upwards into suffixes
 *           |   | = = = = = |   the middle, of any length
 *           v   | > > > > > |   one input for each output, merged downwards into prefixes
 *               +-----------+
 *
 * Where the lanes lie along the reduced axis itself, doubling.h or long_windows.h does the work
 * instead. Backward is the same with the window mirrored. Sums of integers take running_sums.h. */
#pragma once
#include "pipeline/scan/doubling.h"
#include "pipeline/scan/long_windows.h"
#include "tile/prefix_suffix.h"

#if TP_RUNNING_SUMS
#include "pipeline/scan/running_sums.h"
#endif

/* Inputs are numbered as the taps of the tile's first window. */
struct tp_sequence {
    tp_coord first_input, first_output;
    tp_dim length; /* of a window */
};

TP_FN tp_dim tp_sequence_start(const tp_sequence *tile, int window) {
    (void)tile;
    return window;
}

TP_FN tp_dim tp_sequence_end(const tp_sequence *tile, int window) {
    return tile->length + window;
}

TP_FN tp_state tp_sequence_input(const tp_args *a, const tp_sequence *tile, tp_dim at) {
    return tp_load_tap(a, TP_AXIS, tile->first_input, at);
}

TP_FN tp_state tp_sequence_merge(const tp_args *a, const tp_sequence *tile, tp_state earlier,
                                 tp_state later) {
    (void)tile;
    return tp_merge_later(a, earlier, later);
}

TP_FN void tp_sequence_output(const tp_args *a, const tp_sequence *tile, int window,
                              tp_state result) {
    const tp_coord output = tp_moved_by_taps(a, tile->first_output, TP_AXIS, window);
    tp_prefetch_outputs(a, output, a->lookahead, 1);
    tp_store_state(a, output, tp_offset_argmax(a, result, tp_tap_index(a, TP_AXIS, -window)));
}

/* Reduces the taps from `first` up to `end`, in chunks so that a long sum stays accurate. */
TP_FN tp_state tp_reduce_middle(const tp_args *a, tp_coord start, tp_dim first, tp_dim end) {
    end = tp_min_dim(end, tp_first_tap_past(a, TP_AXIS, start));
    tp_accumulator total = tp_init_accumulator(a);
    for (tp_dim tap = tp_max_dim(first, tp_first_real_tap(a, TP_AXIS, start)); tap < end;) {
        const tp_dim chunk_end = tp_min_dim(tap + TP_CHUNK / 2, end);
        tp_state chunk = tp_init(a);
        for (; tap < chunk_end; tap++)
            chunk = tp_merge_later(a, chunk, tp_load_real_tap(a, TP_AXIS, start, tap));
        total = tp_accumulate(a, total, chunk);
    }
    return total.state;
}

TP_FN void tp_scan_tile(const tp_args *a, tp_coord first) {
    const tp_window window = tp_pass_window(a, TP_AXIS);
    const tp_dim remaining = tp_output_extent(a, TP_AXIS) - first.at[TP_AXIS];
    const int count = (int)tp_min_dim(tp_divide_up(remaining, window.dilation), TP_TILE);
    if (count == 0)
        return;
    const tp_sequence tile = {tp_first_input_of(a, TP_AXIS, first), first, window.length};
    const tp_state middle = tp_reduce_middle(a, tile.first_input, count - 1, window.length);
    tp_state suffixes[TP_MAX_TILE];
    tp_reduce_by_prefix_suffix(a, &tile, count, middle, suffixes);
}

TP_FN void tp_reduce_across_rows(const tp_args *a, tp_coord item) {
    tp_coord first = tp_first_output_of(a, TP_AXIS, item, TP_TILE);
    const tp_dim extent = tp_output_extent(a, TP_LANE_AXIS);
    first.at[TP_LANE_AXIS] = tp_pack_start(item.at[TP_LANE_AXIS] * TP_WIDTH, TP_WIDTH, 1, extent);
    /* Whole packs get a copy of the loops that has no tests for a tail. */
    if (!TP_TAILS || (!TP_GENERIC && tp_is_whole(tp_with_tail(first, extent))))
        tp_scan_tile(a, first);
    else
        tp_scan_tile(a, tp_with_tail_along(a, TP_AXIS, first));
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
#if TP_RUNNING_SUMS
    tp_reduce_by_running_sums(a, item);
#else
    if (TP_LANE_AXIS != TP_W || TP_AXIS != TP_W)
        tp_reduce_across_rows(a, item);
    else if (TP_LONG_WINDOWS)
        tp_reduce_long_windows(a, item);
    else
        tp_reduce_by_doubling(a, item);
#endif
}

#include TP_ENTRY
