/* Arithmetic beyond the operators, for operations and endings. */
#pragma once
#include "tile/pack.h"

#define TP_MIN_NORMAL (TP_LANE_BYTES == 8 ? 2.2250738585072014e-308 : 1.1754943508222875e-38)

/* The target's own function of one number, at the precision of the lanes. */
#define TP_OF_REAL(name, x)                                                                        \
    (tp_real)(TP_LANE_BYTES == 8 ? tp_##name##_f64((double)(x)) : tp_##name##_f32((float)(x)))

TP_FN tp_real tp_real_pow(tp_real x, double exponent) {
    return (tp_real)(TP_LANE_BYTES == 8 ? tp_pow_f64((double)x, exponent)
                                        : tp_pow_f32((float)x, (float)exponent));
}

TP_FN tp_pack tp_sqrt(tp_pack x) {
    TP_EACH_LANE(lane) x[lane] = (tp_value)TP_OF_REAL(sqrt, x[lane]);
    return x;
}

TP_FN tp_pack tp_log(tp_pack x) {
    TP_EACH_LANE(lane) x[lane] = (tp_value)TP_OF_REAL(log, x[lane]);
    return x;
}

TP_FN tp_pack tp_infinity(void) {
    return TP_CONVERT(tp_pack, TP_BITS(tp_f32s, TP_SPLAT(tp_u32s, 0x7f800000)));
}

TP_FN tp_reals tp_nans(void) {
    return TP_CONVERT(tp_reals, TP_BITS(tp_f32s, TP_SPLAT(tp_u32s, 0x7fc00000)));
}

TP_FN tp_pack tp_min(tp_pack x, tp_pack y) {
    return tp_negate(tp_max(tp_negate(x), tp_negate(y)));
}

/* NaN passes through. */
TP_FN tp_reals tp_bounded(tp_reals x, tp_real low, tp_real high) {
#ifdef TP_NATIVE_BOUND
    TP_NATIVE_BOUND(x, tp_splat(low), tp_splat(high));
#elif TP_FLOAT_LANES
    x = tp_select(x < low, tp_splat(low), tp_select(x > high, tp_splat(high), x));
#else
    TP_EACH_LANE(lane) x[lane] = x[lane] < low ? low : x[lane] > high ? high : x[lane];
#endif
    return x;
}

/* To nearest, ties to even, below 2^22 or 2^51. A sum this large has no bits for a fraction. */
TP_FN tp_reals tp_nearest_whole(tp_reals x) {
    const tp_real anchor = (tp_real)(sizeof(tp_real) == 8 ? 6755399441055744.0 : 12582912.0);
    return (x + anchor) - anchor;
}

#if TP_FLOAT_LANES
/* To the digits of f32, for an x from sqrt(1/2) to sqrt(2). */
TP_FN tp_pack tp_log2_near_one(tp_pack x) {
    const tp_pack s = (x - 1) / (x + 1), z = s * s;
    return s * ((tp_real)2.88539008 +
                z * ((tp_real)0.961796694 + z * ((tp_real)0.577078016 + z * (tp_real)0.412198583)));
}
#endif

#if TP_FLOAT_LANES && TP_LANE_BYTES == 4
/* 2^n * exp(rest), for a whole n within 250 of 0, and a rest within 0.35. */
TP_FN tp_pack tp_scaled_exp(tp_pack n, tp_pack rest) {
    tp_pack series = tp_splat(1);
    TP_UNROLL
    for (int term = 7; term > 0; term--)
        series = series * (rest * (1.0f / (float)term)) + 1.0f;
    /* 2^n in two factors, since it may be out of range where the result is not. */
    const tp_ints whole = TP_CONVERT(tp_ints, n), half = whole >> 1;
    return series * TP_BITS(tp_pack, (half + 127) << 23) *
           TP_BITS(tp_pack, (whole - half + 127) << 23);
}

/* For 0 or a normal x above it, and an exponent above 0 and up to 4. x is 2^e times a number near
 * 1, and the exponent has two parts, of which the first times e is exact. */
TP_FN tp_pack tp_modest_pow(tp_pack x, double exponent) {
    const tp_ints e =
        (TP_BITS(tp_ints, x) - 0x3f3504f3) >> 23; /* those are the bits of sqrt(1/2) */
    const tp_pack near_one = TP_BITS(tp_pack, TP_BITS(tp_ints, x) - e * (1 << 23));
    const tp_pack log2 = tp_log2_near_one(near_one);
    const float high = (float)(int)(exponent * 4096) / 4096, low = (float)(exponent - high);
    const tp_pack exact = TP_CONVERT(tp_pack, e) * high;
    const tp_pack small = TP_CONVERT(tp_pack, e) * low + log2 * (float)exponent;
    const tp_pack n = tp_nearest_whole(exact + small), rest = (exact - n) + small;
    return tp_select(x == 0, x, tp_scaled_exp(tp_bounded(n, -250, 250), rest * 0.693147181f));
}
#endif

#if TP_ON_CPU && TP_FLOAT_LANES && TP_LANE_BYTES == 8
/* 2^(exponent * log2(x)), with the range of f64 but the series of f32, for an exponent above 0. A
 * result below the normal numbers may be 0. An x that is 0, infinite or NaN is its own result. */
TP_FN tp_pack tp_rough_pow(tp_pack x, double exponent) {
    const tp_uint one = 0x3ff0000000000000, root_of_half = 0x3fe6a09e667f3bcd;
    /* Whole numbers go to and from the low bits of 2^52, since AVX2 cannot convert 64-bit ones. */
    const tp_pack anchor = tp_splat(4503599627370496.0), bias = anchor + 1023;
    const tp_uints biased = (TP_BITS(tp_uints, x) + (one - root_of_half)) >> 52;
    const tp_pack e = TP_BITS(tp_pack, biased | TP_BITS(tp_uints, anchor)) - bias;
    const tp_pack near_one = TP_BITS(tp_pack, TP_BITS(tp_uints, x) + one - (biased << 52));
    const tp_pack y = tp_bounded((e + tp_log2_near_one(near_one)) * exponent, -1023, 1024);
    const tp_pack whole = y + bias, rest = (y - (whole - bias)) * 0.6931471805599453;
    tp_pack series = rest * (1.0 / 720) + 1.0 / 120;
    series = (((series * rest + 1.0 / 24) * rest + 1.0 / 6) * rest + 0.5) * rest + 1;
    const tp_pack power = (series * rest + 1) * TP_BITS(tp_pack, TP_BITS(tp_uints, whole) << 52);
    return tp_select(x + x > x, power, x);
}
#endif

/* In f32 these two work on whole packs, where a library would take a lane at a time. */
TP_FN tp_pack tp_pow(tp_pack x, double exponent) {
#if TP_FLOAT_LANES && TP_LANE_BYTES == 4 && TP_ON_CPU
    const tp_uints bits = TP_BITS(tp_uints, x);
    const tp_ints unusual = (bits - 0x800000 >= 0x7f000000) & (bits != 0);
    const int is_modest = exponent > 0 && exponent <= 4;
    const tp_pack powers =
        is_modest ? tp_modest_pow(tp_select(unusual, tp_splat(0), x), exponent) : x;
    if (is_modest && !tp_any(unusual))
        return powers;
    for (int lane = 0; lane < TP_WIDTH; lane++)
        x[lane] = is_modest && !unusual[lane] ? powers[lane] : tp_real_pow(x[lane], exponent);
#else
    TP_EACH_LANE(lane) x[lane] = (tp_value)tp_real_pow((tp_real)x[lane], exponent);
#endif
    return x;
}

TP_FN tp_pack tp_exp(tp_pack x) {
#if TP_FLOAT_LANES && TP_LANE_BYTES == 4
    const tp_ints vanishes = x < -104.0f;
    x = tp_select(vanishes, tp_splat(0), tp_bounded(x, -104.0f, 89.0f));
    const tp_pack n = tp_nearest_whole(x * 1.44269504f);
    const tp_pack rest = (x - n * 0.693359375f) + n * 2.12194440e-4f; /* log(2), in two parts */
    return tp_select(vanishes, tp_splat(0),
                     tp_scaled_exp(tp_select(tp_is_nan(n), tp_splat(0), n), rest));
#else
    TP_EACH_LANE(lane) x[lane] = (tp_value)tp_exp_f64((double)x[lane]);
    return x;
#endif
}
