/* cross pools large windows of two axes in one launch, one axis after the other.
 *
 * First each thread of a block reduces a tile of one column down H, into shared memory. Then each
 * reduces a tile of one row of that along W, and stores it. The dots are padding:
 *
 *     global memory          shared memory          global memory
 *       | | | | | |
 *       | | | | | |    ->    . -----------    ->      ---------
 *       | | | | | |          . -----------            ---------
 *       | | | | | |
 *     a thread for each column                      a thread for each row
 *
 * Within a tile, windows share prefixes and suffixes (tile/prefix_suffix.h), so the cost hardly
 * grows with the window. block.h says which column and row a thread has.
 *
 * Backward, the inputs are dy and the outputs are dx. The gradient of a sum or an average takes the
 * same steps. That of a maximum follows the indices instead (see scatter.h). */
#pragma once
#include "pipeline/cross/scatter.h"
#include "tile/gpu/slide.h"

TP_FN void tp_reduce_column(const tp_args *a, const tp_thread_column *column, tp_tile_axis down,
                            tp_shared_tile *shared) {
    tp_state terms[TP_INPUTS_H], states[TP_OUTPUTS_H];
    tp_load_column(a, column->coord, down, terms);
    tp_slide(a, TP_IN_ORDER, TP_H, terms, 1, states);
    TP_UNROLL
    for (int i = 0; i < TP_OUTPUTS_H; i++)
        tp_put_state(a, shared, tp_shared_offset_of(column, i), states[i]);
}

/* Ties go to the first tap, and a later column may have selected an earlier row. So the terms here
 * come in no order. */
TP_FN void tp_reduce_row(const tp_args *a, const tp_thread_row *row, const tp_shared_tile *shared,
                         tp_state *states) {
    tp_state terms[TP_INPUTS_W];
    TP_UNROLL
    for (int i = 0; i < TP_INPUTS_W; i++)
        terms[i] = tp_get_term(a, shared, row->shared_offset + i);
    tp_slide(a, TP_ANY_ORDER, TP_W, terms, (tp_u32)tp_tap_stride(a, TP_W), states);

    /* Padding wins a window of minus infinities, whose index must then name its first real tap. */
    const tp_ints top = tp_tap_index(a, TP_H, tp_inputs_of(a, TP_H, row->coord.at[TP_H]).tap);
    TP_UNROLL
    for (int i = 0; i < TP_OUTPUTS_W; i++) {
        states[i] = tp_materialized(a, tp_apply_nan_mask(a, states[i]));
        if (TP_PADDED)
            states[i] = tp_clamp_argmax(
                a, states[i], tp_add_wrapping(top, tp_first_real_tap_index(a, row->across, i)));
    }
}

TP_FN void tp_reduce_block(const tp_args *a, const tp_block_tile *block, tp_shared_tile *shared) {
    if (TP_PADDED || TP_BACKWARD) { /* No thread writes the columns in the padding. */
        tp_clear_shared_tile(a, shared);
        tp_barrier();
    }
    const tp_thread_column column = tp_this_column(a, block);
    if (column.exists && tp_meets_top_or_bottom(a, block)) {
        tp_mark("edge");
        tp_reduce_column(a, &column, column.down, shared);
    } else if (column.exists) { /* This copy tests no row for padding. */
        tp_mark("inside");
        tp_reduce_column(a, &column, tp_interior(column.down), shared);
    }
    tp_barrier();

    const tp_thread_row row = tp_this_row(a, block);
    if (row.exists) {
        tp_mark("across");
        tp_state states[TP_OUTPUTS_W];
        tp_reduce_row(a, &row, shared, states);
        tp_store_row(a, row.coord, 0, row.across, states);
    }
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_shared_tile, shared);
    const tp_block_tile block = tp_this_block_tile(&args);
    if (tp_scatters(&args))
        tp_scatter_block(&args, &block, shared);
    else
        tp_reduce_block(&args, &block, shared);
}
