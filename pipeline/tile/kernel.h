/* tile: a block reduces its tile of the matrix of M destinations by N sources. It runs anything.
 * Both axes are counted in packs here, as are the thread tiles. */
#pragma once
#include "tile/reduce.h"
#include "tile/unit.h"
#include "tile/view/region.h"

enum {
    TP_THREADS_M = TP_WAVES_M * TP_LANES_M,
    TP_THREADS_N = TP_WAVES_N * TP_LANES_N,
    TP_OWN_M = TP_REPEATS_M * TP_THREAD_TILE_M,
    TP_OWN_N = TP_REPEATS_N * TP_THREAD_TILE_N,
    TP_IN_FLIGHT = TP_OWN_N < 8 ? TP_OWN_N : 8 /* loads that are issued together */
};

/* The place of a thread's `own`th item on an axis: thread tiles side by side, then repeated. */
TP_FN tp_coord tp_place(tp_coord own, int thread, int threads, int thread_tile) {
    const tp_factor tile = tp_constant(thread_tile);
    return (tp_divide(own, tile) * threads + thread) * thread_tile + tp_remainder(own, tile);
}

/* Column n of the matrix, which is as wide as the largest region. */
TP_FN tp_state tp_visit_column(const tp_args *a, tp_spot dest, tp_region region, tp_coord n) {
    const tp_factor width = tp_given(&a->most_visits[2]), height = tp_given(&a->most_visits[1]);
    const tp_coord row = TP_RANK > 1 ? tp_divide(n, width) : 0;
    const tp_coord w = n - row * width.value;
    const tp_coord d = TP_RANK > 2 ? tp_divide(row, height) : 0;
    const tp_coord h = row - d * height.value;
    /* A column past the region reads its first source instead, so that loads need no branch. */
    const int real =
        d < region.depth.count && h < region.height.count && w < tp_width_visits(region);
    const tp_state term =
        tp_visit(a, dest, region, real ? d : 0, real ? h : 0, real ? w : 0, !TP_TAILS);
    return tp_keep(a, term, tp_splat_int(-real));
}

TP_FN tp_state tp_reduce_own_columns(const tp_args *a, tp_spot dest, int thread_n) {
    const tp_region region = tp_region_of(a, dest);
    if (region.depth.count == 0 || region.height.count == 0 || region.width.count == 0)
        return tp_init(a);
    const tp_coord columns =
        (tp_coord)(a->most_visits[0].value * a->most_visits[1].value * a->most_visits[2].value);
    tp_total total = tp_init_total(a);
    for (tp_coord own = 0; tp_place(own, thread_n, TP_THREADS_N, TP_THREAD_TILE_N) < columns;
         own += TP_IN_FLIGHT) {
        tp_state part = tp_init(a);
        TP_UNROLL
        for (int next = 0; next < TP_IN_FLIGHT; next++) {
            const tp_coord n = tp_place(own + next, thread_n, TP_THREADS_N, TP_THREAD_TILE_N);
            const tp_state term = tp_visit_column(a, dest, region, n);
            part = next == 0 ? term : tp_take(a, part, term);
        }
        total = tp_accumulate(a, total, part);
    }
    return tp_fold(a, total.state);
}

/* ---- A window that is one run of taps ---- */

enum {
    TP_TAPS_A_VISIT = TP_FOLDS ? TP_WIDTH : 1,
    TP_ROUND_VISITS = TP_OWN_N < TP_MOST_FLAT_LOADS ? TP_OWN_N : TP_MOST_FLAT_LOADS,
    TP_ROUND_TAPS = TP_ROUND_VISITS * TP_THREADS_N * TP_TAPS_A_VISIT
};

/* Visits past the first `sure` may leave the run, so they step back to end with it. */
TP_FN tp_coord tp_tap_read(tp_coord taps, tp_coord wanted, int visit, int sure) {
    return visit < sure ? wanted : tp_least(wanted, taps - TP_TAPS_A_VISIT);
}

