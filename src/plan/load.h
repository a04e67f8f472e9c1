/* Finds the kernels of a plan. There are two steps: specialised kernels, and else generic ones.
 *
 * A specialised kernel has the job's operation, types and window as constants. It may come from
 * memory, a precompiled table, the disk cache or the compiler (src/cache/kernels.h). A generic
 * kernel takes all of those as arguments, so a few that are built into the library run any job. */
#pragma once

#include "src/plan/context.h"

/* Schedules the job with its tuned choice, if it has one, and loads the kernels into the plan. */
tilepool_status tp_load_plan(tilepool_context *context, const tp_job *job, tilepool_plan *plan);

/* ---- Its steps, which tiering.c takes too ---- */

void tp_set_job(const tp_job *job, tilepool_plan *plan);

/* Schedules the job in the best way, which is the tuned one if it has one. */
tilepool_status tp_schedule_best(tilepool_context *context, const tp_job *job, tilepool_plan *plan,
                                 bool *is_tuned);

/* Loads the kernel of each launch. The plan's origin is that of the kernel which was slowest to
 * get. */
tilepool_status tp_load_kernels(tilepool_context *context, bool may_compile, tilepool_plan *plan);

/* Returns true if the status means only that a kernel is unavailable on this machine. A source that
 * does not compile is a fault of tilepool or of the user's operation, and no other kernel may hide
 * it. */
bool tp_is_unavailable(const tilepool_context *context, tilepool_status status);

/* Notes that the last error kept the tuned kernel from loading. */
void tp_pass_over_tuned(tilepool_plan *plan);
