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
 * Backward, a thread owns a tile of dx. It goes through the boxes that meet it (sets/kernel.h) in
 * their order, and adds those bins that reach into it. So it needs no atomics, and rounds to dx's
 * type once:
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
    tp_gather_tile(a, tp_origin_of(item));
}

#endif

#include TP_ENTRY
