/* The window map says how x and y are related along one axis. It answers four questions:
 *
 *     Which positions of x does a window read?            tp_taps_of
 *     Which windows read a position of x?                 tp_windows_over
 *     What does a tap outside the axis read?              tp_apply_border
 *     How long can a window be?                           tp_window.length
 *
 *     sliding: length 3, stride 2, padding 1        adaptive: 5 positions into 3 windows
 *
 *     x     .  0  1  2  3  4  .                     x     0  1  2  3  4
 *     y 0   o--*--*                                 y 0   *--*
 *     y 1         *--*--*                           y 1      *--*--*
 *     y 2               *--*--o                     y 2            *--*
 *
 * A third kind, ranges, has its bounds as data: window y reads from starts[y] up to ends[y].
 *
 * A sliding map is *regular*: its windows have one shape and start evenly apart, so a pipeline may
 * unroll them and share work between neighbours. Any other map gives each window bounds of its own,
 * with no padding and no dilation. Other kernel text asks only whether a map is regular, or whether
 * its bounds are data, which `segment` searches itself. src/pass/window_map.c is the host's side.
 */
#pragma once

#include "tile/choices.h"
#include "tile/dim.h"

#define tp_is_regular(a) (tp_window_kind(a) == TP_SLIDING)
/* The same as a compile-time constant, which a generic kernel cannot use. */
#define TP_REGULAR (TP_WINDOW_KIND == TP_SLIDING)

/* `count` positions from `first` on, `step` apart. The first is met through the tap `tap` of a
 * window, and each later one through a tap that is `tap_step` further on. */
typedef struct tp_range {
    tp_dim first, count, step;
    tp_dim tap, tap_step;
} tp_range;

/* ---- The sizes of an axis ---- */

typedef struct tp_window {
    tp_factor x_extent, y_extent, stride, dilation;
    tp_dim length;        /* in taps, of the longest window */
    tp_dim before, after; /* the padding */
    const tp_axis *given;
    int has_ranges; /* a generic kernel's other two axes slide */
} tp_window;

TP_FN int tp_has_axis(int axis) {
    return axis <= TP_C || axis >= TP_AXES - TP_SPATIAL_AXES;
}

#define TP_PER_AXIS(name, axis) ((axis) == TP_D ? name##_D : (axis) == TP_H ? name##_H : name##_W)

/* Each size is a constant where the kernel's key has it, and otherwise an argument. */
TP_FN tp_window tp_window_of(const tp_args *a, const tp_axis *axes, int axis) {
    const tp_axis *given = &axes[axis - TP_D];
    const int exists = tp_has_axis(axis), length = TP_PER_AXIS(TP_LENGTH, axis);
    const tp_window window = {
        tp_constant_or(exists ? 0 : 1, &given->x_extent),
        tp_constant_or(exists ? 0 : 1, &given->y_extent),
        tp_constant_or(TP_PER_AXIS(TP_STRIDE, axis), &given->stride),
        tp_constant_or(tp_dilated(a) ? TP_PER_AXIS(TP_DILATION, axis) : 1, &given->dilation),
        length ? length : (tp_dim)given->length,
        exists ? (tp_dim)given->before : 0,
        exists ? (tp_dim)given->after : 0,
        given,
        axis == TP_W && tp_bounds_are_data(a)};
    return (void)a, window;
}

/* The window that this launch reduces. */
TP_FN tp_window tp_pass_window(const tp_args *a, int axis) {
    return tp_window_of(a, a->pass, axis);
}

/* The job's window, which divisors and indices refer to. It differs from the launch's where a job
 * takes several passes. */
TP_FN tp_window tp_whole_window(const tp_args *a, int axis) {
#if TP_FIRST_PASS && TP_LAST_PASS
    return tp_pass_window(a, axis);
#else
    return tp_window_of(a, a->whole, axis);
#endif
}

/* ---- The border ---- */

/* The positions that read a value are those of x, and with a border those of its padding too.
 * border.h says what they read. */
TP_FN tp_dim tp_first_readable(const tp_args *a, tp_window window) {
    return (void)a, tp_has_border(a) ? -window.before : 0;
}

TP_FN tp_dim tp_end_of_readable(const tp_args *a, tp_window window) {
    return (void)a, window.x_extent.value + (tp_has_border(a) ? window.after : 0);
}

/* A tap that reads nothing is taken out of its window. */
TP_FN tp_range tp_apply_border(const tp_args *a, tp_window window, tp_range taps) {
    if (!TP_PADDED)
        return taps;
    const tp_dim end = tp_divide_up(tp_end_of_readable(a, window) - taps.first, window.dilation);
    taps.tap = tp_divide_up(tp_first_readable(a, window) - taps.first, window.dilation);
    taps.count = tp_max_dim(tp_min_dim(end, taps.count) - taps.tap, 0);
    taps.first += taps.tap * taps.step;
    return taps;
}

