/* cross: a large window of two axes, one axis after the other, in one block.
 *
 *     global memory        shared memory          global memory
 *     | | | | | |
 *     | | | | | |    ->    . . ----------    ->      ------
 *     | | | | | |          . . ----------            ------
 *     | | | | | |
 *
 * First each thread reduces a tile of one column down H, into shared memory. Then each reduces a
 * tile of one row of that along W. The dots are padding. Within a tile, windows share suffixes and
 * prefixes, so the cost hardly grows with the window. */
#pragma once
#include "pipeline/cross/scatter.h"

TP_FN void tp_reduce_column(const tp_args *a, const tp_task *down, tp_tile_axis line,
                            tp_shared_tile *shared) {
    tp_state terms[TP_INPUTS_H], states[TP_OUTPUTS_H];
    tp_load_line(a, down, line, terms);
    tp_slide(a, 1, TP_H, terms, 1, states);
    TP_UNROLL
    for (int row = 0; row < TP_OUTPUTS_H; row++) {
        const int slot = down->slot + row * down->slot_step, tap = states[row].argmax[0];
        tp_state state = tp_materialized(a, tp_apply_nan_mask(a, states[row]));
        TP_EACH_VALUE(k) shared->value[k][slot] = TP_VALUE(state, k)[0];
        if (tp_tracks_argmax(a))
            shared->tap[slot] = (tp_i8)(!tp_pads_by_value(a) && tap < 0 ? TP_NO_PLACE : tap);
    }
}

TP_FN tp_state tp_term_in_slot(const tp_args *a, const tp_shared_tile *shared, int slot) {
    tp_state term = tp_state_of(tp_splat(0), tp_splat_int(0));
    TP_EACH_VALUE(k) TP_VALUE(term, k) = tp_splat(shared->value[k][slot]);
    if (!tp_tracks_argmax(a))
        return tp_with_nan_mask(a, term);
    const int tap = shared->tap[slot];
    term.argmax = tp_tap_index(a, TP_H, tap);
    return tp_padding_if(a, term, !tp_pads_by_value(a) && tap == TP_NO_PLACE);
}

/* Rows come first in a window, so the taps that columns have selected are in no order. */
TP_FN void tp_reduce_row(const tp_args *a, const tp_task *across, const tp_shared_tile *shared,
                         tp_state *states) {
    tp_state terms[TP_INPUTS_W];
    TP_UNROLL
    for (int column = 0; column < TP_INPUTS_W; column++)
        terms[column] = tp_term_in_slot(a, shared, across->slot + column);
    tp_slide(a, 0, TP_W, terms, (tp_u32)tp_tap_stride(a, TP_W), states);
    const tp_ints first_row =
        tp_tap_index(a, TP_H, tp_inputs_of(a, TP_H, across->coord.at[TP_H]).tap);
    TP_UNROLL
    for (int column = 0; column < TP_OUTPUTS_W; column++) {
        states[column] = tp_materialized(a, tp_apply_nan_mask(a, states[column]));
        if (TP_PADDED)
            states[column] = tp_clamp_argmax(
                a, states[column],
                tp_add_wrapping(first_row, tp_first_real_tap_index(a, across->line, column)));
    }
}

TP_FN void tp_reduce_block(const tp_args *a, const tp_block_place *block, tp_shared_tile *shared) {
    if ((TP_PADDED || TP_BACKWARD) && tp_meets_sides(a, block)) {
        tp_mark("clear");
        tp_clear_slots(a, shared);
        tp_barrier();
    }
    /* Only a block at an edge pays for testing rows. */
    const tp_task down = tp_task_down(a, block);
    if (down.exists && tp_meets_top_or_bottom(a, block)) {
        tp_mark("edge");
        tp_reduce_column(a, &down, down.line, shared);
    } else if (down.exists) {
        tp_mark("inside");
        tp_reduce_column(a, &down, tp_interior(down.line), shared);
    }
    tp_barrier();
    const tp_task across = tp_task_across(a, block);
    if (across.exists) {
        tp_mark("across");
        tp_state states[TP_OUTPUTS_W];
        tp_reduce_row(a, &across, shared, states);
        tp_store_task(a, &across, states);
    }
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_shared_tile, shared);
    const tp_block_place block = tp_place_block(&args);
    if (tp_scatters(&args))
        tp_scatter_block(&args, &block, shared);
    else
        tp_reduce_block(&args, &block, shared);
}
