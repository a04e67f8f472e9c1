/* Rolling backward: a step takes one row of dy, adds it to every row of dx that its windows cover,
 * and stores the stride's worth of rows that no later window reaches. */
#pragma once
#include "pipeline/roll/pending.h"

/* What the windows of a row have for one column of `output`. `argmax` holds the other axes' taps.
 */
TP_FN tp_state tp_gather_across(const tp_args *a, const tp_state *terms, tp_coord output,
                                int column, tp_ints argmax) {
    tp_state sum = tp_init(a);
    int started = 0;
    TP_UNROLL
    for (int tap = 0; tap < TP_LENGTH_W; tap++) {
        const int start = TP_LEAD * TP_STRIDE_W + column + TP_PHASE - tap * TP_DILATION_W;
        if (start < 0 || start % TP_STRIDE_W != 0)
            continue;
        const tp_state term = terms[start / TP_STRIDE_W];
        const tp_ints own = tp_add_wrapping(argmax, tp_tap_index(a, TP_W, tap));
        const tp_coord coord = tp_moved(output, TP_W, column);
        sum = started ? tp_gather(a, sum, term, own, coord, TP_OUTPUT_LANE_STEP)
                      : tp_through_tap(a, term, own, coord, TP_OUTPUT_LANE_STEP);
        started = 1;
    }
    return sum;
}

/* Adds a row of terms to the pending rows, which start at `output`. They all get the same sums,
 * unless each term has its own addressee. */
TP_FN void tp_give_row(const tp_args *a, const tp_state *terms, tp_dim depth_tap, tp_coord output,
                       tp_pending pending) {
    const tp_ints depth_tap_index = tp_tap_index(a, TP_D, depth_tap);
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++) {
        tp_state sum = tp_gather_across(a, terms, output, column, depth_tap_index);
        TP_UNROLL
        for (int row = 0; row < TP_ROWS_PENDING; row++) {
            const int tap = tp_tap_down(row);
            if (tap < 0)
                continue;
            if (tp_scatters(a))
                sum =
                    tp_gather_across(a, terms, tp_moved(output, TP_H, row), column,
                                     tp_add_wrapping(depth_tap_index, tp_tap_index(a, TP_H, tap)));
            /* Scattered terms come once for each depth. */
            const int is_first =
                row >= TP_ROWS_PENDING - TP_STRIDE_H && (TP_LENGTH_D == 1 || !tp_scatters(a));
            pending[row][column] = is_first ? sum : tp_merge(a, pending[row][column], sum);
        }
    }
}

TP_FN void tp_take_row(const tp_args *a, const tp_band *band, const tp_columns *columns, tp_dim row,
                       tp_coord output, tp_pending pending) {
    tp_state terms[TP_INPUT_COLUMNS];
    if (tp_scatters(a)) {
        for (tp_dim d = 0; d < band->depth.count && d < TP_LENGTH_D; d++) {
            tp_load_row(a, band, columns, row, d, 1, terms);
            tp_give_row(a, terms, band->depth.tap + d * band->depth.tap_step, output, pending);
        }
    } else if (!TP_RARELY(band->depth.count == 0)) {
        tp_load_row(a, band, columns, row, 0, TP_LENGTH_D, terms);
        tp_give_row(a, terms, band->depth.tap, output, pending);
    }
}

TP_FN void tp_roll(const tp_args *a, const tp_band *band, const tp_columns *columns) {
    tp_pending pending;
    tp_advance(a, pending, TP_ROWS_PENDING);
    for (tp_dim step = band->first_step - (TP_STEPS_PENDING - 1); step < band->end_step; step++) {
        const tp_coord output = tp_moved(band->output, TP_H, tp_first_row_pending(a, step));
        if (TP_PREFETCHES && a->batch >= a->prefetching_batch)
            tp_look_ahead(a, band, step);
        if (tp_has_input_row(band, step))
            tp_take_row(a, band, columns, step, output, pending);
        TP_UNROLL
        for (int row = 0; row < TP_STRIDE_H; row++)
            if (tp_has_output_row(a, band, step, output.at[TP_H] + row))
                tp_store_row(a, tp_moved(output, TP_H, row), columns, pending[row]);
        tp_advance(a, pending, TP_STRIDE_H);
    }
}
