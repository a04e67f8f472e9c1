#include "problems/job.h"

#include "problems/ending.h"
#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/overlap.h"
#include "problems/problem.h"
#include "problems/sized.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "problems/window.h"

#include <inttypes.h>
#include <string.h>

const char *tilepool_version(void) {
    return TILEPOOL_VERSION;
}

bool tp_job_reads_x(const tp_job *job) {
    if (job->unpools)
        return false;
    return !job->backward || job->problem.nan == TILEPOOL_NAN_OMIT ||
           !tp_op_has(&job->op, TP_UNIT_SLOPE) ||
           (tp_op_selects(&job->op) && !job->problem.output_index);
}

void tp_index_strides(const tp_job *job, int64_t stride[5]) {
    const tilepool_index_mode mode = job->problem.index_mode;
    const int64_t *extent = job->x.extent;
    const tp_tensor dense = tp_dense_tensor(
        extent, 3,
        mode == TILEPOOL_INDEX_SAMPLE ? TILEPOOL_CHANNELS_LAST : TILEPOOL_CHANNELS_FIRST);
    memcpy(stride, mode == TILEPOOL_INDEX_OFFSET ? job->x.stride : dense.stride,
           sizeof dense.stride);
    if (mode == TILEPOOL_INDEX_WINDOW) {
        memset(stride, 0, sizeof dense.stride);
    } else if (mode == TILEPOOL_INDEX_PLANE) {
        stride[0] = stride[1] = 0;
    } else if (mode == TILEPOOL_INDEX_SAMPLE) {
        stride[0] = 0;
    } else if (mode == TILEPOOL_INDEX_FLAT_COLMAJOR) {
        stride[2] = 1;
        stride[3] = extent[2];
        stride[4] = extent[2] * extent[3];
    }
}

int64_t tp_largest_index(const tp_job *job) {
    if (job->problem.index_mode == TILEPOOL_INDEX_WINDOW)
        return job->axis[0].length * job->axis[1].length * job->axis[2].length - 1;
    int64_t stride[5], largest = 0;
    tp_index_strides(job, stride);
    for (int a = 0; a < 5; a++)
        if (job->x.extent[a])
            largest += (job->x.extent[a] - 1) * stride[a];
    return largest;
}

/* An offset that named two elements would give the gradient to both. */
static tilepool_status check_offsets(const tp_job *job) {
    for (int a = 0; a < 5; a++)
        if (job->x.extent[a] > 1 && job->x.stride[a] < 1)
            return tp_fail(
                TILEPOOL_INVALID,
                "index_mode offset needs positive strides, but x has a stride of %" PRId64,
                job->x.stride[a]);
    const tp_overlap_verdict overlap = tp_self_overlap(&job->x);
    if (overlap == TP_DISJOINT)
        return TILEPOOL_OK;
    return tp_fail(overlap == TP_OVERLAPS ? TILEPOOL_INVALID : TILEPOOL_UNSUPPORTED,
                   "index_mode offset needs an x that does not overlap itself, but the strides %s "
                   "(N, C, spatial) %s; any other mode will do",
                   tp_logical_text(job->x.stride, job->spatial_rank).chars,
                   overlap == TP_OVERLAPS ? "put two elements at one offset"
                                          : "interleave in too many ways to tell");
}

static tilepool_status check_indices(const tp_job *job) {
    const tilepool_index_mode mode = job->problem.index_mode;
    const tilepool_type type = job->problem.index_type;
    if (mode == TILEPOOL_INDEX_WINDOW && !tp_windows_have_one_shape(&job->window))
        return tp_fail(TILEPOOL_INVALID, "index_mode window needs windows of one size, so not %s",
                       tp_window_kind_name(&job->window));
    if (mode == TILEPOOL_INDEX_OFFSET)
        TP_TRY(check_offsets(job));

    /* An unsigned type gives up its largest value, which marks that no tap is selected. */
    const int bits = 8 * tp_type_size(type);
    const int64_t most = bits == 64             ? INT64_MAX
                         : type == TILEPOOL_I32 ? INT32_MAX
                                                : (INT64_C(1) << bits) - 2;
    if (tp_largest_index(job) > most)
        return tp_fail(TILEPOOL_INVALID,
                       "index_type %s holds indices up to %" PRId64
                       ", but index_mode %s reaches %" PRId64,
                       tp_type_name(type), most, tp_word_name(tp_index_modes, (int)mode),
                       tp_largest_index(job));
    return TILEPOOL_OK;
}

