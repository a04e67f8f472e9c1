/* rows: packs along W, for channels first. Each lane has its own window. */
#pragma once
#include "pipeline/roll/kernel.h"
#include "tile/view/band_by_columns.h"

/* The next band, column after column. */
TP_FN void tp_look_ahead(const tp_args *a, const tp_band *band, tp_coord step) {
    tp_spot source = band->source, dest = band->dest;
    enum {
        TP_TAKEN = TP_ROWS_TAKEN * TP_SOURCE_LANE_STEP * TP_WIDTH,
        TP_FINISHED = TP_ROWS_FINISHED * TP_UNIT_COLUMNS
    };
    const tp_coord column = tp_divide_up(dest.at[TP_W], tp_constant(TP_UNIT_COLUMNS));
    const tp_coord done = column * (band->end_step - band->first_step) - band->first_step;
    source.at[TP_W] = dest.at[TP_W] = 0;
    source.at[TP_H] = tp_first_row_taken(a, band->end_step);
    dest.at[TP_H] = tp_first_row_pending(a, band->end_step);
    for (tp_coord d = 0; d < band->depth.count && d < TP_LENGTH_D; d++)
        tp_prefetch_sources(a, tp_moved(source, TP_D, d * band->depth.step),
                            done * TP_TAKEN + a->lookahead + step * TP_TAKEN, TP_TAKEN);
    tp_prefetch_dests(a, dest, done * TP_FINISHED + a->lookahead + step * TP_FINISHED, TP_FINISHED);
}

#include TP_ENTRY
