/* With free extents, a launcher runs the library's policy, and finds each kernel by its key. */
#include "problems/digest.h"
#include "src/policy/sizes.h"

static tp_any_function *tp_find_kernel(const tp_key *key, int target) {
    const uint64_t digest = tp_digest(TP_KEY_BYTES(key), TP_KEY_SIZE);
    for (int i = 0; i < TP_KERNELS; i++)
        if (tp_kernels[i].key_digest == digest && tp_kernels[i].targets >> target & 1)
            return tp_kernels[i].function;
    return NULL;
}

/* Returns false if the header lacks one of the schedule's kernels. */
static bool tp_take_schedule(const tp_schedule *schedule, int target, tp_plan *plan) {
    if (schedule->count > TP_PLAN_LAUNCHES)
        return false;
    for (int i = 0; i < schedule->count; i++) {
        plan->launch[i] = schedule->launch[i];
        plan->kernel[i] = tp_find_kernel(&schedule->launch[i].key, target);
        if (!plan->kernel[i])
            return false;
    }
    plan->count = schedule->count;
    plan->sub_batch = schedule->sub_batch;
    plan->workspace_bytes = schedule->workspace_bytes;
    return true;
}

static int tp_lay_out(const int64_t *extent, int target, tp_job *job, tp_plan *plan) {
    tp_job layer;
    tp_describe_job(&layer);
    if (!tp_job_with_extents(&layer, extent, job))
        return TP_BAD_ARGUMENT;
    for (int i = 0; i < TP_FITS; i++) {
        tp_schedule schedule;
        if (tp_schedule_choice(job, &tp_targets[target], &tp_forced_choices[target], tp_fits[i],
                               &schedule) != TILEPOOL_OK)
            return TP_BAD_ARGUMENT;
        if (tp_take_schedule(&schedule, target, plan))
            return 0;
    }
    return TP_NO_KERNEL;
}
