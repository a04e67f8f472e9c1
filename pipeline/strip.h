/* strip: packs along C, for channels last. A thread's columns are a strip of neighbouring pixels,
 * so the taps that they share are loaded once. */

TP_FN tp_spot tp_with_channel_tail(const tp_args *a, tp_spot spot, int edge) {
    if (TP_TAILS && edge != TP_INTERIOR)
        spot.end = tp_clipped(spot, tp_dest_extent(a, TP_C)).end;
    return spot;
}

/* A column in the padding reads the nearest real one instead, so that loads need no branch. */
TP_FN tp_spot tp_nearest_column(const tp_args *a, tp_spot spot) {
    return tp_moved_to(spot, TP_W, tp_clamp(spot.at[TP_W], 0, tp_source_extent(a, TP_W) - 1));
}

TP_FN tp_spot tp_last_pack(const tp_args *a, tp_spot source) {
    return tp_nearest_column(a, tp_moved(source, TP_W, TP_SOURCE_COLUMNS - 1));
}

TP_FN int tp_is_interior(const tp_args *a, tp_spot source, tp_spot dest) {
    return source.at[TP_W] >= 0 &&
           source.at[TP_W] + TP_SOURCE_COLUMNS <= tp_source_extent(a, TP_W) &&
           dest.at[TP_W] + TP_COLUMNS <= tp_dest_extent(a, TP_W) &&
           tp_is_whole(tp_with_channel_tail(a, dest, TP_EDGE));
}

TP_FN void tp_load_row(const tp_args *a, tp_spot source, int edge, tp_state *terms) {
    source = tp_with_channel_tail(a, source, edge);
    TP_UNROLL
    for (int column = 0; column < TP_SOURCE_COLUMNS; column++) {
        const tp_spot wanted = tp_moved(source, TP_W, column);
        const tp_spot read = edge == TP_INTERIOR ? wanted : tp_nearest_column(a, wanted);
        terms[column] = tp_load_term(a, read);
        if (edge != TP_INTERIOR && (TP_PADDED || TP_BACKWARD))
            terms[column] =
                tp_keep(a, terms[column], tp_splat_int(-(read.at[TP_W] == wanted.at[TP_W])));
    }
}

TP_FN void tp_store_row(const tp_args *a, tp_spot dest, int edge, const tp_state *states) {
    dest = tp_with_channel_tail(a, dest, edge);
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++)
        if (edge == TP_INTERIOR || dest.at[TP_W] + column < tp_dest_extent(a, TP_W))
            tp_store_state(a, tp_moved(dest, TP_W, column), states[column]);
}
