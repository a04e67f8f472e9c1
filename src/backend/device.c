/* Opens a device by its name. */
#include "problems/error.h"
#include "problems/text.h"
#include "src/backend/backend.h"
#include <stdio.h>
#include <string.h>

const tp_backend *const tp_backends[TP_BACKENDS] = {&tp_hip_backend, &tp_cuda_backend,
                                                    &tp_cpu_backend, &tp_emu_backend};

tilepool_status tp_device_open_on(const tp_backend *backend, const char *which, tp_device *device) {
    if (backend->count) {
        if (strlen(which) > 6 || which[strspn(which, "0123456789")] != '\0')
            return tp_fail(TILEPOOL_INVALID, "a GPU's number must follow the colon, as in %s:0",
                           backend->name);
        int count = 0, number = 0;
        TP_TRY(backend->count(&count));
        sscanf(which, "%d", &number);
        if (number >= count)
            return tp_fail(TILEPOOL_NO_DEVICE, "the last GPU is %s:%d", backend->name, count - 1);
    }
    *device = (tp_device){.backend = backend};
    return backend->open(device, which);
}

tilepool_status tp_device_open(const char *name, tp_device *device) {
    char lower[sizeof device->name] = "";
    if (strlen(name) < sizeof lower)
        for (size_t i = 0; name[i]; i++)
            lower[i] = tp_lower(name[i]);
    char *which = lower;
    const char *kind = strsep(&which, ":");
    for (int i = 0; i < TP_BACKENDS; i++) {
        if (strcmp(kind, tp_backends[i]->name) != 0)
            continue;
        const tilepool_status status =
            tp_device_open_on(tp_backends[i], which ? which : "", device);
        return status ? tp_fail(status, "device %s: %s", name, tilepool_error()) : status;
    }
    return tp_fail(
        TILEPOOL_INVALID,
        "device '%.64s' is not one of cpu, hip:N, cuda:N and emu:CHIP (as in emu:gfx942)", name);
}
