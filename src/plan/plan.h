/* A plan is a job with its launches and their loaded kernels. create.c makes one, load.c finds its
 * kernels, and run.c runs it. */
#ifndef TP_PLAN_H
#define TP_PLAN_H

#include "src/backend/backend.h"
#include "src/plan/tuning.h"
#include "src/policy/schedule.h"

/* These two are in tiering.h. */
typedef struct tp_usage tp_usage;
typedef struct tp_successor tp_successor;

struct tilepool_plan {
    tp_device *device;
    tp_job job;
    tp_schedule schedule;
    tp_buffer_use buffer[TP_BUFFERS];
    void *kernel[TP_MAX_LAUNCHES];
    tp_successor *successor; /* NULL unless a specialised plan may take over */
    const char *origin;
    char fallback[1024]; /* empty unless compiling failed */
    tp_passed_over passed_over;
    char pipeline[2 * TP_PIPELINE_CAPACITY + 16]; /* as tilepool_plan_info shows it */
    char line[TILEPOOL_LINE_CAPACITY];
};

/* Like tilepool_plan_create, but returns TP_INTERRUPTED if Ctrl-C ended the wait for a compiler.
 * With a `usage`, it compiles only where that pays (tiering.h). */
tilepool_status tp_plan_create(tilepool_context *context, const tilepool_job *job,
                               const tp_usage *usage, tilepool_plan **plan);

#endif
