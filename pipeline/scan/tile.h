/* What scan's CPU algorithms share: the tile's size, and where its first window starts. */
#pragma once
#include "tile/axis.h"

/* TP_TILE counts packs of outputs. A generic kernel takes these three as arguments. */
#if TP_GENERIC
#define TP_AXIS ((int)a->axis)
#define TP_TILE ((int)a->tile)
#define TP_LONG_WINDOWS (a->long_windows)
#else
#define TP_TILE TP_MAX_TILE
#endif

/* Returns where an output's window starts. Backward, that is the first element of dy that covers
 * it. */
TP_FN tp_coord tp_first_input_of(const tp_args *a, int axis, tp_coord output) {
    const tp_window window = tp_pass_window(a, axis);
    const tp_dim halo = (window.length - 1) * window.dilation.value;
    return tp_moved(output, axis, TP_BACKWARD ? window.before - halo : -window.before);
}
