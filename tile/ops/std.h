/* The standard deviation of the taps. Also called: deviation. */
OP_FACTS(moments, slope);

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return tp_sqrt(tp_variance(a, window));
}

/* The root has no slope at 0, where all taps are equal, so that window has no gradient. */
TP_FN tp_pack op_slope(const tp_args *a, op_state window, tp_pack x) {
    const tp_pack deviation = op_finish(a, window);
    return tp_select((window.squares == (tp_real)0) | tp_has_too_few_taps(a, window), tp_splat(0),
                     tp_variance_slope(a, window, x) / (deviation * 2));
}
