/* The stand-in as libamdhip64, against the real header. */
#include "tests/runtime/stand_in/core.h"
#include "tests/runtime/stand_in/hip_header.h"
#include <stdio.h>
#include <string.h>

const void *const end_of_parameters = (void *)3;

unsigned long long max_blocks(unsigned threads) {
    return 0xffffffffULL / threads;
}

/* hipcc wraps its code objects in a list of (offset, size, length of name, name). */
static const char *unbundle(const char *image) {
    static const char magic[] = "__CLANG_OFFLOAD_BUNDLE__";
    if (strncmp(image, magic, strlen(magic)) != 0)
        return image;
    uint64_t count, entry[3];
    memcpy(&count, image + strlen(magic), sizeof count);
    for (const char *at = image + strlen(magic) + sizeof count; count--; at += entry[2]) {
        memcpy(entry, at, sizeof entry);
        at += sizeof entry;
        if (memmem(at, entry[2], "amdgcn", 6))
            return image + entry[0];
    }
    return image;
}

/* The number after the first such key in the code object's MessagePack metadata, or -1. */
static long metadata(const char *notes, size_t size, const char *key) {
    const unsigned char *at = memmem(notes, size, key, strlen(key));
    if (!at)
        return -1;
    at += strlen(key);
    return at[0] < 0x80 ? at[0] : at[0] == 0xcc ? at[1] : at[0] == 0xcd ? at[1] << 8 | at[2] : -1;
}

int inspect_code(const char *image, code_facts *found) {
    image = unbundle(image);
    EXPECT(memcmp(image, ELFMAG, SELFMAG) == 0);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Shdr *section = elf_section(image, ".note");
    EXPECT(header->e_machine == EM_AMDGPU && header->e_type == ET_DYN && section);
    const char *notes = image + section->sh_offset;
    const size_t size = section->sh_size;
    char target[64];
    const int length = snprintf(target, sizeof target, "amdhsa--%s", stand_in_state.chip);
    const char *named = memmem(notes, size, target, length);
    EXPECT(named && named[length] != ':'); /* code for one setting of a feature would not load */
    EXPECT(metadata(notes, size, ".wavefront_size") == stand_in_state.wave_width);
    EXPECT(metadata(notes, size, ".group_segment_fixed_size") >= 0); /* so below 64 KB */
    found->argument_bytes = metadata(notes, size, "\xa5.size");
    found->threads = metadata(notes, size, ".max_flat_workgroup_size");
    return OK;
}

bool has_kernel(const char *image, const char *name) {
    image = unbundle(image);
    const Elf64_Shdr *notes = elf_section(image, ".note");
    char descriptor[128];
    const int length = snprintf(descriptor, sizeof descriptor, "%s.kd", name);
    return memmem(image + notes->sh_offset, notes->sh_size, descriptor, length);
}

hipError_t hipInit(unsigned flags) {
    EXPECT(flags == 0);
    return COUNTED(stand_in_state.gpus ? OK : NO_DEVICE);
}

const char *hipGetErrorString(hipError_t hipError) {
    return hipError == hipErrorNoDevice ? "no device" : "made to fail";
}

static int kept(int result) {
    if (result != OK)
        stand_in_state.last_error = result;
    return result;
}

hipError_t hipGetLastError(void) {
    const int error = stand_in_state.last_error;
    stand_in_state.last_error = OK;
    return error;
}

hipError_t hipGetDeviceCount(int *count) {
    *count = stand_in_state.gpus;
    return core_call();
}

hipError_t hipGetDeviceProperties(first_properties *prop, int deviceId) {
    EXPECT(deviceId < stand_in_state.gpus);
    snprintf(prop->name, sizeof prop->name, "Stand-in %d", deviceId);
    snprintf(prop->gcnArchName, sizeof prop->gcnArchName, "%s:sramecc+:xnack-",
             stand_in_state.chip);
    return core_call();
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId) {
    *pi = attr == hipDeviceAttributeWarpSize                  ? stand_in_state.wave_width
          : attr == hipDeviceAttributeMultiprocessorCount     ? STAND_IN_COMPUTE_UNITS
          : attr == hipDeviceAttributeMaxSharedMemoryPerBlock ? 64 << 10
          : attr == hipDeviceAttributeMaxThreadsPerBlock      ? 1024
                                                              : 0;
    EXPECT(*pi && deviceId < stand_in_state.gpus);
    return core_call();
}

hipError_t hipGetDevice(int *deviceId) {
    *deviceId = stand_in_state.current;
    return core_call();
}

hipError_t hipSetDevice(int deviceId) {
    return COUNTED(core_set_current(deviceId));
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    return kept(COUNTED(core_load(module, image)));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname) {
    return kept(COUNTED(core_function(function, module, kname)));
}

hipError_t hipModuleUnload(hipModule_t module) {
    return core_release(module);
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                 unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                 unsigned blockDimZ, unsigned sharedMemBytes, hipStream_t stream,
                                 void **kernelParams, void **extra) {
    return COUNTED(core_launch(f, (unsigned[]){gridDimX, gridDimY, gridDimZ},
                               (unsigned[]){blockDimX, blockDimY, blockDimZ}, sharedMemBytes,
                               stream, kernelParams, extra));
}

hipError_t hipMalloc(void **ptr, size_t size) {
    return COUNTED(core_allocate(ptr, size));
}

hipError_t hipFree(void *ptr) {
    return core_release(ptr);
}

/* Under another name, because ROCm 7 made the source const. */
hipError_t upload(hipDeviceptr_t dst, const void *src, size_t sizeBytes) __asm__("hipMemcpyHtoD");
hipError_t upload(hipDeviceptr_t dst, const void *src, size_t sizeBytes) {
    return COUNTED(core_copy(dst, src, sizeBytes));
}

hipError_t hipMemcpyDtoH(void *dst, hipDeviceptr_t src, size_t sizeBytes) {
    return COUNTED(core_copy(dst, src, sizeBytes));
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, size_t sizeBytes,
                              hipStream_t stream) {
    EXPECT(!stream);
    return COUNTED(core_copy(dst, src, sizeBytes));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    EXPECT(flags == hipEventDefault);
    return COUNTED(core_allocate(event, 1));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    EXPECT(event && !stream);
    return core_call();
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    EXPECT(event);
    return COUNTED(core_wait());
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
    EXPECT(start != stop);
    *ms = 250;
    return core_call();
}

hipError_t hipEventDestroy(hipEvent_t event) {
    return core_release(event);
}
