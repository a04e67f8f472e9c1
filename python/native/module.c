/* tilepool._native: the C API, with problem lines for jobs and DLPack capsules for buffers. */
#include "python/native/dlpack.h"

#include "problems/bounds.h"
#include "problems/error.h"
#include "problems/ignored.h"
#include "problems/op_file.h"
#include "python/native/aten_module.h"
#include "python/native/indices.h"
#include "src/plan/tiering.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tilepool/tilepool.h>

static const char context_name[] = "tilepool.context", plan_name[] = "tilepool.plan";

static PyObject *raise_error(tilepool_status status) {
    PyObject *kind = PyExc_RuntimeError;
    if (status == TILEPOOL_INVALID || status == TILEPOOL_UNSUPPORTED)
        kind = PyExc_ValueError;
    else if (status == TILEPOOL_NO_MEMORY)
        kind = PyExc_MemoryError;
    return PyErr_Format(kind, "%s", tilepool_error());
}

static PyObject *describe_device(PyObject *module, PyObject *arguments) {
    (void)module;
    int number = 0;
    if (!PyArg_ParseTuple(arguments, "i", &number))
        return NULL;
    tilepool_device_info info = {.size = sizeof info};
    const tilepool_status status = tilepool_device_describe(number, &info);
    if (status == TILEPOOL_NO_DEVICE)
        Py_RETURN_NONE;
    if (status)
        return raise_error(status);
    return Py_BuildValue("sNs", info.name, PyBool_FromLong(info.usable), info.description);
}

/* A context is never destroyed: launches and captured graphs may outlive every Python object. */
static PyObject *open_context(PyObject *module, PyObject *arguments) {
    (void)module;
    tilepool_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "s", &options.device))
        return NULL;
    tilepool_context *context = NULL;
    const tilepool_status status = tp_context_create_caching(&options, &context);
    return status ? raise_error(status) : PyCapsule_New(context, context_name, NULL);
}

static PyObject *read_op_file(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    char *text = NULL;
    const tilepool_status status = tp_op_file_read(path, &text);
    PyObject *bytes = status ? raise_error(status) : PyBytes_FromString(text);
    free(text);
    return bytes;
}

/* This is the package's Job: a line, and perhaps the text and name of an own operation. */
typedef struct parsed_job {
    char *line; /* a copy, which splitting cuts up and the flags point into */
    tp_flags flags;
    tp_described_job described;
} parsed_job;

static int parse(PyObject *tuple, parsed_job *job, bool will_run) {
    if (!tuple) { /* a later argument was refused */
        free(job->line);
        return 0;
    }
    *job = (parsed_job){.flags = {.own.may_lack_text = true, .sum_default = TP_SUM_WIDENS}};
    tp_own_op *own = &job->flags.own;
    own->may_lack_parameters = !will_run;
    const char *line = NULL;
    if (!PyArg_ParseTuple(tuple, "s|yy", &line, &own->source, &own->file))
        return 0;
    job->line = strdup(line);
    if (!job->line) {
        PyErr_NoMemory();
        return 0;
    }
    tilepool_status status = tp_flags_split(job->line, &job->flags);
    if (!status)
        status = tp_flags_describe(&job->flags, &job->described);
    if (!status)
        return Py_CLEANUP_SUPPORTED;
    raise_error(status);
    free(job->line);
    return 0;
}

/* Converters for PyArg_ParseTuple. After one succeeds, the caller frees `line`. */
static int parse_job(PyObject *tuple, void *job) {
    return parse(tuple, job, false);
}

static int parse_job_to_run(PyObject *tuple, void *job) {
    return parse(tuple, job, true);
}

static PyObject *describe_results(PyObject *module, PyObject *arguments) {
    (void)module;
    parsed_job job;
    if (!PyArg_ParseTuple(arguments, "O&", parse_job, &job))
        return NULL;
    const tp_described_job *described = &job.described;
    PyObject *results =
        Py_BuildValue("NNiiN", tp_tuple_of(described->y.extent, described->y.rank),
                      PyBool_FromLong(described->y.layout == TILEPOOL_CHANNELS_LAST),
                      (int)described->resolved.problem.out_type, (int)described->problem.index_type,
                      PyBool_FromLong(described->ending.blend != 0));
    free(job.line);
    return results;
}

