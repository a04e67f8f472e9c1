/* In the backward direction, a step loads one row of dy and adds it to every row of dx that its
 * windows cover. That completes as many rows of dx as the stride. */
#pragma once
#include "pipeline/strip/accumulators.h"

/* Sums the terms of the windows in a row of dy that cover one column of dx, onto `earlier` unless
 * that is NULL. `outer_index` is the part of the tap index that D and H contribute. */
TP_FN tp_state tp_gather_along_w(const tp_args *a, const tp_state *terms, tp_coord output,
                                 int column, tp_ints outer_index, const tp_state *earlier) {
    const tp_coord coord = tp_moved(output, TP_W, column);
    tp_state sum = earlier ? *earlier : tp_init(a);
    int started = earlier != 0;
    TP_UNROLL
    for (int i = 0; i < TP_LENGTH_W; i++) {
        /* A sum begins with the first window, which has the last tap here, as `box` does. */
        const int tap = tp_replaces(a) ? i : TP_LENGTH_W - 1 - i;
        const int window = tp_window_with_tap_on(column, tap);
        if (window < 0)
            continue;
        const tp_ints tap_index = tp_add_wrapping(outer_index, tp_tap_index(a, TP_W, tap));
        sum = started ? tp_add_gradient_term(a, sum, terms[window], tap_index, coord,
                                             TP_OUTPUT_LANE_STEP)
                      : tp_apply_tap_index(a, terms[window], tap_index, coord, TP_OUTPUT_LANE_STEP);
        started = 1;
    }
    return sum;
}

/* Adds a row of terms to the accumulators, whose first row lies at `output`. All rows get the same
 * sums, except in the gradient of a selection, where each term goes to the element of its index. */
TP_FN void tp_add_to_rows(const tp_args *a, const tp_state *terms, tp_dim depth_tap,
                          tp_coord output, tp_accumulators accumulators) {
    const tp_ints depth_index = tp_tap_index(a, TP_D, depth_tap);
    const int is_only_depth = TP_LENGTH_D == 1 || !tp_scatters(a);
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++) {
        tp_state sum = tp_gather_along_w(a, terms, output, column, depth_index, 0);
        TP_UNROLL
        for (int row = 0; row < TP_ACCUMULATOR_ROWS; row++) {
            const int tap = tp_tap_at_row(row);
            if (tap < 0)
                continue;
            const int is_empty = is_only_depth && row >= TP_ACCUMULATOR_ROWS - TP_STRIDE_H;
            /* Scattered terms are added one window after another, again as `box` does. */
            const int goes_on = tp_scatters(a) && !tp_replaces(a) && !is_empty;
            tp_state *total = &accumulators[row][column];
            if (tp_scatters(a))
                sum = tp_gather_along_w(a, terms, tp_moved(output, TP_H, row), column,
                                        tp_add_wrapping(depth_index, tp_tap_index(a, TP_H, tap)),
                                        goes_on ? total : 0);
            *total = is_empty || goes_on ? sum : tp_merge(a, *total, sum);
        }
    }
}

/* Terms that are scattered by their indices cannot be summed along D first, so each depth is added
 * by itself. */
TP_FN void tp_accumulate_step(const tp_args *a, const tp_band *band, const tp_columns *columns,
                              tp_dim step, tp_accumulators accumulators) {
    const tp_coord output = tp_moved(band->output, TP_H, tp_first_output_row(a, step));
    const tp_dim row = tp_first_input_row(a, step);
    const tp_range depth = band->depth;
    tp_state terms[TP_INPUT_COLUMNS];
    if (!tp_has_input_row(band, row))
        return;
    if (tp_scatters(a)) {
        for (tp_dim d = 0; d < depth.count && d < TP_LENGTH_D; d++) {
            tp_load_band_row(a, band, columns, row, d, 1, terms);
            tp_add_to_rows(a, terms, depth.tap + d * depth.tap_step, output, accumulators);
        }
    } else if (!TP_RARELY(depth.count == 0)) {
        tp_load_band_row(a, band, columns, row, 0, TP_LENGTH_D, terms);
        tp_add_to_rows(a, terms, depth.tap, output, accumulators);
    }
}

TP_FN void tp_store_step(const tp_args *a, const tp_band *band, const tp_columns *columns,
                         tp_dim step, tp_accumulators accumulators) {
    const tp_coord output = tp_moved(band->output, TP_H, tp_first_output_row(a, step));
    TP_UNROLL
    for (int i = 0; i < TP_STEP_OUTPUT_ROWS; i++)
        if (tp_has_output_row(a, band, step, output.at[TP_H] + i))
            tp_store_band_row(a, tp_moved(output, TP_H, i), columns, accumulators[i]);
}
