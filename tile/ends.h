/* The two ends of every pipeline: a source becomes a term, and a state becomes the destination.
 * Forward, backward, masks, endings and the passes of a plan differ here, and not in the loops
 * between. */
#pragma once
#include "tile/divisor.h"
#include "tile/exact.h"
#include "tile/index.h"

/* ---- A source becomes a term ---- */

TP_FN tp_pack tp_load_source(const tp_args *a, tp_spot spot) {
    if (TP_RANKED_TYPE != TP_NO_TYPE)
        return tp_read_lanes(a, TP_SOURCE, spot);
    return tp_load(a, TP_SOURCE, spot, tp_source_type(a));
}

/* Only the count is of use in the memo of an operation that counts. */
TP_FN tp_reals tp_count_in_memo(const tp_args *a, tp_spot spot) {
    return tp_as_divisor(tp_read_lanes(a, TP_MEMO, tp_of_value(spot, TP_COUNT_PLACE)));
}

/* `term` comes as the sources lie in memory, with the indices of routed ones. */
TP_FN tp_state tp_term_from(const tp_args *a, tp_spot spot, tp_state term) {
    if (!TP_BACKWARD)
        return tp_lift(a, term.value, tp_load_mask(a, TP_SOURCE_MASK, spot));
    if (tp_has(a, TP_NORM))
        term.value = op_window_slope(a, term.value, tp_read_lanes(a, TP_MEMO, spot));
    else if (tp_has(a, TP_DIVIDES))
        term.value = TP_CONVERT(
            tp_pack, tp_divided(a, term.value,
                                tp_counts(a) ? tp_count_in_memo(a, spot) : tp_divisor_at(a, spot)));
    term.value = tp_rounded(a, term.value);
    if (tp_slopes_last(a))
        term.value = term.value + 0; /* never minus zero: see tp_init */
    return term;
}

TP_FN tp_state tp_load_term(const tp_args *a, tp_spot spot) {
    if (!tp_first_pass(a))
        return tp_spilled(a, spot);
    tp_state term = tp_state_of(tp_load_source(a, spot), tp_splat_int(0));
    if (tp_routed(a))
        term.label = tp_load_indices(a, spot);
    return tp_term_from(a, spot, term);
}

/* An operand that lies as the destinations do. Room to read was only ever found for sources. */
TP_FN tp_spot tp_exactly(tp_spot dest) {
    dest.roomy = 0;
    return dest;
}

/* The term of the window at `source` for the elements at `dest`, where op_slope needs both. */
TP_FN tp_state tp_sloped(const tp_args *a, tp_state term, tp_spot source, tp_spot dest) {
#if TP_BACKWARD && (TP_FACTS & TP_SLOPE)
    op_state window;
    TP_UNROLL
    for (int k = 0; k < TP_COUNT_PLACE; k++)
        ((tp_pack *)&window)[k] = tp_read_lanes(a, TP_MEMO, tp_of_value(source, k));
    term.value =
        term.value * op_slope(a, window, tp_load(a, TP_X, tp_exactly(dest), tp_dest_type(a)));
#endif
    return (void)a, (void)source, (void)dest, term;
}

/* The term as the destinations at `spot`, `step` apart, see it through the tap of this label. */
TP_FN tp_state tp_through_tap(const tp_args *a, tp_state term, tp_ints label, tp_spot spot,
                              tp_coord step) {
    if (!tp_routed(a))
        return tp_relabel(a, term, label);
    const tp_ints named = term.label == tp_own_index(a, spot, step, label);
    return tp_keep(a, tp_state_of(term.value, tp_splat_int(0)), named);
}

#ifdef TP_NATIVE_ADD_WHERE_EQUAL
#define TP_ADDS_UNDER_MASK 1
#else
#define TP_ADDS_UNDER_MASK 0
#endif

/* Adds a routed term in the lanes where it is addressed to `own`. */
TP_FN tp_pack tp_add_if_named(const tp_args *a, tp_pack sum, tp_state term, tp_ints own) {
#if TP_ADDS_UNDER_MASK
    TP_NATIVE_ADD_WHERE_EQUAL(sum, term.value, term.label, own);
    return tp_rounded(a, sum);
#else
    return tp_added(a, sum, tp_select(term.label == own, term.value, tp_init(a).value));
#endif
}

/* In backward, a sum with one more term as tp_through_tap gives it, which is an earlier window's.
 */
