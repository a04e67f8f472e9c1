/* Which inputs an output reduces, one axis at a time. */
#pragma once

#include "tile/choices.h"

/* A compiler lifts what is invariant only out of branches that it thinks are taken. */
#define TP_RARELY(condition) __builtin_expect(condition, 0)

TP_FN tp_dim tp_least(tp_dim x, tp_dim y) {
    return x < y ? x : y;
}

TP_FN tp_dim tp_most(tp_dim x, tp_dim y) {
    return x > y ? x : y;
}

TP_FN tp_dim tp_clamp(tp_dim x, tp_dim low, tp_dim high) {
    return tp_least(tp_most(x, low), high);
}

/* A number to divide by. The compiler sees to a constant one, and a multiplier to the rest. */
typedef struct tp_factor {
    tp_dim value;
    tp_u32 multiplier, shift;
    int constant;
} tp_factor;

TP_FN tp_factor tp_given(const tp_divider *divider) {
    const tp_factor factor = {(tp_dim)divider->value, divider->multiplier, divider->shift, 0};
    return factor;
}

TP_FN tp_factor tp_constant(int value) {
    const tp_factor factor = {value, 0, 0, 1};
    return factor;
}

/* n is not negative. */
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
    return tp_divide(tp_most(n, 0) + by.value - 1, by);
}

TP_FN int tp_has_axis(int axis) {
    return axis <= TP_C || axis >= TP_AXES - TP_RANK;
}

typedef struct tp_window {
    tp_factor x_extent, y_extent, stride, dilation;
    tp_dim length, before, after;
    const tp_axis *given;
} tp_window;

#define TP_PER_AXIS(name, axis) ((axis) == TP_D ? name##_D : (axis) == TP_H ? name##_H : name##_W)

TP_FN tp_window tp_window_of(const tp_args *a, const tp_axis *axes, int axis) {
    const tp_axis *given = &axes[axis - TP_D];
    tp_window window = {tp_given(&given->x_extent), tp_given(&given->y_extent),
                        tp_given(&given->stride),   tp_given(&given->dilation),
                        (tp_dim)given->length,      (tp_dim)given->before,
                        (tp_dim)given->after,       given};
    if (!tp_dilated(a))
        window.dilation = tp_constant(1);
    if (TP_PER_AXIS(TP_LENGTH, axis) != 0) {
        window.length = TP_PER_AXIS(TP_LENGTH, axis);
        window.stride = tp_constant(TP_PER_AXIS(TP_STRIDE, axis));
        window.dilation = tp_constant(TP_PER_AXIS(TP_DILATION, axis));
    }
    if (!tp_has_axis(axis)) {
        window.x_extent = window.y_extent = tp_constant(1);
        window.before = window.after = 0;
    }
    return window;
}

/* The window that this launch reduces. */
TP_FN tp_window tp_pass_window(const tp_args *a, int axis) {
    return tp_window_of(a, a->pass, axis);
}

/* The job's window, which divisors and indices refer to. */
TP_FN tp_window tp_whole_window(const tp_args *a, int axis) {
#if TP_FIRST_PASS && TP_LAST_PASS
    return tp_pass_window(a, axis);
#else
    return tp_window_of(a, a->whole, axis);
#endif
}

TP_FN tp_dim tp_input_extent(const tp_args *a, int axis) {
    if (axis == TP_C)
        return (tp_dim)a->channels;
    return TP_BACKWARD ? tp_pass_window(a, axis).y_extent.value
                       : tp_pass_window(a, axis).x_extent.value;
}

TP_FN tp_dim tp_output_extent(const tp_args *a, int axis) {
    if (axis == TP_C)
        return (tp_dim)a->channels;
    return TP_BACKWARD ? tp_pass_window(a, axis).x_extent.value
                       : tp_pass_window(a, axis).y_extent.value;
}

/* Where tap 0 of an output reads, which may be in the padding. */
TP_FN tp_dim tp_window_start(const tp_args *a, tp_window window, tp_dim output) {
    if (tp_adaptive(a))
        return tp_divide(output * window.x_extent.value, window.y_extent);
    return output * window.stride.value - window.before;
}

/* `count` inputs from `first` on, `step` apart, and the tap by which each meets the output.
 */
typedef struct tp_range {
    tp_dim first, count, step;
    tp_dim tap, tap_step;
} tp_range;

/* The real taps of an output. */
TP_FN tp_range tp_taps_of(const tp_args *a, tp_window window, tp_dim output) {
    const tp_dim start = tp_window_start(a, window, output);
    tp_range range = {start, window.length, window.dilation.value, 0, 1};
    if (tp_adaptive(a)) {
        range.count = tp_divide_up((output + 1) * window.x_extent.value, window.y_extent) - start;
    } else if (TP_PADDED) {
        const tp_dim end = tp_divide_up(window.x_extent.value - start, window.dilation);
        range.tap = tp_divide_up(-start, window.dilation);
        range.count = tp_most(tp_least(end, window.length) - range.tap, 0);
        range.first += range.tap * range.step;
    }
    return range;
}

/* The outputs whose windows cover an input position. */
TP_FN tp_range tp_windows_over(const tp_args *a, tp_window window, tp_dim input) {
    tp_range range = {0, 0, 1, 0, -window.stride.value};
    if (TP_ONE_WINDOW) {
        range.count = 1;
        range.tap = input;
        return range;
    }
    if (tp_adaptive(a)) {
        range.first = tp_divide(input * window.y_extent.value, window.x_extent);
        range.count =
            tp_divide_up((input + 1) * window.y_extent.value, window.x_extent) - range.first;
        return range;
    }
    const tp_dim padded = input + window.before;
    const tp_dim last = tp_least(tp_divide(padded, window.stride), window.y_extent.value - 1);
    range.first = tp_divide_up(padded - (window.length - 1) * window.dilation.value, window.stride);
    range.count = tp_most(last + 1 - range.first, 0);
    if (tp_dilated(a)) {
        /* Of those, the ones with output * stride = padded, modulo the dilation. */
        const tp_factor common = tp_given(&window.given->common);
        const tp_factor period = tp_given(&window.given->period);
        const tp_dim reduced = tp_remainder(tp_divide(padded, common), period);
        const tp_dim wanted = reduced * (tp_dim)window.given->inverse + period.value;
        range.first += tp_remainder(wanted - tp_remainder(range.first, period), period);
        range.count =
            tp_remainder(padded, common) ? 0 : tp_divide_up(last + 1 - range.first, period);
        range.step = period.value;
        range.tap_step = -tp_divide(window.stride.value, common);
    }
    if (range.count > 0)
        range.tap = tp_divide(padded - range.first * window.stride.value, window.dilation);
    return range;
}

TP_FN tp_range tp_inputs_of(const tp_args *a, int axis, tp_dim output) {
    const tp_range only = {0, 1, 1, 0, 1};
    if (!tp_has_axis(axis))
        return only;
    return TP_BACKWARD ? tp_windows_over(a, tp_pass_window(a, axis), output)
                       : tp_taps_of(a, tp_pass_window(a, axis), output);
}
