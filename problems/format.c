/* Writes a job as a problem line. Flags that have their default value are left out. */
#include "problems/block_shape.h"
#include "problems/ending.h"
#include "problems/error.h"
#include "problems/flag_values.h"
#include "problems/flags.h"
#include "problems/names.h"
#include "problems/problem.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "problems/window_flags.h"

#include <math.h>
#include <string.h>

static void write_problem(tp_text *line, const tilepool_problem *problem,
                          const tp_operation *operation) {
    /* Parameters that are 0 are written too, because the command asks for every one. */
    const int parameters = operation->text ? operation->parameters : tp_parameters_set(problem);
    tp_flag_write(line, TP_FLAG_OP, tp_op_name(problem->op));
    if (parameters)
        tp_flag_write(line, TP_FLAG_OP_PARAMETERS,
                      tp_reals_text(problem->op_parameters, parameters).chars);
    tp_flag_write_real(line, TP_FLAG_P, problem->p, 2);
    if (problem->divisor == TILEPOOL_DIVISOR_NUMBER)
        tp_flag_write(line, TP_FLAG_DIVISOR, tp_list_text(&problem->divisor_number, 1).chars);
    else
        tp_flag_write_word(line, TP_FLAG_DIVISOR, tp_divisors, problem->divisor,
                           TILEPOOL_DIVISOR_VALID);
    tp_flag_write_word(line, TP_FLAG_NAN, tp_nan_modes, problem->nan, TILEPOOL_NAN_PROPAGATE);
    tp_flag_write_count(line, TP_FLAG_DDOF, problem->ddof, 0);
    tp_flag_write_count(line, TP_FLAG_MIN_COUNT, problem->min_count, 0);
    if (!isnan(problem->fill))
        tp_flag_write(line, TP_FLAG_FILL, tp_real_text(problem->fill).chars);
    tp_flag_write(line, TP_FLAG_TYPE, tp_type_name(problem->in_type));
    tp_flag_write_word(line, TP_FLAG_OUT_TYPE, tp_element_types, problem->out_type,
                       tp_wide_out_type(problem) ? TILEPOOL_TYPE_DEFAULT : problem->in_type);
    tp_flag_write_word(line, TP_FLAG_COMPUTE_TYPE, tp_compute_types, problem->compute_type,
                       TILEPOOL_TYPE_DEFAULT);
    if (problem->output_index)
        tp_flag_write(line, TP_FLAG_OUTPUT_INDEX, NULL);
    tp_flag_write_word(line, TP_FLAG_INDEX_MODE, tp_index_modes, problem->index_mode,
                       TILEPOOL_INDEX_PLANE);
    tp_flag_write_word(line, TP_FLAG_INDEX_TYPE, tp_index_types, problem->index_type, TILEPOOL_I64);
}

static void write_ending(tp_text *line, const tilepool_ending *ending) {
    tp_flag_write_real(line, TP_FLAG_SCALE, ending->scale, 1);
    tp_flag_write_real(line, TP_FLAG_SHIFT, ending->shift, 0);
    if (tp_ending_clamps(ending))
        tp_flag_write(line, TP_FLAG_CLAMP,
                      tp_reals_text((const double[]){ending->low, ending->high}, 2).chars);
    tp_flag_write_real(line, TP_FLAG_BLEND, ending->blend, 0);
}

static void write_axes(tp_text *line, tp_flag flag, const tp_job *job, const int64_t values[5]) {
    const int rank = job->spatial_rank;
    int64_t ordered[5] = {0};
    tp_in_layout_order(values, rank, tp_nearest_layout(&job->x, rank), ordered);
    tp_flag_write(line, flag, tp_list_text(ordered, 2 + rank).chars);
}

static void write_strides(tp_text *line, tp_flag flag, const tp_job *job, const tp_tensor *tensor,
                          tilepool_layout usual) {
    if (!tp_tensor_is_dense(tensor, job->spatial_rank, usual))
        write_axes(line, flag, job, tensor->stride);
}

