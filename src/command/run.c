/* The verbs that work on files: run and grad. */
#include "problems/error.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "src/command/command.h"
#include "src/command/npy.h"
#include "src/command/output.h"
#include "src/trial/trial.h"

#include <inttypes.h>
#include <string.h>

typedef struct file_job {
    tp_request *request;
    tp_npy file[TP_ROLE_DX]; /* the inputs x, dy and indices; without a path if not given */
    tp_text shape;
    tp_described_job described;
    tp_trial trial;
} file_job;

static tp_array array_of(const file_job *work, tp_role role) {
    const tp_job *job = &work->described.resolved;
    const tp_tensor *tensors[] = {&job->x, &job->y, &job->indices, &job->dx};
    tilepool_layout order =
        tp_request_layout(work->request, TP_FLAG_LAYOUT, TILEPOOL_CHANNELS_FIRST);
    if (role == TP_ROLE_Y || role == TP_ROLE_INDICES)
        order = tp_request_layout(work->request, TP_FLAG_OUT_LAYOUT, order);
    return (tp_array){tensors[role], job->spatial_rank, order, work->trial.storage[role].type,
                      tp_trial_host(&work->trial, role)};
}

static tilepool_status check_flags(const tp_request *request, const char *input_name) {
    const tp_flags *flags = &request->flags;
    if (!request->file)
        return tp_fail(TILEPOOL_INVALID, "the input file %s is missing", input_name);
    if (!request->option[TP_OPTION_OUTPUT])
        return tp_fail(TILEPOOL_INVALID, "-o is missing; it names the output file");
    if (flags->value[TP_FLAG_OUTPUT_INDEX] && !request->option[TP_OPTION_INDICES])
        return tp_fail(TILEPOOL_INVALID, "--output-index needs a file: --indices I.npy");
    for (tp_flag flag = TP_FLAG_X_STRIDES; flag <= TP_FLAG_DX_STRIDES; flag++)
        if (flags->value[flag])
            return tp_fail(TILEPOOL_INVALID, "%s does not go with files, which are dense",
                           tp_flag_names[flag].name);
    return TILEPOOL_OK;
}

/* A file's dtype is the default of --type. */
static tilepool_status take_type(tp_flags *flags, const tp_npy *npy) {
    if (flags->value[TP_FLAG_TYPE])
        return TILEPOOL_OK;
    flags->value[TP_FLAG_TYPE] = tp_word_name(tp_element_types, (int)npy->type);
    if (!flags->value[TP_FLAG_TYPE])
        return tp_fail(TILEPOOL_INVALID,
                       "%s: unsupported dtype %s; --type i32 or --type f32 converts it", npy->path,
                       npy->dtype);
    return TILEPOOL_OK;
}

static tilepool_status take_shape(file_job *work, tp_flags *flags) {
    const tp_npy *x = &work->file[TP_ROLE_X];
    work->shape = tp_list_text(x->shape, x->rank);
    if (x->rank < 3 || x->rank > 5)
        return tp_fail(
            TILEPOOL_INVALID,
            "%s has rank %d (shape %s); pooling needs 3 to 5 dimensions: N, C and one to "
            "three spatial axes",
            x->path, x->rank, x->rank ? work->shape.chars : "()");
    for (int a = 1; a < x->rank; a++) {
        const tilepool_layout order =
            tp_request_layout(work->request, TP_FLAG_LAYOUT, TILEPOOL_CHANNELS_FIRST);
        if (!x->shape[a] && tp_axis_at(a, x->rank - 2, order) > 1)
            return tp_fail(TILEPOOL_INVALID, "%s has the shape %s, with an empty spatial axis",
                           x->path, work->shape.chars);
    }
    if (!flags->value[TP_FLAG_SHAPE])
        flags->value[TP_FLAG_SHAPE] = work->shape.chars;
    return TILEPOOL_OK;
}

