#include "src/trial/trial.h"

#include "problems/error.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/plan/context.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

const char *const tp_role_names[TP_ROLES] = {"x",  "y",        "indices",
                                             "dx", "the mask", "the workspace"};

static bool on_host(const tp_trial *trial) {
    return trial->device->chip.vendor == TP_VENDOR_CPU || trial->device->chip.emulated;
}

/* Sizes the storage, as if its span began at byte 0. */
static void measure(tp_storage *storage, const tp_tensor *tensor, tilepool_type type,
                    bool written) {
    *storage = (tp_storage){.tensor = tensor, .type = type, .written = written};
    if (!tp_tensor_elements(tensor))
        return;
    storage->end = tp_type_size(type);
    for (int a = 0; a < 5; a++) {
        const int64_t reach = (tensor->extent[a] - 1) * tensor->stride[a] * tp_type_size(type);
        storage->origin += reach < 0 ? -reach : 0;
        storage->end += llabs(reach);
    }
}

/* The system would promise more than it has, and then kill the process that takes it. */
tilepool_status tp_trial_check_memory(const tp_trial *trial, size_t more_device_bytes) {
    struct sysinfo system;
    double needed = on_host(trial) ? (double)more_device_bytes : 0;
    for (tp_role role = 0; role < TP_ROLES; role++)
        needed += (double)trial->storage[role].end;
    if (trial->job.ending.blend)
        needed += (double)trial->storage[tp_result_role(&trial->job)].end;
    if (sysinfo(&system) != 0)
        return tp_fail(TILEPOOL_FAILED, "cannot ask how much memory there is: %m");
    const double there = ((double)system.totalram + (double)system.totalswap) * system.mem_unit;
    if (needed > there)
        return tp_fail(TILEPOOL_NO_MEMORY,
                       "the tensors are too large: they need %.1f GB of memory, and there are %.1f",
                       needed / 1e9, there / 1e9);
    return TILEPOOL_OK;
}

static tilepool_status allocate(tp_trial *trial, tp_storage *storage, size_t margin) {
    const size_t alignment = storage->tensor ? storage->tensor->alignment : TP_DEFAULT_ALIGNMENT;
    const bool barely = margin || alignment != TP_DEFAULT_ALIGNMENT;
    const size_t period = barely ? 2 * alignment : 256, phase = barely ? alignment : 0;
    void *memory = NULL;
    storage->bytes = storage->end + 2 * margin + period;
    TP_TRY(trial->device->backend->allocate(trial->device, storage->bytes, &memory));
    storage->device = memory;
    storage->begin = margin + (phase - ((uintptr_t)memory + margin + storage->origin)) % period;
    storage->origin += storage->begin;
    storage->end += storage->begin;
    storage->host = on_host(trial) ? memory : malloc(storage->bytes);
    if (!storage->host)
        return tp_fail(TILEPOOL_NO_MEMORY, "cannot allocate %zu bytes", storage->bytes);
    return TILEPOOL_OK;
}

static tilepool_buffers buffers_of(const tp_trial *trial, bool host) {
    void *origin[TP_ROLES] = {0};
    for (tp_role role = 0; role < TP_ROLES; role++) {
        const tp_storage *storage = &trial->storage[role];
        if (storage->bytes)
            origin[role] = (host ? storage->host : storage->device) + storage->origin;
    }
    const tp_storage *workspace = &trial->storage[TP_ROLE_WORKSPACE];
    return (tilepool_buffers){.size = sizeof(tilepool_buffers),
                              .x = origin[TP_ROLE_X],
                              .y = trial->job.backward ? NULL : origin[TP_ROLE_Y],
                              .dy = trial->job.backward ? origin[TP_ROLE_Y] : NULL,
                              .indices = origin[TP_ROLE_INDICES],
                              .dx = origin[TP_ROLE_DX],
                              .workspace = origin[TP_ROLE_WORKSPACE],
                              .workspace_bytes = workspace->end - workspace->begin,
                              .mask = origin[TP_ROLE_MASK]};
}