/* Through a border, windows far from a position may read it too. This returns a range that holds
 * every window which reads one of the positions from `low` to `high`, and maybe some that do not.
 */
TP_FN tp_range tp_windows_through_border(const tp_args *a, tp_window window, tp_dim low,
                                         tp_dim high) {
    const tp_dim last_x = window.x_extent.value - 1;
    const int wraps = tp_border(a) == TP_BORDER_WRAP;
    const int is_read_before = (wraps ? last_x - high : low) <= window.before && window.before > 0;
    const int is_read_after = (wraps ? low : last_x - high) <= window.after && window.after > 0;
    const tp_dim halo = (window.length - 1) * window.dilation.value;
    const tp_dim first =
        is_read_before ? 0 : tp_divide_up(low + window.before - halo, window.stride);
    const tp_dim end =
        is_read_after
            ? window.y_extent.value
            : tp_min_dim(tp_divide(high + window.before, window.stride) + 1, window.y_extent.value);
    const tp_range windows = {first, tp_max_dim(end - first, 0), 1, 0, 0};
    return (void)a, windows;
}

/* ---- Sliding windows ---- */

TP_FN tp_range tp_sliding_taps(tp_window window, tp_dim y) {
    const tp_range taps = {y * window.stride.value - window.before, window.length,
                           window.dilation.value, 0, 1};
    return taps;
}

/* Of the windows that reach over a position, a dilated one reads it only if
 * y * stride = padded_x, modulo the dilation. The host has solved that congruence: every
 * `period`-th window satisfies it, or none does. */
TP_FN tp_range tp_keep_dilated_hits(tp_window window, tp_range windows, tp_dim padded_x,
                                    tp_dim last) {
    const tp_factor common = tp_given(&window.given->common);
    const tp_factor period = tp_given(&window.given->period);
    const tp_dim reduced = tp_remainder(tp_divide(padded_x, common), period);
    const tp_dim solution = reduced * (tp_dim)window.given->inverse + period.value;
    windows.first += tp_remainder(solution - tp_remainder(windows.first, period), period);
    windows.count =
        tp_remainder(padded_x, common) ? 0 : tp_divide_up(last + 1 - windows.first, period);
    windows.step = period.value;
    windows.tap_step = -tp_divide(window.stride.value, common);
    return windows;
}

TP_FN tp_range tp_sliding_windows_over(const tp_args *a, tp_window window, tp_dim x) {
    const tp_dim padded_x = x + window.before, halo = (window.length - 1) * window.dilation.value;
    const tp_dim last = tp_min_dim(tp_divide(padded_x, window.stride), window.y_extent.value - 1);
    const tp_dim first = tp_divide_up(padded_x - halo, window.stride);
    tp_range windows = {first, tp_max_dim(last + 1 - first, 0), 1, 0, -window.stride.value};
    if (tp_dilated(a))
        windows = tp_keep_dilated_hits(window, windows, padded_x, last);
    if (windows.count > 0)
        windows.tap = tp_divide(padded_x - windows.first * window.stride.value, window.dilation);
    return (void)a, windows;
}

/* ---- Adaptive windows ---- */

/* Lay two axes side by side at the same length. This gives the positions of the axis `to` that
 * overlap one position of the axis `from`, so it serves both directions. */
TP_FN tp_range tp_adaptive_overlap(tp_dim position, tp_factor from, tp_factor to) {
    const tp_dim first = tp_divide(position * to.value, from);
    const tp_range range = {first, tp_divide_up((position + 1) * to.value, from) - first, 1, 0, 1};
    return range;
}

/* ---- Ranges ---- */

/* Loads a bound from TP_STARTS or TP_ENDS. The host has not seen it, so it is clamped to x. */
TP_FN tp_dim tp_load_bound(const tp_args *a, int operand, tp_dim y) {
    const char *at = (const char *)tp_view_of(a, operand)->base + y * a->bound_bytes;
    tp_trace(at, (int)a->bound_bytes, 0);
    const tp_i64 bound = a->bound_bytes == 8 ? *(const tp_i64 *)at : *(const tp_i32 *)at;
    return (tp_dim)(bound < 0 ? 0 : bound < a->length ? bound : a->length);
}

TP_FN tp_range tp_range_between(tp_dim first, tp_dim end) {
    const tp_range range = {first, tp_max_dim(end - first, 0), 1, 0, 1};
    return range;
}

/* A search for how many ranges y have `bound + y * weight` below `limit`. */
typedef struct tp_search {
    int operand;
    tp_dim weight, limit;
    tp_dim found;
} tp_search;

/* Runs two binary searches side by side, so that their loads wait together. Even among bounds that
 * decrease, a higher limit never finds fewer ranges. */
