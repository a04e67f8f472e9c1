#include "src/plan/load.h"

#include "problems/error.h"
#include "src/plan/plan.h"

#include <stdio.h>

void tp_set_job(const tp_job *job, tilepool_plan *plan) {
    plan->job = *job;
    tp_job_line(job, plan->line);
}

static tilepool_status schedule(const tp_job *job, tp_fit fit, tilepool_plan *plan) {
    tp_set_job(job, plan);
    return tp_schedule_job(job, &plan->device->chip, fit, &plan->schedule);
}

tilepool_status tp_schedule_best(tilepool_context *context, const tp_job *job, tilepool_plan *plan,
                                 bool *is_tuned) {
    tp_job tuned = *job;
    *is_tuned = tp_tuning_apply(&context->tuning, &tuned, &plan->passed_over);
    return schedule(&tuned, TP_FITTED, plan);
}

void tp_pass_over_tuned(tilepool_plan *plan) {
    snprintf(plan->passed_over.reason, sizeof plan->passed_over.reason,
             "its kernel is not precompiled, and %s", tilepool_error());
}

tilepool_status tp_load_kernels(tilepool_context *context, bool may_compile, tilepool_plan *plan) {
    static const char *const names[] = {[TP_FROM_MEMORY] = "memory",
                                        [TP_FROM_TABLE] = "precompiled",
                                        [TP_FROM_DISK] = "cache",
                                        [TP_FROM_COMPILER] = "compiled"};
    tp_origin slowest = TP_FROM_MEMORY, origin;
    for (int i = 0; i < plan->schedule.count; i++) {
        plan->kernel[i] = NULL;
        TP_TRY(tp_kernels_get(context->kernels, &plan->schedule.launch[i].key, may_compile,
                              &plan->kernel[i], &origin));
        slowest = origin > slowest ? origin : slowest;
    }
    plan->origin = names[slowest];
    return TILEPOOL_OK;
}

bool tp_is_unavailable(const tilepool_context *context, tilepool_status status) {
    return status == TILEPOOL_UNSUPPORTED ||
           (status == TILEPOOL_FAILED && context->allowed == TILEPOOL_KERNELS_COMPILE);
}

static tp_text how_to_precompile(const tp_chip *chip) {
    tp_text advice = {0};
    if (chip->emulated)
        tp_append(&advice, "kernels for this device are only ever compiled at run time");
    else if (chip->vendor == TP_VENDOR_NVIDIA)
        tp_append(&advice, "no table holds kernels for %s, but `tilepool compile` fills a cache",
                  chip->name);
    else if (chip->vendor == TP_VENDOR_AMD)
        tp_append(&advice, "rebuild with -DTILEPOOL_PRECOMPILE=ON -DGPU_TARGETS=%s", chip->name);
    else
        tp_append(&advice, "rebuild with -DTILEPOOL_PRECOMPILE=ON");
    return advice;
}

/* ---- Specialised kernels ---- */

/* The plan comes in scheduled in the best way, with the tuned choice if there is one.
 * Where those kernels are unavailable, a table may still hold the policy's own choice, or the
 * kernels that a CPU has for the same layer at any size. Both are several times as fast as generic
 * ones. If none serves, `cause` says what kept the best from loading. */
static tilepool_status load_specialised(tilepool_context *context, const tp_job *job, bool is_tuned,
                                        tilepool_plan *plan, tp_text *cause) {
    const bool may_compile = context->allowed == TILEPOOL_KERNELS_COMPILE;
    const tilepool_status best = tp_load_kernels(context, may_compile, plan);
    if (!tp_is_unavailable(context, best))
        return best;
    tp_append(cause, "%s", tilepool_error());
    if (is_tuned)
        tp_pass_over_tuned(plan);

    const struct {
        tp_fit fit;
        bool may_compile;
    } others[] = {{TP_FITTED, may_compile}, {TP_FOR_ANY_SIZE, false}};
    for (size_t i = is_tuned ? 0 : 1; i < sizeof others / sizeof *others; i++) {
        tilepool_status status = schedule(job, others[i].fit, plan);
        if (status == TILEPOOL_OK)
            status = tp_load_kernels(context, others[i].may_compile, plan);
        if (!tp_is_unavailable(context, status))
            return status;
    }
    return best;
}

/* Makes the error of a context that takes only precompiled kernels. It gives the line to
 * precompile. */
static tilepool_status refuse_unlisted(tilepool_context *context, const tp_job *job, tp_text *cause,
                                       tilepool_plan *plan) {
    const tp_chip *chip = &context->device.chip;
    TP_TRY(schedule(job, TP_FITTED, plan));
    if (tp_load_kernels(context, false, plan) == TILEPOOL_OK)
        return TILEPOOL_OK;
    int missing = 0;
    while (plan->kernel[missing])
        missing++;
    tp_kernels_explain_absence(context->kernels, &plan->schedule.launch[missing].key, cause);
    return tp_fail(TILEPOOL_UNSUPPORTED,
                   "no precompiled kernel for %s fits, and %s; add this line to the problem list "
                   "(%s):\n%s",
                   chip->name, cause->chars, how_to_precompile(chip).chars, plan->line);
}

/* ---- Generic kernels ---- */

/* `failure` and `cause` say why there are no specialised kernels. */
static tilepool_status load_generic(tilepool_context *context, const tp_job *job,
                                    tilepool_status failure, const char *cause,
                                    tilepool_plan *plan) {
    const tp_chip *chip = &context->device.chip;
    if (schedule(job, TP_FOR_ANY_JOB, plan) != TILEPOOL_OK)
        return tp_fail(failure, "%s (it needs a kernel of its own, but %s)", tilepool_error(),
                       cause);
    /* The emulator has nothing precompiled, but stands in for a GPU that has. */
    const tilepool_status status = tp_load_kernels(context, chip->emulated, plan);
    if (status == TILEPOOL_UNSUPPORTED)
        return tp_fail(failure, "no kernel for %s is built in, and %s; %s", chip->name,
                       chip->emulated ? tilepool_error() : cause, how_to_precompile(chip).chars);
    plan->origin = "generic";
    if (context->allowed == TILEPOOL_KERNELS_COMPILE)
        snprintf(plan->fallback, sizeof plan->fallback, "%.*s", (int)sizeof plan->fallback - 1,
                 cause);
    return status;
}

tilepool_status tp_load_plan(tilepool_context *context, const tp_job *job, tilepool_plan *plan) {
    bool is_tuned;
    TP_TRY(tp_schedule_best(context, job, plan, &is_tuned));
    const tp_job tuned = plan->job;

    tp_text cause = {0};
    const tilepool_status status = load_specialised(context, job, is_tuned, plan, &cause);
    if (!tp_is_unavailable(context, status))
        return status;
    if (context->allowed == TILEPOOL_KERNELS_PRECOMPILED)
        return refuse_unlisted(context, &tuned, &cause, plan);
    return load_generic(context, job, status, cause.chars, plan);
}
