/* A state is a reduction in progress: the accumulator of any operation, with its argmax and its
 * count where the job needs them. The state of a single input is called a term. Pipelines only
 * create, mask, merge and move states, so none of them knows which operation it runs. */
#pragma once
#include "tile/int128.h"
#include "tile/op.h"
#include "tile/shuffle.h"

/* A sum in integer lanes has two values: a low word, and a high one that it carries into. */
#define TP_CARRIES (TP_INT64_LANES && !TP_BACKWARD && (TP_FACTS & TP_ADDS))
#define tp_carries(a) (TP_CARRIES && tp_has(a, TP_ADDS))

/* Where an empty window gives NaN, it must be told from one of zeros or of minus infinity. A mean
 * counts its taps for that. A selection without indices starts from NaN, which any tap beats. */
#define TP_KEEPS_COUNT                                                                             \
    (TP_COUNTS || (TP_EMPTY_IS_NAN && (TP_FACTS & TP_DIVIDES)) ||                                  \
     (TP_LEAST_COUNT == TP_COUNT_IN_STATE && !(TP_FACTS & TP_MOMENTS)))
#define tp_keeps_count(a)                                                                          \
    (tp_counts(a) || (tp_empty_is_nan(a) && tp_has(a, TP_DIVIDES)) ||                              \
     (tp_least_count(a) == TP_COUNT_IN_STATE && !tp_has(a, TP_MOMENTS)))
#define tp_starts_from_nan(a)                                                                      \
    (TP_FLOAT_LANES && tp_empty_is_nan(a) && tp_selects(a) && !tp_tracks_argmax(a))

/* The operation's values come first, and then the count of real taps, if that is kept. */
#define TP_COUNT_PLACE (TP_OP_VALUES ? TP_OP_VALUES : TP_CARRIES ? 2 : 1)
#define TP_VALUES (TP_BACKWARD ? 1 : TP_COUNT_PLACE + TP_KEEPS_COUNT)

/* In a term of a scattered gradient, `argmax` is the index that it is addressed to. */
typedef struct tp_state {
    tp_pack value;
    tp_ints argmax;
#ifdef TP_STATES_NOTE_NAN
    tp_lanes lanes_with_nan; /* see tile/gpu/merge.h */
#endif
#if TP_VALUES > 1
    tp_pack more[TP_VALUES - 1];
#define TP_VALUE(state, k) (*((k) ? &(state).more[(k)-1] : &(state).value))
#else
#define TP_VALUE(state, k) (state).value
#endif
} tp_state;

#define TP_EACH_VALUE(k)                                                                           \
    TP_UNROLL                                                                                      \
    for (int k = 0; k < TP_VALUES; k++)
#define TP_COUNT(state) TP_VALUE(state, TP_VALUES - 1)

/* The argmax of no tap. It stays negative under any offset that a pipeline adds. */
#define TP_NO_TAP (-((tp_i64)1 << (TP_LANE_BITS - 2)))

TP_FN tp_state tp_state_of(tp_pack value, tp_ints argmax) {
    tp_state state;
    TP_EACH_VALUE(k) TP_VALUE(state, k) = k ? tp_splat(0) : value;
    state.argmax = argmax;
#ifdef TP_STATES_NOTE_NAN
    state.lanes_with_nan = 0;
#endif
    return state;
}

/* These convert between a state and the op_state of the operation. */
#if TP_OP_VALUES && !TP_BACKWARD
TP_FN op_state tp_to_op(tp_state state) {
    op_state own;
    TP_EACH_VALUE(k) if (k < TP_OP_VALUES)((tp_pack *)&own)[k] = TP_VALUE(state, k);
    return own;
}

TP_FN tp_state tp_with_op(tp_state state, op_state own) {
    TP_EACH_VALUE(k) if (k < TP_OP_VALUES) TP_VALUE(state, k) = ((tp_pack *)&own)[k];
    return state;
}
#elif TP_OP_VALUES
#define tp_to_op(state) op_init(a)
#define tp_with_op(state, own) ((void)(own), (state))
#else
#define tp_to_op(state) (state).value

