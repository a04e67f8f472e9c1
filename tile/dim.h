/* Arithmetic on positions and counts along one axis. Their type, tp_dim, has 32 bits unless the
 * tensors are too large for that. */
#pragma once

#include "tile/pack.h"

/* A compiler lifts what is invariant only out of branches that it thinks are taken. */
#define TP_RARELY(condition) __builtin_expect(condition, 0)

TP_FN tp_dim tp_min_dim(tp_dim x, tp_dim y) {
    return x < y ? x : y;
}

TP_FN tp_dim tp_max_dim(tp_dim x, tp_dim y) {
    return x > y ? x : y;
}

TP_FN tp_dim tp_clamp(tp_dim x, tp_dim low, tp_dim high) {
    return tp_min_dim(tp_max_dim(x, low), high);
}

/* A size that is either a constant of the kernel or one of its arguments. Code that reads its value
 * or divides by it is the same for both. */
typedef struct tp_factor {
    tp_dim value;
    tp_u32 multiplier, shift;
    int constant;
} tp_factor;

TP_FN tp_factor tp_given(const tp_divider *argument) {
    const tp_factor factor = {(tp_dim)argument->value, argument->multiplier, argument->shift, 0};
    return factor;
}

TP_FN tp_factor tp_constant(int value) {
    const tp_factor factor = {value, 0, 0, 1};
    return factor;
}

/* The prelude gives a size the constant 0 where it is an argument. */
TP_FN tp_factor tp_constant_or(int constant, const tp_divider *argument) {
    return constant ? tp_constant(constant) : tp_given(argument);
}

/* Divides an n that is not negative. A GPU has no instruction for this, so the host has turned each
 * argument into a multiplier and a shift, as the compiler does with a constant. */
TP_FN tp_dim tp_divide(tp_dim n, tp_factor by) {
    if (TP_WIDE)
        return (tp_dim)((tp_u64)n / (tp_u64)by.value);
    if (by.constant)
        return (tp_dim)((tp_u32)n / (tp_u32)by.value);
    return (tp_dim)(((tp_u32)(((tp_u64)(tp_u32)n * by.multiplier) >> 32) + (tp_u32)n) >> by.shift);
}

TP_FN tp_dim tp_remainder(tp_dim n, tp_factor by) {
    return n - tp_divide(n, by) * by.value;
}

/* Rounds up, and gives 0 for a negative n. */
TP_FN tp_dim tp_divide_up(tp_dim n, tp_factor by) {
    return tp_divide(tp_max_dim(n, 0) + by.value - 1, by);
}
