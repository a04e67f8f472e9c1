/* The one rule for when Python and the command compile. A plan starts with a kernel that is at
 * hand, and compiles the specialised one once the time that it would have saved reaches its price.
 *
 *     is the specialised kernel precompiled? --yes--> use it
 *       | no
 *     does a stand-in give the same bits? ----yes--> use it if it is cached; or else start with the
 *       | no                                         stand-in, and switch when that has paid
 *     would the expected runs pay? -----------yes--> compile now
 *       | no
 *     keep the stand-in for good
 *
 * A stand-in is a precompiled kernel that can run the job, usually a generic one. Time is estimated
 * from counts (cost.h), and no clock is read. Only the branch on which the bits are the same looks
 * at the cache or at earlier runs, so a job's bits follow from the job alone. */
#ifndef TP_TIERING_H
#define TP_TIERING_H

#include "src/plan/context.h"
#include "src/plan/plan.h"

struct tp_usage {
    bool runs_once;
    bool reads_results_soon; /* so no store should bypass the processor's cache */
    /* What a run takes in a kernel of the caller's own, in nanoseconds, or 0 if it has none. If
     * that kernel is the one to keep, planning returns TP_DECLINED. */
    double rival_time;
};

/* Like tp_load_plan, but by this rule. */
tilepool_status tp_load_tiered(tilepool_context *context, const tp_job *job, const tp_usage *usage,
                               tilepool_plan *plan);

/* Counts one run, and gives the plan that is to do it. That plan needs no more workspace than the
 * first. Any thread may call this, and one of them compiles while the others go on. `runner` is set
 * whatever the status. After TP_INTERRUPTED the next call compiles again, and after any other
 * failure the stand-in stays. */
tilepool_status tp_tiered_next(const tilepool_plan *plan, const tilepool_plan **runner);

/* Returns the plan that does the runs at present. */
const tilepool_plan *tp_tiered_current(const tilepool_plan *plan);

#endif
