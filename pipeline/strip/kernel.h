/* strip: packs along C, for channels last. A thread's columns are a strip of neighbouring pixels,
 * so the taps that they share are loaded once. */
#pragma once
#include "pipeline/roll/kernel.h"
#include "tile/view/band_by_channels.h"

/* The next strip of each row, pack after pack. */
TP_FN void tp_look_ahead(const tp_args *a, const tp_band *band, tp_coord step) {
    tp_spot source = band->source, dest = band->dest;
    enum { TP_ADVANCE = TP_BACKWARD ? TP_COLUMNS / TP_STRIDE_W : TP_COLUMNS * TP_STRIDE_W };
    const tp_offset channel = dest.at[TP_C];
    source = tp_moved(source, TP_W, TP_SOURCE_COLUMNS);
    dest = tp_moved(tp_moved(dest, TP_W, TP_COLUMNS), TP_H, tp_first_row_pending(a, step));
    TP_UNROLL
    for (int row = 0; row < TP_ROWS_TAKEN; row++)
        for (tp_coord d = 0; d < band->depth.count && d < TP_LENGTH_D; d++)
            tp_prefetch_sources(a,
                                tp_moved(tp_moved(source, TP_H, tp_first_row_taken(a, step) + row),
                                         TP_D, d * band->depth.step),
                                channel * (TP_ADVANCE - 1) + a->lookahead, TP_ADVANCE * TP_WIDTH);
    TP_UNROLL
    for (int row = 0; row < TP_ROWS_FINISHED; row++)
        if (step >= band->first_step)
            tp_prefetch_dests(a, tp_moved(dest, TP_H, row),
                              channel * (TP_COLUMNS - 1) + a->lookahead, TP_COLUMNS * TP_WIDTH);
}

#include TP_ENTRY
