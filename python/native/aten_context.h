/* The library's contexts for PyTorch's devices. */
#ifndef TP_PYTHON_ATEN_CONTEXT_H
#define TP_PYTHON_ATEN_CONTEXT_H

#include "python/native/aten_call.h"

/* Gives the context for the call's device, and creates it on first use. A context is never
 * destroyed, because launches and captured graphs may outlive everything else. */
tilepool_status tp_aten_context(const tp_aten_call *call, tilepool_context **context);

#endif
