/* The result of a window in 64-bit integer lanes. Those serve where a double would lose digits: for
 * i64 and u64 elements, and for very long sums of narrower integers. */
#pragma once
#include "tile/state.h"

/* Whether the ending leaves alone every result that it does not bound. */
#define tp_only_clamps(a)                                                                          \
    (!tp_ending(a) || (tp_ending(a) == TP_SCALES && (a)->scale == 1 && (a)->shift == 0))

#if TP_INT64_LANES

/* Before the divisor. */
TP_FN tp_int128 tp_exact_value(const tp_args *a, tp_state state) {
    if (tp_carries(a))
        return tp_sum_in(state);
    return tp_int128_of(TP_BACKWARD ? state.value : op_finish(a, state.value),
                        tp_input_type(a) != TP_U64 && !tp_has(a, TP_MAGNITUDE));
}

/* A max or a min of no tap comes out as an end of the input's range, which stands for infinity. */
TP_FN tp_ints tp_is_infinite(const tp_args *a, tp_state state) {
    return tp_selects(a) && !tp_has(a, TP_MAGNITUDE) ? tp_is_empty(a, state) : tp_splat_int(0);
}

/* For every output but an i64 or a u64 that is not scaled. A mean that is to be an integer is
 * rounded to one here, since as a double it might land on a false tie. */
TP_FN tp_reals tp_exact_as_reals(const tp_args *a, tp_state state, tp_reals divisor) {
    const tp_reals one = TP_SPLAT(tp_reals, 1);
    tp_int128 value = tp_exact_value(a, state);
    const int divides = tp_has(a, TP_DIVIDES);
    const int rounds_first = divides && tp_is_integer(tp_output_type(a)) && tp_only_clamps(a);
    if (rounds_first)
        value = tp_int128_divide(value, divisor);
    tp_reals result = tp_int128_divide_to_reals(value, divides && !rounds_first ? divisor : one);
    const tp_ints is_infinite = tp_is_infinite(a, state);
    TP_EACH_LANE(lane) {
        if (is_infinite[lane])
            result[lane] = (result[lane] > 0 ? 1e300 : -1e300) * 1e300;
    }
    return result;
}

TP_FN tp_pack tp_clamped_words(const tp_args *a, tp_pack words) {
    const int type = tp_output_type(a);
    /* With its top bit flipped, a u64 compares as a signed integer does. */
    const tp_value flip = (tp_value)(type == TP_U64 ? TP_SIGN_BIT : 0);
    const tp_pack low = tp_splat((tp_value)tp_to_word(a->low, type) ^ flip);
    const tp_pack high = tp_splat((tp_value)tp_to_word(a->high, type) ^ flip);
    words = words ^ flip;
    return tp_select(words < low, low, tp_select(words > high, high, words)) ^ flip;
}

/* The bits of i64 or u64 outputs, whose ending is at most a clamp. */
TP_FN tp_pack tp_exact_as_words(const tp_args *a, tp_state state, tp_reals divisor) {
    tp_int128 value = tp_exact_value(a, state);
    if (tp_has(a, TP_DIVIDES))
        value = tp_int128_divide(value, divisor);
    const tp_ints is_positive = (value.high == (tp_value)0) & (value.low != (tp_value)0);
    value.high = tp_select(tp_is_infinite(a, state),
                           tp_select(is_positive, tp_splat(2), tp_splat(-2)), value.high);
    tp_pack words = tp_int128_saturate(value, tp_output_type(a));
    if (tp_ending(a))
        words = tp_clamped_words(a, words);
    /* NaN passes through a clamp, and becomes the integer 0. */
    return tp_empty_is_nan(a) ? tp_select(tp_is_empty(a, state), tp_splat(0), words) : words;
}

#endif
