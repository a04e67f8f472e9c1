/* The windows of a box, as a table for each axis. */
#pragma once
#include "tile/cpu/box.h"

/* A span within a box. */
typedef struct tp_reach {
    tp_i32 first, count, tap;
} tp_reach;

/* Along one axis of a box, the reach of each window or, in backward, the windows over each place.
 */
typedef struct tp_reaches {
    tp_dim step, count;
    tp_u64 tap_stride;
    int shares; /* they overlap enough for tp_reduce_sharing */
    tp_reach of[TP_MOST_SIDE];
} tp_reaches;

TP_FN tp_reach tp_reach_of(tp_range range, tp_dim origin) {
    return (tp_reach){(tp_i32)(range.first - origin), (tp_i32)range.count, (tp_i32)range.tap};
}
