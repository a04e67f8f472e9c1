/* A thread's view of a band of rows, for small windows that are constants.
 *
 * The thread owns TP_COLUMNS output columns, which meet TP_INPUT_COLUMNS input columns, and
 * goes down the band in steps of one stride. Rows come back with their padding dropped. */
#pragma once
#include "tile/epilogue.h"

enum {
    TP_REACH_H = (TP_LENGTH_H - 1) * TP_DILATION_H + 1,
    TP_REACH_W = (TP_LENGTH_W - 1) * TP_DILATION_W + 1,
    TP_ROWS_TAKEN = TP_BACKWARD ? 1 : TP_STRIDE_H, /* in a step */
    TP_ROWS_FINISHED = TP_BACKWARD ? TP_STRIDE_H : 1,
    TP_STEPS_PENDING = (TP_REACH_H + TP_STRIDE_H - 1) / TP_STRIDE_H,
    /* Backward: windows that start before the first column's own, and reach it. */
    TP_LEAD = TP_REACH_W > TP_PHASE ? (TP_REACH_W - 1 - TP_PHASE) / TP_STRIDE_W : 0,
    TP_INPUT_COLUMNS = TP_BACKWARD ? TP_LEAD + (TP_COLUMNS - 1 + TP_PHASE) / TP_STRIDE_W + 1
                                   : (TP_COLUMNS - 1) * TP_STRIDE_W + TP_REACH_W,
    TP_ITEM_COLUMNS = TP_COLUMNS * (TP_LANE_AXIS == TP_W ? TP_WIDTH : 1),
    /* How far neighbouring lanes are apart, on the lanes' axis. */
    TP_OUTPUT_LANE_STEP = TP_LANE_AXIS == TP_W ? TP_COLUMNS : 1,
    TP_INPUT_LANE_STEP = TP_LANE_AXIS == TP_W && !TP_BACKWARD ? TP_STRIDE_W : 1
};

/* What a work item must look out for. Each is compiled apart, so that the interior checks nothing.
 */
enum {
    TP_INTERIOR,
    TP_EDGE,   /* some columns are padding */
    TP_PARTIAL /* and some packs must not be written, or even read, whole */
};

typedef struct tp_band {
    tp_coord input, output; /* the first columns, in row 0 */
    tp_dim first_step, end_step;
    tp_dim first_row, end_row; /* of the inputs that it needs and that exist */
    tp_range depth;
} tp_band;

/* What is the same in every row, worked out once. */
typedef struct tp_columns {
    int edge;
    tp_ints real[TP_INPUT_COLUMNS];    /* the lanes of an input column that are not padding */
    tp_dim distance[TP_INPUT_COLUMNS]; /* from the first input column to where each is read */
    tp_reals taps[TP_BACKWARD ? TP_INPUT_COLUMNS : TP_COLUMNS]; /* that an average counts */
} tp_columns;

/* These depend on which way the lanes run: see band_by_channels.h and band_by_columns.h. */
TP_FN void tp_place_column(const tp_args *a, tp_coord input, int column, tp_columns *columns);
TP_FN tp_state tp_load_column(const tp_args *a, tp_coord input, int column,
                              const tp_columns *columns);
TP_FN void tp_store_row(const tp_args *a, tp_coord output, const tp_columns *columns,
                        const tp_state *states);
TP_FN tp_coord tp_last_pack(const tp_args *a, tp_coord input); /* that is loaded for a row */
TP_FN int tp_edge_of(const tp_args *a, tp_coord input, tp_coord output);

/* The input row that a step takes first. */
TP_FN tp_dim tp_first_row_taken(const tp_args *a, tp_dim step) {
    if (TP_BACKWARD)
        return step;
    return (step - 1) * TP_STRIDE_H + TP_REACH_H - tp_pass_window(a, TP_H).before;
}

/* The output row that a step finishes first. */
TP_FN tp_dim tp_first_row_pending(const tp_args *a, tp_dim step) {
    return TP_BACKWARD ? step * TP_STRIDE_H - tp_pass_window(a, TP_H).before : step;
}

