/* A group is the packs, or planes, of neighbouring channels that one thread reduces side by side.
 * They share one region, and their merges do not wait for each other. */
#pragma once
#include "tile/region.h"

enum { TP_PACK_CHANNELS = TP_LANE_AXIS == TP_C ? TP_WIDTH : 1 };

typedef struct tp_group {
    int packs;           /* a constant in each call, so that loops over the group unroll */
    int overlaps_tail;   /* whether a pack that would start past `last_channel` starts there */
    tp_dim last_channel; /* of the start of a pack */
    tp_dim channel_step; /* from one pack to the next */
} tp_group;

#define TP_EACH_PACK(g, group)                                                                     \
    TP_UNROLL                                                                                      \
    for (int g = 0; g < (group).packs; g++)

/* Returns the coordinate of pack `g` of the group that starts at `output`. */
TP_FN tp_coord tp_pack_of(tp_coord output, tp_group group, int g) {
    const tp_dim distance = g * group.channel_step;
    return tp_moved(output, TP_C,
                    group.overlaps_tail ? tp_min_dim(distance, group.last_channel - output.at[TP_C])
                                        : distance);
}

TP_FN tp_group tp_neighbouring_packs(int packs) {
    const tp_group group = {packs, 0, 0, TP_PACK_CHANNELS};
    return group;
}

/* On a GPU the groups of a pixel are interleaved, so that neighbouring lanes move neighbouring
 * packs. A pack that would lie past the last channel repeats the last one. */
TP_FN tp_group tp_interleaved_packs(const tp_args *a) {
    const tp_group group = {TP_GROUP, 1, (tp_dim)a->channels - TP_PACK_CHANNELS,
                            (tp_dim)a->item_count[TP_C].value * TP_PACK_CHANNELS};
    return group;
}

/* A CPU takes channels that do not fill a group up to four packs at a time. The packs overlap where
 * they would run past the channel `end`. */
TP_FN tp_group tp_remainder_packs(tp_dim end) {
    const tp_group group = {TP_GROUP < 4 ? TP_GROUP : 4, 1, end - TP_WIDTH, TP_WIDTH};
    return group;
}
