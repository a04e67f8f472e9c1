/* The `hip` device: AMD GPUs through the HIP runtime of ROCm 5.2 to 7. */
#include "src/system/library.h"
#include <hip/hip_runtime_api.h>
#include <string.h>

#define GPU_FUNCTIONS(X)                                                                           \
    X(init, hipInit)                                                                               \
    X(error_text, hipGetErrorString)                                                               \
    X(count, hipGetDeviceCount)                                                                    \
    X(properties, hipGetDeviceProperties)                                                          \
    X(attribute, hipDeviceGetAttribute)                                                            \
    X(get_current, hipGetDevice)                                                                   \
    X(set_current, hipSetDevice)                                                                   \
    X(load_module, hipModuleLoadData)                                                              \
    X(find_function, hipModuleGetFunction)                                                         \
    X(unload_module, hipModuleUnload)                                                              \
    X(launch, hipModuleLaunchKernel)                                                               \
    X(allocate, hipMalloc)                                                                         \
    X(release, hipFree)                                                                            \
    X(upload, hipMemcpyHtoD)                                                                       \
    X(download, hipMemcpyDtoH)                                                                     \
    X(copy, hipMemcpyDtoDAsync)                                                                    \
    X(create_event, hipEventCreateWithFlags)                                                       \
    X(record_event, hipEventRecord)                                                                \
    X(await_event, hipEventSynchronize)                                                            \
    X(time_events, hipEventElapsedTime)                                                            \
    X(destroy_event, hipEventDestroy)

typedef hipError_t gpu_result;
typedef hipModule_t gpu_module;
typedef hipFunction_t gpu_function;
typedef hipStream_t gpu_stream;
typedef hipEvent_t gpu_event;
typedef hipDeviceptr_t gpu_pointer;
typedef int gpu_context; /* a GPU's number */

/* HIP insists on this order. */
#define GPU_PARAMETERS(pointer, size)                                                              \
    HIP_LAUNCH_PARAM_BUFFER_POINTER, pointer, HIP_LAUNCH_PARAM_BUFFER_SIZE, size,                  \
        HIP_LAUNCH_PARAM_END
#define GPU_OUT_OF_MEMORY hipErrorOutOfMemory
#define GPU_DRIVER_FILE "/dev/kfd"

static const tp_library_search runtime_search = {
    "libamdhip64", "TILEPOOL_HIP_LIBRARY", "ROCM_PATH", "/opt/rocm", {".7", ".6", ".5", ""}};

#include "src/backend/gpu_backend.h"

static const char *error_text(const gpu_api *api, gpu_result result) {
    return api->error_text(result);
}

static tilepool_status attach(gpu *self, tp_device *device) {
    const gpu_api *api = &self->api;
    const int number = self->context = self->number;
    /* ROCm 6 changed this struct, but each layout keeps its own symbol, and the header names the
     * one that matches. The spare room is for fields that a 5.x release added at the end. */
    struct {
        hipDeviceProp_t known;
        char spare[1024];
    } properties = {0};
    TP_TRY(CALL(api, properties, &properties.known, number));
    tp_chip reported = {0};
    TP_TRY(CALL(api, attribute, &reported.wave_width, hipDeviceAttributeWarpSize, number));
    TP_TRY(CALL(api, attribute, &reported.compute_units, hipDeviceAttributeMultiprocessorCount,
                number));
    TP_TRY(CALL(api, attribute, &reported.shared_bytes, hipDeviceAttributeMaxSharedMemoryPerBlock,
                number));
    TP_TRY(CALL(api, attribute, &reported.block_threads, hipDeviceAttributeMaxThreadsPerBlock,
                number));
    /* Code that is built without features, as in gfx942:sramecc+:xnack-, runs with any. */
    char *chip = properties.known.gcnArchName;
    chip[strcspn(chip, ":")] = '\0';
    return describe(device, number, properties.known.name, chip, &reported);
}

static void close_hip(tp_device *device) {
    free(device->state);
}

const tp_backend tp_hip_backend = {.name = "hip", .close = close_hip, GPU_BACKEND};
