/* A pack is the TP_WIDTH values that a thread handles together: a SIMD vector on a CPU, and a few
 * registers on a GPU. Its lanes hold floats, or integers where those are exact or cheaper. Masks
 * and tap indices are integers of the same size. */
#pragma once

#include TP_VECTORS

TP_VECTOR(tp_pack, tp_value);
TP_VECTOR(tp_ints, tp_int);
TP_VECTOR(tp_uints, tp_uint);
TP_VECTOR(tp_reals, tp_real);

TP_VECTOR(tp_u8s, tp_u8);
TP_VECTOR(tp_u16s, tp_u16);
TP_VECTOR(tp_u32s, tp_u32);
TP_VECTOR(tp_u64s, tp_u64);
TP_VECTOR(tp_i32s, tp_i32);
TP_VECTOR(tp_i64s, tp_i64);
TP_VECTOR(tp_f32s, float);
TP_VECTOR(tp_f64s, double);

#define TP_INT64_LANES (!TP_FLOAT_LANES && TP_LANE_BYTES == 8)
#define TP_SIGN_BIT ((tp_uint)((tp_uint)1 << (8 * TP_LANE_BYTES - 1)))

TP_FN tp_pack tp_splat(tp_value value) {
    return TP_SPLAT(tp_pack, value);
}

TP_FN tp_ints tp_splat_int(tp_i64 value) {
    return TP_SPLAT(tp_ints, value);
}

/* start, start + step, ..., wrapping round. */
TP_FN tp_ints tp_ramp(tp_u64 start, tp_u64 step) {
    tp_uints lanes = TP_SPLAT(tp_uints, 0);
    TP_EACH_LANE(lane) lanes[lane] = (tp_uint)lane;
    return TP_BITS(tp_ints, lanes * (tp_uint)step + (tp_uint)start);
}

/* The mask of lanes from `first` up to `end`, both within 0 to TP_WIDTH. */
TP_FN tp_ints tp_lanes_between(int first, int end) {
    return (tp_ramp(1, 1) > tp_splat_int(first)) & (tp_ramp(0, 1) < tp_splat_int(end));
}

TP_FN tp_ints tp_select_int(tp_ints mask, tp_ints yes, tp_ints no) {
    if (TP_ON_CPU || TP_LANE_BYTES < 4)
        return (mask & yes) | (~mask & no);
    /* A GPU keeps a condition in one bit, where a mask would take a register for each lane. */
    TP_EACH_LANE(lane) no[lane] = mask[lane] ? yes[lane] : no[lane];
    return no;
}

TP_FN tp_pack tp_select(tp_ints mask, tp_pack yes, tp_pack no) {
    return TP_BITS(tp_pack, tp_select_int(mask, TP_BITS(tp_ints, yes), TP_BITS(tp_ints, no)));
}

/* Whether a lane of `mask` is set that is not negative in `spared`. */
TP_FN int tp_any_but(tp_ints mask, tp_ints spared) {
#ifdef TP_NATIVE_ALL_SPARED
    int all;
    TP_NATIVE_ALL_SPARED(all, mask, spared);
    return !all;
#else
    const tp_ints left = mask & ~spared;
    tp_int any = 0;
    TP_EACH_LANE(lane) any |= left[lane];
    return any < 0;
#endif
}

TP_FN int tp_any(tp_ints mask) {
    return tp_any_but(mask, tp_splat_int(0));
}

TP_FN tp_ints tp_is_nan(tp_pack value) {
    const tp_pack same = value;
    return value != same;
}

TP_FN tp_ints tp_is_minus_zero(tp_pack value) {
    return TP_BITS(tp_uints, value) == TP_SIGN_BIT;
}

TP_FN tp_pack tp_abs(tp_pack value) {
    return TP_BITS(tp_pack, TP_BITS(tp_uints, value) & (tp_uint)(TP_SIGN_BIT - 1));
}

/* Flips the sign of `value` where `sign` is negative. */
TP_FN tp_pack tp_times_sign(tp_pack value, tp_pack sign) {
    return TP_BITS(tp_pack, TP_BITS(tp_uints, value) ^ (TP_BITS(tp_uints, sign) & TP_SIGN_BIT));
}

TP_FN tp_pack tp_negate(tp_pack value) {
    return TP_BITS(tp_pack, TP_BITS(tp_uints, value) ^ TP_SIGN_BIT);
}

/* The larger, or NaN if either is. */
TP_FN tp_pack tp_max(tp_pack kept, tp_pack next) {
#ifdef TP_NATIVE_MAX
    tp_pack out;
    TP_NATIVE_MAX(out, kept, next);
    return out;
#else
    return tp_select((next > kept) | tp_is_nan(next), next, kept);
#endif
}
