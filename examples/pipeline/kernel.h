/* plain is the small pipeline that docs/architecture.md adds. A work item reduces TP_ROWS windows
 * that lie one below the other, each for a pack of channels:
 *
 *     inputs        outputs
 *     a b c
 *     d e f    ->     y0      y0 reduces a to f,
 *     g h i           y1      and y1 reduces d to i. */
#pragma once
#include "tile/region.h"

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_dim first_row = item.at[TP_H] * TP_ROWS;
    const tp_dim end_row = tp_min_dim(first_row + TP_ROWS, tp_output_extent(a, TP_H));
    for (item.at[TP_H] = first_row; item.at[TP_H] < end_row; item.at[TP_H]++) {
        const tp_coord output = tp_output_of(a, item);
        const tp_region region = tp_region_of(a, output);
        tp_accumulator total = tp_init_accumulator(a);
        for (tp_dim d = 0; d < region.depth.count; d++)
            for (tp_dim h = 0; h < region.height.count; h++)
                for (tp_dim w = 0; w < region.width.count; w++) {
                    /* The last argument matters only where a pack's lanes are taps. */
                    const tp_state term = tp_load_from_region(a, output, region, d, h, w, 1);
                    total = tp_accumulate(a, total, term);
                }
        tp_store_state(a, output, total.state);
    }
}

#include TP_ENTRY
