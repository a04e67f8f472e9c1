/* Prefixes and suffixes within one pack, after Hillis and Steele. Each round merges the pack with
 * a copy that is shifted twice as far as the one before:
 *
 *     pack        a   b    c     d
 *     round 1     a   ab   bc    cd
 *     round 2     a   ab   abc   abcd
 *
 * Under a dilation, or where channels are interleaved, a pack holds `period` sequences that take
 * its lanes in turn. It then uses only as many `lanes` as give them all the same length. */
#pragma once
#include "tile/state.h"

typedef struct tp_sequences {
    int period, lanes;
    tp_ints phase; /* the sequence that each lane belongs to */
    tp_ints place; /* and its place in that */
} tp_sequences;

TP_FN tp_sequences tp_sequences_of(tp_factor period, int lanes) {
    tp_sequences sequences = {(int)tp_min_dim(period.value, TP_WIDTH), lanes, {0}, {0}};
    TP_EACH_LANE(lane) {
        sequences.phase[lane] = (tp_int)tp_remainder(lane, period);
        sequences.place[lane] = (tp_int)tp_divide(lane, period);
    }
    return sequences;
}

TP_FN tp_state tp_shuffle_states(const tp_args *a, tp_state low, tp_state high, tp_ints picks) {
    TP_EACH_VALUE(k) TP_VALUE(low, k) = tp_shuffle(TP_VALUE(low, k), TP_VALUE(high, k), picks);
    if (tp_tracks_argmax(a))
        low.argmax = TP_BITS(tp_ints, tp_shuffle(TP_BITS(tp_pack, low.argmax),
                                                 TP_BITS(tp_pack, high.argmax), picks));
    return low;
}

/* The last is for lanes whose taps are in no order, where only the totals are wanted. */
enum { TP_PREFIXES, TP_SUFFIXES, TP_UNORDERED };

TP_FN tp_state tp_scan_round(const tp_args *a, int direction, tp_state state, int shift) {
    if (direction == TP_PREFIXES)
        return tp_merge_later(
            a, tp_shuffle_states(a, tp_init(a), state, tp_ramp(TP_WIDTH - shift, 1)), state);
    const tp_state next = tp_shuffle_states(a, state, tp_init(a), tp_ramp(shift, 1));
    return direction == TP_SUFFIXES ? tp_merge_later(a, state, next) : tp_merge(a, state, next);
}

/* The unused lanes must hold the identity. */
TP_FN tp_state tp_scan_lanes(const tp_args *a, const tp_sequences *sequences, int direction,
                             tp_state state) {
    TP_UNROLL
    for (int round = 0; round < 6; round++) {
        const int shift = sequences->period << round;
        if (1 << round < TP_WIDTH && shift < sequences->lanes)
            state = tp_scan_round(a, direction, state, shift);
    }
    return state;
}

/* Gives each lane of a scanned pack the total of its sequence. */
TP_FN tp_state tp_totals_of(const tp_args *a, const tp_sequences *sequences, int direction,
                            tp_state scanned) {
    const tp_dim last =
        direction == TP_PREFIXES ? tp_max_dim(sequences->lanes - sequences->period, 0) : 0;
    return tp_shuffle_states(a, scanned, scanned, sequences->phase + (tp_int)last);
}
