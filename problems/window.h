/* The kinds of window: sliding, global and adaptive, and the ranges and boxes that a run brings.
 *
 * This module checks a tilepool_window, works out the geometry of each axis, and answers what the
 * rest of the host code needs to know about a kind. A new kind is a row of the table in window.c,
 * its flags in window_flags.c and flags.h, and its bounds in src/reference/bounds.c. */
#ifndef TP_WINDOW_H
#define TP_WINDOW_H

#include "problems/arithmetic.h"
#include "problems/tensor.h"

/* One spatial axis. A global window is one sliding window as long as the input. Where windows
 * differ in length, `length` is the longest, the stride and dilation are 1, and there is no
 * padding. */
typedef struct tp_geometry {
    int64_t x_extent, y_extent;
    int64_t length, stride, dilation;
    int64_t before, after; /* the declared padding, with `same` worked out */
} tp_geometry;

/* Checks `given` against the input, copies it to `window`, and fills in the axes D, H and W. */
tilepool_status tp_window_resolve(const tilepool_window *given, const tp_tensor *x,
                                  int spatial_rank, tilepool_window *window, tp_geometry axes[3]);

static inline bool tp_has_ranges(const tilepool_window *window) {
    return window->kind == TILEPOOL_RANGES;
}

static inline bool tp_has_boxes(const tilepool_window *window) {
    return window->kind == TILEPOOL_ROI_POOL || window->kind == TILEPOOL_ROI_ALIGN;
}

/* The most ranges or boxes that a run may bring, or 0 for any other kind. */
static inline int64_t tp_max_count(const tilepool_window *window) {
    return tp_has_ranges(window) ? window->outputs[0] : window->max_boxes;
}

/* The default of bounds_type, or TILEPOOL_TYPE_DEFAULT for a kind that takes none. */
tilepool_type tp_usual_bounds_type(const tilepool_window *window);

/* One output's window on one axis. Tap t reads the input at start + t * dilation, which may lie in
 * the padding. Where the bounds are data, this is the whole axis. */
typedef struct tp_window_taps {
    int64_t start, count;
} tp_window_taps;

tp_window_taps tp_window_taps_of(const tilepool_window *window, const tp_geometry *axis,
                                 int64_t output);

/* Returns true if all windows have the same taps, so that a tap's number can serve as an index. */
bool tp_windows_have_one_shape(const tilepool_window *window);

/* Returns true if the window's length is given, and does not follow from the input's size. */
bool tp_window_length_is_fixed(const tilepool_window *window);

/* These are for messages. They name the kind, name the setting that can make the output larger than
 * the input, and say why `rounding` has no effect. The last is NULL if it has one. */
const char *tp_window_kind_name(const tilepool_window *window);
const char *tp_window_growth_cause(const tilepool_window *window);
const char *tp_why_no_rounding(const tilepool_window *window);

#endif
