/* Loading the inputs of a tile into registers, and reading them back as terms.
 *
 * A thread issues all of a slice's loads before it waits for the first. The elements stay as they
 * lay in memory, where 16-bit ones take half a register, until tp_term_at converts them. */
#pragma once
#include "tile/gpu/load_row.h"
#include "tile/gpu/tile.h"

/* The inputs at one depth. */
typedef struct tp_raw_depth {
    tp_coord input;    /* the sample, the first channel and the depth */
    tp_tile_axis down; /* the rows of this slice */
    tp_ints first_tap;
    int exists; /* A depth in the padding holds a second copy of the first real one. */
    tp_raw_row row[TP_PLANES][TP_INPUTS_H][TP_LOADED_OPERANDS];
} tp_raw_depth;

typedef struct tp_input_tile {
    tp_tile_axis across;
    tp_raw_depth depth[TP_DEPTHS];
} tp_input_tile;

/* Returns the address of the image's row that a row of the tile reads. */
TP_FN tp_offset tp_row_address(const tp_args *a, int operand, const tp_raw_depth *raw, int plane,
                               int row) {
    const tp_offset plane_stride = tp_plane_distance(a) * tp_byte_stride(a, operand, TP_C);
    return tp_clamped_offset(raw->down, row, tp_plane_address(a, operand, raw->input),
                             tp_byte_stride(a, operand, TP_H)) +
           plane * plane_stride;
}

/* Returns false if a vector load would leave the tensor, which happens only at its two ends. */
TP_FN int tp_may_load_vectors(const tp_args *a, tp_tile_axis across, const tp_raw_depth *raw) {
    int is_safe = 1;
    TP_UNROLL
    for (int number = 0; number < TP_LOADED_OPERANDS; number++) {
        const int operand = TP_LOADED(number);
        is_safe &= tp_rows_are_in_tensor(
            a, operand, tp_row_address(a, operand, raw, 0, 0),
            tp_row_address(a, operand, raw, TP_PLANES - 1, TP_INPUTS_H - 1), across);
    }
    return is_safe;
}

TP_FN void tp_load_rows(const tp_args *a, tp_tile_axis across, int by_elements, tp_raw_depth *raw) {
    /* An element that is loaded alone takes a register while in flight. About 32 can be spared. */
    enum { TP_ROWS_IN_FLIGHT = 1 + 32 / (TP_INPUTS_W * TP_GROUP * TP_LOADED_OPERANDS) };
    TP_UNROLL
    for (int i = 0; i < TP_PLANES * TP_INPUTS_H; i++) {
        const int plane = i / TP_INPUTS_H, row = i % TP_INPUTS_H;
        TP_UNROLL
        for (int number = 0; number < TP_LOADED_OPERANDS; number++) {
            const int operand = TP_LOADED(number);
            const tp_offset address = tp_row_address(a, operand, raw, plane, row);
            if (by_elements)
                tp_load_row_by_elements(a, operand, address, across, &raw->row[plane][row][number]);
            else
                tp_load_row(a, operand, address, across, &raw->row[plane][row][number]);
            if (by_elements && (i + 1) % TP_ROWS_IN_FLIGHT == 0)
                tp_keep_order();
        }
    }
}

TP_FN void tp_load_depth(const tp_args *a, const tp_tile *tile, tp_slice slice, tp_raw_depth *raw) {
    raw->input = tile->output;
    raw->input.at[TP_D] = tile->depths.first + slice.depth * tile->depths.step;
    raw->down = tile->down;
    raw->down.start += slice.row;
    raw->first_tap = slice.first_tap;
    if (TP_RARELY(!tp_may_load_vectors(a, tile->across, raw))) {
        tp_load_rows(a, tile->across, 1, raw);
        /* The mark comes last, where it keeps the compiler from merging the two kinds of load. */
        tp_mark("end of the tensor");
    } else {
        tp_load_rows(a, tile->across, 0, raw);
    }
    tp_keep_order();
}

TP_FN void tp_load_tile(const tp_args *a, const tp_tile *tile, tp_slice slice,
                        tp_input_tile *inputs) {
    if (TP_SLICED)
        tp_mark("slice");
    inputs->across = tile->across;
    TP_UNROLL
    for (int depth = 0; depth < TP_DEPTHS; depth++) {
        const int exists = depth == 0 || depth < tile->depths.count;
        inputs->depth[depth].exists = exists;
        tp_load_depth(a, tile, tp_slice_at(a, tile, slice.depth + (exists ? depth : 0), slice.row),
                      &inputs->depth[depth]);
    }
}

/* ---- Reading the loaded inputs ---- */

TP_FN tp_state tp_unmasked_term_at(const tp_args *a, const tp_raw_depth *raw, tp_tile_axis across,
                                   int plane, int row, int column, int channel) {
    tp_u32 elements[TP_LOADED_OPERANDS];
    TP_UNROLL
    for (int number = 0; number < TP_LOADED_OPERANDS; number++)
        elements[number] =
            tp_element_at(a, TP_LOADED(number), &raw->row[plane][row][number], column, channel);
    tp_coord input = raw->input;
    input.at[TP_H] = tp_clamped_position(raw->down, row);
    input.at[TP_W] = tp_clamped_position(across, column);
    return tp_term_of_elements(a, input, elements);
}

/* Returns one input as a term. A column in the padding reads as the identity. A row in the padding
 * is left to tp_mask_padded_row, unless the term is to be scattered. */
TP_FN tp_state tp_term_at(const tp_args *a, const tp_input_tile *inputs, int depth, int plane,
                          int row, int column, int channel) {
    const tp_raw_depth *raw = &inputs->depth[depth];
    tp_state term = tp_unmasked_term_at(a, raw, inputs->across, plane, row, column, channel);
    if (tp_scatters(a))
        return tp_copy_of(tp_padding_if(
            a, term, tp_is_padding(raw->down, row) | tp_is_padding(inputs->across, column)));
    term = tp_copy_of(tp_mask_padding(a, inputs->across, column, !TP_CONTIGUOUS_ROWS, term));
    if (TP_DEPTHS == 1)
        return term;
    term = tp_offset_argmax(a, term, raw->first_tap);
    /* A second copy of a depth changes no selection. */
    return tp_selects(a) ? term : tp_padding_if(a, term, !raw->exists);
}

/* Returns the identity if `row` is padding, and else `reduced`, which is a reduction of that row.
 * Masking a row after it is reduced takes fewer instructions than masking each of its inputs. */
TP_FN tp_state tp_mask_padded_row(const tp_args *a, const tp_input_tile *inputs, int row,
                                  tp_state reduced) {
    const tp_tile_axis down = inputs->depth[0].down;
    if (!tp_needs_mask(a, down, row, 1))
        return reduced;
    return tp_mask_padding(a, down, row, 1, tp_apply_nan_mask(a, reduced));
}
