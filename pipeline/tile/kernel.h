/* tile pools windows that are large and overlap little, such as global ones. Several threads share
 * each window. As in ck_tile, the job is a matrix with a row for each of M outputs and a column for
 * each of a window's N taps, and a block reduces some rows of it. This block has two threads along
 * M and four along N. Threads 0 to 3 are one wave, and 4 to 7 another:
 *
 *                the thread that loads        the threads that hold a result after
 *                each pack of taps            own taps     shuffles    shared memory
 *     output 0   0 1 4 5 0 1 4 5 0 1    ->    0 1 4 5  ->    0 4    ->    0    -> store
 *     output 1   2 3 6 7 2 3 6 7 2 3    ->    2 3 6 7  ->    2 6    ->    2    -> store
 *
 * Each thread first reduces its own taps. The lanes of a wave then merge their results by shuffles,
 * and the waves merge theirs through shared memory. The host picks the cheapest of three main loops
 * for the first step:
 *
 *     one_axis.h    The window has one axis. A global window counts as such.
 *     many_axes.h   The window has two or three axes.
 *     general.h     The pass is backward, or the block shape suits neither of those. */
#pragma once
#include "pipeline/tile/general.h"
#include "pipeline/tile/mainloops.h"
#include "pipeline/tile/many_axes.h"
#include "pipeline/tile/one_axis.h"
#include "tile/work_item.h"

enum { TP_THREAD_OUTPUTS = TP_REPEATS_M * TP_THREAD_TILE_M };

/* Returns the row of the matrix that is this thread's i-th output. */
TP_FN tp_dim tp_own_row(const tp_args *a, tp_thread_grid grid, int i) {
    const tp_dim first = (tp_dim)(a->first_block + tp_block()) * grid.threads_m * TP_THREAD_OUTPUTS;
    return first + tp_block_cyclic(i, grid.m, grid.threads_m, TP_THREAD_TILE_M);
}

TP_FN tp_partial tp_reduce_own_taps(const tp_args *a, tp_thread_grid grid, tp_coord output) {
    if (TP_MAINLOOP == TP_ONE_AXIS_LOOP)
        return tp_reduce_one_axis(a, grid, output);
    if (TP_MAINLOOP == TP_MANY_AXES_LOOP)
        return tp_reduce_many_axes(a, grid, output);
    return tp_reduce_any_window(a, grid, output);
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    const tp_args *a = &args;
    const tp_thread_grid grid = tp_thread_grid_of(a);
    for (int i = 0; i < TP_THREAD_OUTPUTS; i++) {
        /* A thread past the last output repeats it, since all must take part in the merges. */
        const tp_dim row = tp_own_row(a, grid, i), last_row = (tp_dim)a->items - 1;
        const tp_coord output = tp_output_of(a, tp_locate(a, tp_min_dim(row, last_row)));

        tp_partial result = tp_reduce_own_taps(a, grid, output);
        result = tp_reduce_lanes(a, grid, result);
        if (grid.waves_n > 1) {
            tp_mark("merge waves");
            if (i > 0)
                tp_barrier(); /* Shared memory may still hold the previous output's states. */
            result = tp_reduce_waves(a, grid, result);
        }
        if (row <= last_row && grid.n == 0) {
            tp_mark("store");
            tp_store_state(a, output, tp_state_in(result));
        }
    }
}
