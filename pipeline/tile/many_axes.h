/* The main loop for a window on two or three axes. The threads along N form a grid over the
 * window's rows and its columns of packs, and each thread goes down one column at a time. With four
 * threads, two across, each digit here is the thread that loads that pack:
 *
 *     0 1 0
 *     2 3 2
 *     0 1 0
 *
 * The packs of a column all end at the same tap, so one mask serves for the result of them all. */
#pragma once
#include "pipeline/tile/loads.h"

/* Loads and reduces up to TP_LOADS_IN_FLIGHT rows of a column. The argmax counts only the rows. */
TP_FN tp_state tp_reduce_some_rows(const tp_args *a, tp_coord input, tp_loads rows) {
    tp_raw_pack raw[TP_LOADS_IN_FLIGHT];
    tp_issue_loads(a, input, rows, 0, raw);
    const tp_dim first_tap = rows.taps.tap + rows.first;
    tp_state part =
        tp_offset_argmax(a, tp_term_of_raw(a, raw[0]), tp_tap_index(a, TP_H, first_tap));
    TP_UNROLL
    for (int load = 1; load < TP_LOADS_IN_FLIGHT; load++) {
        if (tp_has_load(rows, load)) {
            tp_mark("load");
            const tp_ints tap_index = tp_tap_index(a, TP_H, first_tap + load * rows.stride);
            const tp_state term = tp_offset_argmax(a, tp_term_of_raw(a, raw[load]), tap_index);
            part = tp_merge_in_order(a, part, term, 1);
        }
    }
    return part;
}

/* Merges into `result` this thread's rows of the column that begins at tap `w` of depth `d`. */
TP_FN tp_partial tp_add_column(const tp_args *a, tp_partial result, tp_coord input,
                               tp_region region, tp_dim d, tp_dim w, tp_loads rows) {
    /* A pack that would leave the image's row is loaded from an earlier tap, and then masked. */
    const tp_range width = region.width;
    const tp_dim tap =
        TP_HORIZONTAL ? tp_min_dim(w, tp_input_extent(a, TP_W) - TP_WIDTH - width.first) : w;
    input.at[TP_D] = region.depth.first + d * region.depth.step;
    input.at[TP_W] = width.first + tap * width.step;
    const tp_ints tap_indices =
        tp_add_wrapping(tp_add_wrapping(tp_tap_index(a, TP_D, region.depth.tap + d),
                                        tp_tap_index(a, TP_W, width.tap + tap)),
                        tp_ramp(0, TP_HORIZONTAL ? tp_tap_stride(a, TP_W) : 0));
    TP_ROLLED
    for (; tp_has_load(rows, 0); rows = tp_next_loads(rows)) {
        tp_mark("iteration");
        tp_state part = tp_offset_argmax(a, tp_reduce_some_rows(a, input, rows), tap_indices);
        if (TP_HORIZONTAL && TP_TAILS)
            part = tp_mask_lanes(
                a, part,
                tp_lanes_between((int)(w - tap), (int)tp_min_dim(width.count - tap, TP_WIDTH)));
        part = tp_reduce_horizontally(a, part);
        /* Columns do not come in the order of their taps, so a tie must compare tap indices. */
        result = tp_tracks_argmax(a) ? tp_merge_partial(a, result, part)
                                     : tp_accumulate_partial(a, result, part);
    }
    return result;
}

TP_FN tp_partial tp_reduce_many_axes(const tp_args *a, tp_thread_grid grid, tp_coord output) {
    const tp_region region = tp_region_of(a, output);
    const tp_factor across = tp_given(&a->threads_across);
    const tp_dim down = tp_divide(grid.threads_n, across), row = tp_divide(grid.n, across);
    const tp_loads rows = {TP_H, region.height, row, down};
    /* Threads that would make an incomplete row of the grid stay idle. */
    const tp_dim first =
        row < down ? (grid.n - row * across.value) * TP_TAPS_PER_LOAD : region.width.count;
    tp_partial result = tp_partial_of(tp_init(a));
    TP_ROLLED
    for (tp_dim d = 0; d < region.depth.count; d++) {
        TP_ROLLED
        for (tp_dim w = first; w < region.width.count; w += across.value * TP_TAPS_PER_LOAD) {
            tp_mark("column");
            result = tp_add_column(a, result, tp_input_origin(output), region, d, w, rows);
        }
    }
    return result;
}
