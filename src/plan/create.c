/* Creates, describes and destroys plans. */
#include "problems/error.h"
#include "problems/op_log.h"
#include "problems/overlap.h"
#include "problems/sized.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "src/plan/load.h"
#include "src/plan/tiering.h"
#include "src/system/float_mode.h"
#include <stdio.h>
#include <stdlib.h>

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

/* This is not part of resolving the job, so that a stored list with such a line still opens. */
static tilepool_status check_outputs(const tp_job *job) {
    if (job->backward)
        return check_output(job, "dx", &job->dx);
    TP_TRY(check_output(job, "y", &job->y));
    return job->problem.output_index ? check_output(job, "indices", &job->indices) : TILEPOOL_OK;
}

static tilepool_status make_plan(tilepool_context *context, const tilepool_job *job,
                                 const tp_usage *usage, tilepool_plan *plan) {
    plan->device = &context->device;
    plan->successor = NULL;
    plan->fallback[0] = '\0';
    tp_job resolved;
    TP_TRY(tp_job_resolve(job, &resolved));
    TP_TRY(check_outputs(&resolved));
    const tilepool_status status = usage ? tp_load_tiered(context, &resolved, usage, plan)
                                         : tp_load_plan(context, &resolved, plan);
    if (status != TP_BAD_SOURCE)
        return status;
    if (resolved.problem.op == TILEPOOL_OWN)
        tp_op_shorten_error(&resolved.op);
    return TILEPOOL_FAILED;
}

/* The reader of a log looks for the tuned choice, so the name says what has replaced it. */
static void name_pipeline(tilepool_plan *plan) {
    const char *replaced = plan->passed_over.unknown_pipeline;
    snprintf(plan->pipeline, sizeof plan->pipeline, "%s%s%s", plan->schedule.pipeline,
             replaced ? " in place of " : "", replaced ? replaced : "");
}

tilepool_status tp_plan_create(tilepool_context *context, const tilepool_job *job,
                               const tp_usage *usage, tilepool_plan **plan) {
    if (!context || !plan)
        return tp_fail(TILEPOOL_INVALID, "%s is NULL", context ? "plan" : "context");
    tilepool_plan *made = malloc(sizeof *made);
    if (!made)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    const tp_float_mode mode = tp_float_mode_enter();
    const tilepool_status status = make_plan(context, job, usage, made);
    tp_float_mode_leave(&mode);
    if (status != TILEPOOL_OK) {
        tilepool_plan_destroy(made);
        return status;
    }
    tp_list_buffers(&made->job, made->schedule.workspace_bytes, made->buffer);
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
    const tilepool_status status = tp_plan_create(context, job, NULL, plan);
    return status == TP_INTERRUPTED ? TILEPOOL_FAILED : status;
}

void tilepool_plan_destroy(tilepool_plan *plan) {
    if (plan)
        free(plan->successor);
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
