/* The built-in max, as a user would write it. */
OP_FACTS(selects, unit_slope);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return x;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state largest) {
    return largest;
}
