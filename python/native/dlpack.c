#include "python/native/dlpack.h"

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stdint.h>

static DLTensor *open_capsule(PyObject *capsule, bool *writable) {
    *writable = true;
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return &((DLManagedTensor *)PyCapsule_GetPointer(capsule, "dltensor"))->dl_tensor;
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        DLManagedTensorVersioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (managed->version.major == 1) {
            *writable =
                !(managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED));
            return &managed->dl_tensor;
        }
    }
    PyErr_SetString(PyExc_TypeError, "__dlpack__ gave no unused capsule of DLPack 0.x or 1.x");
    return NULL;
}

static void *first_element(const DLTensor *tensor) {
    return tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
}

PyObject *tp_tuple_of(const int64_t *values, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value))
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *tp_dlpack_view(PyObject *module, PyObject *capsule) {
    (void)module;
    bool writable = false;
    const DLTensor *tensor = open_capsule(capsule, &writable);
    if (!tensor)
        return NULL;
    const uintptr_t address = (uintptr_t)first_element(tensor) | 16;
    const int alignment = (int)(address & -address);
    /* No strides means row-major. */
    return Py_BuildValue("iiiiiiiNN", tensor->device.device_type, tensor->device.device_id,
                         tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes, writable,
                         alignment, tp_tuple_of(tensor->shape, tensor->ndim),
                         tp_tuple_of(tensor->strides, tensor->strides ? tensor->ndim : 0));
}

PyObject *tp_dlpack_set_type_code(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL;
    unsigned char code = 0;
    if (!PyArg_ParseTuple(arguments, "Ob", &capsule, &code))
        return NULL;
    bool writable = false;
    DLTensor *tensor = open_capsule(capsule, &writable);
    if (!tensor)
        return NULL;
    tensor->dtype.code = code;
    Py_RETURN_NONE;
}

PyObject *tp_dlpack_address_of(PyObject *module, PyObject *capsule) {
    (void)module;
    void *address = NULL;
    return tp_dlpack_address(capsule, &address) ? PyLong_FromVoidPtr(address) : NULL;
}

int tp_dlpack_address(PyObject *capsule, void *address) {
    if (PyLong_CheckExact(capsule)) {
        *(void **)address = PyLong_AsVoidPtr(capsule);
        return !PyErr_Occurred();
    }
    bool writable = false;
    const DLTensor *tensor = capsule == Py_None ? NULL : open_capsule(capsule, &writable);
    *(void **)address = tensor ? first_element(tensor) : NULL;
    return tensor || capsule == Py_None;
}
