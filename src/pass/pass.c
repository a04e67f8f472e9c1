#include "src/pass/pass.h"

#include "problems/ending.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/tensor.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_COVERING_TAPS = 16 }; /* counted: a thread takes a smaller plane as well alone */
enum { LEAST_KEPT_AXIS = 16 };     /* a guess: from here on, packs along it are worth a kernel */

int64_t tp_input_extent(const tp_pass *pass, int axis) {
    return pass->operand[TP_INPUT].tensor.extent[axis];
}

int64_t tp_output_extent(const tp_pass *pass, int axis) {
    return pass->operand[TP_OUTPUT].tensor.extent[axis];
}

int64_t tp_input_elements(const tp_pass *pass) {
    return tp_tensor_elements(&pass->operand[TP_INPUT].tensor) / tp_input_extent(pass, TP_N);
}

int64_t tp_output_elements(const tp_pass *pass) {
    return tp_tensor_elements(&pass->operand[TP_OUTPUT].tensor) / tp_output_extent(pass, TP_N);
}

static int64_t most_windows_over_input(const tp_geometry *g) {
    return tp_ceil_div(g->length, g->stride / tp_gcd(g->stride, g->dilation));
}

int64_t tp_most_inputs_here(const tp_pass *pass, int axis) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    if (!pass->backward)
        return tp_min(g->length, tp_ceil_div(g->x_extent, g->dilation));
    if (pass->choices.adaptive)
        return tp_ceil_div(g->y_extent, g->x_extent) + (g->y_extent % g->x_extent != 0);
    return tp_min(g->y_extent, most_windows_over_input(g));
}

int64_t tp_most_inputs_on(const tp_pass *pass, int axis) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    if (!pass->slides)
        return tp_most_inputs_here(pass, axis);
    return pass->backward ? most_windows_over_input(g) : g->length;
}

int64_t tp_most_inputs(const tp_pass *pass) {
    return tp_most_inputs_on(pass, TP_D) * tp_most_inputs_on(pass, TP_H) *
           tp_most_inputs_on(pass, TP_W);
}

static bool is_adaptive_on_gpu(const tp_pass *pass) {
    return pass->choices.adaptive && !tp_on_cpu(pass);
}

double tp_overlap(const tp_pass *pass) {
    if (pass->slides) {
        double overlap = (double)tp_most_inputs(pass);
        for (int i = 0; i < 3 && !pass->backward; i++)
            overlap /= (double)pass->axis[i].stride;
        return overlap;
    }
    if (is_adaptive_on_gpu(pass))
        return 1; /* as at most sizes, so that the layer keeps its pipelines at all of them */
    const double inputs = (double)tp_input_elements(pass),
                 outputs = (double)tp_output_elements(pass);
    return (double)tp_most_inputs(pass) * outputs / (inputs > outputs ? inputs : outputs);
}

bool tp_axis_is_reduced(const tp_pass *pass, int axis) {
    if (axis < TP_D)
        return false;
    const tp_geometry *g = tp_geometry_on(pass, axis);
    /* An adaptive layer on a GPU keeps its kernels where a short axis happens to keep its size. */
    if (is_adaptive_on_gpu(pass) && pass->choices.first_pass && pass->choices.last_pass &&
        g->y_extent < LEAST_KEPT_AXIS)
        return axis >= TP_AXES - pass->rank;
    return g->length != 1 || g->stride != 1 || g->before != 0 || g->x_extent != g->y_extent;
}

bool tp_pass_is_global(const tp_pass *pass) {
    for (int i = 0; i < 3; i++) {
        const tp_geometry *g = &pass->axis[i];
        if (g->y_extent != 1 || g->length != g->x_extent || g->before != 0 || g->dilation != 1)
            return false;
    }
    return !pass->slides || pass->may_cover;
}

bool tp_can_split(const tp_pass *pass) {
    return !pass->backward && pass->rank == 1 && tp_pass_is_global(pass);
}

bool tp_strides_are_unsigned(const tp_pass *pass) {
    for (int i = 0; i < TP_OPERANDS; i++)
        for (int axis = 0; axis < TP_AXES; axis++)
            if (pass->operand[i].size && pass->operand[i].tensor.stride[axis] < 0)
                return false;
    return true;
}

bool tp_pass_scatters(const tp_pass *pass) {
    return pass->backward && pass->choices.indexing != TP_NO_INDICES;
}

bool tp_pass_selects(const tp_pass *pass) {
    return !pass->backward && tp_pass_has(pass, TP_SELECTS);
}

bool tp_calls_pow(const tp_pass *pass) {
    return tp_pass_has(pass, TP_NORM) && pass->choices.power == 0;
}

bool tp_has_plainest_kernel(const tp_pass *pass) {
    const tp_choices *c = &pass->choices;
    /* Each of the others adds seconds to every build, so only the usual jobs and chips have them.
     */
    const bool has_wide_vectors = pass->chip->vector_bytes > TP_CHUNK_BYTES;
    const bool is_rare = c->rounding_type || c->skips_nan || c->masked || c->counts || c->ending ||
                         c->empty_is_nan || c->replaces || tp_pass_has(pass, TP_NORM);
    return pass->generic &&
           (!tp_on_cpu(pass) || !has_wide_vectors || pass->lane_bytes != 4 || is_rare);
}

