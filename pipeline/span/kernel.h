/* span: a thread loops over the region of its outputs. It runs anything, so it is also the
 * generic kernel. TP_GROUP packs or planes of neighbouring channels share the geometry and run side
 * by side, which hides the latency of each one's chain of merges. Where they are too few for that,
 * each deals its visits among TP_CHAINS chains. */
#pragma once
#include "tile/region.h"

#define TP_GROUP_STEP (TP_LANE_AXIS == TP_C ? TP_WIDTH : 1)

#define TP_EACH_MEMBER(g, group)                                                                   \
    TP_UNROLL                                                                                      \
    for (int g = 0; g < (group).members; g++)

typedef struct tp_group {
    int members;
    int overlaps_tail; /* its members go no further along C than `last` */
    tp_dim last;
    tp_dim apart; /* channels from one member to the next */
} tp_group;

TP_FN tp_coord tp_member(tp_coord output, tp_group group, int g) {
    const tp_dim distance = g * group.apart;
    return tp_moved(output, TP_C,
                    group.overlaps_tail ? tp_min_dim(distance, group.last - output.at[TP_C])
                                        : distance);
}

/* Joins to each member's state the whole packs from `w` up to `end` of a row. */
TP_FN void tp_take_visits(const tp_args *a, tp_coord output, tp_group group, tp_region region,
                          tp_dim d, tp_dim h, tp_dim w, tp_dim end, tp_state *states) {
    if (TP_CHAINS > 1 && w + 2 * TP_CHAINS <= end) {
        tp_state chains[TP_CHAINS][TP_GROUP];
        TP_UNROLL
        for (int i = 0; i < TP_CHAINS; i++)
            TP_EACH_MEMBER(g, group) chains[i][g] = i ? tp_init(a) : states[g];
        for (; w + TP_CHAINS <= end; w += TP_CHAINS) {
            TP_UNROLL
            for (int i = 0; i < TP_CHAINS; i++)
                TP_EACH_MEMBER(g, group)
            chains[i][g] = tp_merge_later(
                a, chains[i][g], tp_visit(a, tp_member(output, group, g), region, d, h, w + i, 1));
        }
        TP_UNROLL
        for (int i = 0; i < TP_CHAINS; i++)
            TP_EACH_MEMBER(g, group)
        states[g] = i ? tp_merge(a, states[g], chains[i][g]) : chains[i][g];
    }
    for (; w < end; w++)
        TP_EACH_MEMBER(g, group)
    states[g] =
        tp_merge_later(a, states[g], tp_visit(a, tp_member(output, group, g), region, d, h, w, 1));
}

TP_FN tp_pack tp_every(tp_pack pack, int step) {
    return tp_shuffle(pack, pack, tp_ramp(0, (tp_u64)step) & (tp_int)(TP_WIDTH - 1));
}

TP_FN tp_pack tp_lane_of(tp_pack pack, int lane) {
    return tp_shuffle(pack, pack, tp_splat_int(lane));
}

/* Planes are folded together. Where their results are neighbours, and do not depend on which plane
 * they are of, they are finished together too. */
TP_FN void tp_store_planes(const tp_args *a, tp_coord output, int members, tp_state *states) {
    const tp_state horizontal = tp_reduce_packs_horizontally(a, states, members);
    tp_state state;
    if (tp_last_pass(a) && !tp_tracks_argmax(a) && !tp_has(a, TP_NORM) &&
        tp_ending(a) != TP_BLENDS && tp_output_type(a) != TP_NO_TYPE &&
        tp_view_of(a, TP_OUTPUT)->stride[TP_C] == 1) {
        TP_MOVE_STATE(a, state, horizontal, tp_every, TP_WIDTH / members);
        const tp_state outcome = tp_outcome_of(a, output, state);
        output.single = 0;
        output.transposed = 1;
        output.end = members;
        tp_store_result(a, output, outcome.value);
        return;
    }
    for (int g = 0; g < members; g++) {
        TP_MOVE_STATE(a, state, horizontal, tp_lane_of, g * (TP_WIDTH / members));
        tp_store_state(a, tp_moved(output, TP_C, g), state);
    }
}