static tilepool_status check_growth(const tp_job *job) {
    const int64_t outputs = tp_tensor_elements(&job->y);
    if (tp_max_count(&job->window) || outputs <= TP_SMALL_OUTPUT ||
        outputs <= TP_MAX_GROWTH * tp_tensor_elements(&job->x))
        return TILEPOOL_OK;
    const int rank = job->spatial_rank;
    return tp_fail(TILEPOOL_UNSUPPORTED,
                   "%s makes each %s plane an output of %s, which is too large: past 2^26 elements "
                   "the limit is %" PRId64 " times the input",
                   tp_window_growth_cause(&job->window),
                   tp_list_text(job->x.extent + 5 - rank, rank).chars,
                   tp_list_text(job->y.extent + 5 - rank, rank).chars, TP_MAX_GROWTH);
}

void tp_y_extents(const tp_job *job, int64_t extent[5]) {
    extent[0] = tp_has_boxes(&job->window) ? job->window.max_boxes : job->x.extent[0];
    extent[1] = job->x.extent[1];
    for (int i = 0; i < 3; i++)
        extent[2 + i] = job->axis[i].y_extent;
}

static tilepool_status resolve_results(const tilepool_job *given, tp_job *job) {
    const tilepool_problem *problem = &job->problem;
    const int rank = job->spatial_rank;
    const tilepool_layout layout = tp_nearest_layout(&job->x, rank);
    int64_t extent[5];
    tp_y_extents(job, extent);

    job->y = tp_dense_tensor(extent, rank, layout);
    TP_TRY(check_growth(job));
    TP_TRY(tp_tensor_resolve(job->backward ? "dy" : "y", given->y, problem->out_type,
                             !job->backward, rank, &job->y));

    job->indices = tp_dense_tensor(extent, rank, tp_nearest_layout(&job->y, rank));
    if (problem->output_index)
        TP_TRY(tp_tensor_resolve("indices", given->indices, problem->index_type, !job->backward,
                                 rank, &job->indices));

    job->dx = tp_dense_tensor(job->x.extent, rank, layout);
    if (job->backward)
        TP_TRY(tp_tensor_resolve("dx", given->dx, problem->in_type, true, rank, &job->dx));
    return TILEPOOL_OK;
}

tilepool_status tp_job_check_sizes(const tp_job *job) {
    TP_TRY(check_growth(job));
    return job->problem.output_index ? check_indices(job) : TILEPOOL_OK;
}

static tilepool_status check_border_number(const tp_job *job) {
    const tilepool_window *window = &job->window;
    if (tp_type_takes(job->problem.in_type, window->border_number))
        return TILEPOOL_OK;
    return tp_fail(TILEPOOL_INVALID, "border is %s, which no element of x's type %s can hold",
                   tp_real_text(window->border_number).chars, tp_type_name(job->problem.in_type));
}

/* Returns what the job has that RoI pooling does not take, or NULL. */
static const char *beyond_boxes(const tp_job *job) {
    const tilepool_problem *problem = &job->problem;
    const struct {
        bool has;
        const char *what;
    } features[] = {{job->unpools, "unpooling"},
                    {job->masked, "a mask"},
                    {tp_ending_acts(&job->ending), "a scale, shift, clamp or blend"},
                    {problem->nan != TILEPOOL_NAN_PROPAGATE, "a NaN mode"},
                    {problem->min_count != 0, "min_count"},
                    {problem->divisor != TILEPOOL_DIVISOR_VALID, "a divisor"},
                    {problem->compute_type != TILEPOOL_TYPE_DEFAULT, "a compute_type"},
                    {problem->index_mode != TILEPOOL_INDEX_PLANE, "an index_mode other than plane"},
                    {problem->out_type != problem->in_type, "an out_type other than x's"},
                    {!tp_type_is_float(problem->in_type) || tp_type_size(problem->in_type) == 1,
                     "a type other than f64, f32, f16 and bf16"},
                    {job->x.extent[0] == 0, "an x with no images"}};
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        if (features[i].has)
            return features[i].what;
    return NULL;
}

