/* The `cuda` device: NVIDIA GPUs through the driver API, in the context that cudart uses too. */
#include "src/backend/cuda_api.h"
#include "src/system/library.h"

#define GPU_DRIVER_FILE "/dev/nvidiactl"

/* Only the driver's own library will do, because the toolkit's libcuda.so is a stub. */
static const tp_library_search runtime_search = {"libcuda", "TILEPOOL_CUDA_LIBRARY",
                                                 .versions = {".1"}};

#include "src/backend/gpu_backend.h"

static const char *error_text(const gpu_api *api, gpu_result result) {
    const char *text = NULL;
    api->error_text(result, &text);
    return text ? text : "unknown error";
}

/* CUDA's driver API keeps no last error, so there is nothing to clear. */
static void forget_error(const gpu_api *api) {
    (void)api;
}

static tilepool_status attach(gpu *self, tp_device *device) {
    const gpu_api *api = &self->api;
    char product[128], chip[32];
    int handle = 0, major = 0, minor = 0, version = 0;
    tp_chip reported = {0};
    TP_TRY(CALL(api, version, &version));
    self->driver_major = version / 1000;
    TP_TRY(CALL(api, handle, &handle, self->number));
    TP_TRY(CALL(api, product, product, sizeof product, handle));
    TP_TRY(CALL(api, attribute, &major, GPU_CHIP_MAJOR, handle));
    TP_TRY(CALL(api, attribute, &minor, GPU_CHIP_MINOR, handle));
    TP_TRY(ask_facts(api, handle, &reported));
    snprintf(chip, sizeof chip, "sm_%d%d", major, minor);
    TP_TRY(describe(device, self->number, product, chip, &reported));
    self->number = handle;
    return CALL(api, retain_context, &self->context, handle);
}

static void close_cuda(tp_device *device) {
    gpu *self = device->state;
    self->api.release_context(self->number);
    free(self);
}

const tp_backend tp_cuda_backend = {.name = "cuda", .close = close_cuda, GPU_BACKEND};
