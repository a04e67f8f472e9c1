/* scan on a GPU: one axis of a large window, after van Herk, Gil and Werman, on two levels.
 *
 * A group of threads has a tile of neighbouring outputs, and no more of them than a window has
 * taps. Their windows then begin in a leading tile of inputs, cover a middle, and end in a trailing
 * tile. Each thread loads its run of both tiles, and a share of the middle:
 *
 *                     leading tile         middle         trailing tile
 *     thread       | 0  | 1  | 2  | 3  | 0123012301 | 0  | 1  | 2  | 3  |
 *     a window of 1       [--|---------------------------|-]
 *                        suffix          between        prefix
 *
 * A window is a suffix of its thread's leading run, a prefix of its trailing run, and what lies
 * between the two, which the group works out from its threads' totals in a few exchanges. Nothing
 * is subtracted, so a NaN or a huge value never outlives its window.
 *
 * A window of very many tiles would leave a long middle for each. The group then walks over several
 * tiles, which have most of that middle in common.
 *
 * Backward is the same with the window mirrored. Whatever the stride, the scan slides over
 * positions one at a time, and gpu_positions.h says which inputs and outputs those have. */
#pragma once
#include "pipeline/scan/gpu_outputs.h"

enum {
    TP_TILE = TP_GROUP * TP_RUN,
    TP_IN_FLIGHT = 4, /* loads of the middle that are issued together */
    /* The same in a long middle. A short run means large states, and no registers for more. */
    TP_MANY_IN_FLIGHT = TP_RUN < 8 ? TP_IN_FLIGHT : 8
};

/* A team that transposes may hold several groups, side by side. */
TP_FN int tp_group_member(void) {
    return tp_team_member() % TP_GROUP;
}

/* ---- Inputs ---- */

/* Reduces `count` taps, `step` apart from `tap` on, but none from `end` on. All are on the axis. */
TP_FN tp_state tp_reduce_taps(const tp_args *a, tp_coord start, tp_dim tap, int step, int count,
                              tp_dim end) {
    const tp_dim dilation = tp_pass_window(a, TP_TEAM_AXIS).dilation.value;
    start = tp_placed(start, start.at[TP_TEAM_AXIS] + tap * dilation);
    tp_state state = tp_init(a);
    TP_UNROLL
    for (int i = 0; i < count; i++) {
        const int is_real = i == 0 || tap + i * step < end;
        const tp_coord input = tp_moved_by_taps(a, start, TP_TEAM_AXIS, is_real ? i * step : 0);
        const tp_state term = tp_offset_argmax(a, tp_input_at(a, input, 1),
                                               tp_tap_index(a, TP_TEAM_AXIS, tap + i * step));
        state = i ? tp_take(a, state, tp_keep(a, term, tp_splat_int(-is_real))) : term;
    }
    return state;
}

/* Reduces every `step`th tap from `first` up to `end`, beginning with number `turn`. */
TP_FN tp_state tp_reduce_share(const tp_args *a, tp_coord start, tp_dim first, tp_dim end, int turn,
                               int step) {
    const tp_factor dilation = tp_pass_window(a, TP_TEAM_AXIS).dilation;
    const tp_dim origin = start.at[TP_TEAM_AXIS];
    end = tp_least(end, tp_divide_up(tp_positions(a) - origin, dilation));
    tp_dim tap = tp_most(first, tp_first_real_tap(a, TP_TEAM_AXIS, start)) + turn;
    tp_total total = tp_init_total(a);
    if (TP_LONG_MIDDLE && tap < end &&
        tp_is_interior(a, origin + tap * dilation.value, origin + (end - 1) * dilation.value)) {
        TP_ROLLED
        for (; tap + (TP_MANY_IN_FLIGHT - 1) * step < end; tap += TP_MANY_IN_FLIGHT * step) {
            tp_mark("share inside");
            total =
                tp_accumulate(a, total,
                              tp_reduce_taps(a, tp_with_whole_windows(a, start), tap, step,
                                             TP_MANY_IN_FLIGHT, tap + TP_MANY_IN_FLIGHT * step));
        }
    }
    TP_ROLLED
    for (; tap < end; tap += TP_IN_FLIGHT * step) {
        tp_mark("share");
        total = tp_accumulate(a, total, tp_reduce_taps(a, start, tap, step, TP_IN_FLIGHT, end));
    }
    return total.state;
}

