#include "python/native/dlpack.h"

#include <stdbool.h>
#include <stdint.h>

/* The binary layouts of DLPack 1.x. An unversioned capsule starts with the tensor. */
typedef struct dl_tensor {
    char *data;
    int32_t device_type, device_number, rank;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

enum { DL_READ_ONLY = 1, DL_IS_COPY = 2 };

static dl_tensor *open_capsule(PyObject *capsule, bool *writable) {
    *writable = true;
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return PyCapsule_GetPointer(capsule, "dltensor");
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        dl_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (managed->major == 1) {
            *writable = !(managed->flags & (DL_READ_ONLY | DL_IS_COPY));
            return &managed->tensor;
        }
    }
    PyErr_SetString(PyExc_TypeError, "__dlpack__ gave no unused capsule of DLPack 0.x or 1.x");
    return NULL;
}

static void *first_element(const dl_tensor *tensor) {
    return tensor->data ? tensor->data + tensor->byte_offset : NULL;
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
    const dl_tensor *tensor = open_capsule(capsule, &writable);
    if (!tensor)
        return NULL;
    const uintptr_t address = (uintptr_t)first_element(tensor) | 16;
    const int alignment = (int)(address & -address);
    /* No strides means row-major. */
    return Py_BuildValue("iiiiiiiNN", tensor->device_type, tensor->device_number, tensor->code,
                         tensor->bits, tensor->lanes, writable, alignment,
                         tp_tuple_of(tensor->shape, tensor->rank),
                         tp_tuple_of(tensor->strides, tensor->strides ? tensor->rank : 0));
}

PyObject *tp_dlpack_set_type_code(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL;
    unsigned char code = 0;
    if (!PyArg_ParseTuple(arguments, "Ob", &capsule, &code))
        return NULL;
    bool writable = false;
    dl_tensor *tensor = open_capsule(capsule, &writable);
    if (!tensor)
        return NULL;
    tensor->code = code;
    Py_RETURN_NONE;
}

int tp_dlpack_address(PyObject *capsule, void *address) {
    bool writable = false;
    const dl_tensor *tensor = capsule == Py_None ? NULL : open_capsule(capsule, &writable);
    *(void **)address = tensor ? first_element(tensor) : NULL;
    return tensor || capsule == Py_None;
}
