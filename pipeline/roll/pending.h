/* The output rows that a rolling thread has begun and not finished. */
#pragma once
#include "tile/cpu/band.h"

enum { TP_ROWS_PENDING = TP_STEPS_PENDING * TP_ROWS_FINISHED };

typedef tp_state tp_pending[TP_ROWS_PENDING][TP_COLUMNS];

/* Drops the first rows, and begins as many at the end. */
TP_FN void tp_advance(const tp_args *a, tp_pending pending, int rows) {
    TP_UNROLL
    for (int i = 0; i < TP_ROWS_PENDING * TP_COLUMNS; i++) {
        const int from = i / TP_COLUMNS + rows;
        pending[i / TP_COLUMNS][i % TP_COLUMNS] =
            from < TP_ROWS_PENDING ? pending[from % TP_ROWS_PENDING][i % TP_COLUMNS] : tp_init(a);
    }
}

/* The tap that lies `distance` rows into a window, or -1. */
TP_FN int tp_tap_down(int distance) {
    return distance >= 0 && distance < TP_REACH_H && distance % TP_DILATION_H == 0
               ? distance / TP_DILATION_H
               : -1;
}

/* Rolling down a column defeats a CPU's own prefetcher. So each step asks for as much memory as it
 * uses, from what the next work items will use, in the order in which that lies. */
TP_FN void tp_look_ahead(const tp_args *a, const tp_band *band, tp_dim step);
