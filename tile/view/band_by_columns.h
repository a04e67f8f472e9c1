/* A band whose packs run along W. Memory holds a stride's worth of phases between neighbouring
 * lanes. Forward splits those in registers after loading, and backward weaves them before storing.
 */
#pragma once
#include "tile/view/band.h"

/* Where the packs that hold a source column begin: at its phase 0. */
TP_FN int tp_first_phase(int column) {
    return column - column % TP_SOURCE_LANE_STEP;
}

TP_FN tp_spot tp_last_pack(const tp_args *a, tp_spot source) {
    (void)a;
    return tp_moved(source, TP_W,
                    tp_first_phase(TP_SOURCE_COLUMNS - 1) + (TP_SOURCE_LANE_STEP - 1) * TP_WIDTH);
}

TP_FN int tp_edge_of(const tp_args *a, tp_spot source, tp_spot dest) {
    if (dest.at[TP_W] + TP_UNIT_COLUMNS > tp_dest_extent(a, TP_W))
        return TP_PARTIAL;
    const int inside = source.at[TP_W] >= 0 &&
                       tp_last_pack(a, source).at[TP_W] + TP_WIDTH <= tp_source_extent(a, TP_W);
    return inside ? TP_INTERIOR : TP_EDGE;
}

/* Lanes in the padding read their neighbours in memory, and are masked. */
TP_FN void tp_place_column(const tp_args *a, tp_spot source, int column, tp_columns *columns) {
    const tp_factor step = tp_constant(TP_SOURCE_LANE_STEP);
    const tp_coord position = source.at[TP_W] + column;
    const tp_coord end = tp_divide_up(tp_source_extent(a, TP_W) - position, step);
    columns->distance[column] = tp_first_phase(column);
    columns->real[column] = tp_lanes_between((int)tp_least(tp_divide_up(-position, step), TP_WIDTH),
                                             (int)tp_least(end, TP_WIDTH));
#ifdef TP_KEEP_AS_VECTOR
    TP_KEEP_AS_VECTOR(columns->real[column]);
#endif
}

TP_FN tp_spot tp_source_pack(const tp_args *a, tp_spot source, tp_coord distance, int edge) {
    source = tp_moved(source, TP_W, distance);
    return edge == TP_PARTIAL && TP_RARELY(!source.roomy)
               ? tp_clipped(source, tp_source_extent(a, TP_W))
               : source;
}

TP_FN tp_state tp_load_column(const tp_args *a, tp_spot source, int column,
                              const tp_columns *columns) {
    const tp_coord distance = columns->distance[column];
    if (TP_SOURCE_LANE_STEP == 1)
        return tp_load_term(a, tp_source_pack(a, source, distance, columns->edge));
    tp_pack packs[TP_SOURCE_LANE_STEP], masks[TP_SOURCE_LANE_STEP];
    TP_UNROLL
    for (int part = 0; part < TP_SOURCE_LANE_STEP; part++) {
        const tp_spot spot = tp_source_pack(a, source, distance + part * TP_WIDTH, columns->edge);
        packs[part] = tp_load_source(a, spot);
        masks[part] = TP_BITS(tp_pack, tp_load_mask(a, TP_SOURCE_MASK, spot));
    }
    const int phase = column % TP_SOURCE_LANE_STEP;
    const tp_pack real =
        tp_masked(a) ? tp_deinterleave(masks, TP_SOURCE_LANE_STEP, phase) : masks[0];
    return tp_lift(a, tp_deinterleave(packs, TP_SOURCE_LANE_STEP, phase), TP_BITS(tp_ints, real));
}

TP_FN void tp_store_row(const tp_args *a, tp_spot dest, const tp_columns *columns,
                        const tp_state *states) {
    tp_pack phases[TP_COLUMNS];
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++)
        phases[column] = states[column].value;
    TP_UNROLL
    for (int part = 0; part < TP_COLUMNS; part++) {
        tp_spot spot = tp_moved(dest, TP_W, part * TP_WIDTH);
        if (columns->edge == TP_PARTIAL)
            spot = tp_with_tail(spot, tp_dest_extent(a, TP_W));
        tp_state state = states[0]; /* forward has one column, and backward one value */
        state.value = tp_interleave(phases, TP_COLUMNS, part);
        if (spot.end > 0)
            tp_store_column(a, spot, 0, columns, state);
    }
}
