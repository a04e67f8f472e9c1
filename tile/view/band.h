/* A thread's view of a band of rows, for small windows that are constants.
 *
 * The thread owns TP_COLUMNS destination columns, which meet TP_SOURCE_COLUMNS source columns, and
 * goes down the band in steps of one stride. Rows come back with their padding dropped. */
#pragma once
#include "tile/ends.h"

enum {
    TP_REACH_H = (TP_LENGTH_H - 1) * TP_DILATION_H + 1,
    TP_REACH_W = (TP_LENGTH_W - 1) * TP_DILATION_W + 1,
    TP_ROWS_TAKEN = TP_BACKWARD ? 1 : TP_STRIDE_H, /* in a step */
    TP_ROWS_FINISHED = TP_BACKWARD ? TP_STRIDE_H : 1,
    TP_STEPS_PENDING = (TP_REACH_H + TP_STRIDE_H - 1) / TP_STRIDE_H,
    /* Backward: windows that start before the first column's own, and reach it. */
    TP_LEAD = TP_REACH_W > TP_PHASE ? (TP_REACH_W - 1 - TP_PHASE) / TP_STRIDE_W : 0,
    TP_SOURCE_COLUMNS = TP_BACKWARD ? TP_LEAD + (TP_COLUMNS - 1 + TP_PHASE) / TP_STRIDE_W + 1
                                    : (TP_COLUMNS - 1) * TP_STRIDE_W + TP_REACH_W,
    TP_UNIT_COLUMNS = TP_COLUMNS * (TP_LANE_AXIS == TP_W ? TP_WIDTH : 1),
    /* How far neighbouring lanes are apart, on the lanes' axis. */
    TP_DEST_LANE_STEP = TP_LANE_AXIS == TP_W ? TP_COLUMNS : 1,
    TP_SOURCE_LANE_STEP = TP_LANE_AXIS == TP_W && !TP_BACKWARD ? TP_STRIDE_W : 1
};

/* What a unit must look out for. Each is compiled apart, so that the interior checks nothing. */
enum {
    TP_INTERIOR,
    TP_EDGE,   /* some columns are padding */
    TP_PARTIAL /* and some packs must not be written, or even read, whole */
};

typedef struct tp_band {
    tp_spot source, dest; /* the first columns, in row 0 */
    tp_coord first_step, end_step;
    tp_coord first_row, end_row; /* of the sources that it needs and that exist */
    tp_span depth;
} tp_band;

/* What is the same in every row, worked out once. */
typedef struct tp_columns {
    int edge;
    tp_ints real[TP_SOURCE_COLUMNS];      /* the lanes of a source column that are not padding */
    tp_coord distance[TP_SOURCE_COLUMNS]; /* from the first source column to where each is read */
    tp_reals taps[TP_BACKWARD ? TP_SOURCE_COLUMNS : TP_COLUMNS]; /* that an average counts */
} tp_columns;

/* These depend on which way the lanes run: see band_by_channels.h and band_by_columns.h. */
TP_FN void tp_place_column(const tp_args *a, tp_spot source, int column, tp_columns *columns);
TP_FN tp_state tp_load_column(const tp_args *a, tp_spot source, int column,
                              const tp_columns *columns);
TP_FN void tp_store_row(const tp_args *a, tp_spot dest, const tp_columns *columns,
                        const tp_state *states);
TP_FN tp_spot tp_last_pack(const tp_args *a, tp_spot source); /* that is loaded for a row */
TP_FN int tp_edge_of(const tp_args *a, tp_spot source, tp_spot dest);

/* The source row that a step takes first. */
TP_FN tp_coord tp_first_row_taken(const tp_args *a, tp_coord step) {
    if (TP_BACKWARD)
        return step;
    return (step - 1) * TP_STRIDE_H + TP_REACH_H - tp_pass_window(a, TP_H).before;
}

/* The destination row that a step finishes first. */
TP_FN tp_coord tp_first_row_pending(const tp_args *a, tp_coord step) {
    return TP_BACKWARD ? step * TP_STRIDE_H - tp_pass_window(a, TP_H).before : step;
}

