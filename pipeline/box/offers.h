/* Scattered terms cannot be shared, so each window offers its own to each of its taps. */
#pragma once
#include "pipeline/box/reach.h"

/* Along one axis, the taps of each input's window that lie in the box of outputs. */
TP_FN void tp_find_taps(const tp_args *a, int axis, const tp_box *outputs, const tp_box *inputs,
                        tp_reaches *reaches) {
    const tp_window window = tp_pass_window(a, axis);
    const tp_dim low = outputs->corner.at[axis], high = low + outputs->size[axis];
    reaches->step = window.dilation.value;
    reaches->count = inputs->size[axis];
    for (tp_dim i = 0; i < reaches->count; i++) {
        tp_range range = tp_taps_of(a, window, inputs->corner.at[axis] + i);
        const tp_dim before = tp_divide_up(low - range.first, window.dilation);
        range.count =
            tp_least(range.count, tp_divide_up(high - range.first, window.dilation)) - before;
        range.first += before * range.step;
        range.tap += before;
        reaches->of[i] = tp_reach_of(range, low);
    }
}

/* Offers a row of terms to one row of cells, at `output`. `argmax` holds the taps of D and H. */
TP_FN void tp_offer_row(const tp_args *a, const tp_pack *terms, const tp_reaches *across,
                        tp_coord output, tp_ints argmax, tp_pack *cells) {
    const int by_tap = tp_indexing(a) == TP_INDEX_IS_ARGMAX;
    const tp_u64 weight = by_tap ? tp_tap_stride(a, TP_W) : (tp_u64)a->index_stride[TP_W];
    const tp_ints first = tp_own_index(a, output, 1, argmax);
    const tp_ints next = tp_ramp(by_tap ? weight : weight * (tp_u64)across->step, 0);
    for (tp_dim i = 0; i < across->count; i++) {
        const tp_reach reach = across->of[i];
        const tp_state term = tp_cell_at(a, terms, i);
        tp_ints own =
            tp_add_wrapping(first, tp_ramp((tp_u64)(by_tap ? reach.tap : reach.first) * weight, 0));
        for (tp_dim tap = 0; tap < reach.count; tap++) {
            tp_pack *sum = cells + (reach.first + tap * across->step) * tp_packs_in_cell(a);
            *sum = tp_replaces(a) ? tp_select(term.argmax == own, term.value, *sum)
                                  : tp_add_if_named(a, *sum, term, own);
            own = tp_add_wrapping(own, next);
        }
    }
}

TP_FN tp_pack *tp_scatter_box(const tp_args *a, const tp_box *outputs, const tp_reaches *reaches,
                              const tp_pack *terms, tp_pack *cells) {
    for (tp_dim place = 0; place < tp_places_in(outputs); place++)
        cells[place * tp_packs_in_cell(a)] = tp_init(a).value;
    for (const tp_reach *deep = reaches[0].of; deep < reaches[0].of + reaches[0].count; deep++) {
        for (const tp_reach *down = reaches[1].of; down < reaches[1].of + reaches[1].count;
             down++) {
            for (tp_dim i = 0; i < deep->count; i++) {
                for (tp_dim j = 0; j < down->count; j++) {
                    const tp_dim d = deep->first + i * reaches[0].step;
                    const tp_dim h = down->first + j * reaches[1].step;
                    const tp_dim row = (d * outputs->size[TP_H] + h) * outputs->size[TP_W];
                    tp_offer_row(a, terms, &reaches[2],
                                 tp_moved(tp_moved(outputs->corner, TP_D, d), TP_H, h),
                                 tp_add_wrapping(tp_tap_index(a, TP_D, deep->tap + i),
                                                 tp_tap_index(a, TP_H, down->tap + j)),
                                 cells + row * tp_packs_in_cell(a));
                }
            }
            terms += reaches[2].count * tp_packs_in_cell(a);
        }
    }
    return cells;
}
