/* What tilepool.torch.enable needs of tilepool._native. _native.pyi describes each function. */
#ifndef TP_PYTHON_ATEN_MODULE_H
#define TP_PYTHON_ATEN_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

extern PyMethodDef tp_aten_methods[];

#endif
