/* The built-in max again, with a merge of which the library knows nothing. */
TP_FN op_state op_init(const tp_args *a) {
    return -tp_infinity();
}

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return x;
}

TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {
    return tp_max(x, y);
}

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return window;
}
