/* patch: small windows. A thread owns a tile of outputs, and keeps all of it in registers.
 *
 *     inputs           reduced along W     then down H
 *     x x x x x               r r
 *     x x x x x               r r               y y
 *     x x x x x     ->        r r      ->       y y
 *     x x x x x               r r
 *     x x x x x               r r
 *
 * Each x is TP_GROUP neighbouring channels. Where channels are not neighbours, the thread may have
 * the same tile in TP_PLANES planes, which share the work of finding it. Those lie far apart, so
 * that a wave's lanes still read neighbouring memory.
 *
 * Shapes are constants, so that arrays are registers. The depths of a window, and the rows of an
 * irregular one, are slices. With TP_SLICED, one loop is left when this is compiled, which takes
 * them in turn. Where windows overlap in a few TP_DEPTHS, it is less work to join those first. */
#pragma once
#include "tile/gpu/epilogue.h"

enum {
    TP_ROW_OUTPUTS = TP_OUTPUTS_W * TP_GROUP,
    TP_PLANE_OUTPUTS = TP_OUTPUTS_H * TP_ROW_OUTPUTS,
    /* Once depths are joined, a later row or column may hold an earlier tap. */
    TP_TAPS_IN_ORDER = TP_DEPTHS == 1,
    /* An element that is loaded alone takes a register while in flight. About 32 can be spared. */
    TP_ROWS_OF_ELEMENTS = 1 + 32 / (TP_INPUTS_W * TP_GROUP * TP_LOADED_OPERANDS),
    /* A gradient from one row of inputs is stored as it is made, which takes fewer registers. */
    TP_STORES_AT_ONCE = TP_BACKWARD && !TP_SLICED && TP_INPUTS_H == 1
};

typedef struct tp_tile {
    tp_coord output; /* the first */
    tp_line down, across;
    tp_range depths, rows; /* of the slices */
} tp_tile;

typedef struct tp_slice {
    tp_coord input; /* its first channel and its depth */
    tp_line down;
    tp_ints argmax; /* of its first tap */
    tp_raw_row raw[TP_PLANES][TP_INPUTS_H][TP_LOADED_OPERANDS];
} tp_slice;

TP_FN tp_tile tp_tile_of(const tp_args *a, tp_coord item) {
    const tp_range own_depth = {item.at[TP_D], 1, 1, 0, 1}, one_row = {0, 1, 1, 0, 1};
    tp_tile tile = {item, tp_line_of(a, TP_H, item.at[TP_H]), tp_line_of(a, TP_W, item.at[TP_W]),
                    TP_SLICED || TP_DEPTHS > 1 ? tp_inputs_of(a, TP_D, item.at[TP_D]) : own_depth,
                    !TP_REGULAR ? tp_inputs_of(a, TP_H, item.at[TP_H]) : one_row};
    tile.output.at[TP_C] *= TP_GROUP;
    tile.output.at[TP_H] = tile.down.output;
    tile.output.at[TP_W] = tile.across.output;
    return tile;
}

TP_FN tp_coord tp_in_plane(const tp_args *a, tp_coord coord, int plane) {
    coord.at[TP_C] += plane * TP_GROUP * (tp_dim)a->item_count[TP_C].value;
    return coord;
}

TP_FN void tp_place_slice(const tp_args *a, const tp_tile *tile, tp_dim depth, tp_dim row,
                          tp_slice *slice) {
    slice->input = tile->output;
    slice->input.at[TP_D] = tile->depths.first + depth * tile->depths.step;
    slice->down = tile->down;
    slice->down.start += row;
    slice->argmax =
        tp_add_wrapping(tp_tap_index(a, TP_D, tile->depths.tap + depth * tile->depths.tap_step),
                        tp_tap_index(a, TP_H, row));
}

TP_FN tp_offset tp_row_address(const tp_args *a, int operand, const tp_slice *slice, int plane,
                               int row) {
    const tp_offset planes_apart =
        TP_GROUP * (tp_dim)a->item_count[TP_C].value * tp_step(a, operand, TP_C);
    return tp_clamped(slice->down, row, tp_plane_address(a, operand, slice->input),
                      tp_step(a, operand, TP_H)) +
           plane * planes_apart;
}

#define TP_EACH_ROW(plane, row, number)                                                            \
    TP_UNROLL                                                                                      \
    for (int plane = 0; plane < TP_PLANES; plane++)                                                \
        TP_UNROLL                                                                                  \
    for (int row = 0; row < TP_INPUTS_H; row++)                                                    \
        TP_UNROLL                                                                                  \
    for (int number = 0; number < TP_LOADED_OPERANDS; number++)

