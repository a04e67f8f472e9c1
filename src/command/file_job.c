#include "src/command/file_job.h"

#include "problems/error.h"
#include "problems/indices.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/command/output.h"
#include "src/reference/bounds.h"
#include "src/reference/element.h"
#include "src/reference/walk.h"

#include <inttypes.h>
#include <string.h>

static bool is_like_y(tp_buffer buffer) {
    return buffer == TP_BUFFER_Y || buffer == TP_BUFFER_INDICES;
}

static tilepool_layout order_of(const tp_file_job *work, tp_buffer buffer) {
    const tilepool_layout order =
        tp_request_layout(work->request, TP_FLAG_LAYOUT, TILEPOOL_CHANNELS_FIRST);
    if (is_like_y(buffer))
        return tp_request_layout(work->request, TP_FLAG_OUT_LAYOUT, order);
    return order;
}

static tp_array array_of(const tp_file_job *work, tp_buffer buffer) {
    const tp_job *job = &work->described.resolved;
    const bool mask = buffer == TP_BUFFER_MASK;
    tp_buffer_use uses[TP_BUFFERS];
    tp_list_buffers(job, 0, uses);
    tp_run_sizes sizes = tp_planned_sizes(job);
    sizes.count = work->bounds.count;
    return (tp_array){mask ? tp_mask_as_stored(&job->mask) : tp_tensor_in_run(&uses[buffer], sizes),
                      job->spatial_rank,
                      order_of(work, buffer),
                      mask && work->file[buffer].size == 1 ? work->file[buffer].type
                                                           : work->harness.storage[buffer].type,
                      tp_harness_host(&work->harness, buffer),
                      .is_mask = mask,
                      .hidden_axes =
                          tp_single_hidden_axes(&work->request->single, job, is_like_y(buffer))};
}

tilepool_status tp_file_job_open_x(tp_file_job *work, const char *path) {
    const tp_single *single = &work->request->single;
    tp_npy *x = &work->file[TP_BUFFER_X];
    TP_TRY(tp_npy_open(path, x));
    const tp_text shape = tp_npy_shape_text(x);
    TP_TRY(tp_single_check_rank(single, path, x->rank, shape.chars));
    const int rank = single->left_out + x->rank;
    if (rank < 3 || rank > 5)
        return tp_fail(TILEPOOL_INVALID,
                       "%s has rank %d (shape %s); pooling needs 3 to 5 dimensions: N, C and one "
                       "to three spatial axes%s",
                       path, x->rank, shape.chars,
                       rank == 2   ? ", or --layout hw for a picture or wc for a sequence"
                       : rank == 1 ? ", or --layout w for a sequence"
                                   : "");
    for (int a = 0; a < x->rank; a++)
        if (!x->shape[a] &&
            tp_axis_at(single->left_out + a, rank - 2, order_of(work, TP_BUFFER_X)) > 1)
            return tp_fail(TILEPOOL_INVALID, "%s has the shape %s, with an empty spatial axis",
                           path, shape.chars);
    work->shape = tp_single_whole_shape(single, shape.chars);
    if (!work->flags.value[TP_FLAG_SHAPE])
        work->flags.value[TP_FLAG_SHAPE] = work->shape.chars;
    return TILEPOOL_OK;
}

/* Indices are never converted, since a marker or a large index would not survive it. */
tilepool_status tp_file_job_open_indices(tp_file_job *work, const char *path) {
    tp_npy *npy = &work->file[TP_BUFFER_INDICES];
    TP_TRY(tp_npy_open(path, npy));
    const char *own = tp_word_name(tp_index_types, (int)npy->type);
    const char *given = work->flags.value[TP_FLAG_INDEX_TYPE];
    const tp_word *wanted = given ? tp_word_find(tp_index_types, given) : NULL;
    if (!own)
        return tp_fail(TILEPOOL_INVALID, "%s: the indices have dtype %s, which is no index type",
                       path, npy->dtype);
    if (wanted && wanted->value != (int)npy->type)
        return tp_fail(TILEPOOL_INVALID, "%s: the indices have dtype %s, but --index-type is %s",
                       path, npy->dtype, given);
    work->flags.value[TP_FLAG_INDEX_TYPE] = given ? given : own;
    return TILEPOOL_OK;
}

