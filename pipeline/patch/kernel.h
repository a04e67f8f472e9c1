/* patch pools small windows. Each thread computes a small tile of outputs by itself, in registers.
 * It loads every input that the tile's windows read, reduces each row along W, and then reduces
 * each column of those results along H. Windows that overlap thus share their loads and their
 * reduced rows. This is a 3x3 window at stride 2, with a tile of 2x2 outputs:
 *
 *     load             reduce rows      reduce columns, store
 *     x x x x x           r r
 *     x x x x x           r r               y y
 *     x x x x x    ->     r r      ->       y y
 *     x x x x x           r r
 *     x x x x x           r r
 *
 * The tile's shape is constant, so its loops unroll and its arrays become registers. A thread has
 * the same tile in several channels: a group of TP_GROUP neighbours in channels last, or TP_PLANES
 * planes in channels first. A 3D or irregular window repeats these steps for each slice of its
 * inputs, which is one depth or one row (see tile/gpu/tile.h).
 *
 * Backward, the inputs are dy and the outputs are dx. The gradient of a sum or an average takes the
 * same steps. That of a maximum follows the indices instead (see scatter.h). */
#pragma once
#include "pipeline/patch/scatter.h"
#include "tile/gpu/load_tile.h"
#include "tile/gpu/slide.h"
#include "tile/gpu/store_tile.h"

/* Ties go to the first tap. Once depths are merged, a later row or column may hold that tap. */
enum { TP_TAP_ORDER = TP_DEPTHS == 1 ? TP_IN_ORDER : TP_ANY_ORDER };

/* After the rows are reduced, each column of outputs has a state for each row of inputs. */
typedef struct tp_reduced_rows {
    tp_state at[TP_OUTPUTS_W][TP_GROUP][TP_INPUTS_H];
} tp_reduced_rows;

/* A small 3D window merges its depths first, so that rows and columns are reduced only once. For
 * every other window TP_DEPTHS is 1, and this returns the one input. */
TP_FN tp_state tp_reduce_depths(const tp_args *a, const tp_input_tile *inputs, int plane, int row,
                                int column, int channel) {
    tp_state terms[TP_DEPTHS];
    TP_UNROLL
    for (int depth = 0; depth < TP_DEPTHS; depth++)
        terms[depth] = tp_term_at(a, inputs, depth, plane, row, column, channel);
    return tp_copy_of(tp_merge_all(a, TP_IN_ORDER, terms, TP_DEPTHS));
}

/* Slides the window along each row of inputs. */
TP_FN void tp_reduce_rows(const tp_args *a, const tp_input_tile *inputs, int plane,
                          tp_reduced_rows *rows) {
    TP_FOR_EACH_IN_GROUP(row, TP_INPUTS_H, channel) {
        tp_state terms[TP_INPUTS_W], reduced[TP_OUTPUTS_W];
        TP_UNROLL
        for (int column = 0; column < TP_INPUTS_W; column++)
            terms[column] = tp_reduce_depths(a, inputs, plane, row, column, channel);
        tp_slide(a, TP_TAP_ORDER, TP_W, terms, (tp_u32)tp_tap_stride(a, TP_W), reduced);
        TP_UNROLL
        for (int column = 0; column < TP_OUTPUTS_W; column++)
            rows->at[column][channel][row] = tp_mask_padded_row(a, inputs, row, reduced[column]);
    }
}

/* Slides the window down each column of the reduced rows. */
TP_FN void tp_reduce_columns(const tp_args *a, const tp_reduced_rows *rows, tp_slice slice,
                             int plane, tp_output_tile *outputs) {
    TP_FOR_EACH_IN_GROUP(column, TP_OUTPUTS_W, channel) {
        tp_state reduced[TP_OUTPUTS_H];
        tp_slide(a, TP_TAP_ORDER, TP_H, rows->at[column][channel], (tp_u32)tp_tap_stride(a, TP_H),
                 reduced);
        TP_UNROLL
        for (int row = 0; row < TP_OUTPUTS_H; row++)
            tp_add_to_output(a, tp_output_at(outputs, plane, row, column, channel), slice,
                             reduced[row]);
    }
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_tile tile = tp_tile_of(a, item); /* The edges are decided here, once. */
    if (tp_tile_is_empty(a, &tile))
        return;
    tp_output_tile outputs;
    tp_clear_outputs(a, &outputs);

    TP_FOR_EACH_SLICE(a, &tile, slice) { /* A 2D sliding window has just one. */
        tp_input_tile inputs;
        tp_load_tile(a, &tile, slice, &inputs); /* Padding will read as the identity. */
        TP_UNROLL
        for (int plane = 0; plane < TP_PLANES; plane++) {
            if (tp_scatters(a)) {
                tp_scatter_rows(a, &tile, slice, &inputs, plane, &outputs);
            } else {
                tp_reduced_rows rows;
                tp_reduce_rows(a, &inputs, plane, &rows);
                tp_reduce_columns(a, &rows, slice, plane, &outputs);
            }
        }
    }
    tp_store_tile(a, &tile, &outputs); /* This divides, rounds and makes the indices. */
}

#include TP_ENTRY