/* All loads are issued before the first is waited for. */
TP_FN void tp_load_slice(const tp_args *a, const tp_tile *tile, tp_slice *slice) {
    int is_inside = 1;
    TP_UNROLL
    for (int number = 0; number < TP_LOADED_OPERANDS; number++) {
        const int operand = TP_LOADED(number);
        is_inside &= tp_runs_are_inside(
            a, operand, tp_row_address(a, operand, slice, 0, 0),
            tp_row_address(a, operand, slice, TP_PLANES - 1, TP_INPUTS_H - 1), tile->across);
    }
    if (TP_RARELY(!is_inside)) {
        TP_EACH_ROW(plane, row, number) {
            tp_load_row_by_elements(a, TP_LOADED(number),
                                    tp_row_address(a, TP_LOADED(number), slice, plane, row),
                                    tile->across, &slice->raw[plane][row][number]);
            if ((plane * TP_INPUTS_H + row + 1) % TP_ROWS_OF_ELEMENTS == 0)
                tp_keep_order();
        }
        /* Standing last, this also keeps a compiler from making one kind of load of both. */
        tp_mark("end of the tensor");
    } else {
        TP_EACH_ROW(plane, row, number)
        tp_load_row(a, TP_LOADED(number), tp_row_address(a, TP_LOADED(number), slice, plane, row),
                    tile->across, &slice->raw[plane][row][number]);
    }
    tp_keep_order();
}

/* One row of inputs as terms, with a line for each channel. */
TP_FN void tp_terms_of_row(const tp_args *a, const tp_tile *tile, const tp_slice *slice, int plane,
                           int row, tp_state (*terms)[TP_INPUTS_W]) {
    const tp_raw_row *raw = slice->raw[plane][row];
    TP_UNROLL
    for (int i = 0; i < TP_INPUTS_W * TP_GROUP; i++) {
        const int column = i / TP_GROUP, channel = i % TP_GROUP;
        tp_reals divisor = TP_SPLAT(tp_reals, 1);
        if (TP_BACKWARD && tp_has(a, TP_DIVIDES))
            divisor = tp_divisor_of(a, slice->input,
                                    tp_taps_counted(a, slice->down, row) *
                                        tp_taps_counted(a, tile->across, column));
        /* Padding gets the index of no tap, which takes one step for all that share a word. */
        const int names_no_tap = tp_scatters(a) & (tp_is_padding(slice->down, row) |
                                                   tp_is_padding(tile->across, column));
        const tp_u32 side = TP_LOADED_OPERANDS > 1
                                ? tp_element_at(a, TP_SIDE, &raw[TP_LOADED_OPERANDS - 1], column,
                                                channel, names_no_tap)
                                : 0;
        const tp_state term =
            tp_term_of(a, tp_element_at(a, TP_INPUT, raw, column, channel, 0), side, divisor);
        terms[channel][column] = tp_copy_of(
            tp_scatters(a) ? term : tp_unless_padding(a, tile->across, column, !TP_JOINED, term));
    }
}

/* The same, joined over TP_DEPTHS slices. One that the window lacks repeats the first, which
 * changes no selection. */
TP_FN void tp_reduce_depths(const tp_args *a, const tp_tile *tile, const tp_slice *slices,
                            int plane, int row, tp_state (*joined)[TP_INPUTS_W]) {
    tp_state terms[TP_DEPTHS][TP_GROUP][TP_INPUTS_W];
    TP_UNROLL
    for (int depth = 0; depth < TP_DEPTHS; depth++)
        tp_terms_of_row(a, tile, &slices[depth], plane, row, terms[depth]);
    TP_UNROLL
    for (int i = 0; i < TP_GROUP * TP_INPUTS_W; i++) {
        tp_state line[TP_DEPTHS];
        TP_UNROLL
        for (int depth = 0; depth < TP_DEPTHS; depth++) {
            line[depth] =
                tp_offset_argmax(a, tp_copy_of(terms[depth][i / TP_INPUTS_W][i % TP_INPUTS_W]),
                                 slices[depth].argmax);
            if (!tp_selects(a))
                line[depth] = tp_blanked(a, line[depth], depth > 0 && depth >= tile->depths.count);
        }
        joined[i / TP_INPUTS_W][i % TP_INPUTS_W] = tp_copy_of(tp_join_all(a, 1, line, TP_DEPTHS));
    }
}

