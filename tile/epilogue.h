/* The epilogue turns a finished state into an output: it calls op_finish, divides, applies the
 * job's ending, rounds once and stores the result with its index. A pass that is not the last of
 * its plan stores the state as it is. */
#pragma once
#include "tile/border_terms.h"
#include "tile/canonical.h"
#include "tile/exact.h"

/* Turns the sum of dy that the elements at `coord` have gathered into their gradient. It applies a
 * slope that depends on x alone, and gives 0 to an element that is masked or skipped as NaN. */
TP_FN tp_pack tp_gradient_at(const tp_args *a, tp_coord coord, tp_pack gathered) {
    tp_ints real = tp_load_mask(a, TP_OUTPUT_MASK, coord);
    if (tp_slopes_last(a) || tp_skips_nan(a)) {
        const tp_pack x = tp_load(a, TP_X, coord, tp_output_type(a));
        if (tp_skips_nan(a))
            real = real & ~tp_is_nan(x);
        /* An element that gathered nothing has no gradient, whatever it holds. */
        if (tp_has(a, TP_TAP_SLOPE))
            gathered =
                tp_select(tp_is_minus_zero(gathered), tp_splat(0), op_tap_slope(a, gathered, x));
        if (tp_has(a, TP_NORM))
            gathered = op_gradient_at(a, coord, gathered,
                                      tp_drops_taps(a) ? tp_select(real, x, tp_splat(0)) : x);
    }
    return tp_drops_taps(a) ? tp_select(real, gathered, tp_splat(0)) : gathered;
}

/* Returns the operation's result, before the divisor and the ending are applied. */
TP_FN tp_pack tp_finish(const tp_args *a, tp_coord coord, tp_state state) {
    if (TP_BACKWARD)
        return tp_gradient_at(a, tp_without_overread(coord), state.value);
    return tp_has(a, TP_NORM) ? op_finish_at(a, coord, state.value) : op_finish(a, tp_to_op(state));
}

/* Scales a result. Forward, it also shifts and clamps it. A blend then adds the old output. */
TP_FN tp_reals tp_apply_ending(const tp_args *a, tp_coord coord, tp_reals result) {
    if (tp_ending(a) == TP_NO_ENDING)
        return result;
    result = result * (tp_real)a->scale;
    if (!TP_BACKWARD)
        result = tp_bounded(result + (tp_real)a->shift, (tp_real)a->low, (tp_real)a->high);
    if (tp_ending(a) != TP_BLENDS)
        return result;
    return result + tp_load_reals(a, TP_OUTPUT, tp_without_overread(coord), tp_output_type(a)) *
                        (tp_real)a->blend;
}

/* Passes real results through a pack. Lanes of under four bytes never hold such results, and there
 * the conversion only lets the code compile. */
#if TP_LANE_BYTES >= 4
#define TP_SAME_BITS TP_BITS
#else
#define TP_SAME_BITS TP_CONVERT
#endif

/* Returns the state's own count if taps may be dropped, and else the window map's `taps`. */
TP_FN tp_reals tp_divisor_for(const tp_args *a, tp_state state, tp_reals taps) {
    return tp_counts(a) ? tp_as_divisor(TP_COUNT(state)) : taps;
}

/* Returns the results at `coord` as real numbers, before they are rounded to the output's type. */
TP_FN tp_reals tp_result_at(const tp_args *a, tp_coord coord, tp_state state, tp_reals taps) {
#if TP_INT64_LANES
    tp_reals result = tp_exact_as_reals(a, state, tp_divisor_for(a, state, taps));
#else
    const tp_pack value = tp_finish(a, coord, state);
    tp_reals result = TP_CONVERT(tp_reals, value);
    if (!TP_BACKWARD && tp_has(a, TP_DIVIDES))
        result = tp_divide_sum(a, value, tp_divisor_for(a, state, taps));
#endif
    if (tp_empty_is_nan(a))
        result = TP_SAME_BITS(tp_reals,
                              tp_select(tp_is_empty(a, state), TP_SAME_BITS(tp_pack, tp_nans()),
                                        TP_SAME_BITS(tp_pack, result)));
    return tp_apply_ending(a, coord, result);
}

