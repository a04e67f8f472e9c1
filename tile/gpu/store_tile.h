/* The outputs of a tile: the accumulators that hold them, and storing them at the end. */
#pragma once
#include "tile/gpu/scatter.h"
#include "tile/gpu/store_row.h"
#include "tile/gpu/tile.h"

/* Each row is in the order of memory, with the TP_GROUP channels of a pixel side by side. */
typedef struct tp_output_tile {
    tp_state row[TP_PLANES][TP_OUTPUTS_H][TP_ROW_OUTPUTS];
} tp_output_tile;

TP_FN tp_state *tp_output_at(tp_output_tile *outputs, int plane, int row, int column, int channel) {
    return &outputs->row[plane][row][column * TP_GROUP + channel];
}

#define TP_FOR_EACH_OUTPUT(plane, row, column, channel)                                            \
    TP_UNROLL                                                                                      \
    for (int plane = 0; plane < TP_PLANES; plane++)                                                \
        TP_UNROLL                                                                                  \
    for (int row = 0; row < TP_OUTPUTS_H; row++)                                                   \
    TP_FOR_EACH_IN_GROUP(column, TP_OUTPUTS_W, channel)

/* Sets the outputs to the identity. Only sliced windows and scatters then add to them. */
TP_FN void tp_clear_outputs(const tp_args *a, tp_output_tile *outputs) {
    TP_FOR_EACH_OUTPUT(plane, row, column, channel) {
        const int is_covered = tp_has_inputs(TP_H, row) && tp_has_inputs(TP_W, column);
        *tp_output_at(outputs, plane, row, column, channel) =
            TP_SLICED ? tp_padding(a) : tp_empty_sum(is_covered);
    }
}

/* Forces the compiler to compute an output now, which frees the registers of its inputs. A gradient
 * from one row of dy has fewer inputs than outputs, so there each output waits for its store. */
TP_FN tp_state tp_kept_until_store(const tp_args *a, tp_state output) {
    return TP_BACKWARD && !TP_SLICED && TP_INPUTS_H == 1 ? output : tp_materialized(a, output);
}

/* Merges one slice's partial result into an output. */
TP_FN void tp_add_to_output(const tp_args *a, tp_state *output, tp_slice slice, tp_state reduced) {
    if (TP_SLICED)
        reduced = tp_merge_two(a, TP_IN_ORDER, tp_with_nan_mask(a, *output),
                               tp_offset_argmax(a, reduced, slice.first_tap));
    *output = tp_kept_until_store(a, tp_apply_nan_mask(a, reduced));
}

/* Padding counts as minus infinity, so it wins a window whose inputs are all minus infinity. The
 * index must then name the first real tap. */
TP_FN void tp_move_argmax_out_of_padding(const tp_args *a, const tp_tile *tile,
                                         tp_output_tile *outputs) {
    const int pads_depth = (TP_SLICED || TP_DEPTHS > 1) && TP_PADDED;
    const tp_ints first_depth = tp_tap_index(a, TP_D, tile->depths.tap);
    TP_FOR_EACH_OUTPUT(plane, row, column, channel) {
        const tp_ints in_plane = tp_add_wrapping(tp_first_real_tap_index(a, tile->down, row),
                                                 tp_first_real_tap_index(a, tile->across, column));
        tp_state *output = tp_output_at(outputs, plane, row, column, channel);
        if (pads_depth || tp_may_begin_in_padding(tile->down, row) ||
            tp_may_begin_in_padding(tile->across, column))
            *output = tp_clamp_argmax(a, *output, tp_add_wrapping(first_depth, in_plane));
    }
}

TP_FN void tp_store_tile(const tp_args *a, const tp_tile *tile, tp_output_tile *outputs) {
    tp_move_argmax_out_of_padding(a, tile, outputs);
    TP_UNROLL
    for (int row = 0; row < TP_OUTPUTS_H; row++) {
        if (!tp_has_output(a, tile->down, row))
            continue;
        TP_UNROLL
        for (int plane = 0; plane < TP_PLANES; plane++)
            tp_store_row(a, tp_first_output(a, tile, plane), row, tile->across,
                         outputs->row[plane][row]);
    }
}
