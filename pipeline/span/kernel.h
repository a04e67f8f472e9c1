/* span: a thread loops over the region of its destinations. It runs anything, so it is also the
 * generic kernel. TP_GROUP packs or planes of neighbouring channels share the geometry and run side
 * by side, which hides the latency of each one's chain of merges. */
#pragma once
#include "tile/view/region.h"

#define TP_GROUP_STEP (TP_LANE_AXIS == TP_C ? TP_WIDTH : 1)

/* A lone sum's loop is one instruction long, and its speed would depend on where that lies. */
#if TP_ON_CPU && TP_GROUP == 1 && TP_LONG_SUM
#define TP_UNROLL_CHUNK _Pragma("GCC unroll 4")
#else
#define TP_UNROLL_CHUNK
#endif

TP_FN tp_spot tp_member(tp_spot dest, int g) {
    return tp_moved(dest, TP_C, g * TP_GROUP_STEP);
}

TP_FN void tp_reduce_group(const tp_args *a, tp_spot dest, tp_region region, int members) {
    const tp_coord whole =
        TP_FOLDS ? tp_divide(region.width.count, tp_constant(TP_WIDTH)) : region.width.count;
    tp_total total[TP_GROUP];
    TP_UNROLL
    for (int g = 0; g < members; g++)
        total[g] = tp_init_total(a);
    for (tp_coord d = 0; d < region.depth.count; d++) {
        for (tp_coord h = 0; h < region.height.count; h++) {
            for (tp_coord w = 0; w < whole;) {
                const tp_coord end = tp_long_sum(a) ? tp_least(w + TP_CHUNK, whole) : whole;
                tp_state part[TP_GROUP];
                TP_UNROLL
                for (int g = 0; g < members; g++) {
                    part[g] = tp_long_sum(a) ? tp_init(a) : total[g].state;
                }
                TP_UNROLL_CHUNK
                for (; w < end; w++) {
                    TP_UNROLL
                    for (int g = 0; g < members; g++) {
                        const tp_state term = tp_visit(a, tp_member(dest, g), region, d, h, w, 1);
                        part[g] = tp_take(a, part[g], term);
                    }
                }
                TP_UNROLL
                for (int g = 0; g < members; g++) {
                    if (tp_long_sum(a))
                        total[g] = tp_accumulate(a, total[g], part[g]);
                    else
                        total[g].state = part[g];
                }
            }
            if (TP_FOLDS && TP_TAILS && whole < tp_width_visits(region)) {
                TP_UNROLL
                for (int g = 0; g < members; g++) {
                    const tp_state term = tp_visit(a, tp_member(dest, g), region, d, h, whole, 0);
                    total[g] = tp_accumulate(a, total[g], term);
                }
            }
        }
    }
    TP_UNROLL
    for (int g = 0; g < members; g++) {
        if (TP_BACKWARD)
            tp_prefetch_dests(a, tp_member(dest, g), a->lookahead, 1);
        tp_store_state(a, tp_member(dest, g), tp_fold(a, total[g].state));
    }
}

TP_FN void tp_work(const tp_args *a, tp_spot unit) {
    unit.at[TP_C] *= TP_GROUP;
    const tp_coord left = (tp_coord)a->channels - unit.at[TP_C] * TP_GROUP_STEP;
    tp_spot dest = tp_dest_of(a, unit);
    const tp_region region = tp_region_of(a, dest);
    dest.roomy = TP_ON_CPU && TP_FOLDS;
    if ((TP_GROUP > 1 || dest.roomy) && left >= TP_GROUP * TP_GROUP_STEP &&
        (!dest.roomy || tp_region_has_room(a, tp_member(dest, TP_GROUP - 1), region))) {
        if (TP_LANE_AXIS == TP_C)
            dest.end = TP_WIDTH;
        tp_reduce_group(a, dest, region, TP_GROUP);
        return;
    }
    for (int g = 0; g < TP_GROUP && g * TP_GROUP_STEP < left; g++)
        tp_reduce_group(a, tp_dest_of(a, tp_moved(unit, TP_C, g)), region, 1);
}

#include TP_ENTRY
