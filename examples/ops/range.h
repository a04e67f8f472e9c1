/* The largest tap less the smallest: an image's morphological gradient. */
OP_STATE(low, high);

TP_FN op_state op_init(const tp_args *a) {
    const op_state nothing = {tp_infinity(), -tp_infinity()};
    return nothing;
}

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    const op_state one = {x, x};
    return one;
}

TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {
    const op_state both = {tp_min(x.low, y.low), tp_max(x.high, y.high)};
    return both;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return window.high - window.low;
}
