#include "src/plan/plan.h"

#include "problems/error.h"
#include "problems/op_mistakes.h"
#include "problems/overlap.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "src/plan/context.h"
#include "src/system/float_mode.h"
#include "src/system/wait.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The plan's origin is that of the kernel which came from farthest. */
static tilepool_status load_kernels(tilepool_context *context, bool may_compile,
                                    tilepool_plan *plan) {
    static const char *const names[] = {[TP_FROM_MEMORY] = "memory",
                                        [TP_FROM_TABLE] = "precompiled",
                                        [TP_FROM_DISK] = "cache",
                                        [TP_FROM_COMPILER] = "compiled"};
    tp_origin farthest = TP_FROM_MEMORY, origin;
    for (int i = 0; i < plan->schedule.count; i++) {
        plan->kernel[i] = NULL;
        TP_TRY(tp_kernels_get(context->kernels, &plan->schedule.launch[i].key, may_compile,
                              &plan->kernel[i], &origin));
        farthest = origin > farthest ? origin : farthest;
    }
    plan->origin = names[farthest];
    return TILEPOOL_OK;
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

/* An error in a kernel's own text is a fault of tilepool, which another kernel must not hide. */
static bool another_kernel_may_serve(tilepool_status status) {
    return status == TILEPOOL_UNSUPPORTED ||
           (status == TILEPOOL_FAILED && !tp_blames_source(tilepool_error()));
}

/* `failure` is why the job's own kernels cannot be had, and the result if nothing else can. */
static tilepool_status fall_back_to_generic(tilepool_context *context, tilepool_status failure,
                                            tilepool_plan *plan) {
    const tp_chip *chip = &context->device.chip;
    tp_text cause = {0};
    tp_append(&cause, "%s", tilepool_error());
    if (tp_schedule_job(&plan->job, chip, TP_FOR_ANY_JOB, &plan->schedule) != TILEPOOL_OK)
        return tp_fail(failure, "%s (it needs a kernel of its own, but %s)", tilepool_error(),
                       cause.chars);
    /* The emulator has nothing precompiled, and stands for a GPU that has. */
    const tilepool_status status = load_kernels(context, chip->emulated, plan);
    if (status == TILEPOOL_UNSUPPORTED)
        return tp_fail(failure, "no kernel for %s is built in, and %s; %s", chip->name,
                       chip->emulated ? tilepool_error() : cause.chars,
                       how_to_precompile(chip).chars);
    plan->origin = "generic";
    if (context->allowed == TILEPOOL_KERNELS_COMPILE)
        snprintf(plan->fallback, sizeof plan->fallback, "%.*s", (int)sizeof plan->fallback - 1,
                 cause.chars);
    return status;
}

static tilepool_status refuse_unlisted(const tilepool_context *context, const tilepool_plan *plan) {
    const tp_chip *chip = &context->device.chip;
    int missing = 0;
    while (plan->kernel[missing])
        missing++;
    tp_text cause = {0};
    tp_append(&cause, "%s", tilepool_error());
    tp_kernels_explain_miss(context->kernels, &plan->schedule.launch[missing].key, &cause);
    return tp_fail(TILEPOOL_UNSUPPORTED,
                   "no precompiled kernel for %s fits, and %s; add this line to the problem list "
                   "(%s):\n%s",
                   chip->name, cause.chars, how_to_precompile(chip).chars, plan->line);
}

/* Whether kernels that are at hand for other sizes now serve the plan. If not, the error stands. */
static bool serve_by_any_size(tilepool_context *context, const tp_job *job, tilepool_plan *plan) {
    tp_text cause = {0};
    tp_append(&cause, "%s", tilepool_error());
    tilepool_plan *other = malloc(sizeof *other);
    const bool serves = other &&
                        tp_schedule_job(job, &context->device.chip, TP_FOR_ANY_SIZE,
                                        &other->schedule) == TILEPOOL_OK &&
                        load_kernels(context, false, other) == TILEPOOL_OK;
    if (serves) {
        plan->schedule = other->schedule;
        memcpy(plan->kernel, other->kernel, sizeof plan->kernel);
        plan->origin = other->origin;
    } else {
        tp_set_error("%s", cause.chars);
    }
    free(other);
    return serves;
}

static tilepool_status schedule(const tp_job *job, tilepool_plan *plan) {
    plan->job = *job;
    tp_job_line(job, plan->line);
    return tp_schedule_job(job, &plan->device->chip, TP_FITTED, &plan->schedule);
}

static tilepool_status check_output(const tp_job *job, const char *name, const tp_tensor *output) {
    const tp_overlap_verdict overlap = tp_self_overlap(output);
    if (overlap == TP_DISJOINT)
        return TILEPOOL_OK;
    return tp_fail(overlap == TP_OVERLAPS ? TILEPOOL_INVALID : TILEPOOL_UNSUPPORTED,
                   "the output %s has the strides %s (N, C, spatial), so its elements %s", name,
                   tp_logical_text(output->stride, job->spatial_rank).chars,
                   overlap == TP_OVERLAPS ? "overlap"
                                          : "interleave in too many ways to rule out an overlap");
}

/* Not a part of resolving the job, so that a stored list with such a line still opens. */
static tilepool_status check_outputs(const tp_job *job) {
    if (job->backward)
        return check_output(job, "dx", &job->dx);
    TP_TRY(check_output(job, "y", &job->y));
    return job->problem.output_index ? check_output(job, "indices", &job->indices) : TILEPOOL_OK;
}

static tilepool_status make_plan(tilepool_context *context, const tilepool_job *job,
                                 tilepool_plan *plan) {
    plan->device = &context->device;
    plan->fallback[0] = '\0';
    plan->job = (tp_job){0};
    tp_job plain;
    TP_TRY(tp_job_resolve(job, &plain));
    TP_TRY(check_outputs(&plain));
    tp_job tuned = plain;
    const bool is_tuned = tp_tuning_apply(&context->tuning, &tuned, &plan->passed_over);
    TP_TRY(schedule(&tuned, plan));
    tilepool_status status =
        load_kernels(context, context->allowed == TILEPOOL_KERNELS_COMPILE, plan);
    if (!another_kernel_may_serve(status) ||
        (status == TILEPOOL_FAILED && context->allowed != TILEPOOL_KERNELS_COMPILE))
        return status;
    if (context->allowed != TILEPOOL_KERNELS_PRECOMPILED) {
        /* The policy's own choice may be precompiled where the tuned one is not. */
        if (is_tuned) {
            snprintf(plan->passed_over.reason, sizeof plan->passed_over.reason,
                     "its kernel is not precompiled, and %s", tilepool_error());
            TP_TRY(schedule(&plain, plan));
            status = load_kernels(context, context->allowed == TILEPOOL_KERNELS_COMPILE, plan);
        }
        if (!another_kernel_may_serve(status))
            return status;
        return serve_by_any_size(context, &plain, plan)
                   ? TILEPOOL_OK
                   : fall_back_to_generic(context, status, plan);
    }
    return serve_by_any_size(context, &tuned, plan) ? TILEPOOL_OK : refuse_unlisted(context, plan);
}

/* One who reads a log looks for the tuned choice, so the name says what has replaced it. */
static void name_pipeline(tilepool_plan *plan) {
    const char *replaced = plan->passed_over.unknown_pipeline;
    snprintf(plan->pipeline, sizeof plan->pipeline, "%s%s%s", plan->schedule.pipeline,
             replaced ? " in place of " : "", replaced ? replaced : "");
}

tilepool_status tp_plan_create(tilepool_context *context, const tilepool_job *job,
                               tilepool_plan **plan) {
    if (!context || !plan)
        return tp_fail(TILEPOOL_INVALID, "%s is NULL", context ? "plan" : "context");
    tilepool_plan *made = malloc(sizeof *made);
    if (!made)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    const tp_float_mode mode = tp_float_mode_enter();
    const tilepool_status status = make_plan(context, job, made);
    tp_float_mode_leave(&mode);
    if (status != TILEPOOL_OK) {
        if (status == TILEPOOL_FAILED && made->job.problem.op == TILEPOOL_OWN &&
            tp_blames_source(tilepool_error()))
            tp_op_shorten_error(&made->job.op);
        free(made);
        return status;
    }
    name_pipeline(made);
    if (context->log) {
        tilepool_plan_info info = {.size = sizeof info};
        tilepool_plan_describe(made, &info);
        context->log(&info, context->log_user);
    }
    *plan = made;
    return TILEPOOL_OK;
}

tilepool_status tilepool_plan_create(tilepool_context *context, const tilepool_job *job,
                                     tilepool_plan **plan) {
    const tilepool_status status = tp_plan_create(context, job, plan);
    return status == TP_INTERRUPTED ? TILEPOOL_FAILED : status;
}

void tilepool_plan_destroy(tilepool_plan *plan) {
    free(plan);
}

tilepool_status tilepool_plan_describe(const tilepool_plan *plan, tilepool_plan_info *info) {
    if (!plan || !info)
        return tp_fail(TILEPOOL_INVALID, "%s is NULL", plan ? "info" : "plan");
    const tilepool_plan_info found = {
        .launches = plan->schedule.count,
        .workspace_bytes = plan->schedule.workspace_bytes,
        .line = plan->line,
        .pipeline = plan->pipeline,
        .origin = plan->origin,
        .block_shape = plan->schedule.block_shape,
        .fallback = plan->fallback[0] ? plan->fallback : NULL,
        .passed_over = plan->passed_over.reason[0] ? plan->passed_over.reason : NULL};
    return tp_write_sized("info", info, TP_SIZE_THROUGH(tilepool_plan_info, block_shape), &found,
                          sizeof found);
}
