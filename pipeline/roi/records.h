/* What the workspace holds for each axis of each box. The host includes this file too. */
#pragma once

#include "tile/types.h"

/* A box along one axis. Its bins read only positions from `first` up to `end`. */
typedef struct tp_roi_side {
    tp_i32 image; /* -1 for a bad box */
    tp_i32 first, end, unused;
} tp_roi_side;

/* A bin along one axis. RoI pool reads all its positions, and RoI align those in its list of taps.
 * An empty bin is all zeros. */
typedef struct tp_roi_bin {
    tp_i32 first, end;
    tp_i32 first_tap, taps;
} tp_roi_bin;

/* A tap is a position and a weight, each as wide as a lane. */
enum { TP_LANES_IN_TAP = 2 };

/* A set of boxes has a bit for each. */
enum { TP_BOXES_IN_WORD = 64 };
