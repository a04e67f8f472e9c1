/* Times a trial beside a copy. */
#include "problems/error.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/plan/plan.h"
#include "src/trial/trial.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROUNDS = 31, MOST_REPEATS = 10000 };

typedef struct contender {
    tp_trial *trial;
    const tilepool_plan *plan;
    void *from, *to; /* of the copy; NULL for the plan */
    size_t bytes;
    int repeats; /* in one timed stretch, so that the clock's own cost vanishes */
    double seconds[MOST_ROUNDS];
} contender;

int64_t tp_trial_traffic(const tp_trial *trial) {
    const tp_storage *blended = trial->old ? &trial->storage[tp_result_role(&trial->job)] : NULL;
    int64_t bytes = 0;
    for (const tp_storage *storage = trial->storage; storage < trial->storage + TP_ROLES;
         storage++) {
        if (!storage->tensor)
            continue;
        const int64_t all = tp_tensor_elements(storage->tensor) * tp_type_size(storage->type);
        const int64_t span = (int64_t)(storage->end - storage->begin);
        /* Broadcast elements count once. */
        bytes += (all < span ? all : span) * (storage == blended ? 2 : 1);
    }
    return bytes;
}

static tilepool_status work(void *user) {
    const contender *timed = user;
    tp_device *device = timed->trial->device;
    for (int i = 0; i < timed->repeats; i++)
        TP_TRY(timed->to ? device->backend->copy(device, timed->to, timed->from, timed->bytes,
                                                 TP_WITHIN_DEVICE)
                         : tilepool_run(timed->plan, &timed->trial->buffers));
    return TILEPOOL_OK;
}

static tilepool_status time_stretch(contender *timed, double *seconds) {
    tp_device *device = timed->trial->device;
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
        timed->repeats = (int)fmin(1 + budget / (MOST_ROUNDS * count) / once, MOST_REPEATS);
    }
    int rounds = 0;
    for (double spent = 0; rounds < MOST_ROUNDS && (rounds % 2 == 0 || spent < budget); rounds++) {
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
    tp_trial *trial = copy->trial;
    const tp_storage *largest = trial->storage;
    for (tp_role role = 0; role < TP_ROLES; role++)
        if (trial->storage[role].bytes > largest->bytes)
            largest = &trial->storage[role];
    const size_t total = (size_t)((char *)copy->to - (char *)copy->from) + copy->bytes;
    for (size_t at = 0; at < total; at += largest->bytes)
        TP_TRY(trial->device->backend->copy(
            trial->device, (char *)copy->from + at, largest->device,
            total - at < largest->bytes ? total - at : largest->bytes, TP_WITHIN_DEVICE));
    return TILEPOOL_OK;
}

static tilepool_status time_plan(tp_trial *trial, const tilepool_plan *plan, double budget,
                                 double *seconds, double *copy_seconds) {
    contender contenders[2] = {{.trial = trial, .plan = plan, .repeats = 1},
                               {.trial = trial, .repeats = 1}};
    contender *copy = &contenders[1];
    tilepool_status status = TILEPOOL_OK;
    if (copy_seconds) {
        copy->bytes = (size_t)tp_trial_traffic(trial) / 2;
        const size_t half = (copy->bytes / 4096 + 1) * 4096;
        TP_TRY(tp_trial_check_memory(trial, 2 * half));
        TP_TRY(trial->device->backend->allocate(trial->device, 2 * half, &copy->from));
        copy->to = (char *)copy->from + half;
        status = touch(copy);
    }
    if (status == TILEPOOL_OK)
        status = race(contenders, copy_seconds ? 2 : 1, budget);
    *seconds = contenders[0].seconds[0];
    if (copy_seconds) {
        *copy_seconds = copy->seconds[0];
        trial->device->backend->release(trial->device, copy->from);
    }
    return status;
}

/* Run after run, a blend takes its result down to subnormal numbers or up to infinity, and those
 * may have other speeds. A blend of -1 has the same kernels, and swings between two results. */
static tilepool_status plan_steady_blend(const tp_trial *trial, tilepool_plan **plan) {
    const tp_job *chosen = &trial->plan->job;
    tilepool_problem problem = trial->job.problem;
    tilepool_ending ending = *trial->given.ending;
    tilepool_job job = trial->given;
    problem.block_shape = chosen->problem.block_shape;
    ending.blend = -1;
    job.problem = &problem;
    job.ending = &ending;
    job.pipeline = chosen->pipeline;
    return tilepool_plan_create(trial->context, &job, plan);
}

tilepool_status tp_trial_time(tp_trial *trial, double budget, double *seconds,
                              double *copy_seconds) {
    tilepool_plan *steady = NULL;
    if (trial->job.ending.blend)
        TP_TRY(plan_steady_blend(trial, &steady));
    const tilepool_status status =
        time_plan(trial, steady ? steady : trial->plan, budget, seconds, copy_seconds);
    tilepool_plan_destroy(steady);
    return status;
}
