/* Routed terms cannot be shared, so each window offers its own to each of its taps. */
#pragma once
#include "pipeline/box/reach.h"

/* Along one axis, the taps of each source's window that lie in the box of destinations. */
TP_FN void tp_find_taps(const tp_args *a, int axis, const tp_box *dests, const tp_box *sources,
                        tp_reaches *reaches) {
    const tp_window window = tp_pass_window(a, axis);
    const tp_coord low = dests->corner.at[axis], high = low + dests->size[axis];
    reaches->step = window.dilation.value;
    reaches->count = sources->size[axis];
    for (tp_coord i = 0; i < reaches->count; i++) {
        tp_span span = tp_taps_of(a, window, sources->corner.at[axis] + i);
        const tp_coord before = tp_divide_up(low - span.first, window.dilation);
        span.count =
            tp_least(span.count, tp_divide_up(high - span.first, window.dilation)) - before;
        span.first += before * span.step;
        span.tap += before;
        reaches->of[i] = tp_reach_of(span, low);
    }
}

/* Offers a row of terms to one row of cells, at `dest`. `label` holds the taps of D and H. */
TP_FN void tp_offer_row(const tp_args *a, const tp_pack *terms, const tp_reaches *across,
                        tp_spot dest, tp_ints label, tp_pack *cells) {
    const int by_tap = tp_indexing(a) == TP_INDEX_IS_LABEL;
    const tp_u64 weight = by_tap ? tp_label_weight(a, TP_W) : (tp_u64)a->index_stride[TP_W];
    const tp_ints first = tp_own_index(a, dest, 1, label);
    const tp_ints next = tp_ramp(by_tap ? weight : weight * (tp_u64)across->step, 0);
    for (tp_coord i = 0; i < across->count; i++) {
        const tp_reach reach = across->of[i];
        const tp_state term = tp_cell_at(a, terms, i);
        tp_ints own =
            tp_add_wrapping(first, tp_ramp((tp_u64)(by_tap ? reach.tap : reach.first) * weight, 0));
        for (tp_coord tap = 0; tap < reach.count; tap++) {
            tp_pack *sum = cells + (reach.first + tap * across->step) * tp_packs_in_cell(a);
            *sum = tp_replaces(a) ? tp_select(term.label == own, term.value, *sum)
                                  : tp_add_if_named(a, *sum, term, own);
            own = tp_add_wrapping(own, next);
        }
    }
}

TP_FN tp_pack *tp_route_box(const tp_args *a, const tp_box *dests, const tp_reaches *reaches,
                            const tp_pack *terms, tp_pack *cells) {
    for (tp_coord place = 0; place < tp_places_in(dests); place++)
        cells[place * tp_packs_in_cell(a)] = tp_init(a).value;
    for (const tp_reach *deep = reaches[0].of; deep < reaches[0].of + reaches[0].count; deep++) {
        for (const tp_reach *down = reaches[1].of; down < reaches[1].of + reaches[1].count;
             down++) {
            for (tp_coord i = 0; i < deep->count; i++) {
                for (tp_coord j = 0; j < down->count; j++) {
                    const tp_coord d = deep->first + i * reaches[0].step;
                    const tp_coord h = down->first + j * reaches[1].step;
                    const tp_coord row = (d * dests->size[TP_H] + h) * dests->size[TP_W];
                    tp_offer_row(a, terms, &reaches[2],
                                 tp_moved(tp_moved(dests->corner, TP_D, d), TP_H, h),
                                 tp_add_wrapping(tp_tap_label(a, TP_D, deep->tap + i),
                                                 tp_tap_label(a, TP_H, down->tap + j)),
                                 cells + row * tp_packs_in_cell(a));
                }
            }
            terms += reaches[2].count * tp_packs_in_cell(a);
        }
    }
    return cells;
}
