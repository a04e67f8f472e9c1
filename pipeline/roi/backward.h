/* Backward: adds the boxes' gradients to a tile of dx. An element of dx gets its terms in the order
 * of the boxes and their bins, whatever the shape of the tile. */
#pragma once

#include "pipeline/roi/columns.h"
#include "pipeline/roi/gradients.h"
#include "pipeline/roi/scatter.h"

/* The bins of a box that reach into a tile. */
typedef struct tp_roi_overlap {
    tp_interval down, across;
} tp_roi_overlap;

TP_FN tp_interval tp_bins_over(const tp_args *a, tp_coord origin, tp_dim box, int axis) {
    tp_interval bins = {0, 0};
    for (int number = 0; number < tp_bins_on(a, axis); number++) {
        const tp_roi_bin bin = tp_bin_of(a, box, axis, number);
        const int meets = tp_meets_tile(origin, axis, bin.first, bin.end);
        bins.first = meets && !bins.end ? number : bins.first;
        bins.end = meets ? number + 1 : bins.end;
    }
    return bins;
}

TP_FN tp_roi_overlap tp_overlap_of(const tp_args *a, tp_coord origin, tp_dim box) {
    const tp_roi_overlap overlap = {tp_bins_over(a, origin, box, TP_H),
                                    tp_bins_over(a, origin, box, TP_W)};
    return overlap;
}

/* ---- RoI align: along W into one row, and then that row down H ---- */

TP_FN void tp_spread_across(const tp_args *a, tp_coord origin, tp_coord bin,
                            const tp_bin_gradients *given, tp_roi_row *row) {
    const tp_roi_bin across = tp_bin_of(a, bin.at[TP_N], TP_W, bin.at[TP_W]);
    tp_pack dy[TP_GROUP];
    TP_EACH_PACK(i) dy[i] = given->dy[i];
    for (int number = 0; number < across.taps; number++) {
        const tp_roi_tap tap = tp_tap_of(a, bin.at[TP_N], across, number);
        const tp_interval column =
            tp_in_tile(origin, TP_W, (tp_dim)tap.position, (tp_dim)tap.position + 1);
        TP_EACH_PLACE(w, column, TP_TILE_W) TP_EACH_PACK(i) row->at[w][i] += dy[i] * tap.weight;
    }
}

TP_FN void tp_spread_down(const tp_args *a, tp_coord origin, tp_dim box, tp_roi_bin down,
                          tp_interval columns, const tp_roi_row *row, tp_roi_sums *sums) {
    for (int number = 0; number < down.taps; number++) {
        const tp_roi_tap tap = tp_tap_of(a, box, down, number);
        const tp_interval place =
            tp_in_tile(origin, TP_H, (tp_dim)tap.position, (tp_dim)tap.position + 1);
        TP_EACH_PLACE(h, place, TP_TILE_H) {
            TP_EACH_PLACE(w, columns, TP_TILE_W)
            TP_EACH_PACK(i) sums->row[h].at[w][i] += row->at[w][i] * tap.weight;
        }
    }
}

TP_FN void tp_add_aligned_box(const tp_args *a, tp_coord origin, tp_dim box, tp_roi_overlap overlap,
                              tp_kept_bins *kept, tp_roi_sums *sums) {
    /* The row is 0 outside the box, and a GPU would gain nothing by testing for that. */
    tp_interval columns = {0, TP_TILE_W};
    if (TP_ON_CPU) {
        const tp_roi_side across = tp_side_of(a, box, TP_W);
        columns = tp_in_tile(origin, TP_W, across.first, across.end);
    }
    for (int h = overlap.down.first; h < overlap.down.end; h++) {
        tp_roi_row row;
        tp_clear_row(&row, columns);
        for (int w = overlap.across.first; w < overlap.across.end; w++) {
            const tp_coord bin = tp_coord_at(box, origin.at[TP_C], 0, h, w);
            tp_spread_across(a, origin, bin, tp_gradients_of(a, bin, kept), &row);
        }
        tp_spread_down(a, origin, box, tp_bin_of(a, box, TP_H, h), columns, &row, sums);
    }
}

/* ---- RoI pool ---- */

