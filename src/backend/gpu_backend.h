/* The body of both GPU backends, whose vendors' calls differ in little but their names. It is
 * compiled once for each, by a file that first includes hip_api.h or cuda_api.h and defines
 * GPU_DRIVER_FILE and runtime_search, and afterwards defines the three functions declared below. */
#include "problems/error.h"
#include "src/backend/backend.h"
#include "src/compiler/rtc.h"
#include "src/generator/generator.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int gpu_result, gpu_attribute;
typedef void *gpu_module, *gpu_function, *gpu_stream, *gpu_event;

#define CONSTANT(ours, theirs, value) ours = (value),
enum { GPU_CONSTANTS(CONSTANT) };

#define MEMBER(role, function, result, ...) result (*(role))(__VA_ARGS__);
typedef struct gpu_api {
    GPU_FUNCTIONS(MEMBER)
} gpu_api;

#define NAME_MEMBER(role, ...) const char *(role);
#define NAME(role, function, ...) #function,
static const struct { GPU_FUNCTIONS(NAME_MEMBER) } symbol = {GPU_FUNCTIONS(NAME)};

typedef struct gpu {
    gpu_api api;
    int number;
    gpu_context context; /* what makes it the calling thread's current GPU */
    int driver_major;    /* of CUDA, or 0 */
    tp_rtc rtc;
} gpu;

typedef struct gpu_kernel {
    gpu_module module;
    gpu_function function;
} gpu_kernel;

static const char *error_text(const gpu_api *api, gpu_result result);
/* Clears the runtime's last error, so that the program's next check does not find one of ours. */
static void forget_error(const gpu_api *api);
/* Fills in the device, and self->context. */
static tilepool_status attach(gpu *self, tp_device *device);

static tilepool_status check(const gpu_api *api, const char *function, gpu_result result) {
    if (!result)
        return TILEPOOL_OK;
    forget_error(api);
    return tp_fail(result == GPU_OUT_OF_MEMORY ? TILEPOOL_NO_MEMORY : TILEPOOL_FAILED,
                   "%s failed: %s (error %d)", function, error_text(api, result), (int)result);
}

/* Is for calls that clean up. Their failure must not replace the message of an earlier one. */
static void ignore(const gpu_api *api, gpu_result result) {
    if (result)
        forget_error(api);
}

#define CALL(api, role, ...) check(api, symbol.role, (api)->role(__VA_ARGS__))

static tilepool_status enter(const gpu *self, gpu_context *before) {
    TP_TRY(CALL(&self->api, get_current, before));
    return *before == self->context ? TILEPOOL_OK : CALL(&self->api, set_current, self->context);
}

/* Puts the caller's current GPU back. */
static tilepool_status leave(const gpu *self, gpu_context before) {
    return before == self->context ? TILEPOOL_OK : CALL(&self->api, set_current, before);
}

/* Returns the result of `work`, which runs with the GPU current. */
#define RETURN_FROM_GPU(self, work)                                                                \
    do {                                                                                           \
        gpu_context before;                                                                        \
        TP_TRY(enter(self, &before));                                                              \
        const tilepool_status worked = (work), left = leave(self, before);                         \
        return worked ? worked : left;                                                             \
    } while (0)

static tilepool_status load_api(gpu_api *api) {
    void *library;
    TP_TRY(tp_library_open(&runtime_search, NULL, &library));
#define LOOK_UP(role, ...) TP_TRY(tp_library_function(library, symbol.role, &api->role));
    GPU_FUNCTIONS(LOOK_UP)
    return TILEPOOL_OK;
}

static tilepool_status count_gpus(int *count) {
    gpu_api api;
    TP_TRY(load_api(&api));
    const bool counted = !CALL(&api, init, 0) && !CALL(&api, count, count);
    if (counted && *count > 0)
        return TILEPOOL_OK;
    const char *cause = counted ? "the runtime counts none" : tilepool_error();
    if (access(GPU_DRIVER_FILE, R_OK | W_OK) != 0)
        return tp_fail(TILEPOOL_NO_DEVICE, "no GPU: cannot open the driver's %s (%m); %s",
                       GPU_DRIVER_FILE, cause);
    return tp_fail(TILEPOOL_NO_DEVICE, "no GPU: %s", cause);
}

