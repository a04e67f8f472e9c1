/* The types of a launcher's plan, and of the tables that src/launcher/tables.c writes. */
#pragma once

#include "problems/buffers.h"
#include "src/pass/arguments.h"
#include "src/system/float_mode.h"

typedef void tp_any_function(void);

typedef struct tp_held_kernel {
    uint64_t key_digest;
    uint32_t targets; /* a bit for each target that runs it */
    tp_any_function *function;
} tp_held_kernel;

typedef struct tp_plan {
    int64_t extent[TP_AXES];
    const tp_chip *target; /* NULL while the plan is not valid */
    int count;
    int64_t sub_batch, workspace_bytes;
    int64_t max_count; /* of ranges or boxes */
    tp_launch launch[TP_PLAN_LAUNCHES];
    tp_any_function *kernel[TP_PLAN_LAUNCHES];
    tp_buffer_use buffer[TP_BUFFERS];
} tp_plan;

/* Gives the job at these extents, and fills in the plan's launches. Returns 0 or an error. */
static int tp_lay_out(const int64_t *extent, int target, tp_job *job, tp_plan *plan);
