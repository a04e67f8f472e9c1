/* The variance of the taps. Also called: variance. */
OP_FACTS(moments, slope);

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return tp_variance(a, window);
}

TP_FN tp_ints op_has_no_gradient(const tp_args *a, op_state window) {
    return tp_has_too_few_taps(a, window);
}

TP_FN tp_pack op_slope(const tp_args *a, op_state window, tp_pack x) {
    return tp_variance_slope(a, window, x);
}
