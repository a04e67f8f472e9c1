/* The count, mean and sum of squared distances from that mean, of any set of taps. `var` and `std`
 * share them, and each says by op_has_no_gradient which windows send nothing back, whatever their
 * dy.
 *
 * The merge is Chan's: it subtracts means and never squares, so it stays accurate where
 * the mean is far from 0. */
#pragma once

OP_STATE(count, mean, squares);

TP_FN op_state op_init(const tp_args *a) {
    const op_state nothing = {tp_splat(0), tp_splat(0), tp_splat(0)};
    return nothing;
}

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    const op_state one = {tp_splat(1), x, x - x}; /* an infinite tap makes the result NaN */
    return one;
}

TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {
    const tp_pack count = x.count + y.count, gap = y.mean - x.mean;
    const tp_pack step = gap * (y.count / tp_max(count, tp_splat(1)));
    const op_state both = {count, x.mean + step, x.squares + y.squares + gap * (step * x.count)};
    return both;
}

/* The count less ddof, which the host passes as the first parameter. */
TP_FN tp_pack tp_degrees_of_freedom(const tp_args *a, op_state window) {
    return window.count - (tp_real)a->parameter[0];
}

TP_FN tp_ints tp_has_too_few_taps(const tp_args *a, op_state window) {
    return tp_degrees_of_freedom(a, window) <= (tp_real)0;
}

TP_FN tp_pack tp_variance(const tp_args *a, op_state window) {
    return tp_select(tp_has_too_few_taps(a, window), tp_nans(),
                     window.squares / tp_degrees_of_freedom(a, window));
}

TP_FN tp_pack tp_variance_slope(const tp_args *a, op_state window, tp_pack x) {
    return (x - window.mean) * 2 / tp_degrees_of_freedom(a, window);
}
