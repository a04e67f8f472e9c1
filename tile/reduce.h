/* Merging the states of a block's threads along N. Every thread of the block must take part. */
#pragma once
#include "tile/state.h"

TP_FN tp_pack tp_shuffle_pack(tp_pack pack, int distance) {
    enum { TP_WORDS = (sizeof(tp_pack) + 3) / 4 };
    tp_u32 words[TP_WORDS] = {0};
    tp_copy_bytes(words, &pack, sizeof pack);
    TP_UNROLL
    for (int word = 0; word < TP_WORDS; word++)
        words[word] = tp_shuffle_xor(words[word], distance);
    tp_copy_bytes(&pack, words, sizeof pack);
    return pack;
}

/* The first of each TP_LANES_N lanes gets their merged state. */
TP_FN tp_state tp_reduce_lanes(const tp_args *a, tp_state state) {
#if defined(TP_NATIVE_LANE_REDUCE) && TP_LANES_N > 1
    return TP_NATIVE_LANE_REDUCE(a, state, TP_LANES_N);
#else
    TP_UNROLL
    for (int distance = 1; distance < TP_LANES_N; distance *= 2) {
        tp_state other;
        TP_MOVE_STATE(a, other, state, tp_shuffle_pack, distance);
        state = tp_merge(a, state, other);
    }
    return state;
#endif
}

enum { TP_WAVE_SLOTS = (TP_WAVES_N > 1 ? TP_WAVES_N - 1 : 1) * TP_WAVES_M * TP_LANES_M };

typedef struct tp_wave_states {
    tp_pack value[TP_VALUES][TP_WAVE_SLOTS];
    tp_ints
        label[(TP_INDEXING != TP_NO_INDICES && !TP_BACKWARD) || TP_REPLACES ? TP_WAVE_SLOTS : 1];
} tp_wave_states;

/* Wave 0 on N gets the merged state of each row, in the lane that `leads` it. */
TP_FN tp_state tp_reduce_waves(const tp_args *a, tp_state state, int row, int wave, int leads) {
    enum { TP_ROWS = TP_WAVES_M * TP_LANES_M };
    TP_SHARED(tp_wave_states, shared);
    if (leads && wave > 0) {
        TP_EACH_VALUE(k) shared->value[k][(wave - 1) * TP_ROWS + row] = TP_VALUE(state, k);
        if (tp_labelled(a))
            shared->label[(wave - 1) * TP_ROWS + row] = state.label;
    }
    tp_barrier();
    if (leads && wave == 0) {
        tp_mark("join waves");
        for (int slot = row; slot < TP_WAVE_SLOTS; slot += TP_ROWS) {
            tp_state other = state;
            TP_EACH_VALUE(k) TP_VALUE(other, k) = shared->value[k][slot];
            if (tp_labelled(a))
                other.label = shared->label[slot];
            state = tp_merge(a, state, other);
        }
    }
    return state;
}
