/* States in shared memory, through which the threads of a GPU's scan pass them to each other. */
#pragma once
#include "tile/gpu/team.h"

/* Each value of the states, and then their tap indices. */
typedef struct tp_slots {
    tp_pack pack[TP_VALUES + (TP_INDEXING != TP_NO_INDICES)][TP_SLOTS_EACH * TP_THREADS];
} tp_slots;

TP_FN void tp_put(const tp_args *a, tp_slots *slots, int slot, tp_state state) {
    TP_EACH_VALUE(k) slots->pack[k][slot] = TP_VALUE(state, k);
    if (tp_tracks_argmax(a))
        slots->pack[TP_VALUES * tp_tracks_argmax(a)][slot] = TP_BITS(tp_pack, state.argmax);
}

TP_FN tp_state tp_get(const tp_args *a, const tp_slots *slots, int slot) {
    tp_state state = tp_init(a);
    TP_EACH_VALUE(k) TP_VALUE(state, k) = slots->pack[k][slot];
    if (tp_tracks_argmax(a))
        state.argmax = TP_BITS(tp_ints, slots->pack[TP_VALUES * tp_tracks_argmax(a)][slot]);
    return state;
}

/* The slot for one of the team's places. */
TP_FN int tp_slot_at(int place) {
    return tp_teammate(0) * (TP_TRANSPOSES ? TP_RUN : 1) + place * TP_MEMBER_STEP;
}

TP_FN void tp_transpose_to_work(const tp_args *a, tp_slots *slots, tp_state *run) {
    TP_EACH_IN_RUN(i) tp_put(a, slots, tp_slot_at(tp_moved_place(i)), run[i]);
    tp_barrier();
    TP_EACH_IN_RUN(i) run[i] = tp_get(a, slots, tp_slot_at(tp_worked_place(i)));
    tp_barrier();
}

TP_FN void tp_transpose_to_move(const tp_args *a, tp_slots *slots, tp_state *run) {
    TP_EACH_IN_RUN(i) tp_put(a, slots, tp_slot_at(tp_worked_place(i)), run[i]);
    tp_barrier();
    TP_EACH_IN_RUN(i) run[i] = tp_get(a, slots, tp_slot_at(tp_moved_place(i)));
    tp_barrier();
}
