/* The gradient of a selection, in registers. Registers cannot be indexed at run time, so a dy is
 * offered to every element of dx in its window, and counts as 0 for all but the one it names. */
#pragma once
#include "tile/gpu/merge.h"

/* What one dy adds to one element of dx. */
typedef struct tp_addend {
    int exists; /* a constant: whether the element is in the window of this dy at all */
    float value;
} tp_addend;

TP_FN tp_addend tp_addend_of(int exists, tp_state term, tp_u32 own_index) {
    const tp_addend addend = {exists, (tp_u32)term.argmax[0] == own_index ? term.value[0] : 0};
    return addend;
}

/* Adds each addend that exists to its sum. From gfx90a on, two additions are one instruction. */
TP_FN void tp_add_in_pairs(tp_state *sums, const tp_addend *addends, int count) {
    TP_UNROLL
    for (int i = 0; i < count; i += 2) {
        const int next = i + 1 < count ? i + 1 : i;
        const tp_pair old = {sums[i].value[0], sums[next].value[0]};
        const tp_pair more = {addends[i].value, addends[next].value}, both = old + more;
        const int first = addends[i].exists, second = addends[next].exists && next > i;
        sums[next].value[0] = first && second ? both[1] : second ? old[1] + more[1] : old[1];
        sums[i].value[0] = first && second ? both[0] : first ? old[0] + more[0] : old[0];
    }
}

/* A sum that will get an addend starts at minus zero. Adding to that changes no value, so the
 * compiler can leave the first addition out. */
TP_FN tp_state tp_empty_sum(int gets_addend) {
    return tp_state_of(gets_addend ? tp_negate(tp_splat(0)) : tp_splat(0), tp_splat_int(0));
}
