/* span's inner loop, which merges the inputs of one row into the states of a group.
 *
 * Each merge must wait for the one before it, and a small group has too little else to do
 * meanwhile. So on a long row each of its packs has TP_CHAINS independent states, which take the
 * inputs in turn and are merged at the end:
 *
 *     input     0 1 2 3 4 5 6 7 8 9
 *     chain     0 1 2 3 0 1 2 3 . .      The remainder is merged one by one. */
#pragma once
#include "tile/group.h"

/* Merges the whole packs from `w` up to `end` of the row (d, h) into `states`. */
TP_FN void tp_merge_packs(const tp_args *a, tp_coord output, tp_group group, tp_region region,
                          tp_dim d, tp_dim h, tp_dim w, tp_dim end, tp_state *states) {
    if (TP_CHAINS > 1 && w + 2 * TP_CHAINS <= end) {
        tp_state chains[TP_CHAINS][TP_GROUP];
        TP_UNROLL
        for (int i = 0; i < TP_CHAINS; i++) {
            TP_EACH_PACK(g, group) chains[i][g] = i ? tp_init(a) : states[g];
        }
        for (; w + TP_CHAINS <= end; w += TP_CHAINS) {
            TP_UNROLL
            for (int i = 0; i < TP_CHAINS; i++) {
                TP_EACH_PACK(g, group) {
                    chains[i][g] =
                        tp_merge_later(a, chains[i][g],
                                       tp_load_from_region(a, tp_pack_of(output, group, g), region,
                                                           d, h, w + i, 1));
                }
            }
        }
        TP_UNROLL
        for (int i = 0; i < TP_CHAINS; i++) {
            TP_EACH_PACK(g, group) {
                states[g] = i ? tp_merge(a, states[g], chains[i][g]) : chains[i][g];
            }
        }
    }
    for (; w < end; w++) {
        TP_EACH_PACK(g, group) {
            states[g] = tp_merge_later(
                a, states[g],
                tp_load_from_region(a, tp_pack_of(output, group, g), region, d, h, w, 1));
        }
    }
}
