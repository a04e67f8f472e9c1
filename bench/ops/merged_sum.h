/* The built-in sum again, with a merge of which the library knows nothing. */
TP_FN op_state op_init(const tp_args *a) {
    return tp_splat(0);
}

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    return x;
}

TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {
    return x + y;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return window;
}
