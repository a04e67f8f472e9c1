/* Loading and storing each element type. Lanes are never narrower than the elements. */
#pragma once

#include "tile/narrow_float.h"

#define tp_element_size(type)                                                                      \
    ((type) == TP_F64 || (type) == TP_I64 || (type) == TP_U64    ? 8                               \
     : (type) == TP_F32 || (type) == TP_I32 || (type) == TP_U32  ? 4                               \
     : (type) == TP_F16 || (type) == TP_BF16 || (type) == TP_U16 ? 2                               \
                                                                 : 1)

#define tp_is_integer(type) ((type) == TP_I8 || (type) == TP_U8 || (type) == TP_I32)

TP_FN tp_u32s tp_widen_16(tp_u16s bits) {
#ifdef TP_NATIVE_WIDEN_16
    tp_u32s words;
    TP_NATIVE_WIDEN_16(words, bits);
    return words;
#else
    return TP_CONVERT(tp_u32s, bits);
#endif
}

TP_FN tp_u32s tp_widen_8(tp_u8s bits) {
#ifdef TP_NATIVE_WIDEN_8
    tp_u32s words;
    TP_NATIVE_WIDEN_8(words, bits);
    return words;
#else
    return tp_widen_16(TP_CONVERT(tp_u16s, bits));
#endif
}

TP_FN tp_u16s tp_narrow_16(tp_u32s words) {
#ifdef TP_NATIVE_NARROW_16
    tp_u16s bits;
    TP_NATIVE_NARROW_16(bits, words);
    return bits;
#else
    return TP_CONVERT(tp_u16s, words);
#endif
}

TP_FN tp_u16s tp_top_halves(tp_u32s words) {
#ifdef TP_NATIVE_TOP_HALVES
    tp_u16s bits;
    TP_NATIVE_TOP_HALVES(bits, words);
    return bits;
#else
    return tp_narrow_16(words >> 16);
#endif
}

TP_FN tp_u8s tp_narrow_8(tp_u32s words) {
#ifdef TP_NATIVE_NARROW_8
    tp_u8s bits;
    TP_NATIVE_NARROW_8(bits, words);
    return bits;
#else
    return TP_CONVERT(tp_u8s, tp_narrow_16(words));
#endif
}

/* Elements of up to four bytes, extended with zeros. */
TP_FN tp_u32s tp_read_words(const tp_args *a, int operand, tp_spot spot, int size) {
    if (size == 1)
        return tp_widen_8(tp_read8(a, operand, spot));
    if (size == 2)
        return tp_widen_16(tp_read16(a, operand, spot));
    return tp_read32(a, operand, spot);
}

TP_FN void tp_write_words(const tp_args *a, int operand, tp_spot spot, int size, tp_u32s words) {
    if (size == 1)
        tp_write8(a, operand, spot, tp_narrow_8(words));
    else if (size == 2)
        tp_write16(a, operand, spot, tp_narrow_16(words));
    else
        tp_write32(a, operand, spot, words);
}

/* ---- Conversions that a target has an instruction for ---- */

TP_FN int tp_widens_natively(int type) {
#ifdef TP_NATIVE_FROM_F16
    return type == TP_F16;
#else
    return (void)type, 0;
#endif
}

TP_FN tp_pack tp_widen_natively(tp_u16s bits) {
    tp_f32s floats = TP_SPLAT(tp_f32s, 0);
#ifdef TP_NATIVE_FROM_F16
    TP_NATIVE_FROM_F16(floats, bits);
#endif
    return (void)bits, TP_CONVERT(tp_pack, floats);
}

TP_FN int tp_narrows_natively(int type) {
    int native = 0;
#ifdef TP_NATIVE_TO_F16
    native |= type == TP_F16;
#endif
#ifdef TP_NATIVE_TO_BF16
    native |= type == TP_BF16;
#endif
    return (void)type, native;
}

