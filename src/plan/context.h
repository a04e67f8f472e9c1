/* A context: an open device and the kernels that are loaded on it. */
#ifndef TP_CONTEXT_H
#define TP_CONTEXT_H

#include "src/backend/backend.h"
#include "src/cache/kernels.h"
#include "src/plan/tuning.h"

struct tilepool_context {
    tp_device device;
    tp_kernels *kernels;
    tilepool_kernels allowed;
    tp_tuning tuning;
    void (*log)(const tilepool_plan_info *info, void *user);
    void *log_user;
};

#endif
