/* The variance of the taps. Also called: variance. */
OP_FACTS(moments, slope);

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return tp_variance(a, window);
}

TP_FN tp_pack op_slope(const tp_args *a, op_state window, tp_pack x) {
    return tp_variance_slope(a, window, x);
}
