/* A layer at other sizes: the same problem, window, layouts and channels over another image. */
#ifndef TP_SIZES_H
#define TP_SIZES_H

#include "problems/job.h"

/* In elements. It is well into the sizes that need 64-bit offsets. */
#define TP_MAX_RESIZED_SAMPLE (INT64_C(1) << 33)

/* Gives the job another x, whose extents are N, C, D, H and W. Returns false if the job is invalid
 * at that size, as when its window does not fit, or if a sample is larger than that. Gaps
 * between the rows or planes of a tensor stay as they are. */
bool tp_job_with_extents(const tp_job *job, const int64_t x_extent[5], tp_job *resized);

/* The same with the job's own channels. Of `image`, only the job's own axes are read. */
bool tp_job_resized(const tp_job *job, int64_t batch, const int64_t image[3], tp_job *resized);

typedef tilepool_status tp_job_visitor(const tp_job *job, void *user);

/* Visits the layer at enough sizes to meet each GPU kernel that it has. */
tilepool_status tp_visit_sizes(const tp_job *job, tp_job_visitor *visit, void *user);

#endif