TP_FN tp_u16s tp_narrow_natively(tp_f32s floats, int type) {
    tp_u16s bits = TP_SPLAT(tp_u16s, 0);
#ifdef TP_NATIVE_TO_F16
    if (type == TP_F16) {
        TP_NATIVE_TO_F16(bits, floats);
    }
#endif
#ifdef TP_NATIVE_TO_BF16
    if (type == TP_BF16) {
        TP_NATIVE_TO_BF16(bits, floats);
    }
#endif
    return (void)floats, (void)type, bits;
}

/* ---- Elements of up to four bytes, as words ---- */

TP_FN tp_pack tp_decode(tp_u32s words, int type) {
    if (tp_widens_natively(type))
        return tp_widen_natively(tp_narrow_16(words));
    if (type == TP_F32)
        return TP_CONVERT(tp_pack, TP_BITS(tp_f32s, words));
    if (type == TP_I8)
        return TP_CONVERT(tp_pack, TP_BITS(tp_i32s, words << 24) >> 24);
    if (type == TP_U8 || type == TP_I32)
        return TP_CONVERT(tp_pack, TP_BITS(tp_i32s, words));
    return TP_CONVERT(tp_pack, tp_decode_narrow(words, type));
}

/* Saturates, rounds to nearest with ties to even, and turns NaN into 0. */
TP_FN tp_u32s tp_to_integer(tp_reals value, tp_real low, tp_real high) {
#if TP_FLOAT_LANES
    value = tp_select(tp_is_nan(value), tp_splat(0), value);
    value = tp_select(value < low, tp_splat(low), tp_select(value > high, tp_splat(high), value));
#else
    TP_EACH_LANE(lane)
    value[lane] = value[lane] < low ? low : value[lane] > high ? high : value[lane];
#endif
    /* A sum this large has no bits left for a fraction. */
    const tp_real anchor = (tp_real)(sizeof(tp_real) == 8 ? 6755399441055744.0 : 12582912.0);
    return TP_BITS(tp_u32s, TP_CONVERT(tp_i32s, (value + anchor) - anchor));
}

TP_FN tp_u32s tp_encode(tp_reals value, int type) {
    const tp_f32s floats = TP_CONVERT(tp_f32s, value);
    if (tp_narrows_natively(type))
        return tp_widen_16(tp_narrow_natively(floats, type));
    if (type == TP_F32)
        return TP_BITS(tp_u32s, floats);
    if (type == TP_I8)
        return tp_to_integer(value, -128, 127);
    if (type == TP_U8)
        return tp_to_integer(value, 0, 255);
    if (type == TP_I32)
        return tp_to_integer(value, (tp_real)-2147483648.0, (tp_real)2147483647.0);
    return tp_encode_narrow(floats, type);
}

/* ---- Packs in a tensor ---- */

TP_FN tp_pack tp_load(const tp_args *a, int operand, tp_spot spot, int type) {
    if (TP_LANE_BYTES == 8 && type == TP_F64)
        return tp_read_lanes(a, operand, spot);
    if (tp_widens_natively(type))
        return tp_widen_natively(tp_read16(a, operand, spot));
    return tp_decode(tp_read_words(a, operand, spot, tp_element_size(type)), type);
}

TP_FN void tp_store(const tp_args *a, int operand, tp_spot spot, int type, tp_reals value) {
    if (TP_LANE_BYTES == 8 && type == TP_F64)
        tp_write64(a, operand, spot, TP_BITS(tp_u64s, TP_CONVERT(tp_f64s, value)));
    else if (tp_narrows_natively(type))
        tp_write16(a, operand, spot, tp_narrow_natively(TP_CONVERT(tp_f32s, value), type));
    else
        tp_write_words(a, operand, spot, tp_element_size(type), tp_encode(value, type));
}

/* The nearest value of a float type that is narrower than the lanes. */
TP_FN tp_pack tp_round_to(tp_pack value, int type) {
    const tp_f32s floats = TP_CONVERT(tp_f32s, value);
    if (type == TP_F32)
        return TP_CONVERT(tp_pack, floats);
    return TP_CONVERT(tp_pack, tp_decode_narrow(tp_encode_narrow(floats, type), type));
}