/* Bands go by pointer, since gcc keeps in memory a struct this large that is ever copied. */
TP_FN void tp_place_band(const tp_args *a, tp_spot unit, tp_band *band) {
    const tp_window down = tp_pass_window(a, TP_H), across = tp_pass_window(a, TP_W);
    const tp_coord rows = tp_has_axis(TP_H) ? (tp_coord)a->band : 1;
    const tp_coord skipped = TP_BACKWARD ? tp_divide(down.before, down.stride) : 0;
    const tp_coord steps =
        TP_BACKWARD ? tp_divide_up(down.input.value + down.before, down.stride) : down.output.value;
    band->first_step = skipped + unit.at[TP_H] * rows;
    band->end_step = tp_least(band->first_step + rows, steps);
    band->first_row = tp_most(TP_BACKWARD ? band->first_step - (TP_STEPS_PENDING - 1)
                                          : tp_window_start(a, down, band->first_step),
                              0);
    band->end_row = tp_least(tp_first_row_taken(a, band->end_step), tp_source_extent(a, TP_H));
    band->depth = tp_span_of(a, TP_D, unit.at[TP_D]);

    band->dest = unit;
    band->dest.at[TP_C] *= TP_LANE_AXIS == TP_C ? TP_GROUP * TP_WIDTH : 1;
    band->dest.at[TP_H] = 0;
    band->dest.at[TP_W] = tp_pack_start(unit.at[TP_W] * TP_UNIT_COLUMNS, TP_UNIT_COLUMNS,
                                        TP_BACKWARD ? TP_STRIDE_W : 1, tp_dest_extent(a, TP_W));
    band->source = band->dest;
    band->source.at[TP_D] = band->depth.first;
    band->source.at[TP_W] =
        TP_BACKWARD ? tp_divide(band->dest.at[TP_W] + across.before, across.stride) - TP_LEAD
                    : tp_window_start(a, across, band->dest.at[TP_W]);
}

TP_FN void tp_move_band_to_channel(const tp_args *a, tp_band *band, tp_coord channel) {
    channel = tp_pack_start(channel, TP_WIDTH, 1, tp_dest_extent(a, TP_C));
    band->dest = tp_moved_to(band->dest, TP_C, channel);
    band->source = tp_moved_to(band->source, TP_C, channel);
}

TP_FN int tp_band_has_room(const tp_args *a, const tp_band *band) {
    tp_spot high = tp_last_pack(a, band->source), low = TP_LANE_AXIS == TP_C ? high : band->source;
    low.at[TP_H] = band->first_row;
    high.at[TP_D] = band->depth.first + (band->depth.count - 1) * band->depth.step;
    high.at[TP_H] = band->end_row - 1;
    return tp_sources_have_room(a, low, high);
}

TP_FN tp_columns tp_columns_of(const tp_args *a, const tp_band *band, int edge) {
    tp_columns columns;
    columns.edge = edge;
    TP_UNROLL
    for (int column = 0; column < TP_SOURCE_COLUMNS; column++)
        tp_place_column(a, band->source, column, &columns);
    TP_UNROLL
    for (int column = 0; column < (TP_BACKWARD ? TP_SOURCE_COLUMNS : TP_COLUMNS); column++)
        columns.taps[column] = tp_counted_taps_at(
            a, tp_moved(TP_BACKWARD ? band->source : band->dest, TP_W, column), TP_W);
    return columns;
}

TP_FN int tp_has_source_row(const tp_band *band, tp_coord row) {
    return !TP_RARELY(row < band->first_row || row >= band->end_row);
}

/* The first steps only fill the pending rows, and backward some rows are the padding's. */
TP_FN int tp_has_dest_row(const tp_args *a, const tp_band *band, tp_coord step, tp_coord row) {
    return !TP_RARELY(step < band->first_step) &&
           (!TP_BACKWARD || (row >= 0 && row < tp_dest_extent(a, TP_H)));
}

TP_FN void tp_load_columns(const tp_args *a, tp_spot source, const tp_columns *columns,
                           tp_state *terms) {
    TP_UNROLL
    for (int column = 0; column < TP_SOURCE_COLUMNS; column++) {
        if (TP_BACKWARD)
            source = tp_with_column_taps(source, columns->taps[column]);
        terms[column] = tp_load_column(a, source, column, columns);
    }
}

/* The terms of a source row at `depths` of the band's depths from `first` on, merged. There must be
 * a first. Their labels count from it. */
TP_FN void tp_load_row(const tp_args *a, const tp_band *band, const tp_columns *columns,
                       tp_coord row, tp_coord first, int depths, tp_state *terms) {
    const tp_spot source =
        tp_moved(tp_moved(band->source, TP_H, row), TP_D, first * band->depth.step);
    tp_load_columns(a, source, columns, terms);
    TP_UNROLL
    for (int d = 1; d < depths; d++) {
        if (TP_RARELY(d >= band->depth.count))
            break;
        tp_state deeper[TP_SOURCE_COLUMNS];
        tp_load_columns(a, tp_moved(source, TP_D, d * band->depth.step), columns, deeper);
        TP_UNROLL
        for (int column = 0; column < TP_SOURCE_COLUMNS; column++)
            terms[column] = tp_take_after(
                a, terms[column], tp_relabel(a, deeper[column], tp_tap_label(a, TP_D, d)), 1);
    }
    TP_UNROLL
    for (int column = 0; column < TP_SOURCE_COLUMNS; column++)
        if (columns->edge != TP_INTERIOR && (TP_PADDED || TP_BACKWARD))
            terms[column] = tp_keep(a, terms[column], columns->real[column]);
}

TP_FN void tp_store_column(const tp_args *a, tp_spot dest, int column, const tp_columns *columns,
                           tp_state state) {
    tp_store_state(a, TP_BACKWARD ? dest : tp_with_column_taps(dest, columns->taps[column]), state);
}
