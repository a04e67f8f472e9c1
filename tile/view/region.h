/* The box of sources that one pack of destinations reduces, for windows of any size and kind.
 *
 * Along an axis that is not reduced, such as C, all lanes have boxes of one shape. Lanes may also
 * run along W within the window. In forward they are then taps of one output, folded at the end; in
 * backward they are elements of dx, and each window is spread over those that it covers. */
#pragma once
#include "tile/ends.h"

#define TP_FOLDS (TP_LANES_IN_WINDOW && !TP_BACKWARD)
#define TP_SPREADS (TP_LANES_IN_WINDOW && TP_BACKWARD)

typedef struct tp_region {
    tp_span depth, height, width;
} tp_region;

/* The destinations of a unit of work. */
TP_FN tp_spot tp_dest_of(const tp_args *a, tp_spot unit) {
    if (TP_FOLDS)
        return tp_single(unit);
    unit.at[TP_LANE_AXIS] = tp_pack_start(unit.at[TP_LANE_AXIS] * TP_WIDTH, TP_WIDTH, 1,
                                          tp_dest_extent(a, TP_LANE_AXIS));
    return TP_TAILS ? tp_with_tail(unit, tp_dest_extent(a, TP_LANE_AXIS)) : unit;
}

TP_FN tp_region tp_region_of(const tp_args *a, tp_spot dest) {
    tp_region region = {tp_span_of(a, TP_D, dest.at[TP_D]), tp_span_of(a, TP_H, dest.at[TP_H]),
                        tp_span_of(a, TP_W, dest.at[TP_W])};
    if (TP_SPREADS) {
        const tp_span last = tp_span_of(a, TP_W, dest.at[TP_W] + dest.end - 1);
        region.width.count = tp_most(last.first + last.count - region.width.first, 0);
    }
    return region;
}

/* Whether its folded packs may be read whole. Asking once spares every visit. */
TP_FN int tp_region_has_room(const tp_args *a, tp_spot dest, tp_region region) {
    dest.at[TP_D] = region.depth.first + (region.depth.count - 1) * region.depth.step;
    dest.at[TP_H] = region.height.first + (region.height.count - 1) * region.height.step;
    dest.at[TP_W] = region.width.first + region.width.count - 1;
    return tp_sources_have_room(a, dest, dest);
}

/* Visits along W, where one visit is a pack of taps if those are folded. */
TP_FN tp_coord tp_width_visits(tp_region region) {
    return TP_FOLDS ? tp_divide_up(region.width.count, tp_constant(TP_WIDTH)) : region.width.count;
}

/* The term at place (d, h, w) of the region. `whole` promises that a folded pack is full. */
TP_FN tp_state tp_visit(const tp_args *a, tp_spot dest, tp_region region, tp_coord d, tp_coord h,
                        tp_coord w, int whole) {
    w *= TP_FOLDS ? TP_WIDTH : 1;
    tp_spot source = TP_SPREADS ? tp_single(dest) : dest;
    source.at[TP_D] = region.depth.first;
    source.at[TP_H] = region.height.first;
    source.at[TP_W] = region.width.first;
    source = tp_moved(source, TP_D, d * region.depth.step);
    source = tp_moved(source, TP_H, h * region.height.step);
    source = tp_moved(source, TP_W, w * region.width.step);
    if (TP_FOLDS) {
        source.single = 0;
        source.end = whole ? TP_WIDTH : (int)tp_least(region.width.count - w, TP_WIDTH);
    }
    source = tp_with_room(a, source);
    if (!TP_BACKWARD)
        tp_prefetch_sources(a, source, a->lookahead, 1);
    tp_state term = tp_sloped(a, tp_load_term(a, source), source, dest);

    const tp_coord tap = region.width.tap + w * region.width.tap_step;
    tp_ints label = tp_tap_label(a, TP_W, tap);
    if (TP_FOLDS) {
        if (!whole)
            term = tp_keep(a, term, tp_lanes_between(0, source.end));
        label = tp_add_wrapping(label, tp_ramp(0, tp_label_weight(a, TP_W)));
    } else if (TP_SPREADS && TP_ONE_WINDOW) {
        label = tp_ramp((tp_u64)tap, 1);
    } else if (TP_SPREADS) {
        const tp_span covered = tp_taps_of(a, tp_pass_window(a, TP_W), source.at[TP_W]);
        const tp_coord first = covered.first - dest.at[TP_W];
        term = tp_keep(a, term,
                       tp_lanes_between((int)tp_clamp(first, 0, TP_WIDTH),
                                        (int)tp_clamp(first + covered.count, 0, TP_WIDTH)));
        label = tp_ramp((tp_u64)(covered.tap - first), 1);
    }
    const tp_coord depth_tap = region.depth.tap + d * region.depth.tap_step;
    const tp_coord height_tap = region.height.tap + h * region.height.tap_step;
    label = tp_add_wrapping(label, tp_add_wrapping(tp_tap_label(a, TP_D, depth_tap),
                                                   tp_tap_label(a, TP_H, height_tap)));
    term = tp_through_tap(a, term, label, dest, 1);
    if (tp_replaces(a))
        term = tp_relabel(a, term,
                          tp_splat_int((d * region.height.count + h) * region.width.count + w));
    return term;
}

TP_FN tp_state tp_exchange_states(const tp_args *a, tp_state low, tp_state high, int bit,
                                  int half) {
    TP_EACH_VALUE(k) TP_VALUE(low, k) = tp_exchange(TP_VALUE(low, k), TP_VALUE(high, k), bit, half);
    if (tp_labelled(a))
        low.label = TP_BITS(tp_ints, tp_exchange(TP_BITS(tp_pack, low.label),
                                                 TP_BITS(tp_pack, high.label), bit, half));
    return low;
}

/* Merges the lanes of each of `count` packs, if they are taps of one window. Two packs share each
 * merge until one is left, of which each has had TP_WIDTH / count neighbouring lanes. */
TP_FN tp_state tp_fold_together(const tp_args *a, tp_state *states, int count) {
    TP_UNROLL
    for (int level = 1; level <= 6; level++) {
        const int distance = TP_FOLDS ? TP_WIDTH >> level : 0, pairs = count >> level;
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

TP_FN tp_state tp_fold(const tp_args *a, tp_state state) {
    return tp_fold_together(a, &state, 1);
}

/* The whole region of a destination, by the plainest loop. */
TP_FN tp_state tp_reduce_region(const tp_args *a, tp_spot dest) {
    const tp_region region = tp_region_of(a, dest);
    tp_total total = tp_init_total(a);
    TP_ROLLED
    for (tp_coord d = 0; d < region.depth.count; d++) {
        TP_ROLLED
        for (tp_coord h = 0; h < region.height.count; h++) {
            TP_ROLLED
            for (tp_coord w = 0; w < tp_width_visits(region); w++)
                total = tp_accumulate(a, total, tp_visit(a, dest, region, d, h, w, 0));
        }
    }
    return tp_fold(a, total.state);
}
