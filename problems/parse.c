/* Reads the values of a problem line's flags into the public descriptors. */
#include "problems/error.h"
#include "problems/flag_values.h"
#include "problems/flags.h"
#include "problems/names.h"
#include "problems/problem.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "problems/window_flags.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static tilepool_status read_divisor(const tp_flags *flags, tilepool_problem *problem) {
    const char *text = flags->value[TP_FLAG_DIVISOR];
    if (!text || tp_word_find(tp_divisors, text))
        return tp_flag_read_word(flags, TP_FLAG_DIVISOR, tp_divisors, &problem->divisor);
    problem->divisor = TILEPOOL_DIVISOR_NUMBER;
    if (!tp_read_integers(text, &problem->divisor_number, 1) || !problem->divisor_number)
        return tp_flag_refuse(flags, TP_FLAG_DIVISOR,
                              "is not valid, padded, window or an integer other than 0");
    return TILEPOOL_OK;
}

static tilepool_status read_block_shape(const tp_flags *flags, tilepool_block_shape *shape) {
    int32_t *pairs[] = {shape->waves, shape->block_tile, shape->wave_tile, shape->thread_tile};
    int64_t sizes[8];
    if (!flags->value[TP_FLAG_BLOCK_SHAPE])
        return TILEPOOL_OK;
    if (tp_read_integers(flags->value[TP_FLAG_BLOCK_SHAPE], sizes, 8) != 8)
        return tp_flag_refuse(
            flags, TP_FLAG_BLOCK_SHAPE,
            "is not four MxN pairs (waves, block tile, wave tile, thread tile), such as "
            "1x1,128x1,128x1,2x1");
    for (int i = 0; i < 8; i++) {
        if (sizes[i] < 0 || sizes[i] > INT32_MAX)
            return tp_flag_refuse(flags, TP_FLAG_BLOCK_SHAPE,
                                  "has a size that is negative or too large");
        pairs[i / 2][i % 2] = (int32_t)sizes[i];
    }
    return TILEPOOL_OK;
}

static tilepool_status read_own_op(const tp_flags *flags, tilepool_problem *problem) {
    const char *parameters = flags->value[TP_FLAG_OP_PARAMETERS];
    if (parameters && !tp_read_reals(parameters, problem->op_parameters, TP_MAX_PARAMETERS))
        return tp_flag_refuse(flags, TP_FLAG_OP_PARAMETERS,
                              "is not one to four numbers, such as 0.5,2");
    if (!flags->own.source)
        return TILEPOOL_OK;
    if (flags->value[TP_FLAG_OP] && problem->op != TILEPOOL_OWN)
        return tp_flag_refuse(flags, TP_FLAG_OP,
                              "does not go with an operation's file; leave it out");
    problem->op = TILEPOOL_OWN;
    problem->op_source = flags->own.source;
    problem->op_file = flags->own.file;
    return TILEPOOL_OK;
}

static tilepool_status read_counts(const tp_flags *flags, tilepool_problem *problem) {
    TP_TRY(tp_flag_read_count(flags, TP_FLAG_DDOF, 0, &problem->ddof));
    TP_TRY(tp_flag_read_count(flags, TP_FLAG_MIN_COUNT, 0, &problem->min_count));
    problem->given = flags->value[TP_FLAG_FILL] ? TILEPOOL_GIVEN_FILL : 0;
    return tp_flag_read_real(flags, TP_FLAG_FILL, &problem->fill);
}

static tilepool_type default_out_type(const tp_flags *flags, const tilepool_problem *problem) {
    if (flags->sum_default == TP_SUM_REFUSED || !tp_wide_out_type(problem))
        return TILEPOOL_TYPE_DEFAULT;
    const bool keeps_type = flags->sum_default == TP_SUM_KEEPS_TYPE && tp_is_sum(problem);
    return keeps_type ? problem->in_type : tp_wide_out_type(problem);
}