static tilepool_status check_shapes(const file_job *work) {
    static const char *const names[] = {"x", "dy", "indices"};
    for (tp_role role = 0; role < TP_ROLE_DX; role++) {
        const tp_npy *npy = &work->file[role];
        const tp_array array = array_of(work, role);
        const int rank = 2 + array.spatial_rank;
        int64_t shape[5] = {0};
        tp_in_layout_order(array.tensor->extent, array.spatial_rank, array.order, shape);
        if (npy->path &&
            (npy->rank != rank || memcmp(npy->shape, shape, rank * sizeof *shape) != 0))
            return tp_fail(TILEPOOL_INVALID, "%s: %s has the shape %s, but %s %s", npy->path,
                           names[role], tp_list_text(npy->shape, npy->rank).chars,
                           role == TP_ROLE_X ? "--shape is" : "x and the window give",
                           tp_list_text(shape, rank).chars);
    }
    return TILEPOOL_OK;
}

static tilepool_status read_values(const tp_npy *npy, const tp_array *array) {
    tp_misfits misfits;
    TP_TRY(tp_npy_read(npy, array, &misfits));
    if (misfits.count)
        tp_warn("%s: %" PRId64 " value%s not fit %s; for example, %s became %.10g", npy->path,
                misfits.count, misfits.count == 1 ? " does" : "s do", tp_type_name(array->type),
                misfits.first.chars, misfits.first_became);
    return TILEPOOL_OK;
}

/* Reads the inputs and runs the described job. */
static tilepool_status compute(file_job *work) {
    const char *const *option = work->request->option;
    TP_TRY(check_shapes(work));
    TP_TRY(tp_outputs_check(option[TP_OPTION_OUTPUT],
                            work->described.resolved.backward ? NULL : option[TP_OPTION_INDICES],
                            work->request->file));
    TP_TRY(tp_request_open(work->request));
    TP_TRY(tp_trial_open(&work->trial, work->request->context, &work->described.job, 0));
    for (tp_role role = 0; role < TP_ROLE_DX; role++) {
        const tp_array array = array_of(work, role);
        if (work->file[role].path && array.origin)
            TP_TRY(read_values(&work->file[role], &array));
    }
    TP_TRY(tp_trial_run(&work->trial));
    return option[TP_OPTION_VERIFY] ? tp_trial_verify(&work->trial, NULL) : TILEPOOL_OK;
}

static void write_array(FILE *file, const void *array) {
    tp_npy_write(file, array);
}

static tilepool_status forward(file_job *work) {
    const tp_request *request = work->request;
    const char *paths[] = {request->option[TP_OPTION_OUTPUT], request->option[TP_OPTION_INDICES]};
    tp_flags flags = request->flags;
    if (flags.value[TP_FLAG_GRAD])
        return tp_fail(TILEPOOL_INVALID,
                       "--grad does not go with `tilepool run`; use `tilepool grad`");
    TP_TRY(check_flags(request, "X.npy"));
    TP_TRY(tp_npy_open(request->file, &work->file[TP_ROLE_X]));
    TP_TRY(take_type(&flags, &work->file[TP_ROLE_X]));
    TP_TRY(take_shape(work, &flags));
    flags.value[TP_FLAG_OUTPUT_INDEX] = paths[1] ? "yes" : "no";
    TP_TRY(tp_describe_and_warn(&flags, &work->described));
    TP_TRY(compute(work));
    const tp_array y = array_of(work, TP_ROLE_Y), indices = array_of(work, TP_ROLE_INDICES);
    const tp_output outputs[] = {{paths[0], write_array, &y}, {paths[1], write_array, &indices}};
    return tp_outputs_write(paths[1] ? 2 : 1, outputs);
}

/* Indices are never converted, since a marker or a large index would not survive it. */
static tilepool_status take_index_type(tp_flags *flags, const tp_npy *npy) {
    const char *own = tp_word_name(tp_index_types, (int)npy->type);
    const char *given = flags->value[TP_FLAG_INDEX_TYPE];
    const tp_word *wanted = given ? tp_word_find(tp_index_types, given) : NULL;
    if (!own)
        return tp_fail(TILEPOOL_INVALID, "%s: the indices have dtype %s, which is no index type",
                       npy->path, npy->dtype);
    if (wanted && wanted->value != (int)npy->type)
        return tp_fail(TILEPOOL_INVALID, "%s: the indices have dtype %s, but --index-type is %s",
                       npy->path, npy->dtype, given);
    flags->value[TP_FLAG_INDEX_TYPE] = given ? given : own;
    return TILEPOOL_OK;
}

