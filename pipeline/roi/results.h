/* Forward stores each bin's totals, which are packs of channels. */
#pragma once

#include "pipeline/roi/columns.h"
#include "tile/canonical.h"
#include "tile/shuffle.h"

TP_FN void tp_store_result(const tp_args *a, tp_coord output, tp_pack value, tp_ints index) {
    tp_store(a, TP_OUTPUT, output, tp_output_type(a), tp_canonical(value, tp_output_type(a)));
    if (tp_gives_indices(a))
        tp_store_indices(a, output, index);
}

#if TP_Y_ALONG_W

/* Where y has its channels first, a CPU would store a pack lane by lane. So it holds back up to
 * TP_WIDTH bins of a row, and transposes them into a pack of each plane. */
typedef struct tp_held_bins {
    tp_partial at[TP_GROUP][TP_WIDTH];
} tp_held_bins;

TP_FN void tp_store_held_bins(const tp_args *a, tp_coord first, int count, const tp_partial *bins) {
    tp_pack value[TP_WIDTH], index[TP_WIDTH];
    TP_EACH_LANE(w) value[w] = w < count ? bins[w].value : tp_splat(0);
    tp_transpose(value);
    TP_EACH_LANE(w)
    index[w] = tp_gives_indices(a) && w < count ? TP_BITS(tp_pack, bins[w].index) : tp_splat(0);
    tp_transpose(index);
    const int channels = first.end;
    first.transposed = 1;
    first.end = count;
    for (int c = 0; c < channels; c++)
        tp_store_result(a, tp_moved(first, TP_C, c), value[c], TP_BITS(tp_ints, index[c]));
}

TP_FN void tp_store_bin(const tp_args *a, tp_coord output, int packs, const tp_partial *totals,
                        tp_held_bins *held) {
    const int place = (int)(output.at[TP_W] & (TP_WIDTH - 1));
    TP_UNROLL
    for (int i = 0; i < packs; i++) {
        held->at[i][place].value = totals[i].value;
        if (tp_gives_indices(a))
            held->at[i][place].index = totals[i].index;
    }
    if (place + 1 < TP_WIDTH && output.at[TP_W] + 1 < tp_bins_on(a, TP_W))
        return;
    const tp_coord first = tp_moved(output, TP_W, -place);
    for (int i = 0; i < packs; i++)
        tp_store_held_bins(a, tp_moved(first, TP_C, i * TP_WIDTH), place + 1, held->at[i]);
}

#else

typedef struct tp_held_bins {
    int unused;
} tp_held_bins;

TP_FN void tp_store_bin(const tp_args *a, tp_coord output, int packs, const tp_partial *totals,
                        tp_held_bins *held) {
    (void)held;
    TP_UNROLL
    for (int i = 0; i < packs; i++)
        tp_store_result(a, tp_moved(output, TP_C, i * TP_WIDTH), totals[i].value, totals[i].index);
}

#endif