/* A mask of floats is refused, since it may be weights, or have 0 for the taps to keep. */
static tilepool_status open_mask(tp_file_job *work, const char *path) {
    tp_npy *mask = &work->file[TP_BUFFER_MASK];
    TP_TRY(tp_npy_open(path, mask));
    const tp_single *single = &work->request->single;
    const tp_text shape = tp_npy_shape_text(mask);
    TP_TRY(tp_single_check_rank(single, path, mask->rank, shape.chars));
    work->mask_shape = tp_single_whole_shape(single, shape.chars);
    if (mask->kind == 'f')
        return tp_fail(
            TILEPOOL_INVALID,
            "%s: the mask is %s of the shape %s, but x of the shape %s needs one of bool "
            "or integers, with x's rank and each extent x's or 1; save `mask != 0`",
            path, mask->dtype, work->mask_shape.chars, work->flags.value[TP_FLAG_SHAPE]);
    if (!work->flags.value[TP_FLAG_MASK_SHAPE])
        work->flags.value[TP_FLAG_MASK_SHAPE] = work->mask_shape.chars;
    return TILEPOOL_OK;
}

static tilepool_status open_prior(tp_file_job *work, const char *path) {
    const tp_job *job = &work->described.resolved;
    if (job->ending.blend != 0)
        return path ? tp_npy_open(path, &work->file[tp_result_buffer(job)])
                    : tp_fail(TILEPOOL_INVALID,
                              "--blend needs the output's old values: --prior FILE.npy");
    if (path)
        tp_warn("--prior is ignored: only a --blend other than 0 reads it");
    return TILEPOOL_OK;
}

static tilepool_status read_bounds(tp_file_job *work) {
    const char *const *given = work->flags.value;
    TP_TRY(tp_bounds_files_read(&work->bounds, work->request, &work->flags));
    if (work->bounds.path)
        return TILEPOOL_OK;
    if (given[TP_FLAG_RANGES])
        return tp_fail(TILEPOOL_INVALID,
                       "--ranges needs a file: --offsets O.npy, or --starts and --ends");
    if (given[TP_FLAG_ROI_POOL] || given[TP_FLAG_ROI_ALIGN])
        return tp_fail(TILEPOOL_INVALID, "%s needs a file: --boxes B.npy",
                       given[TP_FLAG_ROI_POOL] ? "--roi-pool" : "--roi-align");
    return TILEPOOL_OK;
}

/* A file of three axes may be a picture, which would be pooled along one axis only. Ranges have one
 * spatial axis anyway. Channels first is the default, so naming it cannot be an error. */
static tilepool_status check_three_axes(const tp_file_job *work, const tp_npy *npy) {
    const char *layout = work->flags.value[TP_FLAG_LAYOUT];
    if (npy->rank != 3 || !layout || work->request->single.name || work->bounds.starts)
        return TILEPOOL_OK;
    if (tp_same_word("nhwc", strlen("nhwc"), layout))
        return tp_fail(TILEPOOL_INVALID,
                       "%s has three axes (%s), so --layout nhwc is ambiguous: write hwc for one "
                       "picture, or nwc for a batch of sequences",
                       npy->path, tp_npy_shape_text(npy).chars);
    if (tp_same_word("nchw", strlen("nchw"), layout) && !work->bounds.boxes)
        tp_warn("%s has three axes, so --layout nchw is taken for ncw, a batch of sequences; write "
                "chw for one picture",
                npy->path);
    return TILEPOOL_OK;
}

