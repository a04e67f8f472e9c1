/* What tilepool_plan_create and tilepool_run do, in a launcher. The platform's file, which includes
 * this one, defines the errors and the two functions below. */
#pragma once

#include "src/launcher/text/types.h"

/* Finds which of tp_targets the call is to run on. Both return 0 or an error. */
static int tp_find_target(int *target);
static int tp_start(const tp_chip *chip, tp_any_function *kernel, const tp_grid *grid,
                    tp_args *args, void *stream);

static int tp_make_plan(const int64_t extent[TP_AXES], int target, tp_plan *plan) {
    plan->target = NULL;
    tp_job job;
    const int error = tp_lay_out(extent, target, &job, plan);
    if (error)
        return error;
    tp_list_buffers(&job, plan->workspace_bytes, plan->buffer);
    /* No kernel for a CPU or an AMD chip needs more than its elements' alignment. */
    for (int buffer = TP_BUFFER_X; buffer < TP_BUFFERS; buffer++)
        plan->buffer[buffer].tensor.alignment =
            buffer == TP_BUFFER_WORKSPACE ? 8 : tp_type_size(plan->buffer[buffer].type);
    memcpy(plan->extent, extent, sizeof plan->extent);
    plan->max_count = tp_max_count(&job.window);
    plan->target = &tp_targets[target];
    return 0;
}

static int tp_plan_and_run(const int64_t extent[TP_AXES], void *const given[TP_BUFFERS],
                           int64_t count, int64_t length, void *stream) {
    /* Each thread keeps its last plan, so that a repeated size is not planned again. */
    static __thread tp_plan plan;
    int target = 0, error = tp_find_target(&target);
    if (!error &&
        (plan.target != &tp_targets[target] || memcmp(plan.extent, extent, sizeof plan.extent)))
        error = tp_make_plan(extent, target, &plan);
    if (!error && (count < 0 || count > plan.max_count || length < 0 || length > extent[TP_W]))
        error = TP_BAD_ARGUMENT;
    if (error || plan.count == 0)
        return error;

    const int64_t batch = extent[TP_N];
    tp_run_sizes sizes = {batch, count, length ? length : extent[TP_W]};
    void *pointers[TP_BUFFERS];
    for (int i = 0; i < TP_BUFFERS; i++)
        pointers[i] = plan.buffer[i].used ? given[i] : NULL;
    if (tp_check_pointers(plan.buffer, pointers, sizes) != TILEPOOL_OK)
        return TP_BAD_ARGUMENT;
    for (int64_t first = 0; first < batch && !error; first += plan.sub_batch) {
        sizes.batch = tp_min(plan.sub_batch, batch - first);
        for (int i = 0; i < plan.count && !error; i++) {
            tp_args args;
            const tp_grid grid = tp_bind_arguments(&plan.launch[i], pointers, first, sizes, &args);
            if (grid.blocks > 0)
                error = tp_start(plan.target, plan.kernel[i], &grid, &args, stream);
        }
    }
    return error;
}

static int tp_launcher_run(const int64_t extent[TP_AXES], void *const pointers[TP_BUFFERS],
                           int64_t count, int64_t length, void *stream) {
    const tp_float_mode mode = tp_float_mode_enter();
    const int error = tp_plan_and_run(extent, pointers, count, length, stream);
    tp_float_mode_leave(&mode);
    return error;
}

/* The most that any target needs, or 0 if the extents are invalid. */
static size_t tp_launcher_workspace(const int64_t extent[TP_AXES]) {
    const tp_float_mode mode = tp_float_mode_enter();
    int64_t bytes = 0;
    for (int target = 0; target < TP_TARGETS; target++) {
        tp_plan plan;
        if (tp_make_plan(extent, target, &plan) == 0)
            bytes = tp_max(bytes, plan.workspace_bytes);
    }
    tp_float_mode_leave(&mode);
    return (size_t)bytes;
}
