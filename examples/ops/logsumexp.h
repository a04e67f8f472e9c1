/* log(sum of exp(x)): a smooth maximum, whose gradient is the softmax of the window.
 * The sum is kept relative to the largest tap, so nothing overflows. */
OP_STATE(top, sum);
OP_FACTS(slope);

/* exp(x - top), which is 1 where both are the same infinity. */
TP_FN tp_pack weight(tp_pack x, tp_pack top) {
    return tp_select(x == top, tp_splat(1), tp_exp(x - top));
}

TP_FN op_state op_init(const tp_args *a) {
    const op_state nothing = {-tp_infinity(), tp_splat(0)};
    return nothing;
}

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    const op_state one = {x, tp_splat(1)};
    return one;
}

TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {
    const tp_ints x_leads = x.top > y.top;
    const tp_pack top = tp_max(x.top, y.top), lower = weight(tp_select(x_leads, y.top, x.top), top);
    const op_state both = {top, tp_select(x_leads, x.sum + y.sum * lower, y.sum + x.sum * lower)};
    return both;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return window.top + tp_log(window.sum);
}

TP_FN tp_pack op_slope(const tp_args *a, op_state window, tp_pack x) {
    return weight(x, window.top) / window.sum;
}