TP_FN tp_state tp_gather(const tp_args *a, tp_state sum, tp_state term, tp_ints label, tp_spot spot,
                         tp_coord step) {
    if (TP_ADDS_UNDER_MASK && tp_routed(a) && !tp_replaces(a)) {
        sum.value = tp_add_if_named(a, sum.value, term, tp_own_index(a, spot, step, label));
        return sum;
    }
    return tp_merge(a, tp_through_tap(a, term, label, spot, step), sum);
}

/* ---- A state becomes the destination ---- */

TP_FN tp_pack tp_gradient_at(const tp_args *a, tp_spot spot, tp_pack gathered) {
    tp_ints real = tp_load_mask(a, TP_DEST_MASK, spot);
    if (tp_slopes_last(a) || tp_skips_nan(a)) {
        const tp_pack x = tp_load(a, TP_X, spot, tp_dest_type(a));
        if (tp_skips_nan(a))
            real = real & ~tp_is_nan(x);
        /* An element that gathered nothing has no gradient, whatever it holds. */
        if (tp_has(a, TP_TAP_SLOPE))
            gathered =
                tp_select(tp_is_minus_zero(gathered), tp_splat(0), op_tap_slope(a, gathered, x));
        if (tp_has(a, TP_NORM))
            gathered = op_gradient_at(a, spot, gathered,
                                      tp_drops_taps(a) ? tp_select(real, x, tp_splat(0)) : x);
    }
    return tp_drops_taps(a) ? tp_select(real, gathered, tp_splat(0)) : gathered;
}

/* Before the divisor and the ending. */
TP_FN tp_pack tp_finished(const tp_args *a, tp_spot spot, tp_state state) {
    if (TP_BACKWARD)
        return tp_gradient_at(a, tp_exactly(spot), state.value);
    return tp_has(a, TP_NORM) ? op_finish_at(a, spot, state.value) : op_finish(a, tp_to_op(state));
}

TP_FN tp_reals tp_ended(const tp_args *a, tp_spot spot, tp_reals result) {
    if (tp_ending(a) == TP_NO_ENDING)
        return result;
    result = result * (tp_real)a->scale;
    if (!TP_BACKWARD)
        result = tp_bounded(result + (tp_real)a->shift, (tp_real)a->low, (tp_real)a->high);
    if (tp_ending(a) != TP_BLENDS)
        return result;
    return result +
           tp_load_reals(a, TP_DEST, tp_exactly(spot), tp_dest_type(a)) * (tp_real)a->blend;
}

/* Where the results are reals, they are as wide as the lanes. */
#if TP_LANE_BYTES >= 4
#define TP_SAME_BITS TP_BITS
#else
#define TP_SAME_BITS TP_CONVERT
#endif

/* `taps` is what the geometry counts. */
TP_FN tp_reals tp_divisor_for(const tp_args *a, tp_state state, tp_reals taps) {
    return tp_counts(a) ? tp_as_divisor(TP_COUNT(state)) : taps;
}

/* The destinations at `spot`, before they are rounded. */
TP_FN tp_reals tp_result_at(const tp_args *a, tp_spot spot, tp_state state, tp_reals taps) {
#if TP_INT64_LANES
    tp_reals result = tp_exact_as_reals(a, state, tp_divisor_for(a, state, taps));
#else
    const tp_pack value = tp_finished(a, spot, state);
    tp_reals result = TP_CONVERT(tp_reals, value);
    if (!TP_BACKWARD && tp_has(a, TP_DIVIDES))
        result = tp_divided(a, value, tp_divisor_for(a, state, taps));
#endif
    if (tp_empty_is_nan(a))
        result = TP_SAME_BITS(tp_reals,
                              tp_select(tp_is_empty(a, state), TP_SAME_BITS(tp_pack, tp_nans()),
                                        TP_SAME_BITS(tp_pack, result)));
    return tp_ended(a, spot, result);
}

TP_FN tp_pack tp_at_least(const tp_args *a, tp_pack bits, tp_pack bound) {
    return tp_value_of_rank(a, tp_max(tp_rank_of(a, bits), tp_rank_of(a, bound)));
}

