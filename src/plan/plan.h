/* A plan: a job, its launches and their loaded kernels. */
#ifndef TP_PLAN_H
#define TP_PLAN_H

#include "src/backend/backend.h"
#include "src/plan/tuning.h"
#include "src/policy/schedule.h"

struct tilepool_plan {
    tp_device *device;
    tp_job job;
    tp_schedule schedule;
    void *kernel[TP_MOST_LAUNCHES];
    const char *origin;
    char fallback[1024];                       /* empty unless compiling failed */
    char passed_over[TP_PASSED_OVER_CAPACITY]; /* empty unless a tuned line does not serve */
    char line[TILEPOOL_LINE_CAPACITY];
};

/* Like tilepool_plan_create, but returns TP_INTERRUPTED if Ctrl-C ended the wait for a compiler. */
tilepool_status tp_plan_create(tilepool_context *context, const tilepool_job *job,
                               tilepool_plan **plan);

#endif
