/* An operation that selects looks for the highest ordered key, whatever it selects.
 *
 * In float lanes a number is its own key. Where only the value is wanted and its type does not
 * change, the lanes are integers as wide as the elements instead, and a key is the element's bits
 * put in integer order, as in a radix sort. Then nothing is converted, more lanes fit a register,
 * and the maximum is one instruction on every target. */
#pragma once
#include "tile/choices.h"
#include "tile/math.h"

#if TP_FLOAT_LANES

#define tp_lowest_key() tp_negate(tp_infinity())
#define tp_key_is_nan(key) tp_is_nan(key)
#define tp_reversed(x) tp_negate(x)
#define tp_ordered_key(a, x) ((void)(a), (x))
#define tp_value_of_key(a, key) ((void)(a), (key))
#define tp_ordered_key_of_magnitude(a, x) tp_abs(x)
#define tp_magnitude_of_key(a, key) tp_max(key, tp_splat(0))

#else

#define TP_ORDERS_FLOATS (tp_form_of(TP_ORDERED_TYPE) >= TP_IEEE)
#define TP_ORDERS_ONE_ZERO (tp_form_of(TP_ORDERED_TYPE) == TP_ONE_ZERO)
#define tp_orders_unsigned(a) (tp_form_of(tp_input_type(a)) == TP_UNSIGNED)
/* How many NaNs the type has of each sign, or 1 if it has only one in all. */
#define TP_NANS                                                                                    \
    ((tp_uint)(tp_form_of(TP_ORDERED_TYPE) == TP_IEEE ? (1 << tp_digits_of(TP_ORDERED_TYPE)) - 1   \
                                                      : TP_ORDERS_FLOATS))

#ifndef TP_BITS_ARE_ORDERED
#define TP_BITS_ARE_ORDERED 0
#endif

TP_FN tp_pack tp_lowest_key(void) {
    return tp_splat((tp_value)(TP_BITS_ARE_ORDERED ? (tp_uint)~TP_NANS : TP_SIGN_BIT));
}

TP_FN tp_ints tp_key_is_nan(tp_pack key) {
    if (!TP_ORDERS_FLOATS)
        return tp_splat_int(0);
    if (TP_BITS_ARE_ORDERED)
        return tp_abs(key) > (tp_value)(TP_SIGN_BIT - 1 - TP_NANS);
    return key > (tp_value)(TP_SIGN_BIT - 1 - 2 * TP_NANS + TP_ORDERS_ONE_ZERO);
}

/* Turns sign and magnitude into the order of integers, and back. */
TP_FN tp_uints tp_mirror_negatives(tp_pack bits) {
    const tp_uints negative = TP_BITS(tp_uints, bits >> (TP_LANE_BITS - 1));
    /* The same mask, in the form that takes each target the fewest instructions. */
    const tp_uints magnitude = TP_ON_CPU ? negative & (tp_uint)(TP_SIGN_BIT - 1) : negative >> 1;
    return TP_BITS(tp_uints, bits) ^ magnitude;
}

/* The same elements in the opposite order. */
TP_FN tp_pack tp_reversed(tp_pack bits) {
    if (TP_ORDERS_ONE_ZERO)
        return tp_select(tp_abs(bits) == (tp_value)0, bits, tp_negate(bits));
    return TP_ORDERS_FLOATS ? tp_negate(bits) : ~bits;
}

/* The same where minus zero is NaN, which stays the lowest integer. */
TP_FN tp_uints tp_negate_negatives(tp_pack bits) {
    const tp_uints negative =
        TP_BITS(tp_uints, bits > (tp_value)TP_SIGN_BIT) & TP_BITS(tp_uints, bits < (tp_value)0);
    return (TP_BITS(tp_uints, bits) ^ (negative & (tp_uint)(TP_SIGN_BIT - 1))) - negative;
}

TP_FN tp_uints tp_in_integer_order(tp_pack bits) {
    return TP_ORDERS_ONE_ZERO ? tp_negate_negatives(bits) : tp_mirror_negatives(bits);
}

TP_FN tp_pack tp_ordered_key(const tp_args *a, tp_pack bits) {
    if (!TP_ORDERS_FLOATS || TP_BITS_ARE_ORDERED)
        return tp_orders_unsigned(a) ? tp_negate(bits) : bits;
    /* Minus infinity becomes the lowest integer, and negative NaNs wrap round to the top. */
    return TP_BITS(tp_pack, tp_in_integer_order(bits) - TP_NANS);
}

TP_FN tp_pack tp_value_of_key(const tp_args *a, tp_pack key) {
    if (!TP_ORDERS_FLOATS || TP_BITS_ARE_ORDERED)
        return tp_ordered_key(a, key);
    return TP_BITS(tp_pack,
                   tp_in_integer_order(TP_BITS(tp_pack, TP_BITS(tp_uints, key) + TP_NANS)));
}

/* The magnitude of a signed integer is ordered as an unsigned one, since that of the lowest fits
 * no signed type. */
TP_FN tp_pack tp_ordered_key_of_magnitude(const tp_args *a, tp_pack bits) {
    if (TP_ORDERS_ONE_ZERO)
        return tp_max(tp_ordered_key(a, bits), tp_ordered_key(a, tp_reversed(bits)));
    if (TP_ORDERS_FLOATS || tp_orders_unsigned(a))
        return tp_ordered_key(a, TP_ORDERS_FLOATS ? tp_abs(bits) : bits);
    const tp_uints negative = TP_BITS(tp_uints, bits < (tp_value)0);
    return tp_negate(TP_BITS(tp_pack, (TP_BITS(tp_uints, bits) ^ negative) - negative));
}

TP_FN tp_pack tp_magnitude_of_key(const tp_args *a, tp_pack key) {
    if (TP_ORDERS_FLOATS || tp_orders_unsigned(a))
        return tp_value_of_key(a, tp_max(key, tp_ordered_key(a, tp_splat(0))));
    if (TP_INT64_LANES)
        return tp_negate(key);                    /* as a u64 */
    return tp_negate(key) ^ (key == (tp_value)0); /* the lowest's saturates */
}

#endif