/* `columns` gets, for each output of a row, a line of states down H. */
TP_FN void tp_reduce_rows(const tp_args *a, const tp_tile *tile, const tp_slice *slice, int plane,
                          tp_state (*columns)[TP_INPUTS_H]) {
    TP_UNROLL
    for (int row = 0; row < TP_INPUTS_H; row++) {
        tp_state terms[TP_GROUP][TP_INPUTS_W], reduced[TP_OUTPUTS_W];
        if (TP_DEPTHS > 1)
            tp_reduce_depths(a, tile, slice, plane, row, terms);
        else
            tp_terms_of_row(a, tile, slice, plane, row, terms);
        TP_UNROLL
        for (int channel = 0; channel < TP_GROUP; channel++) {
            tp_slide(a, TP_TAPS_IN_ORDER, TP_W, terms[channel], (tp_u32)tp_tap_stride(a, TP_W),
                     reduced);
            TP_UNROLL
            for (int column = 0; column < TP_OUTPUTS_W; column++)
                columns[column * TP_GROUP + channel][row] =
                    tp_needs_blank(a, slice->down, row, 1)
                        ? tp_unless_padding(a, slice->down, row, 1,
                                            tp_with_nan_restored(a, reduced[column]))
                        : reduced[column];
        }
    }
}

TP_FN void tp_reduce_columns(const tp_args *a, const tp_slice *slice,
                             tp_state (*columns)[TP_INPUTS_H], tp_state *states) {
    TP_UNROLL
    for (int i = 0; i < TP_ROW_OUTPUTS; i++) {
        tp_state reduced[TP_OUTPUTS_H];
        tp_slide(a, TP_TAPS_IN_ORDER, TP_H, columns[i], (tp_u32)tp_tap_stride(a, TP_H), reduced);
        TP_UNROLL
        for (int row = 0; row < TP_OUTPUTS_H; row++) {
            tp_state *state = &states[row * TP_ROW_OUTPUTS + i];
            *state = TP_SLICED ? tp_join(a, 1, tp_with_nan_noted(a, *state),
                                         tp_offset_argmax(a, reduced[row], slice->argmax))
                               : reduced[row];
            *state = tp_with_nan_restored(a, *state);
            if (!TP_STORES_AT_ONCE)
                *state = tp_materialized(a, *state);
        }
    }
}

/* Padding stood in as minus infinity, so it has won where a whole window is that. The index must
 * then name the first real tap. */
TP_FN void tp_name_real_taps(const tp_args *a, const tp_tile *tile,
                             tp_state (*states)[TP_PLANE_OUTPUTS]) {
    const tp_ints depth = tp_tap_index(a, TP_D, tile->depths.tap);
    TP_UNROLL
    for (int i = 0; i < TP_PLANES * TP_PLANE_OUTPUTS; i++) {
        const int place = i % TP_PLANE_OUTPUTS;
        const int row = place / TP_ROW_OUTPUTS, column = place / TP_GROUP % TP_OUTPUTS_W;
        const tp_ints in_plane = tp_add_wrapping(tp_first_real_tap_index(a, tile->down, row),
                                                 tp_first_real_tap_index(a, tile->across, column));
        tp_state *state = &states[i / TP_PLANE_OUTPUTS][place];
        if (((TP_SLICED || TP_DEPTHS > 1) && TP_PADDED) ||
            tp_may_begin_in_padding(tile->down, row) ||
            tp_may_begin_in_padding(tile->across, column))
            *state = tp_past_padding(a, *state, tp_add_wrapping(depth, in_plane));
    }
}

/* ---- The gradient of a selection: each term goes to the output that its index names ---- */

/* Adds a row of terms to the row of outputs that meets it through `tap`. */
TP_FN void tp_scatter_row(const tp_args *a, tp_coord output, tp_ints slice_tap_index, int row,
                          int tap, tp_state (*terms)[TP_INPUTS_W], tp_state *sums) {
    const int by_tap = tp_indexing(a) == TP_INDEX_IS_ARGMAX;
    const tp_u32 argmax = (tp_u32)tp_add_wrapping(slice_tap_index, tp_tap_index(a, TP_H, tap))[0];
    const tp_u32 first =
        (tp_u32)(tp_index_at(a, output.at, 0)[0] + tp_distance(TP_H, row) * a->index_stride[TP_H]);
    TP_UNROLL
    for (int tap_across = 0; tap_across < TP_TAPS_W; tap_across++) {
        tp_share shares[TP_ROW_OUTPUTS];
        TP_UNROLL
        for (int i = 0; i < TP_ROW_OUTPUTS; i++) {
            const int column = i / TP_GROUP, channel = i % TP_GROUP;
            const int input = tp_input_met(TP_W, column, tap_across);
            const tp_u32 index =
                first + (tp_u32)(tp_distance(TP_W, column) * a->index_stride[TP_W] +
                                 channel * a->index_stride[TP_C]);
            shares[i] = tp_share_of(input >= 0, terms[channel][tp_most(input, 0)],
                                    by_tap ? argmax + (tp_u32)tap_across : index);
        }
        tp_add_shares(sums, shares, TP_ROW_OUTPUTS);
    }
    TP_UNROLL
    for (int i = 0; i < TP_ROW_OUTPUTS && !TP_STORES_AT_ONCE; i++)
        sums[i] = tp_materialized(a, sums[i]);
}

