/* Rolling forward: a step takes a stride's worth of input rows, reduces each along W once, merges
 * that into every window that is still open, and stores the one that it completes. */
#pragma once
#include "pipeline/roll/pending.h"

/* Joins a state with one further along H or W. Depths are mixed first, since columns share that
 * work, so the further one's tap may be earlier. */
TP_FN tp_state tp_join(const tp_args *a, tp_state state, tp_state further, int inside) {
    return TP_LENGTH_D > 1 ? tp_merge(a, state, further) : tp_take_after(a, state, further, inside);
}

TP_FN tp_state tp_reduce_across(const tp_args *a, const tp_state *terms, int column,
                                tp_dim depth_tap, int inside) {
    const tp_ints argmax = tp_tap_index(a, TP_D, depth_tap);
    tp_state state = tp_offset_argmax(a, terms[column * TP_STRIDE_W], argmax);
    TP_UNROLL
    for (int tap = 1; tap < TP_LENGTH_W; tap++) {
        const tp_state term = tp_offset_argmax(a, terms[column * TP_STRIDE_W + tap * TP_DILATION_W],
                                               tp_add_wrapping(argmax, tp_tap_index(a, TP_W, tap)));
        state = tp_join(a, state, term, inside);
    }
    return state;
}

/* Merges a column of row `taken` of a step into each pending window that has the row. */
TP_FN void tp_take_down(const tp_args *a, tp_pending pending, int taken, int column,
                        tp_state across) {
    TP_UNROLL
    for (int row = 0; row < TP_ROWS_PENDING; row++) {
        const int tap = tp_tap_down(TP_REACH_H + taken - (row + 1) * TP_STRIDE_H);
        const tp_state term = tp_offset_argmax(a, across, tp_tap_index(a, TP_H, tap));
        if (tap >= 0)
            pending[row][column] =
                tap == 0 ? term : tp_join(a, pending[row][column], term, !TP_PADDED);
    }
}

TP_FN void tp_take_row(const tp_args *a, const tp_band *band, const tp_columns *columns, tp_dim row,
                       int taken, tp_pending pending) {
    tp_state terms[TP_INPUT_COLUMNS];
    if (!TP_RARELY(band->depth.count == 0)) {
        tp_load_row(a, band, columns, row, 0, TP_LENGTH_D, terms);
        TP_UNROLL
        for (int column = 0; column < TP_COLUMNS; column++)
            tp_take_down(a, pending, taken, column,
                         tp_reduce_across(a, terms, column, band->depth.tap,
                                          !TP_PADDED || columns->edge == TP_INTERIOR));
    }
}

TP_FN void tp_roll(const tp_args *a, const tp_band *band, const tp_columns *columns) {
    tp_pending pending;
    tp_advance(a, pending, TP_ROWS_PENDING);
    for (tp_dim step = band->first_step - (TP_STEPS_PENDING - 1); step < band->end_step; step++) {
        if (TP_PREFETCHES && a->batch >= a->prefetching_batch)
            tp_look_ahead(a, band, step);
        TP_UNROLL
        for (int taken = 0; taken < TP_STRIDE_H; taken++) {
            const tp_dim row = tp_first_row_taken(a, step) + taken;
            if (tp_has_input_row(band, row))
                tp_take_row(a, band, columns, row, taken, pending);
        }
        if (tp_has_output_row(a, band, step, step))
            tp_store_row(a, tp_moved(band->output, TP_H, step), columns, pending[0]);
        tp_advance(a, pending, 1);
    }
}
