/* Backward loads a bin's dy, and any given indices, as packs of the tile's channels. */
#pragma once

#include "pipeline/roi/tile.h"
#include "tile/index.h"

/* Channels that do not exist have a dy of 0. */
typedef struct tp_bin_gradients {
    tp_pack dy[TP_GROUP];
    tp_ints index[TP_GROUP];
} tp_bin_gradients;

TP_FN tp_coord tp_pack_of_bin(const tp_args *a, tp_coord bin, int i) {
    const tp_coord pack = tp_moved(bin, TP_C, i * TP_WIDTH);
    return TP_TAILS ? tp_with_tail(pack, (tp_dim)a->channels) : pack;
}

#if TP_Y_ALONG_W

/* Where dy has its channels first, a CPU would load a pack lane by lane. So it loads TP_WIDTH bins
 * that follow each other in memory from each plane, transposes them, and keeps them. */
typedef struct tp_kept_bins {
    tp_dim first; /* in row order */
    tp_bin_gradients at[TP_WIDTH];
} tp_kept_bins;

TP_FN void tp_forget_bins(tp_kept_bins *kept) {
    kept->first = -TP_WIDTH;
}

TP_FN void tp_keep_pack(const tp_args *a, tp_coord first, int i, tp_kept_bins *kept) {
    const int channels = tp_pack_of_bin(a, first, i).end;
    tp_coord plane = tp_moved(first, TP_C, i * TP_WIDTH);
    plane.transposed = 1;
    tp_pack packs[TP_WIDTH];
    TP_EACH_LANE(c)
    packs[c] = c < channels ? tp_load(a, TP_INPUT, tp_moved(plane, TP_C, c), tp_input_type(a))
                            : tp_splat(0);
    tp_transpose(packs);
    TP_EACH_LANE(bin) kept->at[bin].dy[i] = packs[bin];
    if (!tp_scatters(a))
        return;
    TP_EACH_LANE(c)
    packs[c] =
        c < channels ? TP_BITS(tp_pack, tp_load_indices(a, tp_moved(plane, TP_C, c))) : tp_splat(0);
    tp_transpose(packs);
    TP_EACH_LANE(bin) kept->at[bin].index[i] = TP_BITS(tp_ints, packs[bin]);
}

TP_FN const tp_bin_gradients *tp_gradients_of(const tp_args *a, tp_coord bin, tp_kept_bins *kept) {
    const tp_dim number = bin.at[TP_H] * tp_bins_on(a, TP_W) + bin.at[TP_W];
    if ((tp_u64)(number - kept->first) >= TP_WIDTH) {
        kept->first = tp_min_dim(number, tp_bins_on(a, TP_H) * tp_bins_on(a, TP_W) - TP_WIDTH);
        for (int i = 0; i < TP_GROUP; i++)
            tp_keep_pack(a, tp_coord_at(bin.at[TP_N], bin.at[TP_C], 0, 0, kept->first), i, kept);
    }
    return &kept->at[number - kept->first];
}

#else

typedef struct tp_kept_bins {
    tp_bin_gradients last;
} tp_kept_bins;

TP_FN void tp_forget_bins(tp_kept_bins *kept) {
    (void)kept;
}

TP_FN void tp_load_pack(const tp_args *a, tp_coord pack, int i, tp_bin_gradients *bin) {
    bin->dy[i] = pack.end ? tp_load(a, TP_INPUT, pack, tp_input_type(a)) : tp_splat(0);
    if (tp_scatters(a) && pack.end)
        bin->index[i] = tp_load_indices(a, pack);
}

TP_FN const tp_bin_gradients *tp_gradients_of(const tp_args *a, tp_coord bin, tp_kept_bins *kept) {
    const tp_interval whole = {0, tp_whole_packs(a, bin)};
    TP_EACH_PLACE(i, whole, TP_GROUP)
    tp_load_pack(a, tp_moved(bin, TP_C, i * TP_WIDTH), i, &kept->last);
    for (int i = whole.end; TP_TAILS && i < TP_GROUP; i++)
        tp_load_pack(a, tp_pack_of_bin(a, bin, i), i, &kept->last);
    return &kept->last;
}

#endif