/* Bands go by pointer, since gcc keeps in memory a struct this large that is ever copied. */
TP_FN void tp_place_band(const tp_args *a, tp_coord item, tp_band *band) {
    const tp_window down = tp_pass_window(a, TP_H), across = tp_pass_window(a, TP_W);
    const tp_dim rows = tp_has_axis(TP_H) ? (tp_dim)a->band : 1;
    const tp_dim skipped = TP_BACKWARD ? tp_divide(down.before, down.stride) : 0;
    const tp_dim steps = TP_BACKWARD ? tp_divide_up(down.x_extent.value + down.before, down.stride)
                                     : down.y_extent.value;
    band->first_step = skipped + item.at[TP_H] * rows;
    band->end_step = tp_least(band->first_step + rows, steps);
    band->first_row = tp_most(TP_BACKWARD ? band->first_step - (TP_STEPS_PENDING - 1)
                                          : tp_window_start(a, down, band->first_step),
                              0);
    band->end_row = tp_least(tp_first_row_taken(a, band->end_step), tp_input_extent(a, TP_H));
    band->depth = tp_inputs_of(a, TP_D, item.at[TP_D]);

    band->output = item;
    band->output.at[TP_C] *= TP_LANE_AXIS == TP_C ? TP_GROUP * TP_WIDTH : 1;
    band->output.at[TP_H] = 0;
    band->output.at[TP_W] = tp_pack_start(item.at[TP_W] * TP_ITEM_COLUMNS, TP_ITEM_COLUMNS,
                                          TP_BACKWARD ? TP_STRIDE_W : 1, tp_output_extent(a, TP_W));
    band->input = band->output;
    band->input.at[TP_D] = band->depth.first;
    band->input.at[TP_W] =
        TP_BACKWARD ? tp_divide(band->output.at[TP_W] + across.before, across.stride) - TP_LEAD
                    : tp_window_start(a, across, band->output.at[TP_W]);
}

TP_FN void tp_move_band_to_channel(const tp_args *a, tp_band *band, tp_dim channel) {
    channel = tp_pack_start(channel, TP_WIDTH, 1, tp_output_extent(a, TP_C));
    band->output = tp_moved_to(band->output, TP_C, channel);
    band->input = tp_moved_to(band->input, TP_C, channel);
}

TP_FN int tp_band_may_overread(const tp_args *a, const tp_band *band) {
    tp_coord high = tp_last_pack(a, band->input), low = TP_LANE_AXIS == TP_C ? high : band->input;
    low.at[TP_H] = band->first_row;
    high.at[TP_D] = band->depth.first + (band->depth.count - 1) * band->depth.step;
    high.at[TP_H] = band->end_row - 1;
    return tp_inputs_may_overread(a, low, high);
}

TP_FN tp_columns tp_columns_of(const tp_args *a, const tp_band *band, int edge) {
    tp_columns columns;
    columns.edge = edge;
    TP_UNROLL
    for (int column = 0; column < TP_INPUT_COLUMNS; column++)
        tp_place_column(a, band->input, column, &columns);
    TP_UNROLL
    for (int column = 0; column < (TP_BACKWARD ? TP_INPUT_COLUMNS : TP_COLUMNS); column++)
        columns.taps[column] = tp_counted_taps_at(
            a, tp_moved(TP_BACKWARD ? band->input : band->output, TP_W, column), TP_W);
    return columns;
}

TP_FN int tp_has_input_row(const tp_band *band, tp_dim row) {
    return !TP_RARELY(row < band->first_row || row >= band->end_row);
}

/* The first steps only fill the pending rows, and backward some rows are the padding's. */
TP_FN int tp_has_output_row(const tp_args *a, const tp_band *band, tp_dim step, tp_dim row) {
    return !TP_RARELY(step < band->first_step) &&
           (!TP_BACKWARD || (row >= 0 && row < tp_output_extent(a, TP_H)));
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

/* The terms of an input row at `depths` of the band's depths from `first` on, merged. There must be
 * a first. Their tap indices count from it. */
TP_FN void tp_load_row(const tp_args *a, const tp_band *band, const tp_columns *columns, tp_dim row,
                       tp_dim first, int depths, tp_state *terms) {
    const tp_coord input =
        tp_moved(tp_moved(band->input, TP_H, row), TP_D, first * band->depth.step);
    tp_load_columns(a, input, columns, terms);
    TP_UNROLL
    for (int d = 1; d < depths; d++) {
        if (TP_RARELY(d >= band->depth.count))
            break;
        tp_state deeper[TP_INPUT_COLUMNS];
        tp_load_columns(a, tp_moved(input, TP_D, d * band->depth.step), columns, deeper);
        TP_UNROLL
        for (int column = 0; column < TP_INPUT_COLUMNS; column++)
            terms[column] = tp_take_after(
                a, terms[column], tp_offset_argmax(a, deeper[column], tp_tap_index(a, TP_D, d)), 1);
    }
    TP_UNROLL
    for (int column = 0; column < TP_INPUT_COLUMNS; column++)
        if (columns->edge != TP_INTERIOR && (TP_PADDED || TP_BACKWARD))
            terms[column] = tp_keep(a, terms[column], columns->real[column]);
}

TP_FN void tp_store_column(const tp_args *a, tp_coord output, int column, const tp_columns *columns,
                           tp_state state) {
    tp_store_state(a, TP_BACKWARD ? output : tp_with_column_taps(output, columns->taps[column]),
                   state);
}
