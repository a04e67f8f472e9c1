/* A thread's view along one axis of a window of any length. */
#pragma once
#include "tile/ends.h"

TP_FN tp_spot tp_moved_by_taps(const tp_args *a, tp_spot spot, int axis, tp_coord taps) {
    return tp_moved(spot, axis, taps * tp_pass_window(a, axis).dilation.value);
}

/* A work item has a run of `length` outputs that lie a dilation apart, so that their windows share
 * taps. Neighbouring items have the runs of neighbouring phases. This gives the first output. */
TP_FN tp_spot tp_start_of_run(const tp_args *a, int axis, tp_spot item, tp_coord length) {
    const tp_coord phase = tp_remainder(item.at[axis], tp_pass_window(a, axis).dilation);
    item.at[axis] = (item.at[axis] - phase) * length + phase;
    return item;
}

/* Of a window that begins at `start`, and has no end. */
TP_FN tp_coord tp_first_real_tap(const tp_args *a, int axis, tp_spot start) {
    return tp_divide_up(-start.at[axis], tp_pass_window(a, axis).dilation);
}

TP_FN tp_coord tp_first_tap_past(const tp_args *a, int axis, tp_spot start) {
    return tp_divide_up(tp_source_extent(a, axis) - start.at[axis],
                        tp_pass_window(a, axis).dilation);
}

TP_FN tp_state tp_term_as_tap(const tp_args *a, int axis, tp_spot source, tp_coord tap) {
    tp_prefetch_sources(a, source, a->lookahead, 1);
    return tp_relabel(a, tp_load_term(a, source), tp_tap_label(a, axis, tap));
}

/* The term `tap` taps after `start`, which the caller knows to be real. */
TP_FN tp_state tp_real_term(const tp_args *a, int axis, tp_spot start, tp_coord tap) {
    return tp_term_as_tap(a, axis, tp_moved_by_taps(a, start, axis, tap), tap);
}

/* The same, or padding. The lanes run along another axis. */
TP_FN tp_state tp_term_along(const tp_args *a, int axis, tp_spot start, tp_coord tap) {
    const tp_coord wanted = tp_moved_by_taps(a, start, axis, tap).at[axis];
    const tp_coord extent = tp_source_extent(a, axis);
    const int real = wanted >= 0 && wanted < extent;
    return real ? tp_real_term(a, axis, start, tap) : tp_init(a);
}

/* The same along W, where the lanes run too, and any of them may be padding. */
TP_FN tp_state tp_taps_by_lane(const tp_args *a, tp_spot start, tp_coord tap) {
    tp_spot source = tp_moved_by_taps(a, start, TP_W, tap);
    const tp_coord extent = tp_source_extent(a, TP_W);
    if (source.at[TP_W] >= 0 && source.at[TP_W] + TP_WIDTH <= extent)
        return tp_term_as_tap(a, TP_W, source, tap);
    source = tp_clipped(source, extent);
    if (source.first >= source.end)
        return tp_init(a);
    return tp_keep(a, tp_term_as_tap(a, TP_W, tp_with_room(a, source), tap),
                   tp_lanes_between(source.first, source.end));
}

/* A pack with its tail, and with room if that holds all along the axis. */
TP_FN tp_spot tp_with_tail_along(const tp_args *a, int axis, tp_spot dest) {
    tp_spot low = dest, high = dest;
    low.at[axis] = 0;
    high.at[axis] = tp_source_extent(a, axis) - 1;
    dest.roomy = tp_sources_have_room(a, low, high);
    return tp_with_tail(dest, tp_dest_extent(a, TP_LANE_AXIS));
}
