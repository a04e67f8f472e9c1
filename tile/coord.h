/* Coordinates of a pack in a tensor, and what becomes of the last pack of an axis. */
#pragma once
#include "tile/window_map.h"

/* Where a pack lies. Its lanes run along TP_LANE_AXIS, and those from `first` up to `end` exist.
 * The others, which lie past the axis, are its tail. */
typedef struct tp_coord {
    tp_dim at[TP_AXES];
    int first, end;
    int may_overread; /* lanes that do not exist may be read all the same */
    int single;       /* every lane stands for the one element at `at` */
    int transposed;   /* its lanes are neighbours in memory, along whichever axis that is */
    /* How much of `at` came from tp_moved. Offsets add that part last, so that a compiler sees
     * which part of an address a loop shares. */
    tp_dim moved[TP_AXES];
    int value;           /* which of a state's values, in the workspace */
    int has_column_taps; /* see tp_with_column_taps */
    tp_reals column_taps;
} tp_coord;

TP_FN tp_coord tp_coord_at(tp_dim n, tp_dim c, tp_dim d, tp_dim h, tp_dim w) {
    const tp_coord coord = {{n, c, d, h, w},      0, TP_WIDTH, 0, 0, 0, {0, 0, 0, 0, 0}, 0, 0,
                            TP_SPLAT(tp_reals, 1)};
    return coord;
}

TP_FN tp_coord tp_of_value(tp_coord coord, int value) {
    coord.value = value;
    return coord;
}

TP_FN tp_coord tp_moved(tp_coord coord, int axis, tp_dim distance) {
    coord.at[axis] += distance;
    coord.moved[axis] += distance;
    return coord;
}

TP_FN tp_coord tp_moved_to(tp_coord coord, int axis, tp_dim position) {
    return tp_moved(coord, axis, position - coord.at[axis]);
}

TP_FN tp_coord tp_single(tp_coord coord) {
    coord.first = 0;
    coord.end = 1;
    coord.single = 1;
    return coord;
}

/* Keeps the lanes that lie within an axis of this extent. */
TP_FN tp_coord tp_clipped(tp_coord coord, tp_dim extent) {
    coord.first = (int)tp_clamp(-coord.at[TP_LANE_AXIS], 0, TP_WIDTH);
    coord.end = (int)tp_clamp(extent - coord.at[TP_LANE_AXIS], 0, TP_WIDTH);
    return coord;
}

/* The same for a pack that begins within the axis. */
TP_FN tp_coord tp_with_tail(tp_coord coord, tp_dim extent) {
    coord.end = tp_clipped(coord, extent).end;
    return coord;
}

/* Where `length` elements from `start` would run past an axis, this moves them back to end with it.
 * They then overlap those before them, and writing some results twice is cheaper than writing part
 * of a pack. They move only by a multiple of `grain`. A blend would count twice, so the host
 * allows it no overlapped tail. */
TP_FN tp_dim tp_pack_start(tp_dim start, int length, int grain, tp_dim extent) {
    const int overlaps_tail = TP_OVERLAPS_TAIL && extent >= length && extent % grain == 0;
    return overlaps_tail ? tp_min_dim(start, extent - length) : start;
}

/* The pack of outputs that covers `place` and those after it on the lanes' axis. One that is
 * wider than the axis must have its tail already. */
TP_FN tp_coord tp_pack_at(const tp_args *a, tp_coord output, tp_dim place) {
    const tp_dim extent = tp_output_extent(a, TP_LANE_AXIS);
    output = tp_moved_to(output, TP_LANE_AXIS, tp_pack_start(place, TP_WIDTH, 1, extent));
    return TP_TAILS && !TP_OVERLAPS_TAIL ? tp_with_tail(output, extent) : output;
}

TP_FN int tp_is_whole(tp_coord coord) {
    return coord.end - coord.first == TP_WIDTH;
}
