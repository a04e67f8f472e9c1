/* Lists the devices, and says why the others are missing. */
#include "problems/error.h"
#include "problems/job.h"
#include "problems/sized.h"
#include "src/backend/backend.h"
#include "src/cache/table.h"
#include <stdio.h>

/* A GPU for which there is neither a built-in kernel nor a compiler is of no use. */
static void describe(const tp_backend *backend, const char *which, tilepool_device_info *info) {
    tp_device device;
    snprintf(info->name, sizeof info->name, "%s%s%s", backend->name, *which ? ":" : "", which);
    const bool opened = tp_device_open_on(backend, which, &device) == TILEPOOL_OK;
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
    for (int i = 0; i < TP_BACKENDS; i++) {
        const tp_backend *backend = tp_backends[i];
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