static PyObject *ignored_flags(PyObject *module, PyObject *arguments) {
    (void)module;
    parsed_job job;
    if (!PyArg_ParseTuple(arguments, "O&", parse_job, &job))
        return NULL;
    PyObject *list = PyList_New(0);
    for (tp_flag flag = 0; list && flag < TP_FLAGS; flag++) {
        const char *reason = tp_why_ignored(&job.flags, &job.described.resolved, flag);
        if (!reason)
            continue;
        PyObject *pair = Py_BuildValue("ss", tp_flag_names[flag].name, reason);
        if (!pair || PyList_Append(list, pair))
            Py_CLEAR(list);
        Py_XDECREF(pair);
    }
    free(job.line);
    return list;
}

static PyObject *check_indices(PyObject *module, PyObject *arguments) {
    (void)module;
    parsed_job job;
    const void *indices = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", parse_job, &job, tp_dlpack_address, &indices))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const tilepool_status status = tp_indices_check_in_parallel(&job.described.resolved, indices);
    PyEval_RestoreThread(thread);
    free(job.line);
    if (status)
        return raise_error(status);
    Py_RETURN_NONE;
}

static PyObject *check_ranges(PyObject *module, PyObject *arguments) {
    (void)module;
    const void *starts = NULL, *ends = NULL;
    int bits = 0;
    long long count = 0, length = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&iLL", tp_dlpack_address, &starts, tp_dlpack_address,
                          &ends, &bits, &count, &length))
        return NULL;
    const tilepool_status status =
        tp_check_ranges(starts, ends, bits == 32 ? TILEPOOL_I32 : TILEPOOL_I64, count, length);
    if (status)
        return raise_error(status);
    Py_RETURN_NONE;
}

static PyObject *check_boxes(PyObject *module, PyObject *arguments) {
    (void)module;
    const void *boxes = NULL;
    int bits = 0;
    long long count = 0, batch = 0;
    double scale = 0;
    if (!PyArg_ParseTuple(arguments, "O&iLLd", tp_dlpack_address, &boxes, &bits, &count, &batch,
                          &scale))
        return NULL;
    const tilepool_status status =
        tp_check_boxes(boxes, bits == 32 ? TILEPOOL_F32 : TILEPOOL_F64, count, batch, scale);
    if (status)
        return raise_error(status);
    Py_RETURN_NONE;
}

