/* A context is an open device with the kernels that are loaded on it. */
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

/* Like tilepool_context_create, but uses the default disk cache unless it is turned off. The
 * command and Python call it. */
tilepool_status tp_context_create_caching(const tilepool_options *options,
                                          tilepool_context **context);

#endif
