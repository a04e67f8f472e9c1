/* A sum of cubes, with every kind of name that two kernels in one file would both define. Some are
 * also the names of an attribute, a member of tp_args, and something of the program's own. */
#ifndef CUBES_H
#define CUBES_H
#define TIMES(x, y) ((x) * (y))

OP_PARAMETERS(gain);
OP_STATE(total);
OP_FACTS(slope);

enum { FIRST, POWER = FIRST + 3 };
static const float unused = 0.f, scale = 1.0f;
typedef struct pair {
    tp_pack low, high;
} __attribute__((aligned(4))) powers;

TP_FN powers run(tp_pack x); // it's declared first
TP_FN powers run(tp_pack x) {
    const struct pair both = {TIMES(x, x), TIMES(x, x) * x};
    return both;
}

TP_FN op_state op_init(const tp_args *a) {
    const op_state nothing = {tp_splat(unused)};
    return nothing;
}

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
    const op_state one = {run(x).high};
    return one;
}

TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {
    const op_state both = {x.total + y.total};
    return both;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state window) {
    return window.total * tp_parameter(a, gain) * scale;
}

TP_FN tp_pack op_slope(const tp_args *a, op_state window, tp_pack x) {
    return run(x).low * tp_parameter(a, gain) * (tp_real)POWER;
}
#endif
