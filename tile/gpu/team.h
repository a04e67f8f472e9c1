/* A GPU's view along one axis of a window of any length.
 *
 * A work item belongs to a team of TP_TEAM threads. Each member works on a run of TP_RUN places,
 * which follow each other a dilation apart. A wave's lanes must touch neighbours in memory:
 *
 * - If another axis is the contiguous one, neighbouring lanes are the same member of neighbouring
 *   teams, and each moves its own run.
 * - If this one is, they are the members of one team, and move its places in turns. Shared memory
 *   transposes between the two orders (TP_TRANSPOSES). With three members and runs of four:
 *
 *       place      0 1 2 3 4 5 6 7 8 9 10 11
 *       worked by  0 0 0 0 1 1 1 1 2 2  2  2
 *       moved by   0 1 2 0 1 2 0 1 2 0  1  2
 */
#pragma once
#include "tile/axis.h"
#include "tile/work_item.h"

enum {
    TP_TEAMS = TP_THREADS / TP_TEAM,               /* in a block */
    TP_MEMBER_STEP = TP_TRANSPOSES ? 1 : TP_TEAMS, /* threads from one member to the next */
    TP_MOVED_STEP =
        TP_TRANSPOSES ? TP_TEAM : 1 /* places from one that a thread moves to the next */
};

#define TP_EACH_IN_RUN(i)                                                                          \
    TP_UNROLL                                                                                      \
    for (int i = 0; i < TP_RUN; i++)

TP_FN int tp_team_member(void) {
    return (int)((tp_u32)tp_thread() / TP_MEMBER_STEP % TP_TEAM);
}

/* The thread that is another member of this one's team. */
TP_FN int tp_teammate(int member) {
    return tp_thread() + (member - tp_team_member()) * TP_MEMBER_STEP;
}

/* The place that a thread works on as number `i` of its run, and the one that it moves. */
TP_FN int tp_worked_place(int i) {
    return tp_team_member() * TP_RUN + i;
}

TP_FN int tp_moved_place(int i) {
    return (TP_TRANSPOSES ? tp_team_member() : tp_worked_place(0)) + i * TP_MOVED_STEP;
}

/* The coordinate of that place, as a constant distance from the thread's first, so that the
 * addresses of a run share their work. `first` is the team's place 0. */
TP_FN tp_coord tp_moved_coord(const tp_args *a, tp_coord first, int i) {
    first = tp_moved_by_taps(a, first, TP_TEAM_AXIS, tp_moved_place(0));
    first.moved[TP_TEAM_AXIS] = 0;
    return tp_moved_by_taps(a, first, TP_TEAM_AXIS, i * TP_MOVED_STEP);
}

/* A team past the grid's end repeats the last work item, since it must reach every barrier. It
 * stores nothing. */
typedef struct tp_team {
    tp_coord first; /* its place 0 */
    int stores;
} tp_team;

/* Each work item has `places` places. */
TP_FN tp_team tp_team_of(const tp_args *a, tp_dim places) {
    const tp_u32 thread = (tp_u32)tp_thread();
    const tp_dim item = (tp_dim)(a->first_block + tp_block()) * TP_TEAMS +
                        (tp_dim)(TP_TRANSPOSES ? thread / TP_TEAM : thread % TP_TEAMS);
    const tp_coord located = tp_locate(a, tp_least(item, (tp_dim)a->items - 1));
    const tp_team team = {tp_start_of_run(a, TP_TEAM_AXIS, located, places),
                          item < (tp_dim)a->items};
    return team;
}

/* Unlike tp_moved_to, this forgets where the coordinate was, which may be far outside the operand.
 */
TP_FN tp_coord tp_placed(tp_coord coord, tp_dim position) {
    coord.at[TP_TEAM_AXIS] = coord.moved[TP_TEAM_AXIS] = position;
    return coord;
}

/* Whether 0 <= value < end, in one comparison. */
TP_FN int tp_is_within(tp_dim value, tp_dim end) {
    return TP_WIDE ? (tp_u64)value < (tp_u64)end : (tp_u32)value < (tp_u32)end;
}
