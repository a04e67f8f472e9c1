/* A border makes the padding read real values. It repeats x by a rule, or it is a constant:
 *
 *                 padding     x       padding
 *     reflect     c c b a   a b c   c b a a
 *     mirror      a b c b   a b c   b a b c
 *     nearest     a a a a   a b c   c c c c
 *     wrap        c a b c   a b c   a b c a
 *
 * The window map keeps such taps in their windows, at positions outside x. This file gives the
 * position of x that each of them reads, which is its *source*. Backward, it tells how often a
 * window reads an element. */
#pragma once
#include "tile/out_of_line.h"

TP_FN int tp_is_inside(tp_window window, tp_dim position) {
    return position >= 0 && position < window.x_extent.value;
}

/* Every rule but `nearest` repeats after this many positions. */
TP_FN tp_dim tp_border_period(const tp_args *a, tp_dim extent) {
    if (tp_border(a) == TP_BORDER_WRAP)
        return extent;
    return (void)a, tp_border(a) == TP_BORDER_REFLECT ? 2 * extent : tp_max_dim(2 * extent - 2, 1);
}

TP_OUT_OF_LINE_FN tp_dim tp_source_by_rule(const tp_args *a, tp_dim extent, tp_dim position) {
    if (tp_border(a) == TP_BORDER_NEAREST)
        return tp_clamp(position, 0, extent - 1);
    const tp_dim period = tp_border_period(a, extent);
    tp_dim phase = position < 0 ? position + period : position - (position < period ? 0 : period);
    if (TP_RARELY(phase < 0 || phase >= period)) /* Only a padding wider than x must divide. */
        phase = (phase % period + period) % period;
    return phase < extent ? phase : period - phase - (tp_border(a) == TP_BORDER_REFLECT);
}

/* Where a CPU has merged the channels into W, the rule moves whole pixels. */
TP_FN tp_dim tp_source_in_pixels(const tp_args *a, tp_window window, tp_dim position) {
    const tp_factor channels = tp_given(&a->merged_channels);
    const tp_dim pixel =
        tp_divide(position + window.before, channels) - tp_divide(window.before, channels);
    const tp_dim source = tp_source_by_rule(a, tp_divide(window.x_extent.value, channels), pixel);
    return position + (source - pixel) * channels.value;
}

/* Returns the position of x that a position in x or its padding reads. */
TP_FN tp_dim tp_source_of(const tp_args *a, tp_window window, int axis, tp_dim position) {
    if (!TP_RARELY(!tp_is_inside(window, position)))
        return position;
    return TP_ON_CPU && !TP_GENERIC && axis == TP_W && tp_dilated(a)
               ? tp_source_in_pixels(a, window, position)
               : tp_source_by_rule(a, window.x_extent.value, position);
}

/* ---- Backward ---- */

/* Returns how many positions from `first` up to `end` equal `position` modulo the period. */
TP_FN tp_dim tp_count_repeats(tp_dim position, tp_dim period, tp_dim first, tp_dim end) {
    const tp_dim next = first + ((position - first) % period + period) % period;
    return next < end ? (end - 1 - next) / period + 1 : 0;
}

/* Returns how many of the positions from `first` up to `end` have the source x. */
TP_FN tp_dim tp_count_sources(const tp_args *a, tp_dim extent, tp_dim x, tp_dim first, tp_dim end) {
    if (tp_border(a) == TP_BORDER_NEAREST) {
        const tp_dim low = x == 0 ? first : tp_max_dim(first, x);
        return tp_max_dim((x == extent - 1 ? end : tp_min_dim(end, x + 1)) - low, 0);
    }
    const tp_dim period = tp_border_period(a, extent);
    const tp_dim forwards = tp_count_repeats(x, period, first, end);
    if (tp_border(a) == TP_BORDER_REFLECT)
        return forwards + tp_count_repeats(-1 - x, period, first, end);
    const int is_mirrored = tp_border(a) == TP_BORDER_MIRROR && x > 0 && x < extent - 1;
    return forwards + (is_mirrored ? tp_count_repeats(-x, period, first, end) : 0);
}

/* Returns how many taps of the window of position y read the position x. */
TP_OUT_OF_LINE_FN tp_dim tp_reads_on_axis(const tp_args *a, tp_window window, tp_dim y, tp_dim x) {
    const tp_range taps = tp_taps_of(a, window, y);
    const tp_dim last = taps.first + (taps.count - 1) * taps.step;
    if (taps.first >= 0 && last < window.x_extent.value)
        return x >= taps.first && x <= last && tp_remainder(x - taps.first, window.dilation) == 0;
    if (!tp_dilated(a))
        return tp_count_sources(a, window.x_extent.value, x, taps.first, last + 1);
    tp_dim reads = 0;
    TP_ROLLED
    for (tp_dim position = taps.first; position <= last; position += taps.step)
        reads += tp_source_by_rule(a, window.x_extent.value, position) == x;
    return reads;
}
