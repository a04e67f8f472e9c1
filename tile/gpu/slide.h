/* Sliding a window along one axis of a tile: TP_INPUTS terms in registers become TP_OUTPUTS states.
 * Which term an output reads through each tap is a constant, so once these loops are unrolled only
 * the merges are left. Short windows are reduced one by one, and long ones share their work. */
#pragma once
#include "tile/gpu/tile_axis.h"
#include "tile/prefix_suffix.h"

enum {
    TP_MAX_OUTPUTS = TP_LARGER(TP_OUTPUTS_H, TP_OUTPUTS_W),
    TP_MAX_TAPS = TP_LARGER(TP_TAPS_H, TP_TAPS_W)
};

/* Moves a term's argmax on by `tap` taps of this axis. */
TP_FN tp_state tp_at_tap(const tp_args *a, tp_state term, int tap, tp_u32 tap_stride) {
    return tp_offset_argmax(a, term, tp_splat_int((tp_i32)((tp_u32)tap * tap_stride)));
}

TP_FN tp_state tp_reduce_window(const tp_args *a, int in_order, int axis, const tp_state *terms,
                                int output, tp_u32 tap_stride) {
    tp_state taps[TP_MAX_TAPS];
    int count = 0;
    TP_UNROLL
    for (int tap = 0; tap < TP_ALONG(TAPS, axis); tap++)
        if (tp_input_at_tap(axis, output, tap) >= 0)
            taps[count++] =
                tp_at_tap(a, terms[tp_input_at_tap(axis, output, tap)], tap, tap_stride);
    return tp_merge_all(a, in_order, taps, count);
}

/* ---- Long windows share prefixes and suffixes ---- */

/* These are the tile's windows from output `first` on. tp_slide explains the other fields. */
struct tp_sequence {
    int in_order, axis;
    const tp_state *terms;
    tp_u32 tap_stride;
    tp_state *states;
    int first;
};

TP_FN tp_dim tp_sequence_start(const tp_sequence *windows, int window) {
    const int first_tap = TP_BACKWARD ? TP_ALONG(TAPS, windows->axis) - 1 : 0;
    return tp_input_at_tap(windows->axis, 0, first_tap) +
           (windows->first + window) * tp_stride_along(windows->axis);
}

TP_FN tp_dim tp_sequence_end(const tp_sequence *windows, int window) {
    return tp_sequence_start(windows, window) + TP_ALONG(TAPS, windows->axis);
}

TP_FN tp_state tp_sequence_input(const tp_args *a, const tp_sequence *windows, tp_dim at) {
    return tp_at_tap(a, windows->terms[at], (int)at, windows->tap_stride);
}

TP_FN tp_state tp_sequence_merge(const tp_args *a, const tp_sequence *windows, tp_state earlier,
                                 tp_state later) {
    return tp_merge_two(a, windows->in_order, earlier, later);
}

TP_FN void tp_sequence_output(const tp_args *a, const tp_sequence *windows, int window,
                              tp_state result) {
    windows->states[windows->first + window] =
        tp_at_tap(a, result, -(int)tp_sequence_start(windows, window), windows->tap_stride);
}

/* Takes as many windows at a time as still have an input in common. */
TP_FN void tp_reduce_long_windows(const tp_args *a, int in_order, int axis, const tp_state *terms,
                                  tp_u32 tap_stride, tp_state *states) {
    const int length = TP_ALONG(TAPS, axis), stride = tp_stride_along(axis);
    const int at_once = (length + stride - 1) / stride;
    TP_UNROLL
    for (int first = 0; first < TP_ALONG(OUTPUTS, axis); first += at_once) {
        const tp_sequence windows = {in_order, axis, terms, tap_stride, states, first};
        const int count = (int)tp_min_dim(at_once, TP_ALONG(OUTPUTS, axis) - first);
        const int shared = length - (count - 1) * stride;
        tp_state middle[TP_MAX_TAPS], suffixes[TP_MAX_OUTPUTS];
        TP_UNROLL
        for (int i = 0; i < length; i++)
            if (i < shared)
                middle[i] =
                    tp_sequence_input(a, &windows, tp_sequence_start(&windows, count - 1) + i);
        tp_reduce_by_prefix_suffix(a, &windows, count, tp_merge_all(a, in_order, middle, shared),
                                   suffixes);
    }
}

/* Gives each output the state of its window. Each tap adds `tap_stride` to a tap index. The terms
 * are `in_order` if a later one never holds an earlier tap of the whole window. */
TP_FN void tp_slide(const tp_args *a, int in_order, int axis, const tp_state *terms,
                    tp_u32 tap_stride, tp_state *states) {
    if (TP_ALONG(PREFIX_SUFFIX, axis)) {
        tp_reduce_long_windows(a, in_order, axis, terms, tap_stride, states);
        return;
    }
    TP_UNROLL
    for (int output = 0; output < TP_ALONG(OUTPUTS, axis); output++)
        states[output] = tp_reduce_window(a, in_order, axis, terms, output, tap_stride);
}
