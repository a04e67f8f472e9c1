/* Where a CPU thread's band of rows lies, for small windows whose sizes are constants.
 *
 * The thread owns TP_COLUMNS output columns, which read TP_INPUT_COLUMNS input columns. It goes
 * down the band in steps, each of which is one stride of x and one row of y. */
#pragma once
#include "tile/epilogue.h"

enum {
    /* The effective size of the window, from its first tap to its last. */
    TP_EFFECTIVE_H = (TP_LENGTH_H - 1) * TP_DILATION_H + 1,
    TP_EFFECTIVE_W = (TP_LENGTH_W - 1) * TP_DILATION_W + 1,
    TP_STEP_INPUT_ROWS = TP_BACKWARD ? 1 : TP_STRIDE_H,
    TP_STEP_OUTPUT_ROWS = TP_BACKWARD ? TP_STRIDE_H : 1,
    /* The steps before a band's own whose input rows it needs. */
    TP_HALO_STEPS = (TP_EFFECTIVE_H - 1) / TP_STRIDE_H,
    /* Backward, the first column of dx lies TP_PHASE elements into a window, and this many earlier
     * windows may cover it too. */
    TP_HALO_COLUMNS = TP_EFFECTIVE_W > TP_PHASE ? (TP_EFFECTIVE_W - 1 - TP_PHASE) / TP_STRIDE_W : 0,
    TP_INPUT_COLUMNS = TP_BACKWARD ? TP_HALO_COLUMNS + (TP_COLUMNS - 1 + TP_PHASE) / TP_STRIDE_W + 1
                                   : (TP_COLUMNS - 1) * TP_STRIDE_W + TP_EFFECTIVE_W,
    TP_Y_COLUMNS = TP_BACKWARD ? TP_INPUT_COLUMNS : TP_COLUMNS,
    /* The output elements along W that one work item covers. */
    TP_ITEM_COLUMNS = TP_COLUMNS * (TP_LANES_ALONG_W ? TP_WIDTH : 1),
    /* The distance between neighbouring lanes, in elements along the lanes' axis. */
    TP_OUTPUT_LANE_STEP = TP_LANES_ALONG_W ? TP_COLUMNS : 1,
    TP_INPUT_LANE_STEP = TP_LANES_ALONG_W && !TP_BACKWARD ? TP_STRIDE_W : 1
};

/* The kinds of edge that a band can have along W or C. */
enum {
    TP_INTERIOR, /* Nothing needs a check. */
    TP_EDGE,     /* Some columns are padding. */
    TP_PARTIAL   /* Besides, some packs must not be written, or even read, whole. */
};

typedef struct tp_band {
    tp_coord input, output; /* the first column of each, in row 0 */
    tp_dim first_step, end_step;
    tp_dim first_row, end_row; /* the input rows that the band needs and that exist */
    tp_range depth;            /* the inputs along D */
} tp_band;

/* What is the same in every row of a band, and so is worked out once. */
typedef struct tp_columns {
    int edge;
    tp_ints real[TP_INPUT_COLUMNS];      /* the lanes of each input column that are not padding */
    tp_ints in_border[TP_INPUT_COLUMNS]; /* of those, with lanes along W */
    tp_dim distance[TP_INPUT_COLUMNS];   /* from the first input column to where each is read */
    tp_reals taps[TP_Y_COLUMNS];         /* the taps along W that an average counts */
} tp_columns;

/* ---- Taps. With constant arguments these are constants. ---- */

/* Returns the tap that lies `row` rows into a window, or -1 if none does. */
TP_FN int tp_tap_at_row(int row) {
    return row >= 0 && row < TP_EFFECTIVE_H && row % TP_DILATION_H == 0 ? row / TP_DILATION_H : -1;
}

/* Forward: returns the tap with which a window reads input row `i` of a step, or -1. Window 0 is
 * the one that the step completes, and the others lie below it. */
TP_FN int tp_tap_on_input_row(int i, int window) {
    return tp_tap_at_row(TP_EFFECTIVE_H + i - (window + 1) * TP_STRIDE_H);
}