/* The tap through which a row of inputs meets a row of outputs, or -1. */
TP_FN int tp_tap_down(int input, int row) {
    int found = -1;
    TP_UNROLL
    for (int tap = 0; tap < TP_TAPS_H; tap++)
        found = tp_input_met(TP_H, row, tap) == input ? tap : found;
    return found;
}

TP_FN void tp_scatter_rows(const tp_args *a, const tp_tile *tile, tp_slice *slice, int plane,
                           tp_state *sums) {
    TP_UNROLL
    for (int input = 0; input < TP_INPUTS_H; input++) {
        tp_state terms[TP_GROUP][TP_INPUTS_W];
        TP_UNROLL
        for (int number = 0; number < TP_LOADED_OPERANDS; number++)
            tp_await_row(a, TP_LOADED(number), &slice->raw[plane][input][number]);
        tp_terms_of_row(a, tile, slice, plane, input, terms);
        TP_UNROLL
        for (int row = 0; row < TP_OUTPUTS_H; row++) {
            const int tap = tp_tap_down(input, row);
            if (tap >= 0)
                tp_scatter_row(a, tp_in_plane(a, tile->output, plane), slice->argmax, row, tap,
                               terms, sums + row * TP_ROW_OUTPUTS);
        }
        tp_keep_order();
    }
}

/* ---- The tile ---- */

TP_FN void tp_clear_tile(const tp_args *a, tp_state (*states)[TP_PLANE_OUTPUTS]) {
    TP_UNROLL
    for (int i = 0; i < TP_PLANES * TP_PLANE_OUTPUTS; i++) {
        const int place = i % TP_PLANE_OUTPUTS;
        states[i / TP_PLANE_OUTPUTS][place] =
            TP_SLICED ? tp_padding(a)
                      : tp_nothing_collected(tp_meets_any(TP_H, place / TP_ROW_OUTPUTS) &&
                                             tp_meets_any(TP_W, place / TP_GROUP % TP_OUTPUTS_W));
    }
}

TP_FN void tp_take_slice(const tp_args *a, const tp_tile *tile, tp_slice *slice,
                         tp_state (*states)[TP_PLANE_OUTPUTS]) {
    TP_UNROLL
    for (int plane = 0; plane < TP_PLANES; plane++) {
        if (tp_scatters(a)) {
            tp_scatter_rows(a, tile, slice, plane, states[plane]);
        } else {
            tp_state columns[TP_ROW_OUTPUTS][TP_INPUTS_H];
            tp_reduce_rows(a, tile, slice, plane, columns);
            tp_reduce_columns(a, slice, columns, states[plane]);
        }
    }
}

TP_FN void tp_store_tile(const tp_args *a, const tp_tile *tile,
                         tp_state (*states)[TP_PLANE_OUTPUTS]) {
    TP_UNROLL
    for (int row = 0; row < TP_OUTPUTS_H; row++) {
        if (!tp_has_output(a, tile->down, row))
            continue;
        const tp_reals taps =
            TP_BACKWARD ? TP_SPLAT(tp_reals, 1) : tp_taps_counted(a, tile->down, row);
        TP_UNROLL
        for (int plane = 0; plane < TP_PLANES; plane++)
            tp_store_row(a, tp_in_plane(a, tile->output, plane), row, taps, tile->across,
                         states[plane] + row * TP_ROW_OUTPUTS);
    }
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_tile tile = tp_tile_of(a, item);
    /* The last of the tiles that are interleaved may have no output at all. */
    if ((TP_SPACING_H > 1 && tile.down.output >= tp_output_extent(a, TP_H)) ||
        (TP_SPACING_W > 1 && tile.across.output >= tp_output_extent(a, TP_W)))
        return;

    tp_state states[TP_PLANES][TP_PLANE_OUTPUTS];
    tp_clear_tile(a, states);
    TP_ROLLED
    for (tp_dim depth = 0; depth < (TP_SLICED ? tile.depths.count : 1); depth++) {
        TP_ROLLED
        for (tp_dim row = 0; row < tile.rows.count; row++) {
            if (TP_SLICED)
                tp_mark("slice");
            tp_slice slices[TP_DEPTHS];
            TP_UNROLL
            for (int next = 0; next < TP_DEPTHS; next++) {
                tp_place_slice(a, &tile, depth + (next < tile.depths.count ? next : 0), row,
                               &slices[next]);
                tp_load_slice(a, &tile, &slices[next]);
            }
            tp_take_slice(a, &tile, slices, states);
        }
    }
    tp_name_real_taps(a, &tile, states);
    tp_store_tile(a, &tile, states);
}

#include TP_ENTRY
