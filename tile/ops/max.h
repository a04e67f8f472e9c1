/* The largest tap. Also called: maximum. */
OP_FACTS(selects, unit_slope, orders_bits);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return tp_ordered_key(a, x);
}

TP_FN tp_pack op_finish(const tp_args *a, op_state key) {
    return tp_value_of_key(a, key);
}
