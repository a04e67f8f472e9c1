/* The operations, as init, lift, take, merge, finish and slope. Pipelines never name one. */
#pragma once

#include "tile/rank.h"

/* A reduction in progress. In backward `label` is the index that a term is addressed to. */
typedef struct tp_state {
    tp_pack value;
    tp_ints label;
} tp_state;

/* The label of no tap stays negative under any shift that a pipeline makes. */
#define TP_NO_TAP (-((tp_i64)1 << (8 * TP_LANE_BYTES - 2)))

TP_FN tp_state tp_state_of(tp_pack value, tp_ints label) {
    const tp_state state = {value, label};
    return state;
}

/* Whether a sum may leave the range that its result is in. `tile/norm.h` sees to those. */
TP_FN int tp_watches_range(const tp_args *a) {
    const int type = tp_source_type(a);
    const int squares_fit = TP_LANE_BYTES == 8 ? type != TP_F64 : type != TP_F32 && type != TP_BF16;
    const int powers_fit = tp_power(a) == 1 || (tp_power(a) == 2 && !TP_BACKWARD && squares_fit);
    return tp_op(a) == TP_LP && (!powers_fit || tp_rounding_type(a) != TP_NO_TYPE);
}

/* Where the slope may be NaN, gathering nothing differs from gathering 0. Such a sum starts at
 * minus zero, which no term is. So does a sum of powers: see tp_power_of. */
TP_FN tp_state tp_init(const tp_args *a) {
    const tp_pack nothing =
        tp_slope_reads_x(a) || tp_watches_range(a) ? tp_negate(tp_splat(0)) : tp_splat(0);
    return tp_state_of(tp_selects(a) ? tp_lowest_rank() : nothing, tp_splat_int(TP_NO_TAP));
}

/* Lanes outside the mask become padding. */
TP_FN tp_state tp_keep(const tp_args *a, tp_state state, tp_ints mask) {
#ifdef TP_NATIVE_TELLING_SQUARE
    /* Masking with plus zero is one instruction, and the negations cancel that square's own. */
    if (!TP_BACKWARD && tp_watches_range(a))
        return tp_state_of(-tp_select(mask, -state.value, tp_splat(0)), state.label);
#endif
    state.value = tp_select(mask, state.value, tp_init(a).value);
    if (tp_labelled(a))
        state.label = tp_select_int(mask, state.label, tp_init(a).label);
    return state;
}

TP_FN tp_pack tp_rounded(const tp_args *a, tp_pack value) {
    return tp_rounding_type(a) != TP_NO_TYPE ? tp_round_to(value, tp_rounding_type(a)) : value;
}

/* magnitude to the power of p + change, where change is 0 or -1. */
TP_FN tp_pack tp_raise(const tp_args *a, tp_pack magnitude, int change) {
    if (tp_power(a) == 0)
        return tp_pow(magnitude, a->p + change);
    const int power = tp_power(a) + change;
    return power == 2 ? magnitude * magnitude : power == 1 ? magnitude : tp_splat(1);
}

/* sum to the power of 1 / p. */
TP_FN tp_pack tp_root(const tp_args *a, tp_pack sum) {
    return tp_power(a) == 1 ? sum : tp_power(a) == 2 ? tp_sqrt(sum) : tp_pow(sum, 1 / a->p);
}

/* |x| to the power of p. If the range is watched, only that of 0 is minus zero, so a sum tells a
 * window of zeros from one whose powers underflow. */
TP_FN tp_pack tp_power_of(const tp_args *a, tp_pack x) {
#ifdef TP_NATIVE_TELLING_SQUARE
    if (tp_watches_range(a) && tp_power(a) == 2 && tp_rounding_type(a) == TP_NO_TYPE) {
        TP_NATIVE_TELLING_SQUARE(x);
        return x;
    }
#endif
    const tp_pack rounded = tp_rounded(a, x);
    const tp_pack power = tp_raise(a, tp_power(a) == 2 ? rounded : tp_abs(rounded), 0);
    return tp_watches_range(a) ? tp_select(x == 0, tp_negate(power), power) : power;
}

/* The state of a window whose only tap is x, with label 0. */
TP_FN tp_state tp_lift(const tp_args *a, tp_pack x) {
    tp_state state = tp_state_of(x, tp_splat_int(0));
    if (tp_selects(a)) {
        state.value = tp_rank_of(a, x);
        return tp_skips_nan(a) ? tp_keep(a, state, ~tp_rank_is_nan(state.value)) : state;
    }
    x = tp_op(a) == TP_LP ? tp_power_of(a, x) : tp_rounded(a, x);
    x = tp_op(a) == TP_SUMSQ ? x * x : x;
    state.value = tp_rounded(a, x);
    return state;
}

#ifdef TP_NATIVE_MASKS
TP_FN tp_state tp_choose(tp_mask mask, tp_state yes, tp_state no) {
    TP_NATIVE_BLEND(no.value, mask, yes.value, no.value);
    TP_NATIVE_BLEND(no.label, mask, yes.label, no.label);
    return no;
}
#else
TP_FN tp_state tp_choose(tp_ints mask, tp_state yes, tp_state no) {
    return tp_state_of(tp_select(mask, yes.value, no.value),
                       tp_select_int(mask, yes.label, no.label));
}
#endif