TP_FN tp_state tp_with_op(tp_state state, op_state own) {
    state.value = own;
    return state;
}
#endif

#if TP_INT64_LANES
TP_FN tp_int128 tp_sum_in(tp_state state) {
    const tp_int128 sum = {state.value, TP_VALUE(state, TP_CARRIES)};
    return sum;
}

TP_FN tp_state tp_with_sum(tp_state state, tp_int128 sum) {
    TP_VALUE(state, TP_CARRIES) = sum.high;
    state.value = sum.low;
    return state;
}
#endif

/* The lanes that have no real tap, as far as the state keeps track of that. */
TP_FN tp_ints tp_is_empty(const tp_args *a, tp_state state) {
    if (tp_gives_indices(a))
        return state.argmax < (tp_int)0;
    if (tp_starts_from_nan(a))
        return tp_is_nan(state.value);
    if (tp_keeps_count(a))
        return TP_COUNT(state) == (tp_value)0;
    return tp_splat_int(0);
}

/* The identity, which is the state of no tap. Where a slope may be NaN, gathering nothing differs
 * from gathering 0, so such a sum starts at minus zero, which no term is. */
TP_FN tp_state tp_init(const tp_args *a) {
    const tp_pack nothing = tp_slopes_last(a) || (tp_has(a, TP_NORM) && op_tells_zeros(a))
                                ? tp_negate(tp_splat(0))
                                : tp_splat(0);
    const tp_pack loser = tp_starts_from_nan(a) ? TP_CONVERT(tp_pack, tp_nans()) : tp_lowest_key();
    const tp_state state = tp_state_of(tp_selects(a) ? loser : nothing, tp_splat_int(TP_NO_TAP));
    return tp_merges_by_op(a) ? tp_with_op(state, op_init(a)) : state;
}

/* Picks each lane from one of two states. */
TP_FN tp_state tp_select_state(const tp_args *a, tp_ints mask, tp_state yes, tp_state no) {
    TP_EACH_VALUE(k) TP_VALUE(yes, k) = tp_select(mask, TP_VALUE(yes, k), TP_VALUE(no, k));
    if (tp_tracks_argmax(a))
        yes.argmax = tp_select_int(mask, yes.argmax, no.argmax);
    return (void)a, yes;
}

/* Puts the identity into the lanes that are not `real`. */
TP_FN tp_state tp_mask_lanes(const tp_args *a, tp_state state, tp_ints real) {
#ifdef TP_NATIVE_TELLING_SQUARE
    /* Masking with plus zero is one instruction, and the negations cancel that square's own. */
    if (!TP_BACKWARD && TP_VALUES == 1 && tp_has(a, TP_NORM) && op_tells_zeros(a))
        return tp_state_of(-tp_select(real, -state.value, tp_splat(0)), state.argmax);
#endif
    return tp_select_state(a, real, state, tp_init(a));
}

TP_FN tp_state tp_lift_values(const tp_args *a, tp_pack x) {
    tp_state state = tp_state_of(x, tp_splat_int(0));
#if TP_CARRIES
    if (tp_carries(a)) {
        const tp_int128 term = tp_int128_of(x, tp_input_type(a) != TP_U64);
        return tp_with_sum(state, tp_has(a, TP_SQUARES) ? tp_int128_square(term) : term);
    }
#endif
    state = tp_with_op(state, op_lift(a, tp_has(a, TP_NORM) ? x : tp_rounded(a, x)));
    state.value = tp_rounded(a, state.value);
    return state;
}

/* The state of a window whose only tap is x, with tap index 0. `real` is what a mask says of it. */
TP_FN tp_state tp_lift(const tp_args *a, tp_pack x, tp_ints real) {
    tp_state state = tp_lift_values(a, x);
    if (TP_VALUES > TP_COUNT_PLACE)
        TP_COUNT(state) = tp_splat(1);
    if (tp_skips_nan(a) && tp_selects(a))
        real = real & ~tp_key_is_nan(state.value);
    if (tp_skips_nan(a) && !tp_has(a, TP_ORDERS_BITS))
        real = real & ~tp_is_nan(x);
    return tp_drops_taps(a) ? tp_mask_lanes(a, state, real) : state;
}

