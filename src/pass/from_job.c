#include "src/pass/from_job.h"

#include "problems/ending.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/pass/border.h"
#include "src/pass/numerics.h"
#include "src/pass/window_map.h"

#include <stdlib.h>
#include <string.h>

/* The one stride that walks all spatial positions in order, if there is one. */
static bool find_plane_stride(const tp_pass *pass, const int64_t stride[5], int64_t *found) {
    int64_t walked = 1;
    *found = 1;
    for (int axis = TP_W; axis >= TP_D; axis--) {
        const int64_t extent = tp_geometry_on(pass, axis)->x_extent;
        if (extent > 1 && walked == 1)
            *found = stride[axis];
        else if (extent > 1 && stride[axis] != *found * walked)
            return false;
        walked *= extent;
    }
    return true;
}

static void swap(int64_t *x, int64_t *y) {
    const int64_t was = *x;
    *x = *y;
    *y = was;
}

/* Of a spatial axis and the next one. */
static void swap_axes(tp_pass *pass, int axis) {
    const tp_geometry was = pass->axis[axis - TP_D];
    pass->axis[axis - TP_D] = pass->axis[axis - TP_D + 1];
    pass->axis[axis - TP_D + 1] = was;
    swap(&pass->index_stride[axis], &pass->index_stride[axis + 1]);
    for (tp_operand *operand = pass->operand; operand < pass->operand + TP_OPERANDS; operand++) {
        swap(&operand->tensor.extent[axis], &operand->tensor.extent[axis + 1]);
        swap(&operand->tensor.stride[axis], &operand->tensor.stride[axis + 1]);
    }
}

static bool is_idle(const tp_pass *pass, int axis) {
    return tp_geometry_on(pass, axis)->x_extent == 1 && !tp_axis_is_reduced(pass, axis);
}

/* Moves axes of one element outwards. If `may_sort`, puts the rest in the order of x's memory. */
static void order_axes(tp_pass *pass, bool may_sort) {
    const int64_t *stride = pass->operand[pass->backward ? TP_OUTPUT : TP_INPUT].tensor.stride;
    for (int round = 0; round < 2; round++)
        for (int axis = TP_AXES - pass->spatial_axes; axis < TP_W; axis++)
            if (!is_idle(pass, axis) &&
                (is_idle(pass, axis + 1) ||
                 (may_sort && llabs(stride[axis]) < llabs(stride[axis + 1]))))
                swap_axes(pass, axis);
}

/* A global window over planes without gaps is one long axis, which fills packs and can be split. */
static void flatten_planes(tp_pass *pass) {
    tp_pass flat = *pass;
    const int64_t plane = tp_plane_elements(pass);
    if (!find_plane_stride(pass, pass->index_stride, &flat.index_stride[TP_W]))
        return;
    for (int i = 0; i < TP_OPERANDS; i++) {
        tp_tensor *tensor = &flat.operand[i].tensor;
        if (flat.operand[i].size == 0 || (i >= TP_OUTPUT) != pass->backward)
            continue;
        if (!find_plane_stride(pass, pass->operand[i].tensor.stride, &tensor->stride[TP_W]))
            return;
        tensor->extent[TP_D] = tensor->extent[TP_H] = 1;
        tensor->extent[TP_W] = plane;
    }
    flat.axis[0] = flat.axis[1] = (tp_geometry){1, 1, 1, 1, 1, 0, 0};
    flat.axis[2] = (tp_geometry){plane, 1, plane, plane, 1, 0, 0};
    flat.spatial_axes = 1;
    *pass = flat;
}

static tp_operand operand_of(const tp_tensor *tensor, tilepool_type type, tp_buffer buffer) {
    const int size = tp_type_size(type);
    return (tp_operand){*tensor, size, {buffer, .sample_bytes = tensor->stride[TP_N] * size}, 0};
}

static void bind_bounds(const tp_job *job, tp_pass *pass) {
    tp_buffer_use uses[TP_BUFFERS];
    tp_list_buffers(job, 0, uses);
    for (int i = 0; i < TP_OPERANDS - TP_STARTS; i++) {
        if (!uses[TP_BUFFER_STARTS + i].used)
            continue;
        pass->operand[TP_STARTS + i].tensor = uses[TP_BUFFER_STARTS + i].tensor;
        pass->operand[TP_STARTS + i].binding.buffer = (tp_buffer)(TP_BUFFER_STARTS + i);
    }
}

