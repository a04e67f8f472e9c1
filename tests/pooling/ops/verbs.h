/* On windows of one tap, the verb that the first parameter picks. */
OP_PARAMETERS(verb, operand);
OP_FACTS(adds);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    const tp_pack verb = tp_splat(tp_parameter(a, verb));
    const tp_pack operand = tp_splat(tp_parameter(a, operand));
    tp_pack y = tp_select(tp_is_nan(x), tp_infinity(), tp_abs(x));
    y = tp_select(verb == 1, tp_sqrt(x), y);
    y = tp_select(verb == 2, tp_exp(x), y);
    y = tp_select(verb == 3, tp_log(x), y);
    y = tp_select(verb == 4, tp_pow(x, tp_parameter(a, operand)), y);
    y = tp_select(verb == 5, tp_max(x, operand), y);
    return tp_select(verb == 6, tp_min(x, operand), y);
}

TP_FN tp_pack op_finish(const tp_args *a, op_state sum) {
    return sum;
}