/* Joins two states whose taps may lie in any order. */
TP_FN tp_state tp_merge(const tp_args *a, tp_state x, tp_state y) {
    if (!tp_labelled(a)) {
        x.value = tp_selects(a) ? tp_max(x.value, y.value) : tp_rounded(a, x.value + y.value);
        return x;
    }
#ifdef TP_NATIVE_MASKS
    tp_mask wins;
    TP_NATIVE_WINS(wins, y, x);
    return tp_choose(wins, y, x);
#else
    /* Unsigned, no tap comes after every tap. */
    const tp_ints earlier = TP_BITS(tp_uints, y.label) < TP_BITS(tp_uints, x.label);
    tp_ints wins = (y.value > x.value) | ((y.value == x.value) & earlier);
    if (!tp_skips_nan(a))
        wins = wins | (tp_is_nan(y.value) & ~(tp_is_nan(x.value) & earlier));
    return tp_choose(wins, y, x);
#endif
}

/* Joins a state with one further along an axis, which is cheaper. After a pass over another axis
 * that says nothing about the order of their taps. `is_real` promises that no lane of the first is
 * only padding. */
TP_FN tp_state tp_take_after(const tp_args *a, tp_state state, tp_state later, int is_real) {
    const int has_tap = is_real && !tp_skips_nan(a);
    if (!tp_labelled(a) || !tp_first_pass(a))
        return tp_merge(a, state, later);
#ifdef TP_NATIVE_MASKS
    tp_mask stands;
    TP_NATIVE_STANDS(stands, state, later, has_tap);
    return tp_choose(stands, state, later);
#else
    tp_ints wins = later.value > state.value;
    if (!has_tap)
        wins = wins | (state.label < 0);
    if (!tp_skips_nan(a))
        wins = wins | tp_is_nan(later.value);
    return tp_choose(wins, later, state);
#endif
}

TP_FN tp_state tp_take(const tp_args *a, tp_state state, tp_state later) {
    return tp_take_after(a, state, later, 0);
}

/* A reduction of any length. Pipelines add up to TP_CHUNK terms plainly, and accumulate those. */
typedef struct tp_total {
    tp_state state;
    tp_pack excess; /* what rounding has added so far, after Kahan */
} tp_total;

enum { TP_CHUNK = 32 };

TP_FN tp_total tp_init_total(const tp_args *a) {
    const tp_total total = {tp_init(a), tp_splat(0)};
    return total;
}

TP_FN tp_total tp_accumulate(const tp_args *a, tp_total total, tp_state later) {
    if (!tp_long_sum(a)) {
        total.state = tp_take(a, total.state, later);
        return total;
    }
    const tp_pack term = later.value - total.excess, sum = total.state.value + term;
    const tp_pack excess = (sum - total.state.value) - term;
    /* An infinite sum has no excess to speak of. */
    total.excess = tp_select(excess * 0 == 0, excess, tp_splat(0));
    total.state.value = sum;
    return total;
}

/* The nearest integer to sum / divisor, ties to even. */
TP_FN tp_i64 tp_exact_mean(tp_i64 sum, tp_i64 divisor) {
    const tp_i64 quotient = sum / divisor, rest = sum % divisor;
    const tp_i64 below = rest < 0 ? -rest : rest,
                 above = (divisor < 0 ? -divisor : divisor) - below;
    const int away = below > above || (below == above && quotient % 2 != 0);
    return quotient + (away ? ((sum < 0) != (divisor < 0) ? -1 : 1) : 0);
}

/* The result of a sum. Only an average reads `divisor`. */
TP_FN tp_reals tp_finish(const tp_args *a, tp_pack sum, tp_reals divisor) {
    tp_reals result = TP_CONVERT(tp_reals, sum);
    if (tp_op(a) != TP_AVG)
        return result;
    if (!TP_FLOAT_LANES && tp_is_integer(tp_dest_type(a))) {
        TP_EACH_LANE(lane) {
            result[lane] = (tp_real)tp_exact_mean((tp_i64)sum[lane], (tp_i64)divisor[lane]);
        }
        return result;
    }
    /* Only a true division keeps the ties of an integer mean. */
    return tp_integral(a) ? result / divisor : result * tp_reciprocal(divisor);
}

#define TP_LEAST_NORMAL (TP_LANE_BYTES == 8 ? 2.2250738585072014e-308 : 1.1754943508222875e-38)

TP_FN tp_pack tp_nan_where(tp_ints mask, tp_pack value) {
    return TP_BITS(tp_pack, TP_BITS(tp_ints, value) | mask);
}

/* magnitude to the power of p - 1, or NaN where that underflows. */
TP_FN tp_pack tp_slope_power(const tp_args *a, tp_pack magnitude) {
    const tp_pack power = tp_raise(a, magnitude, -1);
    return tp_power(a) == 0 ? tp_nan_where(power < (tp_value)TP_LEAST_NORMAL, power) : power;
}

TP_FN tp_pack tp_slope(const tp_args *a, tp_pack gathered, tp_pack x) {
    /* An element that gathered nothing has no gradient, whatever it holds. */
    tp_ints flat = TP_BITS(tp_uints, gathered) == TP_SIGN_BIT;
    tp_pack dx = gathered * (x + x);
    if (tp_op(a) != TP_SUMSQ) {
        const tp_pack size = tp_op(a) == TP_LP ? tp_slope_power(a, tp_abs(x)) : tp_splat(1);
        dx = tp_select(tp_is_nan(x), x, tp_times_sign(gathered * size, x));
        flat = flat | (x == 0);
    }
    return tp_select(flat, tp_splat(0), dx);
}
