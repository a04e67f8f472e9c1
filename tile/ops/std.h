/* The standard deviation of the taps. Also called: deviation. */
OP_FACTS(moments, slope);

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return tp_sqrt(tp_variance(a, window));
}

/* The root has no slope at 0, where all taps are equal, so that window has no gradient. */
TP_FN tp_ints op_has_no_gradient(const tp_args *a, op_state window) {
    return (window.squares == (tp_real)0) | tp_has_too_few_taps(a, window);
}

TP_FN tp_pack op_slope(const tp_args *a, op_state window, tp_pack x) {
    return tp_variance_slope(a, window, x) / (op_finish(a, window) * 2);
}