/* Loads the places that a thread moves, of the tile at `start`. Only waves at an edge test each. */
TP_FN void tp_load_run(const tp_args *a, tp_coord start, tp_state *run) {
    const tp_dim first = tp_moved_coord(a, start, 0).at[TP_TEAM_AXIS];
    const tp_dim last = tp_moved_coord(a, start, TP_RUN - 1).at[TP_TEAM_AXIS];
    if (tp_wave_agrees(tp_is_interior(a, first, last))) {
        tp_mark("load inside");
        start = tp_with_whole_windows(a, start);
        TP_EACH_IN_RUN(i) run[i] = tp_input_at(a, tp_moved_coord(a, start, i), 1);
    } else if (tp_wave_agrees(tp_is_exterior(a, first, last))) {
        tp_mark("load nothing");
        TP_EACH_IN_RUN(i) run[i] = tp_init(a);
    } else {
        tp_mark("load at an edge");
        TP_EACH_IN_RUN(i) run[i] = tp_input_at(a, tp_moved_coord(a, start, i), 0);
    }
}

/* What a thread has of the inputs that lie between a tile's leading and trailing ones. */
typedef struct tp_shares {
    tp_total middle; /* on a walk, with the trailing tiles that it has passed */
    tp_state ahead;  /* of one leading tile of the walk, which a few threads share */
    int tile_ahead;
} tp_shares;

TP_FN tp_shares tp_load_shares(const tp_args *a, tp_coord team_start) {
    enum { TP_SHARERS = TP_GROUP / TP_TILES_WALKED };
    const int member = tp_group_member(), tile = member / TP_SHARERS;
    /* A group counts its taps from the start of its first window. */
    const tp_coord start =
        tp_moved_by_taps(a, team_start, TP_TEAM_AXIS, (tp_team_member() - member) * TP_RUN);
    tp_shares shares = {tp_init_total(a), tp_init(a), tile};
    shares.middle.state =
        tp_reduce_share(a, start, TP_TILES_WALKED * TP_TILE, (tp_dim)a->length, member, TP_GROUP);
    if (tile > 0)
        shares.ahead = tp_reduce_share(a, start, tile * TP_TILE, (tile + 1) * TP_TILE,
                                       member % TP_SHARERS, TP_SHARERS);
    return shares;
}

TP_FN tp_state tp_share_at(const tp_args *a, tp_shares shares, int tile) {
    if (TP_TILES_WALKED == 1)
        return shares.middle.state;
    const tp_state ahead = tp_keep(a, shares.ahead, tp_splat_int(-(shares.tile_ahead > tile)));
    return tp_take(a, ahead, shares.middle.state);
}

/* ---- Windows ---- */

/* Merges into `between` the `leading` of each later thread of the group, and the `trailing` of each
 * earlier one. In a butterfly, those two become the totals of 2, 4, 8... threads. */
TP_FN tp_state tp_scan_group(const tp_args *a, tp_slots *slots, tp_state between, tp_state leading,
                             tp_state trailing) {
    TP_UNROLL
    for (int distance = 1; distance < TP_GROUP; distance *= 2) {
        tp_put(a, slots, tp_thread(), leading);
        tp_put(a, slots, TP_THREADS + tp_thread(), trailing);
        tp_barrier();
        const int other_is_earlier = (tp_team_member() & distance) != 0;
        const int other = tp_thread() + (other_is_earlier ? -distance : distance) * TP_MEMBER_STEP;
        between = tp_merge(a, between, tp_get(a, slots, other_is_earlier * TP_THREADS + other));
        leading = tp_merge(a, leading, tp_get(a, slots, other));
        trailing = tp_merge(a, trailing, tp_get(a, slots, TP_THREADS + other));
        tp_barrier();
    }
    return between;
}

