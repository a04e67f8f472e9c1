/* Finds the kernels of a plan. There are two steps: specialised kernels, and else generic ones.
 *
 * A specialised kernel has the job's operation, types and window as constants. It may come from
 * memory, a precompiled table, the disk cache or the compiler (src/cache/kernels.h). A generic
 * kernel takes all of those as arguments, so a few that are built into the library run any job. */
#pragma once

#include "src/plan/context.h"

/* Schedules the job with its tuned choice, if it has one, and loads the kernels into the plan. */
tilepool_status tp_load_plan(tilepool_context *context, const tp_job *job, tilepool_plan *plan);