static tilepool_status read_problem(const tp_flags *flags, tilepool_direction direction,
                                    tilepool_problem *problem) {
    const struct {
        tp_flag flag;
        const tp_word *words;
        void *field;
    } named[] = {
        {TP_FLAG_OP, tp_ops, &problem->op},
        {TP_FLAG_TYPE, tp_element_types, &problem->in_type},
        {TP_FLAG_OUT_TYPE, tp_element_types, &problem->out_type},
        {TP_FLAG_COMPUTE_TYPE, tp_compute_types, &problem->compute_type},
        {TP_FLAG_INDEX_TYPE, tp_index_types, &problem->index_type},
        {TP_FLAG_INDEX_MODE, tp_index_modes, &problem->index_mode},
        {TP_FLAG_NAN, tp_nan_modes, &problem->nan},
        {TP_FLAG_OUTPUT_INDEX, tp_booleans, &problem->output_index},
    };
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        TP_TRY(tp_flag_read_word(flags, named[i].flag, named[i].words, named[i].field));
    TP_TRY(read_own_op(flags, problem));
    if (flags->value[TP_FLAG_ROI_ALIGN] && !flags->value[TP_FLAG_OP] && !flags->own.source)
        problem->op = TILEPOOL_AVG;
    if (!problem->out_type && direction == TILEPOOL_FORWARD)
        problem->out_type = default_out_type(flags, problem);
    TP_TRY(read_counts(flags, problem));
    if (!flags->value[TP_FLAG_OUTPUT_INDEX])
        problem->output_index =
            flags->value[TP_FLAG_INDEX_TYPE] || flags->value[TP_FLAG_INDEX_MODE];
    const char *p = flags->value[TP_FLAG_P];
    if (p && !(tp_read_real(p, &problem->p) && isfinite(problem->p) && problem->p > 0))
        return tp_flag_refuse(flags, TP_FLAG_P, "is not a finite number above 0");
    TP_TRY(read_divisor(flags, problem));
    for (tp_flag flag = TP_FLAG_DIVISOR; flag <= TP_FLAG_P; flag++)
        if (flags->value[flag] && !flags->value[TP_FLAG_OP] && !flags->own.source)
            return tp_flag_refuse(flags, flag,
                                  flag == TP_FLAG_P ? "needs --op lp" : "needs --op avg");
    return read_block_shape(flags, &problem->block_shape);
}

static tilepool_status read_direction(const tp_flags *flags, tilepool_direction *direction) {
    int grad = false, unpool = false;
    TP_TRY(tp_flag_read_word(flags, TP_FLAG_GRAD, tp_booleans, &grad));
    TP_TRY(tp_flag_read_word(flags, TP_FLAG_UNPOOL, tp_booleans, &unpool));
    if (grad && unpool)
        return tp_fail(TILEPOOL_INVALID, "--unpool does not go with --grad");
    *direction = unpool ? TILEPOOL_UNPOOL : grad ? TILEPOOL_BACKWARD : TILEPOOL_FORWARD;
    return TILEPOOL_OK;
}

static tilepool_status read_ending(const tp_flags *flags, tp_described_job *described) {
    tilepool_ending *ending = &described->ending;
    double *const fields[] = {&ending->scale, &ending->shift, &ending->blend};
    for (tp_flag flag = TP_FLAG_SCALE; flag <= TP_FLAG_BLEND; flag++) {
        if (!flags->value[flag])
            continue;
        TP_TRY(tp_flag_read_real(flags, flag, fields[flag - TP_FLAG_SCALE]));
        described->job.ending = ending;
    }
    if (flags->value[TP_FLAG_SCALE])
        ending->given |= TILEPOOL_GIVEN_SCALE;
    if (!flags->value[TP_FLAG_CLAMP])
        return TILEPOOL_OK;
    double bounds[2];
    if (tp_read_reals(flags->value[TP_FLAG_CLAMP], bounds, 2) != 2)
        return tp_flag_refuse(flags, TP_FLAG_CLAMP, "is not two numbers, such as 0,6 or 0,inf");
    ending->low = bounds[0];
    ending->high = bounds[1];
    ending->given |= TILEPOOL_GIVEN_CLAMP;
    described->job.ending = ending;
    return TILEPOOL_OK;
}

/* Reads one value for each axis, into the order N, C, spatial. Returns how many, or 0. */
static int read_axes(const tp_flags *flags, tp_flag flag, int64_t values[5]) {
    const char *order = flags->axis_order ? flags->axis_order : flags->value[TP_FLAG_LAYOUT];
    const tp_word *layout = order ? tp_word_find(tp_layouts, order) : NULL;
    const int rank = tp_read_integers(flags->value[flag], values, 5);
    if (rank >= 3 && layout && layout->value == TILEPOOL_CHANNELS_LAST) {
        const int64_t channels = values[rank - 1];
        memmove(values + 2, values + 1, (size_t)(rank - 2) * sizeof *values);
        values[1] = channels;
    }
    return rank;
}