tilepool_status tp_trial_open(tp_trial *trial, tilepool_context *context, const tilepool_job *job,
                              size_t margin) {
    *trial = (tp_trial){.given = *job, .context = context, .device = &context->device};
    TP_TRY(tp_job_resolve(job, &trial->job));
    const tp_job *resolved = &trial->job;
    const tilepool_problem *problem = &resolved->problem;
    tp_storage *storage = trial->storage;
    if (tp_job_reads_x(resolved))
        measure(&storage[TP_ROLE_X], &resolved->x, problem->in_type, false);
    measure(&storage[TP_ROLE_Y], &resolved->y, problem->out_type, !resolved->backward);
    if (problem->output_index)
        measure(&storage[TP_ROLE_INDICES], &resolved->indices, problem->index_type,
                !resolved->backward);
    if (resolved->backward)
        measure(&storage[TP_ROLE_DX], &resolved->dx, problem->in_type, true);
    if (resolved->masked)
        measure(&storage[TP_ROLE_MASK], &resolved->mask, TILEPOOL_U8, false);

    tilepool_plan_info info = {.size = sizeof info};
    TP_TRY(tilepool_plan_create(context, job, &trial->plan));
    TP_TRY(tilepool_plan_describe(trial->plan, &info));
    storage[TP_ROLE_WORKSPACE].end = info.workspace_bytes;
    TP_TRY(tp_trial_check_memory(trial, 0));

    for (tp_role role = 0; role < TP_ROLES; role++) {
        if (!storage[role].tensor && !storage[role].end)
            continue;
        const tilepool_status status = allocate(trial, &storage[role], margin);
        if (status != TILEPOOL_OK)
            return tp_fail(status, "no memory for %s, which is too large: %s", tp_role_names[role],
                           tilepool_error());
    }
    trial->buffers = buffers_of(trial, false);
    trial->host_buffers = buffers_of(trial, true);
    if (resolved->ending.blend) {
        trial->old = malloc(storage[tp_result_role(resolved)].bytes);
        if (!trial->old)
            return tp_fail(TILEPOOL_NO_MEMORY, "no memory for the old result, which is too large");
    }
    return TILEPOOL_OK;
}

void tp_trial_close(tp_trial *trial) {
    for (tp_role role = 0; role < TP_ROLES; role++) {
        const tp_storage *storage = &trial->storage[role];
        if (storage->host != storage->device)
            free(storage->host);
        if (storage->device)
            trial->device->backend->release(trial->device, storage->device);
    }
    free(trial->old);
    tilepool_plan_destroy(trial->plan);
}

void *tp_trial_host(const tp_trial *trial, tp_role role) {
    const tp_storage *storage = &trial->storage[role];
    return storage->bytes ? storage->host + storage->origin : NULL;
}

static tilepool_status copy_all(tp_trial *trial, tp_copy_kind kind) {
    for (tp_role role = 0; role < TP_ROLES; role++) {
        const tp_storage *storage = &trial->storage[role];
        if (storage->host != storage->device)
            TP_TRY(trial->device->backend->copy(
                trial->device, kind == TP_TO_HOST ? storage->host : storage->device,
                kind == TP_TO_HOST ? storage->device : storage->host, storage->bytes, kind));
    }
    return TILEPOOL_OK;
}

tilepool_status tp_trial_run(tp_trial *trial) {
    const tp_storage *result = &trial->storage[tp_result_role(&trial->job)];
    if (trial->old)
        memcpy(trial->old + result->begin, result->host + result->begin,
               result->end - result->begin);
    TP_TRY(copy_all(trial, TP_TO_DEVICE));
    TP_TRY(tilepool_run(trial->plan, &trial->buffers));
    return copy_all(trial, TP_TO_HOST);
}
