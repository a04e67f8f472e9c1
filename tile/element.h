/* Loading and storing each element type. Lanes are never narrower than the elements. */
#pragma once
#include "tile/math.h"
#include "tile/narrow_float.h"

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
TP_FN tp_u32s tp_read_words(const tp_args *a, int operand, tp_coord coord, int size) {
    if (size == 1)
        return tp_widen_8(tp_read8(a, operand, coord));
    if (size == 2)
        return tp_widen_16(tp_read16(a, operand, coord));
    return tp_read32(a, operand, coord);
}

TP_FN void tp_write_words(const tp_args *a, int operand, tp_coord coord, int size, tp_u32s words) {
    if (size == 1)
        tp_write8(a, operand, coord, tp_narrow_8(words));
    else if (size == 2)
        tp_write16(a, operand, coord, tp_narrow_16(words));
    else
        tp_write32(a, operand, coord, words);
}

/* ---- Conversions that a target has an instruction for ---- */

TP_FN tp_reals tp_as_reals(tp_f32s floats) {
#ifdef TP_NATIVE_FROM_F32
    tp_reals reals;
    TP_NATIVE_FROM_F32(reals, floats);
    return reals;
#else
    return TP_CONVERT(tp_reals, floats);
#endif
}

TP_FN int tp_widens_natively(int type) {
#ifdef TP_NATIVE_FROM_F16
    return type == TP_F16;
#else
    return (void)type, 0;
#endif
}

TP_FN tp_reals tp_widen_natively(tp_u16s bits) {
    tp_f32s floats = TP_SPLAT(tp_f32s, 0);
#ifdef TP_NATIVE_FROM_F16
    TP_NATIVE_FROM_F16(floats, bits);
#endif
    return (void)bits, TP_CONVERT(tp_reals, floats);
}

/* An 8-bit float whose exponents f16 has room for is an f16 times a power of two. */
TP_FN int tp_widens_by_f16(int type) {
#ifdef TP_NATIVE_SIGN_EXTEND_8
    return tp_element_size(type) == 1 && !tp_is_integer(type) &&
           (tp_form_of(type) == TP_IEEE || tp_digits_of(type) > 2);
#else
    return (void)type, 0;
#endif
}

