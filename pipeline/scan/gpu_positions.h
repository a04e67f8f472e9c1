/* The positions that a GPU's scan slides over, one at a time, with a window of `a->length` taps.
 *
 * At stride 1 each has an input and an output. With a stride of 3:
 *
 *     forward               x   x x x x x x x     Every TP_SPACING-th window is stored.
 *                           y   y     y     y
 *
 *     backward             dy   y     y     y     The window counts elements of dy, and
 *                          dx   x x x x x x x     TP_COPIES outputs share its sum.
 *
 * Backward with both a stride and a dilation, the positions are those of dx, as forward they are
 * those of x, and every TP_SPACING-th has an input. */
#pragma once
#include "tile/gpu/team.h"

TP_FN int tp_is_in_y(tp_coord position) {
    return tp_remainder(position.at[TP_TEAM_AXIS], tp_constant(TP_SPACING)) == 0;
}

TP_FN tp_coord tp_in_y(tp_coord position) {
    return tp_placed(position, tp_divide(position.at[TP_TEAM_AXIS], tp_constant(TP_SPACING)));
}

/* Those from the first input to the last. */
TP_FN tp_dim tp_positions(const tp_args *a) {
    const tp_dim extent = tp_input_extent(a, TP_TEAM_AXIS);
    return TP_BACKWARD ? (extent - 1) * TP_SPACING + 1 : extent;
}

TP_FN tp_coord tp_start_of_window(const tp_args *a, tp_coord position) {
    return tp_moved(position, TP_TEAM_AXIS, -(tp_dim)a->halo);
}

/* The input at a position, or padding. `is_inside` promises that it is on the axis. Padding reads
 * the first input, since loads under branches would wait for each other. */
TP_FN tp_state tp_input_at(const tp_args *a, tp_coord input, int is_inside) {
    int is_real = is_inside || tp_is_within(input.at[TP_TEAM_AXIS], tp_positions(a));
    if (!is_inside)
        input = tp_placed(input, is_real ? input.at[TP_TEAM_AXIS] : 0);
    if (TP_BACKWARD && TP_SPACING > 1) {
        is_real &= tp_is_in_y(input);
        input = tp_in_y(input);
    }
    return tp_keep(a, tp_load_term(a, input), tp_splat_int(-is_real));
}

/* Whether these positions are all padding. */
TP_FN int tp_is_exterior(const tp_args *a, tp_dim first, tp_dim last) {
    return last < 0 || first >= tp_positions(a);
}

/* Whether none is, and backward, whether the windows whose taps they count meet no padding. */
TP_FN int tp_is_interior(const tp_args *a, tp_dim first, tp_dim last) {
    const tp_window window = tp_pass_window(a, TP_TEAM_AXIS);
    if (first < 0 || last >= tp_positions(a))
        return 0;
    if (!TP_BACKWARD || !TP_FIRST_PASS || !tp_has(a, TP_DIVIDES))
        return 1;
    const tp_dim halo = (window.length - 1) * window.dilation.value;
    return first * TP_COPIES >= window.before &&
           last * TP_COPIES - window.before + halo < window.x_extent.value;
}

/* Has a run of such windows share one divisor. */
TP_FN tp_coord tp_with_whole_windows(const tp_args *a, tp_coord coord) {
    const tp_reals taps = TP_SPLAT(tp_reals, tp_pass_window(a, TP_W).length);
    return TP_TEAM_AXIS == TP_W ? tp_with_column_taps(coord, taps) : coord;
}