static tilepool_status check_gradient_types(const file_job *work) {
    const tp_npy *x = &work->file[TP_ROLE_X], *dy = &work->file[TP_ROLE_Y];
    const tp_flags *given = &work->request->flags;
    if (dy->kind != 'f')
        return tp_fail(TILEPOOL_INVALID, "%s: dy has dtype %s, but a gradient needs a float type",
                       dy->path, dy->dtype);
    if (!x->path || given->value[TP_FLAG_TYPE])
        return TILEPOOL_OK;
    if (x->kind != 'f')
        return tp_fail(TILEPOOL_INVALID, "%s: x has dtype %s, but a gradient needs a float type",
                       x->path, x->dtype);
    if (x->type != dy->type && !given->value[TP_FLAG_OUT_TYPE])
        return tp_fail(TILEPOOL_INVALID,
                       "%s: dy has dtype %s, but x has %s; if that is meant, add --out-type %s",
                       dy->path, dy->dtype, x->dtype, tp_type_name(dy->type));
    return TILEPOOL_OK;
}

static tilepool_status backward(file_job *work) {
    const tp_request *request = work->request;
    const char *x = request->option[TP_OPTION_INPUT], *indices = request->option[TP_OPTION_INDICES];
    tp_flags flags = request->flags;
    TP_TRY(check_flags(request, "DY.npy"));
    if (!x && !flags.value[TP_FLAG_SHAPE])
        return tp_fail(TILEPOOL_INVALID, "--input X.npy is missing; where the gradient does not "
                                         "depend on x, its --shape will do");
    TP_TRY(tp_npy_open(request->file, &work->file[TP_ROLE_Y]));
    if (x) {
        TP_TRY(tp_npy_open(x, &work->file[TP_ROLE_X]));
        TP_TRY(take_shape(work, &flags));
    }
    if (indices) {
        TP_TRY(tp_npy_open(indices, &work->file[TP_ROLE_INDICES]));
        TP_TRY(take_index_type(&flags, &work->file[TP_ROLE_INDICES]));
    }
    TP_TRY(check_gradient_types(work));
    TP_TRY(take_type(&flags, &work->file[x ? TP_ROLE_X : TP_ROLE_Y]));
    flags.value[TP_FLAG_GRAD] = "yes";
    flags.value[TP_FLAG_OUTPUT_INDEX] = indices ? "yes" : "no";
    TP_TRY(tp_describe_and_warn(&flags, &work->described));

    const tilepool_op op = work->described.resolved.problem.op;
    if (!x && tp_job_reads_x(&work->described.resolved))
        return tp_fail(TILEPOOL_INVALID, "--input X.npy is missing; the gradient of %s needs x%s",
                       tp_op_name(op),
                       op == TILEPOOL_MAX || op == TILEPOOL_MIN ? " or --indices" : "");
    TP_TRY(compute(work));
    const tp_array dx = array_of(work, TP_ROLE_DX);
    return tp_outputs_write(1, &(tp_output){request->option[TP_OPTION_OUTPUT], write_array, &dx});
}

static tilepool_status with_files(tp_request *request, tilepool_status (*steps)(file_job *)) {
    file_job work = {.request = request};
    const tilepool_status status = steps(&work);
    tp_trial_close(&work.trial);
    for (tp_role role = 0; role < TP_ROLE_DX; role++)
        tp_npy_close(&work.file[role]);
    return status;
}

tilepool_status tp_verb_run(tp_request *request) {
    return with_files(request, forward);
}

tilepool_status tp_verb_grad(tp_request *request) {
    return with_files(request, backward);
}