static void bind_operands(const tp_job *job, tp_pass *pass) {
    const tilepool_problem *problem = &job->problem;
    const tp_operand x = operand_of(&job->x, problem->in_type, TP_BUFFER_X);
    const tp_operand y = operand_of(&job->y, problem->out_type, TP_BUFFER_Y);
    const tp_operand dx = operand_of(&job->dx, problem->in_type, TP_BUFFER_DX);
    pass->operand[TP_INPUT] = job->backward ? y : x;
    pass->operand[TP_OUTPUT] = job->backward ? dx : y;
    if (problem->output_index)
        pass->operand[job->backward ? TP_INPUT_INDICES : TP_OUTPUT_INDICES] =
            operand_of(&job->indices, problem->index_type, TP_BUFFER_INDICES);
    if (job->backward && tp_job_reads_x(job))
        pass->operand[TP_X] = x;
    if (job->masked)
        pass->operand[job->backward ? TP_OUTPUT_MASK : TP_INPUT_MASK] =
            operand_of(&job->mask, TILEPOOL_BOOL, TP_BUFFER_MASK);
    if (tp_max_count(&job->window))
        bind_bounds(job, pass);
    const bool is_one_pixel = tp_pass_is_global(pass) && tp_plane_elements(pass) == 1;
    const tilepool_layout layout =
        tp_nearest_layout(job->backward ? &job->dx : &job->x, job->spatial_rank);
    /* A grey image lies along W, whichever layout it is said to have. */
    const bool is_grey = tp_on_cpu(pass) && job->x.extent[TP_C] == 1;
    pass->contiguous_axis =
        (layout == TILEPOOL_CHANNELS_LAST && !is_grey) || is_one_pixel ? TP_C : TP_W;
}

/* A plan for a single position or range is to have the kernels of any other, so it must not make
 * use of the freedom that an axis of one element gives. */
static void ignore_upper_bounds(tp_pass *pass) {
    const tp_tensor *x = &pass->operand[pass->backward ? TP_OUTPUT : TP_INPUT].tensor;
    if (x->extent[TP_C] == 1)
        pass->contiguous_axis = TP_W;
    else if (x->extent[TP_W] == 1)
        pass->contiguous_axis = x->stride[TP_C] == 1 && x->stride[TP_W] != 1 ? TP_C : TP_W;
    pass->any_size = false;
}

static tp_pass pass_of_job(const tp_job *job, const tp_chip *chip, bool generic, bool any_size) {
    const tilepool_problem *problem = &job->problem;
    tp_pass pass = {.chip = chip,
                    .generic = generic,
                    .any_size = any_size,
                    .backward = job->backward,
                    .spatial_axes = job->spatial_rank,
                    .window = job->window,
                    .op = job->op,
                    .ending = job->ending,
                    .min_count = problem->min_count,
                    .fill = problem->fill,
                    .merged_channels = 1,
                    .taps_reduced_earlier = 1,
                    .divisor_number = (double)problem->divisor_number};
    memcpy(pass.parameter, problem->op_parameters, sizeof pass.parameter);
    if (tp_op_has(&job->op, TP_NORM))
        pass.parameter[0] = problem->p;
    if (tp_op_has(&job->op, TP_MOMENTS))
        pass.parameter[0] = (double)problem->ddof;
    if (problem->output_index)
        tp_index_strides(job, pass.index_stride);
    for (int axis = 0; axis < TP_AXES; axis++)
        if (job->x.extent[axis] == 1)
            pass.index_stride[axis] = 0; /* it may be anything, and padding would multiply it */

    pass.choices = (tp_choices){
        .op = (tp_i32)problem->op,
        .facts = job->unpools ? TP_SELECTS | TP_UNIT_SLOPE : job->op.facts,
        .input_type = tp_type_code(job->backward ? problem->out_type : problem->in_type),
        .output_type = tp_type_code(job->backward ? problem->in_type : problem->out_type),
        .masked = job->masked,
        .divisor = (tp_i32)problem->divisor,
        .ending = job->ending.blend != 0         ? TP_BLENDS
                  : tp_ending_acts(&job->ending) ? TP_SCALES
                                                 : TP_NO_ENDING,
        .first_pass = 1,
        .last_pass = 1};
    tp_map_windows(job, &pass);
    bind_operands(job, &pass);
    if (tp_bounds_are_data(&pass))
        ignore_upper_bounds(&pass);
    pass.column_major = !tp_on_cpu(&pass) && job->spatial_rank > 1 &&
                        problem->index_mode == TILEPOOL_INDEX_FLAT_COLMAJOR;

    const bool is_global = tp_is_regular(&pass) && tp_pass_is_global(&pass);
    /* On a GPU another order would be another kernel. A box names its axes. */
    if ((tp_on_cpu(&pass) || is_global) && !tp_has_boxes(&job->window))
        order_axes(&pass, is_global && !problem->output_index);
    if (is_global) {
        pass.window_is_fixed = pass.may_be_global = false;
        memset(pass.max_padding, 0, sizeof pass.max_padding);
        flatten_planes(&pass);
    }
    memcpy(pass.whole, pass.axis, sizeof pass.whole);
    tp_choose_border(job, &pass);
    pass.choices.replaces = job->unpools && tp_max_inputs(&pass) > 1;
    tp_choose_numerics(job, &pass);
    return pass;
}

tp_pass tp_pass_of_job(const tp_job *job, const tp_chip *chip, bool generic) {
    return pass_of_job(job, chip, generic, false);
}

tp_pass tp_pass_for_any_size(const tp_job *job, const tp_chip *chip) {
    return pass_of_job(job, chip, false, true);
}
