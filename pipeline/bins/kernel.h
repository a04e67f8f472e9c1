/* bins: adaptive windows and long strides in channels first, on a CPU.
 *
 * Such windows are too short to fill a pack, and do not start evenly apart. So two packs of source
 * columns are reduced down D and H as they lie, and each lane then picks its own window's columns
 * out of them. A unit is a box of planes, output rows and outputs. */
#pragma once
#include "tile/ends.h"

/* The windows of a pack of outputs along W. */
typedef struct tp_bins {
    tp_coord origin, columns; /* of the sources that they cover */
    tp_coord most_taps;
    tp_ints first, taps; /* of each lane, from the origin */
} tp_bins;

TP_FN tp_bins tp_bins_of(const tp_args *a, tp_spot dest) {
    const tp_window window = tp_pass_window(a, TP_W);
    const tp_coord origin =
        tp_clamp(tp_window_start(a, window, dest.at[TP_W]), 0, window.input.value - 1);
    tp_bins bins = {origin, 0, 0, tp_splat_int(0), tp_splat_int(0)};
    for (int lane = 0; lane < dest.end; lane++) {
        const tp_span span = tp_taps_of(a, window, dest.at[TP_W] + lane);
        if (span.count == 0)
            continue;
        bins.first[lane] = (tp_int)(span.first - origin);
        bins.taps[lane] = (tp_int)span.count;
        bins.columns = span.first + span.count - origin;
        bins.most_taps = tp_most(bins.most_taps, span.count);
    }
    return bins;
}

TP_FN tp_state tp_reduce_down(const tp_args *a, tp_spot source, tp_span depth, tp_span height) {
    tp_state state = tp_init(a);
    source.at[TP_D] = depth.first;
    source.at[TP_H] = height.first;
    for (tp_coord d = 0; d < depth.count; d++) {
        for (tp_coord h = 0; h < height.count; h++) {
            const tp_spot row =
                tp_moved(tp_moved(source, TP_D, d * depth.step), TP_H, h * height.step);
            tp_prefetch_sources(a, row, a->lookahead, 1);
            state = tp_take(a, state, tp_load_term(a, row));
        }
    }
    return state;
}

TP_FN void tp_reduce_bins(const tp_args *a, tp_spot source, tp_spot dest, const tp_bins *bins) {
    const tp_span depth = tp_span_of(a, TP_D, dest.at[TP_D]);
    const tp_span height = tp_span_of(a, TP_H, dest.at[TP_H]);
    const tp_coord extent = tp_source_extent(a, TP_W);
    const tp_spot next = tp_moved(source, TP_W, TP_WIDTH);
    const tp_state low =
        tp_reduce_down(a, source.roomy ? source : tp_clipped(source, extent), depth, height);
    const tp_state high =
        bins->columns > TP_WIDTH
            ? tp_reduce_down(a, source.roomy ? next : tp_clipped(next, extent), depth, height)
            : low;
    tp_state state = tp_init(a), term = state;
    for (tp_coord tap = 0; tap < bins->most_taps; tap++) {
        const tp_ints column = tp_add_wrapping(bins->first, tp_splat_int(tap));
        TP_EACH_VALUE(k)
        TP_VALUE(term, k) = tp_shuffle(TP_VALUE(low, k), TP_VALUE(high, k),
                                       column & tp_splat_int(2 * TP_WIDTH - 1));
        state = tp_take(a, state, tp_keep(a, term, bins->taps > tp_splat_int(tap)));
    }
    tp_store_state(a, dest, state);
}

TP_FN void tp_work(const tp_args *a, tp_spot dest) {
    dest.at[TP_C] *= a->box[0];
    dest.at[TP_H] *= a->box[1];
    dest.at[TP_W] *= a->box[2];
    const tp_coord planes = tp_least(a->box[0], tp_dest_extent(a, TP_C) - dest.at[TP_C]);
    const tp_coord rows = tp_least(a->box[1], tp_dest_extent(a, TP_H) - dest.at[TP_H]);
    tp_spot source = dest;
    dest.end = (int)tp_least(a->box[2], tp_dest_extent(a, TP_W) - dest.at[TP_W]);
    dest = tp_with_column_taps(dest, tp_counted_taps_at(a, dest, TP_W));
    const tp_bins bins = tp_bins_of(a, dest);
    source.at[TP_W] = bins.origin;

    for (tp_coord plane = 0; plane < planes; plane++) {
        tp_spot here = tp_moved(source, TP_C, plane), last = tp_moved(here, TP_W, TP_WIDTH);
        last.at[TP_D] = tp_source_extent(a, TP_D) - 1;
        last.at[TP_H] = tp_source_extent(a, TP_H) - 1;
        here.roomy = tp_sources_have_room(a, last, last);
        for (tp_coord row = 0; row < rows; row++)
            tp_reduce_bins(a, here, tp_moved(tp_moved(dest, TP_C, plane), TP_H, row), &bins);
    }
}

#include TP_ENTRY
