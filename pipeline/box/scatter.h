/* The gradient of a selection. Each window compares its index with that of each of its taps, and
 * adds dy in the lanes where they match. */
#pragma once
#include "tile/cpu/box_bounds.h"

/* Scatters a row of dy into the row of dx at `output`. `outer_index` is the part of the tap index
 * that D and H contribute. */
TP_FN void tp_scatter_box_row(const tp_args *a, const tp_pack *terms, const tp_axis_bounds *across,
                              tp_coord output, tp_ints outer_index, tp_pack *sums) {
    /* An index counts either the taps of its window or the elements of x. */
    const int by_tap = tp_indexing(a) == TP_INDEX_IS_ARGMAX;
    const tp_u64 stride = by_tap ? tp_tap_stride(a, TP_W) : (tp_u64)a->index_stride[TP_W];
    const tp_ints row_index = tp_own_index(a, output, 1, outer_index);
    const tp_ints to_next_tap = tp_ramp(by_tap ? stride : stride * (tp_u64)across->step, 0);
    for (tp_dim i = 0; i < across->count; i++) {
        const tp_bounds window = across->of[i];
        const tp_state term = tp_read_state(a, terms, i);
        const tp_u64 offset = (tp_u64)(by_tap ? window.tap : window.first) * stride;
        tp_ints index = tp_add_wrapping(row_index, tp_ramp(offset, 0));
        for (tp_dim tap = 0; tap < window.count; tap++) {
            tp_pack *sum = sums + (window.first + tap * across->step) * tp_packs_in_state(a);
            *sum = tp_replaces(a) ? tp_select(term.argmax == index, term.value, *sum)
                                  : tp_add_if_selected(a, *sum, term, index);
            index = tp_add_wrapping(index, to_next_tap);
        }
    }
}

/* Returns `sums`, which then holds the box of dx. */
TP_FN tp_pack *tp_scatter_box(const tp_args *a, const tp_box *outputs, const tp_axis_bounds *bounds,
                              const tp_pack *terms, tp_pack *sums) {
    for (tp_dim at = 0; at < tp_box_volume(outputs); at++)
        sums[at * tp_packs_in_state(a)] = tp_init(a).value;
    for (const tp_bounds *deep = bounds[0].of; deep < bounds[0].of + bounds[0].count; deep++) {
        for (const tp_bounds *down = bounds[1].of; down < bounds[1].of + bounds[1].count; down++) {
            for (tp_dim i = 0; i < deep->count; i++) {
                for (tp_dim j = 0; j < down->count; j++) {
                    const tp_dim d = deep->first + i * bounds[0].step;
                    const tp_dim h = down->first + j * bounds[1].step;
                    const tp_dim row = (d * outputs->size[TP_H] + h) * outputs->size[TP_W];
                    tp_scatter_box_row(a, terms, &bounds[2],
                                       tp_moved(tp_moved(outputs->corner, TP_D, d), TP_H, h),
                                       tp_add_wrapping(tp_tap_index(a, TP_D, deep->tap + i),
                                                       tp_tap_index(a, TP_H, down->tap + j)),
                                       sums + row * tp_packs_in_state(a));
                }
            }
            terms += bounds[2].count * tp_packs_in_state(a);
        }
    }
    return sums;
}
