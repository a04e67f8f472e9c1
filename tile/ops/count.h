/* The number of real taps. */
OP_FACTS(adds, tap_slope);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return tp_splat(1);
}

TP_FN tp_pack op_finish(const tp_args *a, op_state count) {
    return count;
}

TP_FN tp_pack op_tap_slope(const tp_args *a, tp_pack dy, tp_pack x) {
    return tp_splat(0);
}