/* Picks each lane's value and argmax from one of two states. */
#ifdef TP_NATIVE_MASKS
TP_FN tp_state tp_choose(tp_mask mask, tp_state yes, tp_state no) {
    TP_NATIVE_BLEND(no.value, mask, yes.value, no.value);
    TP_NATIVE_BLEND(no.argmax, mask, yes.argmax, no.argmax);
    return no;
}
#else
TP_FN tp_state tp_choose(tp_ints mask, tp_state yes, tp_state no) {
    return tp_state_of(tp_select(mask, yes.value, no.value),
                       tp_select_int(mask, yes.argmax, no.argmax));
}
#endif

/* Gives what two states were merged into the count of both. */
TP_FN tp_state tp_with_count_of(tp_state merged, tp_state x, tp_state y) {
    if (TP_VALUES > TP_COUNT_PLACE)
        TP_COUNT(merged) = TP_COUNT(x) + TP_COUNT(y);
    return merged;
}

TP_FN tp_state tp_count_both(tp_state x, tp_state y) {
    return tp_with_count_of(x, x, y);
}

TP_FN tp_pack tp_added(const tp_args *a, tp_pack x, tp_pack y) {
    return tp_rounded(a, x + y);
}

/* Merges two states whose taps may lie in any order. */
TP_FN tp_state tp_merge(const tp_args *a, tp_state x, tp_state y) {
    if (tp_merges_by_op(a))
        return tp_with_op(tp_count_both(x, y), op_merge(a, tp_to_op(x), tp_to_op(y)));
#if TP_CARRIES
    if (tp_carries(a))
        return tp_with_sum(tp_count_both(x, y), tp_int128_add(tp_sum_in(x), tp_sum_in(y)));
#endif
    if (tp_starts_from_nan(a)) {
        x.value = tp_select((y.value > x.value) | tp_is_nan(x.value), y.value, x.value);
        return tp_count_both(x, y);
    }
    if (!tp_tracks_argmax(a)) {
        x.value = tp_selects(a) ? tp_max(x.value, y.value) : tp_added(a, x.value, y.value);
        return tp_count_both(x, y);
    }
    /* In unpooling the later window wins: by its argmax, or else by coming second. */
    if (TP_BACKWARD) {
        const tp_ints stands = x.argmax > y.argmax;
        return tp_state_of(tp_select(stands, x.value, y.value),
                           tp_select_int(stands, x.argmax, y.argmax));
    }
#ifdef TP_NATIVE_MASKS
    tp_mask wins;
    TP_NATIVE_WINS(wins, y, x);
    return tp_with_count_of(tp_choose(wins, y, x), x, y);
#else
    /* As an unsigned number, the argmax of no tap comes after every real one. */
    const tp_ints earlier = TP_BITS(tp_uints, y.argmax) < TP_BITS(tp_uints, x.argmax);
    tp_ints wins = (y.value > x.value) | ((y.value == x.value) & earlier);
    if (!tp_skips_nan(a))
        wins = wins | (tp_is_nan(y.value) & ~(tp_is_nan(x.value) & earlier));
    return tp_with_count_of(tp_choose(wins, y, x), x, y);
#endif
}

/* Merges a state with one whose taps all come later. A tie then needs no comparison of argmaxes,
 * except in a later pass, whose states have reduced another axis already. `is_inside` promises
 * that every lane of the first state has a tap inside x. */
