/* The `hip` device: AMD GPUs through the HIP runtime of ROCm 5.2 to 7. */
#include "src/backend/hip_api.h"
#include "src/system/environment.h"
#include "src/system/library.h"
#include <string.h>

typedef tp_hip_properties gpu_properties;
typedef const void *gpu_upload_source;

#define GPU_DRIVER_FILE "/dev/kfd"

static const tp_library_search runtime_search = {"libamdhip64", "TILEPOOL_HIP_LIBRARY", "ROCM_PATH",
                                                 "/opt/rocm", .versions = {".7", ".6", ".5", ""}};

#include "src/backend/gpu_backend.h"

static const char *error_text(const gpu_api *api, gpu_result result) {
    return api->error_text(result);
}

/* ROCm 7 keeps a thread's last error until it is read, whatever succeeds meanwhile. */
static void forget_error(const gpu_api *api) {
    (void)api->take_error();
}

/* On RDNA, HIP counts pairs of compute units, unless one of its environment variables says
 * otherwise. */
static bool counts_pairs(const char *chip) {
    const char *mode = tp_environment("GPU_ENABLE_WGP_MODE");
    return strlen(chip) == strlen("gfx1030") && strncmp(chip, "gfx125", strlen("gfx125")) != 0 &&
           (!mode || strcmp(mode, "true") == 0 || strtol(mode, NULL, 10) != 0);
}

static tilepool_status attach(gpu *self, tp_device *device) {
    const int number = self->context = self->number;
    gpu_properties properties = {0};
    TP_TRY(CALL(&self->api, properties, &properties, number));
    tp_chip reported = {0};
    TP_TRY(ask_facts(&self->api, number, &reported));
    /* Code that is built without features, as in gfx942:sramecc+:xnack-, runs with any. */
    char *chip = properties.target;
    chip[strcspn(chip, ":")] = '\0';
    if (counts_pairs(chip))
        reported.compute_units *= 2;
    return describe(device, number, properties.product, chip, &reported);
}

static void close_hip(tp_device *device) {
    free(device->state);
}

const tp_backend tp_hip_backend = {.name = "hip", .close = close_hip, GPU_BACKEND};
