/* Declares what tilepool uses of HIP's runtime, so that it builds without ROCm. The other gpu_
 * types are in gpu_backend.h. tests/runtime/declarations.c checks all of this against the real
 * header. */
#ifndef TP_HIP_API_H
#define TP_HIP_API_H

/* X(role, symbol, result, parameters...) */
#define GPU_FUNCTIONS(X)                                                                           \
    X(init, hipInit, gpu_result, unsigned)                                                         \
    X(error_text, hipGetErrorString, const char *, gpu_result)                                     \
    X(take_error, hipGetLastError, gpu_result, void)                                               \
    X(count, hipGetDeviceCount, gpu_result, int *)                                                 \
    X(properties, hipGetDeviceProperties, gpu_result, gpu_properties *, int)                       \
    X(attribute, hipDeviceGetAttribute, gpu_result, int *, gpu_attribute, int)                     \
    X(get_current, hipGetDevice, gpu_result, gpu_context *)                                        \
    X(set_current, hipSetDevice, gpu_result, gpu_context)                                          \
    X(load_module, hipModuleLoadData, gpu_result, gpu_module *, const void *)                      \
    X(find_function, hipModuleGetFunction, gpu_result, gpu_function *, gpu_module, const char *)   \
    X(unload_module, hipModuleUnload, gpu_result, gpu_module)                                      \
    X(launch, hipModuleLaunchKernel, gpu_result, gpu_function, unsigned, unsigned, unsigned,       \
      unsigned, unsigned, unsigned, unsigned, gpu_stream, void **, void **)                        \
    X(allocate, hipMalloc, gpu_result, gpu_pointer *, size_t)                                      \
    X(release, hipFree, gpu_result, gpu_pointer)                                                   \
    X(upload, hipMemcpyHtoD, gpu_result, gpu_pointer, gpu_upload_source, size_t)                   \
    X(download, hipMemcpyDtoH, gpu_result, void *, gpu_pointer, size_t)                            \
    X(copy, hipMemcpyDtoDAsync, gpu_result, gpu_pointer, gpu_pointer, size_t, gpu_stream)          \
    X(create_event, hipEventCreateWithFlags, gpu_result, gpu_event *, unsigned)                    \
    X(record_event, hipEventRecord, gpu_result, gpu_event, gpu_stream)                             \
    X(await_event, hipEventSynchronize, gpu_result, gpu_event)                                     \
    X(time_events, hipEventElapsedTime, gpu_result, float *, gpu_event, gpu_event)                 \
    X(destroy_event, hipEventDestroy, gpu_result, gpu_event)

/* X(our name, HIP's, value) */
#define GPU_CONSTANTS(X)                                                                           \
    X(GPU_OUT_OF_MEMORY, hipErrorOutOfMemory, 2)                                                   \
    X(GPU_BLOCK_THREADS, hipDeviceAttributeMaxThreadsPerBlock, 56)                                 \
    X(GPU_MULTIPROCESSORS, hipDeviceAttributeMultiprocessorCount, 63)                              \
    X(GPU_SHARED_BYTES, hipDeviceAttributeMaxSharedMemoryPerBlock, 74)                             \
    X(GPU_WAVE_WIDTH, hipDeviceAttributeWarpSize, 87)                                              \
    X(GPU_ARGUMENTS, HIP_LAUNCH_PARAM_BUFFER_POINTER, 1)                                           \
    X(GPU_ARGUMENTS_SIZE, HIP_LAUNCH_PARAM_BUFFER_SIZE, 2)                                         \
    X(GPU_ARGUMENTS_END, HIP_LAUNCH_PARAM_END, 3)

typedef int gpu_context; /* a GPU's number */
typedef void *gpu_pointer;

/* ROCm 6 changed hipDeviceProp_t, but the plain symbol still fills in the layout of ROCm 5. */
typedef struct tp_hip_properties {
    _Alignas(8) char product[256];
    char unread[140];
    char target[256];
    char unread_rest[1024];
} tp_hip_properties;

#endif
