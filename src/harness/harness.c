#include "src/harness/harness.h"

#include "problems/error.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/plan/tiering.h"
#include "src/reference/bounds.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

static bool on_host(const tp_harness *harness) {
    return harness->device->chip.vendor == TP_VENDOR_CPU || harness->device->chip.emulated;
}

/* Sizes the storage as if the tensor's lowest element lay at byte 0. */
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

/* Linux would promise more memory than it has, and then kill the process that touches it. */
tilepool_status tp_harness_check_memory(const tp_harness *harness, size_t more_device_bytes) {
    struct sysinfo system;
    double needed = on_host(harness) ? (double)more_device_bytes : 0;
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++)
        needed += (double)harness->storage[buffer].end;
    if (harness->job.ending.blend)
        needed += (double)harness->storage[tp_result_buffer(&harness->job)].end;
    if (sysinfo(&system) != 0)
        return tp_fail(TILEPOOL_FAILED, "cannot ask how much memory there is: %m");
    const double there = ((double)system.totalram + (double)system.totalswap) * system.mem_unit;
    if (needed > there)
        return tp_fail(TILEPOOL_NO_MEMORY,
                       "the tensors are too large: they need %.1f GB of memory, and there are %.1f",
                       needed / 1e9, there / 1e9);
    return TILEPOOL_OK;
}

static tilepool_status allocate(tp_harness *harness, tp_storage *storage, size_t margin) {
    const size_t alignment = storage->tensor ? storage->tensor->alignment : TP_DEFAULT_ALIGNMENT;
    const bool barely = margin || alignment != TP_DEFAULT_ALIGNMENT;
    const size_t period = barely ? 2 * alignment : 256, phase = barely ? alignment : 0;
    void *memory = NULL;
    storage->bytes = storage->end + 2 * margin + period;
    TP_TRY(harness->device->backend->allocate(harness->device, storage->bytes, &memory));
    storage->device = memory;
    storage->begin = margin + (phase - ((uintptr_t)memory + margin + storage->origin)) % period;
    storage->origin += storage->begin;
    storage->end += storage->begin;
    storage->host = on_host(harness) ? memory : malloc(storage->bytes);
    if (!storage->host)
        return tp_fail(TILEPOOL_NO_MEMORY, "cannot allocate %zu bytes", storage->bytes);
    return TILEPOOL_OK;
}

static tilepool_buffers buffers_of(const tp_harness *harness, bool host) {
    const tp_storage *workspace = &harness->storage[TP_BUFFER_WORKSPACE];
    tilepool_buffers buffers = {.size = sizeof buffers,
                                .workspace_bytes = workspace->end - workspace->begin};
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        const tp_storage *storage = &harness->storage[buffer];
        if (storage->bytes)
            tp_set_buffer_pointer(&buffers, &harness->use[buffer],
                                  (host ? storage->host : storage->device) + storage->origin);
    }
    return buffers;
}

static tilepool_status open_harness(tp_harness *harness, tilepool_context *context,
                                    const tilepool_job *job, const tp_usage *usage, size_t margin) {
    *harness = (tp_harness){.given = *job, .context = context, .device = &context->device};
    TP_TRY(tp_job_resolve(job, &harness->job));
    const tp_job *resolved = &harness->job;
    tp_storage *storage = harness->storage;
    tilepool_plan_info info = {.size = sizeof info};
    const tilepool_status planned = tp_plan_create(context, job, usage, &harness->plan);
    TP_TRY(planned == TP_INTERRUPTED ? TILEPOOL_FAILED : planned);
    TP_TRY(tilepool_plan_describe(harness->plan, &info));
    tp_list_buffers(resolved, (int64_t)info.workspace_bytes, harness->use);
    for (tp_buffer buffer = 0; buffer < TP_BUFFER_WORKSPACE; buffer++) {
        const tp_buffer_use *use = &harness->use[buffer];
        if (use->used)
            measure(&storage[buffer], &use->tensor, use->type, use->written);
    }
    storage[TP_BUFFER_WORKSPACE].end = info.workspace_bytes;
    TP_TRY(tp_harness_check_memory(harness, 0));

    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        if (!storage[buffer].tensor && !storage[buffer].end)
            continue;
        const tilepool_status status = allocate(harness, &storage[buffer], margin);
        if (status != TILEPOOL_OK)
            return tp_fail(status, "no memory for %s, which is too large: %s",
                           harness->use[buffer].name, tilepool_error());
    }
    harness->buffers = buffers_of(harness, false);
    harness->host_buffers = buffers_of(harness, true);
    harness->buffers.count = harness->host_buffers.count = tp_max_count(&resolved->window);
    if (resolved->ending.blend) {
        harness->old = malloc(storage[tp_result_buffer(resolved)].bytes);
        if (!harness->old)
            return tp_fail(TILEPOOL_NO_MEMORY, "no memory for the old result, which is too large");
    }
    return TILEPOOL_OK;
}

tilepool_status tp_harness_open(tp_harness *harness, tilepool_context *context,
                                const tilepool_job *job, size_t margin) {
    return open_harness(harness, context, job, NULL, margin);
}

tilepool_status tp_harness_open_for_one_run(tp_harness *harness, tilepool_context *context,
                                            const tilepool_job *job) {
    const tp_usage once = {.runs_once = true};
    return open_harness(harness, context, job, &once, 0);
}

void tp_harness_close(tp_harness *harness) {
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        const tp_storage *storage = &harness->storage[buffer];
        if (storage->host != storage->device)
            free(storage->host);
        if (storage->device)
            harness->device->backend->release(harness->device, storage->device);
    }
    free(harness->old);
    tilepool_plan_destroy(harness->plan);
}

void *tp_harness_host(const tp_harness *harness, tp_buffer buffer) {
    const tp_storage *storage = &harness->storage[buffer];
    return storage->bytes ? storage->host + storage->origin : NULL;
}

tp_tensor tp_harness_in_run(const tp_harness *harness, tp_buffer buffer) {
    return tp_part_in_run(&harness->job, &harness->buffers, buffer);
}

static tilepool_status copy_all(tp_harness *harness, tp_copy_kind kind) {
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        const tp_storage *storage = &harness->storage[buffer];
        if (storage->host != storage->device)
            TP_TRY(harness->device->backend->copy(
                harness->device, kind == TP_TO_HOST ? storage->host : storage->device,
                kind == TP_TO_HOST ? storage->device : storage->host, storage->bytes, kind));
    }
    return TILEPOOL_OK;
}

tilepool_status tp_harness_run(tp_harness *harness) {
    const tp_storage *result = &harness->storage[tp_result_buffer(&harness->job)];
    if (harness->old)
        memcpy(harness->old + result->begin, result->host + result->begin,
               result->end - result->begin);
    TP_TRY(copy_all(harness, TP_TO_DEVICE));
    TP_TRY(tilepool_run(harness->plan, &harness->buffers));
    return copy_all(harness, TP_TO_HOST);
}
