/* scan: one axis of a large window at stride 1 on a CPU, after van Herk, Gil and Werman.
 *
 * The windows of TP_RUN outputs, a dilation apart, share a middle. Each is a suffix of the
 * inputs up to the middle's end, merged with a prefix of those after it. Nothing is subtracted, so
 * a NaN or a huge value never outlives its window. Backward is the same with the window mirrored.
 */
#pragma once
#include "pipeline/scan/row.h"

TP_FN tp_state tp_scan_middle(const tp_args *a, tp_coord start, tp_dim length) {
    const tp_dim end = tp_least(length, tp_first_tap_past(a, TP_SCAN_AXIS, start));
    tp_total total = tp_init_total(a);
    for (tp_dim tap = tp_most(TP_RUN - 1, tp_first_real_tap(a, TP_SCAN_AXIS, start)); tap < end;) {
        const tp_dim chunk_end = tp_least(tap + TP_CHUNK / 2, end);
        tp_state part = tp_init(a);
        for (; tap < chunk_end; tap++)
            part = tp_take(a, part, tp_real_term(a, TP_SCAN_AXIS, start, tap));
        total = tp_accumulate(a, total, part);
    }
    return total.state;
}

TP_FN void tp_scan(const tp_args *a, tp_coord output) {
    const tp_window window = tp_pass_window(a, TP_SCAN_AXIS);
    const tp_dim lead =
        TP_BACKWARD ? (window.length - 1) * window.dilation.value - window.before : window.before;
    const tp_coord start = tp_moved(output, TP_SCAN_AXIS, -lead);

    tp_state suffix[TP_MOST_RUN];
    suffix[TP_RUN - 1] = tp_scan_middle(a, start, window.length);
    for (int i = TP_RUN - 2; i >= 0; i--)
        suffix[i] = tp_take(a, tp_term_along(a, TP_SCAN_AXIS, start, i), suffix[i + 1]);

    const tp_dim left =
        tp_divide_up(tp_output_extent(a, TP_SCAN_AXIS) - output.at[TP_SCAN_AXIS], window.dilation);
    tp_state prefix = tp_init(a);
    for (int i = 0; i < TP_RUN; i++) {
        if (i > 0)
            prefix =
                tp_take(a, prefix, tp_term_along(a, TP_SCAN_AXIS, start, window.length + i - 1));
        const tp_state state = tp_take(a, suffix[i], prefix);
        if (i < left) {
            const tp_coord coord = tp_moved_by_taps(a, output, TP_SCAN_AXIS, i);
            tp_prefetch_outputs(a, coord, a->lookahead, 1);
            tp_store_state(a, coord, tp_offset_argmax(a, state, tp_tap_index(a, TP_SCAN_AXIS, -i)));
        }
    }
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    if (TP_LANE_AXIS == TP_W && TP_SCAN_AXIS == TP_W) {
        item.at[TP_W] *= TP_RUN * TP_WIDTH;
        tp_scan_row(a, item);
        return;
    }
    item = tp_start_of_run(a, TP_SCAN_AXIS, item, TP_RUN);
    const tp_dim extent = tp_output_extent(a, TP_LANE_AXIS);
    item.at[TP_LANE_AXIS] = tp_pack_start(item.at[TP_LANE_AXIS] * TP_WIDTH, TP_WIDTH, 1, extent);
    if (!TP_TAILS || (!TP_GENERIC && tp_is_whole(tp_with_tail(item, extent))))
        tp_scan(a, item);
    else
        tp_scan(a, tp_with_tail_along(a, TP_SCAN_AXIS, item));
}

#include TP_ENTRY