static PyObject *prefer_huge_pages(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { HUGE_PAGE = 2 << 20 };
    PyObject *pointer = NULL;
    Py_ssize_t bytes = 0;
    if (!PyArg_ParseTuple(arguments, "On", &pointer, &bytes))
        return NULL;
    char *start = PyLong_AsVoidPtr(pointer);
    if (PyErr_Occurred())
        return NULL;
    const size_t head = -(uintptr_t)start % HUGE_PAGE;
    if (bytes >= 2 * (Py_ssize_t)HUGE_PAGE) /* only advice, so a refusal does no harm */
        madvise(start + head, ((size_t)bytes - head) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    Py_RETURN_NONE;
}

static void destroy_plan(PyObject *capsule) {
    tilepool_plan_destroy(PyCapsule_GetPointer(capsule, plan_name));
}

/* As in Python's own blocking calls, Ctrl-C raises what its handler raises, and if the handler
 * raises nothing the call starts again. */
static tilepool_plan *plan_through_signals(tilepool_context *context, const tilepool_job *job) {
    const tp_usage usage = {0};
    for (;;) {
        tilepool_plan *plan = NULL;
        PyThreadState *thread = PyEval_SaveThread();
        const tilepool_status status = tp_plan_create(context, job, &usage, &plan);
        PyEval_RestoreThread(thread);
        if (!status)
            return plan;
        if (status != TP_INTERRUPTED) {
            raise_error(status);
            return NULL;
        }
        if (PyErr_CheckSignals())
            return NULL;
    }
}

static PyObject *make_plan(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL;
    parsed_job job;
    if (!PyArg_ParseTuple(arguments, "OO&", &capsule, parse_job_to_run, &job))
        return NULL;
    tilepool_context *context = PyCapsule_GetPointer(capsule, context_name);
    tilepool_plan *plan = context ? plan_through_signals(context, &job.described.job) : NULL;
    free(job.line);
    if (!plan)
        return NULL;

    tilepool_plan_info info = {.size = sizeof info};
    const tilepool_status described = tilepool_plan_describe(plan, &info);
    capsule = described ? raise_error(described) : PyCapsule_New(plan, plan_name, destroy_plan);
    if (!capsule) {
        tilepool_plan_destroy(plan);
        return NULL;
    }
    /* Formatting takes a path that is not UTF-8, where "s" would raise. */
    return Py_BuildValue("NKNN", capsule, (unsigned long long)info.workspace_bytes,
                         PyUnicode_FromFormat("%s", info.fallback ? info.fallback : ""),
                         PyUnicode_FromFormat("%s", info.passed_over ? info.passed_over : ""));
}

/* Returns None, or why the kernel that had become worth compiling could not be had. */
static PyObject *run_plan(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL, *stream = NULL;
    tilepool_buffers buffers = {.size = sizeof buffers};
    long long count = 0, length = 0;
    if (!PyArg_ParseTuple(
            arguments, "OOO&O&O&O&O&O&O&|O&O&O&LL", &capsule, &stream, tp_dlpack_address,
            &buffers.workspace, tp_dlpack_address, &buffers.x, tp_dlpack_address, &buffers.y,
            tp_dlpack_address, &buffers.indices, tp_dlpack_address, &buffers.dy, tp_dlpack_address,
            &buffers.dx, tp_dlpack_address, &buffers.mask, tp_dlpack_address, &buffers.starts,
            tp_dlpack_address, &buffers.ends, tp_dlpack_address, &buffers.boxes, &count, &length))
        return NULL;
    buffers.count = count;
    buffers.length = length;
    buffers.stream = PyLong_AsVoidPtr(stream);
    const tilepool_plan *plan = PyCapsule_GetPointer(capsule, plan_name);
    if (PyErr_Occurred())
        return NULL;

    tilepool_plan_info info = {.size = sizeof info};
    if (buffers.workspace && !tilepool_plan_describe(plan, &info))
        buffers.workspace_bytes = info.workspace_bytes; /* it was allocated to that size */

    tilepool_status compiled, status = TILEPOOL_OK;
    do {
        const tilepool_plan *runner;
        PyThreadState *thread = PyEval_SaveThread();
        compiled = tp_tiered_next(plan, &runner);
        if (compiled != TP_INTERRUPTED)
            status = tilepool_run(runner, &buffers);
        PyEval_RestoreThread(thread);
        if (compiled == TP_INTERRUPTED && PyErr_CheckSignals())
            return NULL;
    } while (compiled == TP_INTERRUPTED);
    if (status)
        return raise_error(status);
    if (compiled)
        return PyUnicode_FromFormat("%s", tilepool_error());
    Py_RETURN_NONE;
}

static tilepool_status no_work(void *user) {
    (void)user;
    return TILEPOOL_OK;
}

/* To time anything, a backend waits for an event at the end of the null stream. */
static PyObject *wait_for_null_stream(PyObject *module, PyObject *capsule) {
    (void)module;
    tilepool_context *context = PyCapsule_GetPointer(capsule, context_name);
    if (!context)
        return NULL;
    tp_device *device = &context->device;
    double seconds = 0;
    PyThreadState *thread = PyEval_SaveThread();
    const tilepool_status status = device->backend->time(device, no_work, NULL, &seconds);
    PyEval_RestoreThread(thread);
    if (status)
        return raise_error(status);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"describe_device", describe_device, METH_VARARGS, NULL},
    {"open_context", open_context, METH_VARARGS, NULL},
    {"read_op_file", read_op_file, METH_VARARGS, NULL},
    {"describe_results", describe_results, METH_VARARGS, NULL},
    {"ignored_flags", ignored_flags, METH_VARARGS, NULL},
    {"check_indices", check_indices, METH_VARARGS, NULL},
    {"check_ranges", check_ranges, METH_VARARGS, NULL},
    {"check_boxes", check_boxes, METH_VARARGS, NULL},
    {"prefer_huge_pages", prefer_huge_pages, METH_VARARGS, NULL},
    {"make_plan", make_plan, METH_VARARGS, NULL},
    {"run_plan", run_plan, METH_VARARGS, NULL},
    {"wait_for_null_stream", wait_for_null_stream, METH_O, NULL},
    {"set_type_code", tp_dlpack_set_type_code, METH_VARARGS, NULL},
    {"address", tp_dlpack_address_of, METH_O, NULL},
    {"view", tp_dlpack_view, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__native(void) { // NOLINT(bugprone-reserved-identifier): Python names it
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tilepool._native",
                                     .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddStringConstant(module, "version", tilepool_version()) ||
                   !tp_aten_add_to_module(module)))
        Py_CLEAR(module);
    return module;
}