static tilepool_status read_strides(const tp_flags *flags, tp_flag flag, int rank,
                                    tilepool_tensor *tensor) {
    if (!flags->value[flag])
        return TILEPOOL_OK;
    tensor->layout = TILEPOOL_STRIDED;
    if (read_axes(flags, flag, tensor->stride) != rank)
        return tp_flag_refuse(flags, flag, "is not one integer for each axis of --shape");
    return TILEPOOL_OK;
}

static tilepool_status read_shape(const tp_flags *flags, tilepool_tensor *x) {
    if (!flags->value[TP_FLAG_SHAPE])
        return tp_fail(TILEPOOL_INVALID, "--shape is missing; give one such as 1x64x112x112");
    TP_TRY(tp_flag_read_word(flags, TP_FLAG_LAYOUT, tp_layouts, &x->layout));
    x->rank = read_axes(flags, TP_FLAG_SHAPE, x->extent);
    if (strchr(flags->value[TP_FLAG_SHAPE], '?'))
        return tp_flag_refuse(
            flags, TP_FLAG_SHAPE,
            "is not 3 to 5 integers; only gen --launcher takes ? for one of them");
    if (x->rank < 3)
        return tp_flag_refuse(flags, TP_FLAG_SHAPE,
                              "is not 3 to 5 integers: N, C and one to three spatial axes");
    return read_strides(flags, TP_FLAG_X_STRIDES, x->rank, x);
}

/* A wrong shape is refused here, where it can be told in the axis order that it was typed in. */
static tilepool_status read_mask(const tp_flags *flags, tp_described_job *described) {
    const tilepool_tensor *x = &described->x;
    tilepool_tensor *mask = &described->mask;
    if (!flags->value[TP_FLAG_MASK_SHAPE])
        return flags->value[TP_FLAG_MASK_STRIDES]
                   ? tp_flag_refuse(flags, TP_FLAG_MASK_STRIDES, "needs --mask-shape")
                   : TILEPOOL_OK;
    mask->rank = read_axes(flags, TP_FLAG_MASK_SHAPE, mask->extent);
    bool fits = mask->rank == x->rank;
    for (int i = 0; fits && i < x->rank; i++)
        fits = mask->extent[i] == 1 || mask->extent[i] == x->extent[i];
    if (!fits)
        return tp_fail(TILEPOOL_INVALID,
                       "the mask has the shape %.100s, but x has %.100s; a mask has x's rank, and "
                       "each extent is x's or 1",
                       flags->value[TP_FLAG_MASK_SHAPE], flags->value[TP_FLAG_SHAPE]);
    mask->layout = tp_nearest_layout(&described->resolved.x, x->rank - 2);
    described->job.mask = mask;
    return read_strides(flags, TP_FLAG_MASK_STRIDES, x->rank, mask);
}

static tilepool_status resolve(const tp_flags *flags, tp_described_job *described) {
    return (flags->own.may_lack_text ? tp_job_outline : tp_job_resolve)(&described->job,
                                                                        &described->resolved);
}

/* A single value applies to every tensor but the mask, and is raised to the size of an element
 * where that is larger. */
static tilepool_status read_alignments(const tp_flags *flags, const tilepool_problem *problem,
                                       tilepool_tensor *const tensors[5]) {
    const tilepool_type types[5] = {problem->in_type, problem->out_type, problem->index_type,
                                    problem->in_type, TILEPOOL_BOOL};
    int64_t bytes[5];
    const int count = tp_read_integers(flags->value[TP_FLAG_ALIGNMENT], bytes, 5);
    if (count != 1 && count < 4)
        return tp_flag_refuse(
            flags, TP_FLAG_ALIGNMENT,
            "is not one integer, or four: x, y, indices, dx; a fifth is the mask's");
    for (int i = 0; i < (count == 1 ? 4 : count); i++) {
        const int64_t given = bytes[count == 1 ? 0 : i], size = tp_type_size(types[i]);
        if (given < 1 || given > INT32_MAX)
            return tp_flag_refuse(flags, TP_FLAG_ALIGNMENT,
                                  "is not between 1 and 2147483647 bytes");
        tensors[i]->alignment = (int32_t)(count == 1 && given % size ? size : given);
    }
    return TILEPOOL_OK;
}