static tilepool_status ask_facts(const gpu_api *api, int handle, tp_chip *reported) {
    TP_TRY(CALL(api, attribute, &reported->wave_width, GPU_WAVE_WIDTH, handle));
    TP_TRY(CALL(api, attribute, &reported->compute_units, GPU_MULTIPROCESSORS, handle));
    TP_TRY(CALL(api, attribute, &reported->shared_bytes, GPU_SHARED_BYTES, handle));
    return CALL(api, attribute, &reported->block_threads, GPU_BLOCK_THREADS, handle);
}

/* Fills in the chip from the table of chips, and corrects it with what this GPU reports. */
static tilepool_status describe(tp_device *device, int number, const char *product,
                                const char *chip_name, const tp_chip *reported) {
    tp_chip *chip = &device->chip;
    if (tp_chip_find(chip_name, chip) != TILEPOOL_OK || chip->wave_width != reported->wave_width)
        return tp_fail(TILEPOOL_UNSUPPORTED, "the chip %.32s, with waves of %d, is not supported",
                       chip_name, reported->wave_width);
    chip->compute_units = reported->compute_units;
    if (chip->shared_bytes > reported->shared_bytes)
        chip->shared_bytes = reported->shared_bytes;
    if (chip->block_threads > reported->block_threads)
        chip->block_threads = reported->block_threads;
    snprintf(device->name, sizeof device->name, "%s:%d", device->backend->name, number);
    snprintf(device->description, sizeof device->description, "%.128s, %s, %d compute units",
             product, chip->name, chip->compute_units);
    return TILEPOOL_OK;
}

static tilepool_status open_gpu(tp_device *device, const char *which) {
    gpu *self = calloc(1, sizeof *self);
    if (!self)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    self->number = (int)strtol(which, NULL, 10);
    tilepool_status status = load_api(&self->api);
    if (status == TILEPOOL_OK)
        status = attach(self, device);
    if (status == TILEPOOL_OK)
        device->state = self;
    else
        free(self);
    return status;
}

/* ---- Kernels ---- */

static tilepool_status find_compiler(tp_device *device, char identity[TP_IDENTITY_CAPACITY]) {
    gpu *self = device->state;
    return tp_rtc_open_for_driver(&device->chip, (const void *)self->api.init, self->driver_major,
                                  &self->rtc, identity);
}

static tilepool_status compile(tp_device *device, const char *source, tp_code *code) {
    const gpu *self = device->state;
    char *bytes;
    TP_TRY(tp_rtc_compile(&self->rtc, source, NULL, &bytes, &code->size));
    code->bytes = bytes;
    return TILEPOOL_OK;
}

static tilepool_status load_here(const gpu_api *api, const tp_key *key, const tp_code *code,
                                 gpu_kernel *kernel) {
    gpu_module module;
    TP_TRY(CALL(api, load_module, &module, code->bytes));
    kernel->module = module;
    char name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(key, name);
    return CALL(api, find_function, &kernel->function, module, name);
}

static tilepool_status load_module(const gpu *self, const tp_key *key, const tp_code *code,
                                   gpu_kernel *kernel) {
    RETURN_FROM_GPU(self, load_here(&self->api, key, code, kernel));
}

/* These two clean up after errors, so they try even if the GPU cannot be made current. */
static void unload(tp_device *device, void *kernel) {
    const gpu *self = device->state;
    gpu_kernel *loaded = kernel;
    if (loaded->module) {
        gpu_context before;
        const bool entered = enter(self, &before) == TILEPOOL_OK;
        ignore(&self->api, self->api.unload_module(loaded->module));
        if (entered)
            leave(self, before);
    }
    free(loaded);
}

static void release(tp_device *device, void *memory) {
    const gpu *self = device->state;
    if (memory) {
        gpu_context before;
        const bool entered = enter(self, &before) == TILEPOOL_OK;
        ignore(&self->api, self->api.release((gpu_pointer)memory));
        if (entered)
            leave(self, before);
    }
}

static tilepool_status load(tp_device *device, const tp_key *key, const tp_code *code,
                            void **kernel) {
    gpu_kernel *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    const tilepool_status status = load_module(device->state, key, code, loaded);
    if (status == TILEPOOL_OK)
        *kernel = loaded;
    else
        unload(device, loaded);
    return status;
}