TP_FN void tp_search_bounds(const tp_args *a, tp_search *one, tp_search *other) {
    one->found = other->found = 0;
    TP_ROLLED
    for (tp_dim left = (tp_dim)a->count; left > 0; left >>= 1) {
        tp_mark("search");
        const tp_dim half = left >> 1, y = one->found + half, z = other->found + half;
        const tp_dim at_y = tp_load_bound(a, one->operand, y);
        const tp_dim at_z = tp_load_bound(a, other->operand, z);
        one->found += (left - half) & -(tp_dim)(at_y + y * one->weight < one->limit);
        other->found += (left - half) & -(tp_dim)(at_z + z * other->weight < other->limit);
    }
}

/* Neither array decreases, so the ranges over a position follow each other. They are those that
 * have started, less those that have ended. */
TP_FN tp_range tp_ranges_over(const tp_args *a, tp_dim x) {
    tp_search ended = {TP_ENDS, 0, x + 1, 0}, started = {TP_STARTS, 0, x + 1, 0};
    tp_search_bounds(a, &ended, &started);
    return tp_range_between(ended.found, started.found);
}

/* ---- Any map ---- */

/* All the taps of the window of position y, padding included. */
TP_FN tp_range tp_padded_taps_of(const tp_args *a, tp_window window, tp_dim y) {
    if (tp_window_kind(a) == TP_ADAPTIVE)
        return tp_adaptive_overlap(y, window.y_extent, window.x_extent);
    if (window.has_ranges)
        return tp_range_between(tp_load_bound(a, TP_STARTS, y), tp_load_bound(a, TP_ENDS, y));
    return (void)a, tp_sliding_taps(window, y);
}

/* Where tap 0 of a window reads, which may be in the padding. */
TP_FN tp_dim tp_window_start(const tp_args *a, tp_window window, tp_dim y) {
    return tp_padded_taps_of(a, window, y).first;
}

/* The positions of x that the window of position y reads. */
TP_FN tp_range tp_taps_of(const tp_args *a, tp_window window, tp_dim y) {
    const tp_range taps = tp_padded_taps_of(a, window, y);
    return tp_is_regular(a) ? tp_apply_border(a, window, taps) : taps;
}

/* How many taps of a sliding window lie in x or its declared padding. */
TP_FN tp_dim tp_taps_before_end_of_padding(const tp_args *a, tp_window window, tp_dim y) {
    const tp_dim to_end = window.x_extent.value + window.after - tp_window_start(a, window, y);
    return tp_min_dim(tp_divide_up(to_end, window.dilation), window.length);
}

/* The positions of y whose windows read position x. Only a regular map numbers their taps. */
TP_FN tp_range tp_windows_over(const tp_args *a, tp_window window, tp_dim x) {
    const tp_range global = {0, 1, 1, x, -window.stride.value};
    if (TP_ONE_WINDOW)
        return global;
    if (tp_window_kind(a) == TP_ADAPTIVE)
        return tp_adaptive_overlap(x, window.x_extent, window.y_extent);
    if (window.has_ranges)
        return tp_ranges_over(a, x);
    return tp_has_border(a) ? tp_windows_through_border(a, window, x, x)
                            : tp_sliding_windows_over(a, window, x);
}

/* ---- As a kernel sees it: forward, x is the input and y the output; backward, dy and dx ---- */

TP_FN tp_dim tp_input_extent(const tp_args *a, int axis) {
    if (axis == TP_C)
        return (tp_dim)a->channels;
    const tp_window window = tp_pass_window(a, axis);
    return TP_BACKWARD ? window.y_extent.value : window.x_extent.value;
}

TP_FN tp_dim tp_output_extent(const tp_args *a, int axis) {
    if (axis == TP_C)
        return (tp_dim)a->channels;
    const tp_window window = tp_pass_window(a, axis);
    return TP_BACKWARD ? window.x_extent.value : window.y_extent.value;
}

/* The inputs that can be loaded are those from the first of these up to the second. */
TP_FN tp_dim tp_first_input(const tp_args *a, int axis) {
    return TP_BACKWARD ? 0 : tp_first_readable(a, tp_pass_window(a, axis));
}

TP_FN tp_dim tp_end_of_inputs(const tp_args *a, int axis) {
    return TP_BACKWARD ? tp_input_extent(a, axis) : tp_end_of_readable(a, tp_pass_window(a, axis));
}

/* The inputs that one output reduces along a spatial axis. */
TP_FN tp_range tp_inputs_of(const tp_args *a, int axis, tp_dim output) {
    const tp_range only = {0, 1, 1, 0, 1};
    if (!tp_has_axis(axis))
        return only;
    return TP_BACKWARD ? tp_windows_over(a, tp_pass_window(a, axis), output)
                       : tp_taps_of(a, tp_pass_window(a, axis), output);
}
