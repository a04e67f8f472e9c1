/* The variance of a window's real taps, over their count. Welford's merge subtracts means and not
 * squares, so it stays accurate where the mean is far from 0. */
OP_STATE(count, mean, squares);
OP_FACTS(slope);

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

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return window.squares / tp_max(window.count, tp_splat(1));
}

TP_FN tp_pack op_slope(const tp_args *a, op_state window, tp_pack x) {
    return (x - window.mean) * 2 / window.count;
}