/* The runtime copies the arguments before it returns, into a graph too. */
static tilepool_status launch_here(const tp_device *device, const gpu_kernel *kernel,
                                   const tp_grid *grid, const tp_args *given, gpu_stream stream) {
    const gpu *self = device->state;
    const int64_t most = tp_max_blocks(&device->chip, grid->threads);
    tp_args args;
    size_t size = grid->args_bytes;
    memcpy(&args, given, size);
    /* HIP insists on this order. */
    void *extra[] = {(void *)GPU_ARGUMENTS, &args, (void *)GPU_ARGUMENTS_SIZE, &size,
                     (void *)GPU_ARGUMENTS_END};
    for (args.first_block = 0; args.first_block < grid->blocks; args.first_block += most) {
        const int64_t rest = grid->blocks - args.first_block;
        TP_TRY(CALL(&self->api, launch, kernel->function, rest < most ? rest : most, 1, 1,
                    grid->threads, 1, 1, 0, stream, NULL, extra));
    }
    return TILEPOOL_OK;
}

static tilepool_status launch(tp_device *device, void *kernel, const tp_grid *grid,
                              const tp_args *args, void *stream) {
    RETURN_FROM_GPU(device->state, launch_here(device, kernel, grid, args, stream));
}

/* ---- Memory and time ---- */

static tilepool_status allocate(tp_device *device, size_t bytes, void **memory) {
    const gpu *self = device->state;
    gpu_context before;
    gpu_pointer pointer = 0;
    TP_TRY(enter(self, &before));
    const tilepool_status status = CALL(&self->api, allocate, &pointer, bytes ? bytes : 1);
    leave(self, before);
    if (status == TILEPOOL_OK)
        *memory = (void *)pointer;
    return status;
}

static tilepool_status copy_here(const gpu_api *api, void *to, void *from, size_t bytes,
                                 tp_copy_kind kind) {
    if (bytes == 0)
        return TILEPOOL_OK;
    if (kind == TP_TO_DEVICE)
        return CALL(api, upload, (gpu_pointer)to, from, bytes);
    if (kind == TP_TO_HOST)
        return CALL(api, download, to, (gpu_pointer)from, bytes);
    return CALL(api, copy, (gpu_pointer)to, (gpu_pointer)from, bytes, NULL);
}

static tilepool_status copy(tp_device *device, void *to, const void *from, size_t bytes,
                            tp_copy_kind kind) {
    const gpu *self = device->state;
    RETURN_FROM_GPU(self, copy_here(&self->api, to, (void *)from, bytes, kind));
}

static tilepool_status time_between(const gpu_api *api, gpu_event events[2], tp_timed_work *work,
                                    void *user, double *seconds) {
    float milliseconds;
    TP_TRY(CALL(api, create_event, &events[0], 0));
    TP_TRY(CALL(api, create_event, &events[1], 0));
    TP_TRY(CALL(api, record_event, events[0], NULL));
    TP_TRY(work(user));
    TP_TRY(CALL(api, record_event, events[1], NULL));
    TP_TRY(CALL(api, await_event, events[1]));
    TP_TRY(CALL(api, time_events, &milliseconds, events[0], events[1]));
    *seconds = 1e-3 * milliseconds;
    return TILEPOOL_OK;
}

static tilepool_status time_here(const gpu_api *api, tp_timed_work *work, void *user,
                                 double *seconds) {
    gpu_event events[2] = {NULL, NULL};
    const tilepool_status status = time_between(api, events, work, user, seconds);
    for (int i = 0; i < 2; i++)
        if (events[i])
            ignore(api, api->destroy_event(events[i]));
    return status;
}

static tilepool_status time_work(tp_device *device, tp_timed_work *work, void *user,
                                 double *seconds) {
    const gpu *self = device->state;
    RETURN_FROM_GPU(self, time_here(&self->api, work, user, seconds));
}

#define GPU_BACKEND                                                                                \
    .count = count_gpus, .open = open_gpu, .compiler = find_compiler, .compile = compile,          \
    .load = load, .unload = unload, .launch = launch, .allocate = allocate, .release = release,    \
    .copy = copy, .time = time_work
