/* What `cpu` and `emu` share: the C compiler, shared objects and the host's memory. */
#ifndef TP_HOST_H
#define TP_HOST_H

#include "src/backend/backend.h"

/* The state of both backends starts with this. */
typedef struct tp_host {
    char *compiler;
} tp_host;

typedef struct tp_host_kernel {
    void *library; /* NULL for a kernel that is linked in */
    void (*entry)(void);
    bool synchronises;
} tp_host_kernel;

tilepool_status tp_host_open(tp_device *device, size_t state_bytes);
void tp_host_close(tp_device *device);
tilepool_status tp_host_compiler(tp_device *device, char identity[TP_IDENTITY_CAPACITY]);
tilepool_status tp_host_compile(tp_device *device, const char *source, tp_code *code);
tilepool_status tp_host_load(tp_device *device, const tp_key *key, const tp_code *code,
                             void **kernel);
void tp_host_unload(tp_device *device, void *kernel);
tilepool_status tp_host_allocate(tp_device *device, size_t bytes, void **memory);
void tp_host_release(tp_device *device, void *memory);
tilepool_status tp_host_copy(tp_device *device, void *to, const void *from, size_t bytes,
                             tp_copy_kind kind);
tilepool_status tp_host_time(tp_device *device, tp_timed_work *work, void *user, double *seconds);

#define TP_HOST_FUNCTIONS                                                                          \
    .close = tp_host_close, .compiler = tp_host_compiler, .compile = tp_host_compile,              \
    .unload = tp_host_unload, .allocate = tp_host_allocate, .release = tp_host_release,            \
    .copy = tp_host_copy, .time = tp_host_time

#endif
