/* The gradient of a selection in `cross`.
 *
 * Take the windows in one column of dy. All that selected a row of x selected the same element of
 * it, so their dy can be added before W is looked at. A thread does that down its column, into
 * shared memory, and notes the column of the window that each sum is for. Another thread then goes
 * along that row, and adds each sum to its element of dx:
 *
 *     dy, (row, column)        shared memory             dx
 *     a (1, 2)                 .                         .  .  .
 *     b (1, 2)          ->     a+b, column 2      ->     .  . a+b
 *     c (2, 0)                 c,   column 0             c  .  .
 *
 * Indices that no pooling made may name different columns for one sum. Such a term waits for
 * another round, in which both phases run again. There are at most as many as the window is wide.
 */
#pragma once
#include "pipeline/cross/load_column.h"
#include "pipeline/cross/selected_tap.h"
#include "pipeline/cross/shared_tile.h"
#include "tile/gpu/scatter.h"
#include "tile/gpu/store_row.h"

/* ---- Down H ---- */

/* Adds input `i` of a column to the row that it names, if that is one of this thread's. Returns
 * true if the term must wait, because that row's sum is for another column. */
TP_FN int tp_scatter_term(const tp_args *a, const tp_thread_column *column, int i, tp_state term,
                          tp_shared_tile *shared) {
    tp_coord window = column->coord;
    window.at[TP_H] = column->down.start + i;
    const tp_tap tap = tp_tap_named(a, window, (tp_u32)term.argmax[0]);
    /* The window starts at the thread's output `top`, and its rows from `first` up to `end` are
     * outputs of the thread. */
    const int top = i * TP_STRIDE_H - TP_PHASE_H;
    const int first = (int)tp_max_dim(-top, 0),
              end = (int)tp_min_dim(TP_OUTPUTS_H - top, TP_LENGTH_H);
    if (!tap.has_valid_column || tap.row - (tp_u32)first >= (tp_u32)tp_max_dim(end - first, 0))
        return 0;
    const int offset = tp_shared_offset_of(column, top + (int)tap.row);
    const int noted = shared->tap[offset];
    const float sum = shared->value[0][offset] + term.value[0];
    if (noted != TP_NO_SHARED_TAP && noted != (int)tap.column)
        return 1;
    shared->tap[offset] = (tp_i8)tap.column;
    shared->value[0][offset] = sum;
    return 0;
}

/* Returns a bit for each input that must wait. */
TP_FN tp_u64 tp_scatter_column(const tp_args *a, const tp_thread_column *column, int meets_edge,
                               tp_shared_tile *shared) {
    tp_state terms[TP_INPUTS_H];
    if (meets_edge) {
        tp_mark("edge");
        tp_load_column(a, column->coord, column->down, terms);
        tp_keep_order(); /* The compiler would otherwise give both branches the same loads. */
    } else {
        tp_mark("inside");
        tp_load_column(a, column->coord, tp_interior(column->down), terms);
    }
    tp_u64 waiting = 0;
    TP_UNROLL
    for (int i = 0; i < TP_INPUTS_H; i++)
        if (tp_scatter_term(a, column, i, terms[i], shared))
            waiting |= (tp_u64)1 << i;
    return waiting;
}

/* Starts the column's sums afresh with the inputs that wait, and returns those that still do. They
 * are loaded again, so that this rare path keeps no registers from the usual one. */
TP_FN tp_u64 tp_scatter_waiting(const tp_args *a, const tp_thread_column *column, tp_u64 waiting,
                                tp_shared_tile *shared) {
    TP_ROLLED
    for (int i = 0; i < TP_OUTPUTS_H; i++) {
        shared->value[0][tp_shared_offset_of(column, i)] = 0;
        shared->tap[tp_shared_offset_of(column, i)] = TP_NO_SHARED_TAP;
    }
    TP_ROLLED
    for (int i = 0; waiting >> i; i++) {
        if (!(waiting >> i & 1))
            continue;
        const tp_state term = tp_load_one_row(a, column->coord, column->down, i);
        if (!tp_scatter_term(a, column, i, term, shared))
            waiting ^= (tp_u64)1 << i;
    }
    return waiting;
}

/* ---- Along W ---- */

/* Adds input `i` of a row to the output that it is for. Registers cannot be indexed, so each output
 * in its window compares. */
TP_FN void tp_add_to_row(const tp_thread_row *row, int i, const tp_shared_tile *shared,
                         tp_state *sums) {
    const tp_state term = tp_state_of(tp_splat(shared->value[0][row->shared_offset + i]),
                                      tp_splat_int(shared->tap[row->shared_offset + i]));
    tp_addend addends[TP_OUTPUTS_W];
    TP_UNROLL
    for (int output = 0; output < TP_OUTPUTS_W; output++) {
        const int tap = output + TP_PHASE_W - i * TP_STRIDE_W;
        addends[output] = tp_addend_of(tap >= 0 && tap < TP_LENGTH_W, term, (tp_u32)tap);
    }
    tp_add_in_pairs(sums, addends, TP_OUTPUTS_W);
}

TP_FN void tp_scatter_row(const tp_thread_row *row, const tp_shared_tile *shared, tp_state *sums) {
    TP_UNROLL
    for (int output = 0; output < TP_OUTPUTS_W; output++)
        sums[output] = tp_empty_sum(tp_has_inputs(TP_W, output));
    if (row->exists) {
        tp_mark("across");
        TP_UNROLL
        for (int i = 0; i < TP_INPUTS_W; i++)
            tp_add_to_row(row, i, shared, sums);
    }
}

/* ---- The block ---- */

/* A thread with waiting terms asks for one more round in shared memory. Each request is made
 * between two barriers and read outside them, so all threads agree on whether to go on. */
TP_FN void tp_run_later_rounds(const tp_args *a, const tp_thread_column *column,
                               const tp_thread_row *row, tp_u64 waiting, tp_shared_tile *shared,
                               tp_state *sums) {
    TP_ROLLED
    for (int round = 2; TP_RARELY(round == shared->rounds); round++) {
        tp_barrier();
        tp_mark("another round");
        if (column->exists)
            waiting = tp_scatter_waiting(a, column, waiting, shared);
        if (waiting)
            shared->rounds = round + 1;
        tp_barrier();
        TP_ROLLED
        for (int i = 0; i < TP_INPUTS_W && row->exists; i++)
            tp_add_to_row(row, i, shared, sums);
    }
}

TP_FN void tp_scatter_block(const tp_args *a, const tp_block_tile *block, tp_shared_tile *shared) {
    tp_clear_shared_tile(a, shared);
    if (tp_thread() == 0)
        shared->rounds = 1;
    tp_barrier();

    const tp_thread_column column = tp_this_column(a, block);
    tp_u64 waiting = 0;
    if (column.exists) {
        tp_mark("down");
        waiting = tp_scatter_column(a, &column, tp_meets_top_or_bottom(a, block), shared);
    }
    if (waiting)
        shared->rounds = 2;
    tp_barrier();

    const tp_thread_row row = tp_this_row(a, block);
    tp_state sums[TP_OUTPUTS_W];
    tp_scatter_row(&row, shared, sums);
    tp_run_later_rounds(a, &column, &row, waiting, shared, sums);
    if (row.exists) {
        tp_mark("store");
        tp_store_row(a, row.coord, 0, row.across, sums);
    }
}
