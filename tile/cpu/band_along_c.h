/* The rows of a band whose lanes are channels, so that each column is one pixel. band_rows.h says
 * what each function is for. */
#pragma once
#include "tile/cpu/band.h"

TP_FN tp_coord tp_with_channel_tail(const tp_args *a, tp_coord coord, const tp_columns *columns) {
    return columns->edge == TP_PARTIAL ? tp_with_tail(coord, tp_output_extent(a, TP_C)) : coord;
}

TP_FN tp_dim tp_nearest_column(const tp_args *a, tp_dim position) {
    return tp_clamp(position, 0, tp_input_extent(a, TP_W) - 1);
}

TP_FN tp_coord tp_last_pack(const tp_args *a, tp_coord input) {
    if (TP_GROUP > 1 && !TP_OVERLAPS_TAIL)
        input.at[TP_C] = tp_min_dim(input.at[TP_C] + (TP_GROUP - 1) * TP_WIDTH,
                                    (tp_output_extent(a, TP_C) - 1) & -TP_WIDTH);
    const tp_dim last =
        tp_has_border(a) ? tp_input_extent(a, TP_W) : input.at[TP_W] + TP_INPUT_COLUMNS;
    return tp_moved_to(input, TP_W, tp_nearest_column(a, last - 1));
}

TP_FN int tp_edge_of(const tp_args *a, tp_coord input, tp_coord output) {
    const tp_dim channels = tp_output_extent(a, TP_C);
    const tp_dim last_pack =
        tp_pack_start(output.at[TP_C] + (TP_GROUP - 1) * TP_WIDTH, TP_WIDTH, 1, channels);
    if (last_pack + TP_WIDTH > channels)
        return TP_PARTIAL;
    const int inside = input.at[TP_W] >= 0 &&
                       input.at[TP_W] + TP_INPUT_COLUMNS <= tp_input_extent(a, TP_W) &&
                       output.at[TP_W] + TP_COLUMNS <= tp_output_extent(a, TP_W);
    return inside ? TP_INTERIOR : TP_EDGE;
}

/* A column in the padding reads its source or the nearest real column instead, so that loads need
 * no branch. */
TP_FN void tp_place_column(const tp_args *a, tp_coord input, int column, tp_columns *columns) {
    const tp_dim wanted = input.at[TP_W] + column;
    const int is_real = wanted >= tp_first_input(a, TP_W) && wanted < tp_end_of_inputs(a, TP_W);
    const tp_dim read = is_real && tp_border_repeats_x(a)
                            ? tp_source_of(a, tp_pass_window(a, TP_W), TP_W, wanted)
                            : tp_nearest_column(a, wanted);
    columns->distance[column] = columns->edge == TP_INTERIOR ? column : read - input.at[TP_W];
    columns->real[column] = tp_splat_int(-is_real);
}

TP_FN tp_state tp_load_column(const tp_args *a, tp_coord input, int column,
                              const tp_columns *columns) {
    if (tp_border(a) == TP_BORDER_CONSTANT && columns->distance[column] != column)
        return tp_constant_term(a);
    return tp_load_term(
        a, tp_moved(tp_with_channel_tail(a, input, columns), TP_W, columns->distance[column]));
}

TP_FN void tp_store_band_row(const tp_args *a, tp_coord output, const tp_columns *columns,
                             const tp_state *states) {
    output = tp_with_channel_tail(a, output, columns);
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++)
        if (columns->edge == TP_INTERIOR || output.at[TP_W] + column < tp_output_extent(a, TP_W))
            tp_store_column(a, tp_moved(output, TP_W, column), column, columns, states[column]);
}

/* The next strip is the pixels to the right of this one. They are contiguous in each row, and each
 * pack of channels prefetches the next part of them. */
TP_FN void tp_prefetch_ahead(const tp_args *a, const tp_band *band, tp_dim step) {
    enum { TP_NEW_COLUMNS = TP_BACKWARD ? TP_COLUMNS / TP_STRIDE_W : TP_COLUMNS * TP_STRIDE_W };
    const tp_coord input = tp_moved(band->input, TP_W, TP_INPUT_COLUMNS);
    const tp_coord output =
        tp_moved(tp_moved(band->output, TP_W, TP_COLUMNS), TP_H, tp_first_output_row(a, step));
    const tp_offset channel = output.at[TP_C];
    TP_UNROLL
    for (int i = 0; i < TP_STEP_INPUT_ROWS; i++) {
        const tp_coord row = tp_moved(input, TP_H, tp_first_input_row(a, step) + i);
        for (tp_dim d = 0; d < band->depth.count && d < TP_LENGTH_D; d++)
            tp_prefetch_inputs(a, tp_moved(row, TP_D, d * band->depth.step),
                               channel * (TP_NEW_COLUMNS - 1) + a->lookahead,
                               TP_NEW_COLUMNS * TP_WIDTH);
    }
    TP_UNROLL
    for (int i = 0; i < TP_STEP_OUTPUT_ROWS; i++)
        if (step >= band->first_step)
            tp_prefetch_outputs(a, tp_moved(output, TP_H, i),
                                channel * (TP_COLUMNS - 1) + a->lookahead, TP_COLUMNS * TP_WIDTH);
}
