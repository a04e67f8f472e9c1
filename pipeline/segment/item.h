/* What a work item of segment covers: one tile along W, in a group of packs of channels.
 *
 * Where the lanes of a pack lie along W, a GPU gives the item TP_ITEM_THREADS neighbouring threads,
 * which take the packs in turn so that their accesses coalesce. */
#pragma once
#include "tile/group.h"

typedef struct tp_item {
    tp_coord output; /* the first pack of the group; its place along W is not set */
    tp_group group;
    tp_dim tile;
    int thread; /* among those of the item */
} tp_item;

/* A CPU's group has many channels, so that it reads x in order. The states of a small group stay in
 * registers, and those of a large one in the first-level cache. */
#if TP_GROUP <= 8
#define TP_EACH_IN_GROUP(g)                                                                        \
    TP_UNROLL                                                                                      \
    for (int g = 0; g < TP_GROUP; g++)
#else
#define TP_EACH_IN_GROUP(g) for (int g = 0; g < TP_GROUP; g++)
#endif

enum { TP_POSITIONS_IN_PACK = TP_LANES_IN_WINDOW ? TP_WIDTH : 1 };

TP_FN tp_item tp_item_at(const tp_args *a, tp_coord place, int thread) {
    const tp_dim tile = place.at[TP_W];
    place.at[TP_W] = 0;
    place.at[TP_C] *= TP_GROUP;
    const tp_group group = {TP_GROUP, TP_GROUP > 1, (tp_dim)a->channels - TP_WIDTH, TP_WIDTH};
    const tp_item item = {TP_LANE_AXIS == TP_C ? tp_output_of(a, place) : tp_single(place), group,
                          tile, thread};
    return item;
}

/* The coordinate of pack `g` of the group, at one place along W of any operand. */
TP_FN tp_coord tp_coord_in(tp_item item, int g, tp_dim place) {
    item.output.at[TP_W] = place;
    return tp_pack_of(item.output, item.group, g);
}

TP_FN tp_region tp_region_along(tp_range inputs) {
    const tp_range only = {0, 1, 1, 0, 1};
    const tp_region region = {only, only, inputs};
    return region;
}