TP_FN tp_pack tp_at_least(const tp_args *a, tp_pack bits, tp_pack bound) {
    return tp_value_of_key(a, tp_max(tp_ordered_key(a, bits), tp_ordered_key(a, bound)));
}

/* Lanes that hold ordered keys allow no ending but a clamp, whose bounds come as elements' bits. */
TP_FN tp_pack tp_clamped_bits(const tp_args *a, tp_pack bits) {
    const tp_pack low = tp_splat((tp_value)(tp_i64)a->low),
                  high = tp_splat((tp_value)(tp_i64)a->high);
    return tp_reversed(tp_at_least(a, tp_reversed(tp_at_least(a, bits, low)), tp_reversed(high)));
}

/* Whether the lanes are integers that hold the output's own bits, so that nothing is converted. */
#define tp_stores_lanes(a)                                                                         \
    (TP_ORDERED_TYPE != TP_NO_TYPE ||                                                              \
     (TP_INT64_LANES && tp_is_int64(tp_output_type(a)) && tp_only_clamps(a)))

/* Returns the results at `coord` in such lanes. */
TP_FN tp_pack tp_result_bits(const tp_args *a, tp_coord coord, tp_state state) {
#if TP_INT64_LANES
    return tp_exact_as_words(a, state, tp_divisor_for(a, state, tp_divisor_at(a, coord)));
#else
    const tp_pack bits = tp_in_range(tp_finish(a, coord, state), TP_ORDERED_TYPE);
    return tp_canonical_bits(tp_ending(a) ? tp_clamped_bits(a, bits) : bits, TP_ORDERED_TYPE);
#endif
}

/* ---- Rounding to bf16, which takes several instructions on most chips ---- */

