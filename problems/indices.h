/* Kernels pass over an index that names no tap of its own window. A front end that has the indices
 * in host memory tells of it with this. */
#ifndef TP_INDICES_H
#define TP_INDICES_H

#include "problems/job.h"

/* `indices` is the element (0, 0, ...) of job->indices. Fails with the first one that has not all
 * bits set and names no real tap of its window. Its place is told in the axis order of `layout`. */
tilepool_status tp_indices_check(const tp_job *job, const void *indices, tilepool_layout layout);

#endif