tilepool_status tp_file_job_describe(tp_file_job *work, tp_buffer typed) {
    const char *const *option = work->request->option;
    TP_TRY(read_bounds(work));
    TP_TRY(check_three_axes(work, &work->file[typed]));
    if (!work->flags.value[TP_FLAG_TYPE])
        work->flags.value[TP_FLAG_TYPE] = tp_type_name(work->file[typed].type);
    if (option[TP_OPTION_MASK] && work->flags.value[TP_FLAG_UNPOOL])
        tp_warn("--mask is ignored: the indices name no masked tap");
    else if (option[TP_OPTION_MASK])
        TP_TRY(open_mask(work, option[TP_OPTION_MASK]));
    work->flags.value[TP_FLAG_OUTPUT_INDEX] = option[TP_OPTION_INDICES] ? "yes" : "no";
    TP_TRY(tp_describe_and_warn(&work->flags, &work->described));
    TP_TRY(tp_bounds_files_check(&work->bounds, &work->described.resolved));
    return open_prior(work, option[TP_OPTION_PRIOR]);
}

static tilepool_status check_shape(const tp_file_job *work, tp_buffer buffer) {
    const tp_job *job = &work->described.resolved;
    const tp_npy *npy = &work->file[buffer];
    const tp_array array = array_of(work, buffer);
    int64_t shape[5] = {0};
    const int rank = tp_array_shape(&array, shape);
    if (npy->rank == rank && memcmp(npy->shape, shape, rank * sizeof *shape) == 0)
        return TILEPOOL_OK;
    const bool prior = buffer == tp_result_buffer(job);
    tp_buffer_use uses[TP_BUFFERS];
    tp_list_buffers(job, 0, uses);
    const char *name = prior                                   ? "the prior"
                       : buffer == TP_BUFFER_MASK              ? "the mask"
                       : buffer == TP_BUFFER_Y && job->unpools ? "y"
                                                               : uses[buffer].name;
    const char *source = prior                      ? "the output has"
                         : buffer == TP_BUFFER_X    ? "--shape is"
                         : buffer == TP_BUFFER_MASK ? "--mask-shape is"
                                                    : "x and the window give";
    return tp_fail(TILEPOOL_INVALID, "%s: %s has the shape %s, but %s %s", npy->path, name,
                   tp_npy_shape_text(npy).chars, source, tp_list_text(shape, rank).chars);
}

/* -o may replace the input or the prior, but no other file that the job reads. */
static tilepool_status check_outputs(const tp_file_job *work) {
    const tp_job *job = &work->described.resolved;
    const char *const *option = work->request->option;
    const char *output = option[TP_OPTION_OUTPUT];
    const char *indices = job->backward ? NULL : option[TP_OPTION_INDICES];
    const struct {
        const char *name, *path;
        bool may_be_output;
    } inputs[] = {{"the input", work->request->file, true},
                  {"--prior", option[TP_OPTION_PRIOR], true},
                  {"--mask", option[TP_OPTION_MASK], false},
                  {"--offsets", option[TP_OPTION_OFFSETS], false},
                  {"--starts", option[TP_OPTION_STARTS], false},
                  {"--ends", option[TP_OPTION_ENDS], false},
                  {"--boxes", option[TP_OPTION_BOXES], false},
                  {"--op-file", option[TP_OPTION_OP_FILE], false},
                  {"--indices", job->unpools ? option[TP_OPTION_INDICES] : NULL, false}};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        TP_TRY(tp_output_spares("--indices", indices, inputs[i].name, inputs[i].path));
        if (!inputs[i].may_be_output)
            TP_TRY(tp_output_spares("-o", output, inputs[i].name, inputs[i].path));
    }
    return tp_outputs_check(output, indices);
}

static tilepool_status read_values(const tp_npy *npy, const tp_array *array) {
    tp_misfits misfits;
    TP_TRY(tp_npy_read(npy, array, &misfits));
    if (misfits.count)
        tp_warn("%s: %" PRId64 " value%s not fit %s; for example, %s became %s", npy->path,
                misfits.count, misfits.count == 1 ? " does" : "s do", tp_type_name(array->type),
                misfits.first.chars, misfits.first_became.chars);
    return TILEPOOL_OK;
}

/* A plan may have room for more ranges or boxes than the file has indices for. */
static void clear_indices(const tp_file_job *work) {
    const tp_storage *indices = &work->harness.storage[TP_BUFFER_INDICES];
    if (indices->bytes && work->bounds.count < tp_max_count(&work->described.resolved.window))
        memset(indices->host, 0xFF, indices->bytes);
}

