/* Finds a box's records in the workspace. These are its window map: where other pipelines work
 * out a window's taps, this one looks them up. */
#pragma once

#include "pipeline/roi/records.h"
#include "tile/coord.h"

typedef struct tp_roi_tap {
    tp_int position;
    tp_real weight;
} tp_roi_tap;

TP_FN tp_dim tp_positions_on(const tp_args *a, int axis) {
    return tp_pass_window(a, axis).x_extent.value;
}

TP_FN tp_dim tp_bins_on(const tp_args *a, int axis) {
    return tp_pass_window(a, axis).y_extent.value;
}

/* The sides of all boxes come first. */
TP_FN tp_roi_side *tp_side_address(const tp_args *a, tp_dim box, int axis) {
    return (tp_roi_side *)tp_view_of(a, TP_SAVED)->base + 2 * (tp_i64)box + (axis - TP_H);
}

/* After them, each box has its bins along H, its bins along W, and its taps. */
TP_FN char *tp_table_address(const tp_args *a, tp_dim box) {
    return (char *)tp_view_of(a, TP_SAVED)->base + a->sides_bytes + box * a->table_bytes;
}

TP_FN tp_roi_bin *tp_bin_address(const tp_args *a, tp_dim box, int axis, tp_dim bin) {
    return (tp_roi_bin *)tp_table_address(a, box) + (axis == TP_W ? tp_bins_on(a, TP_H) : 0) + bin;
}

TP_FN tp_roi_tap *tp_tap_address(const tp_args *a, tp_dim box, tp_dim tap) {
    return (tp_roi_tap *)tp_bin_address(a, box, TP_W, tp_bins_on(a, TP_W)) + tap;
}

/* Last come backward's sets of boxes: for each row of tiles, each column of them and each image. */
TP_FN tp_u64 *tp_set_address(const tp_args *a, int axis, tp_dim number) {
    const tp_i64 before = (axis != TP_H ? a->tile_rows : 0) + (axis == TP_N ? a->tile_columns : 0);
    return (tp_u64 *)((char *)tp_view_of(a, TP_SAVED)->base + a->sets_offset) +
           (before + number) * a->set_words;
}

TP_FN tp_u64 tp_word_of_set(const tp_args *a, int axis, tp_dim number, tp_dim word) {
    const tp_u64 *bits = tp_set_address(a, axis, number) + word;
    tp_trace(bits, (int)sizeof *bits, 0);
    return *bits;
}

TP_FN tp_roi_side tp_side_of(const tp_args *a, tp_dim box, int axis) {
    const tp_roi_side *side = tp_side_address(a, box, axis);
    tp_trace(side, (int)sizeof *side, 0);
    return *side;
}

TP_FN tp_roi_bin tp_bin_of(const tp_args *a, tp_dim box, int axis, tp_dim number) {
    const tp_roi_bin *bin = tp_bin_address(a, box, axis, number);
    tp_trace(bin, (int)sizeof *bin, 0);
    return *bin;
}

#define tp_is_roi_pool(a) tp_has(a, TP_SELECTS)

/* A bin's taps are in the order of their positions. */
TP_FN tp_roi_tap tp_tap_of(const tp_args *a, tp_dim box, tp_roi_bin bin, int number) {
    if (tp_is_roi_pool(a)) {
        const tp_roi_tap plain = {bin.first + number, 1};
        return plain;
    }
    const tp_roi_tap *tap = tp_tap_address(a, box, bin.first_tap + number);
    tp_trace(tap, (int)sizeof *tap, 0);
    return *tap;
}
