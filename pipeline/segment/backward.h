/* segment's gradient. A work item owns a tile of dx, and gathers dy from the ranges over it.
 *
 * Those ranges change only at a start or an end. So the tile falls into intervals, and the
 * positions of an interval share its terms:
 *
 *     ranges       0 0 0 0 0       2 2 2
 *                        1 1 1 1
 *     intervals    a a a b b c c d e e e      d gets zeros, and b the sum of two terms. */
#pragma once
#include "pipeline/segment/tasks.h"

TP_FN tp_task tp_find_task(const tp_args *a, tp_dim tile) {
    const tp_range over = tp_inputs_of(a, TP_W, tile * TP_TILE);
    const tp_task task = {over.first, over.first + over.count, TP_NONE_IS_SPLIT};
    return task;
}

/* The ranges from `first` up to `end` lie over every position before `stop`. */
typedef struct tp_interval {
    tp_dim first, end;
    tp_dim next_end, next_start; /* of the ranges `first` and `end` */
    tp_dim stop;
} tp_interval;

TP_FN tp_dim tp_bound_or_length(const tp_args *a, int operand, tp_dim range) {
    return range < a->count ? tp_load_bound(a, operand, range) : (tp_dim)a->length;
}

TP_FN tp_interval tp_interval_under(const tp_args *a, tp_dim first, tp_dim end) {
    tp_interval interval = {first, end, tp_bound_or_length(a, TP_ENDS, first),
                            tp_bound_or_length(a, TP_STARTS, end), 0};
    interval.stop = tp_min_dim(interval.next_end, interval.next_start);
    return interval;
}

/* Moves on to the interval that has position x. Usually one range has ended or started since the
 * last one, and only otherwise does it take a search. */
TP_FN tp_interval tp_interval_at(const tp_args *a, tp_interval interval, tp_dim x) {
    if (x < interval.stop)
        return interval;
    tp_mark("next interval");
    interval = tp_interval_under(a, interval.first + (interval.next_end <= x),
                                 interval.end + (interval.next_start <= x));
    if (x < interval.stop)
        return interval;
    tp_mark("far interval");
    const tp_range over = tp_inputs_of(a, TP_W, x);
    interval = tp_interval_under(a, over.first, over.first + over.count);
    interval.stop = tp_max_dim(interval.stop, x + 1); /* even if the bounds decrease */
    return interval;
}

/* Whether a range gives the same term to all its positions. */
#define tp_terms_are_uniform(a) (!tp_scatters(a) && !tp_has(a, TP_SLOPE))

/* The coordinate of the elements of dx from x on, in an interval that ends at `stop`. */
TP_FN tp_coord tp_elements_at(tp_item item, int g, tp_dim x, tp_dim stop) {
    tp_coord output = tp_coord_in(item, g, x);
    if (TP_LANE_AXIS == TP_W) {
        output.single = 0;
        output.end = (int)tp_min_dim(stop - x, TP_WIDTH);
    }
    return output;
}

/* Keeps of a range's term what belongs to the elements at `output`. */
TP_FN tp_state tp_term_for(const tp_args *a, tp_state term, tp_coord input, tp_coord output) {
    return tp_apply_tap_index(a, tp_apply_slope(a, term, input, output), tp_splat_int(0), output,
                              1);
}

/* Adds the terms of several ranges, for the elements at x. */
TP_FN void tp_gather(const tp_args *a, tp_item item, tp_interval interval, tp_dim x, tp_dim stop,
                     tp_state *sums) {
    tp_accumulator totals[TP_GROUP];
    TP_EACH_IN_GROUP(g) totals[g] = tp_init_accumulator(a);
    TP_ROLLED
    for (tp_dim range = interval.first; range < interval.end; range++) {
        tp_mark("gather");
        TP_EACH_IN_GROUP(g) {
            const tp_coord input = tp_coord_in(item, g, range);
            const tp_state term =
                tp_term_for(a, tp_load_term(a, input), input, tp_elements_at(item, g, x, stop));
            totals[g] = tp_accumulate(a, totals[g], term);
        }
    }
    TP_EACH_IN_GROUP(g) sums[g] = totals[g].state;
}

/* Stores dx from `begin` up to `stop`, which lie in one interval. */
TP_FN void tp_store_interval(const tp_args *a, tp_item item, tp_interval interval, tp_dim begin,
                             tp_dim stop) {
    const int holds_term = !tp_terms_are_uniform(a) && interval.end - interval.first == 1;
    tp_state held[TP_GROUP];
    TP_EACH_IN_GROUP(g) held[g] = tp_init(a);
    if (holds_term) {
        tp_mark("one term");
        TP_EACH_IN_GROUP(g) held[g] = tp_load_term(a, tp_coord_in(item, g, interval.first));
    } else if (tp_terms_are_uniform(a)) {
        tp_gather(a, item, interval, begin, stop, held);
    }
    TP_ROLLED
    for (tp_dim x = begin; x < stop; x += TP_POSITIONS_IN_PACK) {
        tp_mark("store");
        if (!tp_terms_are_uniform(a) && !holds_term)
            tp_gather(a, item, interval, x, stop, held);
        TP_EACH_IN_GROUP(g) {
            const tp_coord input = tp_coord_in(item, g, interval.first);
            const tp_coord output = tp_elements_at(item, g, x, stop);
            tp_store_state(a, output,
                           holds_term ? tp_term_for(a, held[g], input, output) : held[g]);
        }
    }
}

TP_FN void tp_store_tile_of_dx(const tp_args *a, tp_item item) {
    /* A thread that has the tile to itself takes it in one turn. */
    enum { TP_TURN = TP_ITEM_THREADS > 1 ? TP_POSITIONS_IN_PACK : TP_TILE };
    const tp_dim tile_end = tp_min_dim((item.tile + 1) * TP_TILE, (tp_dim)a->length);
    const tp_task task = tp_task_of(a, item.tile);
    tp_interval interval = tp_interval_under(a, task.first, task.end);
    TP_ROLLED
    for (tp_dim turn = item.tile * TP_TILE + item.thread * TP_TURN; turn < tile_end;
         turn += TP_ITEM_THREADS * TP_TURN) {
        tp_mark("turn");
        const tp_dim turn_end = tp_min_dim(turn + TP_TURN, tile_end);
        TP_ROLLED
        for (tp_dim x = turn, stop; x < turn_end; x = stop) {
            tp_mark("interval");
            interval = tp_interval_at(a, interval, x);
            stop = tp_min_dim(interval.stop, turn_end);
            tp_store_interval(a, item, interval, x, stop);
        }
    }
}

TP_FN void tp_backward(const tp_args *a, tp_item item) {
    if (a->level == TP_ASSIGN) {
        tp_assign_tasks(a, item);
    } else {
        tp_mark("tile");
        tp_store_tile_of_dx(a, item);
    }
}