static void write_mask(tp_text *line, const tp_job *job, tilepool_layout usual) {
    const tp_tensor stored = tp_mask_as_stored(&job->mask);
    const tp_tensor dense = tp_dense_tensor(stored.extent, job->spatial_rank, usual);
    write_axes(line, TP_FLAG_MASK_SHAPE, job, stored.extent);
    bool is_dense = true;
    for (int a = 0; a < 5; a++)
        is_dense = is_dense && (!stored.stride[a] || stored.stride[a] == dense.stride[a]);
    if (!is_dense)
        write_axes(line, TP_FLAG_MASK_STRIDES, job, stored.stride);
}

static void write_tensors(tp_text *line, const tp_job *job) {
    const int rank = job->spatial_rank;
    const tilepool_layout layout = tp_nearest_layout(&job->x, rank);
    const tilepool_layout out_layout = tp_nearest_layout(&job->y, rank);
    tp_flag_write(line, TP_FLAG_LAYOUT, tp_word_name(tp_layouts, layout));
    write_axes(line, TP_FLAG_SHAPE, job, job->x.extent);
    write_strides(line, TP_FLAG_X_STRIDES, job, &job->x, layout);
    if (!tp_tensor_is_dense(&job->y, rank, layout) && tp_tensor_is_dense(&job->y, rank, out_layout))
        tp_flag_write(line, TP_FLAG_OUT_LAYOUT, tp_word_name(tp_layouts, out_layout));
    else
        write_strides(line, TP_FLAG_Y_STRIDES, job, &job->y, layout);
    write_strides(line, TP_FLAG_INDEX_STRIDES, job, &job->indices, out_layout);
    write_strides(line, TP_FLAG_DX_STRIDES, job, &job->dx, layout);
    if (job->masked)
        write_mask(line, job, layout);

    static const int64_t usual[4] = {TP_DEFAULT_ALIGNMENT, TP_DEFAULT_ALIGNMENT,
                                     TP_DEFAULT_ALIGNMENT, TP_DEFAULT_ALIGNMENT};
    const int64_t alignment[5] = {job->x.alignment, job->y.alignment, job->indices.alignment,
                                  job->dx.alignment, job->mask.alignment};
    if (job->mask.alignment > 1)
        tp_flag_write(line, TP_FLAG_ALIGNMENT, tp_list_text(alignment, 5).chars);
    else
        tp_flag_write_list(line, TP_FLAG_ALIGNMENT, alignment, 4, usual);
}

void tp_job_line(const tp_job *job, char line[TILEPOOL_LINE_CAPACITY]) {
    tp_text text = {0};
    if (job->backward)
        tp_flag_write(&text, job->unpools ? TP_FLAG_UNPOOL : TP_FLAG_GRAD, NULL);
    write_problem(&text, &job->problem, &job->op);
    tp_window_write_flags(&text, job);
    write_ending(&text, &job->ending);
    write_tensors(&text, job);
    if (tp_block_shape_given(&job->problem.block_shape))
        tp_flag_write(&text, TP_FLAG_BLOCK_SHAPE,
                      tp_block_shape_text(&job->problem.block_shape).chars);
    if (job->pipeline[0])
        tp_flag_write(&text, TP_FLAG_PIPELINE, job->pipeline);
    memcpy(line, text.chars, text.length + 1);
}

tilepool_status tilepool_job_format(const tilepool_job *job, char *line, size_t capacity) {
    tp_job resolved;
    char text[TILEPOOL_LINE_CAPACITY];
    if (!line)
        return tp_fail(TILEPOOL_INVALID, "line is NULL");
    TP_TRY(tp_job_outline(job, &resolved));
    tp_job_line(&resolved, text);
    const size_t bytes = strlen(text) + 1;
    if (bytes > capacity)
        return tp_fail(TILEPOOL_INVALID, "capacity is %zu, but the line takes %zu bytes", capacity,
                       bytes);
    memcpy(line, text, bytes);
    return TILEPOOL_OK;
}
