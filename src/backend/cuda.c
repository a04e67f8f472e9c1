/* The `cuda` device: NVIDIA GPUs through the driver API, in the context that cudart uses too. */
#include "src/system/library.h"
#include <cuda.h>

/* CUDA 12.8 maps this name to a symbol that older drivers lack. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#endif

#define GPU_FUNCTIONS(X)                                                                           \
    X(init, cuInit)                                                                                \
    X(error_text, cuGetErrorString)                                                                \
    X(count, cuDeviceGetCount)                                                                     \
    X(handle, cuDeviceGet)                                                                         \
    X(product, cuDeviceGetName)                                                                    \
    X(attribute, cuDeviceGetAttribute)                                                             \
    X(retain_context, cuDevicePrimaryCtxRetain)                                                    \
    X(release_context, cuDevicePrimaryCtxRelease)                                                  \
    X(get_current, cuCtxGetCurrent)                                                                \
    X(set_current, cuCtxSetCurrent)                                                                \
    X(load_module, cuModuleLoadData)                                                               \
    X(find_function, cuModuleGetFunction)                                                          \
    X(unload_module, cuModuleUnload)                                                               \
    X(launch, cuLaunchKernel)                                                                      \
    X(allocate, cuMemAlloc)                                                                        \
    X(release, cuMemFree)                                                                          \
    X(upload, cuMemcpyHtoD)                                                                        \
    X(download, cuMemcpyDtoH)                                                                      \
    X(copy, cuMemcpyDtoDAsync)                                                                     \
    X(create_event, cuEventCreate)                                                                 \
    X(record_event, cuEventRecord)                                                                 \
    X(await_event, cuEventSynchronize)                                                             \
    X(time_events, cuEventElapsedTime)                                                             \
    X(destroy_event, cuEventDestroy)

typedef CUresult gpu_result;
typedef CUmodule gpu_module;
typedef CUfunction gpu_function;
typedef CUstream gpu_stream;
typedef CUevent gpu_event;
typedef CUdeviceptr gpu_pointer;
typedef CUcontext gpu_context;

#define GPU_PARAMETERS(pointer, size)                                                              \
    CU_LAUNCH_PARAM_BUFFER_POINTER, pointer, CU_LAUNCH_PARAM_BUFFER_SIZE, size, CU_LAUNCH_PARAM_END
#define GPU_OUT_OF_MEMORY CUDA_ERROR_OUT_OF_MEMORY
#define GPU_DRIVER_FILE "/dev/nvidiactl"

/* Only the driver's own library: the toolkit's libcuda.so is a stub. */
static const tp_library_search runtime_search = {"libcuda", "TILEPOOL_CUDA_LIBRARY",
                                                 .versions = {".1"}};

#include "src/backend/gpu_backend.h"

static const char *error_text(const gpu_api *api, gpu_result result) {
    const char *text = NULL;
    api->error_text(result, &text);
    return text ? text : "unknown error";
}

static tilepool_status attach(gpu *self, tp_device *device) {
    const gpu_api *api = &self->api;
    CUdevice handle;
    char product[128], chip[32];
    int major = 0, minor = 0;
    tp_chip reported = {0};
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } facts[] = {{&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
                 {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
                 {&reported.wave_width, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
                 {&reported.compute_units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
                 {&reported.shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
                 {&reported.block_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK}};
    TP_TRY(CALL(api, handle, &handle, self->number));
    TP_TRY(CALL(api, product, product, sizeof product, handle));
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        TP_TRY(CALL(api, attribute, facts[i].value, facts[i].attribute, handle));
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
