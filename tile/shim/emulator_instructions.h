/* The instructions that the vendors' shims use, modelled from their manuals. The emulator takes a
 * native path wherever the emulated chip does, so that the kernel text around it gets run.
 *
 * TP_GFX is an AMD chip's name read as hexadecimal, and TP_SM an NVIDIA chip's number. The other is
 * 0. The vendors differ most in NaN: AMD passes one on, made quiet, and NVIDIA gives its canonical
 * one, which has every bit but the sign set. */
#pragma once

#include "tile/types.h"

TP_FN tp_u32 tp_bits_of_float(float value) {
    tp_u32 bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

TP_FN float tp_float_of_bits(tp_u32 bits) {
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

enum { TP_F32_QUIET_BIT = 1 << 22 };

/* What an instruction makes of an operand that is NaN. */
TP_FN float tp_resulting_nan(float nan) {
    return tp_float_of_bits(TP_SM ? 0x7fffffff : tp_bits_of_float(nan) | TP_F32_QUIET_BIT);
}

#if TP_GFX
#define TP_KEEPS_NAN_BITS
#endif

/* ---- Conversions, which round to nearest even and keep subnormal numbers ---- */

/* v_cvt_f32_f16, cvt.f32.f16 */
TP_FN float tp_float_of_f16(tp_u16 bits) {
    const tp_u32 sign = (tp_u32)(bits >> 15) << 31, exponent = bits >> 10 & 31, rest = bits & 1023;
    if (exponent == 0)
        return (sign ? -0x1p-24f : 0x1p-24f) * (float)rest;
    const float value =
        tp_float_of_bits(sign | (exponent == 31 ? 255 : exponent - 15 + 127) << 23 | rest << 13);
    return __builtin_isnan(value) ? tp_resulting_nan(value) : value;
}

TP_FN tp_u32 tp_shift_rounding(tp_u32 bits, int shift) {
    return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* v_cvt_f16_f32, cvt.rn.f16.f32 */
TP_FN tp_u16 tp_f16_of_float(float value) {
    const tp_u32 bits = tp_bits_of_float(__builtin_isnan(value) ? tp_resulting_nan(value) : value);
    const tp_u32 sign = bits >> 31 << 15;
    const float magnitude = __builtin_fabsf(value);
    if (!(magnitude < 65520))
        return (tp_u16)(sign | 0x7c00 | (__builtin_isnan(value) ? bits >> 13 & 1023 : 0));
    if (magnitude < 0x1p-14f)
        return (tp_u16)(sign | (tp_u32)__builtin_rintf(magnitude * 0x1p24f));
    return (tp_u16)(sign | tp_shift_rounding((bits & 0x7fffffff) - ((127 - 15) << 23), 13));
}

/* v_cvt_pk_bf16_f32, cvt.rn.bf16.f32 */
TP_FN tp_u16 tp_bf16_of_float(float value) {
    return (tp_u16)(__builtin_isnan(value) ? tp_bits_of_float(tp_resulting_nan(value)) >> 16
                                           : tp_shift_rounding(tp_bits_of_float(value), 16));
}

#define TP_NATIVE_FROM_F16(floats, bits)                                                           \
    TP_EACH_LANE(lane)(floats)[lane] = tp_float_of_f16((bits)[lane])
#define TP_NATIVE_TO_F16(bits, floats)                                                             \
    TP_EACH_LANE(lane)(bits)[lane] = tp_f16_of_float((floats)[lane])
#if TP_GFX == 0x950 || TP_SM >= 80
#define TP_NATIVE_TO_BF16(bits, floats)                                                            \
    TP_EACH_LANE(lane)(bits)[lane] = tp_bf16_of_float((floats)[lane])
#endif

/* ---- Maxima, for all of which plus zero is above minus zero ---- */

TP_FN int tp_is_above(double x, double y) {
    return x > y || (x == y && !__builtin_signbit(x));
}

TP_FN int tp_is_signalling(float x) {
    return __builtin_isnan(x) && !(tp_bits_of_float(x) & TP_F32_QUIET_BIT);
}

/* v_max_f32, max.f32: a NaN is dropped. Before gfx12, AMD drops only a quiet one. */
TP_FN float tp_larger_number(float x, float y) {
    if (TP_GFX && TP_GFX < 0x1200 && (tp_is_signalling(x) || tp_is_signalling(y)))
        return tp_resulting_nan(tp_is_signalling(x) ? x : y);
    if (__builtin_isnan(x))
        return __builtin_isnan(y) ? tp_resulting_nan(x) : y;
    return __builtin_isnan(y) || tp_is_above(x, y) ? x : y;
}

/* v_max3_f32 */
TP_FN float tp_largest_number(float x, float y, float z) {
    return tp_larger_number(tp_larger_number(x, y), z);
}

/* v_maximum_f32, max.NaN.f32: a NaN wins. */
TP_FN float tp_maximum_f32(float x, float y) {
    if (__builtin_isunordered(x, y))
        return tp_resulting_nan(__builtin_isnan(x) ? x : y);
    return tp_is_above(x, y) ? x : y;
}

/* v_maximum_f64 */
TP_FN double tp_maximum_f64(double x, double y) {
    return __builtin_isunordered(x, y) ? x + y : tp_is_above(x, y) ? x : y;
}

/* Either half of max.NaN.f16x2 or max.NaN.bf16x2 */
TP_FN tp_u16 tp_maximum_16(tp_u16 x, tp_u16 y, int type) {
    const float first = type == TP_F16 ? tp_float_of_f16(x) : tp_float_of_bits((tp_u32)x << 16);
    const float second = type == TP_F16 ? tp_float_of_f16(y) : tp_float_of_bits((tp_u32)y << 16);
    return __builtin_isunordered(first, second) ? 0x7fff : tp_is_above(first, second) ? x : y;
}

#if TP_FLOAT_LANES &&                                                                              \
    (TP_GFX == 0x950 || TP_GFX >> 8 == 0x12 || (TP_SM >= 80 && TP_LANE_BYTES == 4))
#define TP_NATIVE_MAX(out, kept, next)                                                             \
    TP_EACH_LANE(lane)                                                                             \
    (out)[lane] = TP_LANE_BYTES == 4 ? tp_maximum_f32((kept)[lane], (next)[lane])                  \
                                     : tp_maximum_f64((kept)[lane], (next)[lane])
#elif TP_SM >= 80 && TP_LANE_BYTES == 2 && tp_form_of(TP_ORDERED_TYPE) == TP_IEEE
#define TP_BITS_ARE_ORDERED 1
#define TP_NATIVE_MAX(out, kept, next)                                                             \
    TP_EACH_LANE(lane)                                                                             \
    (out)[lane] = (tp_i16)tp_maximum_16((kept)[lane], (next)[lane], TP_ORDERED_TYPE)
#endif

/* ---- The reciprocal ---- */

/* v_rcp_f32 and rcp.approx.f32 promise one unit in the last place. This is as bad as that
 * allows: the farther of the two floats around the exact value. A subnormal result is flushed to
 * zero, and on AMD a subnormal operand too. */
TP_FN float tp_approximate_reciprocal(float x) {
    if (__builtin_isnan(x))
        return tp_resulting_nan(x);
    if (__builtin_fabsf(x) > 0x1p126f)
        return __builtin_copysignf(0, x);
    if (TP_GFX && __builtin_fabsf(x) < 0x1p-126f)
        return __builtin_copysignf(__builtin_inff(), x);
    const float nearest = 1 / x;
    const double product = (double)nearest * x; /* exact */
    if (product == 1 || __builtin_isinf(nearest))
        return nearest;
    return tp_float_of_bits(tp_bits_of_float(nearest) + (product < 1 ? 1 : -1));
}

#define tp_reciprocal_f32 tp_approximate_reciprocal
