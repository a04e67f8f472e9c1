/* A plan for a call of PyTorch's, and its launch. */
#ifndef TP_PYTHON_ATEN_PLAN_H
#define TP_PYTHON_ATEN_PLAN_H

#include "python/native/aten_job.h"

typedef struct tp_aten_plan {
    tilepool_plan *handle;
    tp_aten_tensor result; /* how to allocate y and its indices, or dx */
    int64_t workspace_bytes;
    bool backward;
} tp_aten_plan;

/* Leaves `plan` as it was if it fails. It returns TP_DECLINED if PyTorch's kernel, which takes that
 * many nanoseconds, is the one to keep. With a time of 0 it never does. */
tilepool_status tp_aten_plan_create(const tp_aten_call *call, const tp_aten_job *job,
                                    double pytorchs_time, tp_aten_plan *plan);

/* Says which kind of kernel runs the plan at present. */
const char *tp_aten_plan_kernel(const tp_aten_plan *plan);

/* Leaves `plan` empty. An empty plan is allowed. */
void tp_aten_plan_destroy(tp_aten_plan *plan);

/* PyTorch may have an OpenMP runtime of its own, so its thread count is passed on to tilepool's.
 * Returns the count that held before. */
int tp_aten_use_threads(int threads);

/* `inputs` are in the order of a call's tensors. `results` are y or dx, the indices and the
 * workspace. */
tilepool_status tp_aten_plan_launch(const tp_aten_plan *plan, const void *const inputs[3],
                                    void *const results[3], void *stream, int threads);

#endif
