/* Which boxes a pass is cut into, for the view of tile/cpu/box.h. */
#pragma once

#include "src/pass/pass.h"

/* With its tables and a tile, the cells are within what a kernel may keep on its stack. */
enum { TP_MOST_BOX_SIDE = 256, TP_BOX_BYTES = TP_MOST_ARRAY_BYTES - (20 << 10) };

enum { TP_MOST_LINES_ABREAST = 4 }; /* a box has room for the results of any that are missing */

typedef struct tp_boxes {
    int64_t outputs[3], inputs[3]; /* the sides of a box, and the most of its inputs */
    int64_t input_run,
        output_run; /* the axes that a run of neighbours spans; 0 if none is transposed */
    int64_t spare;  /* the cell where the second of the two boxes in memory begins */
    double loads;   /* of each input, on average */
    double cost;    /* for a pack of planes, in moves of a cell; 0 if nothing fits */
} tp_boxes;

tp_boxes tp_cheapest_boxes(const tp_pass *pass, int64_t width);

/* Whether the windows along an axis overlap enough to share their suffixes and prefixes. */
bool tp_shares_along(const tp_pass *pass, int axis);

static inline int64_t tp_volume(const int64_t side[3]) {
    return side[0] * side[1] * side[2];
}
