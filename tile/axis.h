/* A thread's view along one axis of a window of any length. */
#pragma once
#include "tile/epilogue.h"

TP_FN tp_coord tp_moved_by_taps(const tp_args *a, tp_coord coord, int axis, tp_dim taps) {
    return tp_moved(coord, axis, taps * tp_pass_window(a, axis).dilation.value);
}

/* A work item has a run of `length` outputs that lie a dilation apart, so that their windows share
 * taps. Neighbouring items have the runs of neighbouring phases. This gives the first output. */
TP_FN tp_coord tp_start_of_run(const tp_args *a, int axis, tp_coord item, tp_dim length) {
    const tp_dim phase = tp_remainder(item.at[axis], tp_pass_window(a, axis).dilation);
    item.at[axis] = (item.at[axis] - phase) * length + phase;
    return item;
}

/* Of a window that begins at `start`, and has no end. */
TP_FN tp_dim tp_first_real_tap(const tp_args *a, int axis, tp_coord start) {
    return tp_divide_up(-start.at[axis], tp_pass_window(a, axis).dilation);
}

TP_FN tp_dim tp_first_tap_past(const tp_args *a, int axis, tp_coord start) {
    return tp_divide_up(tp_input_extent(a, axis) - start.at[axis],
                        tp_pass_window(a, axis).dilation);
}

TP_FN tp_state tp_term_as_tap(const tp_args *a, int axis, tp_coord input, tp_dim tap) {
    tp_prefetch_inputs(a, input, a->lookahead, 1);
    return tp_offset_argmax(a, tp_load_term(a, input), tp_tap_index(a, axis, tap));
}

/* The term `tap` taps after `start`, which the caller knows to be real. */
TP_FN tp_state tp_real_term(const tp_args *a, int axis, tp_coord start, tp_dim tap) {
    return tp_term_as_tap(a, axis, tp_moved_by_taps(a, start, axis, tap), tap);
}

/* The same, or padding. The lanes run along another axis. */
TP_FN tp_state tp_term_along(const tp_args *a, int axis, tp_coord start, tp_dim tap) {
    const tp_dim wanted = tp_moved_by_taps(a, start, axis, tap).at[axis];
    const tp_dim extent = tp_input_extent(a, axis);
    const int real = wanted >= 0 && wanted < extent;
    return real ? tp_real_term(a, axis, start, tap) : tp_init(a);
}

/* The same along W, where the lanes run too, and any of them may be padding. */
TP_FN tp_state tp_taps_by_lane(const tp_args *a, tp_coord start, tp_dim tap) {
    tp_coord input = tp_moved_by_taps(a, start, TP_W, tap);
    const tp_dim extent = tp_input_extent(a, TP_W);
    if (input.at[TP_W] >= 0 && input.at[TP_W] + TP_WIDTH <= extent)
        return tp_term_as_tap(a, TP_W, input, tap);
    input = tp_clipped(input, extent);
    if (input.first >= input.end)
        return tp_init(a);
    return tp_keep(a, tp_term_as_tap(a, TP_W, tp_with_overread(a, input), tap),
                   tp_lanes_between(input.first, input.end));
}

/* A pack with its tail, and with room if that holds all along the axis. */
TP_FN tp_coord tp_with_tail_along(const tp_args *a, int axis, tp_coord output) {
    tp_coord low = output, high = output;
    low.at[axis] = 0;
    high.at[axis] = tp_input_extent(a, axis) - 1;
    output.may_overread = tp_inputs_may_overread(a, low, high);
    return tp_with_tail(output, tp_output_extent(a, TP_LANE_AXIS));
}
