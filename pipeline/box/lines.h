/* Reducing the lines of a box along its last axis. The results have that axis first, so that the
 * next one has become the last. */
#pragma once
#include "pipeline/box/reach.h"

/* Lines that go side by side, to share the loops. */
enum { TP_ABREAST = TP_RANK > 1 && TP_VALUES <= 2 ? TP_MOST_ABREAST : 1 };

#define TP_EACH_ABREAST(g)                                                                         \
    TP_UNROLL                                                                                      \
    for (int g = 0; g < TP_ABREAST; g++)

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

/* Each cell from `first` up to `end` becomes the reduction from itself up to `end`, with tap
 * indices that count from `first`. */
TP_FN void tp_make_suffixes(const tp_args *a, const tp_lines *lines, tp_dim first, tp_dim end) {
    tp_state suffix[TP_ABREAST];
    TP_EACH_ABREAST(g) suffix[g] = tp_tap_of(a, lines, g, end - 1, end - 1 - first);
    for (tp_dim place = end - 1; place > first; place--) {
        TP_EACH_ABREAST(g) tp_set_cell(a, lines->cells[g], place, suffix[g]);
        TP_EACH_ABREAST(g)
        suffix[g] =
            tp_take_after(a, tp_tap_of(a, lines, g, place - 1, place - 1 - first), suffix[g], 1);
    }
    TP_EACH_ABREAST(g) tp_set_cell(a, lines->cells[g], first, suffix[g]);
}

/* For undilated windows that overlap much. Each is a suffix up to a pivot and a prefix from there
 * on, so a place costs three merges however long they are. */
TP_FN void tp_reduce_sharing(const tp_args *a, const tp_lines *lines, const tp_reaches *reaches) {
    tp_dim origin = 0, pivot = 0, reached = 0;
    tp_state prefix[TP_ABREAST], states[TP_ABREAST];
    TP_EACH_ABREAST(g) prefix[g] = tp_init(a);
    for (tp_dim i = 0; i < reaches->count; i++) {
        const tp_reach reach = reaches->of[i];
        const tp_dim end = reach.first + reach.count;
        if (TP_RARELY(reach.count == 0)) {
            TP_EACH_ABREAST(g)
            tp_set_cell(a, lines->results, i * lines->result_step + g, tp_init(a));
            continue;
        }
        if (reach.first >= pivot) {
            origin = reach.first;
            pivot = reached = end;
            tp_make_suffixes(a, lines, origin, pivot);
        }
        if (reached == pivot && reached < end) {
            TP_EACH_ABREAST(g) prefix[g] = tp_tap_of(a, lines, g, pivot, pivot - origin);
            reached++;
        }
        tp_take_taps(a, lines, prefix, reached, 1, reached - origin, end - reached);
        reached = end;
        const tp_dim shift = reach.tap + origin - reach.first;
        TP_EACH_ABREAST(g) {
            states[g] = tp_cell_at(a, lines->cells[g], reach.first);
            if (reached > pivot)
                states[g] = tp_take_after(a, states[g], prefix[g], 1);
            states[g] =
                tp_offset_argmax(a, states[g], tp_ramp((tp_u64)shift * lines->tap_stride, 0));
            tp_set_cell(a, lines->results, i * lines->result_step + g, states[g]);
        }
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
