/* The largest tap. Also called: maximum. */
OP_FACTS(selects, unit_slope, ranks_bits);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return tp_rank_of(a, x);
}

TP_FN tp_pack op_finish(const tp_args *a, op_state rank) {
    return tp_value_of_rank(a, rank);
}
