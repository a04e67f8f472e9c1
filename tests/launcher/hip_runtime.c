#include "tests/launcher/hip_runtime.h"

#include "tests/support/check.h"

typedef struct dim3 {
    uint32_t x, y, z;
} dim3;

enum { MAX_KERNELS = 256 };

static struct {
    const void *handle;
    const char *name;
} kernels[MAX_KERNELS];
static int kernel_count;

#pragma GCC visibility push(default)

int mock_device, mock_wave_width;
char mock_chip[64];

void *__hipRegisterFatBinary(void *binary) {
    return binary;
}

void __hipUnregisterFatBinary(void *binary) {
    (void)binary;
    kernel_count = 0;
}

void __hipRegisterFunction(void *binary, const void *handle, const char *name) {
    require(binary && kernel_count < MAX_KERNELS);
    kernels[kernel_count].handle = handle;
    kernels[kernel_count++].name = name;
}

/* A kernel's host stub names it, but only <<< >>> calls that. */
int __hipPopCallConfiguration(void) {
    stop("a kernel's stub was called\n");
}

int hipLaunchKernel(const void *handle, dim3 grid, dim3 block, void **parameters, size_t shared,
                    void *stream) {
    require(grid.y == 1 && grid.z == 1 && block.y == 1 && block.z == 1 && shared == 0);
    require(grid.x > 0 && (uint64_t)grid.x * block.x <= UINT32_MAX);
    for (int i = 0; i < kernel_count; i++)
        if (kernels[i].handle == handle)
            return on_hip_launch(
                &(hip_launch){kernels[i].name, grid.x, block.x, parameters[0], stream});
    stop("the kernel is not registered\n");
}

#pragma GCC visibility pop
