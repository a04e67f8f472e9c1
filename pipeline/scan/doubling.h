/* scan on a CPU, where the lanes lie along the reduced axis.
 *
 * A running prefix cannot cross the lanes of a pack cheaply. So all the windows of a tile grow
 * together instead, in a buffer on the stack. Each round merges two windows into one that is twice
 * as long, and adds one more tap if the next bit of the length is set. For a length of 11, or 1011:
 *
 *     start       [0]
 *     bit 0       [0|1]
 *     bit 1       [0 1|2 3]4
 *     bit 1       [0 1 2 3 4|5 6 7 8 9]10
 *
 * Windows that reach too far for the buffer all have the same middle. The buffer then leaves it out
 * (TP_OMITS_MIDDLE), and it is reduced once and merged to each window at the end. */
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

/* Fills both buffers from `first` up to `end`, with the inputs that lie `omitted` taps further on.
 */
TP_FN void tp_load_inputs(const tp_args *a, tp_coord start, tp_dim first, tp_dim end,
                          tp_dim omitted, tp_row_buffer *inputs, tp_row_buffer *windows) {
    for (tp_dim at = first; at < end; at += TP_WIDTH) {
        const tp_state term = tp_load_tap_in_row(a, tp_moved(start, TP_W, at), omitted);
        tp_put(a, inputs, at, term);
        tp_put(a, windows, at, term);
    }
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

/* ---- The omitted middle ---- */

/* Reduces `taps` taps from `start` on, and puts the result at `at`. Only the lanes below the
 * dilation have middles of their own, so the others take later taps of those, and merge them last.
 */
TP_FN void tp_put_middle(const tp_args *a, tp_coord start, tp_dim taps, tp_row_buffer *middles,
                         tp_dim at) {
    const tp_factor dilation = tp_pass_window(a, TP_W).dilation;
    const tp_dim taps_in_pack = tp_max_dim(tp_divide(TP_WIDTH, dilation), 1);
    const tp_dim end = tp_min_dim(taps, tp_first_tap_past(a, TP_W, start));
    tp_dim tap = tp_first_real_tap(a, TP_W, tp_moved(start, TP_W, TP_WIDTH - 1));
    tp_accumulator total = tp_init_accumulator(a);
    while (tap + taps_in_pack <= end) {
        tp_state chunk = tp_init(a);
        for (int i = 0; i < TP_CHUNK / 2 && tap + taps_in_pack <= end; i++, tap += taps_in_pack)
            chunk = tp_merge_later(a, chunk, tp_load_tap_in_row(a, start, tap));
        total = tp_accumulate(a, total, chunk);
    }
    tp_put(a, middles, at, total.state);
    for (tp_dim later = 1; later < taps_in_pack; later++)
        total.state = tp_merge(a, total.state, tp_get(a, middles, at, later));
    for (; tap < end; tap++)
        total.state = tp_merge(a, total.state, tp_load_tap_in_row(a, start, tap));
    tp_put(a, middles, at, total.state);
}

/* Gives each of `count` windows its middle. Windows that lie a dilation apart have the same one, so
 * only the first few are reduced, and the others are copies whose argmax counts from further on. */
TP_FN void tp_put_middles(const tp_args *a, tp_coord start, tp_dim taps, tp_dim count,
                          tp_row_buffer *middles) {
    const tp_dim dilation = tp_pass_window(a, TP_W).dilation.value;
    for (tp_dim at = 0; at < tp_min_dim(dilation, count); at += TP_WIDTH)
        tp_put_middle(a, tp_moved(start, TP_W, at), taps, middles, at);
    for (tp_dim copies = 1; copies * dilation < count; copies *= 2) {
        const tp_dim done = copies * dilation;
        for (tp_dim at = 0; at < tp_min_dim(done, count - done); at += TP_WIDTH)
            tp_put(a, middles, done + at,
                   tp_offset_argmax(a, tp_get(a, middles, at, 0), tp_tap_index(a, TP_W, -copies)));
    }
}

/* ---- A tile ---- */

TP_FN void tp_reduce_by_doubling(const tp_args *a, tp_coord first) {
    const tp_window window = tp_pass_window(a, TP_W);
    const tp_dim extent = tp_output_extent(a, TP_W);
    const tp_dim count = tp_min_dim(TP_TILE * TP_WIDTH, extent - first.at[TP_W]);
    const tp_coord start = tp_first_input_of(a, TP_W, first);
    /* The buffer holds `length` taps of each window, and the omitted ones belong at `gap`. */
    const tp_dim length = TP_OMITS_MIDDLE ? tp_divide_up(count, window.dilation) : window.length;
    const tp_dim omitted = window.length - length;
    const tp_dim end = count + (length - 1) * window.dilation.value + TP_WIDTH;
    const tp_dim gap = TP_OMITS_MIDDLE ? length * window.dilation.value : end;

    tp_row_buffer inputs, windows, *middles = &inputs;
    tp_load_inputs(a, start, 0, tp_min_dim(gap, end), 0, &inputs, &windows);
    tp_load_inputs(a, start, gap, end, omitted, &inputs, &windows);
    tp_double_windows(a, count, length, &inputs, &windows);
    if (TP_OMITS_MIDDLE)
        tp_put_middles(a, tp_moved(start, TP_W, gap), omitted, count, middles);
    for (tp_dim at = 0; at < count; at += TP_WIDTH) {
        const tp_coord output = tp_moved(first, TP_W, at);
        tp_state state = tp_get(a, &windows, at, 0);
        if (TP_OMITS_MIDDLE)
            state = tp_merge(
                a, state,
                tp_offset_argmax(a, tp_get(a, middles, at, 0), tp_tap_index(a, TP_W, length)));
        tp_prefetch_outputs(a, output, a->lookahead, 1);
        tp_store_state(a, TP_RARELY(at + TP_WIDTH > count) ? tp_clipped(output, extent) : output,
                       state);
    }
}
