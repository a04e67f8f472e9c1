#include "python/native/aten_module.h"

#include "python/native/aten_kernels.h"
#include "python/native/aten_route.h"
#include "python/native/dlpack.h"
#include "python/native/libtorch.h"

static const char route_name[] = "tilepool.route";

static int to_address(PyObject *number, void *address) {
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static PyObject *open_torch(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *path = NULL;
    int on_rocm = 0;
    if (!PyArg_ParseTuple(arguments, "yp", &path, &on_rocm))
        return NULL;
    const char *missing = tp_torch_open(path, on_rocm);
    if (missing)
        return PyErr_Format(PyExc_RuntimeError, "tilepool cannot find %s in this PyTorch", missing);
    PyObject *names = PyTuple_New(TP_ATEN_OPERATORS);
    for (int i = 0; names && i < TP_ATEN_OPERATORS; i++) {
        PyObject *name = PyUnicode_FromString(tp_aten_operators[i].name);
        if (!name || PyTuple_SetItem(names, i, name))
            Py_CLEAR(names);
    }
    return names;
}

static PyObject *find_dispatch_keys(PyObject *module, PyObject *arguments) {
    (void)module;
    const void *implementation = NULL;
    unsigned long long its_keys = 0, backend_keys = 0;
    if (!PyArg_ParseTuple(arguments, "O&KK", to_address, &implementation, &its_keys, &backend_keys))
        return NULL;
    tp_torch_find_keys(implementation, its_keys, backend_keys);
    Py_RETURN_NONE;
}

static PyObject *register_kernels(PyObject *module, PyObject *gpu) {
    (void)module;
    return PyBool_FromLong(tp_aten_register(gpu == Py_True));
}

static PyObject *unregister_kernels(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    tp_aten_unregister();
    Py_RETURN_NONE;
}

static PyObject *set_trial(PyObject *module, PyObject *arguments) {
    (void)module;
    unsigned char trial = 0;
    if (!PyArg_ParseTuple(arguments, "b", &trial))
        return NULL;
    if (trial > TP_ATEN_EMULATE_GPU)
        return PyErr_Format(PyExc_ValueError, "there is no trial %d", trial);
    tp_torch.trial = trial;
    tp_aten_forget_routes();
    Py_RETURN_NONE;
}

static void read_list(PyObject *given, tp_aten_list *list) {
    list->count = PyList_Size(given);
    for (int i = 0; list->count <= 3 && i < list->count; i++)
        list->value[i] = PyLong_AsLongLong(PyList_GetItem(given, i));
}

static bool read_call(PyObject *arguments, tp_aten_call *call, const void *inputs[]) {
    tp_torch_tensor tensors[TP_ATEN_TENSORS], *handles[TP_ATEN_TENSORS] = {0};
    const char *kinds = tp_aten_operators[call->number].arguments;
    for (int i = 0; kinds[i]; i++) {
        PyObject *given = PyList_GetItem(arguments, i);
        if (!given)
            return false;
        if (tp_aten_is_tensor(kinds[i]) && given != Py_None) {
            const int which = kinds[i] - TP_ATEN_X;
            tensors[which].implementation = PyLong_AsVoidPtr(given);
            handles[which] = &tensors[which];
        } else if (tp_aten_is_list(kinds[i])) {
            read_list(given, &call->lists[kinds[i] - TP_ATEN_SIZE]);
        } else if (kinds[i] == TP_ATEN_CEIL) {
            call->ceil = given == Py_True;
        } else if (kinds[i] == TP_ATEN_COUNTS_PAD) {
            call->counts_pad = given == Py_True;
        } else if (given != Py_None) {
            call->has_divisor = true;
            call->divisor = PyLong_AsLongLong(given);
        }
        if (PyErr_Occurred())
            return false;
    }
    tp_torch_read(handles, call, inputs);
    return true;
}

static void release_route(PyObject *capsule) {
    tp_aten_route_release(PyCapsule_GetPointer(capsule, route_name));
}

static PyObject *find_route(PyObject *module, PyObject *arguments) {
    (void)module;
    tp_aten_call call = {0};
    const void *inputs[TP_ATEN_TENSORS];
    PyObject *given = NULL;
    int reported = 1, drops_indices = 0;
    if (!PyArg_ParseTuple(arguments, "bO!pp", &call.number, &PyList_Type, &given, &reported,
                          &drops_indices))
        return NULL;
    call.drops_indices = drops_indices;
    if (call.number >= TP_ATEN_OPERATORS)
        return PyErr_Format(PyExc_ValueError, "there is no operator %d", call.number);
    if (!read_call(given, &call, inputs))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    tp_aten_route *route = tp_aten_route_find(&call);
    PyEval_RestoreThread(thread);
    if (reported)
        tp_aten_route_count(route);
    if (!route || !route->plan) {
        tp_aten_route_release(route);
        Py_RETURN_NONE;
    }
    const tp_aten_tensor *result = &route->result;
    return Py_BuildValue(
        "N(NNN)NNL", PyCapsule_New(route, route_name, release_route),
        PyLong_FromVoidPtr((void *)inputs[0]), PyLong_FromVoidPtr((void *)inputs[1]),
        PyLong_FromVoidPtr((void *)inputs[2]), tp_tuple_of(result->extent, result->rank),
        tp_tuple_of(result->stride, result->rank), (long long)route->workspace_bytes);
}

static PyObject *run_route(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL;
    const void *inputs[3];
    void *results[3], *stream = NULL;
    int threads = 1;
    if (!PyArg_ParseTuple(arguments, "O(O&O&O&)(O&O&O&)O&i", &capsule, to_address, &inputs[0],
                          to_address, &inputs[1], to_address, &inputs[2], to_address, &results[0],
                          to_address, &results[1], to_address, &results[2], to_address, &stream,
                          &threads))
        return NULL;
    const tp_aten_route *route = PyCapsule_GetPointer(capsule, route_name);
    if (!route)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const tilepool_status status = tp_aten_route_run(route, inputs, results, stream, threads);
    PyEval_RestoreThread(thread);
    if (status)
        return PyErr_Format(PyExc_RuntimeError, "%s", tilepool_error());
    Py_RETURN_NONE;
}

static PyObject *tuple_of_list(const tp_aten_list *list) {
    return tp_tuple_of(list->value, list->count <= 3 ? (int)list->count : 0);
}

static PyObject *describe_route(const tp_aten_route *route) {
    const tp_aten_call *call = &route->call;
    const tp_aten_tensor *x = &call->x;
    return Py_BuildValue("siiNNNNNNNNKNN", tp_aten_operators[call->number].name, x->device, x->type,
                         tp_tuple_of(x->extent, x->rank), tp_tuple_of(x->stride, x->rank),
                         tuple_of_list(&call->size), tuple_of_list(&call->stride),
                         tuple_of_list(&call->pad), tuple_of_list(&call->dilation),
                         PyBool_FromLong(call->ceil), PyBool_FromLong(call->drops_indices),
                         (unsigned long long)route->calls, PyBool_FromLong(route->plan != NULL),
                         PyUnicode_FromFormat("%s", route->reason));
}

static PyObject *list_routes(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    PyObject *list = PyList_New(0);
    for (int slot = 0; list && slot < TP_ATEN_SLOTS; slot++) {
        const tp_aten_route *route = tp_aten_route_at(slot);
        if (!route || !route->calls)
            continue;
        PyObject *row = describe_route(route);
        if (!row || PyList_Append(list, row))
            Py_CLEAR(list);
        Py_XDECREF(row);
    }
    return Py_BuildValue("NK", list, (unsigned long long)tp_aten_unlisted_calls());
}

PyMethodDef tp_aten_methods[] = {
    {"open_torch", open_torch, METH_VARARGS, NULL},
    {"find_dispatch_keys", find_dispatch_keys, METH_VARARGS, NULL},
    {"register_kernels", register_kernels, METH_O, NULL},
    {"unregister_kernels", unregister_kernels, METH_NOARGS, NULL},
    {"set_trial", set_trial, METH_VARARGS, NULL},
    {"find_route", find_route, METH_VARARGS, NULL},
    {"run_route", run_route, METH_VARARGS, NULL},
    {"list_routes", list_routes, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};
