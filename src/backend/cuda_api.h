/* Declares what tilepool uses of CUDA's driver, so that it builds without the toolkit. The other
 * gpu_ types are in gpu_backend.h. tests/runtime/declarations.c checks all of this against the real
 * header. */
#ifndef TP_CUDA_API_H
#define TP_CUDA_API_H

/* X(role, symbol, result, parameters...). Every driver since CUDA 11 has these symbols. */
#define GPU_FUNCTIONS(X)                                                                           \
    X(init, cuInit, gpu_result, unsigned)                                                          \
    X(version, cuDriverGetVersion, gpu_result, int *)                                              \
    X(error_text, cuGetErrorString, gpu_result, gpu_result, const char **)                         \
    X(count, cuDeviceGetCount, gpu_result, int *)                                                  \
    X(handle, cuDeviceGet, gpu_result, int *, int)                                                 \
    X(product, cuDeviceGetName, gpu_result, char *, int, int)                                      \
    X(attribute, cuDeviceGetAttribute, gpu_result, int *, gpu_attribute, int)                      \
    X(retain_context, cuDevicePrimaryCtxRetain, gpu_result, gpu_context *, int)                    \
    X(release_context, cuDevicePrimaryCtxRelease_v2, gpu_result, int)                              \
    X(get_current, cuCtxGetCurrent, gpu_result, gpu_context *)                                     \
    X(set_current, cuCtxSetCurrent, gpu_result, gpu_context)                                       \
    X(load_module, cuModuleLoadData, gpu_result, gpu_module *, const void *)                       \
    X(find_function, cuModuleGetFunction, gpu_result, gpu_function *, gpu_module, const char *)    \
    X(unload_module, cuModuleUnload, gpu_result, gpu_module)                                       \
    X(launch, cuLaunchKernel, gpu_result, gpu_function, unsigned, unsigned, unsigned, unsigned,    \
      unsigned, unsigned, unsigned, gpu_stream, void **, void **)                                  \
    X(allocate, cuMemAlloc_v2, gpu_result, gpu_pointer *, size_t)                                  \
    X(release, cuMemFree_v2, gpu_result, gpu_pointer)                                              \
    X(upload, cuMemcpyHtoD_v2, gpu_result, gpu_pointer, const void *, size_t)                      \
    X(download, cuMemcpyDtoH_v2, gpu_result, void *, gpu_pointer, size_t)                          \
    X(copy, cuMemcpyDtoDAsync_v2, gpu_result, gpu_pointer, gpu_pointer, size_t, gpu_stream)        \
    X(create_event, cuEventCreate, gpu_result, gpu_event *, unsigned)                              \
    X(record_event, cuEventRecord, gpu_result, gpu_event, gpu_stream)                              \
    X(await_event, cuEventSynchronize, gpu_result, gpu_event)                                      \
    X(time_events, cuEventElapsedTime, gpu_result, float *, gpu_event, gpu_event)                  \
    X(destroy_event, cuEventDestroy_v2, gpu_result, gpu_event)

/* X(our name, CUDA's, value) */
#define GPU_CONSTANTS(X)                                                                           \
    X(GPU_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, 2)                                              \
    X(GPU_BLOCK_THREADS, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                             \
    X(GPU_SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)                        \
    X(GPU_WAVE_WIDTH, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                           \
    X(GPU_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                           \
    X(GPU_CHIP_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                            \
    X(GPU_CHIP_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                            \
    X(GPU_ARGUMENTS, CU_LAUNCH_PARAM_BUFFER_POINTER, 1)                                            \
    X(GPU_ARGUMENTS_SIZE, CU_LAUNCH_PARAM_BUFFER_SIZE, 2)                                          \
    X(GPU_ARGUMENTS_END, CU_LAUNCH_PARAM_END, 0)

typedef struct CUctx_st *gpu_context;
typedef unsigned long long gpu_pointer;

#endif
