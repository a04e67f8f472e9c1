/* One conversion between f32 and every narrower float. Narrow floats are stored as integers. */
#pragma once

#include "tile/memory.h"

typedef struct tp_format {
    int bits, mantissa, bias;
    tp_u32 largest;   /* the bits of the largest finite value */
    int has_infinity; /* just above it; anything else above it is NaN */
    int one_zero;     /* the bits of minus zero are the only NaN */
} tp_format;

TP_FN tp_format tp_format_of(int type) {
    const int bits = 8 * tp_element_size(type), mantissa = tp_digits_of(type);
    const int form = tp_form_of(type), one_zero = form == TP_ONE_ZERO;
    const tp_u32 not_finite = form == TP_IEEE ? 1u << mantissa : form == TP_ONE_NAN;
    const tp_format format = {bits,
                              mantissa,
                              (1 << (bits - mantissa - 2)) - 1 + one_zero,
                              (1u << (bits - 1)) - 1 - not_finite,
                              form == TP_IEEE,
                              one_zero};
    return format;
}

#define TP_F32_INFINITY 0x7f800000

TP_FN tp_u32s tp_words(tp_u32 word) {
    return TP_SPLAT(tp_u32s, word);
}

TP_FN tp_u32s tp_select_word(tp_i32s mask, tp_u32s yes, tp_u32s no) {
    return (TP_BITS(tp_u32s, mask) & yes) | (~TP_BITS(tp_u32s, mask) & no);
}

/* For words below 2^31, as a signed comparison, which every target has. */
TP_FN tp_i32s tp_above(tp_u32s words, tp_u32 limit) {
    return TP_BITS(tp_i32s, words) > (tp_i32)limit;
}

TP_FN tp_u32s tp_min_word(tp_u32s words, tp_u32 limit) {
#ifdef TP_NATIVE_MIN_WORD
    TP_NATIVE_MIN_WORD(words, tp_words(limit));
    return words;
#else
    return tp_select_word(tp_above(words, limit), tp_words(limit), words);
#endif
}

TP_FN tp_u32s tp_max_word(tp_u32s words, tp_u32 limit) {
#ifdef TP_NATIVE_MAX_WORD
    TP_NATIVE_MAX_WORD(words, tp_words(limit));
    return words;
#else
    return tp_select_word(tp_above(words, limit), words, tp_words(limit));
#endif
}

TP_FN tp_f32s tp_two_to_the(int exponent) {
    return TP_BITS(tp_f32s, tp_words((tp_u32)(exponent + 127) << 23));
}

TP_FN tp_f32s tp_decode_narrow(tp_u32s code, int type) {
    if (type == TP_BF16)
        return TP_BITS(tp_f32s, code << 16);
    const tp_format format = tp_format_of(type);
    const tp_u32 sign = 1u << (format.bits - 1);
    const tp_u32s magnitude = code & (sign - 1);
    const tp_u32s normal =
        (magnitude << (tp_u32)(23 - format.mantissa)) + ((tp_u32)(127 - format.bias) << 23);
    const tp_f32s subnormal = TP_CONVERT(tp_f32s, TP_BITS(tp_i32s, magnitude)) *
                              tp_two_to_the(1 - format.bias - format.mantissa);
    tp_u32s bits = tp_select_word(tp_above(magnitude, (1u << format.mantissa) - 1), normal,
                                  TP_BITS(tp_u32s, subnormal));
    if (format.has_infinity)
        bits = tp_select_word(magnitude == format.largest + 1, tp_words(TP_F32_INFINITY), bits);
    const tp_i32s nan = format.one_zero
                            ? code == sign
                            : tp_above(magnitude, format.largest + (tp_u32)format.has_infinity);
    return TP_BITS(tp_f32s,
                   bits | ((code & sign) << (tp_u32)(32 - format.bits)) | TP_BITS(tp_u32s, nan));
}

/* After this, dropping `count` bits rounds to nearest with ties to even. */
TP_FN tp_u32s tp_nudge(tp_u32s bits, tp_u32 count) {
    return bits + ((1u << (count - 1)) - 1) + ((bits >> count) & 1);
}

/* The 8-bit floats saturate, and the 16-bit ones overflow to infinity. */
TP_FN tp_u32s tp_encode_narrow(tp_f32s value, int type) {
    const tp_u32s bits = TP_BITS(tp_u32s, value), magnitude = bits & 0x7fffffff;
    const tp_f32s same = value;
    const tp_i32s nan = value != same;
    if (type == TP_BF16)
        return (tp_nudge(bits, 16) | TP_BITS(tp_u32s, nan)) >> 16;
    const tp_format format = tp_format_of(type);
    const tp_u32 sign = 1u << (format.bits - 1), least = (tp_u32)(128 - format.bias);
    const tp_u32 dropped = (tp_u32)(23 - format.mantissa);
    const tp_u32 ceiling =
        ((format.largest + (format.bits == 16)) << dropped) + ((least - 1) << 23);
    const tp_u32s bounded = tp_min_word(magnitude, ceiling);
    /* The last bit of this anchor is worth the result's, so adding it rounds. Its low bits hold the
     * result's exponent, so the sum's hold the whole code. */
    const tp_u32s power = tp_max_word(bounded & TP_F32_INFINITY, least << 23);
    const tp_u32s anchor =
        power + (power >> dropped) + ((dropped << 23) - (least << format.mantissa));
    tp_u32s code =
        TP_BITS(tp_u32s, TP_BITS(tp_f32s, bounded) + TP_BITS(tp_f32s, anchor)) & (sign - 1);
    if (format.has_infinity)
        code = tp_select_word(magnitude == TP_F32_INFINITY, tp_words(format.largest + 1), code);
    const tp_u32s with_sign = code | ((bits >> (tp_u32)(32 - format.bits)) & sign);
    if (format.one_zero)
        return tp_select_word(nan, tp_words(sign), tp_select_word(code == 0, code, with_sign));
    return tp_select_word(nan, tp_words(sign - 1), with_sign);
}
