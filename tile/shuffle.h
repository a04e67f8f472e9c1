/* Moves values between the lanes of packs. Every pattern is a constant, so each of these compiles
 * to a few shuffle instructions. */
#pragma once
#include "tile/pack.h"

/* Lane i takes lane picks[i] of the two packs laid end to end. */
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

/* Of `step` packs that follow each other in memory and hold pixels of `size` elements, returns the
 * pixels phase, phase + step, ... */
TP_FN tp_pack tp_deinterleave_pixels(const tp_pack *packs, int step, int size, int phase) {
    tp_pack out = packs[0];
    TP_UNROLL
    for (int part = 1; part < step; part++) {
        tp_ints picks = tp_splat_int(0);
        TP_EACH_LANE(lane) {
            const int element = (phase + lane / size * step) * size + lane % size;
            picks[lane] = tp_pick(part, element / TP_WIDTH, element % TP_WIDTH, lane);
        }
        out = tp_shuffle(out, packs[part], picks);
    }
    return out;
}

/* The same for single elements. */
TP_FN tp_pack tp_deinterleave(const tp_pack *packs, int step, int phase) {
    if (step == 2)
        return tp_unzip(packs[0], packs[1], phase);
    if (step == 4)
        return tp_unzip(tp_unzip(packs[0], packs[1], phase % 2),
                        tp_unzip(packs[2], packs[3], phase % 2), phase / 2);
    return tp_deinterleave_pixels(packs, step, 1, phase);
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

/* Transposes TP_WIDTH packs, so that lane j of pack i becomes lane i of pack j. Each round swaps
 * one bit of i and j. */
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
