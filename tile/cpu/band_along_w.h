/* The rows of a band whose lanes are neighbouring windows along W. band_rows.h says what each
 * function is for.
 *
 * The lanes of a column lie one stride apart in x. So the forward direction loads as many packs as
 * the stride and deinterleaves them, and the backward one interleaves its columns to store them:
 *
 *     in memory    0 1 2 3 | 4 5 6 7          column 0 (phase 0)    0 2 4 6
 *                                             column 1 (phase 1)    1 3 5 7 */
#pragma once
#include "tile/cpu/band.h"

/* Returns the column of phase 0 at which the packs that hold an input column begin. */
TP_FN int tp_first_phase(int column) {
    return column - column % TP_INPUT_LANE_STEP;
}

TP_FN tp_coord tp_last_pack(const tp_args *a, tp_coord input) {
    (void)a;
    return tp_moved(input, TP_W,
                    tp_first_phase(TP_INPUT_COLUMNS - 1) + (TP_INPUT_LANE_STEP - 1) * TP_WIDTH);
}

TP_FN int tp_edge_of(const tp_args *a, tp_coord input, tp_coord output) {
    if (output.at[TP_W] + TP_ITEM_COLUMNS > tp_output_extent(a, TP_W))
        return TP_PARTIAL;
    const int inside = input.at[TP_W] >= 0 &&
                       tp_last_pack(a, input).at[TP_W] + TP_WIDTH <= tp_input_extent(a, TP_W);
    return inside ? TP_INTERIOR : TP_EDGE;
}

/* A lane in the padding reads whatever lies there in memory, and is then masked. */
TP_FN void tp_place_column(const tp_args *a, tp_coord input, int column, tp_columns *columns) {
    const tp_dim position = input.at[TP_W] + column;
    columns->distance[column] = tp_first_phase(column);
    columns->real[column] = tp_lanes_at(position, TP_INPUT_LANE_STEP, tp_first_input(a, TP_W),
                                        tp_end_of_inputs(a, TP_W));
    columns->in_border[column] = tp_lanes_in_border(a, position, TP_INPUT_LANE_STEP);
#ifdef TP_KEEP_AS_VECTOR
    TP_KEEP_AS_VECTOR(columns->real[column]);
#endif
}

TP_FN tp_coord tp_input_pack(const tp_args *a, tp_coord input, tp_dim distance, int edge) {
    input = tp_moved(input, TP_W, distance);
    return edge == TP_PARTIAL && TP_RARELY(!input.may_overread)
               ? tp_clipped(input, tp_input_extent(a, TP_W))
               : input;
}

TP_FN tp_state tp_load_lanes(const tp_args *a, tp_coord input, int column,
                             const tp_columns *columns) {
    const tp_dim distance = columns->distance[column];
    if (TP_INPUT_LANE_STEP == 1)
        return tp_load_term(a, tp_input_pack(a, input, distance, columns->edge));
    tp_pack packs[TP_INPUT_LANE_STEP], masks[TP_INPUT_LANE_STEP];
    TP_UNROLL
    for (int part = 0; part < TP_INPUT_LANE_STEP; part++) {
        const tp_coord coord = tp_input_pack(a, input, distance + part * TP_WIDTH, columns->edge);
        packs[part] = tp_load_input(a, coord);
        masks[part] = TP_BITS(tp_pack, tp_load_mask(a, TP_INPUT_MASK, coord));
    }
    const int phase = column % TP_INPUT_LANE_STEP;
    const tp_pack real =
        tp_masked(a) ? tp_deinterleave(masks, TP_INPUT_LANE_STEP, phase) : masks[0];
    return tp_lift(a, tp_deinterleave(packs, TP_INPUT_LANE_STEP, phase), TP_BITS(tp_ints, real));
}

TP_FN tp_state tp_load_column(const tp_args *a, tp_coord input, int column,
                              const tp_columns *columns) {
    const tp_state terms = tp_load_lanes(a, input, column, columns);
    if (columns->edge == TP_INTERIOR)
        return terms;
    return tp_with_border_lanes(a, terms, tp_moved(input, TP_W, column), TP_INPUT_LANE_STEP,
                                columns->in_border[column]);
}

TP_FN void tp_store_band_row(const tp_args *a, tp_coord output, const tp_columns *columns,
                             const tp_state *states) {
    tp_pack phases[TP_COLUMNS];
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++)
        phases[column] = states[column].value;
    TP_UNROLL
    for (int part = 0; part < TP_COLUMNS; part++) {
        tp_coord coord = tp_moved(output, TP_W, part * TP_WIDTH);
        if (columns->edge == TP_PARTIAL)
            coord = tp_with_tail(coord, tp_output_extent(a, TP_W));
        tp_state state = states[0]; /* Forward has one column, and backward one value. */
        state.value = tp_interleave(phases, TP_COLUMNS, part);
        if (coord.end > 0)
            tp_store_column(a, coord, 0, columns, state);
    }
}

/* The next band is contiguous in memory, and each step of each strip of this band prefetches the
 * next part of it. */
TP_FN void tp_prefetch_ahead(const tp_args *a, const tp_band *band, tp_dim step) {
    enum {
        TP_STEP_INPUTS = TP_STEP_INPUT_ROWS * TP_INPUT_LANE_STEP * TP_WIDTH,
        TP_STEP_OUTPUTS = TP_STEP_OUTPUT_ROWS * TP_ITEM_COLUMNS
    };
    tp_coord input = band->input, output = band->output;
    const tp_dim strip = tp_divide_up(output.at[TP_W], tp_constant(TP_ITEM_COLUMNS));
    const tp_dim earlier = strip * (band->end_step - band->first_step) - band->first_step;
    input.at[TP_W] = output.at[TP_W] = 0;
    input.at[TP_H] = tp_first_input_row(a, band->end_step);
    output.at[TP_H] = tp_first_output_row(a, band->end_step);
    for (tp_dim d = 0; d < band->depth.count && d < TP_LENGTH_D; d++)
        tp_prefetch_inputs(a, tp_moved(input, TP_D, d * band->depth.step),
                           earlier * TP_STEP_INPUTS + a->lookahead + step * TP_STEP_INPUTS,
                           TP_STEP_INPUTS);
    tp_prefetch_outputs(a, output,
                        earlier * TP_STEP_OUTPUTS + a->lookahead + step * TP_STEP_OUTPUTS,
                        TP_STEP_OUTPUTS);
}
