/* PyTorch's contract: which calls tilepool can answer exactly as PyTorch would, and as what job. */
#ifndef TP_PYTHON_ATEN_JOB_H
#define TP_PYTHON_ATEN_JOB_H

#include "python/native/aten_call.h"

/* `job` points into the struct, which therefore must not move. */
typedef struct tp_aten_job {
    tilepool_job job;
    tilepool_problem problem;
    tilepool_window window;
    tilepool_tensor x, y, indices; /* in backward, x stands for dx and y for dy */
    tp_aten_tensor result;         /* y and its indices, or dx, as PyTorch would make them */
    bool channels_last;
    bool only_way; /* PyTorch has no deterministic kernel, and one is wanted */
} tp_aten_job;

/* Returns NULL, or why the call is PyTorch's. It never takes what PyTorch would call an error. */
const char *tp_aten_describe(const tp_aten_call *call, tp_aten_job *described);

#endif
