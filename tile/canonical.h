/* The sign of a zero result and the payload of a NaN follow from the order in which a kernel merges
 * its taps. So a CPU stores only plus zero and one NaN for each type. Two kernels that compute the
 * same numbers then store the same bits, and one can take over from the other unnoticed. */
#pragma once
#include "tile/element.h"

#if TP_ON_CPU

/* For a 16-bit type, this is the one NaN that every conversion to it leaves as it is. */
TP_FN tp_reals tp_canonical_nan(int type) {
    const tp_u32 bits = type == TP_BF16 ? 0xffff0000 : type == TP_F16 ? 0x7fffe000 : 0x7fc00000;
    return TP_CONVERT(tp_reals, TP_BITS(tp_f32s, tp_words(bits)));
}

/* For results that are still to be rounded to `type`. */
TP_FN tp_reals tp_canonical(tp_reals result, int type) {
#if TP_FLOAT_LANES
    if (tp_is_integer(type))
        return result;
#ifdef TP_NATIVE_CANONICAL
    TP_NATIVE_CANONICAL(result, tp_canonical_nan(type));
#else
    result = tp_select(tp_is_nan(result), tp_canonical_nan(type), result + 0);
#endif
#endif
    return (void)type, result;
}

/* For integer lanes that hold the bits of narrow floats. */
TP_FN tp_pack tp_canonical_bits(tp_pack bits, int type) {
    if (tp_is_integer(type) || tp_form_of(type) == TP_ONE_ZERO)
        return bits;
    const tp_format format = tp_format_of(type);
    const tp_pack magnitude = tp_abs(bits);
    const tp_pack nan = tp_splat((tp_value)(type == TP_BF16 ? ~(tp_uint)0 : TP_SIGN_BIT - 1));
    return tp_select(magnitude > (tp_value)(format.largest + (tp_u32)format.has_infinity), nan,
                     tp_select(magnitude == (tp_value)0, magnitude, bits));
}

#else
#define tp_canonical(result, type) (result)
#define tp_canonical_bits(bits, type) (bits)
#endif
