/* Checks a tilepool_window and works out each axis. */
#ifndef TP_WINDOW_H
#define TP_WINDOW_H

#include "problems/job.h"

/* Needs job->x and job->spatial_rank. Fills in job->window and job->axis. */
tilepool_status tp_window_resolve(const tilepool_window *given, tp_job *job);

int64_t tp_gcd(int64_t a, int64_t b);
/* b is positive. */
int64_t tp_floor_divide(int64_t a, int64_t b);

#endif
