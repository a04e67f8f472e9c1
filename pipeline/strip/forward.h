/* In the forward direction, a step loads as many rows of x as the stride and completes one of y. */
#pragma once
#include "pipeline/strip/accumulators.h"

/* Merges a state with one that lies further along H or W. A 3D window is reduced along D first,
 * since the columns share that work, so the further state may then hold the earlier tap. */
TP_FN tp_state tp_merge_next(const tp_args *a, tp_state state, tp_state next, int unpadded) {
    return TP_LENGTH_D > 1 ? tp_merge(a, state, next) : tp_merge_in_order(a, state, next, unpadded);
}

/* Reduces the taps that one output column has in a row of terms. */
TP_FN tp_state tp_reduce_along_w(const tp_args *a, const tp_state *terms, int column,
                                 tp_dim depth_tap, int unpadded) {
    const tp_state *window = terms + column * TP_STRIDE_W;
    const tp_ints depth_index = tp_tap_index(a, TP_D, depth_tap);
    tp_state state = tp_offset_argmax(a, window[0], depth_index);
    TP_UNROLL
    for (int tap = 1; tap < TP_LENGTH_W; tap++) {
        const tp_ints tap_index = tp_add_wrapping(depth_index, tp_tap_index(a, TP_W, tap));
        const tp_state term = tp_offset_argmax(a, window[tap * TP_DILATION_W], tap_index);
        state = tp_merge_next(a, state, term, unpadded);
    }
    return state;
}

/* Merges one column of a step's input row `i` into each window that covers that row. */
TP_FN void tp_merge_along_h(const tp_args *a, tp_accumulators accumulators, int i, int column,
                            tp_state reduced) {
    TP_UNROLL
    for (int row = 0; row < TP_ACCUMULATOR_ROWS; row++) {
        const int tap = tp_tap_on_input_row(i, row);
        const tp_state term = tp_offset_argmax(a, reduced, tp_tap_index(a, TP_H, tap));
        if (tap >= 0)
            accumulators[row][column] =
                tap == 0 ? term : tp_merge_next(a, accumulators[row][column], term, !TP_PADDED);
    }
}

TP_FN void tp_accumulate_row(const tp_args *a, const tp_band *band, const tp_columns *columns,
                             tp_dim step, int i, tp_accumulators accumulators) {
    const int unpadded = !TP_PADDED || columns->edge == TP_INTERIOR;
    tp_state terms[TP_INPUT_COLUMNS];
    if (TP_RARELY(band->depth.count == 0))
        return;
    tp_load_band_row(a, band, columns, tp_first_input_row(a, step) + i, 0, TP_LENGTH_D, terms);
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++)
        tp_merge_along_h(a, accumulators, i, column,
                         tp_reduce_along_w(a, terms, column, band->depth.tap, unpadded));
}

TP_FN void tp_accumulate_step(const tp_args *a, const tp_band *band, const tp_columns *columns,
                              tp_dim step, tp_accumulators accumulators) {
    TP_UNROLL
    for (int i = 0; i < TP_STEP_INPUT_ROWS; i++)
        if (tp_has_input_row(band, tp_first_input_row(a, step) + i))
            tp_accumulate_row(a, band, columns, step, i, accumulators);
}

/* This is not backward's loop with a count of one, since gcc would then misjudge the main loop as
 * cold and keep its variables in memory. */
TP_FN void tp_store_step(const tp_args *a, const tp_band *band, const tp_columns *columns,
                         tp_dim step, tp_accumulators accumulators) {
    if (tp_has_output_row(a, band, step, step))
        tp_store_band_row(a, tp_moved(band->output, TP_H, step), columns, accumulators[0]);
}
