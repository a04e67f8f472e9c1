/* A job after validation: defaults filled in, and always three spatial axes. */
#ifndef TP_JOB_H
#define TP_JOB_H

#include "problems/operation.h"
#include "problems/tensor.h"
#include "problems/types.h"
#include "problems/window.h"

enum { TP_PIPELINE_CAPACITY = 96 };

typedef struct tp_job {
    tilepool_problem problem; /* no defaults left, but for compute_type, which the policy settles */
    tp_operation op;
    tilepool_window window; /* as it was given */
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

/* The same, but it takes an own operation without its text, as a problem line gives it. Then
 * job->op.text is NULL, and the job has its shapes and its line but must not be scheduled. */
tilepool_status tp_job_outline(const tilepool_job *given, tp_job *job);

/* Writes the problem line, which parses back to the same job. */
void tp_job_line(const tp_job *job, char line[TILEPOOL_LINE_CAPACITY]);

/* Whether a run reads x: always in forward, and in backward when the gradient depends on it. */
bool tp_job_reads_x(const tp_job *job);

/* The index of element (n, c, d, h, w) of x is its dot product with `stride`. All zeros in the
 * `window` mode, whose indices do not depend on the position. */
void tp_index_strides(const tp_job *job, int64_t stride[5]);

int64_t tp_largest_index(const tp_job *job);

#endif
