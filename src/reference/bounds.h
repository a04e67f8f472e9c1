/* Where the reference's windows lie. This is all that the reference knows of the kinds of window,
 * and it is worked out apart from the library's own code so that it can check that code. */
#ifndef TP_BOUNDS_H
#define TP_BOUNDS_H

#include "problems/job.h"

/* One output's window on one axis. Its taps inside x lie at first, first + step, ... last. */
typedef struct tp_bounds {
    int64_t start; /* where tap 0 reads */
    int64_t first, last, step;
    int64_t real, padded, taps; /* inside x, inside x or its declared padding, and all */
} tp_bounds;

/* `a` counts the spatial axes D, H and W from 0. */
tp_bounds tp_window_bounds(const tp_job *job, int a, int64_t output);

/* A range of outputs that is never empty, and holds every output whose window covers `position`.
 * Only first, last and step are set. */
tp_bounds tp_nearby_outputs(const tp_job *job, int a, int64_t position);

#endif