/* tp_indices_check knows no bounds, and so takes any index along the axis. */
static tilepool_status check_indices_in_ranges(const tp_file_job *work) {
    const tp_job *job = &work->described.resolved;
    const tp_array indices = array_of(work, TP_BUFFER_INDICES);
    int64_t stride[5];
    tp_index_strides(job, stride);
    for (tp_walk walk = tp_walk_start(&indices.tensor, 1, indices.order, 0); walk.left;
         tp_walk_next(&walk)) {
        const int64_t index = tp_index_load(indices.type, indices.origin, walk.offset);
        const int64_t along = index - walk.at[0] * stride[0] - walk.at[1] * stride[1];
        const tp_bounds range = tp_window_bounds(job, &work->harness.host_buffers, 2, walk.at[4]);
        if (index != -1 &&
            (along < range.first * stride[4] || along > range.last * stride[4] || !range.real))
            return tp_fail(TILEPOOL_INVALID,
                           "an index of range %" PRId64 " is %" PRId64 ", which is outside its own "
                           "window; give the ranges and index mode of the pooling that made them",
                           walk.at[4], index);
    }
    return TILEPOOL_OK;
}

/* A gradient is defined for any indices, but unpooling would lose a value. */
static tilepool_status check_indices(const tp_file_job *work) {
    const tp_job *job = &work->described.resolved;
    const char *path = work->file[TP_BUFFER_INDICES].path;
    const tilepool_layout order = order_of(work, TP_BUFFER_INDICES);
    tilepool_status status = tp_indices_check(job, work->harness.host_buffers.indices, order);
    if (status == TILEPOOL_OK && tp_has_ranges(&job->window))
        status = check_indices_in_ranges(work);
    if (status == TILEPOOL_INVALID && !job->unpools) {
        tp_warn("%s: some of dy is dropped: %s", path, tilepool_error());
        return TILEPOOL_OK;
    }
    return status == TILEPOOL_OK ? status : tp_fail(status, "%s: %s", path, tilepool_error());
}

static void write_array(FILE *file, const void *array) {
    tp_npy_write(file, array);
}

static tilepool_status write_results(const tp_file_job *work) {
    const tp_job *job = &work->described.resolved;
    const char *const *option = work->request->option;
    const tp_array result = array_of(work, tp_result_buffer(job));
    const tp_array indices = array_of(work, TP_BUFFER_INDICES);
    const tp_output outputs[] = {{option[TP_OPTION_OUTPUT], write_array, &result},
                                 {option[TP_OPTION_INDICES], write_array, &indices}};
    return tp_outputs_write(job->problem.output_index && !job->backward ? 2 : 1, outputs);
}

tilepool_status tp_file_job_run(tp_file_job *work) {
    for (tp_buffer buffer = TP_BUFFER_X; buffer <= TP_BUFFER_MASK; buffer++)
        if (work->file[buffer].path)
            TP_TRY(check_shape(work, buffer));
    TP_TRY(check_outputs(work));
    TP_TRY(tp_request_open(work->request));
    TP_TRY(
        tp_harness_open_for_one_run(&work->harness, work->request->context, &work->described.job));
    tp_bounds_files_give(&work->bounds, &work->harness);
    clear_indices(work);
    for (tp_buffer buffer = TP_BUFFER_X; buffer <= TP_BUFFER_MASK; buffer++) {
        const tp_array array = array_of(work, buffer);
        if (work->file[buffer].path && array.origin)
            TP_TRY(read_values(&work->file[buffer], &array));
    }
    if (work->file[TP_BUFFER_INDICES].path)
        TP_TRY(check_indices(work));
    TP_TRY(tp_harness_run(&work->harness));
    if (work->request->option[TP_OPTION_VERIFY])
        TP_TRY(tp_harness_verify(&work->harness, NULL));
    return write_results(work);
}

void tp_file_job_close(tp_file_job *work) {
    tp_harness_close(&work->harness);
    tp_bounds_files_free(&work->bounds);
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++)
        tp_npy_close(&work->file[buffer]);
}
