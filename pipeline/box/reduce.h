/* Reduces a box in its buffer, one axis at a time. Each round reduces the rows along the last axis
 * and writes its results with that axis first, so that the next axis has become the last. */
#pragma once
#include "tile/cpu/box_bounds.h"

/* This many rows are reduced side by side, so that they share the loops and the bounds. */
enum { TP_ROWS_AT_ONCE = TP_SPATIAL_AXES > 1 && TP_VALUES <= 2 ? TP_MAX_ROWS_AT_ONCE : 1 };

#define TP_EACH_ROW(g)                                                                             \
    TP_UNROLL                                                                                      \
    for (int g = 0; g < TP_ROWS_AT_ONCE; g++)

/* A state for each of those rows, laid out as in the buffer, so that no unused argmax is copied. */
typedef struct tp_row_states {
    tp_pack of[TP_ROWS_AT_ONCE][TP_VALUES + (!TP_HAS_ONE_TYPE || TP_INDEXING != TP_NO_INDICES)];
} tp_row_states;

#define TP_REDUCTION tp_row_states
#include "tile/prefix_suffix.h"

typedef struct tp_box_rows {
    tp_pack *inputs[TP_ROWS_AT_ONCE], *results;
    tp_dim result_step;
    tp_u64 tap_stride;
} tp_box_rows;

TP_FN tp_state tp_tap_of(const tp_args *a, const tp_box_rows *rows, int g, tp_dim at, tp_dim tap) {
    return tp_offset_argmax(a, tp_read_state(a, rows->inputs[g], at),
                            tp_ramp((tp_u64)tap * rows->tap_stride, 0));
}

/* Merges `count` taps into each state. They lie `step` apart, from position `at` on. */
TP_FN void tp_take_taps(const tp_args *a, const tp_box_rows *rows, tp_state *states, tp_dim at,
                        tp_dim step, tp_dim tap, tp_dim count) {
    for (const tp_dim end = tap + count; tap < end; tap++, at += step) {
        TP_EACH_ROW(g) {
            const tp_state term = tp_tap_of(a, rows, g, at, tap);
            /* With no argmax the order is free, and this one saves x86's max a move. */
            states[g] = tp_selects(a) && !tp_tracks_argmax(a)
                            ? tp_merge(a, term, states[g])
                            : tp_merge_in_order(a, states[g], term, 1);
        }
    }
}

/* Reduces each window by a plain loop over its taps. */
TP_FN void tp_reduce_directly(const tp_args *a, const tp_box_rows *rows,
                              const tp_axis_bounds *bounds) {
    for (tp_dim i = 0; i < bounds->count; i++) {
        const tp_bounds window = bounds->of[i];
        tp_state states[TP_ROWS_AT_ONCE];
        TP_EACH_ROW(g)
        states[g] = TP_RARELY(window.count == 0) ? tp_init(a)
                                                 : tp_tap_of(a, rows, g, window.first, window.tap);
        tp_take_taps(a, rows, states, window.first + bounds->step, bounds->step, window.tap + 1,
                     window.count - 1);
        TP_EACH_ROW(g) tp_write_state(a, rows->results, i * rows->result_step + g, states[g]);
    }
}

/* ---- Undilated windows that overlap much share prefixes and suffixes ---- */

/* The suffixes get 8 KB of the stack that the box leaves free. */
enum { TP_MAX_SUFFIXES = (8 << 10) / sizeof(tp_row_states) };

/* These are the windows from number `first` on. Tap indices count from the start of that one. */
struct tp_sequence {
    const tp_box_rows *rows;
    const tp_bounds *of;
    tp_dim first;
};

TP_FN tp_dim tp_sequence_start(const tp_sequence *windows, int i) {
    return windows->of[i].first;
}

TP_FN tp_dim tp_sequence_end(const tp_sequence *windows, int i) {
    return windows->of[i].first + windows->of[i].count;
}

TP_FN tp_row_states tp_sequence_input(const tp_args *a, const tp_sequence *windows, tp_dim at) {
    tp_row_states terms = {0};
    TP_EACH_ROW(g)
    tp_write_state(a, terms.of[g], 0, tp_tap_of(a, windows->rows, g, at, at - windows->of->first));
    return terms;
}

