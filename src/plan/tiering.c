#include "src/plan/tiering.h"

#include "problems/error.h"
#include "src/plan/cost.h"
#include "src/plan/load.h"
#include "src/plan/same_bits.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* How often a job is taken to run, where one kernel has to be kept from the start. A GPU gets
 * through many more runs while a user waits as long. */
enum { EXPECTED_CPU_RUNS = 200, EXPECTED_GPU_RUNS = 10000 };

typedef enum tier { STANDING_IN, COMPILING, SPECIALISED } tier;

/* The specialised plan that is to take over. It is scheduled, but has no kernels until then. */
struct tp_successor {
    tilepool_plan plan;
    tilepool_context *context;
    _Atomic tier tier; /* stays COMPILING if that fails */
    /* All jobs that need this kernel pay into one account, so images of many sizes add up. */
    _Atomic int64_t *account;
    int64_t saving, price; /* in nanoseconds; the saving is that of one run */
};

/* ---- What is at hand ---- */

static bool holds_for_each_kernel(bool (*test)(tp_kernels *, const tp_key *),
                                  tilepool_context *context, const tp_schedule *schedule) {
    for (int i = 0; i < schedule->count; i++)
        if (!test(context->kernels, &schedule->launch[i].key))
            return false;
    return true;
}

static bool schedule_precompiled(tilepool_context *context, const tp_job *job, tp_fit fit,
                                 tp_schedule *schedule) {
    return tp_schedule_job(job, &context->device.chip, fit, schedule) == TILEPOOL_OK &&
           holds_for_each_kernel(tp_kernels_is_precompiled, context, schedule);
}

/* Schedules the fastest precompiled kernels. Of the generic ones, those that round as `best` does
 * are preferred even if they are slower, since only they can be left behind. */
static bool find_stand_in(tilepool_context *context, const tp_job *job, bool is_tuned,
                          const tp_schedule *best, tp_schedule *found) {
    const tp_chip *chip = &context->device.chip;
    return (is_tuned && schedule_precompiled(context, job, TP_FITTED, found)) ||
           schedule_precompiled(context, job, TP_FOR_ANY_SIZE, found) ||
           (tp_order_matters(job, chip) &&
            schedule_precompiled(context, job, TP_FOR_AXIS_ORDER, found) &&
            tp_gives_same_bits(job, chip, best, found)) ||
           schedule_precompiled(context, job, TP_FOR_ANY_JOB, found);
}

/* ---- Making a plan ---- */

static bool may_compile(const tilepool_context *context) {
    return context->allowed == TILEPOOL_KERNELS_COMPILE;
}

/* Without a compiler, a kernel could come only from the cache. That is allowed only if the
 * stand-in's bits are the same. */
static tilepool_status load_best(tilepool_context *context, bool has_same_bits,
                                 tilepool_plan *plan) {
    if (!has_same_bits && !may_compile(context))
        return tp_fail(TILEPOOL_UNSUPPORTED, "compiling is forbidden");
    if (!has_same_bits)
        TP_TRY(tp_kernels_find_compiler(context->kernels));
    return tp_load_kernels(context, may_compile(context), plan);
}

/* Keeps what tilepool_plan_info says of kernels that were wanted and could not be had. */
static void note_failure(const tilepool_context *context, bool is_tuned, tilepool_plan *plan) {
    if (is_tuned)
        tp_pass_over_tuned(plan);
    if (may_compile(context))
        snprintf(plan->fallback, sizeof plan->fallback, "%s", tilepool_error());
}

static tilepool_status load_stand_in(tilepool_context *context, const tp_job *job,
                                     const tp_schedule *stand_in, tilepool_plan *plan) {
    tp_set_job(job, plan);
    plan->schedule = *stand_in;
    TP_TRY(tp_load_kernels(context, false, plan));
    if (stand_in->launch[stand_in->main].key.generic)
        plan->origin = "generic";
    else
        plan->fallback[0] = '\0'; /* which speaks of a generic kernel */
    return TILEPOOL_OK;
}

static tilepool_status add_successor(tilepool_context *context, _Atomic int64_t *account,
                                     double saving, double price, tilepool_plan *plan) {
    tp_successor *next = malloc(sizeof *next);
    if (!next)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    *next = (tp_successor){*plan, context, STANDING_IN, account, (int64_t)saving, (int64_t)price};
    tp_list_buffers(&plan->job, plan->schedule.workspace_bytes, next->plan.buffer);
    plan->successor = next;
    return TILEPOOL_OK;
}

