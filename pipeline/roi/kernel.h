/* roi: RoI pool and RoI align. A first launch (table/kernel.h) has listed, for each box and axis,
 * the taps of each bin: positions of x, with their weights for RoI align.
 *
 * Forward goes along a row of bins. It reduces each column of x once, down the rows that those bins
 * read, and keeps the results that the next bin shares:
 *
 *     x x x x x x x
 *     x x x x x x x     ->     c c c c c c c     ->     y   y   y
 *     x x x x x x x            '-+-' | '-+-'
 *                                  '-+-'
 *
 * Backward, a thread owns a tile of dx. It goes through the boxes in their order, and adds those
 * bins that reach into its tile. So it needs no atomics, and rounds to dx's type once:
 *
 *       .---------.
 *       | box 0 +-|-----+
 *       '-------|-'  .--|-------.
 *               |    |  | box 2 |           tile = 0 + box 0 + box 2
 *               +----|--+       |
 *                    '----------'
 *
 * Packs lie along C, so all lanes have the same taps and weights. */
#pragma once

#include "pipeline/roi/backward.h"
#include "pipeline/roi/forward.h"

#if TP_BACKWARD

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_coord origin = tp_origin_of(item);
    tp_roi_sums sums;
    tp_clear_tile(&sums);
    for (tp_dim box = 0; box < a->count; box++)
        if (tp_box_meets_tile(a, origin, box))
            tp_add_box(a, origin, box, tp_overlap_of(a, origin, box), &sums);
    tp_store_roi_tile(a, origin, &sums);
}

#endif

#include TP_ENTRY
