/* The policy's entry point. It turns a job into the launches that compute it on a chip. */
#ifndef TP_SCHEDULE_H
#define TP_SCHEDULE_H

#include "src/policy/launches.h"

/* Which kernels a schedule is made of. */
typedef enum tp_fit {
    TP_FITTED,            /* the fastest for the job */
    TP_FOR_LARGE_TENSORS, /* on a GPU, those of its layer that have 64-bit offsets */
    TP_FOR_ANY_SIZE,      /* on a CPU, those that its layer has at every size */
    TP_FOR_ANY_JOB,       /* the generic ones */
    TP_FOR_AXIS_ORDER     /* on a CPU, generic ones that add as in tp_launch.in_axis_order */
} tp_fit;

tilepool_status tp_schedule_job(const tp_job *job, const tp_chip *chip, tp_fit fit,
                                tp_schedule *schedule);

/* The same for a choice that has been read already, so that no text is involved. It leaves the
 * schedule's `pipeline` and `block_shape` empty. A launcher calls this. */
tilepool_status tp_schedule_choice(const tp_job *job, const tp_chip *chip, const tp_choice *choice,
                                   tp_fit fit, tp_schedule *schedule);

#endif
