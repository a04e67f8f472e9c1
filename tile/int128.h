/* Integers of 128 bits, each as a low and a high word in two packs of 64-bit lanes.
 *
 * Six timestamps in nanoseconds already overflow an i64, though their mean fits. So exact sums have
 * two words, and only the result is saturated. NVRTC has no such type unless asked, and no compiler
 * has vectors of it. */
#pragma once
#include "tile/out_of_line.h"

#if TP_INT64_LANES

typedef struct tp_int128 {
    tp_pack low, high; /* in two's complement */
} tp_int128;

TP_FN tp_int128 tp_int128_of(tp_pack word, int is_signed) {
    const tp_int128 number = {word, is_signed ? word >> 63 : tp_splat(0)};
    return number;
}

TP_FN tp_int128 tp_int128_add(tp_int128 x, tp_int128 y) {
    const tp_uints low = TP_BITS(tp_uints, x.low) + TP_BITS(tp_uints, y.low);
    const tp_ints carries = low < TP_BITS(tp_uints, x.low); /* -1 where it does */
    const tp_int128 sum = {TP_BITS(tp_pack, low), x.high + y.high - carries};
    return sum;
}

/* A square that is past every 64-bit type gets a high word of 1. Its sum still saturates, and no
 * number of them can overflow. */
TP_FN tp_int128 tp_int128_square(tp_int128 x) {
    const tp_uints sign = TP_BITS(tp_uints, x.high),
                   size = (TP_BITS(tp_uints, x.low) ^ sign) - sign;
    const tp_ints is_past = size > (tp_uint)0xffffffff;
    const tp_int128 square = {TP_BITS(tp_pack, size * size), is_past & (tp_int)1};
    return square;
}

TP_FN tp_int128 tp_int128_negate_where(tp_ints mask, tp_int128 x) {
    const tp_int128 flipped = {x.low ^ mask, x.high ^ mask};
    return tp_int128_add(flipped, tp_int128_of(mask & (tp_int)1, 0));
}

/* The bits of the nearest i64 or u64. */
TP_FN tp_pack tp_int128_saturate(tp_int128 x, int type) {
    const tp_pack negative = x.high >> 63;
    if (type == TP_U64)
        return tp_select(x.high == (tp_value)0, x.low, ~negative);
    return tp_select(x.high == x.low >> 63, x.low, negative ^ (tp_value)(TP_SIGN_BIT - 1));
}

/* ---- Division, of one magnitude at a time ---- */

typedef struct tp_quotient {
    tp_u64 high, low, remainder;
} tp_quotient;

/* Long division by a divisor of up to 2^63, with digits as wide as fit beside a remainder. */
TP_OUT_OF_LINE_FN tp_quotient tp_long_division(tp_u64 high, tp_u64 low, tp_u64 divisor) {
    if (high == 0) {
        const tp_quotient plain = {0, low / divisor, low % divisor};
        return plain;
    }
    const int digit_bits = divisor >> 32 ? 1 : 32;
    tp_quotient quotient = {high / divisor, 0, high % divisor};
    for (int done = 0; done < 64; done += digit_bits) {
        const tp_u64 part = quotient.remainder << digit_bits | (low << done) >> (64 - digit_bits);
        quotient.low = quotient.low << digit_bits | part / divisor;
        quotient.remainder = part % divisor;
    }
    return quotient;
}

/* The quotient is brought to between 55 and 64 bits, of which the last says whether any were left
 * out. Converting that rounds as the exact quotient would. */
TP_OUT_OF_LINE_FN double tp_nearest_double(tp_u64 high, tp_u64 low, tp_u64 divisor) {
    if (high == 0 && low >> 53 == 0)
        return (double)low / (double)divisor;
    tp_quotient quotient = tp_long_division(high, low, divisor);
    double scale = 1;
    for (; quotient.high != 0; quotient.high >>= 1, scale *= 2)
        quotient.low = quotient.high << 63 | quotient.low >> 1 | (quotient.low & 1);
    for (; quotient.low >> 54 == 0; scale /= 2) {
        const tp_u64 bit = 2 * quotient.remainder >= divisor;
        quotient.low = 2 * quotient.low + bit;
        quotient.remainder = 2 * quotient.remainder - bit * divisor;
    }
    return (double)(quotient.low | (quotient.remainder != 0)) * scale;
}

/* ---- Quotients by whole divisors other than 0, rounded to nearest with ties to even ---- */

TP_FN tp_int128 tp_int128_divide(tp_int128 x, tp_reals divisor) {
    const tp_ints negative = x.high >> 63;
    tp_int128 size = tp_int128_negate_where(negative, x);
    tp_pack rounds_up = tp_splat(0);
    TP_EACH_LANE(lane) {
        const tp_u64 by = (tp_u64)(divisor[lane] < 0 ? -divisor[lane] : divisor[lane]);
        const tp_quotient quotient =
            tp_long_division((tp_u64)size.high[lane], (tp_u64)size.low[lane], by);
        size.high[lane] = (tp_value)quotient.high;
        size.low[lane] = (tp_value)quotient.low;
        rounds_up[lane] = 2 * quotient.remainder + (quotient.low & 1) > by;
    }
    return tp_int128_negate_where(negative ^ (TP_BITS(tp_pack, divisor) >> 63),
                                  tp_int128_add(size, tp_int128_of(rounds_up, 0)));
}

TP_FN tp_reals tp_int128_divide_to_reals(tp_int128 x, tp_reals divisor) {
    const tp_int128 size = tp_int128_negate_where(x.high >> 63, x);
    tp_reals quotients = divisor;
    TP_EACH_LANE(lane) {
        const tp_u64 by = (tp_u64)(divisor[lane] < 0 ? -divisor[lane] : divisor[lane]);
        const double quotient =
            tp_nearest_double((tp_u64)size.high[lane], (tp_u64)size.low[lane], by);
        quotients[lane] = (x.high[lane] < 0) != (divisor[lane] < 0) ? -quotient : quotient;
    }
    return quotients;
}

#endif
