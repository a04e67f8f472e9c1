/* A context: an open device and the kernels that are loaded on it. */
#ifndef TP_CONTEXT_H
#define TP_CONTEXT_H

#include "src/backend/backend.h"

tp_device *tp_context_device(tilepool_context *context);

#endif
