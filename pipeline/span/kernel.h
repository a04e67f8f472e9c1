/* span is the plain loop. A thread goes through the inputs of its outputs row by row, merges them
 * and stores the result. It runs any job, so it is also the generic kernel.
 *
 * A thread does the same window in a group of TP_GROUP packs of channels, or of planes in channels
 * first. They share the window's bounds, and hide the latency of each other's merges:
 *
 *                 pack 0      pack 1
 *     row 0       a b c       A B C
 *     row 1       d e f       D E F
 *                   |           |
 *     totals      a .. f      A .. F    -->   store
 *
 * Where the lanes are taps of one window, a horizontal reduction comes before the store (see
 * tile/region.h). Backward, the inputs are the dy of the windows over an element of dx. */
#pragma once
#include "pipeline/span/chains.h"
#include "pipeline/span/store_planes.h"

#if TP_EDGES_ONLY
#include "pipeline/span/edges.h"
#endif

TP_FN void tp_reduce_group(const tp_args *a, tp_coord output, tp_group group, tp_region region) {
    const tp_dim whole_packs =
        TP_HORIZONTAL ? tp_divide(region.width.count, tp_constant(TP_WIDTH)) : region.width.count;
    tp_accumulator totals[TP_GROUP];
    tp_state states[TP_GROUP];
    TP_EACH_PACK(g, group) totals[g] = tp_init_accumulator(a);

    for (tp_dim d = 0; d < region.depth.count; d++) {
        for (tp_dim h = 0; h < region.height.count; h++) {
            /* Merge the row's whole packs. A long sum goes in chunks, so that it stays accurate. */
            for (tp_dim w = 0, end; w < whole_packs; w = end) {
                end = tp_long_sum(a) ? tp_min_dim(w + TP_CHUNK * TP_CHAINS, whole_packs)
                                     : whole_packs;
                TP_EACH_PACK(g, group) states[g] = tp_long_sum(a) ? tp_init(a) : totals[g].state;
                tp_merge_packs(a, output, group, region, d, h, w, end, states);
                TP_EACH_PACK(g, group) {
                    if (tp_long_sum(a))
                        totals[g] = tp_accumulate(a, totals[g], states[g]);
                    else
                        totals[g].state = states[g];
                }
            }
            /* Where the lanes are taps, the row may end with a partial pack. */
            if (TP_HORIZONTAL && TP_TAILS && whole_packs < tp_packs_in_row(region)) {
                TP_EACH_PACK(g, group) {
                    totals[g] = tp_accumulate(a, totals[g],
                                              tp_load_from_region(a, tp_pack_of(output, group, g),
                                                                  region, d, h, whole_packs, 0));
                }
            }
        }
    }

    /* Merge the lanes if they are taps, and store. */
    TP_EACH_PACK(g, group) states[g] = totals[g].state;
    const int packs = group.packs, is_power_of_two = (packs & (packs - 1)) == 0;
    if (TP_ON_CPU && TP_HORIZONTAL && packs > 1 && packs <= TP_WIDTH && is_power_of_two) {
        tp_store_planes(a, output, packs, states);
        return;
    }
    TP_EACH_PACK(g, group) {
        if (TP_BACKWARD)
            tp_prefetch_outputs(a, tp_pack_of(output, group, g), a->lookahead, 1);
        tp_store_state(a, tp_pack_of(output, group, g), tp_reduce_horizontally(a, states[g]));
    }
}

/* This only picks the group. It is usually a full one, whose loads test for no tail. The last
 * channels, and planes at the end of the tensor, go a few packs or one pack at a time. */
TP_FN void tp_work(const tp_args *a, tp_coord item) {
#if TP_EDGES_ONLY
    item = tp_item_on_edge(a, item);
#endif
    if (TP_INTERLEAVED) {
        const tp_coord output = tp_output_of(a, item);
        tp_reduce_group(a, output, tp_interleaved_packs(a), tp_region_of(a, output));
        return;
    }
    item.at[TP_C] *= TP_GROUP;
    const tp_dim channels = (tp_dim)a->channels, first = item.at[TP_C] * TP_PACK_CHANNELS;
    const tp_dim end = tp_min_dim(first + TP_GROUP * TP_PACK_CHANNELS, channels);
    tp_coord output = tp_output_of(a, item);
    const tp_region region = tp_region_of(a, output);
    output.may_overread = TP_ON_CPU && TP_HORIZONTAL;
    const tp_group full = tp_neighbouring_packs(TP_GROUP), one = tp_neighbouring_packs(1);

    if ((TP_GROUP > 1 || output.may_overread) && end - first == TP_GROUP * TP_PACK_CHANNELS &&
        (!output.may_overread ||
         tp_region_may_overread(a, tp_pack_of(output, full, TP_GROUP - 1), region))) {
        if (TP_LANE_AXIS == TP_C)
            output.end = TP_WIDTH; /* No pack has a tail. */
        tp_reduce_group(a, output, full, region);
    } else if (TP_ON_CPU && TP_OVERLAPS_TAIL && TP_LANE_AXIS == TP_C && TP_GROUP > 1 &&
               channels >= TP_WIDTH) {
        const tp_group few = tp_remainder_packs(end);
        output.end = TP_WIDTH;
        for (tp_dim channel = first; channel < end; channel += few.packs * TP_WIDTH)
            tp_reduce_group(a, tp_moved_to(output, TP_C, channel), few, region);
    } else {
        for (int g = 0; g < TP_GROUP && first + g * TP_PACK_CHANNELS < end; g++)
            tp_reduce_group(a, tp_output_of(a, tp_moved(item, TP_C, g)), one, region);
    }
}

#include TP_ENTRY
