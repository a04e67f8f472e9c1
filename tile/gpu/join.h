/* Joining the states of a tile, whose taps come in order. The cost never depends on the data.
 *
 * AMD's maximum takes three values at once, but drops NaN. So a selection without indices notes
 * which lanes of its wave have met one. That is a scalar register, and scalar instructions join it
 * beside the vector ones. */
#pragma once
#define TP_STATES_NOTE_NAN
#include "tile/epilogue.h"

/* Whether a maximum that drops NaN joins the states. That is all it takes where NaN is skipped.
 * Otherwise a chip with TP_NATIVE_MAX does better with that one, which passes NaN on. */
TP_FN int tp_joins_numbers(const tp_args *a) {
#ifdef TP_NATIVE_MAX
    if (!tp_skips_nan(a))
        return 0;
#endif
    return tp_selects(a) && !tp_tracks_argmax(a);
}

#define tp_notes_nan(a) (tp_joins_numbers(a) && !tp_skips_nan(a))

TP_FN tp_state tp_with_nan_noted(const tp_args *a, tp_state term) {
    if (tp_notes_nan(a))
        term.lanes_with_nan = tp_lanes_with_nan(term.value[0]);
    return term;
}

TP_FN tp_state tp_with_nan_restored(const tp_args *a, tp_state state) {
    if (tp_notes_nan(a))
        state.value[0] = tp_own_bit(state.lanes_with_nan) ? tp_nans()[0] : state.value[0];
    return state;
}

/* Whether a selection can treat padding as minus infinity. Padding then wins only a window of
 * nothing else, and tp_past_padding puts that right. Otherwise it must have the tap index of no
 * tap. */
TP_FN int tp_pads_by_value(const tp_args *a) {
    return tp_selects(a) && !(tp_tracks_argmax(a) && (tp_drops_taps(a) || TP_MAY_BE_EMPTY));
}

/* The state of padding, as the first tap of a window. */
TP_FN tp_state tp_padding(const tp_args *a) {
    return tp_pads_by_value(a) ? tp_state_of(tp_init(a).value, tp_splat_int(0)) : tp_init(a);
}

/* Makes a term padding if `is_padding`. It must hold its own NaN, and not just a note of one. */
TP_FN tp_state tp_blanked(const tp_args *a, tp_state term, int is_padding) {
    const tp_ints real = tp_splat_int(-!is_padding);
    if (tp_scatters(a))
        return tp_state_of(term.value, tp_select_int(real, term.argmax, tp_splat_int(TP_NO_TAP)));
    if (!tp_pads_by_value(a))
        return tp_keep(a, term, real);
    return tp_state_of(tp_select(real, term.value, tp_init(a).value), term.argmax);
}

/* `first` is the tap index of the window's first real tap. */
TP_FN tp_state tp_past_padding(const tp_args *a, tp_state state, tp_ints first) {
    if (tp_tracks_argmax(a) && tp_pads_by_value(a))
        state.argmax = tp_select_int(state.argmax < first, first, state.argmax);
    return state;
}

/* Value by value, since a compiler would fuse the fields of a plain copy into wider numbers. */
TP_FN tp_state tp_copy_of(tp_state state) {
    tp_state copy = tp_state_of(state.value, state.argmax);
    TP_EACH_VALUE(k) TP_VALUE(copy, k) = TP_VALUE(state, k);
    copy.lanes_with_nan = state.lanes_with_nan;
    return copy;
}

/* Has a state worked out here, and not behind the test of whether it is stored. */
TP_FN tp_state tp_materialized(const tp_args *a, tp_state state) {
    int argmax = state.argmax[0];
    tp_state settled = tp_init(a);
    TP_EACH_VALUE(k) {
        float value = TP_VALUE(state, k)[0];
        tp_materialize(value);
        TP_VALUE(settled, k) = tp_splat(value);
    }
    if (tp_tracks_argmax(a))
        tp_materialize(argmax);
    settled.argmax = tp_splat_int(argmax);
    return settled;
}

/* Tap indices that are not `in_order` are compared to choose a tie. */
TP_FN tp_state tp_join(const tp_args *a, int in_order, tp_state state, tp_state later) {
    if (!tp_joins_numbers(a))
        return in_order ? tp_take_after(a, state, later, tp_pads_by_value(a))
                        : tp_merge(a, state, later);
    state.value[0] = tp_larger_number(state.value[0], later.value[0]);
    state.lanes_with_nan |= later.lanes_with_nan;
    return state;
}

TP_FN tp_state tp_join_three(const tp_args *a, int in_order, tp_state state, tp_state later,
                             tp_state last) {
    if (!tp_joins_numbers(a))
        return tp_join(a, in_order, tp_join(a, in_order, state, later), last);
    state.value[0] = tp_largest_number(state.value[0], later.value[0], last.value[0]);
    state.lanes_with_nan |= later.lanes_with_nan | last.lanes_with_nan;
    return state;
}

TP_FN tp_state tp_join_all(const tp_args *a, int in_order, const tp_state *terms, int count) {
    tp_state state = count ? terms[0] : tp_init(a);
    TP_UNROLL
    for (int i = 1; i < count; i += 2)
        state = i + 1 < count ? tp_join_three(a, in_order, state, terms[i], terms[i + 1])
                              : tp_join(a, in_order, state, terms[i]);
    return state;
}
