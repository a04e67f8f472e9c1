/* Ordinary mistakes in an operation's file that are for a compiler to find, or to make right. */
#ifndef TP_TEST_MISTAKES_H
#define TP_TEST_MISTAKES_H

/* Each has its mistake in line 3. */
#define WITH_LIFT(body)                                                                            \
    "/* A sum. */\r\nOP_FACTS(adds);\r\n"                                                          \
    "TP_FN op_state op_lift(const tp_args *a, tp_pack x) { " body " }\r\n"                         \
    "TP_FN tp_pack op_finish(const tp_args *a, op_state sum) { return sum; }"

static const char *const MISTAKES[] = {
    WITH_LIFT("x * x;"),
    WITH_LIFT("if (a->batch > 1) return x;"),
    WITH_LIFT("return y;"),
    WITH_LIFT("return x / tp_splat(misspelt());"),
    WITH_LIFT("tp_pack y; return x * y;"),
    WITH_LIFT("return x > 2;"),
    WITH_LIFT("return x * (x > 2);"),
    WITH_LIFT("return tp_max(x, (x > 2) & (x < 4));"),
    WITH_LIFT("return tp_is_nan(x);"),
};

/* The mean of the taps, plus their least. */
#define SCALARS_IN_STATES                                                                          \
    "OP_STATE(low, sum, count);\n"                                                                 \
    "TP_FN op_state op_init(const tp_args *a) { const op_state s = {1e30f, 0, 0,}; return s; }\n"  \
    "TP_FN op_state op_lift(const tp_args *a, tp_pack x) { op_state s = {x, x, 1}; return s; }\n"  \
    "TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {\n"                        \
    "    op_state s = {tp_select(x.low < y.low, x.low, y.low), x.sum + y.sum, x.count + "          \
    "y.count};\n"                                                                                  \
    "    return s; }\n"                                                                            \
    "TP_FN tp_pack op_finish(const tp_args *a, op_state s) { return s.sum / s.count + s.low; }\n"

#endif
