/* tile: a block reduces its tile of the matrix of M outputs by N inputs, both counted in packs.
 *
 * Each thread walks its share of a window, and the threads along N then merge their states, first
 * across a wave's lanes and then across waves. TP_WALK is the cheapest walk that suits the layer:
 *
 *     run.h      one axis: a global window, or a part of one
 *     columns.h  several axes
 *     matrix.h   any pass and any thread tile */
#pragma once
#include "pipeline/tile/columns.h"
#include "pipeline/tile/matrix.h"
#include "pipeline/tile/run.h"
#include "pipeline/tile/walks.h"
#include "tile/work_item.h"

TP_FN tp_partial tp_walk(const tp_args *a, tp_thread_grid grid, tp_coord output) {
    if (TP_WALK == TP_WALK_RUN)
        return tp_walk_run(a, grid, output);
    return TP_WALK == TP_WALK_COLUMNS ? tp_walk_columns(a, grid, output)
                                      : tp_walk_matrix(a, grid, output);
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    enum { TP_OWN_M = TP_REPEATS_M * TP_THREAD_TILE_M };
    const tp_args *a = &args;
    const tp_thread_grid grid = tp_thread_grid_of(a);
    const tp_dim block_m = (tp_dim)(a->first_block + tp_block()) * grid.threads_m * TP_OWN_M;

    for (int own = 0; own < TP_OWN_M; own++) {
        const tp_dim m = block_m + tp_place(own, grid.m, grid.threads_m, TP_THREAD_TILE_M);
        /* Threads past the last output repeat it, since all must take part in the merges. */
        const tp_dim last = (tp_dim)a->items - 1;
        const tp_coord output = tp_output_of(a, tp_locate(a, tp_least(m, last)));
        tp_partial result = tp_reduce_lanes(a, grid, tp_walk(a, grid, output));
        if (grid.waves_n > 1) {
            tp_mark("join waves");
            if (own > 0)
                tp_barrier(); /* the previous output's states have been read */
            result = tp_reduce_waves(a, grid, result);
        }
        if (m <= last && grid.n == 0) {
            tp_mark("store");
            tp_store_state(a, output, tp_state_in(result));
        }
    }
}
