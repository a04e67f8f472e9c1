/* The smallest tap. Also called: minimum. */
OP_FACTS(selects, unit_slope, ranks_bits);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return tp_rank_of(a, tp_reversed(x));
}

TP_FN tp_pack op_finish(const tp_args *a, op_state rank) {
    return tp_reversed(tp_value_of_rank(a, rank));
}
