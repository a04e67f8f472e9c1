/* The sum of the taps' squares. Also called: square-add. */
OP_FACTS(adds, tap_slope, squares);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return x * x;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state sum) {
    return sum;
}

TP_FN tp_pack op_tap_slope(const tp_args *a, tp_pack dy, tp_pack x) {
    return dy * (x + x);
}
