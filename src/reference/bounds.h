/* Where the reference's windows lie. This is all that the reference knows of the kinds of window,
 * and it is worked out apart from the library's own code so that it can check that code. */
#ifndef TP_REFERENCE_BOUNDS_H
#define TP_REFERENCE_BOUNDS_H

#include "problems/buffers.h"

/* One output's window on one axis. Its real taps lie at first, first + step, ... last. They are
 * those inside x, and with a border also those in the declared padding. */
typedef struct tp_bounds {
    int64_t start; /* where tap 0 lies */
    int64_t first, last, step;
    int64_t real, padded, taps; /* real, inside x or its declared padding, and all */
} tp_bounds;

/* `a` counts the spatial axes D, H and W from 0. `run` brings the bounds of ranges, on the host. */
tp_bounds tp_window_bounds(const tp_job *job, const tilepool_buffers *run, int a, int64_t output);

/* Returns the position in x that a real tap at `place` reads, or -1 for the border's number. */
int64_t tp_position_read(const tp_job *job, int a, int64_t place);

/* Returns how many taps of the window read `position`. Only a border makes that more than 1. */
int64_t tp_taps_reading(const tp_job *job, int a, const tp_bounds *window, int64_t position);

/* A range of outputs that is never empty, and holds every output whose window reads `position`.
 * Only first, last and step are set. */
tp_bounds tp_nearby_outputs(const tp_job *job, const tilepool_buffers *run, int a,
                            int64_t position);

/* Returns the part of a buffer's tensor that a run with these sizes uses. */
tp_tensor tp_part_in_run(const tp_job *job, const tilepool_buffers *run, tp_buffer buffer);

#endif
