/* Selecting operations look for the highest rank, whatever they select.
 *
 * In float lanes the rank is x, -x or |x|. Where only the value is wanted and its type does not
 * change, lanes are integers as wide as the elements instead: nothing is converted, more lanes fit
 * a register, and an integer maximum is one instruction on every target. */
#pragma once

#include "tile/element.h"

#if TP_FLOAT_LANES

TP_FN tp_pack tp_lowest_rank(void) {
    return TP_CONVERT(tp_pack, TP_BITS(tp_f32s, tp_words(0x80000000u | TP_F32_INFINITY)));
}

TP_FN tp_ints tp_rank_is_nan(tp_pack rank) {
    return tp_is_nan(rank);
}

TP_FN tp_pack tp_rank_of(const tp_args *a, tp_pack value) {
    return tp_op(a) == TP_MIN ? tp_negate(value) : tp_op(a) == TP_ABSMAX ? tp_abs(value) : value;
}

TP_FN tp_pack tp_value_of_rank(const tp_args *a, tp_pack rank) {
    if (tp_op(a) == TP_ABSMAX)
        return tp_max(rank, tp_splat(0));
    return tp_op(a) == TP_MIN ? tp_negate(rank) : rank;
}

#else

#define TP_RANKS_FLOATS (TP_RANKED_TYPE == TP_F16 || TP_RANKED_TYPE == TP_BF16)
/* How many NaNs have each sign. */
#define TP_NANS ((tp_uint)(TP_RANKED_TYPE == TP_F16 ? 0x3ff : 0x7f))

#ifndef TP_BITS_ARE_RANKS
#define TP_BITS_ARE_RANKS 0
#endif

TP_FN tp_pack tp_lowest_rank(void) {
    return tp_splat((tp_value)(TP_BITS_ARE_RANKS ? (tp_uint)~TP_NANS : TP_SIGN_BIT));
}

TP_FN tp_ints tp_rank_is_nan(tp_pack rank) {
    if (!TP_RANKS_FLOATS)
        return tp_splat_int(0);
    if (TP_BITS_ARE_RANKS)
        return tp_abs(rank) > (tp_value)(TP_SIGN_BIT - 1 - TP_NANS);
    return rank > (tp_value)(TP_SIGN_BIT - 1 - 2 * TP_NANS);
}

/* Turns sign and magnitude into the order of integers, and back. */
TP_FN tp_uints tp_mirror_negatives(tp_pack bits) {
    const tp_uints negative = TP_BITS(tp_uints, bits >> (8 * TP_LANE_BYTES - 1));
    /* The same mask, in the form that takes each target the fewest instructions. */
    const tp_uints magnitude = TP_ON_CPU ? negative & (tp_uint)(TP_SIGN_BIT - 1) : negative >> 1;
    return TP_BITS(tp_uints, bits) ^ magnitude;
}

TP_FN tp_pack tp_integer_order(const tp_args *a, tp_pack bits) {
    bits = TP_RANKED_TYPE == TP_U8 ? tp_negate(bits) : bits;
    return tp_op(a) == TP_MIN ? ~bits : bits;
}

TP_FN tp_pack tp_rank_of(const tp_args *a, tp_pack bits) {
    if (!TP_RANKS_FLOATS)
        return tp_integer_order(a, bits);
    bits = tp_op(a) == TP_MIN ? tp_negate(bits) : tp_op(a) == TP_ABSMAX ? tp_abs(bits) : bits;
    if (TP_BITS_ARE_RANKS)
        return bits;
    /* Minus infinity becomes the lowest integer, and negative NaNs wrap round to the top. */
    return TP_BITS(tp_pack, tp_mirror_negatives(bits) - TP_NANS);
}

TP_FN tp_pack tp_value_of_rank(const tp_args *a, tp_pack rank) {
    if (!TP_RANKS_FLOATS)
        return tp_integer_order(a, rank);
    if (tp_op(a) == TP_ABSMAX)
        rank = tp_max(rank, tp_rank_of(a, tp_splat(0)));
    const tp_pack ordered = TP_BITS(tp_pack, TP_BITS(tp_uints, rank) + TP_NANS);
    const tp_pack bits = TP_BITS_ARE_RANKS ? rank : TP_BITS(tp_pack, tp_mirror_negatives(ordered));
    return tp_op(a) == TP_MIN ? tp_negate(bits) : bits;
}

#endif
