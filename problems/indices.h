/* Checks indices that lie in host memory. Kernels silently skip an index that names no tap of its
 * own window, so the command and Python use this to report one. */
#ifndef TP_INDICES_H
#define TP_INDICES_H

#include "problems/job.h"

/* `indices` points to element (0, 0, ...) of job->indices. The check fails at the first index that
 * names no real tap of its window, unless all its bits are set. The message gives its position in
 * the axis order of `layout`. */
tilepool_status tp_indices_check(const tp_job *job, const void *indices, tilepool_layout layout);

#endif