/* Works out the windows that begin in the run `leading`, whose first tap has the number `tap`.
 * `share` is this thread's part of the middle. Returns the total of `trailing`. */
TP_FN tp_state tp_scan_tile(const tp_args *a, tp_slots *slots, tp_dim tap, tp_state share,
                            const tp_state *leading, const tp_state *trailing, tp_state *windows) {
    const tp_dim length = (tp_dim)a->length;
    tp_state suffix[TP_RUN], prefix[TP_RUN];
    TP_EACH_IN_RUN(i) {
        suffix[i] = tp_offset_argmax(a, leading[i], tp_tap_index(a, TP_TEAM_AXIS, tap + i));
        prefix[i] =
            tp_offset_argmax(a, trailing[i], tp_tap_index(a, TP_TEAM_AXIS, length + tap + i));
    }
    TP_UNROLL
    for (int i = 1; i < TP_RUN; i++) {
        suffix[TP_RUN - 1 - i] = tp_take(a, suffix[TP_RUN - 1 - i], suffix[TP_RUN - i]);
        prefix[i] = tp_take(a, prefix[i - 1], prefix[i]);
    }
    /* Each other thread gets one of the two totals, and so the share once. */
    const tp_state between = tp_scan_group(a, slots, share, tp_take(a, suffix[0], share),
                                           tp_take(a, share, prefix[TP_RUN - 1]));
    TP_EACH_IN_RUN(i) {
        const tp_state head = tp_take(a, suffix[i], between);
        windows[i] = tp_offset_argmax(a, i ? tp_take(a, head, prefix[i - 1]) : head,
                                      tp_tap_index(a, TP_TEAM_AXIS, -(tap + i)));
    }
    return prefix[TP_RUN - 1];
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_slots, slots);
    const tp_args *a = &args;
    tp_team team = tp_team_of(a, TP_TILES_WALKED * TP_TEAM * TP_RUN);
    tp_shares shares = {tp_init_total(a), tp_init(a), 0};
    TP_ROLLED
    for (int tile = 0; tile < (TP_TILES_WALKED > 1 ? (int)a->tiles : 1); tile++) {
        tp_mark("tile");
        tp_state leading[TP_RUN], trailing[TP_RUN], windows[TP_RUN];
        const tp_coord start = tp_start_of_window(a, team.first);
        tp_load_run(a, start, leading);
        tp_load_run(a, tp_moved_by_taps(a, start, TP_TEAM_AXIS, (tp_dim)a->length), trailing);
        if (tile == 0) {
            tp_mark("first tile");
            shares = tp_load_shares(a, start);
        }
        tp_mark("scan");
        if (TP_TRANSPOSES) {
            tp_transpose_to_work(a, slots, leading);
            tp_transpose_to_work(a, slots, trailing);
        }
        const tp_state passed =
            tp_scan_tile(a, slots, tile * TP_TILE + tp_group_member() * TP_RUN,
                         tp_share_at(a, shares, tile), leading, trailing, windows);
        if (TP_COPIES > 1)
            tp_store_copies(a, slots, team, leading, windows);
        else if (TP_BACKWARD || TP_SPACING == 1)
            tp_store_all(a, slots, team, windows);
        else if (!TP_TRANSPOSES && !tp_dilated(a) && TP_RUN % TP_SPACING == 0)
            tp_store_own(a, team, windows);
        else
            tp_store_some(a, slots, team, windows);
        shares.middle = tp_accumulate(a, shares.middle, passed);
        team.first = tp_moved_by_taps(a, team.first, TP_TEAM_AXIS, TP_TILE);
    }
}