TP_FN void tp_reduce_group(const tp_args *a, tp_coord output, tp_group group, tp_region region) {
    const tp_dim whole =
        TP_HORIZONTAL ? tp_divide(region.width.count, tp_constant(TP_WIDTH)) : region.width.count;
    tp_accumulator total[TP_GROUP];
    tp_state part[TP_GROUP];
    TP_EACH_MEMBER(g, group) total[g] = tp_init_accumulator(a);
    for (tp_dim d = 0; d < region.depth.count; d++) {
        for (tp_dim h = 0; h < region.height.count; h++) {
            for (tp_dim w = 0, end; w < whole; w = end) {
                end = tp_long_sum(a) ? tp_min_dim(w + TP_CHUNK * TP_CHAINS, whole) : whole;
                TP_EACH_MEMBER(g, group) part[g] = tp_long_sum(a) ? tp_init(a) : total[g].state;
                tp_take_visits(a, output, group, region, d, h, w, end, part);
                TP_EACH_MEMBER(g, group) {
                    if (tp_long_sum(a))
                        total[g] = tp_accumulate(a, total[g], part[g]);
                    else
                        total[g].state = part[g];
                }
            }
            if (TP_HORIZONTAL && TP_TAILS && whole < tp_width_visits(region))
                TP_EACH_MEMBER(g, group)
            total[g] = tp_accumulate(
                a, total[g], tp_visit(a, tp_member(output, group, g), region, d, h, whole, 0));
        }
    }
    TP_EACH_MEMBER(g, group) part[g] = total[g].state;
    const int members = group.members, pairs_off = (members & (members - 1)) == 0;
    if (TP_ON_CPU && TP_HORIZONTAL && members > 1 && members <= TP_WIDTH && pairs_off) {
        tp_store_planes(a, output, members, part);
        return;
    }
    TP_EACH_MEMBER(g, group) {
        if (TP_BACKWARD)
            tp_prefetch_outputs(a, tp_member(output, group, g), a->lookahead, 1);
        tp_store_state(a, tp_member(output, group, g), tp_reduce_horizontally(a, part[g]));
    }
}

/* On a GPU the groups of a pixel are interleaved, so that neighbouring lanes move neighbouring
 * packs. A member that would lie past the last channel repeats the last pack. */
TP_FN void tp_reduce_interleaved(const tp_args *a, tp_coord item) {
    const tp_coord output = tp_output_of(a, item);
    const tp_group group = {TP_GROUP, 1, (tp_dim)a->channels - TP_GROUP_STEP,
                            (tp_dim)a->item_count[TP_C].value * TP_GROUP_STEP};
    tp_reduce_group(a, output, group, tp_region_of(a, output));
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    if (TP_INTERLEAVED) {
        tp_reduce_interleaved(a, item);
        return;
    }
    item.at[TP_C] *= TP_GROUP;
    const tp_dim channels = (tp_dim)a->channels, first = item.at[TP_C] * TP_GROUP_STEP;
    const tp_dim end = tp_min_dim(first + TP_GROUP * TP_GROUP_STEP, channels);
    tp_coord output = tp_output_of(a, item);
    const tp_region region = tp_region_of(a, output);
    const tp_group all = {TP_GROUP, 0, 0, TP_GROUP_STEP}, one = {1, 0, 0, TP_GROUP_STEP};
    output.may_overread = TP_ON_CPU && TP_HORIZONTAL;
    if ((TP_GROUP > 1 || output.may_overread) && end - first == TP_GROUP * TP_GROUP_STEP &&
        (!output.may_overread ||
         tp_region_may_overread(a, tp_member(output, all, TP_GROUP - 1), region))) {
        if (TP_LANE_AXIS == TP_C)
            output.end = TP_WIDTH;
        tp_reduce_group(a, output, all, region);
    } else if (TP_ON_CPU && TP_OVERLAPS_TAIL && TP_LANE_AXIS == TP_C && TP_GROUP > 1 &&
               channels >= TP_WIDTH) {
        const tp_group few = {TP_GROUP < 4 ? TP_GROUP : 4, 1, end - TP_WIDTH, TP_WIDTH};
        output.end = TP_WIDTH;
        for (tp_dim channel = first; channel < end; channel += few.members * TP_WIDTH)
            tp_reduce_group(a, tp_moved_to(output, TP_C, channel), few, region);
    } else {
        for (int g = 0; g < TP_GROUP && first + g * TP_GROUP_STEP < end; g++)
            tp_reduce_group(a, tp_output_of(a, tp_moved(item, TP_C, g)), one, region);
    }
}

#include TP_ENTRY
