/* A bin is reduced down each of its columns, and then across those results. */
#pragma once

#include "pipeline/roi/tables.h"
#include "tile/index.h"

/* A weighted sum, or a maximum and its index. A column's index does not count the column yet. */
typedef struct tp_partial {
    tp_pack value;
    tp_ints index;
} tp_partial;

/* Backward comes here only to find indices. */
#define tp_finds_indices(a) (TP_BACKWARD || tp_gives_indices(a))

/* As in torchvision, a maximum starts from the lowest f32, and only a greater number replaces it.
 */
TP_FN tp_partial tp_empty_partial(const tp_args *a) {
    const tp_partial empty = {tp_splat(tp_is_roi_pool(a) ? -3.402823466e+38f : 0),
                              tp_splat_int(-1)};
    return (void)a, empty;
}

/* Keeps `kept` if either is NaN. */
TP_FN tp_pack tp_greater(tp_pack next, tp_pack kept) {
#ifdef TP_NATIVE_GREATER
    TP_NATIVE_GREATER(kept, next, kept);
    return kept;
#else
    return tp_select(next > kept, next, kept);
#endif
}

TP_FN tp_ints tp_index_where(tp_ints wins, tp_ints next, tp_ints kept) {
#ifdef TP_KEEP_AS_VECTOR
    TP_KEEP_AS_VECTOR(wins);
#endif
    return tp_select_int(wins, next, kept);
}

TP_FN tp_partial tp_with_row(const tp_args *a, tp_partial column, tp_pack x, tp_roi_tap row) {
    if (!tp_is_roi_pool(a)) {
        column.value += x * row.weight;
        return column;
    }
    if (tp_finds_indices(a))
        column.index = tp_index_where(
            x > column.value, tp_splat_int(row.position * tp_positions_on(a, TP_W)), column.index);
    column.value = tp_greater(x, column.value);
    return column;
}

TP_FN tp_partial tp_with_column(const tp_args *a, tp_partial total, tp_partial column,
                                tp_roi_tap tap) {
    if (!tp_is_roi_pool(a)) {
        total.value += column.value * tap.weight;
        return total;
    }
    if (tp_finds_indices(a)) {
        const tp_ints index = column.index + tap.position;
        const tp_ints wins_tie = (column.value == total.value) & (index < total.index);
        total.index = tp_index_where((column.value > total.value) | wins_tie, index, total.index);
    }
    total.value = tp_greater(column.value, total.value);
    return (void)a, total;
}

/* ---- Down a column ---- */

/* The rows of x that a row of bins reads. Most have so few that `leading` holds them all. */
typedef struct tp_roi_rows {
    tp_dim box;
    tp_roi_bin bin;
    tp_roi_tap leading[TP_IN_FLIGHT];
} tp_roi_rows;

TP_FN void tp_fetch_rows(const tp_args *a, const tp_roi_rows *rows, int first, tp_roi_tap *taps) {
    TP_UNROLL
    for (int i = 0; i < TP_IN_FLIGHT; i++)
        taps[i] =
            tp_tap_of(a, rows->box, rows->bin, (int)tp_min_dim(first + i, rows->bin.taps - 1));
}

TP_FN tp_roi_rows tp_rows_of(const tp_args *a, tp_dim box, tp_roi_bin bin) {
    tp_roi_rows rows = {box, bin, {{0, 0}}};
    if (bin.taps)
        tp_fetch_rows(a, &rows, 0, rows.leading);
    return rows;
}

/* The packs that are reduced side by side. They lie `step` channels apart, and those from `real` on
 * repeat the one before. */
typedef struct tp_roi_packs {
    tp_coord first;
    int count, real, step;
} tp_roi_packs;

TP_FN void tp_add_rows(const tp_args *a, tp_roi_packs packs, const tp_roi_tap *taps, int count,
                       tp_partial *columns) {
    TP_UNROLL
    for (int i = 0; i < packs.count; i++) {
        const tp_coord pack =
            tp_moved(packs.first, TP_C, tp_min_dim(i, packs.real - 1) * packs.step);
        tp_pack x[TP_IN_FLIGHT];
        TP_UNROLL
        for (int row = 0; row < count; row++)
            x[row] = tp_load(a, TP_BACKWARD ? TP_X : TP_INPUT,
                             tp_moved(pack, TP_H, (tp_dim)taps[row].position), tp_input_type(a));
        TP_UNROLL
        for (int row = 0; row < count; row++)
            columns[i] = tp_with_row(a, columns[i], x[row], taps[row]);
    }
}

/* Each number of rows has code of its own, so that a GPU issues their loads together. */
TP_FN void tp_reduce_column(const tp_args *a, const tp_roi_rows *rows, tp_roi_packs packs,
                            tp_partial *columns) {
    tp_roi_tap taps[TP_IN_FLIGHT];
    TP_UNROLL
    for (int i = 0; i < TP_IN_FLIGHT; i++)
        taps[i] = rows->leading[i];
    TP_UNROLL
    for (int i = 0; i < packs.count; i++)
        columns[i] = tp_empty_partial(a);
    for (int done = 0; done < rows->bin.taps; done += TP_IN_FLIGHT) {
        if (done > 0)
            tp_fetch_rows(a, rows, done, taps);
        TP_UNROLL
        for (int count = 1; count <= TP_IN_FLIGHT; count++)
            if (TP_IN_FLIGHT == 1 || count == tp_min_dim(rows->bin.taps - done, TP_IN_FLIGHT))
                tp_add_rows(a, packs, taps, count, columns);
    }
}
