/* The devices that a test's launchers see. hipcc compiles this with them, since the layout of
 * hipDeviceProp_t depends on its version. */
#include <hip/hip_runtime_api.h>
#include <string.h>

extern "C" {
extern int mock_device, mock_wave_width;
extern char mock_chip[];

hipError_t hipGetDevice(int *device) {
    *device = mock_device;
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int) {
    memset(properties, 0, sizeof *properties);
    memcpy(properties->gcnArchName, mock_chip, strlen(mock_chip));
    properties->warpSize = mock_wave_width;
    return hipSuccess;
}
}
