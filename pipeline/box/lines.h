/* Reducing the lines of a box along its last axis. The results have that axis first, so that the
 * next one has become the last. */
#pragma once
#include "pipeline/box/reach.h"

/* Lines that go side by side, to share the loops. */
enum { TP_ABREAST = TP_RANK > 1 && TP_VALUES <= 2 ? TP_MOST_ABREAST : 1 };

#define TP_EACH_ABREAST(g)                                                                         \
    TP_UNROLL                                                                                      \
    for (int g = 0; g < TP_ABREAST; g++)

/* A cell for each of those lines. Unlike a state, a cell has no argmax to copy where none is used.
 */
typedef struct tp_abreast {
    tp_pack of[TP_ABREAST][TP_VALUES + (TP_INDEXING != TP_NO_INDICES)];
} tp_abreast;

#define TP_REDUCTION tp_abreast
#include "tile/prefix_suffix.h"

typedef struct tp_lines {
    tp_pack *cells[TP_ABREAST], *results;
    tp_dim result_step;
    tp_u64 tap_stride;
} tp_lines;

TP_FN tp_state tp_tap_of(const tp_args *a, const tp_lines *lines, int g, tp_dim place, tp_dim tap) {
    return tp_offset_argmax(a, tp_cell_at(a, lines->cells[g], place),
                            tp_ramp((tp_u64)tap * lines->tap_stride, 0));
}

/* Joins to each state `count` taps, which lie `step` apart from `place` on. */
TP_FN void tp_take_taps(const tp_args *a, const tp_lines *lines, tp_state *states, tp_dim place,
                        tp_dim step, tp_dim tap, tp_dim count) {
    for (const tp_dim end = tap + count; tap < end; tap++, place += step) {
        TP_EACH_ABREAST(g) {
            const tp_state term = tp_tap_of(a, lines, g, place, tap);
            /* Without tap indices, the order in which x86's max leaves its result in place. */
            states[g] = tp_selects(a) && !tp_tracks_argmax(a)
                            ? tp_merge(a, term, states[g])
                            : tp_take_after(a, states[g], term, 1);
        }
    }
}

TP_FN void tp_reduce_each(const tp_args *a, const tp_lines *lines, const tp_reaches *reaches) {
    for (tp_dim i = 0; i < reaches->count; i++) {
        const tp_reach reach = reaches->of[i];
        tp_state states[TP_ABREAST];
        TP_EACH_ABREAST(g)
        states[g] = TP_RARELY(reach.count == 0) ? tp_init(a)
                                                : tp_tap_of(a, lines, g, reach.first, reach.tap);
        tp_take_taps(a, lines, states, reach.first + reaches->step, reaches->step, reach.tap + 1,
                     reach.count - 1);
        TP_EACH_ABREAST(g) tp_set_cell(a, lines->results, i * lines->result_step + g, states[g]);
    }
}

/* ---- Undilated windows that overlap much share prefixes and suffixes ---- */

/* The suffixes get 8 KB of the stack that the box leaves free. */
enum { TP_MOST_SUFFIXES = (8 << 10) / sizeof(tp_abreast) };

/* These are the windows from number `first` on. Tap indices count from the start of that one. */
struct tp_sequence {
    const tp_lines *lines;
    const tp_reach *reach;
    tp_dim first;
};

TP_FN tp_dim tp_sequence_start(const tp_sequence *windows, int i) {
    return windows->reach[i].first;
}

TP_FN tp_dim tp_sequence_end(const tp_sequence *windows, int i) {
    return windows->reach[i].first + windows->reach[i].count;
}

TP_FN tp_abreast tp_sequence_input(const tp_args *a, const tp_sequence *windows, tp_dim at) {
    tp_abreast terms = {0};
    TP_EACH_ABREAST(g)
    tp_set_cell(a, terms.of[g], 0, tp_tap_of(a, windows->lines, g, at, at - windows->reach->first));
    return terms;
}

TP_FN tp_abreast tp_sequence_merge(const tp_args *a, const tp_sequence *windows, tp_abreast earlier,
                                   tp_abreast later) {
    (void)windows;
    TP_EACH_ABREAST(g)
    tp_set_cell(
        a, earlier.of[g], 0,
        tp_take_after(a, tp_cell_at(a, earlier.of[g], 0), tp_cell_at(a, later.of[g], 0), 1));
    return earlier;
}

TP_FN void tp_sequence_output(const tp_args *a, const tp_sequence *windows, int i,
                              tp_abreast result) {
    const tp_lines *lines = windows->lines;
    const tp_dim shift = windows->reach[i].tap + windows->reach->first - windows->reach[i].first;
    TP_EACH_ABREAST(g)
    tp_set_cell(a, lines->results, (windows->first + i) * lines->result_step + g,
                tp_offset_argmax(a, tp_cell_at(a, result.of[g], 0),
                                 tp_ramp((tp_u64)shift * lines->tap_stride, 0)));
}

/* Takes the windows in blocks, each with as many as still have an input in common. */
TP_FN void tp_reduce_sharing(const tp_args *a, const tp_lines *lines, const tp_reaches *reaches) {
    for (tp_dim first = 0, count; first < reaches->count; first += count) {
        const tp_reach *reach = &reaches->of[first];
        count = 1;
        if (TP_RARELY(reach->count == 0)) {
            TP_EACH_ABREAST(g)
            tp_set_cell(a, lines->results, first * lines->result_step + g, tp_init(a));
            continue;
        }
        const tp_sequence windows = {lines, reach, first};
        const tp_dim pivot = tp_sequence_end(&windows, 0);
        const tp_dim most = tp_least(reaches->count - first, TP_MOST_SUFFIXES);
        while (count < most && reach[count].first < pivot && reach[count].count > 0)
            count++;
        const tp_dim start = reach[count - 1].first;
        tp_abreast middle = tp_sequence_input(a, &windows, pivot - 1), suffixes[TP_MOST_SUFFIXES];
        for (tp_dim at = pivot - 2; at >= start; at--)
            middle = tp_sequence_merge(a, &windows, tp_sequence_input(a, &windows, at), middle);
        tp_reduce_by_prefix_suffix(a, &windows, (int)count, middle, suffixes);
    }
}

/* `count` lines of `length` cells. The last line stands in for any that are missing abreast of it,
 * and goes first, so that real results overwrite theirs. */
TP_FN void tp_reduce_lines(const tp_args *a, const tp_reaches *reaches, tp_pack *cells,
                           tp_dim count, tp_dim length, tp_pack *results) {
    tp_lines lines = {.result_step = count, .tap_stride = reaches->tap_stride};
    for (tp_dim first = (count - 1) & -TP_ABREAST; first >= 0; first -= TP_ABREAST) {
        lines.results = results + first * tp_packs_in_cell(a);
        TP_EACH_ABREAST(g)
        lines.cells[g] = cells + tp_least(first + g, count - 1) * length * tp_packs_in_cell(a);
        if (reaches->shares)
            tp_reduce_sharing(a, &lines, reaches);
        else
            tp_reduce_each(a, &lines, reaches);
    }
}