/* Backward: returns the input column whose window has this tap on a column of dx, or -1. */
TP_FN int tp_window_with_tap_on(int column, int tap) {
    const int start = TP_HALO_COLUMNS * TP_STRIDE_W + column + TP_PHASE - tap * TP_DILATION_W;
    return start >= 0 && start % TP_STRIDE_W == 0 ? start / TP_STRIDE_W : -1;
}

/* ---- Rows ---- */

/* Returns the first input row that a step loads. */
TP_FN tp_dim tp_first_input_row(const tp_args *a, tp_dim step) {
    if (TP_BACKWARD)
        return step;
    return (step - 1) * TP_STRIDE_H + TP_EFFECTIVE_H - tp_pass_window(a, TP_H).before;
}

/* Returns the first output row that a step completes. */
TP_FN tp_dim tp_first_output_row(const tp_args *a, tp_dim step) {
    return TP_BACKWARD ? step * TP_STRIDE_H - tp_pass_window(a, TP_H).before : step;
}

TP_FN int tp_has_input_row(const tp_band *band, tp_dim row) {
    return !TP_RARELY(row < band->first_row || row >= band->end_row);
}

/* The steps of the halo complete no row of this band, and backward some rows are padding. */
TP_FN int tp_has_output_row(const tp_args *a, const tp_band *band, tp_dim step, tp_dim row) {
    return !TP_RARELY(step < band->first_step) &&
           (!TP_BACKWARD || (row >= 0 && row < tp_output_extent(a, TP_H)));
}

/* ---- Placing a band. It goes by pointer, since gcc keeps so large a struct in memory if it is
 * ever copied. ---- */

TP_FN void tp_place_band_rows(const tp_args *a, tp_dim number, tp_band *band) {
    const tp_window down = tp_pass_window(a, TP_H);
    const tp_dim length = tp_has_axis(TP_H) ? (tp_dim)a->band : 1;
    const tp_dim steps_in_padding = TP_BACKWARD ? tp_divide(down.before, down.stride) : 0;
    const tp_dim steps = TP_BACKWARD ? tp_divide_up(down.x_extent.value + down.before, down.stride)
                                     : down.y_extent.value;
    band->first_step = steps_in_padding + number * length;
    band->end_step = tp_min_dim(band->first_step + length, steps);
    band->first_row = tp_max_dim(TP_BACKWARD ? band->first_step - TP_HALO_STEPS
                                             : tp_window_start(a, down, band->first_step),
                                 tp_first_input(a, TP_H));
    band->end_row = tp_min_dim(tp_first_input_row(a, band->end_step), tp_end_of_inputs(a, TP_H));
}

TP_FN void tp_place_band(const tp_args *a, tp_coord item, tp_band *band) {
    const tp_window across = tp_pass_window(a, TP_W);
    tp_place_band_rows(a, item.at[TP_H], band);
    band->depth = tp_inputs_of(a, TP_D, item.at[TP_D]);

    band->output = item;
    band->output.at[TP_C] *= TP_LANES_ALONG_W ? 1 : TP_GROUP * TP_WIDTH;
    band->output.at[TP_H] = 0;
    band->output.at[TP_W] = tp_pack_start(item.at[TP_W] * TP_ITEM_COLUMNS, TP_ITEM_COLUMNS,
                                          TP_BACKWARD ? TP_STRIDE_W : 1, tp_output_extent(a, TP_W));
    band->input = band->output;
    band->input.at[TP_D] = band->depth.first;
    band->input.at[TP_W] =
        TP_BACKWARD
            ? tp_divide(band->output.at[TP_W] + across.before, across.stride) - TP_HALO_COLUMNS
            : tp_window_start(a, across, band->output.at[TP_W]);
}

TP_FN void tp_move_band_to_channel(const tp_args *a, tp_band *band, tp_dim channel) {
    channel = tp_pack_start(channel, TP_WIDTH, 1, tp_output_extent(a, TP_C));
    band->output = tp_moved_to(band->output, TP_C, channel);
    band->input = tp_moved_to(band->input, TP_C, channel);
}

/* Stores one pack of outputs, and hands the epilogue the column's count of taps. */
TP_FN void tp_store_column(const tp_args *a, tp_coord output, int column, const tp_columns *columns,
                           tp_state state) {
    tp_store_state(a, TP_BACKWARD ? output : tp_with_column_taps(output, columns->taps[column]),
                   state);
}
