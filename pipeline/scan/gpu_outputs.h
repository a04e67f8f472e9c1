/* How the windows of a GPU's scan reach its outputs, in the order of their memory. */
#pragma once
#include "pipeline/scan/gpu_positions.h"
#include "pipeline/scan/gpu_slots.h"

/* A team that only keeps the others company has no outputs. */
TP_FN tp_dim tp_outputs_of(const tp_args *a, tp_team team) {
    return team.stores ? tp_output_extent(a, TP_TEAM_AXIS) : 0;
}

/* Whether a thread has all its outputs, and their windows have all the taps that they count. */
TP_FN int tp_run_is_whole(const tp_args *a, tp_team team) {
    const tp_coord first = tp_moved_coord(a, team.first, 0),
                   last = tp_moved_coord(a, team.first, TP_RUN - 1);
    if (last.at[TP_TEAM_AXIS] >= tp_outputs_of(a, team))
        return 0;
    if (TP_BACKWARD || !TP_LAST_PASS || !tp_has(a, TP_DIVIDES))
        return 1;
    const tp_coord end =
        tp_moved_by_taps(a, tp_start_of_window(a, last), TP_TEAM_AXIS, (tp_dim)a->length - 1);
    return tp_is_interior(a, tp_start_of_window(a, first).at[TP_TEAM_AXIS], end.at[TP_TEAM_AXIS]);
}

/* Where each position has one output. A norm's store is too much code to have twice. */
TP_FN void tp_store_all(const tp_args *a, tp_slots *slots, tp_team team, tp_state *windows) {
    if (TP_TRANSPOSES)
        tp_transpose_to_move(a, slots, windows);
    if (!tp_has(a, TP_NORM) && tp_wave_agrees(tp_run_is_whole(a, team))) {
        tp_mark("store inside");
        const tp_coord first = TP_BACKWARD ? team.first : tp_with_whole_windows(a, team.first);
        TP_EACH_IN_RUN(i) tp_store_state(a, tp_moved_coord(a, first, i), windows[i]);
        return;
    }
    tp_mark("store at an edge");
    TP_EACH_IN_RUN(i) {
        const tp_coord output = tp_moved_coord(a, team.first, i);
        if (output.at[TP_TEAM_AXIS] >= tp_outputs_of(a, team))
            return;
        tp_store_state(a, output, windows[i]);
    }
}

/* Forward with a stride that divides a run across rows. The other windows are never worked out. */
TP_FN void tp_store_own(const tp_args *a, tp_team team, const tp_state *windows) {
    const tp_coord first = tp_in_y(tp_moved_coord(a, team.first, 0));
    TP_UNROLL
    for (int i = 0; i < TP_RUN / TP_SPACING; i++) {
        if (first.at[TP_TEAM_AXIS] + i >= tp_outputs_of(a, team))
            return;
        tp_store_state(a, tp_moved(first, TP_TEAM_AXIS, i), windows[i * TP_SPACING]);
    }
}

/* Forward with any stride. The members take turns at the positions that have an output. */
TP_FN void tp_store_some(const tp_args *a, tp_slots *slots, tp_team team, const tp_state *windows) {
    TP_EACH_IN_RUN(i) tp_put(a, slots, tp_slot_at(tp_worked_place(i)), windows[i]);
    tp_barrier();
    const int step = tp_dilated(a) ? 1 : TP_SPACING; /* a dilation leaves every place to be tried */
    const int skipped =
        (int)tp_remainder(team.first.at[TP_TEAM_AXIS] + step - 1, tp_constant(step));
    TP_ROLLED
    for (int place = step - 1 - skipped + tp_team_member() * step; place < TP_TEAM * TP_RUN;
         place += TP_TEAM * step) {
        tp_mark("store");
        const tp_coord position = tp_moved_by_taps(a, team.first, TP_TEAM_AXIS, place);
        const tp_coord output = tp_in_y(position);
        if (output.at[TP_TEAM_AXIS] >= tp_outputs_of(a, team))
            break;
        if (!tp_dilated(a) || tp_is_in_y(position))
            tp_store_state(a, output, tp_get(a, slots, tp_slot_at(place)));
    }
    tp_barrier();
}

/* Backward with a stride, where each position has TP_COPIES outputs. The first TP_LONGER_COPIES of
 * them lie under one more window, whose dy comes just before the others. */
TP_FN void tp_store_copies(const tp_args *a, tp_slots *slots, tp_team team, const tp_state *leading,
                           const tp_state *windows) {
    enum { TP_LONGER_SLOTS = TP_LONGER_COPIES ? TP_RUN * TP_THREADS : 0 };
    TP_EACH_IN_RUN(i) {
        const int place = tp_worked_place(i);
        tp_put(a, slots, tp_slot_at(place), windows[i]);
        if (TP_LONGER_COPIES) {
            const tp_state before =
                i ? leading[i - 1]
                  : tp_input_at(
                        a, tp_moved(tp_start_of_window(a, team.first), TP_TEAM_AXIS, place - 1), 0);
            tp_put(a, slots, TP_LONGER_SLOTS + tp_slot_at(place), tp_take(a, before, windows[i]));
        }
    }
    tp_barrier();
    const tp_factor copies = tp_constant(TP_COPIES);
    const tp_dim first = team.first.at[TP_TEAM_AXIS] * TP_COPIES -
                         tp_remainder(tp_pass_window(a, TP_TEAM_AXIS).before, copies);
    const tp_dim end = tp_least(TP_TEAM * TP_RUN * TP_COPIES, tp_outputs_of(a, team) - first);
    TP_ROLLED
    for (tp_dim i = tp_most(-first, 0) + tp_team_member(); i < end; i += TP_TEAM) {
        tp_mark("store");
        const int is_longer = tp_remainder(i, copies) < TP_LONGER_COPIES;
        const int slot = is_longer * TP_LONGER_SLOTS + tp_slot_at((int)tp_divide(i, copies));
        tp_store_state(a, tp_placed(team.first, first + i), tp_get(a, slots, slot));
    }
    tp_barrier();
}
