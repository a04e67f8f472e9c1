/* strip and rows: small sliding windows on a CPU.
 *
 * A thread owns a few output columns and goes down a band of rows, one stride at each step. It
 * loads each input row once, reduces it along W, and merges the result into an accumulator for each
 * window that covers the row. Here is a 3x3 window at stride 1, with two columns:
 *
 *                  inputs      along W     accumulators
 *     row r - 2    . . . .
 *     row r - 1    . . . .               +--> [r - 2] is complete: store it
 *     row r        a b c d --> abc bcd --+--> [r - 1]
 *                                        +--> [r]     begins here
 *
 * Each letter is a pack. In `strip` its lanes are channels, and in `rows` they are neighbouring
 * windows along W. Only the tile layer knows which (tile/cpu/band_rows.h). */
#pragma once
#include "pipeline/strip/accumulators.h"

#if TP_BACKWARD
#include "pipeline/strip/backward.h"
#else
#include "pipeline/strip/forward.h"
#endif

TP_FN void tp_reduce_band(const tp_args *a, const tp_band *band, const tp_columns *columns) {
    tp_accumulators accumulators;
    tp_shift_accumulators(a, accumulators, TP_ACCUMULATOR_ROWS); /* clears them all */
    for (tp_dim step = band->first_step - TP_HALO_STEPS; step < band->end_step; step++) {
        if (TP_PREFETCHES && a->batch >= a->prefetching_batch)
            tp_prefetch_ahead(a, band, step);
        tp_accumulate_step(a, band, columns, step, accumulators);
        tp_store_step(a, band, columns, step, accumulators);
        tp_shift_accumulators(a, accumulators, TP_STEP_OUTPUT_ROWS);
    }
}

/* Where the lanes are channels, a work item goes down its band once for each of TP_GROUP packs. */
TP_FN void tp_reduce_group(const tp_args *a, tp_band *band, int edge) {
    const tp_columns columns = tp_columns_of(a, band, edge);
    tp_dim channel = band->output.at[TP_C];
    int packs = 0;
    do {
        if (!TP_LANES_ALONG_W)
            tp_move_band_to_channel(a, band, channel);
        tp_reduce_band(a, band, &columns);
        channel += TP_WIDTH;
    } while (++packs < TP_GROUP && channel < tp_output_extent(a, TP_C));
}

/* The edge is a constant in each call, so the loop is compiled once for each kind of edge. */
TP_FN void tp_work(const tp_args *a, tp_coord item) {
    tp_band band;
    tp_place_band(a, item, &band);
    const int edge = tp_edge_of(a, band.input, band.output);
    if (edge == TP_INTERIOR) {
        tp_reduce_group(a, &band, TP_INTERIOR);
        return;
    }
    band.input.may_overread = tp_band_may_overread(a, &band);
    if (tp_moves_whole_packs(&band, edge))
        tp_reduce_group(a, &band, TP_EDGE);
    else
        tp_reduce_group(a, &band, TP_PARTIAL);
}

#include TP_ENTRY
