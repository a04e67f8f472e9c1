/* A group of GPU threads that shares a tile of outputs along one axis, TP_AXIS.
 *
 * A work item belongs to TP_GROUP_THREADS threads of a block, and each has TP_THREAD_TILE of its
 * outputs. A thread computes on neighbours along the axis, which rocPRIM calls the blocked
 * arrangement. But in a load or a store, neighbouring lanes must touch neighbours in memory:
 *
 * - If another axis is the contiguous one, neighbouring lanes belong to neighbouring groups. Loads
 *   and stores are then blocked too.
 * - If this one is (TP_STRIPED), neighbouring lanes belong to one group. They load and store in the
 *   striped arrangement, and a kernel transposes between the two through shared memory.
 *
 * Here are the threads of a group of three, with four outputs each:
 *
 *     offset in the tile    0 1 2 3 4 5 6 7 8 9 10 11
 *     blocked               0 0 0 0 1 1 1 1 2 2  2  2
 *     striped               0 1 2 0 1 2 0 1 2 0  1  2
 *
 * Offsets count taps, so the outputs of a tile lie a dilation apart. */
#pragma once
#include "tile/axis.h"
#include "tile/work_item.h"

enum {
    TP_GROUP_TILE = TP_GROUP_THREADS * TP_THREAD_TILE,
    TP_GROUPS_IN_BLOCK = TP_THREADS / TP_GROUP_THREADS,
    /* This is the distance in the block from one thread of a group to the next. */
    TP_THREAD_STRIDE = TP_STRIPED ? 1 : TP_GROUPS_IN_BLOCK
};

#define TP_EACH_IN_THREAD(i)                                                                       \
    TP_UNROLL                                                                                      \
    for (int i = 0; i < TP_THREAD_TILE; i++)

typedef struct tp_thread_group {
    tp_coord first; /* output of its tile */
    int has_work;
} tp_thread_group;

/* Finds the calling thread's group, where each work item has `outputs` outputs. A group past the
 * end of the grid must still reach every barrier, so it repeats the last work item and stores
 * nothing. */
TP_FN tp_thread_group tp_this_thread_group(const tp_args *a, tp_dim outputs) {
    const tp_u32 thread = (tp_u32)tp_thread();
    const tp_dim item =
        (tp_dim)(a->first_block + tp_block()) * TP_GROUPS_IN_BLOCK +
        (tp_dim)(TP_STRIPED ? thread / TP_GROUP_THREADS : thread % TP_GROUPS_IN_BLOCK);
    const tp_coord located = tp_locate(a, tp_min_dim(item, (tp_dim)a->items - 1));
    const tp_thread_group group = {tp_first_output_of(a, TP_AXIS, located, outputs),
                                   item < (tp_dim)a->items};
    return group;
}

/* The group stores only the outputs that lie before this position on the axis. */
TP_FN tp_dim tp_end_of_outputs(const tp_args *a, tp_thread_group group) {
    return group.has_work ? tp_output_extent(a, TP_AXIS) : 0;
}

TP_FN int tp_thread_in_group(void) {
    return (int)((tp_u32)tp_thread() / TP_THREAD_STRIDE % TP_GROUP_THREADS);
}

/* Returns the number in the block of a thread of the caller's group. */
TP_FN int tp_thread_in_block(int in_group) {
    return tp_thread() + (in_group - tp_thread_in_group()) * TP_THREAD_STRIDE;
}

/* These return the offset of the thread's element `i`, as it computes and as it loads or stores. */
TP_FN int tp_blocked_offset(int i) {
    return tp_thread_in_group() * TP_THREAD_TILE + i;
}

TP_FN int tp_coalesced_offset(int i) {
    return TP_STRIPED ? tp_thread_in_group() + i * TP_GROUP_THREADS : tp_blocked_offset(i);
}

/* Returns the coordinate of that offset in the tile that begins at `first`. It is written as a
 * constant distance from the thread's element 0, so that their addresses share the arithmetic. */
TP_FN tp_coord tp_coalesced_coord(const tp_args *a, tp_coord first, int i) {
    first = tp_moved_by_taps(a, first, TP_AXIS, tp_coalesced_offset(0));
    first.moved[TP_AXIS] = 0;
    return tp_moved_by_taps(a, first, TP_AXIS, i * (TP_STRIPED ? TP_GROUP_THREADS : 1));
}

/* Unlike tp_moved_to, this forgets the old position, whose address could overflow. */
TP_FN tp_coord tp_at_position(tp_coord coord, tp_dim position) {
    coord.at[TP_AXIS] = coord.moved[TP_AXIS] = position;
    return coord;
}

/* Tests 0 <= value < end with one comparison. */
TP_FN int tp_is_within(tp_dim value, tp_dim end) {
    return TP_WIDE ? (tp_u64)value < (tp_u64)end : (tp_u32)value < (tp_u32)end;
}