/* The only ending of ranked lanes is a clamp, whose bounds come as the bits of elements. */
TP_FN tp_pack tp_clamped_bits(const tp_args *a, tp_pack bits) {
    const tp_pack low = tp_splat((tp_value)(tp_i64)a->low),
                  high = tp_splat((tp_value)(tp_i64)a->high);
    return tp_reversed(tp_at_least(a, tp_reversed(tp_at_least(a, bits, low)), tp_reversed(high)));
}

/* Whether integer lanes hold the very bits of the destination. */
#define tp_stores_lanes(a)                                                                         \
    (TP_RANKED_TYPE != TP_NO_TYPE ||                                                               \
     (TP_INT64_LANES && tp_is_int64(tp_dest_type(a)) && tp_only_clamps(a)))

TP_FN tp_pack tp_result_bits(const tp_args *a, tp_spot spot, tp_state state) {
#if TP_INT64_LANES
    return tp_exact_as_words(a, state, tp_divisor_for(a, state, tp_divisor_at(a, spot)));
#else
    const tp_pack bits = tp_in_range(tp_finished(a, spot, state), TP_RANKED_TYPE);
    return tp_ending(a) ? tp_clamped_bits(a, bits) : bits;
#endif
}

#define TP_TILES(axis)                                                                             \
    (TP_LENGTH_##axis != 0 && TP_LENGTH_##axis * TP_DILATION_##axis <= TP_STRIDE_##axis)

/* Whether a result is just one of its sources, or 0. */
TP_FN int tp_needs_no_rounding(const tp_args *a) {
    const int has_one_window = TP_ONE_WINDOW || (TP_TILES(D) && TP_TILES(H) && TP_TILES(W));
    return tp_passes_on(a) || (TP_ON_CPU && tp_routed(a) && has_one_window &&
                               tp_has(a, TP_UNIT_SLOPE) && !tp_ending(a));
}

/* The destinations at `spot` and their indices, which need only be stored. */
TP_FN tp_state tp_outcome_of(const tp_args *a, tp_spot spot, tp_state state) {
    tp_state outcome = state;
    if (tp_gives_indices(a))
        outcome.label = tp_index_of(a, spot, state.label);
    if (tp_dest_type(a) == TP_NO_TYPE) { /* backward needs only the indices, or a memo */
        if (tp_has(a, TP_NORM))
            outcome.value = op_finish_at(a, spot, state.value);
    } else if (tp_stores_lanes(a)) {
        outcome.value = tp_result_bits(a, spot, state);
    } else {
        outcome.value = TP_SAME_BITS(tp_pack, tp_result_at(a, spot, state, tp_divisor_at(a, spot)));
    }
    return outcome;
}

TP_FN void tp_store_result(const tp_args *a, tp_spot spot, tp_pack lanes) {
    const tp_reals result = TP_SAME_BITS(tp_reals, lanes);
    const tp_u32s bits = TP_BITS(tp_u32s, TP_CONVERT(tp_f32s, result));
    const int keeps_bf16 =
        !(TP_GENERIC && TP_ON_CPU) && tp_source_type(a) == TP_BF16 && tp_dest_type(a) == TP_BF16;
    if (tp_stores_lanes(a)) {
        tp_write_lanes(a, TP_DEST, spot, lanes);
    } else if (keeps_bf16 && tp_needs_no_rounding(a)) {
        tp_write16(a, TP_DEST, spot, tp_top_halves(bits));
    } else if (keeps_bf16 && TP_ON_CPU && TP_BACKWARD && tp_has(a, TP_UNIT_SLOPE)) {
        /* Arithmetic on bf16 sets no low bits in a NaN, so rounding cannot carry out of one. */
        tp_write16(a, TP_DEST, spot, tp_top_halves(tp_nudge(bits, 16)));
    } else {
        tp_store(a, TP_DEST, spot, tp_dest_type(a), result);
    }
}

TP_FN void tp_store_outcome(const tp_args *a, tp_spot spot, tp_state outcome) {
    if (tp_gives_indices(a))
        tp_store_indices(a, spot, outcome.label);
    if (tp_dest_type(a) != TP_NO_TYPE)
        tp_store_result(a, spot, outcome.value);
    else if (!tp_selects(a))
        tp_spill(a, spot, outcome);
}

TP_FN void tp_store_state(const tp_args *a, tp_spot spot, tp_state state) {
    if (tp_last_pass(a))
        tp_store_outcome(a, spot, tp_outcome_of(a, spot, state));
    else
        tp_spill(a, spot, state);
}