/* The indices that forward would give for one pack of a bin. */
TP_FN tp_ints tp_selected_indices(const tp_args *a, tp_dim image, tp_coord pack, tp_roi_bin down,
                                  tp_roi_bin across) {
    const tp_roi_rows rows = tp_rows_of(a, pack.at[TP_N], down);
    tp_roi_packs one = {tp_coord_at(image, pack.at[TP_C], 0, 0, 0), 1, 1, 0};
    one.first.end = pack.end;
    tp_partial total = tp_empty_partial(a), column;
    for (int number = 0; number < across.taps; number++) {
        const tp_roi_tap tap = tp_tap_of(a, rows.box, across, number);
        one.first = tp_moved_to(one.first, TP_W, (tp_dim)tap.position);
        tp_reduce_column(a, &rows, one, &column);
        total = tp_with_column(a, total, column, tap);
    }
    return total.index;
}

/* An index is only compared with those of its bin's positions, so a bad one has no effect. */
TP_FN void tp_add_pooled_bin(const tp_args *a, tp_coord origin, tp_coord bin,
                             const tp_bin_gradients *given, tp_roi_sums *sums) {
    const tp_roi_bin down = tp_bin_of(a, bin.at[TP_N], TP_H, bin.at[TP_H]);
    const tp_roi_bin across = tp_bin_of(a, bin.at[TP_N], TP_W, bin.at[TP_W]);
    const tp_interval rows = tp_in_tile(origin, TP_H, down.first, down.end);
    const tp_interval columns = tp_in_tile(origin, TP_W, across.first, across.end);
    const tp_interval packs = {0, tp_real_packs(a, origin)};
    tp_ints index[TP_GROUP];
    TP_EACH_PLACE(i, packs, TP_GROUP)
    index[i] = tp_scatters(a) ? given->index[i]
                              : tp_selected_indices(a, origin.at[TP_N], tp_pack_of_bin(a, bin, i),
                                                    down, across);
#if TP_ON_CPU
    if (tp_is_large_bin(rows, columns)) {
        TP_EACH_PLACE(i, packs, TP_GROUP)
        tp_scatter_pack(a, origin, rows, columns, i, index[i], given->dy[i], sums);
        return;
    }
#endif
    TP_EACH_PLACE(h, rows, TP_TILE_H) TP_EACH_PLACE(w, columns, TP_TILE_W) {
        const tp_ints own =
            tp_splat_int((origin.at[TP_H] + h) * tp_positions_on(a, TP_W) + origin.at[TP_W] + w);
        TP_EACH_PLACE(i, packs, TP_GROUP)
        sums->row[h].at[w][i] += tp_select(index[i] == own, given->dy[i], tp_splat(0));
    }
}

TP_FN void tp_add_box(const tp_args *a, tp_coord origin, tp_dim box, tp_roi_overlap overlap,
                      tp_roi_sums *sums) {
    tp_kept_bins kept;
    tp_forget_bins(&kept);
    if (!tp_is_roi_pool(a)) {
        tp_add_aligned_box(a, origin, box, overlap, &kept, sums);
        return;
    }
    for (int h = overlap.down.first; h < overlap.down.end; h++)
        for (int w = overlap.across.first; w < overlap.across.end; w++) {
            const tp_coord bin = tp_coord_at(box, origin.at[TP_C], 0, h, w);
            tp_add_pooled_bin(a, origin, bin, tp_gradients_of(a, bin, &kept), sums);
        }
}

TP_FN tp_coord tp_origin_of(tp_coord item) {
    return tp_coord_at(item.at[TP_N], item.at[TP_C] * TP_GROUP * TP_WIDTH, 0,
                       item.at[TP_H] * TP_TILE_H, item.at[TP_W] * TP_TILE_W);
}

TP_FN void tp_gather_tile(const tp_args *a, tp_coord origin) {
    tp_roi_sums sums;
    tp_clear_tile(&sums);
    for (tp_dim word = 0; word * TP_BOXES_IN_WORD < a->count; word++) {
        tp_u64 meets = tp_word_of_set(a, TP_N, origin.at[TP_N], word) &
                       tp_word_of_set(a, TP_H, origin.at[TP_H] / TP_TILE_H, word) &
                       tp_word_of_set(a, TP_W, origin.at[TP_W] / TP_TILE_W, word);
        for (tp_dim box = word * TP_BOXES_IN_WORD; meets; meets >>= 1, box++)
            if (meets & 1)
                tp_add_box(a, origin, box, tp_overlap_of(a, origin, box), &sums);
    }
    tp_store_roi_tile(a, origin, &sums);
}