TP_FN tp_row_states tp_sequence_merge(const tp_args *a, const tp_sequence *windows,
                                      tp_row_states earlier, tp_row_states later) {
    (void)windows;
    TP_EACH_ROW(g)
    tp_write_state(a, earlier.of[g], 0,
                   tp_merge_in_order(a, tp_read_state(a, earlier.of[g], 0),
                                     tp_read_state(a, later.of[g], 0), 1));
    return earlier;
}

TP_FN void tp_sequence_output(const tp_args *a, const tp_sequence *windows, int i,
                              tp_row_states result) {
    const tp_box_rows *rows = windows->rows;
    const tp_dim shift = windows->of[i].tap + windows->of->first - windows->of[i].first;
    TP_EACH_ROW(g)
    tp_write_state(a, rows->results, (windows->first + i) * rows->result_step + g,
                   tp_offset_argmax(a, tp_read_state(a, result.of[g], 0),
                                    tp_ramp((tp_u64)shift * rows->tap_stride, 0)));
}

/* Takes the windows in blocks, each with as many as still have an input in common. */
TP_FN void tp_reduce_in_blocks(const tp_args *a, const tp_box_rows *rows,
                               const tp_axis_bounds *bounds) {
    for (tp_dim first = 0, count; first < bounds->count; first += count) {
        const tp_bounds *window = &bounds->of[first];
        count = 1;
        if (TP_RARELY(window->count == 0)) {
            TP_EACH_ROW(g)
            tp_write_state(a, rows->results, first * rows->result_step + g, tp_init(a));
            continue;
        }
        const tp_sequence windows = {rows, window, first};
        const tp_dim pivot = tp_sequence_end(&windows, 0);
        const tp_dim most = tp_min_dim(bounds->count - first, TP_MAX_SUFFIXES);
        while (count < most && window[count].first < pivot && window[count].count > 0)
            count++;
        const tp_dim start = window[count - 1].first;
        tp_row_states middle = tp_sequence_input(a, &windows, pivot - 1), suffixes[TP_MAX_SUFFIXES];
        for (tp_dim at = pivot - 2; at >= start; at--)
            middle = tp_sequence_merge(a, &windows, tp_sequence_input(a, &windows, at), middle);
        tp_reduce_by_prefix_suffix(a, &windows, (int)count, middle, suffixes);
    }
}

/* ---- A whole box ---- */

/* Reduces `count` rows of `length` states. If the last group of rows is not full, it repeats the
 * last row. That group goes first, so that the other groups overwrite its surplus results. */
TP_FN void tp_reduce_box_rows(const tp_args *a, const tp_axis_bounds *bounds, tp_pack *buffer,
                              tp_dim count, tp_dim length, tp_pack *results) {
    tp_box_rows rows = {.result_step = count, .tap_stride = bounds->tap_stride};
    for (tp_dim first = (count - 1) & -TP_ROWS_AT_ONCE; first >= 0; first -= TP_ROWS_AT_ONCE) {
        rows.results = results + first * tp_packs_in_state(a);
        TP_EACH_ROW(g)
        rows.inputs[g] = buffer + tp_min_dim(first + g, count - 1) * length * tp_packs_in_state(a);
        if (bounds->by_prefix_suffix)
            tp_reduce_in_blocks(a, &rows, bounds);
        else
            tp_reduce_directly(a, &rows, bounds);
    }
}

/* Reduces W, then H, then D, from each buffer into the other. Returns the one with the results. */
TP_FN tp_pack *tp_reduce_box(const tp_args *a, const tp_box *inputs, const tp_axis_bounds *bounds,
                             tp_pack *from, tp_pack *to) {
    tp_dim size[3] = {inputs->size[TP_D], inputs->size[TP_H], inputs->size[TP_W]};
    const int last = a->reduced_axes == 3 ? 0 : a->reduced_axes == 2 ? 1 : 2;
    _Pragma("GCC unroll 1") for (int i = 2; i >= last; i--) {
        const tp_dim rows = size[(i + 1) % 3] * size[(i + 2) % 3];
        tp_reduce_box_rows(a, &bounds[i], from, rows, size[i], to);
        size[i] = bounds[i].count;
        tp_pack *results = to;
        to = from;
        from = results;
    }
    return from;
}
