/* A region is the box of inputs that one pack of outputs reduces, for a window of any size and
 * kind. The window map has already taken the padding out of it.
 *
 * Usually a pack's lanes lie along an axis that is not reduced, such as C, and each lane has a
 * window of its own. They may also lie along W inside a window, which gives two more cases:
 *
 *                 lanes along C      TP_HORIZONTAL (forward)      TP_BROADCASTS (backward)
 *     inputs        [a b c d]               [a b c d]
 *                   [e f g h]               [e f g h]                         a
 *                    | | | |                 +-+-+-+                        +-+-+
 *     outputs       [y y y y]                   y                        [. a a a]
 *
 * In the second the lanes are taps of one output, and a horizontal reduction merges them at the
 * end. In the third they are elements of dx, and each window's dy goes to those that it covers. */
#pragma once
#include "tile/epilogue.h"

#define TP_HORIZONTAL (TP_LANES_IN_WINDOW && !TP_BACKWARD)
#define TP_BROADCASTS (TP_LANES_IN_WINDOW && TP_BACKWARD)

typedef struct tp_region {
    tp_range depth, height, width;
} tp_region;

/* Returns the coordinate of the pack of outputs that a work item computes. The last pack of an axis
 * either overlaps the one before it or has a tail. */
TP_FN tp_coord tp_output_of(const tp_args *a, tp_coord item) {
    if (TP_HORIZONTAL)
        return tp_single(item);
    item.at[TP_LANE_AXIS] = tp_pack_start(item.at[TP_LANE_AXIS] * TP_WIDTH, TP_WIDTH, 1,
                                          tp_output_extent(a, TP_LANE_AXIS));
    return TP_TAILS ? tp_with_tail(item, tp_output_extent(a, TP_LANE_AXIS)) : item;
}

TP_FN tp_region tp_region_of(const tp_args *a, tp_coord output) {
    tp_region region = {tp_inputs_of(a, TP_D, output.at[TP_D]),
                        tp_inputs_of(a, TP_H, output.at[TP_H]),
                        tp_inputs_of(a, TP_W, output.at[TP_W])};
    if (TP_BROADCASTS && tp_has_border(a)) {
        region.width = tp_windows_through_border(a, tp_pass_window(a, TP_W), output.at[TP_W],
                                                 output.at[TP_W] + output.end - 1);
    } else if (TP_BROADCASTS) {
        const tp_range last = tp_inputs_of(a, TP_W, output.at[TP_W] + output.end - 1);
        region.width.count = tp_max_dim(last.first + last.count - region.width.first, 0);
    }
    return region;
}

/* Returns whether the last pack of each row may be loaded whole, although it runs past the window.
 * Asking once for the region spares each load the test. */
TP_FN int tp_region_may_overread(const tp_args *a, tp_coord output, tp_region region) {
    output.at[TP_D] = region.depth.first + (region.depth.count - 1) * region.depth.step;
    output.at[TP_H] = region.height.first + (region.height.count - 1) * region.height.step;
    output.at[TP_W] = region.width.first + region.width.count - 1;
    return tp_inputs_may_overread(a, output, output);
}

/* Returns how many loads one row of the region takes. */
TP_FN tp_dim tp_packs_in_row(tp_region region) {
    return TP_HORIZONTAL ? tp_divide_up(region.width.count, tp_constant(TP_WIDTH))
                         : region.width.count;
}

/* In unpooling, the argmax numbers the windows of a region, so that the last wins. */
TP_FN tp_state tp_with_window_number(const tp_args *a, tp_state term, tp_region region, tp_dim d,
                                     tp_dim h, tp_dim w) {
    const tp_dim number = (d * region.height.count + h) * region.width.count + w;
    return tp_replaces(a) ? tp_offset_argmax(a, term, tp_splat_int(number)) : term;
}

/* Loads pack `w` of the row (d, h) of a region, and returns it as a term with its tap index. Where
 * the lanes are taps, `whole` promises that all of them lie inside the window. */
