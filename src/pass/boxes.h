/* Chooses the size of the boxes that the pipeline `box` tiles a pass with, by a model of their
 * cost.
 */
#pragma once

#include "src/pass/pass.h"

enum {
    TP_MAX_BOX_SIDE = 256,
    /* The rest of a kernel's stack is for the tables of bounds, a transpose and the suffixes. */
    TP_BOX_BYTES = TP_MAX_ARRAY_BYTES - (20 << 10),
    TP_MAX_ROWS_AT_ONCE = 4
};

typedef struct tp_boxes {
    int64_t outputs[3]; /* the sides of a box */
    int64_t inputs[3];  /* the longest sides of the box of its inputs */
    /* How many of the last axes are contiguous, or 0 for an operand that is not transposed. */
    int64_t flat_input_axes, flat_output_axes;
    int64_t second_buffer; /* where it begins, in states */
    double loads_percent;  /* the inputs that all boxes load, as a share of those that exist */
    double cost;           /* for one pack of channels, or 0 if no box fits */
} tp_boxes;

tp_boxes tp_cheapest_boxes(const tp_pass *pass, int64_t width);

/* Returns true if the windows along an axis overlap enough to share prefixes and suffixes. */
bool tp_box_uses_prefix_suffix(const tp_pass *pass, int axis);

static inline int64_t tp_volume(const int64_t side[3]) {
    return side[0] * side[1] * side[2];
}