/* A thread's share of a round, from tap `first` on. */
TP_FN tp_state tp_reduce_round(const tp_args *a, tp_spot source, tp_coord taps, tp_coord first,
                               int sure) {
    enum { TP_APART = TP_THREADS_N * TP_TAPS_A_VISIT };
    tp_fetched fetched[TP_ROUND_VISITS];
    TP_UNROLL
    for (int visit = 0; visit < TP_ROUND_VISITS; visit++)
        fetched[visit] = tp_fetch(
            a, tp_moved(source, TP_W, tp_tap_read(taps, first + visit * TP_APART, visit, sure)));
    tp_keep_order();

    const tp_ints lanes = tp_ramp(0, TP_FOLDS ? tp_label_weight(a, TP_W) : 0);
    tp_state part = tp_init(a);
    TP_UNROLL
    for (int visit = 0; visit < TP_ROUND_VISITS; visit++) {
        const tp_coord wanted = first + visit * TP_APART,
                       tap = tp_tap_read(taps, wanted, visit, sure);
        tp_state term = tp_relabel(a, tp_term_fetched(a, fetched[visit]),
                                   tp_add_wrapping(tp_tap_label(a, TP_W, tap), lanes));
        if (visit >= sure)
            term =
                tp_keep(a, term,
                        TP_FOLDS ? tp_lanes_between((int)tp_least(wanted - tap, TP_WIDTH), TP_WIDTH)
                                 : tp_splat_int(-(wanted == tap)));
        part = visit == 0 ? term : tp_take_after(a, part, term, sure > 0);
    }
    return part;
}

TP_FN tp_state tp_reduce_own_taps(const tp_args *a, tp_spot dest, int thread_n) {
    const tp_span taps = tp_span_of(a, TP_W, dest.at[TP_W]);
    tp_spot source = dest;
    source.at[TP_W] = taps.first;
    source.single = 0;
    source.end = TP_FOLDS ? TP_WIDTH : dest.end;
    const tp_coord own = thread_n * TP_TAPS_A_VISIT;
    tp_total total = tp_init_total(a);
    tp_coord done = 0;
    TP_ROLLED
    for (; TP_ROUNDS_BEFORE && done + TP_ROUND_TAPS < taps.count; done += TP_ROUND_TAPS) {
        tp_mark("round");
        total = tp_accumulate(a, total,
                              tp_reduce_round(a, source, taps.count, done + own, TP_ROUND_VISITS));
    }
    const tp_state last = tp_reduce_round(a, source, taps.count, done + own, TP_SURE);
    return tp_fold(a, TP_ROUNDS_BEFORE ? tp_accumulate(a, total, last).state : last);
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    const tp_args *a = &args;
    const int lane = tp_thread() % TP_WAVE_WIDTH, wave = tp_thread() / TP_WAVE_WIDTH;
    const int lane_n = lane % TP_LANES_N, wave_n = wave % TP_WAVES_N;
    const int thread_m = wave / TP_WAVES_N * TP_LANES_M + lane / TP_LANES_N;
    const tp_i64 block_m = (a->first_block + tp_block()) * TP_THREADS_M * TP_OWN_M;

    for (int own = 0; own < TP_OWN_M; own++) {
        const tp_i64 m = block_m + tp_place(own, thread_m, TP_THREADS_M, TP_THREAD_TILE_M);
        const int real = m < a->units;
        const tp_spot dest = tp_dest_of(a, tp_locate(a, real ? (tp_coord)m : 0));
        tp_state state = tp_init(a);
        if (TP_FLAT)
            state = tp_reduce_own_taps(a, dest, wave_n * TP_LANES_N + lane_n);
        else if (real)
            state = tp_reduce_own_columns(a, dest, wave_n * TP_LANES_N + lane_n);
        if (TP_LANES_N > 1)
            state = tp_reduce_lanes(a, state);
        if (TP_WAVES_N > 1) {
            if (own > 0)
                tp_barrier(); /* the last round's states have been read */
            state = tp_reduce_waves(a, state, thread_m, wave_n, lane_n == 0);
        }
        if (real && lane_n == 0 && wave_n == 0) {
            tp_mark("store");
            tp_store_state(a, dest, state);
        }
    }
}
