/* A checked job, which is what the rest of the library works with. Its defaults are filled in, and
 * it always has three spatial axes. */
#ifndef TP_JOB_H
#define TP_JOB_H

#include "problems/operation.h"
#include "problems/tensor.h"
#include "problems/types.h"
#include "problems/window.h"

enum { TP_PIPELINE_CAPACITY = 96 };

/* A launcher holds a job too, so src/launcher/tables.c lists every field. */
typedef struct tp_job {
    tilepool_problem problem; /* no defaults left, but for compute_type, which the policy chooses */
    tp_operation op;
    tilepool_window window; /* as it was given, with the defaults of ranges and boxes */
    tilepool_ending ending; /* no defaults left: with none, scale is 1 and the bounds infinite */
    bool backward;
    bool unpools; /* a kind of backward */
    bool masked;
    int spatial_rank;
    tp_geometry axis[3];
    tp_tensor x, y, indices, dx; /* y is dy in backward; all four are filled in, used or not */
    tp_tensor mask;              /* has x's extents, and stride 0 where its own is 1 */
    char pipeline[TP_PIPELINE_CAPACITY];
} tp_job;

/* Makes every check that needs no device. */
tilepool_status tp_job_resolve(const tilepool_job *given, tp_job *job);

/* Like tp_job_resolve, but accepts a user's operation without its text, as a problem line gives it.
 * job->op.text is then NULL. Such a job has its shapes and its line, but must not be scheduled. */
tilepool_status tp_job_outline(const tilepool_job *given, tp_job *job);

/* Of those checks, makes the ones that a job may fail at another size. */
tilepool_status tp_job_check_sizes(const tp_job *job);

/* The extents of y, which has a sample for each box if the job has boxes. */
void tp_y_extents(const tp_job *job, int64_t extent[5]);

/* Writes the problem line, which parses back to the same job. */
void tp_job_line(const tp_job *job, char line[TILEPOOL_LINE_CAPACITY]);

/* Returns true if a run reads x. A forward job always does, and a backward job does if its gradient
 * depends on x. */
bool tp_job_reads_x(const tp_job *job);

/* The index of element (n, c, d, h, w) of x is its dot product with `stride`. The strides are all 0
 * in the `window` mode, whose indices do not depend on the position. */
void tp_index_strides(const tp_job *job, int64_t stride[5]);

int64_t tp_largest_index(const tp_job *job);

#endif
