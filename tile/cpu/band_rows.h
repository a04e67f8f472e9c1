/* Loads and stores the rows of a band. Padding comes back as the identity of the reduction, or
 * as its border.
 *
 * What depends on the axis of the lanes is in one of two files, which define the same functions:
 *
 *     tp_edge_of               says which kind of edge a band has
 *     tp_last_pack             gives the last pack that is loaded for a row
 *     tp_place_column          works out where an input column is read, and which lanes are padding
 *     tp_load_column           loads one input column of a row
 *     tp_store_band_row             stores all the output columns of a row
 *     tp_prefetch_ahead        prefetches for the work items that follow
 *
 * Going down a column defeats a CPU's own prefetcher. So each step prefetches as much memory as it
 * uses itself, in the order in which that memory lies. */
#pragma once
#include "tile/cpu/band.h"

#if TP_LANES_ALONG_W
#include "tile/cpu/band_along_w.h"
#else
#include "tile/cpu/band_along_c.h"
#endif

/* Returns true if all the band's inputs can be loaded as whole packs without leaving the tensor. */
TP_FN int tp_band_may_overread(const tp_args *a, const tp_band *band) {
    tp_coord high = tp_last_pack(a, band->input), low = TP_LANES_ALONG_W ? band->input : high;
    low.at[TP_H] = band->first_row;
    high.at[TP_D] = band->depth.first + (band->depth.count - 1) * band->depth.step;
    high.at[TP_H] = band->end_row - 1;
    if (tp_has_border(a) && (band->first_row < 0 || band->end_row > tp_input_extent(a, TP_H))) {
        low.at[TP_H] = 0; /* The rows of a border may read any row. */
        high.at[TP_H] = tp_input_extent(a, TP_H) - 1;
    }
    return tp_inputs_may_overread(a, low, high);
}

/* A pack along W reads the padding's lanes from memory, which may lie outside the tensor. */
TP_FN int tp_moves_whole_packs(const tp_band *band, int edge) {
    return edge != TP_PARTIAL && (!TP_LANES_ALONG_W || band->input.may_overread);
}

TP_FN tp_columns tp_columns_of(const tp_args *a, const tp_band *band, int edge) {
    tp_columns columns;
    columns.edge = edge;
    TP_UNROLL
    for (int column = 0; column < TP_INPUT_COLUMNS; column++)
        tp_place_column(a, band->input, column, &columns);
    TP_UNROLL
    for (int column = 0; column < TP_Y_COLUMNS; column++)
        columns.taps[column] = tp_counted_taps_at(
            a, tp_moved(TP_BACKWARD ? band->input : band->output, TP_W, column), TP_W);
    return columns;
}

TP_FN void tp_load_columns(const tp_args *a, tp_coord input, const tp_columns *columns,
                           tp_state *terms) {
    TP_UNROLL
    for (int column = 0; column < TP_INPUT_COLUMNS; column++) {
        if (TP_BACKWARD)
            input = tp_with_column_taps(input, columns->taps[column]);
        terms[column] = tp_load_column(a, input, column, columns);
    }
}

/* Loads an input row at up to `depths` of the band's depths, and reduces it along D. The depth
 * `first` must exist, and the tap indices count from it. */
TP_FN void tp_load_band_row(const tp_args *a, const tp_band *band, const tp_columns *columns,
                            tp_dim row, tp_dim first, int depths, tp_state *terms) {
    const tp_window down = tp_pass_window(a, TP_H);
    const tp_dim source = tp_border_repeats_x(a) ? tp_source_of(a, down, TP_H, row) : row;
    const tp_coord input =
        tp_moved(tp_moved(band->input, TP_H, source), TP_D, first * band->depth.step);
    if (tp_border(a) == TP_BORDER_CONSTANT && TP_RARELY(!tp_is_inside(down, row))) {
        TP_UNROLL
        for (int column = 0; column < TP_INPUT_COLUMNS; column++)
            terms[column] = tp_constant_term(a);
    } else {
        tp_load_columns(a, input, columns, terms);
    }
    TP_UNROLL
    for (int d = 1; d < depths; d++) {
        if (TP_RARELY(d >= band->depth.count))
            break;
        tp_state deeper[TP_INPUT_COLUMNS];
        tp_load_columns(a, tp_moved(input, TP_D, d * band->depth.step), columns, deeper);
        TP_UNROLL
        for (int column = 0; column < TP_INPUT_COLUMNS; column++)
            terms[column] = tp_merge_in_order(
                a, terms[column], tp_offset_argmax(a, deeper[column], tp_tap_index(a, TP_D, d)), 1);
    }
    TP_UNROLL
    for (int column = 0; column < TP_INPUT_COLUMNS; column++)
        if (columns->edge != TP_INTERIOR && (TP_PADDED || TP_BACKWARD))
            terms[column] = tp_mask_lanes(a, terms[column], columns->real[column]);
}