static tilepool_status check_job_with_boxes(const tp_job *job) {
    const char *kind = tp_window_kind_name(&job->window);
    const tilepool_op op = job->window.kind == TILEPOOL_ROI_POOL ? TILEPOOL_MAX : TILEPOOL_AVG;
    if (job->problem.op != op)
        return tp_fail(TILEPOOL_INVALID, "op is %s, but %s takes %s", tp_op_name(job->problem.op),
                       kind, tp_op_name(op));
    const char *feature = beyond_boxes(job);
    return feature ? tp_fail(TILEPOOL_INVALID, "%s does not take %s", kind, feature) : TILEPOOL_OK;
}

/* Only the spelling is checked here. The policy knows the names. */
static tilepool_status read_pipeline(const char *given, char pipeline[TP_PIPELINE_CAPACITY]) {
    for (int i = 0; given[i]; i++) {
        pipeline[i] = tp_lower(given[i]);
        if (i == TP_PIPELINE_CAPACITY - 1 ||
            !strchr("abcdefghijklmnopqrstuvwxyz0123456789:=,_-", pipeline[i]))
            return tp_fail(TILEPOOL_INVALID, "pipeline '%.100s' is not of the form NAME[:k=v,...]",
                           given);
    }
    return TILEPOOL_OK;
}

static tilepool_status resolve(const tilepool_job *given, bool may_lack_text, tp_job *job) {
    tilepool_job copy;
    TP_TRY(
        tp_read_sized("job", given, TP_SIZE_THROUGH(tilepool_job, pipeline), &copy, sizeof copy));
    if ((unsigned)copy.direction > TILEPOOL_UNPOOL)
        return tp_fail(TILEPOOL_INVALID, "direction is %d, which is no tilepool_direction",
                       (int)copy.direction);
    memset(job, 0, sizeof *job);
    job->backward = copy.direction != TILEPOOL_FORWARD;
    job->unpools = copy.direction == TILEPOOL_UNPOOL;
    job->masked = copy.mask != NULL;
    if (job->unpools && job->masked)
        return tp_fail(TILEPOOL_INVALID, "unpooling takes no mask; the indices name no masked tap");
    TP_TRY(
        tp_problem_resolve(copy.problem, copy.direction, may_lack_text, &job->problem, &job->op));
    TP_TRY(tp_ending_resolve(copy.ending, copy.direction, &job->ending));
    TP_TRY(tp_input_resolve(copy.x, job->problem.in_type, &job->x, &job->spatial_rank));
    if (job->masked)
        TP_TRY(tp_mask_resolve(copy.mask, &job->x, job->spatial_rank, &job->mask));
    TP_TRY(tp_window_resolve(copy.window, &job->x, job->spatial_rank, &job->window, job->axis));
    TP_TRY(check_border_number(job));
    if (tp_has_boxes(&job->window))
        TP_TRY(check_job_with_boxes(job));
    TP_TRY(resolve_results(&copy, job));
    if (job->problem.output_index)
        TP_TRY(check_indices(job));
    return read_pipeline(copy.pipeline ? copy.pipeline : "", job->pipeline);
}

tilepool_status tp_job_resolve(const tilepool_job *given, tp_job *job) {
    return resolve(given, false, job);
}

tilepool_status tp_job_outline(const tilepool_job *given, tp_job *job) {
    return resolve(given, true, job);
}

tilepool_status tilepool_output_shape(const tilepool_job *job, int64_t extent[5]) {
    tp_job resolved;
    if (!extent)
        return tp_fail(TILEPOOL_INVALID, "extent is NULL");
    TP_TRY(tp_job_outline(job, &resolved));
    tp_in_layout_order(resolved.y.extent, resolved.spatial_rank, TILEPOOL_CHANNELS_FIRST, extent);
    return TILEPOOL_OK;
}
