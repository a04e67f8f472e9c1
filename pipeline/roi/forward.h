/* Forward: a work item pools some channels of one box. A CPU's has all the bins. A GPU's has a row
 * of them in channels last, and else one, so that neighbouring threads store neighbours. */
#pragma once

#include "pipeline/roi/kept_columns.h"
#include "pipeline/roi/next_rows.h"
#include "pipeline/roi/results.h"

#if !TP_BACKWARD

/* Gives a total for each pack. That of an empty bin is 0, with the index -1. */
TP_FN void tp_reduce_bin(const tp_args *a, const tp_roi_rows *rows, tp_roi_bin across,
                         tp_roi_channels channels, tp_kept_columns *kept, tp_partial *totals) {
    const int taps = rows->bin.taps ? across.taps : 0;
    TP_UNROLL
    for (int i = 0; i < channels.packs; i++) {
        totals[i] = tp_empty_partial(a);
        totals[i].value = taps ? totals[i].value : tp_splat(0);
    }
    for (int number = 0; number < taps; number++) {
        const tp_roi_tap tap = tp_tap_of(a, rows->box, across, number);
        tp_partial column[TP_GROUP];
        tp_get_column(a, rows, channels, (tp_dim)tap.position, kept, column);
        TP_UNROLL
        for (int i = 0; i < channels.packs; i++)
            totals[i] = tp_with_column(a, totals[i], column[i], tap);
    }
}

TP_FN tp_dim tp_end_of_bins(const tp_args *a, tp_coord first, int axis) {
    return TP_UNTILED_AXES >> axis & 1 ? tp_bins_on(a, axis) : first.at[axis] + 1;
}

/* Pools the work item's bins, from the one at `first` on. */
TP_FN void tp_pool_bins(const tp_args *a, tp_coord first, int packs, int is_whole) {
    const tp_dim box = first.at[TP_N];
    /* A bad box has only empty bins, so its image is never read. */
    tp_roi_channels channels = {
        tp_coord_at(tp_side_of(a, box, TP_H).image, first.at[TP_C], 0, 0, 0), packs, is_whole};
    channels.first.end = first.end;
    tp_kept_columns kept;
    tp_held_bins held;
    for (tp_dim h = first.at[TP_H]; h < tp_end_of_bins(a, first, TP_H); h++) {
        const tp_roi_rows rows = tp_rows_of(a, box, tp_bin_of(a, box, TP_H, h));
        tp_next_rows next = {box, channels.first, {0, 0, 0, 0}};
        if (TP_PREFETCHES && is_whole)
            next = tp_rows_after(a, tp_moved_to(first, TP_H, h));
        tp_forget_columns(&kept);
        for (tp_dim w = first.at[TP_W]; w < tp_end_of_bins(a, first, TP_W); w++) {
            if (TP_PREFETCHES && is_whole)
                tp_prefetch_bin(a, &next, w);
            tp_partial totals[TP_GROUP];
            tp_reduce_bin(a, &rows, tp_bin_of(a, box, TP_W, w), channels, &kept, totals);
            tp_store_bin(a, tp_moved_to(tp_moved_to(first, TP_H, h), TP_W, w), packs, totals,
                         &held);
        }
    }
}

/* A CPU takes some channels through all the boxes before the next, so that their part of x stays in
 * its cache. */
TP_FN tp_coord tp_with_boxes_innermost(const tp_args *a, tp_coord item) {
    const tp_i64 number = item.at[TP_N] * a->item_count[TP_C].value + item.at[TP_C];
    item.at[TP_N] = (tp_dim)(number % a->count);
    item.at[TP_C] = (tp_dim)(number / a->count);
    return item;
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    tp_coord first = TP_ON_CPU ? tp_with_boxes_innermost(a, item) : item;
    first.at[TP_C] *= TP_GROUP * TP_WIDTH;
    const tp_dim channels = (tp_dim)a->channels, end = first.at[TP_C] + TP_GROUP * TP_WIDTH;
    const int is_narrow = TP_ALONG_W && tp_positions_on(a, TP_W) < TP_WIDTH;
    if (!TP_TAILS || (!TP_GENERIC && end <= channels && !is_narrow)) {
        tp_pool_bins(a, first, TP_GROUP, 1);
        return;
    }
    for (; first.at[TP_C] < tp_min_dim(end, channels); first.at[TP_C] += TP_WIDTH)
        tp_pool_bins(a, tp_with_tail(first, channels), 1, 0);
}

#endif
