/* A band whose packs run along W. Memory holds a stride's worth of phases between neighbouring
 * lanes. Forward splits those in registers after loading, and backward interleaves them before
 * storing.
 */
#pragma once
#include "tile/cpu/band.h"

/* Where the packs that hold an input column begin: at its phase 0. */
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

/* Lanes in the padding read their neighbours in memory, and are masked. */
TP_FN void tp_place_column(const tp_args *a, tp_coord input, int column, tp_columns *columns) {
    const tp_factor step = tp_constant(TP_INPUT_LANE_STEP);
    const tp_dim position = input.at[TP_W] + column;
    const tp_dim end = tp_divide_up(tp_input_extent(a, TP_W) - position, step);
    columns->distance[column] = tp_first_phase(column);
    columns->real[column] = tp_lanes_between((int)tp_least(tp_divide_up(-position, step), TP_WIDTH),
                                             (int)tp_least(end, TP_WIDTH));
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

TP_FN tp_state tp_load_column(const tp_args *a, tp_coord input, int column,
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

TP_FN void tp_store_row(const tp_args *a, tp_coord output, const tp_columns *columns,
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
        tp_state state = states[0]; /* forward has one column, and backward one value */
        state.value = tp_interleave(phases, TP_COLUMNS, part);
        if (coord.end > 0)
            tp_store_column(a, coord, 0, columns, state);
    }
}