/* Whether the key says that the windows along an axis do not overlap. */
#define TP_DISJOINT(axis)                                                                          \
    (TP_LENGTH_##axis != 0 && (TP_LENGTH_##axis - 1) * TP_DILATION_##axis < TP_STRIDE_##axis)

/* Returns whether a result is just one of its inputs, or 0. */
TP_FN int tp_needs_no_rounding(const tp_args *a) {
    const int has_one_window =
        tp_first_pass(a) && (TP_ONE_WINDOW || (TP_DISJOINT(D) && TP_DISJOINT(H) && TP_DISJOINT(W)));
    return tp_passes_on(a) ||
           (tp_scatters(a) && has_one_window && tp_has(a, TP_UNIT_SLOPE) && !tp_ending(a));
}

/* Returns whether rounding needs no test for NaN. Plain arithmetic on bf16 values sets no low bits
 * in a NaN, except on NVIDIA's chips, so rounding cannot carry out of one. */
TP_FN int tp_rounds_nan_safely(const tp_args *a) {
    const int is_plain = tp_has(a, TP_UNIT_SLOPE) && tp_rounding_type(a) == TP_NO_TYPE &&
                         !tp_ending(a) && !tp_has_border(a) && !tp_has_least_count(a);
#ifdef TP_KEEPS_NAN_BITS
    return is_plain && !tp_narrows_natively(TP_BF16);
#else
    return is_plain && TP_ON_CPU && TP_BACKWARD;
#endif
}

TP_FN int tp_has_bf16_shortcut(const tp_args *a) {
    return !(TP_GENERIC && TP_ON_CPU) && tp_input_type(a) == TP_BF16 &&
           tp_output_type(a) == TP_BF16 && (tp_needs_no_rounding(a) || tp_rounds_nan_safely(a));
}

/* Rounds by that shortcut, and leaves each bf16 in the top half of its word. */
TP_FN tp_u32s tp_round_to_bf16(const tp_args *a, tp_reals result) {
    const tp_u32s bits = TP_BITS(tp_u32s, TP_CONVERT(tp_f32s, result));
    return tp_needs_no_rounding(a) ? bits : tp_nudge(bits, 16);
}

/* Rounds results of up to four bytes to the output's type, for a caller that stores them itself. */
TP_FN tp_u32s tp_encode_result(const tp_args *a, tp_reals result) {
    if (tp_has_bf16_shortcut(a))
        return tp_round_to_bf16(a, result) >> (tp_u32)16;
    return tp_encode(result, tp_output_type(a));
}

/* ---- Storing ---- */

/* Gives the windows with too few taps the fill and no index. A saved tensor keeps its values. */
TP_FN tp_state tp_with_fill(const tp_args *a, tp_ints is_filled, tp_state output) {
    const tp_pack fill =
        tp_stores_lanes(a)
            ? tp_splat((tp_value)tp_to_word(a->fill, TP_INT64_LANES ? tp_output_type(a) : TP_I64))
            : TP_SAME_BITS(tp_pack, tp_canonical(TP_SPLAT(tp_reals, a->fill), tp_output_type(a)));
    if (tp_output_type(a) != TP_NO_TYPE)
        output.value = tp_select(is_filled, fill, output.value);
    if (tp_gives_indices(a))
        output.argmax = output.argmax | is_filled;
    return output;
}

/* Returns the results at `coord` in `value` and their indices in `argmax`, ready to be stored. */
TP_FN tp_state tp_epilogue(const tp_args *a, tp_coord coord, tp_state state) {
    tp_state output = state;
    if (tp_gives_indices(a))
        output.argmax = tp_index_of(a, coord, state.argmax);
    if (tp_output_type(a) == TP_NO_TYPE) { /* A pass for backward has no y. */
        if (tp_has(a, TP_NORM))
            output.value = op_finish_at(a, coord, state.value);
    } else if (tp_stores_lanes(a)) {
        output.value = tp_result_bits(a, coord, state);
    } else {
        /* Backward, `coord` is a position of x, which has no window to count. */
        const tp_reals taps = TP_BACKWARD ? TP_SPLAT(tp_reals, 1) : tp_divisor_at(a, coord);
        const tp_reals result = tp_result_at(a, coord, state, taps);
        output.value = TP_SAME_BITS(tp_pack, tp_canonical(result, tp_output_type(a)));
    }
    if (!TP_BACKWARD && tp_has_least_count(a))
        output = tp_with_fill(
            a, tp_is_filled(a, coord, tp_has(a, TP_MOMENTS) ? state.value : TP_COUNT(state)),
            output);
    return output;
}

/* Rounds the results to the output's type, and stores them. */
TP_FN void tp_store_result(const tp_args *a, tp_coord coord, tp_pack lanes) {
    const tp_reals result = TP_SAME_BITS(tp_reals, lanes);
    if (tp_stores_lanes(a))
        tp_write_lanes(a, TP_OUTPUT, coord, lanes);
    else if (tp_has_bf16_shortcut(a))
        tp_write16(a, TP_OUTPUT, coord, tp_top_halves(tp_round_to_bf16(a, result)));
    else
        tp_store(a, TP_OUTPUT, coord, tp_output_type(a), result);
}

/* Stores what tp_epilogue gave. A pass for backward stores only the indices, or a saved tensor. */
TP_FN void tp_store_output(const tp_args *a, tp_coord coord, tp_state output) {
    if (tp_gives_indices(a))
        tp_store_indices(a, coord, output.argmax);
    if (tp_output_type(a) != TP_NO_TYPE)
        tp_store_result(a, coord, output.value);
    else if (!tp_selects(a))
        tp_spill(a, coord, output);
}

/* A pipeline ends with this. The last pass stores results, and any other stores the state. */
TP_FN void tp_store_state(const tp_args *a, tp_coord coord, tp_state state) {
    if (tp_last_pass(a))
        tp_store_output(a, coord, tp_epilogue(a, coord, state));
    else
        tp_spill(a, coord, state);
}
