/* A launcher's host code under HIP. */
#define TP_BAD_ARGUMENT ((int)hipErrorInvalidValue)
#define TP_NO_KERNEL ((int)hipErrorNotSupported)

#include "src/launcher/text/run.h"

/* A chip that is not among the targets runs the kernels of one with its width of wave. */
static int tp_target_for(const hipDeviceProp_t *device) {
    const size_t length = strcspn(device->gcnArchName, ":");
    int alike = -1;
    for (int i = TP_TARGETS - 1; i >= 0; i--) {
        const tp_chip *chip = &tp_targets[i];
        if (chip->wave_width != device->warpSize)
            continue;
        if (strlen(chip->name) == length && strncmp(chip->name, device->gcnArchName, length) == 0)
            return i;
        if (chip->shared_bytes <= TP_USUAL_SHARED_BYTES)
            alike = i;
    }
    return alike;
}

static int tp_find_target(int *target) {
    /* Asking for a device's properties is slow, so each thread remembers 1 more than its target. */
    static __thread signed char known[64];
    int device;
    hipError_t error = hipGetDevice(&device);
    if (error != hipSuccess)
        return (int)error;
    const bool is_remembered = device < (int)sizeof known;
    *target = is_remembered ? known[device] - 1 : -1;
    if (*target >= 0)
        return 0;
    hipDeviceProp_t properties;
    error = hipGetDeviceProperties(&properties, device);
    if (error != hipSuccess)
        return (int)error;
    *target = tp_target_for(&properties);
    if (is_remembered)
        known[device] = (signed char)(*target + 1);
    return *target >= 0 ? 0 : (int)hipErrorNoBinaryForGpu;
}

static int tp_start(const tp_chip *chip, tp_any_function *kernel, const tp_grid *grid,
                    tp_args *args, void *stream) {
    const int64_t most = tp_max_blocks(chip, grid->threads);
    void *parameters[] = {args};
    hipError_t error = hipSuccess;
    for (int64_t first = 0; first < grid->blocks && error == hipSuccess; first += most) {
        args->first_block = first;
        error = hipLaunchKernel((const void *)kernel,
                                dim3((unsigned)tp_min(grid->blocks - first, most)),
                                dim3(grid->threads), parameters, 0, (hipStream_t)stream);
    }
    return (int)error;
}
