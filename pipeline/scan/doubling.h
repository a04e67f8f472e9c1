/* scan on a CPU, where the lanes lie along the reduced axis and the windows are short.
 *
 * A running prefix takes several shuffles to cross a pack. So all the windows of a tile grow
 * together instead, in a buffer on the stack. Each round merges two windows into one that is twice
 * as long, and adds one more tap if the next bit of the length is set. For a length of 11, or 1011:
 *
 *     start       [0]
 *     bit 0       [0|1]
 *     bit 1       [0 1|2 3]4
 *     bit 1       [0 1 2 3 4|5 6 7 8 9]10 */
#pragma once
#include "pipeline/scan/tile.h"

enum { TP_BUFFER_LENGTH = (TP_MAX_TILE + 2) * TP_WIDTH + TP_MAX_BUFFERED_HALO };

/* This holds a state for each element of a row, so that a pack can be read from any offset. */
typedef struct tp_row_buffer {
    _Alignas(TP_LINE_BYTES) tp_value value[TP_VALUES][TP_BUFFER_LENGTH];
    _Alignas(TP_LINE_BYTES) tp_int argmax[TP_BUFFER_LENGTH];
} tp_row_buffer;

TP_FN void tp_put(const tp_args *a, tp_row_buffer *row, tp_dim at, tp_state state) {
    TP_EACH_VALUE(k) TP_WRITE(row->value[k] + at, TP_VALUE(state, k));
    if (tp_tracks_argmax(a))
        TP_WRITE(row->argmax + at, state.argmax);
}

/* Returns the states that lie `taps` taps after `at`, as the windows that start at `at` see them.
 */
TP_FN tp_state tp_get(const tp_args *a, const tp_row_buffer *row, tp_dim at, tp_dim taps) {
    tp_state state = tp_init(a);
    at += taps * tp_pass_window(a, TP_W).dilation.value;
    TP_EACH_VALUE(k) TP_READ(TP_VALUE(state, k), row->value[k] + at);
    if (tp_tracks_argmax(a))
        TP_READ(state.argmax, row->argmax + at);
    return tp_offset_argmax(a, state, tp_tap_index(a, TP_W, taps));
}

/* Grows the first `count` windows from one tap to `length`. Each round needs fewer of the others.
 */
TP_FN void tp_double_windows(const tp_args *a, tp_dim count, tp_dim length,
                             const tp_row_buffer *inputs, tp_row_buffer *windows) {
    const int leading_bit = 63 - __builtin_clzll((tp_u64)length);
    for (int bit = leading_bit - 1; bit >= 0; bit--) {
        const tp_dim taps = length >> bit, half = taps / 2;
        const tp_dim needed = count + (length - taps) * tp_pass_window(a, TP_W).dilation.value;
        for (tp_dim at = 0; at < needed; at += TP_WIDTH) {
            tp_state state =
                tp_merge_later(a, tp_get(a, windows, at, 0), tp_get(a, windows, at, half));
            if (taps % 2)
                state = tp_merge_later(a, state, tp_get(a, inputs, at, taps - 1));
            tp_put(a, windows, at, state);
        }
    }
}

TP_FN void tp_reduce_by_doubling(const tp_args *a, tp_coord first) {
    const tp_window window = tp_pass_window(a, TP_W);
    const tp_dim extent = tp_output_extent(a, TP_W);
    first.at[TP_W] *= TP_TILE * TP_WIDTH;
    const tp_dim count = tp_min_dim(TP_TILE * TP_WIDTH, extent - first.at[TP_W]);
    const tp_dim end = count + (window.length - 1) * window.dilation.value + TP_WIDTH;
    const tp_coord start = tp_first_input_of(a, TP_W, first);

    tp_row_buffer inputs, windows;
    for (tp_dim at = 0; at < end; at += TP_WIDTH) {
        const tp_state term = tp_load_tap_in_row(a, tp_moved(start, TP_W, at), 0);
        tp_put(a, &inputs, at, term);
        tp_put(a, &windows, at, term);
    }
    tp_double_windows(a, count, window.length, &inputs, &windows);
    for (tp_dim at = 0; at < count; at += TP_WIDTH) {
        const tp_coord output = tp_moved(first, TP_W, at);
        tp_prefetch_outputs(a, output, a->lookahead, 1);
        tp_store_state(a, TP_RARELY(at + TP_WIDTH > count) ? tp_clipped(output, extent) : output,
                       tp_get(a, &windows, at, 0));
    }
}
