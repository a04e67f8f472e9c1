/* The shared memory between the two phases of `cross`. Its columns in the padding hold the
 * identity, so the phase along W has no edges to test. */
#pragma once
#include "tile/gpu/merge.h"

/* A window is short enough for a tap on one axis to fit a byte. This byte stands for none. */
enum { TP_NO_SHARED_TAP = -1 };

/* Forward, `tap` is the row of its window that a column selected. Backward, it is the column of its
 * window that a sum is for. */
typedef struct __attribute__((aligned(16))) tp_shared_tile {
    float value[TP_VALUES][TP_SHARED_ELEMENTS];
    tp_i8 tap[TP_INDEXING != TP_NO_INDICES ? TP_SHARED_ELEMENTS : 4];
    int rounds; /* see scatter.h */
} tp_shared_tile;

/* Fills the tile with the identity. A thread takes four neighbours, which make one wide store. A
 * barrier must follow. */
TP_FN void tp_clear_shared_tile(const tp_args *a, tp_shared_tile *shared) {
    TP_UNROLL
    for (int first = 0; first < TP_SHARED_ELEMENTS; first += 4 * TP_THREADS) {
        const int own = first + 4 * tp_thread();
        if (own >= TP_SHARED_ELEMENTS)
            continue;
        tp_state identity = tp_init(a);
        TP_UNROLL
        for (int offset = own; offset < own + 4; offset++) {
            TP_EACH_VALUE(k) shared->value[k][offset] = TP_VALUE(identity, k)[0];
            if (tp_indexing(a) != TP_NO_INDICES)
                shared->tap[offset] = tp_pads_by_value(a) ? 0 : TP_NO_SHARED_TAP;
        }
    }
}

/* The state's argmax must count rows, and not the taps of the whole window. */
TP_FN void tp_put_state(const tp_args *a, tp_shared_tile *shared, int offset, tp_state state) {
    const int tap = state.argmax[0];
    state = tp_materialized(a, tp_apply_nan_mask(a, state));
    TP_EACH_VALUE(k) shared->value[k][offset] = TP_VALUE(state, k)[0];
    if (tp_tracks_argmax(a))
        shared->tap[offset] = (tp_i8)(!tp_pads_by_value(a) && tap < 0 ? TP_NO_SHARED_TAP : tap);
}

/* Returns such a state as a term, whose argmax now counts the taps of the whole window. */
TP_FN tp_state tp_get_term(const tp_args *a, const tp_shared_tile *shared, int offset) {
    tp_state term = tp_state_of(tp_splat(0), tp_splat_int(0));
    TP_EACH_VALUE(k) TP_VALUE(term, k) = tp_splat(shared->value[k][offset]);
    if (!tp_tracks_argmax(a))
        return tp_with_nan_mask(a, term);
    const int tap = shared->tap[offset];
    term.argmax = tp_tap_index(a, TP_H, tap);
    return tp_padding_if(a, term, !tp_pads_by_value(a) && tap == TP_NO_SHARED_TAP);
}
