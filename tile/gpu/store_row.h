/* Storing one row of a tile's outputs. Each state goes through the epilogue of tile/epilogue.h, and
 * the elements and the indices are then written in vector stores. */
#pragma once
#include "tile/gpu/address.h"
#include "tile/gpu/halo.h"

enum { TP_ROW_OUTPUTS = TP_OUTPUTS_W * TP_GROUP };

/* Writes the elements of row `row` of the tile that begins at `first`. */
TP_FN void tp_write_row(const tp_args *a, int operand, tp_coord first, int row, tp_tile_axis across,
                        const tp_u32 *elements) {
    const int size = tp_size_of(a, operand);
    const tp_offset row_stride = tp_byte_stride(a, operand, TP_H);
    const tp_offset column_stride = tp_byte_stride(a, operand, TP_W);
    const tp_offset start = tp_plane_address(a, operand, first) + first.at[TP_H] * row_stride +
                            first.at[TP_W] * column_stride + tp_distance(TP_H, row) * row_stride;
    if (TP_CONTIGUOUS_ROWS && tp_has_output(a, across, 0) &&
        tp_has_output(a, across, TP_OUTPUTS_W - 1)) {
        tp_write_elements(tp_pointer(a, operand, start),
                          tp_range_of_pixels(a, operand, 0, TP_OUTPUTS_W), size, elements);
        return;
    }
    /* The pixels that every tile has are still written together, and the rest one by one. */
    const int together = TP_CONTIGUOUS_ROWS ? TP_OUTPUTS_W - TP_REMAINDER_W : 0;
    if (TP_CONTIGUOUS_ROWS)
        tp_mark("remainder");
    if (together > 0)
        tp_write_elements(tp_pointer(a, operand, start),
                          tp_range_of_pixels(a, operand, 0, together), size, elements);
    TP_UNROLL
    for (int column = together; column < TP_OUTPUTS_W; column++)
        if (tp_has_output(a, across, column))
            tp_write_elements(
                tp_pointer(a, operand, start + tp_distance(TP_W, column) * column_stride),
                tp_range_of_pixels(a, operand, column, 1), size, elements + column * TP_GROUP);
}

TP_FN tp_coord tp_coord_in_tile(tp_coord first, int row, int column, int channel) {
    first.at[TP_C] += channel;
    first.at[TP_H] += tp_distance(TP_H, row);
    first.at[TP_W] += tp_distance(TP_W, column);
    return first;
}

/* Returns the bits of the output at `coord`, which is in this column of its tile. */
TP_FN tp_u32 tp_output_element(const tp_args *a, tp_coord coord, int column, tp_state state) {
    const tp_reals divisor = tp_divisor_at(a, coord);
    /* The epilogue may read a mask, x or the old output at `coord`, so that must exist. */
    if (tp_may_lack_output(TP_W, column))
        coord.at[TP_W] = tp_clamp(coord.at[TP_W], 0, tp_output_extent(a, TP_W) - 1);
    return tp_encode_result(a, tp_result_at(a, coord, state, divisor))[0];
}

/* An argmax always names a tap if padding keeps its tap index, so it then needs no test. */
TP_FN tp_u32 tp_output_index(const tp_args *a, tp_coord coord, tp_state state) {
    return (tp_u32)(tp_pads_by_value(a) ? tp_index_of_tap(a, coord, state.argmax)
                                        : tp_index_of(a, coord, state.argmax))[0];
}

/* Stores the TP_ROW_OUTPUTS `states` as row `row` of the tile that begins at `first`. */
TP_FN void tp_store_row(const tp_args *a, tp_coord first, int row, tp_tile_axis across,
                        const tp_state *states) {
    const int has_values = tp_output_type(a) != TP_NO_TYPE;
    tp_u32 elements[TP_ROW_OUTPUTS], indices[TP_ROW_OUTPUTS];
    TP_UNROLL
    for (int i = 0; i < TP_ROW_OUTPUTS; i++) {
        const tp_coord coord = tp_coord_in_tile(first, row, i / TP_GROUP, i % TP_GROUP);
        if (has_values)
            elements[i] = tp_output_element(a, coord, i / TP_GROUP, states[i]);
        if (tp_tracks_argmax(a))
            indices[i] = tp_output_index(a, coord, states[i]);
    }
    if (has_values)
        tp_write_row(a, TP_OUTPUT, first, row, across, elements);
    if (tp_tracks_argmax(a))
        tp_write_row(a, TP_OUTPUT_INDICES, first, row, across, indices);
}
