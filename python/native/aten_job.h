/* Translates a call of PyTorch's into a job of tilepool's, with the results that PyTorch gives. */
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
    bool has_usual_strides;     /* the inputs are dense in the layout of the result */
    bool may_meet_only_padding; /* PyTorch gives such a window an index outside itself */
} tp_aten_job;

/* Returns NULL, or why there is no such job. It refuses whatever PyTorch would call an error. */
const char *tp_aten_describe(const tp_aten_call *call, tp_aten_job *described);

#endif
