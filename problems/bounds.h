/* Checks ranges and boxes that lie on the host, for the command and Python. A run itself never
 * reads them, so there a kernel makes bad ones harmless. */
#ifndef TP_PROBLEM_BOUNDS_H
#define TP_PROBLEM_BOUNDS_H

#include "problems/job.h"

/* Refuses a bound that is negative, past `length` or below the one before it, and a range that ends
 * before it starts. `type` is i32 or i64. If `ends` is NULL, `starts` holds count + 1 offsets. */
tilepool_status tp_check_ranges(const void *starts, const void *ends, tilepool_type type,
                                int64_t count, int64_t length);

/* Refuses a box whose sample is not one of `batch`, or whose corner is not finite or is past
 * TP_MAX_CORNER once it is scaled. `type` is f32 or f64. */
tilepool_status tp_check_boxes(const void *boxes, tilepool_type type, int64_t count, int64_t batch,
                               double spatial_scale);

#endif
