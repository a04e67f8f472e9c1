/* strip: packs along C, for channels last. A thread's columns are a strip of neighbouring pixels,
 * so the taps that they share are loaded once. */
#pragma once
#include "pipeline/roll/kernel.h"
#include "tile/cpu/band_by_channels.h"

/* The next strip of each row, pack after pack. */
TP_FN void tp_look_ahead(const tp_args *a, const tp_band *band, tp_dim step) {
    tp_coord input = band->input, output = band->output;
    enum { TP_ADVANCE = TP_BACKWARD ? TP_COLUMNS / TP_STRIDE_W : TP_COLUMNS * TP_STRIDE_W };
    const tp_offset channel = output.at[TP_C];
    input = tp_moved(input, TP_W, TP_INPUT_COLUMNS);
    output = tp_moved(tp_moved(output, TP_W, TP_COLUMNS), TP_H, tp_first_row_pending(a, step));
    TP_UNROLL
    for (int row = 0; row < TP_ROWS_TAKEN; row++)
        for (tp_dim d = 0; d < band->depth.count && d < TP_LENGTH_D; d++)
            tp_prefetch_inputs(a,
                               tp_moved(tp_moved(input, TP_H, tp_first_row_taken(a, step) + row),
                                        TP_D, d * band->depth.step),
                               channel * (TP_ADVANCE - 1) + a->lookahead, TP_ADVANCE * TP_WIDTH);
    TP_UNROLL
    for (int row = 0; row < TP_ROWS_FINISHED; row++)
        if (step >= band->first_step)
            tp_prefetch_outputs(a, tp_moved(output, TP_H, row),
                                channel * (TP_COLUMNS - 1) + a->lookahead, TP_COLUMNS * TP_WIDTH);
}

#include TP_ENTRY
