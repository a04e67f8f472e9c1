/* Addressing the taps of a window along one axis, however long the window is.
 *
 * A window is given by `start`, the coordinate of its tap 0, which may lie in the padding. A term
 * that is loaded here has its distance from `start`, in taps, as its argmax. */
#pragma once
#include "tile/epilogue.h"

TP_FN tp_coord tp_moved_by_taps(const tp_args *a, tp_coord coord, int axis, tp_dim taps) {
    return tp_moved(coord, axis, taps * tp_pass_window(a, axis).dilation.value);
}

/* Returns the first output of a work item that has a tile of `length` outputs. They lie a dilation
 * apart, so that their windows share taps. With a dilation of 2 and tiles of 3:
 *
 *     output       0 1 2 3 4 5 6 7 8 9 10 11
 *     work item    0 1 0 1 0 1 2 3 2 3  2  3 */
TP_FN tp_coord tp_first_output_of(const tp_args *a, int axis, tp_coord item, tp_dim length) {
    const tp_dim phase = tp_remainder(item.at[axis], tp_pass_window(a, axis).dilation);
    item.at[axis] = (item.at[axis] - phase) * length + phase;
    return item;
}

/* These return the first tap that lies on the axis, and the first that lies after it. Neither
 * looks at the window's length. */
TP_FN tp_dim tp_first_real_tap(const tp_args *a, int axis, tp_coord start) {
    return tp_divide_up(tp_first_input(a, axis) - start.at[axis], tp_pass_window(a, axis).dilation);
}

TP_FN tp_dim tp_first_tap_past(const tp_args *a, int axis, tp_coord start) {
    return tp_divide_up(tp_end_of_inputs(a, axis) - start.at[axis],
                        tp_pass_window(a, axis).dilation);
}

TP_FN tp_state tp_load_as_tap(const tp_args *a, int axis, tp_coord input, tp_dim tap) {
    tp_prefetch_inputs(a, input, a->lookahead, 1);
    return tp_offset_argmax(a, tp_load_term_or_border(a, input), tp_tap_index(a, axis, tap));
}

/* Loads a tap that the caller knows to lie on the axis. */
TP_FN tp_state tp_load_real_tap(const tp_args *a, int axis, tp_coord start, tp_dim tap) {
    return tp_load_as_tap(a, axis, tp_moved_by_taps(a, start, axis, tap), tap);
}

/* Loads a tap, or returns the identity if it is padding. The lanes must lie along another axis. */
TP_FN tp_state tp_load_tap(const tp_args *a, int axis, tp_coord start, tp_dim tap) {
    const tp_dim position = tp_moved_by_taps(a, start, axis, tap).at[axis];
    const int is_real = position >= tp_first_input(a, axis) && position < tp_end_of_inputs(a, axis);
    return is_real ? tp_load_real_tap(a, axis, start, tap) : tp_init(a);
}

/* Does the same where both the window and the lanes lie along W, so that any lane may be padding.
 */
TP_FN tp_state tp_load_tap_in_row(const tp_args *a, tp_coord start, tp_dim tap) {
    tp_coord input = tp_moved_by_taps(a, start, TP_W, tap);
    const tp_dim extent = tp_input_extent(a, TP_W);
    if (input.at[TP_W] >= 0 && input.at[TP_W] + TP_WIDTH <= extent)
        return tp_load_as_tap(a, TP_W, input, tap);
    const tp_coord inside = tp_clipped(input, extent);
    tp_state terms = tp_init(a);
    if (inside.first < inside.end)
        terms = tp_mask_lanes(a, tp_load_term(a, tp_with_overread(a, inside)),
                              tp_lanes_between(inside.first, inside.end));
    terms = tp_with_border_lanes(a, terms, input, 1, tp_lanes_in_border(a, input.at[TP_W], 1));
    return tp_offset_argmax(a, terms, tp_tap_index(a, TP_W, tap));
}

/* Gives a pack its tail, and decides once for the whole axis whether its inputs may be over-read.
 */
TP_FN tp_coord tp_with_tail_along(const tp_args *a, int axis, tp_coord output) {
    tp_coord low = output, high = output;
    low.at[axis] = 0;
    high.at[axis] = tp_input_extent(a, axis) - 1;
    output.may_overread = tp_inputs_may_overread(a, low, high);
    return tp_with_tail(output, tp_output_extent(a, TP_LANE_AXIS));
}
