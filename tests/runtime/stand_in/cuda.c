/* The stand-in as libcuda, against the real header. A GPU's context is its number plus one. */
#include "tests/runtime/stand_in/core.h"
#include <cuda.h>
#include <stdio.h>
#include <string.h>

const void *const end_of_parameters = NULL;

unsigned long long max_blocks(unsigned threads) {
    (void)threads;
    return 0x7fffffff;
}

/* A cubin describes a kernel by records: a format, a kind, and a number, which in one format is the
 * length of the data that follows. */
int inspect_code(const char *image, code_facts *found) {
    enum { WITH_DATA = 4, MAX_THREADS = 0x05, PARAMETER_BYTES = 0x19 };
    EXPECT(memcmp(image, ELFMAG, SELFMAG) == 0 && ((Elf64_Ehdr *)image)->e_machine == EM_CUDA);
    const Elf64_Shdr *section = elf_section(image, ".nv.info.tilepool_");
    EXPECT(section);
    const unsigned char *at = (const unsigned char *)image + section->sh_offset;
    for (const unsigned char *end = at + section->sh_size; at < end;) {
        const unsigned number = at[2] | at[3] << 8;
        if (at[1] == PARAMETER_BYTES)
            found->argument_bytes = number;
        if (at[1] == MAX_THREADS)
            memcpy(&found->threads, at + 4, sizeof found->threads);
        at += 4 + (at[0] == WITH_DATA ? number : 0);
    }
    return OK;
}

bool has_kernel(const char *image, const char *name) {
    char section[128];
    snprintf(section, sizeof section, ".text.%s", name);
    return elf_section(image, section);
}

int nvrtcGetNumSupportedArchs(int *count) {
    *count = 1;
    return OK;
}

int nvrtcGetSupportedArchs(int *archs) {
    *archs = 90;
    return OK;
}

CUresult cuInit(unsigned Flags) {
    EXPECT(Flags == 0);
    return COUNTED(stand_in_state.gpus ? OK : NO_DEVICE);
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = stand_in_state.driver_version ? stand_in_state.driver_version : 99000;
    return core_call();
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_NO_DEVICE ? "no device" : "made to fail";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = stand_in_state.gpus;
    return core_call();
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    EXPECT(ordinal < stand_in_state.gpus);
    *device = ordinal;
    return core_call();
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    snprintf(name, len, "Stand-in %d", dev);
    return core_call();
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    int sm = 0;
    EXPECT(dev < stand_in_state.gpus && sscanf(stand_in_state.chip, "sm_%d", &sm) == 1);
    *pi = attrib == CU_DEVICE_ATTRIBUTE_WARP_SIZE                     ? stand_in_state.wave_width
          : attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT        ? STAND_IN_COMPUTE_UNITS
          : attrib == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK ? 48 << 10
          : attrib == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK       ? 1024
          : attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR    ? sm / 10
          : attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR    ? sm % 10
                                                                      : -1;
    EXPECT(*pi >= 0);
    return core_call();
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    *pctx = (CUcontext)(intptr_t)(dev + 1);
    return COUNTED(core_hold());
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    EXPECT(dev < stand_in_state.gpus);
    stand_in_state.held--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    *pctx = (CUcontext)(intptr_t)(stand_in_state.current + 1);
    return core_call();
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    return COUNTED(core_set_current((int)(intptr_t)ctx - 1));
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    return COUNTED(core_load(module, image));
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    return COUNTED(core_function(hfunc, hmod, name));
}

CUresult cuModuleUnload(CUmodule hmod) {
    return core_release(hmod);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
    const unsigned grid[] = {gridDimX, gridDimY, gridDimZ};
    const unsigned block[] = {blockDimX, blockDimY, blockDimZ};
    return COUNTED(core_launch(f, grid, block, sharedMemBytes, hStream, kernelParams, extra));
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    return COUNTED(core_allocate(dptr, bytesize));
}

CUresult cuMemFree(CUdeviceptr dptr) {
    return core_release((void *)dptr);
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
    return COUNTED(core_copy((void *)dstDevice, srcHost, ByteCount));
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
    return COUNTED(core_copy(dstHost, (void *)srcDevice, ByteCount));
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    EXPECT(!hStream);
    return COUNTED(core_copy((void *)dstDevice, (void *)srcDevice, ByteCount));
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    EXPECT(Flags == CU_EVENT_DEFAULT);
    return COUNTED(core_allocate(phEvent, 1));
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    EXPECT(hEvent && !hStream);
    return core_call();
}

CUresult cuEventSynchronize(CUevent hEvent) {
    EXPECT(hEvent);
    return COUNTED(core_wait());
}

#undef cuEventElapsedTime /* the symbol that every driver has */
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
    EXPECT(hStart != hEnd);
    *pMilliseconds = 250;
    return core_call();
}

CUresult cuEventDestroy(CUevent hEvent) {
    return core_release(hEvent);
}
