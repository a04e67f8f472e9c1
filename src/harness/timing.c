/* Times a harness beside a copy. */
#include "problems/error.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/harness/harness.h"
#include "src/plan/plan.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_ROUNDS = 31, MAX_REPEATS = 10000 };

typedef struct contender {
    tp_harness *harness;
    const tilepool_plan *plan;
    void *from, *to; /* of the copy; NULL for the plan */
    size_t bytes;
    int repeats; /* in one timed stretch, so that the clock's own cost vanishes */
    double seconds[MAX_ROUNDS];
} contender;

int64_t tp_harness_traffic(const tp_harness *harness) {
    const tp_storage *blended =
        harness->old ? &harness->storage[tp_result_buffer(&harness->job)] : NULL;
    int64_t bytes = 0;
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        const tp_storage *storage = &harness->storage[buffer];
        if (!storage->tensor)
            continue;
        const tp_tensor in_run = tp_harness_in_run(harness, buffer);
        const int64_t all = tp_tensor_elements(&in_run) * tp_type_size(storage->type);
        const int64_t stored = (int64_t)(storage->end - storage->begin);
        /* Broadcast elements count once. */
        bytes += (all < stored ? all : stored) * (storage == blended ? 2 : 1);
    }
    return bytes;
}

static tilepool_status work(void *user) {
    const contender *timed = user;
    tp_device *device = timed->harness->device;
    for (int i = 0; i < timed->repeats; i++)
        TP_TRY(timed->to ? device->backend->copy(device, timed->to, timed->from, timed->bytes,
                                                 TP_WITHIN_DEVICE)
                         : tilepool_run(timed->plan, &timed->harness->buffers));
    return TILEPOOL_OK;
}

static tilepool_status time_stretch(contender *timed, double *seconds) {
    tp_device *device = timed->harness->device;
    return device->backend->time(device, work, timed, seconds);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Leaves each contender's median in its seconds[0]. */
static tilepool_status race(contender *contenders, int count, double budget) {
    for (contender *timed = contenders; timed < contenders + count; timed++) {
        double once = 0;
        TP_TRY(time_stretch(timed, &once));
        timed->repeats = (int)fmin(1 + budget / (MAX_ROUNDS * count) / once, MAX_REPEATS);
    }
    int rounds = 0;
    for (double spent = 0; rounds < MAX_ROUNDS && (rounds % 2 == 0 || spent < budget); rounds++) {
        for (contender *timed = contenders; timed < contenders + count; timed++) {
            TP_TRY(time_stretch(timed, &timed->seconds[rounds]));
            spent += timed->seconds[rounds];
        }
    }
    for (contender *timed = contenders; timed < contenders + count; timed++) {
        qsort(timed->seconds, rounds, sizeof *timed->seconds, ascending);
        timed->seconds[0] = timed->seconds[rounds / 2] / timed->repeats;
    }
    return TILEPOOL_OK;
}

/* Untouched pages would all read as one page of zeros, from the cache. So both halves are written
 * first, from the largest tensor, whose values do not matter. */
static tilepool_status touch(const contender *copy) {
    tp_harness *harness = copy->harness;
    const tp_storage *largest = harness->storage;
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++)
        if (harness->storage[buffer].bytes > largest->bytes)
            largest = &harness->storage[buffer];
    const size_t total = (size_t)((char *)copy->to - (char *)copy->from) + copy->bytes;
    for (size_t at = 0; at < total; at += largest->bytes)
        TP_TRY(harness->device->backend->copy(
            harness->device, (char *)copy->from + at, largest->device,
            total - at < largest->bytes ? total - at : largest->bytes, TP_WITHIN_DEVICE));
    return TILEPOOL_OK;
}

static tilepool_status time_plan(tp_harness *harness, const tilepool_plan *plan, double budget,
                                 double *seconds, double *copy_seconds) {
    contender contenders[2] = {{.harness = harness, .plan = plan, .repeats = 1},
                               {.harness = harness, .repeats = 1}};
    contender *copy = &contenders[1];
    tilepool_status status = TILEPOOL_OK;
    if (copy_seconds) {
        copy->bytes = (size_t)tp_harness_traffic(harness) / 2;
        const size_t half = (copy->bytes / 4096 + 1) * 4096;
        TP_TRY(tp_harness_check_memory(harness, 2 * half));
        TP_TRY(harness->device->backend->allocate(harness->device, 2 * half, &copy->from));
        copy->to = (char *)copy->from + half;
        status = touch(copy);
    }
    if (status == TILEPOOL_OK)
        status = race(contenders, copy_seconds ? 2 : 1, budget);
    *seconds = contenders[0].seconds[0];
    if (copy_seconds) {
        *copy_seconds = copy->seconds[0];
        harness->device->backend->release(harness->device, copy->from);
    }
    return status;
}

/* Run after run, a blend takes its result down to subnormal numbers or up to infinity, and those
 * may have other speeds. A blend of -1 has the same kernels, and swings between two results. */
static tilepool_status plan_steady_blend(const tp_harness *harness, tilepool_plan **plan) {
    const tp_job *chosen = &harness->plan->job;
    tilepool_problem problem = harness->job.problem;
    tilepool_ending ending = *harness->given.ending;
    tilepool_job job = harness->given;
    problem.block_shape = chosen->problem.block_shape;
    ending.blend = -1;
    job.problem = &problem;
    job.ending = &ending;
    job.pipeline = chosen->pipeline;
    return tilepool_plan_create(harness->context, &job, plan);
}

tilepool_status tp_harness_time(tp_harness *harness, double budget, double *seconds,
                                double *copy_seconds) {
    tilepool_plan *steady = NULL;
    if (harness->job.ending.blend)
        TP_TRY(plan_steady_blend(harness, &steady));
    const tilepool_status status =
        time_plan(harness, steady ? steady : harness->plan, budget, seconds, copy_seconds);
    tilepool_plan_destroy(steady);
    return status;
}
