#include "src/backend/host.h"

#include "problems/error.h"
#include "src/backend/parallel.h"
#include "src/generator/generator.h"
#include "src/system/file.h"
#include "src/system/fork.h"
#include "src/system/library.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CACHE_LINE = 64 };

tilepool_status tp_host_open(tp_device *device, size_t state_bytes) {
    device->state = calloc(1, state_bytes);
    return device->state ? TILEPOOL_OK : tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
}

void tp_host_close(tp_device *device) {
    tp_host *host = device->state;
    free(host->compiler);
    free(host);
}

tilepool_status tp_host_compiler(tp_device *device, char identity[TP_IDENTITY_CAPACITY]) {
    tp_host *host = device->state;
    const char *compiler;
    TP_TRY(tp_c_compiler_find(&device->chip, &compiler, identity));
    char *earlier = host->compiler;
    host->compiler = strdup(compiler);
    free(earlier);
    return host->compiler ? TILEPOOL_OK : tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
}

tilepool_status tp_host_compile(tp_device *device, const char *source, tp_code *code) {
    const tp_host *host = device->state;
    char *object;
    TP_TRY(tp_c_compile(host->compiler, &device->chip, source, &object, &code->size));
    code->bytes = object;
    return TILEPOOL_OK;
}

static tilepool_status open_shared_object(const tp_key *key, const tp_code *code,
                                          tp_host_kernel *kernel) {
    char path[PATH_MAX]; /* the loader knows a library by it, so it must never come twice */
    TP_TRY(tp_temporary_write(code->bytes, code->size, path));
    tp_forks_hold();
    kernel->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    tp_forks_allow();
    remove(path);
    if (!kernel->library)
        return tp_fail(TILEPOOL_FAILED, "cannot load a kernel (TMPDIR must allow execution): %s",
                       dlerror());
    char name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(key, name);
    if (tp_library_function(kernel->library, name, &kernel->entry))
        return TILEPOOL_FAILED;
    return TILEPOOL_OK;
}

tilepool_status tp_host_load(tp_device *device, const tp_key *key, const tp_code *code,
                             void **kernel) {
    tp_host_kernel *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    *loaded = (tp_host_kernel){NULL, (void (*)(void))code->function, key->synchronises};
    const tilepool_status status =
        code->function ? TILEPOOL_OK : open_shared_object(key, code, loaded);
    if (status == TILEPOOL_OK)
        *kernel = loaded;
    else
        tp_host_unload(device, loaded);
    return status;
}

void tp_host_unload(tp_device *device, void *kernel) {
    (void)device;
    tp_host_kernel *loaded = kernel;
    if (loaded->library) {
        tp_forks_hold();
        dlclose(loaded->library);
        tp_forks_allow();
    }
    free(loaded);
}

tilepool_status tp_host_allocate(tp_device *device, size_t bytes, void **memory) {
    (void)device;
    if (posix_memalign(memory, CACHE_LINE, bytes ? bytes : 1) != 0)
        return tp_fail(TILEPOOL_NO_MEMORY, "cannot allocate %zu bytes", bytes);
    return TILEPOOL_OK;
}

void tp_host_release(tp_device *device, void *memory) {
    (void)device;
    free(memory);
}

typedef struct copy_work {
    char *to;
    const char *from;
} copy_work;

static void copy_range(void *user, int64_t begin, int64_t end) {
    const copy_work *work = user;
    if (end > begin)
        memcpy(work->to + begin, work->from + begin, end - begin);
}

/* Kernels are timed against this copy, so it gets the same threads as they do. */
tilepool_status tp_host_copy(tp_device *device, void *to, const void *from, size_t bytes,
                             tp_copy_kind kind) {
    (void)device, (void)kind;
    return tp_parallel((int64_t)bytes, 2 * (int64_t)bytes, copy_range, &(copy_work){to, from});
}

tilepool_status tp_host_time(tp_device *device, tp_timed_work *work, void *user, double *seconds) {
    (void)device;
    struct timespec start, stop;
    clock_gettime(CLOCK_MONOTONIC, &start);
    TP_TRY(work(user));
    clock_gettime(CLOCK_MONOTONIC, &stop);
    *seconds = (double)(stop.tv_sec - start.tv_sec) + 1e-9 * (double)(stop.tv_nsec - start.tv_nsec);
    return TILEPOOL_OK;
}
