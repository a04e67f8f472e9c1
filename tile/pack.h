/* A pack is the TP_WIDTH values that a thread handles together. Its lanes hold floats, or integers
 * where those are exact or cheaper; masks and tap indices are integers of the same size. */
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

TP_FN tp_pack tp_shuffle(tp_pack low, tp_pack high, tp_ints picks) {
    tp_pack out = low;
    TP_SHUFFLE(out, low, high, picks);
    return out;
}

/* Each lane takes the value of lane `own ^ distance`. */
TP_FN tp_pack tp_swap_lanes(tp_pack value, int distance) {
    return tp_shuffle(value, value, tp_ramp(0, 1) ^ tp_splat_int(distance));
}

/* The even or the odd lanes of two packs. */
TP_FN tp_pack tp_unzip(tp_pack low, tp_pack high, int phase) {
#ifdef TP_NATIVE_UNZIP
    tp_pack out;
    TP_NATIVE_UNZIP(out, low, high, phase);
    return out;
#else
    return tp_shuffle(low, high, tp_ramp(phase, 2));
#endif
}

/* Many packs are shuffled into the first, one in each round from 1 on. This is a round's pick for
 * the lane that is to get lane `from` of pack `pack`. */
TP_FN tp_int tp_pick(int round, int pack, int from, int lane) {
    return (tp_int)(pack == round ? TP_WIDTH + from : pack == 0 && round == 1 ? from : lane);
}

/* Of `step` packs that follow each other in memory, elements phase, phase + step, ... */
TP_FN tp_pack tp_deinterleave(const tp_pack *packs, int step, int phase) {
    if (step == 1)
        return packs[0];
    if (step == 2)
        return tp_unzip(packs[0], packs[1], phase);
    if (step == 4)
        return tp_unzip(tp_unzip(packs[0], packs[1], phase % 2),
                        tp_unzip(packs[2], packs[3], phase % 2), phase / 2);
    tp_pack out = packs[0];
    TP_UNROLL
    for (int part = 1; part < step; part++) {
        tp_ints picks = tp_splat_int(0);
        TP_EACH_LANE(lane) {
            const int element = phase + lane * step;
            picks[lane] = tp_pick(part, element / TP_WIDTH, element % TP_WIDTH, lane);
        }
        out = tp_shuffle(out, packs[part], picks);
    }
    return out;
}

/* The first or second half of low[0], high[0], low[1], high[1], ... */
TP_FN tp_pack tp_zip(tp_pack low, tp_pack high, int half) {
    const tp_ints element = tp_ramp(half * TP_WIDTH, 1);
    return tp_shuffle(low, high, (element >> 1) + (element & 1) * tp_splat_int(TP_WIDTH));
}

/* The inverse of tp_deinterleave: pack `part` in memory, from the packs of all `step` phases. */
TP_FN tp_pack tp_interleave(const tp_pack *phases, int step, int part) {
    if (step == 1)
        return phases[0];
    if (step == 2)
        return tp_zip(phases[0], phases[1], part);
    if (step == 4)
        return tp_zip(tp_zip(phases[0], phases[2], part / 2),
                      tp_zip(phases[1], phases[3], part / 2), part % 2);
    tp_pack out = phases[0];
    TP_UNROLL
    for (int phase = 1; phase < step; phase++) {
        tp_ints picks = tp_splat_int(0);
        TP_EACH_LANE(lane) {
            const int element = part * TP_WIDTH + lane;
            picks[lane] = tp_pick(phase, element % step, element / step, lane);
        }
        out = tp_shuffle(out, phases[phase], picks);
    }
    return out;
}

/* The lanes without `bit` come from `low` and the others from `high`: those that had that bit if
 * `half` is 1, and else those that did not. */
TP_FN tp_pack tp_exchange(tp_pack low, tp_pack high, int bit, int half) {
    const tp_ints lane = tp_ramp(0, 1), from_high = (lane & (tp_int)bit) != (tp_int)0;
    return tp_shuffle(
        low, high, (lane & (tp_int)~bit) + (tp_int)(half * bit) + (from_high & (tp_int)TP_WIDTH));
}

/* Of TP_WIDTH packs, lane j of pack i becomes lane i of pack j. Each round swaps one bit of both.
 */
TP_FN void tp_transpose(tp_pack *packs) {
    TP_UNROLL
    for (int level = 1; level <= 6; level++) {
        const int bit = TP_WIDTH >> level;
        TP_UNROLL
        for (int i = 0; i < TP_WIDTH; i++) {
            if (bit == 0 || i & bit)
                continue;
            const tp_pack low = packs[i], high = packs[i + bit];
            packs[i] = tp_exchange(low, high, bit, 0);
            packs[i + bit] = tp_exchange(low, high, bit, 1);
        }
    }
}
