/* The interface to a processor. A backend is a table of functions (cpu, hip, cuda or emu), and a
 * device is a backend that has been opened. */
#ifndef TP_BACKEND_H
#define TP_BACKEND_H

#include "src/chip/chip.h"
#include "src/compiler/c_compiler.h"
#include "src/generator/key.h"
#include "src/pass/grid.h"
#include "tile/args.h"

typedef struct tp_backend tp_backend;

typedef struct tp_device {
    const tp_backend *backend;
    tp_chip chip;
    char name[32];
    char description[256];
    void *state; /* the backend's */
} tp_device;

/* The entry point of a kernel for `cpu`: it computes the items from `begin` up to `end`. */
typedef void tp_cpu_kernel(const tp_args *args, tp_i64 begin, tp_i64 end);

/* A compiled kernel: a code object, a cubin or a shared object, or a function that is linked in. */
typedef struct tp_code {
    const void *bytes;
    size_t size;
    tp_cpu_kernel *function;
} tp_code;

typedef enum tp_copy_kind { TP_TO_DEVICE, TP_TO_HOST, TP_WITHIN_DEVICE } tp_copy_kind;

typedef tilepool_status tp_timed_work(void *user);

struct tp_backend {
    const char *name;
    /* Counts the GPUs, or fails with the reason why there are none. It is NULL for a backend on the
     * host. */
    tilepool_status (*count)(int *count);
    /* `which` is the text after the colon, or "". Fills in all of `device` but `backend`. */
    tilepool_status (*open)(tp_device *device, const char *which);
    void (*close)(tp_device *device);

    /* Names the compiler, its version and its options. Returns TILEPOOL_UNSUPPORTED if there is
     * none. */
    tilepool_status (*compiler)(tp_device *device, char identity[TP_IDENTITY_CAPACITY]);
    /* It may be called only after `compiler` has succeeded. The caller frees code->bytes. */
    tilepool_status (*compile)(tp_device *device, const char *source, tp_code *code);
    /* code->bytes must last until the kernel is unloaded. */
    tilepool_status (*load)(tp_device *device, const tp_key *key, const tp_code *code,
                            void **kernel);
    void (*unload)(tp_device *device, void *kernel);
    tilepool_status (*launch)(tp_device *device, void *kernel, const tp_grid *grid,
                              const tp_args *args, void *stream);

    /* The rest are for the command and the tests. Running a plan uses none of them. */
    tilepool_status (*allocate)(tp_device *device, size_t bytes, void **memory);
    void (*release)(tp_device *device, void *memory);
    /* Copies are ordered with the null stream. A copy to or from the host has ended when this
     * returns. */
    tilepool_status (*copy)(tp_device *device, void *to, const void *from, size_t bytes,
                            tp_copy_kind kind);
    /* Measures the device's time for what `work` puts on the null stream. */
    tilepool_status (*time)(tp_device *device, tp_timed_work *work, void *user, double *seconds);
};

extern const tp_backend tp_cpu_backend, tp_emu_backend, tp_hip_backend, tp_cuda_backend;

/* Opens "cpu", "hip:0", "emu:gfx942" and so on. */
tilepool_status tp_device_open(const char *name, tp_device *device);

/* The backends are listed in the order of preference. */
enum { TP_BACKENDS = 4 };
extern const tp_backend *const tp_backends[TP_BACKENDS];

/* `which` is what follows the colon in a device's name. */
tilepool_status tp_device_open_on(const tp_backend *backend, const char *which, tp_device *device);

#endif
