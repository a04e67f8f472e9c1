/* The shared memory through which the threads of a GPU's scan pass states to each other. */
#pragma once
#include "tile/gpu/thread_group.h"

/* Each value of a state has an array of its own, and the argmax has the last. */
typedef struct tp_shared_states {
    tp_pack pack[TP_VALUES + (TP_INDEXING != TP_NO_INDICES)][TP_SHARED_A_THREAD * TP_THREADS];
} tp_shared_states;

TP_FN void tp_put(const tp_args *a, tp_shared_states *shared, int index, tp_state state) {
    TP_EACH_VALUE(k) shared->pack[k][index] = TP_VALUE(state, k);
    if (tp_tracks_argmax(a))
        shared->pack[TP_VALUES * tp_tracks_argmax(a)][index] = TP_BITS(tp_pack, state.argmax);
}

TP_FN tp_state tp_get(const tp_args *a, const tp_shared_states *shared, int index) {
    tp_state state = tp_init(a);
    TP_EACH_VALUE(k) TP_VALUE(state, k) = shared->pack[k][index];
    if (tp_tracks_argmax(a))
        state.argmax = TP_BITS(tp_ints, shared->pack[TP_VALUES * tp_tracks_argmax(a)][index]);
    return state;
}

/* Returns where an offset in the group's tile lies in shared memory. The groups of a block follow
 * each other if they are striped, and are otherwise interleaved, as their lanes are. */
TP_FN int tp_shared_index(int offset) {
    return tp_thread_in_block(0) * (TP_STRIPED ? TP_THREAD_TILE : 1) + offset * TP_THREAD_STRIDE;
}

/* These two change the arrangement of a tile in registers. Unless it is striped, they are the same.
 */
TP_FN void tp_coalesced_to_blocked(const tp_args *a, tp_shared_states *shared, tp_state *states) {
    if (!TP_STRIPED)
        return;
    TP_EACH_IN_THREAD(i) tp_put(a, shared, tp_shared_index(tp_coalesced_offset(i)), states[i]);
    tp_barrier();
    TP_EACH_IN_THREAD(i) states[i] = tp_get(a, shared, tp_shared_index(tp_blocked_offset(i)));
    tp_barrier();
}

TP_FN void tp_blocked_to_coalesced(const tp_args *a, tp_shared_states *shared, tp_state *states) {
    if (!TP_STRIPED)
        return;
    TP_EACH_IN_THREAD(i) tp_put(a, shared, tp_shared_index(tp_blocked_offset(i)), states[i]);
    tp_barrier();
    TP_EACH_IN_THREAD(i) states[i] = tp_get(a, shared, tp_shared_index(tp_coalesced_offset(i)));
    tp_barrier();
}
