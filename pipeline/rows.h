/* rows: packs along W, for channels first. Each lane has its own window, so memory holds a stride's
 * worth of phases between neighbouring lanes. Forward splits those in registers after loading, and
 * backward weaves them before storing. */

/* Where the packs that hold a source column begin: at its phase 0. */
TP_FN int tp_first_phase(int column) {
    return column - column % TP_SOURCE_LANE_STEP;
}

TP_FN tp_spot tp_last_pack(const tp_args *a, tp_spot source) {
    (void)a;
    return tp_moved(source, TP_W,
                    tp_first_phase(TP_SOURCE_COLUMNS - 1) + (TP_SOURCE_LANE_STEP - 1) * TP_WIDTH);
}

TP_FN int tp_is_interior(const tp_args *a, tp_spot source, tp_spot dest) {
    return source.at[TP_W] >= 0 &&
           tp_last_pack(a, source).at[TP_W] + TP_WIDTH <= tp_source_extent(a, TP_W) &&
           dest.at[TP_W] + TP_COLUMNS * TP_WIDTH <= tp_dest_extent(a, TP_W);
}

TP_FN tp_spot tp_source_pack(const tp_args *a, tp_spot source, int distance, int edge) {
    source = tp_moved(source, TP_W, distance);
    return edge == TP_EDGE_WITHOUT_ROOM ? tp_clipped(source, tp_source_extent(a, TP_W)) : source;
}

TP_FN tp_state tp_load_column(const tp_args *a, tp_spot source, int column, int edge) {
    if (TP_SOURCE_LANE_STEP == 1)
        return tp_load_term(a, tp_source_pack(a, source, column, edge));
    tp_pack packs[TP_SOURCE_LANE_STEP];
    TP_UNROLL
    for (int part = 0; part < TP_SOURCE_LANE_STEP; part++)
        packs[part] = tp_load_source(
            a, tp_source_pack(a, source, tp_first_phase(column) + part * TP_WIDTH, edge));
    return tp_lift(a, tp_deinterleave(packs, TP_SOURCE_LANE_STEP, column % TP_SOURCE_LANE_STEP));
}

TP_FN tp_ints tp_real_lanes(const tp_args *a, tp_coord position) {
    const tp_factor step = tp_constant(TP_SOURCE_LANE_STEP);
    const tp_coord end = tp_divide_up(tp_source_extent(a, TP_W) - position, step);
    return tp_lanes_between((int)tp_least(tp_divide_up(-position, step), TP_WIDTH),
                            (int)tp_least(end, TP_WIDTH));
}

TP_FN void tp_load_row(const tp_args *a, tp_spot source, int edge, tp_state *terms) {
    TP_UNROLL
    for (int column = 0; column < TP_SOURCE_COLUMNS; column++) {
        terms[column] = tp_load_column(a, source, column, edge);
        if (edge != TP_INTERIOR && (TP_PADDED || TP_BACKWARD))
            terms[column] = tp_keep(a, terms[column], tp_real_lanes(a, source.at[TP_W] + column));
    }
}

TP_FN void tp_store_row(const tp_args *a, tp_spot dest, int edge, const tp_state *states) {
    tp_pack phases[TP_COLUMNS];
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++)
        phases[column] = states[column].value;
    TP_UNROLL
    for (int part = 0; part < TP_COLUMNS; part++) {
        tp_spot spot = tp_moved(dest, TP_W, part * TP_WIDTH);
        if (edge != TP_INTERIOR)
            spot.end = tp_clipped(spot, tp_dest_extent(a, TP_W)).end;
        if (spot.end > 0)
            tp_store_state(a, spot,
                           tp_state_of(tp_interleave(phases, TP_COLUMNS, part), states[0].label));
    }
}
