/* Which sources a destination reduces, one axis at a time. */
#pragma once

#include "tile/choices.h"

/* A compiler lifts what is invariant only out of branches that it thinks are taken. */
#define TP_RARELY(condition) __builtin_expect(condition, 0)

TP_FN tp_coord tp_least(tp_coord x, tp_coord y) {
    return x < y ? x : y;
}

TP_FN tp_coord tp_most(tp_coord x, tp_coord y) {
    return x > y ? x : y;
}

TP_FN tp_coord tp_clamp(tp_coord x, tp_coord low, tp_coord high) {
    return tp_least(tp_most(x, low), high);
}

/* A number to divide by. The compiler sees to a constant one, and a multiplier to the rest. */
typedef struct tp_factor {
    tp_coord value;
    tp_u32 multiplier, shift;
    int constant;
} tp_factor;

TP_FN tp_factor tp_given(const tp_divider *divider) {
    const tp_factor factor = {(tp_coord)divider->value, divider->multiplier, divider->shift, 0};
    return factor;
}

TP_FN tp_factor tp_constant(int value) {
    const tp_factor factor = {value, 0, 0, 1};
    return factor;
}

/* n is not negative. */
TP_FN tp_coord tp_divide(tp_coord n, tp_factor by) {
    if (TP_WIDE)
        return (tp_coord)((tp_u64)n / (tp_u64)by.value);
    if (by.constant)
        return (tp_coord)((tp_u32)n / (tp_u32)by.value);
    return (tp_coord)(((tp_u32)(((tp_u64)(tp_u32)n * by.multiplier) >> 32) + (tp_u32)n) >>
                      by.shift);
}

TP_FN tp_coord tp_remainder(tp_coord n, tp_factor by) {
    return n - tp_divide(n, by) * by.value;
}

/* Rounds up, and gives 0 for a negative n. */
TP_FN tp_coord tp_divide_up(tp_coord n, tp_factor by) {
    return tp_divide(tp_most(n, 0) + by.value - 1, by);
}

TP_FN int tp_has_axis(int axis) {
    return axis <= TP_C || axis >= TP_AXES - TP_RANK;
}

typedef struct tp_window {
    tp_factor input, output, stride, dilation;
    tp_coord length, before, after;
    const tp_axis *given;
} tp_window;

#define TP_PER_AXIS(name, axis) ((axis) == TP_D ? name##_D : (axis) == TP_H ? name##_H : name##_W)

TP_FN tp_window tp_window_of(const tp_args *a, const tp_axis *axes, int axis) {
    const tp_axis *given = &axes[axis - TP_D];
    tp_window window = {tp_given(&given->input),  tp_given(&given->output),
                        tp_given(&given->stride), tp_given(&given->dilation),
                        (tp_coord)given->length,  (tp_coord)given->before,
                        (tp_coord)given->after,   given};
    if (!tp_dilated(a))
        window.dilation = tp_constant(1);
    if (TP_PER_AXIS(TP_LENGTH, axis) != 0) {
        window.length = TP_PER_AXIS(TP_LENGTH, axis);
        window.stride = tp_constant(TP_PER_AXIS(TP_STRIDE, axis));
        window.dilation = tp_constant(TP_PER_AXIS(TP_DILATION, axis));
    }
    if (!tp_has_axis(axis)) {
        window.input = window.output = tp_constant(1);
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

TP_FN tp_coord tp_source_extent(const tp_args *a, int axis) {
    if (axis == TP_C)
        return (tp_coord)a->channels;
    return TP_BACKWARD ? tp_pass_window(a, axis).output.value : tp_pass_window(a, axis).input.value;
}

TP_FN tp_coord tp_dest_extent(const tp_args *a, int axis) {
    if (axis == TP_C)
        return (tp_coord)a->channels;
    return TP_BACKWARD ? tp_pass_window(a, axis).input.value : tp_pass_window(a, axis).output.value;
}

/* Where tap 0 of an output reads, which may be in the padding. */
TP_FN tp_coord tp_window_start(const tp_args *a, tp_window window, tp_coord output) {
    if (tp_adaptive(a))
        return tp_divide(output * window.input.value, window.output);
    return output * window.stride.value - window.before;
}

/* `count` sources from `first` on, `step` apart, and the tap by which each meets the destination.
 */
typedef struct tp_span {
    tp_coord first, count, step;
    tp_coord tap, tap_step;
} tp_span;

/* The real taps of an output. */
TP_FN tp_span tp_taps_of(const tp_args *a, tp_window window, tp_coord output) {
    const tp_coord start = tp_window_start(a, window, output);
    tp_span span = {start, window.length, window.dilation.value, 0, 1};
    if (tp_adaptive(a)) {
        span.count = tp_divide_up((output + 1) * window.input.value, window.output) - start;
    } else if (TP_PADDED) {
        const tp_coord end = tp_divide_up(window.input.value - start, window.dilation);
        span.tap = tp_divide_up(-start, window.dilation);
        span.count = tp_most(tp_least(end, window.length) - span.tap, 0);
        span.first += span.tap * span.step;
    }
    return span;
}

/* The outputs whose windows cover an input position. */
TP_FN tp_span tp_windows_over(const tp_args *a, tp_window window, tp_coord input) {
    tp_span span = {0, 0, 1, 0, -window.stride.value};
    if (TP_ONE_WINDOW) {
        span.count = 1;
        span.tap = input;
        return span;
    }
    if (tp_adaptive(a)) {
        span.first = tp_divide(input * window.output.value, window.input);
        span.count = tp_divide_up((input + 1) * window.output.value, window.input) - span.first;
        return span;
    }
    const tp_coord padded = input + window.before;
    const tp_coord last = tp_least(tp_divide(padded, window.stride), window.output.value - 1);
    span.first = tp_divide_up(padded - (window.length - 1) * window.dilation.value, window.stride);
    span.count = tp_most(last + 1 - span.first, 0);
    if (tp_dilated(a)) {
        /* Of those, the ones with output * stride = padded, modulo the dilation. */
        const tp_factor common = tp_given(&window.given->common);
        const tp_factor period = tp_given(&window.given->period);
        const tp_coord reduced = tp_remainder(tp_divide(padded, common), period);
        const tp_coord wanted = reduced * (tp_coord)window.given->inverse + period.value;
        span.first += tp_remainder(wanted - tp_remainder(span.first, period), period);
        span.count = tp_remainder(padded, common) ? 0 : tp_divide_up(last + 1 - span.first, period);
        span.step = period.value;
        span.tap_step = -tp_divide(window.stride.value, common);
    }
    if (span.count > 0)
        span.tap = tp_divide(padded - span.first * window.stride.value, window.dilation);
    return span;
}

TP_FN tp_span tp_span_of(const tp_args *a, int axis, tp_coord dest) {
    const tp_span only = {0, 1, 1, 0, 1};
    if (!tp_has_axis(axis))
        return only;
    return TP_BACKWARD ? tp_windows_over(a, tp_pass_window(a, axis), dest)
                       : tp_taps_of(a, tp_pass_window(a, axis), dest);
}
