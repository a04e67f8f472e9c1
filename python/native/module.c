/* tilepool._native: the C API, with problem lines for jobs and DLPack capsules for buffers. */
#include "python/native/dlpack.h"

#include "problems/ignored.h"
#include "python/native/aten_module.h"
#include <string.h>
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
    const tilepool_status status = tilepool_context_create(&options, &context);
    return status ? raise_error(status) : PyCapsule_New(context, context_name, NULL);
}

static PyObject *describe_results(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *line = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &line))
        return NULL;
    tilepool_job *job = NULL;
    const tilepool_status status = tilepool_job_parse(line, &job);
    if (status)
        return raise_error(status);
    const int64_t *extent = job->y->extent;
    PyObject *results =
        Py_BuildValue("(LLLLL)Nii", (long long)extent[0], (long long)extent[1],
                      (long long)extent[2], (long long)extent[3], (long long)extent[4],
                      PyBool_FromLong(job->y->layout == TILEPOOL_CHANNELS_LAST),
                      (int)job->problem->out_type, (int)job->problem->index_type);
    tilepool_job_destroy(job);
    return results;
}

static PyObject *list_ignored(char *line) {
    tp_flags flags = {0};
    tp_described_job job;
    tilepool_status status = tp_flags_split(line, &flags);
    if (!status)
        status = tp_flags_describe(&flags, &job);
    PyObject *list = status ? raise_error(status) : PyList_New(0);
    for (tp_flag flag = 0; list && flag < TP_FLAGS; flag++) {
        const char *reason = tp_why_ignored(&flags, &job.resolved, flag);
        if (!reason)
            continue;
        PyObject *pair = Py_BuildValue("ss", tp_flag_names[flag].name, reason);
        if (!pair || PyList_Append(list, pair))
            Py_CLEAR(list);
        Py_XDECREF(pair);
    }
    return list;
}

static PyObject *ignored_flags(PyObject *module, PyObject *arguments) {
    (void)module;
    char *line = NULL; /* a copy, which splitting cuts up */
    if (!PyArg_ParseTuple(arguments, "es", "utf-8", &line))
        return NULL;
    PyObject *list = list_ignored(line);
    PyMem_Free(line);
    return list;
}

static void destroy_plan(PyObject *capsule) {
    tilepool_plan_destroy(PyCapsule_GetPointer(capsule, plan_name));
}

/* Like Python's own blocking calls: Ctrl-C raises what its handler raises, and if the handler
 * raises nothing the call starts again. */
static tilepool_plan *plan_through_signals(tilepool_context *context, const tilepool_job *job) {
    for (;;) {
        tilepool_plan *plan = NULL;
        PyThreadState *thread = PyEval_SaveThread();
        const tilepool_status status = tilepool_plan_create(context, job, &plan);
        PyEval_RestoreThread(thread);
        if (!status)
            return plan;
        if (status != TILEPOOL_FAILED || !strstr(tilepool_error(), "interrupted while waiting")) {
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
    const char *line = NULL;
    if (!PyArg_ParseTuple(arguments, "Os", &capsule, &line))
        return NULL;
    tilepool_context *context = PyCapsule_GetPointer(capsule, context_name);
    if (!context)
        return NULL;

    tilepool_job *job = NULL;
    const tilepool_status status = tilepool_job_parse(line, &job);
    if (status)
        return raise_error(status);
    tilepool_plan *plan = plan_through_signals(context, job);
    tilepool_job_destroy(job);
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
    return Py_BuildValue("NKN", capsule, (unsigned long long)info.workspace_bytes,
                         PyUnicode_FromFormat("%s", info.fallback ? info.fallback : ""));
}

static PyObject *run_plan(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL, *stream = NULL;
    tilepool_buffers buffers = {.size = sizeof buffers};
    if (!PyArg_ParseTuple(arguments, "OOO&O&O&O&O&O&", &capsule, &stream, tp_dlpack_address,
                          &buffers.x, tp_dlpack_address, &buffers.y, tp_dlpack_address,
                          &buffers.indices, tp_dlpack_address, &buffers.dy, tp_dlpack_address,
                          &buffers.dx, tp_dlpack_address, &buffers.workspace))
        return NULL;
    buffers.stream = PyLong_AsVoidPtr(stream);
    const tilepool_plan *plan = PyCapsule_GetPointer(capsule, plan_name);
    if (PyErr_Occurred())
        return NULL;

    tilepool_plan_info info = {.size = sizeof info};
    if (buffers.workspace && !tilepool_plan_describe(plan, &info))
        buffers.workspace_bytes = info.workspace_bytes; /* it was allocated to that size */

    PyThreadState *thread = PyEval_SaveThread();
    const tilepool_status status = tilepool_run(plan, &buffers);
    PyEval_RestoreThread(thread);
    if (status)
        return raise_error(status);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"describe_device", describe_device, METH_VARARGS, NULL},
    {"open_context", open_context, METH_VARARGS, NULL},
    {"describe_results", describe_results, METH_VARARGS, NULL},
    {"ignored_flags", ignored_flags, METH_VARARGS, NULL},
    {"make_plan", make_plan, METH_VARARGS, NULL},
    {"run_plan", run_plan, METH_VARARGS, NULL},
    {"set_type_code", tp_dlpack_set_type_code, METH_VARARGS, NULL},
    {"view", tp_dlpack_view, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__native(void) { // NOLINT(bugprone-reserved-identifier): Python names it
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tilepool._native",
                                     .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddStringConstant(module, "version", tilepool_version()) ||
                   PyModule_AddFunctions(module, tp_aten_methods)))
        Py_CLEAR(module);
    return module;
}
