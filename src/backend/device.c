/* Device names, and the list of devices. */
#include "problems/error.h"
#include "problems/job.h"
#include "problems/text.h"
#include "src/backend/backend.h"
#include "src/cache/table.h"
#include <stdio.h>
#include <string.h>

static const tp_backend *const backends[] = {&tp_hip_backend, &tp_cuda_backend, &tp_cpu_backend,
                                             &tp_emu_backend};
enum { BACKENDS = sizeof backends / sizeof *backends };

/* A GPU backend is given a number that exists. */
static tilepool_status open_on(const tp_backend *backend, const char *which, tp_device *device) {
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
    for (int i = 0; i < BACKENDS; i++) {
        if (strcmp(kind, backends[i]->name) != 0)
            continue;
        const tilepool_status status = open_on(backends[i], which ? which : "", device);
        return status ? tp_fail(status, "device %s: %s", name, tilepool_error()) : status;
    }
    return tp_fail(
        TILEPOOL_INVALID,
        "device '%.64s' is not one of cpu, hip:N, cuda:N and emu:CHIP (as in emu:gfx942)", name);
}

/* A GPU for which there is neither a built-in kernel nor a compiler is of no use. */
static void describe(const tp_backend *backend, const char *which, tilepool_device_info *info) {
    tp_device device;
    snprintf(info->name, sizeof info->name, "%s%s%s", backend->name, *which ? ":" : "", which);
    const bool opened = open_on(backend, which, &device) == TILEPOOL_OK;
    char compiler[TP_IDENTITY_CAPACITY];
    info->usable =
        opened && (!backend->count || tp_table_has_chip(&tp_builtin_kernels, &device.chip) ||
                   backend->compiler(&device, compiler) == TILEPOOL_OK);
    snprintf(info->description, sizeof info->description, "%s",
             info->usable ? device.description : tilepool_error());
    if (opened)
        backend->close(&device);
}

/* A GPU backend without GPUs has one entry, which says why. */
static bool describe_number(int number, tilepool_device_info *info) {
    for (int i = 0; i < BACKENDS; i++) {
        const tp_backend *backend = backends[i];
        int gpus = 0;
        const bool numbered = backend->count && backend->count(&gpus) == TILEPOOL_OK;
        if (number < (numbered ? gpus : 1)) {
            char which[16] = "";
            if (numbered)
                snprintf(which, sizeof which, "%d", number);
            describe(backend, backend == &tp_emu_backend ? "gfx942" : which, info);
            return true;
        }
        number -= numbered ? gpus : 1;
    }
    return false;
}

tilepool_status tilepool_device_describe(int number, tilepool_device_info *info) {
    tilepool_device_info found = {0};
    if (number < 0 || !describe_number(number, &found))
        return tp_fail(TILEPOOL_NO_DEVICE, "there is no device number %d", number);
    return tp_write_sized("info", info, TP_SIZE_THROUGH(tilepool_device_info, description), &found,
                          sizeof found);
}
