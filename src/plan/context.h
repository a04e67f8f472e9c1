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

/* tilepool_context_create for the command and Python, which have a disk cache unless it is off. */
tilepool_status tp_context_create_caching(const tilepool_options *options,
                                          tilepool_context **context);

#endif
