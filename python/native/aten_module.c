#include "python/native/aten_module.h"

#include "python/native/aten_kernels.h"
#include "python/native/aten_policy.h"
#include "python/native/dlpack.h"
#include "python/native/libtorch.h"

static const char decision_name[] = "tilepool.decision";

static int to_address(PyObject *number, void *address) {
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static PyObject *list_operators(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    PyObject *names = PyTuple_New(TP_ATEN_OPERATORS);
    for (int i = 0; names && i < TP_ATEN_OPERATORS; i++) {
        PyObject *name = PyUnicode_FromString(tp_aten_operators[i].name);
        if (!name || PyTuple_SetItem(names, i, name))
            Py_CLEAR(names);
    }
    return names;
}

static PyObject *open_torch(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *path = NULL;
    int on_rocm = 0;
    const void *probe = NULL;
    unsigned long long probe_keys = 0, backend_keys = 0, plain_keys = 0;
    if (!PyArg_ParseTuple(arguments, "ypO&KKK", &path, &on_rocm, to_address, &probe, &probe_keys,
                          &backend_keys, &plain_keys))
        return NULL;
    const char *missing = tp_torch_open(path, on_rocm);
    if (missing)
        return PyErr_Format(PyExc_RuntimeError, "tilepool cannot find %s in this PyTorch", missing);
    tp_torch.backend_keys = backend_keys;
    tp_torch.plain_keys = plain_keys;
    tp_torch_find_keys(probe, probe_keys);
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

static PyObject *set_test_mode(PyObject *module, PyObject *arguments) {
    (void)module;
    unsigned char mode = 0;
    if (!PyArg_ParseTuple(arguments, "b", &mode))
        return NULL;
    if (mode >= TP_ATEN_TEST_MODES)
        return PyErr_Format(PyExc_ValueError, "there is no test mode %d", mode);
    tp_torch.test_mode = mode;
    tp_aten_forget_decisions();
    Py_RETURN_NONE;
}

/* The readers below return false for an argument of another kind, and leave no exception set. */

static bool read_integer(PyObject *given, int64_t *value) {
    *value = PyLong_AsLongLong(given);
    if (*value != -1 || !PyErr_Occurred())
        return true;
    PyErr_Clear();
    return false;
}

static bool read_flag(PyObject *given, bool *flag) {
    *flag = given == Py_True;
    return PyBool_Check(given);
}

/* One integer stands for all `rank` axes. */
static bool read_list(PyObject *given, int rank, tp_aten_list *list) {
    const bool is_tuple = PyTuple_Check(given), is_list = PyList_Check(given);
    list->count = is_tuple ? PyTuple_Size(given) : is_list ? PyList_Size(given) : rank;
    for (int i = 0; list->count <= 3 && i < list->count; i++) {
        PyObject *item = is_tuple  ? PyTuple_GetItem(given, i)
                         : is_list ? PyList_GetItem(given, i)
                                   : given;
        if (!read_integer(item, &list->value[i]))
            return false;
    }
    return true;
}

/* A tensor is given as the address of its implementation. */
static bool read_argument(char kind, PyObject *given, tp_aten_call *call,
                          tp_torch_tensor tensors[TP_ATEN_TENSORS]) {
    if (tp_aten_is_tensor(kind))
        return given == Py_None || to_address(given, &tensors[kind - TP_ATEN_X].implementation);
    if (tp_aten_is_list(kind))
        return read_list(given, tp_aten_spatial_rank(call), &call->lists[kind - TP_ATEN_SIZE]);
    if (kind == TP_ATEN_DIVISOR) {
        call->has_divisor = given != Py_None;
        return !call->has_divisor || read_integer(given, &call->divisor);
    }
    return read_flag(given, kind == TP_ATEN_CEIL ? &call->ceil : &call->counts_pad);
}

/* Reads a tuple of the operator's arguments from number `first` on. It may leave out a divisor. */
static bool read_arguments(PyObject *arguments, int first, tp_aten_call *call,
                           tp_torch_tensor tensors[TP_ATEN_TENSORS]) {
    const char *kinds = tp_aten_operators[call->number].arguments + first;
    const Py_ssize_t count = PyTuple_Size(arguments);
    for (int i = 0; kinds[i] && i < count; i++)
        if (!read_argument(kinds[i], PyTuple_GetItem(arguments, i), call, tensors))
            return false;
    return true;
}

static int to_operator(PyObject *given, void *number) {
    const long value = PyLong_AsLong(given);
    if (value < 0 || value >= TP_ATEN_OPERATORS) {
        PyErr_SetString(PyExc_ValueError, "there is no such operator");
        return 0;
    }
    *(uint8_t *)number = (uint8_t)value;
    return 1;
}

static void release_decision(PyObject *capsule) {
    tp_aten_decision_release(PyCapsule_GetPointer(capsule, decision_name));
}

/* Gives Python the runner, or for a plan all that a launch needs. */
static PyObject *decide(tp_aten_call *call, tp_torch_tensor tensors[TP_ATEN_TENSORS]) {
    tp_torch_tensor *handles[TP_ATEN_TENSORS];
    for (int i = 0; i < TP_ATEN_TENSORS; i++)
        handles[i] = tensors[i].implementation ? &tensors[i] : NULL;
    const void *inputs[TP_ATEN_TENSORS];
    tp_torch_read(handles, call, inputs);
    PyThreadState *thread = PyEval_SaveThread();
    tp_aten_decision *decision = tp_aten_decide(call);
    PyEval_RestoreThread(thread);
    if (!decision)
        return PyErr_NoMemory();
    const tp_aten_runner runner = decision->runner;
    if (runner != TP_ATEN_PLAN) {
        tp_aten_decision_release(decision);
        return PyLong_FromLong(runner);
    }
    const tp_aten_tensor *result = &decision->plan.result;
    return Py_BuildValue(
        "N(NNN)NNL", PyCapsule_New(decision, decision_name, release_decision),
        PyLong_FromVoidPtr((void *)inputs[0]), PyLong_FromVoidPtr((void *)inputs[1]),
        PyLong_FromVoidPtr((void *)inputs[2]), tp_tuple_of(result->extent, result->rank),
        tp_tuple_of(result->stride, result->rank), (long long)decision->plan.workspace_bytes);
}

static PyObject *decide_for_enable(PyObject *module, PyObject *arguments) {
    (void)module;
    tp_aten_call call = {.caller = TP_ATEN_ENABLE};
    tp_torch_tensor tensors[TP_ATEN_TENSORS] = {0};
    PyObject *given = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_operator, &call.number, &PyTuple_Type, &given))
        return NULL;
    if (read_arguments(given, 0, &call, tensors))
        return decide(&call, tensors);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(TP_ATEN_PYTORCH);
}