/* The plan comes in with the best schedule. Without a stand-in, the caller has a rival. */
static tilepool_status choose(tilepool_context *context, const tp_job *job, bool is_tuned,
                              const tp_usage *usage, const tp_schedule *stand_in,
                              tilepool_plan *plan) {
    const tp_chip *chip = &context->device.chip;
    const tp_schedule *best = &plan->schedule;
    const double rival_time = usage->rival_time > 0 ? usage->rival_time : INFINITY;
    const double stand_in_time = stand_in ? tp_stand_in_time(job, chip, stand_in) : INFINITY;
    const bool stands_in = stand_in && stand_in_time < rival_time;
    const bool may_switch = stands_in && tp_gives_same_bits(job, chip, best, stand_in);
    const double saving = fmax(fmin(stand_in_time, rival_time) - tp_specialised_time(job, chip), 0);
    /* Whoever has tuned a job wants that kernel. */
    const double price = is_tuned ? 0 : tp_compile_time(chip, best);

    _Atomic int64_t *account = tp_kernels_account(context->kernels, &best->launch[best->main].key);
    if (!account)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    const int expected_runs = usage->runs_once                ? 1
                              : chip->vendor == TP_VENDOR_CPU ? EXPECTED_CPU_RUNS
                                                              : EXPECTED_GPU_RUNS;
    /* A range must get the same bits from a small plan as from a large one. */
    const bool pays = tp_has_ranges(&job->window) || expected_runs * saving >= price;
    const bool wants_best = may_switch
                                ? (double)*account + saving >= price ||
                                      holds_for_each_kernel(tp_kernels_is_cached, context, best)
                                : pays;
    if (wants_best) {
        const tilepool_status status = load_best(context, may_switch, plan);
        if (!tp_is_unavailable(context, status))
            return status;
        if (!stands_in)
            return tp_fail(TP_DECLINED, "no kernel could be compiled");
        note_failure(context, is_tuned, plan);
    } else if (!stands_in) {
        return tp_fail(TP_DECLINED, "too small to compile a kernel for");
    } else if (may_switch && may_compile(context) && !usage->runs_once) {
        TP_TRY(add_successor(context, account, saving, price, plan));
    }
    return load_stand_in(context, job, stand_in, plan);
}

static void avoid_streaming_stores(tp_schedule *schedule) {
    for (int i = 0; i < schedule->count; i++)
        schedule->launch[i].args.streaming_batch = INT64_MAX;
}

tilepool_status tp_load_tiered(tilepool_context *context, const tp_job *job, const tp_usage *usage,
                               tilepool_plan *plan) {
    bool is_tuned;
    TP_TRY(tp_schedule_best(context, job, plan, &is_tuned));
    tp_schedule stand_in;
    if (holds_for_each_kernel(tp_kernels_is_precompiled, context, &plan->schedule))
        TP_TRY(tp_load_plan(context, job, plan));
    else if (find_stand_in(context, job, is_tuned, &plan->schedule, &stand_in))
        TP_TRY(choose(context, job, is_tuned, usage, &stand_in, plan));
    else
        TP_TRY(usage->rival_time > 0 ? choose(context, job, is_tuned, usage, NULL, plan)
                                     : tp_load_plan(context, job, plan));

    tp_schedule *later = plan->successor ? &plan->successor->plan.schedule : &plan->schedule;
    plan->schedule.workspace_bytes = tp_max(plan->schedule.workspace_bytes, later->workspace_bytes);
    if (usage->reads_results_soon) {
        avoid_streaming_stores(&plan->schedule);
        avoid_streaming_stores(later);
    }
    return TILEPOOL_OK;
}

/* ---- Running it ---- */

const tilepool_plan *tp_tiered_current(const tilepool_plan *plan) {
    return plan->successor && plan->successor->tier == SPECIALISED ? &plan->successor->plan : plan;
}

tilepool_status tp_tiered_next(const tilepool_plan *plan, const tilepool_plan **runner) {
    tp_successor *next = plan->successor;
    tilepool_status status = TILEPOOL_OK;
    tier before = STANDING_IN;
    if (next && next->tier == STANDING_IN &&
        atomic_fetch_add(next->account, next->saving) >= next->price - next->saving &&
        atomic_compare_exchange_strong(&next->tier, &before, COMPILING)) {
        status = tp_load_kernels(next->context, true, &next->plan);
        if (status == TILEPOOL_OK || status == TP_INTERRUPTED)
            next->tier = status == TILEPOOL_OK ? SPECIALISED : STANDING_IN;
    }
    *runner = tp_tiered_current(plan);
    return status;
}
