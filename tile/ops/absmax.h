/* The largest magnitude. Also called: abs-max. */
OP_FACTS(selects, tap_slope, orders_bits, magnitude);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return tp_ordered_key_of_magnitude(a, x);
}

TP_FN tp_pack op_finish(const tp_args *a, op_state key) {
    return tp_magnitude_of_key(a, key);
}

TP_FN tp_pack op_tap_slope(const tp_args *a, tp_pack dy, tp_pack x) {
    return tp_select(x == 0, tp_splat(0), tp_select(tp_is_nan(x), x, tp_times_sign(dy, x)));
}
