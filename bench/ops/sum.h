/* The built-in sum, as a user would write it. */
OP_FACTS(adds, unit_slope);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return x;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state sum) {
    return sum;
}
