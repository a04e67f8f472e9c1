/* The main loop that suits any pass and any thread tile. It numbers the packs of the largest window
 * in row-major order, and shares those numbers among the threads along N. Dividing each number back
 * into a depth, a row and a column makes this the slowest of the three loops. */
#pragma once
#include "tile/gpu/block_reduce.h"

/* Returns the number of a thread's i-th item, when threads take `thread_tile` items in turn. */
TP_FN tp_dim tp_block_cyclic(tp_dim i, int thread, int threads, int thread_tile) {
    const tp_factor tile = tp_constant(thread_tile);
    return (tp_divide(i, tile) * threads + thread) * thread_tile + tp_remainder(i, tile);
}

/* Loads pack number `n` of the window. A pack that this window lacks comes back as the identity. */
TP_FN tp_state tp_load_numbered_pack(const tp_args *a, tp_coord output, tp_region region,
                                     tp_dim n) {
    const tp_factor width = tp_given(&a->max_packs[2]), height = tp_given(&a->max_packs[1]);
    const tp_dim row = TP_SPATIAL_AXES > 1 ? tp_divide(n, width) : 0;
    const tp_dim w = n - row * width.value;
    const tp_dim d = TP_SPATIAL_AXES > 2 ? tp_divide(row, height) : 0;
    const tp_dim h = row - d * height.value;
    /* The window's first pack is loaded in its stead, so that the load needs no branch. */
    const int real =
        d < region.depth.count && h < region.height.count && w < tp_packs_in_row(region);
    const tp_state term =
        tp_load_from_region(a, output, region, real ? d : 0, real ? h : 0, real ? w : 0, !TP_TAILS);
    return tp_mask_lanes(a, term, tp_splat_int(-real));
}

TP_FN tp_partial tp_reduce_any_window(const tp_args *a, tp_thread_grid grid, tp_coord output) {
    const tp_region region = tp_region_of(a, output);
    if (region.depth.count == 0 || region.height.count == 0 || region.width.count == 0)
        return tp_partial_of(tp_init(a));
    const tp_dim packs =
        (tp_dim)(a->max_packs[0].value * a->max_packs[1].value * a->max_packs[2].value);
    tp_accumulator total = tp_init_accumulator(a);
    for (tp_dim i = 0; tp_block_cyclic(i, grid.n, grid.threads_n, TP_THREAD_TILE_N) < packs;
         i += TP_LOADS_IN_FLIGHT) {
        tp_state part = tp_init(a);
        TP_UNROLL
        for (int load = 0; load < TP_LOADS_IN_FLIGHT; load++) {
            const tp_dim n = tp_block_cyclic(i + load, grid.n, grid.threads_n, TP_THREAD_TILE_N);
            const tp_state term = tp_load_numbered_pack(a, output, region, n);
            part = load == 0 ? term : tp_merge_later(a, part, term);
        }
        total = tp_accumulate(a, total, part);
    }
    return tp_partial_of(tp_reduce_horizontally(a, total.state));
}