/* A call on a tiny tensor takes four microseconds, so PyArg_ParseTuple would show in it. */
static PyObject *decide_for_function(PyObject *module, PyObject *const *arguments,
                                     Py_ssize_t count) {
    (void)module;
    if (count != 6 || !PyTuple_Check(arguments[5]))
        return PyErr_Format(PyExc_TypeError, "expected five arguments and then a tuple");
    tp_aten_call call = {.caller = TP_ATEN_FUNCTION,
                         .is_1d = arguments[1] == Py_True,
                         .drops_indices = arguments[2] == Py_True,
                         .needs_grad = arguments[3] == Py_True};
    tp_torch_tensor tensors[TP_ATEN_TENSORS] = {0};
    if (!to_operator(arguments[0], &call.number) ||
        !to_address(arguments[4], &tensors[0].implementation))
        return NULL;
    if (tp_torch_is_plain(&tensors[0]) && read_arguments(arguments[5], 1, &call, tensors))
        return decide(&call, tensors);
    return PyLong_FromLong(TP_ATEN_OPERATOR);
}

static PyObject *launch(PyObject *module, PyObject *arguments) {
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
    const tp_aten_decision *decision = PyCapsule_GetPointer(capsule, decision_name);
    if (!decision)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const tilepool_status status =
        tp_aten_plan_launch(&decision->plan, inputs, results, stream, threads);
    PyEval_RestoreThread(thread);
    if (status)
        return PyErr_Format(PyExc_RuntimeError, "%s", tilepool_error());
    Py_RETURN_NONE;
}

static PyObject *use_threads(PyObject *module, PyObject *arguments) {
    (void)module;
    int threads = 1;
    if (!PyArg_ParseTuple(arguments, "i", &threads))
        return NULL;
    return PyLong_FromLong(tp_aten_use_threads(threads));
}

static PyObject *tuple_of_list(const tp_aten_list *list) {
    return tp_tuple_of(list->value, list->count <= 3 ? (int)list->count : 0);
}

static PyObject *describe_decision(const tp_aten_decision *decision) {
    const tp_aten_call *call = &decision->call;
    const tp_aten_tensor *x = &call->x;
    const char *reason =
        *decision->reason ? decision->reason : tp_aten_plan_kernel(&decision->plan);
    return Py_BuildValue(
        "siiNNNNNNNNKNN", tp_aten_operators[call->number].name, x->device, x->type,
        tp_tuple_of(x->extent, x->rank), tp_tuple_of(x->stride, x->rank),
        tuple_of_list(&call->size), tuple_of_list(&call->stride), tuple_of_list(&call->pad),
        tuple_of_list(&call->dilation), PyBool_FromLong(call->ceil),
        PyBool_FromLong(call->drops_indices), (unsigned long long)decision->calls,
        PyBool_FromLong(decision->runner == TP_ATEN_PLAN), PyUnicode_FromFormat("%s", reason));
}

static PyObject *list_decisions(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    PyObject *list = PyList_New(0);
    for (int slot = 0; list && slot < TP_ATEN_SLOTS; slot++) {
        const tp_aten_decision *decision = tp_aten_decision_at(TP_ATEN_ENABLE, slot);
        if (!decision || !decision->calls)
            continue;
        PyObject *row = describe_decision(decision);
        if (!row || PyList_Append(list, row))
            Py_CLEAR(list);
        Py_XDECREF(row);
    }
    return Py_BuildValue("NK", list, (unsigned long long)tp_aten_unlisted_calls(TP_ATEN_ENABLE));
}

static PyMethodDef methods[] = {
    {"list_operators", list_operators, METH_NOARGS, NULL},
    {"open_torch", open_torch, METH_VARARGS, NULL},
    {"register_kernels", register_kernels, METH_O, NULL},
    {"unregister_kernels", unregister_kernels, METH_NOARGS, NULL},
    {"set_test_mode", set_test_mode, METH_VARARGS, NULL},
    {"decide_for_enable", decide_for_enable, METH_VARARGS, NULL},
    {"decide_for_function", (PyCFunction)(void (*)(void))decide_for_function, METH_FASTCALL, NULL},
    {"launch", launch, METH_VARARGS, NULL},
    {"use_threads", use_threads, METH_VARARGS, NULL},
    {"list_decisions", list_decisions, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

bool tp_aten_add_to_module(PyObject *module) {
    return !PyModule_AddFunctions(module, methods) &&
           !PyModule_AddIntConstant(module, "PYTORCH", TP_ATEN_PYTORCH) &&
           !PyModule_AddIntConstant(module, "OPERATOR", TP_ATEN_OPERATOR);
}
