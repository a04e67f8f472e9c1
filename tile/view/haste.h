/* Merging in haste. Exact merges look out for NaN and for windows without a tap, which triples the
 * cost of a selection. A thread that has seen no NaN among its terms can do without. */
#pragma once
#include "tile/state.h"

typedef enum tp_manner {
    TP_HASTY,    /* no term is NaN, and taps come in order */
    TP_IN_ORDER, /* exact, for taps that come in order */
    TP_ANY_ORDER
} tp_manner;

/* A label needs a tap to begin from. Every window has a real one, but it may be dropped. Haste
 * would also lose track of whether a window is empty. */
TP_FN tp_manner tp_usual_manner(const tp_args *a) {
    const int needs_care = (tp_labelled(a) && tp_drops_taps(a)) || tp_empty_is_nan(a);
    return tp_selects(a) && !needs_care ? TP_HASTY : TP_IN_ORDER;
}

/* Not 0 if the usual manner would go wrong on one of these terms, or on those of another lane. */
TP_FN tp_u64 tp_spoils_haste(const tp_args *a, const tp_state *terms, int count) {
    tp_u64 spoils = 0;
#ifdef TP_NATIVE_MAX
    if (!tp_labelled(a))
        return 0;
#endif
    if (tp_usual_manner(a) != TP_HASTY || tp_skips_nan(a) ||
        (tp_is_integer(tp_source_type(a)) && tp_has(a, TP_RANKS_BITS)))
        return 0;
    TP_UNROLL
    for (int i = 0; i < count; i += 2)
        spoils |= tp_lanes_with_nan(terms[i].value[0], terms[i + (i + 1 < count)].value[0]);
    return spoils;
}

/* Makes a term padding if `is_padding`. In haste, padding that `leads` the taps is NaN, which
 * yields even to minus infinity. */
TP_FN tp_state tp_blanked(const tp_args *a, tp_manner manner, tp_state term, int is_padding,
                          int leads) {
    if (manner != TP_HASTY)
        return tp_keep(a, term, tp_splat_int(-!is_padding));
    if (is_padding)
        term.value = leads ? tp_splat(__builtin_nanf("")) : tp_lowest_rank();
    return term;
}

/* Value by value, since a compiler would fuse the fields of a plain copy into wider numbers. */
TP_FN tp_state tp_copy_of(tp_state state) {
    tp_state copy = tp_state_of(state.value, state.label);
    TP_EACH_VALUE(k) TP_VALUE(copy, k) = TP_VALUE(state, k);
    return copy;
}

TP_FN tp_state tp_settled(const tp_args *a, tp_state state) {
    int label = state.label[0];
    tp_state settled = tp_init(a);
    TP_EACH_VALUE(k) {
        float value = TP_VALUE(state, k)[0];
        tp_settle(value);
        TP_VALUE(settled, k) = tp_splat(value);
    }
    if (tp_labelled(a))
        tp_settle(label);
    settled.label = tp_splat_int(label);
    return settled;
}

TP_FN tp_state tp_join(const tp_args *a, tp_manner manner, tp_state state, tp_state later) {
    if (manner != TP_HASTY)
        return manner == TP_IN_ORDER ? tp_take(a, state, later) : tp_merge(a, state, later);
    if (tp_labelled(a))
        return tp_choose(later.value <= state.value, state, later);
#ifdef TP_NATIVE_MAX
    state.value = tp_max(state.value, later.value);
#else
    state.value[0] = tp_larger_number(state.value[0], later.value[0]);
#endif
    return state;
}

TP_FN tp_state tp_join_three(const tp_args *a, tp_manner manner, tp_state state, tp_state later,
                             tp_state last) {
#ifndef TP_NATIVE_MAX
    if (manner == TP_HASTY && !tp_labelled(a)) {
        state.value[0] = tp_largest_number(state.value[0], later.value[0], last.value[0]);
        return state;
    }
#endif
    return tp_join(a, manner, tp_join(a, manner, state, later), last);
}

TP_FN tp_state tp_join_all(const tp_args *a, tp_manner manner, const tp_state *terms, int count) {
    tp_state state = count ? terms[0] : tp_init(a);
    TP_UNROLL
    for (int i = 1; i < count; i += 2)
        state = i + 1 < count ? tp_join_three(a, manner, state, terms[i], terms[i + 1])
                              : tp_join(a, manner, state, terms[i]);
    return state;
}
