/* The part of tilepool._native that tilepool.torch needs. _native.pyi describes each function. */
#ifndef TP_PYTHON_ATEN_MODULE_H
#define TP_PYTHON_ATEN_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

/* Returns false with an exception set if it fails. */
bool tp_aten_add_to_module(PyObject *module);

#endif
