/* The positions that a GPU's scan slides over, one at a time, with a window of `a->taps` taps.
 *
 * At stride 1, each position has an input and an output. With a stride of 3:
 *
 *     forward      x   x x x x x x x     Only every TP_Y_SPACING-th window is stored.
 *                  y   y     y     y
 *
 *     backward    dy   y     y     y     The positions are those of dy, and TP_COPIES
 *                 dx   x x x x x x x     outputs share the sum of each window.
 *
 * Backward with both a stride and a dilation, the positions are those of dx, and only every
 * TP_Y_SPACING-th has an input. */
#pragma once
#include "tile/gpu/thread_group.h"

/* A short window needs so few threads that their loads would not coalesce. A thread group then
 * holds several scans side by side, each with a tile of its own. Otherwise it is one scan. */
enum { TP_SCAN_TILE = TP_SCAN_THREADS * TP_THREAD_TILE };

TP_FN int tp_thread_in_scan(void) {
    return tp_thread_in_group() % TP_SCAN_THREADS;
}

/* Whether y or dy has an element at this position. The second function returns its coordinate. */
TP_FN int tp_is_in_y(tp_coord position) {
    return tp_remainder(position.at[TP_AXIS], tp_constant(TP_Y_SPACING)) == 0;
}

TP_FN tp_coord tp_coord_in_y(tp_coord position) {
    return tp_at_position(position, tp_divide(position.at[TP_AXIS], tp_constant(TP_Y_SPACING)));
}

/* Returns the position after that of the last input. */
TP_FN tp_dim tp_end_of_line(const tp_args *a) {
    const tp_dim extent = tp_input_extent(a, TP_AXIS);
    return TP_BACKWARD ? (extent - 1) * TP_Y_SPACING + 1 : extent;
}

TP_FN tp_coord tp_start_of_window(const tp_args *a, tp_coord position) {
    return tp_moved(position, TP_AXIS, -(tp_dim)a->halo);
}

/* Loads the input at a position that lies on the axis, and returns it if `is_wanted`. */
TP_FN tp_state tp_load_input_if(const tp_args *a, tp_coord position, int is_wanted) {
    if (TP_BACKWARD && TP_Y_SPACING > 1) {
        is_wanted &= tp_is_in_y(position);
        position = tp_coord_in_y(position);
    }
    return tp_mask_lanes(a, tp_load_term(a, position), tp_splat_int(-is_wanted));
}

TP_FN tp_state tp_load_real_input(const tp_args *a, tp_coord position) {
    return tp_load_input_if(a, position, 1);
}

/* Padding reads the first input and drops it, since loads under branches would wait for each other.
 */
TP_FN tp_state tp_load_input_or_padding(const tp_args *a, tp_coord position) {
    const int is_real = tp_is_within(position.at[TP_AXIS], tp_end_of_line(a));
    return tp_load_input_if(a, tp_at_position(position, is_real ? position.at[TP_AXIS] : 0),
                            is_real);
}

/* Whether no position from `first` to `last` is padding. The gradient of an average divides each dy
 * as it is loaded, so there the windows of those elements must not meet padding either. */
TP_FN int tp_is_interior(const tp_args *a, tp_dim first, tp_dim last) {
    const tp_window window = tp_pass_window(a, TP_AXIS);
    if (first < 0 || last >= tp_end_of_line(a))
        return 0;
    if (!TP_BACKWARD || !TP_FIRST_PASS || !tp_has(a, TP_DIVIDES))
        return 1;
    const tp_dim halo = (window.length - 1) * window.dilation.value;
    return first * TP_COPIES >= window.before &&
           last * TP_COPIES - window.before + halo < window.x_extent.value;
}

/* Promises that windows from here on meet no padding, so that they can share one divisor. */
TP_FN tp_coord tp_with_whole_windows(const tp_args *a, tp_coord coord) {
    const tp_reals taps = TP_SPLAT(tp_reals, tp_pass_window(a, TP_W).length);
    return TP_AXIS == TP_W ? tp_with_column_taps(coord, taps) : coord;
}