TP_FN tp_reals tp_widen_by_f16(tp_u8s bits, int type) {
    const tp_format format = tp_format_of(type);
    tp_u16s halves = TP_SPLAT(tp_u16s, 0);
#ifdef TP_NATIVE_SIGN_EXTEND_8
    TP_NATIVE_SIGN_EXTEND_8(halves, bits);
#endif
    halves = halves << (tp_u16)(10 - format.mantissa);
    if (format.has_infinity)
        return (void)bits, tp_widen_natively(halves);
    /* The top bit of the exponent is a copy of the sign. It is to be set only in NaN. */
    if (format.one_zero)
        halves = (halves & 0xbfff) | TP_BITS(tp_u16s, halves == 0xc000);
    else
        halves = (halves & 0xbfff) | ((halves ^ (halves + 0x80)) & 0x4000);
    return tp_widen_natively(halves) * (tp_real)(1 << (15 - format.bias));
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

/* The integers that the low bits of these words hold. */
TP_FN tp_i32s tp_extended(tp_u32s words, int type) {
    if (type == TP_BOOL) /* any byte but 0 is true */
        return TP_CONVERT(tp_i32s, (words != (tp_u32)0) & 1);
    const int spare = tp_form_of(type) == TP_SIGNED ? 31 - tp_digits_of(type) : 0;
    return TP_BITS(tp_i32s, words << (tp_u32)spare) >> spare;
}

TP_FN tp_reals tp_decode(tp_u32s words, int type) {
    if (tp_widens_natively(type))
        return tp_widen_natively(tp_narrow_16(words));
    if (type == TP_F32)
        return tp_as_reals(TP_BITS(tp_f32s, words));
    if (!tp_is_integer(type))
        return tp_as_reals(tp_decode_narrow(words, type));
    if (TP_LANE_BYTES == 8 && type == TP_U32)
        return TP_CONVERT(tp_reals, words);
    return TP_CONVERT(tp_reals, tp_extended(words, type));
}

/* Saturates, rounds to nearest with ties to even, and turns NaN into 0. */
TP_FN tp_u32s tp_to_integer(tp_reals value, int type) {
    const tp_real past = (tp_real)((tp_u64)1 << tp_digits_of(type));
#if TP_FLOAT_LANES
    value = tp_select(tp_is_nan(value), tp_splat(0), value);
#else
    TP_EACH_LANE(lane) value[lane] = value[lane] <= past || value[lane] > 0 ? value[lane] : 0;
#endif
    value = tp_bounded(value, tp_form_of(type) == TP_SIGNED ? -past : 0, past - 1);
    if (TP_LANE_BYTES == 8 && type == TP_U32)
        return TP_CONVERT(tp_u32s, tp_nearest_whole(value));
    return TP_BITS(tp_u32s, TP_CONVERT(tp_i32s, tp_nearest_whole(value)));
}

TP_FN tp_i64 tp_to_i64(double value) {
    const double past = 9223372036854775808.0, whole = 4503599627370496.0;
    if (!(value > -past && value < past))
        return value >= past ? 0x7fffffffffffffff : value < 0 ? -0x7fffffffffffffff - 1 : 0;
    const double anchor = value < 0 ? -whole : whole; /* as in tp_nearest_whole */
    return (tp_i64)(value > -whole && value < whole ? (value + anchor) - anchor : value);
}

/* The same for an i64 or a u64, as its bits. */
TP_FN tp_u64 tp_to_word(double value, int type) {
    const double past_i64 = 9223372036854775808.0;
    if (type == TP_U64 && value >= past_i64)
        return value < 2 * past_i64 ? (tp_u64)value : ~(tp_u64)0;
    return type == TP_U64 && value < 0 ? 0 : (tp_u64)tp_to_i64(value);
}

TP_FN tp_u32s tp_encode(tp_reals value, int type) {
    const tp_f32s floats = TP_CONVERT(tp_f32s, value);
    if (tp_narrows_natively(type))
        return tp_widen_16(tp_narrow_natively(floats, type));
    if (type == TP_F32)
        return TP_BITS(tp_u32s, floats);
    return tp_is_integer(type) ? tp_to_integer(value, type) : tp_encode_narrow(floats, type);
}

/* Integer lanes as wide as an element saturate by themselves, but for a type of one bit. */
TP_FN tp_pack tp_in_range(tp_pack lanes, int type) {
    return type == TP_BOOL ? TP_BITS(tp_pack, (lanes != (tp_value)0) & 1) : lanes;
}

/* To a compute type that is narrower than the lanes, if the job has one. */
TP_FN tp_pack tp_rounded(const tp_args *a, tp_pack value) {
    const int type = tp_rounding_type(a);
    if (type == TP_NO_TYPE)
        return value;
    const tp_f32s floats = TP_CONVERT(tp_f32s, value);
    if (type == TP_F32)
        return TP_CONVERT(tp_pack, floats);
    return TP_CONVERT(tp_pack, tp_decode_narrow(tp_encode_narrow(floats, type), type));
}

TP_FN tp_reals tp_decode_64(tp_u64s bits, int type) {
    if (type == TP_U64)
        return TP_CONVERT(tp_reals, bits);
    return type == TP_F64 ? TP_CONVERT(tp_reals, TP_BITS(tp_f64s, bits))
                          : TP_CONVERT(tp_reals, TP_BITS(tp_i64s, bits));
}

/* A constant border, as if it had been loaded from x. For lanes that hold ordered keys, the host
 * has turned it into an element's bits. */
TP_FN tp_pack tp_border_constant(const tp_args *a) {
    const int type = tp_input_type(a);
    if (!TP_FLOAT_LANES)
        return tp_splat((tp_value)tp_to_word(a->border_constant, type == TP_U64 ? TP_U64 : TP_I64));
    const tp_reals number = TP_SPLAT(tp_reals, a->border_constant);
    const int is_exact = tp_is_integer(type) || tp_element_size(type) == 8;
    return TP_CONVERT(tp_pack, is_exact ? number : tp_decode(tp_encode(number, type), type));
}

/* ---- Packs in a tensor ---- */

TP_FN tp_reals tp_load_reals(const tp_args *a, int operand, tp_coord coord, int type) {
    if (TP_LANE_BYTES == 8 && tp_element_size(type) == 8)
        return tp_decode_64(tp_read64(a, operand, coord), type);
    if (tp_widens_natively(type))
        return tp_widen_natively(tp_read16(a, operand, coord));
    if (tp_widens_by_f16(type))
        return tp_widen_by_f16(tp_read8(a, operand, coord), type);
    return tp_decode(tp_read_words(a, operand, coord, tp_element_size(type)), type);
}

TP_FN tp_pack tp_load(const tp_args *a, int operand, tp_coord coord, int type) {
    if (TP_LANE_BYTES == 8 && (TP_FLOAT_LANES ? type == TP_F64 : tp_is_int64(type)))
        return tp_read_lanes(a, operand, coord);
    return TP_CONVERT(tp_pack, tp_load_reals(a, operand, coord, type));
}

TP_FN void tp_store(const tp_args *a, int operand, tp_coord coord, int type, tp_reals value) {
    if (TP_LANE_BYTES == 8 && tp_element_size(type) == 8) {
        tp_u64s bits = TP_BITS(tp_u64s, TP_CONVERT(tp_f64s, value));
        if (type != TP_F64)
            TP_EACH_LANE(lane) bits[lane] = tp_to_word(value[lane], type);
        tp_write64(a, operand, coord, bits);
    } else if (tp_narrows_natively(type)) {
        tp_write16(a, operand, coord, tp_narrow_natively(TP_CONVERT(tp_f32s, value), type));
    } else {
        tp_write_words(a, operand, coord, tp_element_size(type), tp_encode(value, type));
    }
}

TP_FN tp_ints tp_lanes_set(tp_u8s bytes) {
    return (TP_LANE_BYTES == 4 ? TP_CONVERT(tp_ints, tp_widen_8(bytes))
                               : TP_CONVERT(tp_ints, bytes)) != (tp_int)0;
}

/* The lanes whose byte of the mask is not 0, or all if the job has none. */
TP_FN tp_ints tp_load_mask(const tp_args *a, int operand, tp_coord coord) {
    if (!tp_masked(a))
        return tp_splat_int(-1);
    if (coord.single || tp_shared(a, operand))
        return tp_splat_int(-(tp_read8(a, operand, tp_single(coord))[0] != 0));
    return tp_lanes_set(tp_read8(a, operand, coord));
}
