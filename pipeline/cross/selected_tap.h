/* Taking an index apart into a row and a column of its window. */
#pragma once
#include "tile/gpu/tile_axis.h"

/* Indices come from the caller, so the row may be anything, and so may an invalid column. */
typedef struct tp_tap {
    tp_u32 row, column;
    int has_valid_column;
} tp_tap;

/* Returns the tap that `index` names in the undilated window at `coord` of dy. */
TP_FN tp_tap tp_tap_named(const tp_args *a, tp_coord coord, tp_u32 index) {
    const tp_u32 length = TP_LARGER(TP_LENGTH_W, 1);
    tp_tap tap = {index / length, index % length, 1};
    if (tp_indexing(a) == TP_INDEX_IS_ARGMAX)
        return tap;

    /* The index is a position in x. Without dilation, it has the same strides as a tap index. */
    const tp_dim top = tp_window_start(a, tp_pass_window(a, TP_H), coord.at[TP_H]);
    const tp_dim left = tp_window_start(a, tp_pass_window(a, TP_W), coord.at[TP_W]);
    const tp_factor row_stride = tp_given(&a->tap_stride[1]);
    const tp_factor column_stride = tp_given(&a->tap_stride[2]);
    coord.at[TP_H] = coord.at[TP_W] = 0;
    const tp_u32 in_plane = index - (tp_u32)tp_index_at(a, coord.at, 0)[0];
    const tp_dim dividend = (tp_dim)(in_plane & 0x7fffffff); /* tp_divide takes no negative one */
    const tp_dim in_row = tp_remainder(dividend, row_stride);
    tap.row = (tp_u32)tp_divide(dividend, row_stride) - (tp_u32)top;
    tap.column = (tp_u32)tp_divide(in_row, column_stride) - (tp_u32)left;
    tap.has_valid_column = (tp_u32)dividend == in_plane &&
                           tp_remainder(in_row, column_stride) == 0 && tap.column < length;
    return tap;
}