bool tp_sums_may_round(const tp_pass *pass) {
    return !tp_pass_selects(pass) && !pass->exact_sums;
}

/* Adaptive windows that divide their axes evenly are sliding ones. On a GPU each such window would
 * be a kernel of its own, so only a global one is, and those that copy or halve every axis. */
static bool make_sliding(tp_pass *pass) {
    bool is_global = true, is_small = pass->axis[2].length <= 2;
    for (int i = 3 - pass->rank; i < 3; i++) {
        if (pass->axis[i].x_extent % pass->axis[i].y_extent != 0)
            return false;
        is_global &= pass->axis[i].y_extent == 1;
        is_small &= pass->axis[i].length == pass->axis[2].length;
    }
    if (!tp_on_cpu(pass) && !is_global && !is_small)
        return false;
    for (int i = 0; i < 3; i++)
        pass->axis[i].stride = pass->axis[i].length;
    return true;
}

static tp_halo halo_of(const tilepool_window *window, const tp_geometry *g) {
    const int64_t most = tp_reach(g) - 1;
    if (window->padding != TILEPOOL_PAD_EXPLICIT) {
        const int64_t before = (most + (window->padding == TILEPOOL_PAD_SAME_LOWER)) / 2;
        return (tp_halo){before, most - before, .varies = g->stride > 1};
    }
    if (window->kind != TILEPOOL_SLIDING || window->rounding == TILEPOOL_FLOOR)
        return (tp_halo){.before = g->before, .after = g->after};
    const int64_t after = g->after + g->stride - 1;
    /* `ceil` drops a last window that begins past x. */
    const bool drops = window->rounding == TILEPOOL_CEIL;
    return (tp_halo){g->before, drops ? tp_min(after, tp_max(most, g->after)) : after,
                     .overhangs = g->stride > 1};
}

static void note_layer(const tp_job *job, tp_pass *pass) {
    bool is_plain = true;
    int64_t taps = 1;
    for (int i = 0; i < 3; i++) {
        pass->halo[i] = halo_of(&job->window, &job->axis[i]);
        is_plain &= job->axis[i].dilation == 1 && pass->halo[i].before == 0;
        taps *= job->axis[i].length;
    }
    pass->slides = !tp_on_cpu(pass) && job->window.kind == TILEPOOL_SLIDING;
    /* A stored choice may be one that only a global window has. */
    const bool must_cover = strstr(job->pipeline, "spread") || strstr(job->pipeline, "split");
    pass->may_cover = pass->slides && is_plain && (taps >= LEAST_COVERING_TAPS || must_cover);
    pass->column_major = !tp_on_cpu(pass) && job->spatial_rank > 1 &&
                         job->problem.index_mode == TILEPOOL_INDEX_FLAT_COLMAJOR;
}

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
        for (int axis = TP_AXES - pass->rank; axis < TP_W; axis++)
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
    flat.rank = 1;
    *pass = flat;
}

static tp_operand operand_of(const tp_tensor *tensor, tilepool_type type, tp_buffer buffer) {
    const int size = tp_type_size(type);
    return (tp_operand){*tensor, size, {buffer, .sample_bytes = tensor->stride[TP_N] * size}, 0};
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
    const bool is_one_pixel = tp_pass_is_global(pass) && tp_plane_elements(pass) == 1;
    const tilepool_layout layout =
        tp_nearest_layout(job->backward ? &job->dx : &job->x, job->spatial_rank);
    pass->contiguous_axis = layout == TILEPOOL_CHANNELS_LAST || is_one_pixel ? TP_C : TP_W;
}

tp_pass tp_pass_of_job(const tp_job *job, const tp_chip *chip, bool generic) {
    const tilepool_problem *problem = &job->problem;
    tp_pass pass = {.chip = chip,
                    .generic = generic,
                    .backward = job->backward,
                    .rank = job->spatial_rank,
                    .op = job->op,
                    .ending = job->ending,
                    .divisor_number = (double)problem->divisor_number};
    memcpy(pass.axis, job->axis, sizeof pass.axis);
    memcpy(pass.parameter, problem->op_parameters, sizeof pass.parameter);
    if (tp_op_has(&job->op, TP_NORM))
        pass.parameter[0] = problem->p;
    note_layer(job, &pass);
    bind_operands(job, &pass);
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
        .adaptive = job->window.kind == TILEPOOL_ADAPTIVE && !make_sliding(&pass),
        .first_pass = 1,
        .last_pass = 1};
    const bool is_global = !pass.choices.adaptive && tp_pass_is_global(&pass);
    if (tp_on_cpu(&pass) || is_global) /* on a GPU another order would be another kernel */
        order_axes(&pass, is_global && !problem->output_index);
    if (is_global) {
        pass.slides = pass.may_cover = false;
        memset(pass.halo, 0, sizeof pass.halo);
        flatten_planes(&pass);
    }
    for (int i = 0; i < 3; i++)
        pass.choices.dilated |= pass.axis[i].dilation > 1;
    memcpy(pass.whole, pass.axis, sizeof pass.whole);
    pass.choices.replaces = job->unpools && tp_most_inputs(&pass) > 1;
    tp_choose_numerics(job, &pass);
    return pass;
}
