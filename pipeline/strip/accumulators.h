/* The output rows that a thread has begun and not yet stored. Their indices are constants, so they
 * compile to registers. */
#pragma once
#include "tile/cpu/band_rows.h"

enum { TP_ACCUMULATOR_ROWS = (TP_HALO_STEPS + 1) * TP_STEP_OUTPUT_ROWS };

typedef tp_state tp_accumulators[TP_ACCUMULATOR_ROWS][TP_COLUMNS];

/* Drops the first `rows` rows, moves the others up, and clears as many at the end. */
TP_FN void tp_shift_accumulators(const tp_args *a, tp_accumulators accumulators, int rows) {
    TP_UNROLL
    for (int i = 0; i < TP_ACCUMULATOR_ROWS * TP_COLUMNS; i++) {
        const int row = i / TP_COLUMNS, column = i % TP_COLUMNS;
        accumulators[row][column] = row + rows < TP_ACCUMULATOR_ROWS
                                        ? accumulators[(row + rows) % TP_ACCUMULATOR_ROWS][column]
                                        : tp_init(a);
    }
}
