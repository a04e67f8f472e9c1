/* The gradient of a selection in `cross`. Of the windows in one column, all that selected a row
 * selected the same element of it, so their dy can be added before W is looked at. Indices that no
 * pooling made may disagree; their terms wait for another round, of at most a window's width. */
#pragma once
#include "pipeline/cross/block.h"

typedef struct tp_tap {
    tp_u32 down, across;
    int is_in_row; /* of the window. `down` may be anything */
} tp_tap;

/* The tap that `index` names in the undilated window of `output`. */
TP_FN tp_tap tp_tap_named(const tp_args *a, tp_coord output, tp_u32 index) {
    const tp_u32 length = TP_LARGER(TP_LENGTH_W, 1);
    tp_tap tap = {index / length, index % length, 1};
    if (tp_indexing(a) == TP_INDEX_IS_ARGMAX)
        return tap;
    const tp_dim top = tp_window_start(a, tp_pass_window(a, TP_H), output.at[TP_H]);
    const tp_dim left = tp_window_start(a, tp_pass_window(a, TP_W), output.at[TP_W]);
    /* Without dilation, a tap weighs as much as a step in the indices. */
    const tp_factor rows = tp_given(&a->tap_stride[1]), columns = tp_given(&a->tap_stride[2]);
    output.at[TP_H] = output.at[TP_W] = 0;
    const tp_u32 place = index - (tp_u32)tp_index_at(a, output.at, 0)[0];
    const tp_dim known = (tp_dim)(place & 0x7fffffff), in_row = tp_remainder(known, rows);
    tap.down = (tp_u32)tp_divide(known, rows) - (tp_u32)top;
    tap.across = (tp_u32)tp_divide(in_row, columns) - (tp_u32)left;
    tap.is_in_row =
        (tp_u32)known == place && tp_remainder(in_row, columns) == 0 && tap.across < length;
    return tap;
}

/* Adds input `i` of a column to the row that it names, if this thread owns that row. Returns true
 * if it must wait, because the row's sum is for another column. */
TP_FN int tp_scatter_term(const tp_args *a, const tp_task *down, int i, tp_state term,
                          tp_shared_tile *shared) {
    tp_coord window = down->coord;
    window.at[TP_H] = down->line.start + i;
    const tp_tap tap = tp_tap_named(a, window, (tp_u32)term.argmax[0]);
    const int top = i * TP_STRIDE_H - TP_PHASE_H; /* the row of its window's first tap */
    const int first = (int)tp_most(-top, 0), end = (int)tp_least(TP_OUTPUTS_H - top, TP_LENGTH_H);
    if (!tap.is_in_row || tap.down - (tp_u32)first >= (tp_u32)tp_most(end - first, 0))
        return 0;
    const int slot = down->slot + (top + (int)tap.down) * down->slot_step;
    const int column = shared->tap[slot];
    const float sum = shared->value[0][slot] + term.value[0];
    if (column != TP_NO_PLACE && column != (int)tap.across)
        return 1;
    shared->tap[slot] = (tp_i8)tap.across;
    shared->value[0][slot] = sum;
    return 0;
}

/* Returns a bit for each input that waits. */
TP_FN tp_u64 tp_scatter_down(const tp_args *a, const tp_task *down, int meets_edge,
                             tp_shared_tile *shared) {
    tp_state terms[TP_INPUTS_H];
    if (meets_edge) {
        tp_mark("edge");
        tp_load_line(a, down, down->line, terms);
        tp_keep_order(); /* or a compiler would give both branches the same loads */
    } else {
        tp_mark("inside");
        tp_load_line(a, down, tp_interior(down->line), terms);
    }
    tp_u64 waiting = 0;
    TP_UNROLL
    for (int i = 0; i < TP_INPUTS_H; i++)
        if (tp_scatter_term(a, down, i, terms[i], shared))
            waiting |= (tp_u64)1 << i;
    return waiting;
}

/* A later round. */
TP_FN tp_u64 tp_scatter_waiting(const tp_args *a, const tp_task *down, tp_u64 waiting,
                                tp_shared_tile *shared) {
    TP_ROLLED
    for (int row = 0; row < TP_OUTPUTS_H; row++) {
        shared->value[0][down->slot + row * down->slot_step] = 0;
        shared->tap[down->slot + row * down->slot_step] = TP_NO_PLACE;
    }
    TP_ROLLED
    for (int i = 0; waiting >> i; i++) {
        if (!(waiting >> i & 1))
            continue;
        const tp_raw_term raw =
            tp_load_down(a, down->line, i, tp_locate_down(a, down, down->line, i));
        const tp_state term = tp_term_down(a, down, down->line, i, raw);
        if (!tp_scatter_term(a, down, i, term, shared))
            waiting ^= (tp_u64)1 << i;
    }
    return waiting;
}

/* Adds slot `i` of a row to the output that it is for. */
TP_FN void tp_scatter_slot(const tp_task *across, int i, const tp_shared_tile *shared,
                           tp_state *sums) {
    const tp_state term = tp_state_of(tp_splat(shared->value[0][across->slot + i]),
                                      tp_splat_int(shared->tap[across->slot + i]));
    tp_addend shares[TP_OUTPUTS_W];
    TP_UNROLL
    for (int column = 0; column < TP_OUTPUTS_W; column++) {
        const int tap = column + TP_PHASE_W - i * TP_STRIDE_W;
        shares[column] = tp_addend_of(tap >= 0 && tap < TP_LENGTH_W, term, (tp_u32)tap);
    }
    tp_add_in_pairs(sums, shares, TP_OUTPUTS_W);
}

TP_FN void tp_scatter_block(const tp_args *a, const tp_block_place *block, tp_shared_tile *shared) {
    tp_clear_slots(a, shared);
    if (tp_thread() == 0)
        shared->rounds = 1;
    tp_barrier();
    const tp_task down = tp_task_down(a, block);
    tp_u64 waiting = 0;
    if (down.exists) {
        tp_mark("down");
        waiting = tp_scatter_down(a, &down, tp_meets_top_or_bottom(a, block), shared);
    }
    if (waiting)
        shared->rounds = 2;
    tp_barrier();

    const tp_task across = tp_task_across(a, block);
    tp_state sums[TP_OUTPUTS_W];
    TP_UNROLL
    for (int column = 0; column < TP_OUTPUTS_W; column++)
        sums[column] = tp_empty_sum(tp_has_inputs(TP_W, column));
    if (across.exists) {
        tp_mark("across");
        TP_UNROLL
        for (int i = 0; i < TP_INPUTS_W; i++)
            tp_scatter_slot(&across, i, shared, sums);
    }
    TP_ROLLED
    for (int round = 2; TP_RARELY(round == shared->rounds); round++) {
        tp_barrier();
        tp_mark("another round");
        if (down.exists)
            waiting = tp_scatter_waiting(a, &down, waiting, shared);
        if (waiting)
            shared->rounds = round + 1;
        tp_barrier();
        TP_ROLLED
        for (int i = 0; i < TP_INPUTS_W && across.exists; i++)
            tp_scatter_slot(&across, i, shared, sums);
    }
    if (across.exists) {
        tp_mark("store");
        tp_store_task(a, &across, sums);
    }
}
