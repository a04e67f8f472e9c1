/* The distance from a target to the tap that is closest to it. */
OP_PARAMETERS(target);
OP_FACTS(selects, tap_slope);

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return -tp_abs(x - tp_parameter(a, target));
}

TP_FN tp_pack op_finish(const tp_args *a, op_state rank) {
    return -rank;
}

TP_FN tp_pack op_tap_slope(const tp_args *a, tp_pack dy, tp_pack x) {
    return tp_select(x < tp_parameter(a, target), -dy, dy);
}
