/* Reads DLPack capsules. They are borrowed, never consumed, so each still frees its own array. */
#ifndef TP_PYTHON_DLPACK_H
#define TP_PYTHON_DLPACK_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

PyObject *tp_tuple_of(const int64_t *values, int count);

/* Gives the fields of the package's View, which are all that a plan depends on. */
PyObject *tp_dlpack_view(PyObject *module, PyObject *capsule);

/* Takes a capsule and a DLPack type code, for elements that had to be exported as bytes. */
PyObject *tp_dlpack_set_type_code(PyObject *module, PyObject *arguments);

/* Gives the address of a capsule's first element, as an integer. */
PyObject *tp_dlpack_address_of(PyObject *module, PyObject *capsule);

/* A converter for PyArg_ParseTuple: the address of the first element, or NULL for None. An integer
 * is an address already. */
int tp_dlpack_address(PyObject *capsule, void *address);

#endif
