/* The backend of the `emu` device, which runs a GPU's launches block by block on the host. */
#include "src/backend/emu.h"

#include "problems/error.h"
#include "src/backend/emulator/block.h"
#include "src/backend/host.h"
#include <dlfcn.h>
#include <stdio.h>

typedef struct emu_state {
    tp_host host;
    tp_emu_controls controls;
} emu_state;

tp_emu_controls *tp_emu_controls_of(tp_device *device) {
    return &((emu_state *)device->state)->controls;
}

static tilepool_status open_emu(tp_device *device, const char *which) {
    tp_chip *chip = &device->chip;
    if (tp_chip_find(which, chip) != TILEPOOL_OK || chip->vendor == TP_VENDOR_CPU)
        return tp_fail(TILEPOOL_INVALID,
                       "a GPU's name must follow the colon, as in emu:gfx942 or emu:sm_90");
    chip->emulated = true;
    snprintf(device->name, sizeof device->name, "emu:%s", chip->name);
    snprintf(device->description, sizeof device->description,
             "runs the kernels of %s (or any gfx or sm chip) lane by lane, in waves of %d",
             chip->name, chip->wave_width);
    return tp_host_open(device, sizeof(emu_state));
}

static tilepool_status load(tp_device *device, const tp_key *key, const tp_code *code,
                            void **kernel) {
    void *loaded;
    TP_TRY(tp_host_load(device, key, code, &loaded));
    tp_emulator *link = dlsym(((tp_host_kernel *)loaded)->library, "tilepool_emulator");
    if (!link) {
        tp_host_unload(device, loaded);
        return tp_fail(TILEPOOL_FAILED, "the kernel was not built for the emulator");
    }
    *link = tp_block_link;
    *kernel = loaded;
    return TILEPOOL_OK;
}

static tilepool_status run_blocks(tp_block_runner *runner, const tp_device *device,
                                  const tp_emu_controls *controls, const tp_grid *grid,
                                  tp_args args) {
    const int64_t per_launch = tp_max_blocks(&device->chip, grid->threads);
    const int64_t step = controls->block_step > 0 ? controls->block_step : 1;
    int64_t id = controls->first_block + (controls->first_block < 0 ? grid->blocks : 0);
    int64_t left = controls->blocks ? controls->blocks : grid->blocks;
    for (id = id < 0 ? 0 : id; id < grid->blocks && left > 0; id += step, left--) {
        args.first_block = id - id % per_launch;
        const tilepool_status status = tp_block_run(runner, &args, id % per_launch);
        if (status != TILEPOOL_OK)
            return tp_fail(status, "%s, block %lld: %s", device->name, (long long)id,
                           tilepool_error());
    }
    return TILEPOOL_OK;
}

static tilepool_status launch(tp_device *device, void *kernel, const tp_grid *grid,
                              const tp_args *args, void *stream) {
    (void)stream;
    if (grid->threads < 1 || grid->threads > device->chip.block_threads)
        return tp_fail(TILEPOOL_FAILED, "%s cannot launch blocks of %d threads", device->name,
                       grid->threads);
    tp_emu_controls *controls = tp_emu_controls_of(device);
    tp_block_runner *runner;
    TP_TRY(tp_block_runner_create(&device->chip, kernel, grid->threads, controls, &runner));
    const tilepool_status status = run_blocks(runner, device, controls, grid, *args);
    tp_block_runner_destroy(runner);
    return status;
}

const tp_backend tp_emu_backend = {
    .name = "emu", .open = open_emu, .load = load, .launch = launch, TP_HOST_FUNCTIONS};
