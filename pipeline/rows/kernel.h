/* rows: packs along W, for channels first. Each lane has its own window. */
#pragma once
#include "pipeline/roll/kernel.h"
#include "tile/cpu/band_by_columns.h"

/* The next band, column after column. */
TP_FN void tp_look_ahead(const tp_args *a, const tp_band *band, tp_dim step) {
    tp_coord input = band->input, output = band->output;
    enum {
        TP_TAKEN = TP_ROWS_TAKEN * TP_INPUT_LANE_STEP * TP_WIDTH,
        TP_FINISHED = TP_ROWS_FINISHED * TP_ITEM_COLUMNS
    };
    const tp_dim column = tp_divide_up(output.at[TP_W], tp_constant(TP_ITEM_COLUMNS));
    const tp_dim done = column * (band->end_step - band->first_step) - band->first_step;
    input.at[TP_W] = output.at[TP_W] = 0;
    input.at[TP_H] = tp_first_row_taken(a, band->end_step);
    output.at[TP_H] = tp_first_row_pending(a, band->end_step);
    for (tp_dim d = 0; d < band->depth.count && d < TP_LENGTH_D; d++)
        tp_prefetch_inputs(a, tp_moved(input, TP_D, d * band->depth.step),
                           done * TP_TAKEN + a->lookahead + step * TP_TAKEN, TP_TAKEN);
    tp_prefetch_outputs(a, output, done * TP_FINISHED + a->lookahead + step * TP_FINISHED,
                        TP_FINISHED);
}

#include TP_ENTRY
