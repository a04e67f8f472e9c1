/* A CPU cannot guess where a box lies. So in channels last, while forward works on one row of bins,
 * it prefetches the part of x that the next row reads. */
#pragma once

#include "pipeline/roi/tables.h"
#include "tile/prefetch.h"

typedef struct tp_next_rows {
    tp_dim box;
    tp_coord image; /* at the work item's first channel */
    tp_roi_bin down;
} tp_next_rows;

/* The row of bins after `bin`'s, which may be the first of the next box. */
TP_FN tp_next_rows tp_rows_after(const tp_args *a, tp_coord bin) {
    const int is_last = bin.at[TP_H] + 1 == tp_bins_on(a, TP_H);
    const tp_dim box = tp_min_dim(bin.at[TP_N] + is_last, (tp_dim)a->count - 1);
    const tp_next_rows next = {box,
                               tp_coord_at(tp_side_of(a, box, TP_H).image, bin.at[TP_C], 0, 0, 0),
                               tp_bin_of(a, box, TP_H, is_last ? 0 : bin.at[TP_H] + 1)};
    return next;
}

/* Asks for one bin's columns, without those that the bin before it has asked for. */
TP_FN void tp_prefetch_bin(const tp_args *a, const tp_next_rows *next, tp_dim number) {
    const tp_roi_bin across = tp_bin_of(a, next->box, TP_W, number);
    const tp_dim done = number ? tp_bin_of(a, next->box, TP_W, number - 1).end : 0;
    for (int column = 0; column < across.taps; column++) {
        const tp_dim w = (tp_dim)tp_tap_of(a, next->box, across, column).position;
        for (int row = 0; row < next->down.taps && w >= done; row++) {
            const tp_dim h = (tp_dim)tp_tap_of(a, next->box, next->down, row).position;
            tp_prefetch(a, TP_INPUT, tp_moved(tp_moved(next->image, TP_W, w), TP_H, h), 0,
                        TP_GROUP * TP_WIDTH);
        }
    }
}