TP_FN tp_state tp_load_from_region(const tp_args *a, tp_coord output, tp_region region, tp_dim d,
                                   tp_dim h, tp_dim w, int whole) {
    w *= TP_HORIZONTAL ? TP_WIDTH : 1;
    tp_coord input = TP_BROADCASTS ? tp_single(output) : output;
    input.at[TP_D] = region.depth.first;
    input.at[TP_H] = region.height.first;
    input.at[TP_W] = region.width.first;
    input = tp_moved(input, TP_D, d * region.depth.step);
    input = tp_moved(input, TP_H, h * region.height.step);
    input = tp_moved(input, TP_W, w * region.width.step);
    if (TP_HORIZONTAL) {
        input.single = 0;
        input.end = whole ? TP_WIDTH : (int)tp_min_dim(region.width.count - w, TP_WIDTH);
    }
    if (!tp_reads_border(a))
        input = tp_with_overread(a, input);
    if (!TP_BACKWARD)
        tp_prefetch_inputs(a, input, a->lookahead, 1);
    tp_state term = tp_apply_slope(a, tp_load_term_or_border(a, input), input, output);
    if (TP_BACKWARD && tp_has_border(a))
        return tp_with_window_number(a, tp_weigh_by_reads(a, term, input, output, TP_BROADCASTS),
                                     region, d, h, w);

    /* Work out each lane's tap index, and mask the lanes that lie outside the window. */
    const tp_dim tap = region.width.tap + w * region.width.tap_step;
    tp_ints tap_index = tp_tap_index(a, TP_W, tap);
    if (TP_HORIZONTAL) {
        if (!whole)
            term = tp_mask_lanes(a, term, tp_lanes_between(0, input.end));
        tap_index = tp_add_wrapping(tap_index, tp_ramp(0, tp_tap_stride(a, TP_W)));
    } else if (TP_BROADCASTS && TP_ONE_WINDOW) {
        tap_index = tp_ramp((tp_u64)tap, 1);
    } else if (TP_BROADCASTS) {
        const tp_range covered = tp_taps_of(a, tp_pass_window(a, TP_W), input.at[TP_W]);
        const tp_dim first = covered.first - output.at[TP_W];
        term = tp_mask_lanes(a, term,
                             tp_lanes_between((int)tp_clamp(first, 0, TP_WIDTH),
                                              (int)tp_clamp(first + covered.count, 0, TP_WIDTH)));
        tap_index = tp_ramp((tp_u64)(covered.tap - first), 1);
    }
    const tp_dim depth_tap = region.depth.tap + d * region.depth.tap_step;
    const tp_dim height_tap = region.height.tap + h * region.height.tap_step;
    tap_index = tp_add_wrapping(tap_index, tp_add_wrapping(tp_tap_index(a, TP_D, depth_tap),
                                                           tp_tap_index(a, TP_H, height_tap)));
    return tp_with_window_number(a, tp_apply_tap_index(a, term, tap_index, output, 1), region, d, h,
                                 w);
}

/* Applies tp_exchange to every pack of two states. */
TP_FN tp_state tp_exchange_states(const tp_args *a, tp_state low, tp_state high, int bit,
                                  int half) {
    TP_EACH_VALUE(k) TP_VALUE(low, k) = tp_exchange(TP_VALUE(low, k), TP_VALUE(high, k), bit, half);
    if (tp_tracks_argmax(a))
        low.argmax = TP_BITS(tp_ints, tp_exchange(TP_BITS(tp_pack, low.argmax),
                                                  TP_BITS(tp_pack, high.argmax), bit, half));
    return low;
}

/* Reduces `count` packs horizontally at once, if their lanes are taps. Each level of the tree
 * merges two packs into one, with half as many lanes for each, so no lane idles. The result of pack
 * i ends up in the i-th run of TP_WIDTH / count lanes. */
TP_FN tp_state tp_reduce_packs_horizontally(const tp_args *a, tp_state *states, int count) {
    TP_UNROLL
    for (int level = 1; level <= 6; level++) {
        const int distance = TP_HORIZONTAL ? TP_WIDTH >> level : 0, pairs = count >> level;
        TP_UNROLL
        for (int i = 0; i < pairs; i++)
            states[i] =
                tp_merge(a, tp_exchange_states(a, states[i], states[i + pairs], distance, 0),
                         tp_exchange_states(a, states[i], states[i + pairs], distance, 1));
        if (distance > 0 && pairs == 0) {
            tp_state other;
            TP_MOVE_STATE(a, other, states[0], tp_swap_lanes, distance);
            states[0] = tp_merge(a, states[0], other);
        }
    }
    return states[0];
}

TP_FN tp_state tp_reduce_horizontally(const tp_args *a, tp_state state) {
    return tp_reduce_packs_horizontally(a, &state, 1);
}

/* Reduces the whole region of a pack of outputs, by the plainest loop. */
TP_FN tp_state tp_reduce_region(const tp_args *a, tp_coord output) {
    const tp_region region = tp_region_of(a, output);
    tp_accumulator total = tp_init_accumulator(a);
    TP_ROLLED
    for (tp_dim d = 0; d < region.depth.count; d++) {
        TP_ROLLED
        for (tp_dim h = 0; h < region.height.count; h++) {
            TP_ROLLED
            for (tp_dim w = 0; w < tp_packs_in_row(region); w++)
                total = tp_accumulate(a, total, tp_load_from_region(a, output, region, d, h, w, 0));
        }
    }
    return tp_reduce_horizontally(a, total.state);
}
