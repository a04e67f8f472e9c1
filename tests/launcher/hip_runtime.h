/* What a program that hipcc has compiled calls in the HIP runtime. */
#ifndef TP_TEST_HIP_RUNTIME_H
#define TP_TEST_HIP_RUNTIME_H

#include <stdint.h>

typedef struct hip_launch {
    const char *kernel; /* its name in the code object */
    uint32_t blocks, threads;
    const void *args;
    void *stream;
} hip_launch;

/* The current device, as hip_devices.h reports it. */
extern int mock_device, mock_wave_width;
extern char mock_chip[64];

/* The test's own. It gives the result of hipLaunchKernel. */
int on_hip_launch(const hip_launch *given);

#endif
