/* bins: irregular windows and long strides in channels first, on a CPU.
 *
 * Such windows are too short to fill a pack, and do not start evenly apart. So two packs of input
 * columns are reduced down D and H as they lie, and each lane then picks its own window's columns
 * out of them. A work item is a box of planes, output rows and outputs. */
#pragma once
#include "tile/epilogue.h"

/* The windows of a pack of outputs along W. */
typedef struct tp_bins {
    tp_dim origin, columns; /* of the inputs that they cover */
    tp_dim most_taps;
    tp_ints first, taps; /* of each lane, from the origin */
} tp_bins;

TP_FN tp_bins tp_bins_of(const tp_args *a, tp_coord output) {
    const tp_window window = tp_pass_window(a, TP_W);
    const tp_dim origin =
        tp_clamp(tp_window_start(a, window, output.at[TP_W]), 0, window.x_extent.value - 1);
    tp_bins bins = {origin, 0, 0, tp_splat_int(0), tp_splat_int(0)};
    for (int lane = 0; lane < output.end; lane++) {
        const tp_range range = tp_taps_of(a, window, output.at[TP_W] + lane);
        if (range.count == 0)
            continue;
        bins.first[lane] = (tp_int)(range.first - origin);
        bins.taps[lane] = (tp_int)range.count;
        bins.columns = range.first + range.count - origin;
        bins.most_taps = tp_most(bins.most_taps, range.count);
    }
    return bins;
}

TP_FN tp_state tp_reduce_down(const tp_args *a, tp_coord input, tp_range depth, tp_range height) {
    tp_state state = tp_init(a);
    input.at[TP_D] = depth.first;
    input.at[TP_H] = height.first;
    for (tp_dim d = 0; d < depth.count; d++) {
        for (tp_dim h = 0; h < height.count; h++) {
            const tp_coord row =
                tp_moved(tp_moved(input, TP_D, d * depth.step), TP_H, h * height.step);
            tp_prefetch_inputs(a, row, a->lookahead, 1);
            state = tp_take(a, state, tp_load_term(a, row));
        }
    }
    return state;
}

TP_FN void tp_reduce_bins(const tp_args *a, tp_coord input, tp_coord output, const tp_bins *bins) {
    const tp_range depth = tp_inputs_of(a, TP_D, output.at[TP_D]);
    const tp_range height = tp_inputs_of(a, TP_H, output.at[TP_H]);
    const tp_dim extent = tp_input_extent(a, TP_W);
    const tp_coord next = tp_moved(input, TP_W, TP_WIDTH);
    const tp_state low =
        tp_reduce_down(a, input.may_overread ? input : tp_clipped(input, extent), depth, height);
    const tp_state high =
        bins->columns > TP_WIDTH
            ? tp_reduce_down(a, input.may_overread ? next : tp_clipped(next, extent), depth, height)
            : low;
    tp_state state = tp_init(a), term = state;
    for (tp_dim tap = 0; tap < bins->most_taps; tap++) {
        const tp_ints column = tp_add_wrapping(bins->first, tp_splat_int(tap));
        TP_EACH_VALUE(k)
        TP_VALUE(term, k) = tp_shuffle(TP_VALUE(low, k), TP_VALUE(high, k),
                                       column & tp_splat_int(2 * TP_WIDTH - 1));
        state = tp_take(a, state, tp_keep(a, term, bins->taps > tp_splat_int(tap)));
    }
    tp_store_state(a, output, state);
}

TP_FN void tp_work(const tp_args *a, tp_coord output) {
    output.at[TP_C] *= a->box[0];
    output.at[TP_H] *= a->box[1];
    output.at[TP_W] *= a->box[2];
    const tp_dim planes = tp_least(a->box[0], tp_output_extent(a, TP_C) - output.at[TP_C]);
    const tp_dim rows = tp_least(a->box[1], tp_output_extent(a, TP_H) - output.at[TP_H]);
    tp_coord input = output;
    output.end = (int)tp_least(a->box[2], tp_output_extent(a, TP_W) - output.at[TP_W]);
    output = tp_with_column_taps(output, tp_counted_taps_at(a, output, TP_W));
    const tp_bins bins = tp_bins_of(a, output);
    input.at[TP_W] = bins.origin;

    for (tp_dim plane = 0; plane < planes; plane++) {
        tp_coord here = tp_moved(input, TP_C, plane), last = tp_moved(here, TP_W, TP_WIDTH);
        last.at[TP_D] = tp_input_extent(a, TP_D) - 1;
        last.at[TP_H] = tp_input_extent(a, TP_H) - 1;
        here.may_overread = tp_inputs_may_overread(a, last, last);
        for (tp_dim row = 0; row < rows; row++)
            tp_reduce_bins(a, here, tp_moved(tp_moved(output, TP_C, plane), TP_H, row), &bins);
    }
}

#include TP_ENTRY
