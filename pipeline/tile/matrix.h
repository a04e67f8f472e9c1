/* The walk that suits any pass and any thread tile. It numbers the packs of the largest window in
 * row-major order, and divides each number back into a place. */
#pragma once
#include "tile/reduce.h"

/* The place of a thread's `own`th item on an axis: thread tiles side by side, then repeated. */
TP_FN tp_dim tp_place(tp_dim own, int thread, int threads, int thread_tile) {
    const tp_factor tile = tp_constant(thread_tile);
    return (tp_divide(own, tile) * threads + thread) * thread_tile + tp_remainder(own, tile);
}

TP_FN tp_state tp_visit_number(const tp_args *a, tp_coord output, tp_region region, tp_dim n) {
    const tp_factor width = tp_given(&a->most_visits[2]), height = tp_given(&a->most_visits[1]);
    const tp_dim row = TP_RANK > 1 ? tp_divide(n, width) : 0;
    const tp_dim w = n - row * width.value;
    const tp_dim d = TP_RANK > 2 ? tp_divide(row, height) : 0;
    const tp_dim h = row - d * height.value;
    /* A place past the region reads its first input instead, so that loads need no branch. */
    const int real =
        d < region.depth.count && h < region.height.count && w < tp_width_visits(region);
    const tp_state term =
        tp_visit(a, output, region, real ? d : 0, real ? h : 0, real ? w : 0, !TP_TAILS);
    return tp_keep(a, term, tp_splat_int(-real));
}

TP_FN tp_partial tp_walk_matrix(const tp_args *a, tp_thread_grid grid, tp_coord output) {
    const tp_region region = tp_region_of(a, output);
    if (region.depth.count == 0 || region.height.count == 0 || region.width.count == 0)
        return tp_partial_of(tp_init(a));
    const tp_dim visits =
        (tp_dim)(a->most_visits[0].value * a->most_visits[1].value * a->most_visits[2].value);
    tp_total total = tp_init_total(a);
    for (tp_dim own = 0; tp_place(own, grid.n, grid.threads_n, TP_THREAD_TILE_N) < visits;
         own += TP_ROUND) {
        tp_state part = tp_init(a);
        TP_UNROLL
        for (int next = 0; next < TP_ROUND; next++) {
            const tp_dim n = tp_place(own + next, grid.n, grid.threads_n, TP_THREAD_TILE_N);
            const tp_state term = tp_visit_number(a, output, region, n);
            part = next == 0 ? term : tp_take(a, part, term);
        }
        total = tp_accumulate(a, total, part);
    }
    return tp_partial_of(tp_reduce_horizontally(a, total.state));
}