TP_FN tp_state tp_merge_in_order(const tp_args *a, tp_state state, tp_state later, int is_inside) {
    const int has_tap = is_inside && !tp_drops_taps(a);
    if (!tp_gives_indices(a) || !tp_first_pass(a))
        return tp_merge(a, state, later);
#ifdef TP_NATIVE_MASKS
    tp_mask stands;
    TP_NATIVE_STANDS(stands, state, later, has_tap);
    return tp_with_count_of(tp_choose(stands, state, later), state, later);
#else
    tp_ints wins = later.value > state.value;
    if (!has_tap)
        wins = wins | (state.argmax < 0);
    if (!tp_skips_nan(a))
        wins = wins | tp_is_nan(later.value);
    return tp_with_count_of(tp_choose(wins, later, state), state, later);
#endif
}

TP_FN tp_state tp_merge_later(const tp_args *a, tp_state state, tp_state later) {
    return tp_merge_in_order(a, state, later, 0);
}

/* An accumulator for a reduction of any length. A pipeline merges up to TP_CHUNK terms plainly, and
 * adds each such chunk here with Kahan's compensation. */
typedef struct tp_accumulator {
    tp_state state;
    tp_pack excess; /* what rounding has added to the sum so far */
} tp_accumulator;

enum { TP_CHUNK = 32 };

TP_FN tp_accumulator tp_init_accumulator(const tp_args *a) {
    const tp_accumulator total = {tp_init(a), tp_splat(0)};
    return total;
}

TP_FN tp_accumulator tp_accumulate(const tp_args *a, tp_accumulator total, tp_state later) {
    if (!tp_long_sum(a) || tp_merges_by_op(a)) {
        total.state = tp_merge_later(a, total.state, later);
        return total;
    }
    const tp_pack term = later.value - total.excess, sum = total.state.value + term;
    const tp_pack excess = (sum - total.state.value) - term;
    /* An infinite sum has no excess to speak of. */
    total.excess = tp_select(excess * 0 == 0, excess, tp_splat(0));
    total.state.value = sum;
    total.state = tp_count_both(total.state, later);
    return total;
}

/* Sets `out` to `state` with `move(pack, how)` applied to each of its packs. */
#define TP_MOVE_STATE(a, out, state, move, how)                                                    \
    do {                                                                                           \
        out = state;                                                                               \
        TP_EACH_VALUE(k) TP_VALUE(out, k) = move(TP_VALUE(state, k), how);                         \
        if (tp_tracks_argmax(a))                                                                   \
            (out).argmax = TP_BITS(tp_ints, move(TP_BITS(tp_pack, (state).argmax), how));          \
    } while (0)

/* ---- States in the workspace ---- */

/* A generic kernel's state has values that the job may not need, and those are not stored. */
TP_FN int tp_has_value(const tp_args *a, int k) {
    return k == TP_COUNT_PLACE ? tp_keeps_count(a) : k == 0 || !TP_CARRIES || tp_carries(a);
}

TP_FN tp_coord tp_value_coord(const tp_args *a, tp_coord coord, int k) {
    return tp_of_value(coord, k > 1 && !tp_has_value(a, 1) ? k - 1 : k);
}

TP_FN void tp_spill(const tp_args *a, tp_coord coord, tp_state state) {
    TP_EACH_VALUE(k) {
        if (tp_has_value(a, k))
            tp_write_lanes(a, TP_OUTPUT, tp_value_coord(a, coord, k), TP_VALUE(state, k));
    }
    if (tp_tracks_argmax(a))
        tp_write_lanes(a, TP_OUTPUT_INDICES, coord, TP_BITS(tp_pack, state.argmax));
}

TP_FN tp_state tp_spilled(const tp_args *a, tp_coord coord) {
    tp_state state = tp_state_of(tp_splat(0), tp_splat_int(0));
    TP_EACH_VALUE(k) {
        if (tp_has_value(a, k))
            TP_VALUE(state, k) = tp_read_lanes(a, TP_INPUT, tp_value_coord(a, coord, k));
    }
    if (tp_tracks_argmax(a))
        state.argmax = TP_BITS(tp_ints, tp_read_lanes(a, TP_INPUT_INDICES, coord));
    return state;
}
