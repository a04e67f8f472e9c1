#include "src/policy/schedule.h"

#include "problems/block_shape.h"
#include "problems/error.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/generator/operations.h"
#include "src/pass/from_job.h"
#include "src/policy/choice.h"
#include "src/policy/recompute.h"

#include <string.h>

typedef struct request {
    const tp_job *job;
    const tp_chip *chip;
    const tp_choice *choice;
} request;

static bool is_generic(tp_fit fit) {
    return fit == TP_FOR_ANY_JOB || fit == TP_FOR_AXIS_ORDER;
}

/* A later sub-batch is only as aligned as a sample is. */
static void take_sub_batch(tp_tensor *tensor, tilepool_type type, int64_t samples) {
    const int64_t bits = tensor->alignment | tensor->stride[TP_N] * tp_type_size(type);
    tensor->extent[TP_N] = samples;
    tensor->alignment = (int32_t)(bits & -bits);
}

static tilepool_status schedule_sub_batch(const request *asked, int64_t sub_batch, tp_fit fit,
                                          tp_schedule *schedule) {
    tp_job job = *asked->job;
    memset(schedule, 0, sizeof *schedule);
    schedule->choice = *asked->choice;
    schedule->sub_batch = sub_batch;
    if (sub_batch < job.x.extent[TP_N]) {
        take_sub_batch(&job.x, job.problem.in_type, sub_batch);
        take_sub_batch(&job.dx, job.problem.in_type, sub_batch);
        take_sub_batch(&job.y, job.problem.out_type, sub_batch);
        take_sub_batch(&job.indices, job.problem.index_type, sub_batch);
        take_sub_batch(&job.mask, TILEPOOL_BOOL, sub_batch);
    }
    if (tp_tensor_elements(&job.x) == 0)
        return TILEPOOL_OK;

    const bool any_size =
        fit == TP_FOR_ANY_SIZE && asked->chip->vendor == TP_VENDOR_CPU && !asked->choice->pipeline;
    tp_pass pass = any_size ? tp_pass_for_any_size(&job, asked->chip)
                            : tp_pass_of_job(&job, asked->chip, is_generic(fit));
    pass.large_tensor = fit == TP_FOR_LARGE_TENSORS;
    if (job.backward && !tp_has_boxes(&job.window))
        TP_TRY(tp_add_recomputation(&job, &pass, schedule));

    schedule->main = schedule->count;
    pass.axis_order = fit == TP_FOR_AXIS_ORDER;
    return tp_add_pass(&pass, &schedule->choice, schedule);
}

static bool is_wide(const tp_schedule *schedule) {
    for (int i = 0; i < schedule->count; i++)
        if (schedule->launch[i].key.wide)
            return true;
    return false;
}

static bool indices_count_samples(const tp_job *job) {
    int64_t stride[TP_AXES] = {0};
    if (job->problem.output_index)
        tp_index_strides(job, stride);
    return stride[TP_N] != 0;
}

/* Halves the batch until its offsets have 32 bits. Those of one sample must. */
static tilepool_status schedule_in_sub_batches(const request *asked, tp_schedule *schedule) {
    const tp_tensor *x = &asked->job->x;
    const int64_t batch = x->extent[TP_N], sample = tp_tensor_elements(x) / batch;
    int64_t sub_batch = tp_min(batch, 2 * tp_ceil_div(INT32_MAX, sample));
    do {
        sub_batch = tp_ceil_div(sub_batch, 2);
        TP_TRY(schedule_sub_batch(asked, sub_batch, TP_FITTED, schedule));
    } while (is_wide(schedule));
    return TILEPOOL_OK;
}

tilepool_status tp_schedule_choice(const tp_job *job, const tp_chip *chip, const tp_choice *choice,
                                   tp_fit fit, tp_schedule *schedule) {
    const request asked = {job, chip, choice};
    const int64_t batch = job->x.extent[TP_N];
    TP_TRY(schedule_sub_batch(&asked, batch, fit, schedule));
    if (!is_wide(schedule) || chip->vendor == TP_VENDOR_CPU || fit == TP_FOR_ANY_JOB)
        return TILEPOOL_OK;
    /* The launches that prepare boxes are always wide, which says nothing of the main one. */
    if (tp_has_boxes(&job->window))
        return TILEPOOL_OK;
    /* Sub-batches spare a GPU its 64-bit kernel, if a sample alone needs none. */
    if (fit == TP_FITTED && !indices_count_samples(job)) {
        TP_TRY(schedule_sub_batch(&asked, 1, fit, schedule));
        if (!is_wide(schedule))
            return schedule_in_sub_batches(&asked, schedule);
    }
    return schedule_sub_batch(&asked, batch, TP_FOR_LARGE_TENSORS, schedule);
}

tilepool_status tp_schedule_job(const tp_job *job, const tp_chip *chip, tp_fit fit,
                                tp_schedule *schedule) {
    const bool generic = is_generic(fit);
    tp_choice choice;
    TP_TRY(tp_choice_of_job(job, chip, &choice));
    if (generic && choice.pipeline)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "%s needs a kernel of its own, and no generic one obeys it",
                       tp_block_shape_given(&choice.block_shape) ? "block_shape" : "pipeline");
    if (generic && !tp_op_is_generic(job->problem.op))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "%s needs a kernel of its own, since no generic one holds it", job->op.file);
    TP_TRY(tp_schedule_choice(job, chip, &choice, fit, schedule));
    if (schedule->count) {
        tp_choice_text(&schedule->choice, schedule->pipeline);
        schedule->block_shape = schedule->choice.block_shape;
    }
    return TILEPOOL_OK;
}
