/* A band whose packs run along C. */
#pragma once
#include "tile/view/band.h"

TP_FN tp_spot tp_with_channel_tail(const tp_args *a, tp_spot spot, const tp_columns *columns) {
    return columns->edge == TP_PARTIAL ? tp_with_tail(spot, tp_dest_extent(a, TP_C)) : spot;
}

TP_FN tp_coord tp_nearest_column(const tp_args *a, tp_coord position) {
    return tp_clamp(position, 0, tp_source_extent(a, TP_W) - 1);
}

TP_FN tp_spot tp_last_pack(const tp_args *a, tp_spot source) {
    if (TP_GROUP > 1 && !TP_STEPS_BACK)
        source.at[TP_C] = tp_least(source.at[TP_C] + (TP_GROUP - 1) * TP_WIDTH,
                                   (tp_dest_extent(a, TP_C) - 1) & -TP_WIDTH);
    return tp_moved_to(source, TP_W, tp_nearest_column(a, source.at[TP_W] + TP_SOURCE_COLUMNS - 1));
}

TP_FN int tp_edge_of(const tp_args *a, tp_spot source, tp_spot dest) {
    const tp_coord channels = tp_dest_extent(a, TP_C);
    if (TP_TAILS &&
        tp_pack_start(dest.at[TP_C] + (TP_GROUP - 1) * TP_WIDTH, TP_WIDTH, 1, channels) + TP_WIDTH >
            channels)
        return TP_PARTIAL;
    const int inside = source.at[TP_W] >= 0 &&
                       source.at[TP_W] + TP_SOURCE_COLUMNS <= tp_source_extent(a, TP_W) &&
                       dest.at[TP_W] + TP_COLUMNS <= tp_dest_extent(a, TP_W);
    return inside ? TP_INTERIOR : TP_EDGE;
}

/* A column in the padding reads the nearest real one instead, so that loads need no branch. */
TP_FN void tp_place_column(const tp_args *a, tp_spot source, int column, tp_columns *columns) {
    const tp_coord wanted = source.at[TP_W] + column, extent = tp_source_extent(a, TP_W);
    const tp_coord read = tp_nearest_column(a, wanted);
    columns->distance[column] = columns->edge == TP_INTERIOR ? column : read - source.at[TP_W];
    columns->real[column] = tp_splat_int(-(wanted >= 0 && wanted < extent));
}

TP_FN tp_state tp_load_column(const tp_args *a, tp_spot source, int column,
                              const tp_columns *columns) {
    return tp_load_term(
        a, tp_moved(tp_with_channel_tail(a, source, columns), TP_W, columns->distance[column]));
}

TP_FN void tp_store_row(const tp_args *a, tp_spot dest, const tp_columns *columns,
                        const tp_state *states) {
    dest = tp_with_channel_tail(a, dest, columns);
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++)
        if (columns->edge == TP_INTERIOR || dest.at[TP_W] + column < tp_dest_extent(a, TP_W))
            tp_store_column(a, tp_moved(dest, TP_W, column), column, columns, states[column]);
}
