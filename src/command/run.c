/* The verbs that work on files: run, grad and unpool. */
#include "problems/error.h"
#include "problems/names.h"
#include "src/command/file_job.h"

static tilepool_status check_flags(const tp_request *request, const char *input_name) {
    const tp_flags *flags = &request->flags;
    if (!request->file)
        return tp_fail(TILEPOOL_INVALID, "the input file %s is missing", input_name);
    if (!request->option[TP_OPTION_OUTPUT])
        return tp_fail(TILEPOOL_INVALID, "-o is missing; it names the output file");
    if (flags->value[TP_FLAG_OUTPUT_INDEX] && !request->option[TP_OPTION_INDICES])
        return tp_fail(TILEPOOL_INVALID, "--output-index needs a file: --indices I.npy");
    if (flags->value[TP_FLAG_MASK_SHAPE] && !request->option[TP_OPTION_MASK])
        return tp_fail(TILEPOOL_INVALID, "--mask-shape needs a file: --mask M.npy");
    for (tp_flag flag = TP_FLAG_X_STRIDES; flag <= TP_FLAG_DX_STRIDES; flag++)
        if (flags->value[flag])
            return tp_fail(TILEPOOL_INVALID, "%s does not go with files, which are dense",
                           tp_flag_names[flag].name);
    return TILEPOOL_OK;
}

static tilepool_status refuse_direction(const tp_request *request, tp_flag flag, const char *verb) {
    const char *name = tp_flag_names[flag].name;
    if (request->flags.value[flag])
        return tp_fail(TILEPOOL_INVALID, "%s does not go with `tilepool %s`; use `tilepool %s`",
                       name, verb, name + 2);
    return TILEPOOL_OK;
}

static tilepool_status forward(tp_file_job *work) {
    TP_TRY(refuse_direction(work->request, TP_FLAG_GRAD, "run"));
    TP_TRY(refuse_direction(work->request, TP_FLAG_UNPOOL, "run"));
    TP_TRY(check_flags(work->request, "X.npy"));
    TP_TRY(tp_file_job_open_x(work, work->request->file));
    TP_TRY(tp_file_job_describe(work, TP_BUFFER_X));
    return tp_file_job_run(work);
}

static tilepool_status check_gradient_types(const tp_file_job *work) {
    const tp_npy *x = &work->file[TP_BUFFER_X], *dy = &work->file[TP_BUFFER_Y];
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

static tilepool_status ask_for_x(const tp_job *job) {
    if (job->problem.nan == TILEPOOL_NAN_OMIT)
        return tp_fail(TILEPOOL_INVALID,
                       "--input X.npy is missing; under --nan omit every gradient needs x");
    return tp_fail(TILEPOOL_INVALID, "--input X.npy is missing; the gradient of %s needs x%s",
                   job->problem.op == TILEPOOL_OWN ? job->op.file : tp_op_name(job->problem.op),
                   tp_op_has(&job->op, TP_UNIT_SLOPE) ? " or --indices" : "");
}

static tilepool_status backward(tp_file_job *work) {
    const tp_request *request = work->request;
    const char *x = request->option[TP_OPTION_INPUT], *indices = request->option[TP_OPTION_INDICES];
    TP_TRY(refuse_direction(request, TP_FLAG_UNPOOL, "grad"));
    TP_TRY(check_flags(request, "DY.npy"));
    if (!x && !work->flags.value[TP_FLAG_SHAPE])
        return tp_fail(TILEPOOL_INVALID, "--input X.npy is missing; where the gradient does not "
                                         "depend on x, its --shape will do");
    TP_TRY(tp_npy_open(request->file, &work->file[TP_BUFFER_Y]));
    if (x)
        TP_TRY(tp_file_job_open_x(work, x));
    if (indices)
        TP_TRY(tp_file_job_open_indices(work, indices));
    TP_TRY(check_gradient_types(work));
    work->flags.value[TP_FLAG_GRAD] = "yes";
    TP_TRY(tp_file_job_describe(work, x ? TP_BUFFER_X : TP_BUFFER_Y));
    if (!x && tp_job_reads_x(&work->described.resolved))
        return ask_for_x(&work->described.resolved);
    return tp_file_job_run(work);
}

static tilepool_status unpool(tp_file_job *work) {
    const tp_request *request = work->request;
    TP_TRY(refuse_direction(request, TP_FLAG_GRAD, "unpool"));
    TP_TRY(check_flags(request, "Y.npy"));
    if (!request->option[TP_OPTION_INDICES])
        return tp_fail(TILEPOOL_INVALID, "--indices I.npy is missing; `tilepool run` writes them");
    if (!work->flags.value[TP_FLAG_SHAPE])
        return tp_fail(TILEPOOL_INVALID, "--shape is missing; give that of the x that was pooled");
    TP_TRY(tp_npy_open(request->file, &work->file[TP_BUFFER_Y]));
    TP_TRY(tp_file_job_open_indices(work, request->option[TP_OPTION_INDICES]));
    work->flags.value[TP_FLAG_UNPOOL] = "yes";
    TP_TRY(tp_file_job_describe(work, TP_BUFFER_Y));
    return tp_file_job_run(work);
}

static tilepool_status with_files(tp_request *request, tilepool_status (*steps)(tp_file_job *)) {
    tp_file_job work = {.request = request, .flags = request->flags};
    const tilepool_status status = steps(&work);
    tp_file_job_close(&work);
    return status;
}

tilepool_status tp_verb_run(tp_request *request) {
    return with_files(request, forward);
}

tilepool_status tp_verb_grad(tp_request *request) {
    return with_files(request, backward);
}

tilepool_status tp_verb_unpool(tp_request *request) {
    return with_files(request, unpool);
}
