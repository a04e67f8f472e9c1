/* The mean of how far the taps rise above a threshold. */
OP_PARAMETERS(threshold);
OP_FACTS(adds, divides, tap_slope);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return tp_max(x - tp_parameter(a, threshold), tp_splat(0));
}

TP_FN tp_pack op_finish(const tp_args *a, op_state sum) {
    return sum;
}

TP_FN tp_pack op_tap_slope(const tp_args *a, tp_pack dy, tp_pack x) {
    return tp_select(x > tp_parameter(a, threshold), dy, tp_splat(0));
}