/* Describes y, the indices and dx in full, so that a caller can read their extents. */
static tilepool_status read_results(const tp_flags *flags, tp_described_job *described) {
    const tp_job *job = &described->resolved;
    const int spatial_rank = job->spatial_rank, rank = 2 + spatial_rank;
    tilepool_tensor *y = &described->y, *indices = &described->indices, *dx = &described->dx;

    *dx = described->x;
    dx->layout = tp_nearest_layout(&job->x, spatial_rank);
    *y = *dx;
    tp_in_layout_order(job->y.extent, spatial_rank, TILEPOOL_CHANNELS_FIRST, y->extent);
    TP_TRY(tp_flag_read_word(flags, TP_FLAG_OUT_LAYOUT, tp_layouts, &y->layout));
    TP_TRY(read_strides(flags, TP_FLAG_Y_STRIDES, rank, y));
    TP_TRY(read_strides(flags, TP_FLAG_DX_STRIDES, rank, dx));
    described->job.y = y;
    described->job.dx = dx;
    TP_TRY(resolve(flags, described));

    *indices = *y;
    indices->layout = tp_nearest_layout(&job->y, spatial_rank);
    TP_TRY(read_strides(flags, TP_FLAG_INDEX_STRIDES, rank, indices));
    described->job.indices = indices;
    if (flags->value[TP_FLAG_ALIGNMENT])
        TP_TRY(read_alignments(
            flags, &job->problem,
            (tilepool_tensor *const[]){&described->x, y, indices, dx, &described->mask}));
    return resolve(flags, described);
}

int tp_flags_parameter_count(const tp_flags *flags) {
    const char *text = flags->value[TP_FLAG_OP_PARAMETERS];
    double values[TP_MAX_PARAMETERS];
    return text ? tp_read_reals(text, values, TP_MAX_PARAMETERS) : 0;
}

tilepool_status tp_flags_describe(const tp_flags *flags, tp_described_job *described) {
    *described = (tp_described_job){
        .job = {.size = sizeof described->job,
                .problem = &described->problem,
                .window = &described->window,
                .x = &described->x,
                .pipeline = flags->value[TP_FLAG_PIPELINE]},
        .problem.size = sizeof described->problem,
        .window.size = sizeof described->window,
        .x.size = sizeof described->x,
        .mask.size = sizeof described->mask,
        .ending.size = sizeof described->ending,
    };
    TP_TRY(read_direction(flags, &described->job.direction));
    TP_TRY(read_ending(flags, described));
    TP_TRY(read_problem(flags, described->job.direction, &described->problem));
    TP_TRY(read_shape(flags, &described->x));
    TP_TRY(tp_window_read_flags(flags, described->x.rank - 2, &described->window));
    TP_TRY(resolve(flags, described));
    TP_TRY(tp_check_parameter_count(&described->resolved.problem, &described->resolved.op,
                                    tp_flags_parameter_count(flags)));
    if (flags->own.source && !flags->own.may_lack_parameters)
        TP_TRY(tp_op_require_parameters(&described->resolved.op, tp_flags_parameter_count(flags)));
    TP_TRY(read_mask(flags, described));
    TP_TRY(read_results(flags, described));
    if (described->job.pipeline)
        described->job.pipeline = described->resolved.pipeline;
    return TILEPOOL_OK;
}

tilepool_status tp_job_parse_with_op(const char *line, const char *op_source, const char *op_file,
                                     tilepool_job **job) {
    if (!line || !job)
        return tp_fail(TILEPOOL_INVALID, "%s is NULL", line ? "job" : "line");
    const size_t bytes = strlen(line) + 1;
    tp_described_job *described = malloc(sizeof *described + bytes);
    if (!described)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory for a job");

    tp_flags flags = {
        .own = {op_source, op_file, .may_lack_text = true, .may_lack_parameters = true}};
    tilepool_status status = tp_flags_split(memcpy(described + 1, line, bytes), &flags);
    if (status == TILEPOOL_OK)
        status = tp_flags_describe(&flags, described);
    if (status == TILEPOOL_OK)
        *job = &described->job;
    else
        free(described);
    return status;
}

tilepool_status tilepool_job_parse(const char *line, tilepool_job **job) {
    return tp_job_parse_with_op(line, NULL, NULL, job);
}

void tilepool_job_destroy(tilepool_job *job) {
    free(job);
}
