/* Loading a thread's column of inputs, with all of its loads in flight at once. */
#pragma once
#include "pipeline/cross/block.h"
#include "tile/gpu/load_row.h"

enum { TP_MAX_IN_FLIGHT = 32 }; /* rows; each takes a register until it is used */

/* The address of one input in each loaded operand, and then its bits as they were loaded. */
typedef struct tp_raw_input {
    tp_offset address[TP_LOADED_OPERANDS];
    tp_u32 element[TP_LOADED_OPERANDS];
} tp_raw_input;

/* At an edge, each row has a clamped address of its own. In the interior, rows are equally far
 * apart in every lane, so all get the first row's address and a scalar base steps down instead. */
TP_FN tp_raw_input tp_address_of_row(const tp_args *a, tp_coord column, tp_tile_axis down,
                                     int row) {
    tp_raw_input raw;
    TP_UNROLL
    for (int number = 0; number < TP_LOADED_OPERANDS; number++) {
        const int operand = TP_LOADED(number);
        const tp_offset top = tp_plane_address(a, operand, column) +
                              column.at[TP_W] * tp_byte_stride(a, operand, TP_W);
        raw.address[number] = tp_clamped_offset(down, down.is_interior ? 0 : row, top,
                                                tp_byte_stride(a, operand, TP_H));
        raw.element[number] = 0;
    }
    return raw;
}

TP_FN tp_raw_input tp_issue_loads(const tp_args *a, tp_tile_axis down, int row, tp_raw_input raw) {
    TP_UNROLL
    for (int number = 0; number < TP_LOADED_OPERANDS; number++) {
        const int operand = TP_LOADED(number);
        const tp_offset below = down.is_interior ? row * tp_byte_stride(a, operand, TP_H) : 0;
        raw.element[number] =
            tp_read_element(tp_pointer(a, operand, below) + tp_unsigned(raw.address[number]),
                            tp_size_of(a, operand));
    }
    return raw;
}

TP_FN tp_state tp_term_of_row(const tp_args *a, tp_coord column, tp_tile_axis down, int row,
                              tp_raw_input raw) {
    column.at[TP_H] = tp_clamped_position(down, row);
    return tp_term_of_elements(a, column, raw.element);
}

/* Loads one row that is not padding. */
TP_FN tp_state tp_load_one_row(const tp_args *a, tp_coord column, tp_tile_axis down, int row) {
    const tp_raw_input raw = tp_issue_loads(a, down, row, tp_address_of_row(a, column, down, row));
    return tp_term_of_row(a, column, down, row, raw);
}

/* Loads all TP_INPUTS_H rows. Those in the padding come back as the identity.
 *
 * If registers allow, every address is worked out before the first load. A multiplication between
 * two loads writes a pair of registers, and would wait if a load in flight were to fill one. */
TP_FN void tp_load_column(const tp_args *a, tp_coord column, tp_tile_axis down, tp_state *terms) {
    const int addresses_come_first = TP_INPUTS_H <= TP_MAX_IN_FLIGHT;
    tp_raw_input raw[TP_INPUTS_H];
    TP_UNROLL
    for (int row = 0; row < TP_INPUTS_H; row++) {
        raw[row] = tp_address_of_row(a, column, down, row);
        TP_UNROLL
        for (int number = 0; number < TP_LOADED_OPERANDS; number++)
            if (addresses_come_first && !down.is_interior)
                tp_materialize(raw[row].address[number]);
    }
    if (addresses_come_first)
        tp_keep_order();
    TP_UNROLL
    for (int row = 0; row < TP_INPUTS_H; row++) {
        raw[row] = tp_issue_loads(a, down, row, raw[row]);
        if (row + 1 == tp_min_dim(TP_MAX_IN_FLIGHT, TP_INPUTS_H))
            tp_keep_order();
    }
    TP_UNROLL
    for (int row = 0; row < TP_INPUTS_H; row++)
        terms[row] =
            tp_mask_padding(a, down, row, 1, tp_term_of_row(a, column, down, row, raw[row]));
}
