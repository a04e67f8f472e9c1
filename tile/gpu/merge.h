/* Merging the states of a tile. These functions build on tile/state.h, and add two shortcuts for a
 * selection such as max. Neither branches, so the cost never depends on the data.
 *
 * The first is a NaN mask. AMD's v_max3 takes three values at once, but ignores NaN. So a state
 * carries a mask with a bit for each lane of the wave that has met a NaN. The mask is a scalar
 * register, and scalar instructions merge it while the vector ones run.
 *
 * The second is that padding is just minus infinity, and keeps the tap index of where it lies. */
#pragma once
#define TP_STATES_NOTE_NAN
#include "tile/epilogue.h"

/* ---- The NaN mask ---- */

/* Returns whether states are merged by the maximum that ignores NaN. If the job must pass NaN on, a
 * chip that has TP_NATIVE_MAX does better with that instruction. */
TP_FN int tp_max_ignores_nan(const tp_args *a) {
#ifdef TP_NATIVE_MAX
    if (!tp_skips_nan(a))
        return 0;
#endif
    return tp_selects(a) && !tp_tracks_argmax(a);
}

#define tp_has_nan_mask(a) (tp_max_ignores_nan(a) && !tp_skips_nan(a))

/* Every term goes through this before it is merged. */
TP_FN tp_state tp_with_nan_mask(const tp_args *a, tp_state term) {
    if (tp_has_nan_mask(a))
        term.lanes_with_nan = tp_lanes_with_nan(term.value[0]);
    return term;
}

/* Every result goes through this, which makes its value NaN if one of its terms was. */
TP_FN tp_state tp_apply_nan_mask(const tp_args *a, tp_state state) {
    if (tp_has_nan_mask(a))
        state.value[0] = tp_own_bit(state.lanes_with_nan) ? tp_nans()[0] : state.value[0];
    return state;
}

/* ---- Padding ---- */

/* Returns whether padding need only be minus infinity. It then wins only a window of nothing but
 * minus infinity, which tp_clamp_argmax corrects. Otherwise its argmax must be TP_NO_TAP. */
TP_FN int tp_pads_by_value(const tp_args *a) {
    return tp_selects(a) && !(tp_tracks_argmax(a) && (tp_drops_taps(a) || TP_MAY_BE_EMPTY));
}

/* Returns the state of padding that is the first tap of its window. */
TP_FN tp_state tp_padding(const tp_args *a) {
    return tp_pads_by_value(a) ? tp_state_of(tp_init(a).value, tp_splat_int(0)) : tp_init(a);
}

/* Makes a term the identity if `is_padding`. Any NaN must be in its value, not only in its mask. */
TP_FN tp_state tp_padding_if(const tp_args *a, tp_state term, int is_padding) {
    const tp_ints real = tp_splat_int(-!is_padding);
    if (tp_scatters(a))
        return tp_state_of(term.value, tp_select_int(real, term.argmax, tp_splat_int(TP_NO_TAP)));
    if (!tp_pads_by_value(a))
        return tp_mask_lanes(a, term, real);
    return tp_state_of(tp_select(real, term.value, tp_init(a).value), term.argmax);
}

/* Moves an argmax that names padding to `first`, the tap index of the window's first real tap. */
TP_FN tp_state tp_clamp_argmax(const tp_args *a, tp_state state, tp_ints first) {
    if (tp_tracks_argmax(a) && tp_pads_by_value(a))
        state.argmax = tp_select_int(state.argmax < first, first, state.argmax);
    return state;
}

/* ---- Keeping states in registers ---- */

/* Copies a state field by field. The compiler would fuse a plain copy into wider registers. */
TP_FN tp_state tp_copy_of(tp_state state) {
    tp_state copy = tp_state_of(state.value, state.argmax);
    TP_EACH_VALUE(k) TP_VALUE(copy, k) = TP_VALUE(state, k);
    copy.lanes_with_nan = state.lanes_with_nan;
    return copy;
}

/* Forces the compiler to compute a state here. It would otherwise move that work behind the test of
 * whether the state is stored, and keep all of its terms in registers until then. */
TP_FN tp_state tp_materialized(const tp_args *a, tp_state state) {
    int argmax = state.argmax[0];
    tp_state computed = tp_init(a);
    TP_EACH_VALUE(k) {
        float value = TP_VALUE(state, k)[0];
        tp_materialize(value);
        TP_VALUE(computed, k) = tp_splat(value);
    }
    if (tp_tracks_argmax(a))
        tp_materialize(argmax);
    computed.argmax = tp_splat_int(argmax);
    return computed;
}

/* ---- Merging ---- */

/* The first tap wins a tie. If states come in the order of their taps, that needs no comparison of
 * tap indices. */
enum { TP_ANY_ORDER, TP_IN_ORDER };

TP_FN tp_state tp_merge_two(const tp_args *a, int in_order, tp_state state, tp_state later) {
    if (!tp_max_ignores_nan(a))
        return in_order ? tp_merge_in_order(a, state, later, tp_pads_by_value(a))
                        : tp_merge(a, state, later);
    state.value[0] = tp_larger_number(state.value[0], later.value[0]);
    state.lanes_with_nan |= later.lanes_with_nan;
    return state;
}

TP_FN tp_state tp_merge_three(const tp_args *a, int in_order, tp_state state, tp_state later,
                              tp_state last) {
    if (!tp_max_ignores_nan(a))
        return tp_merge_two(a, in_order, tp_merge_two(a, in_order, state, later), last);
    state.value[0] = tp_largest_number(state.value[0], later.value[0], last.value[0]);
    state.lanes_with_nan |= later.lanes_with_nan | last.lanes_with_nan;
    return state;
}

TP_FN tp_state tp_merge_all(const tp_args *a, int in_order, const tp_state *terms, int count) {
    tp_state state = count ? terms[0] : tp_init(a);
    TP_UNROLL
    for (int i = 1; i < count; i += 2)
        state = i + 1 < count ? tp_merge_three(a, in_order, state, terms[i], terms[i + 1])
                              : tp_merge_two(a, in_order, state, terms[i]);
    return state;
}
