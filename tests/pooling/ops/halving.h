/* A wrong mean: its merge is commutative, but not associative. */
OP_STATE(count, mean);

TP_FN op_state op_init(const tp_args *a) {
    const op_state nothing = {tp_splat(0), tp_splat(0)};
    return nothing;
}

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    const op_state one = {tp_splat(1), x};
    return one;
}

TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {
    const tp_pack sum = x.mean + y.mean;
    const op_state both = {x.count + y.count, tp_select(x.count * y.count == 0, sum, sum / 2)};
    return both;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return window.mean;
}
