#include "src/launcher/contents.h"

#include "problems/error.h"
#include "src/generator/generator.h"
#include "src/policy/sizes.h"

#include <math.h>
#include <stdlib.h>

/* A CPU's policy also weighs the batch and the shape of a plane, so random sizes follow the sweep.
 */
enum { RANDOM_SIZES = 20000, MAX_RANDOM_BATCH = 1 << 12, MAX_RANDOM_PLANE = 1 << 26 };

int tp_kernel_number(const tp_launcher_contents *contents, const tp_key *key, int target) {
    const tp_chip *chip = &contents->request->chip[target];
    int number = 0;
    /* GPUs share a kernel's text. Each CPU level compiles it for instructions of its own. */
    while (number < contents->kernels &&
           !(tp_keys_are_equal(&contents->kernel[number].key, key) &&
             (chip->vendor != TP_VENDOR_CPU || tp_chip_of_kernel(contents, number) == chip)))
        number++;
    return number;
}

static tilepool_status add_kernel(tp_launcher_contents *contents, const tp_launch *launch,
                                  int target) {
    const int number = tp_kernel_number(contents, &launch->key, target);
    if (number == TP_MAX_LAUNCHER_KERNELS)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "this launcher would hold over %d kernels; give --shape fewer ?, or "
                       "--target fewer chips",
                       TP_MAX_LAUNCHER_KERNELS);
    if (number == contents->kernels)
        contents->kernel[contents->kernels++] =
            (tp_launcher_kernel){launch->key, launch->args_bytes, 0};
    contents->kernel[number].targets |= UINT32_C(1) << target;
    return TILEPOOL_OK;
}

/* A size that a forced choice cannot run is passed over. The header returns an error for it. */
static tilepool_status add_job(tp_launcher_contents *contents, const tp_job *job, bool must_run) {
    const tp_launcher_request *request = contents->request;
    for (int target = 0; target < request->targets; target++) {
        for (int i = 0; i < contents->fits; i++) {
            tp_schedule schedule;
            const tilepool_status status = tp_schedule_choice(
                job, &request->chip[target], &request->choice[target], contents->fit[i], &schedule);
            if (status != TILEPOOL_OK && must_run)
                return status;
            if (status != TILEPOOL_OK)
                continue;
            for (int launch = 0; launch < schedule.count; launch++)
                TP_TRY(add_kernel(contents, &schedule.launch[launch], target));
            contents->pipelines |= schedule.consulted;
            contents->max_launches = (int)tp_max(contents->max_launches, schedule.count);
            contents->max_workspace_bytes =
                tp_max(contents->max_workspace_bytes, schedule.workspace_bytes);
        }
    }
    return TILEPOOL_OK;
}

/* Adds the job at these extents, of which only the free ones count. */
static tilepool_status add_size(tp_launcher_contents *contents, const int64_t wanted[TP_AXES]) {
    const tp_launcher_request *request = contents->request;
    int64_t extent[TP_AXES];
    memcpy(extent, request->job.x.extent, sizeof extent);
    for (int i = 0; i < request->free_count; i++)
        extent[request->free_axes[i]] = wanted[request->free_axes[i]];
    tp_job job;
    return tp_job_with_extents(&request->job, extent, &job) ? add_job(contents, &job, false)
                                                            : TILEPOOL_OK;
}

static tilepool_status add_swept_size(const tp_job *job, void *contents) {
    return add_size(contents, job->x.extent);
}

/* From 1 to `most`, with each order of magnitude as likely as the next. */
static int64_t draw(unsigned short seed[3], double most) {
    return (int64_t)pow(most + 1, erand48(seed));
}

static tilepool_status add_random_sizes(tp_launcher_contents *contents) {
    const tp_job *job = &contents->request->job;
    const double max_side = pow(MAX_RANDOM_PLANE, 1.0 / job->spatial_rank);
    unsigned short seed[3] = {0};
    for (int i = 0; i < RANDOM_SIZES; i++) {
        /* Now and then the batch is so large that a GPU needs 64-bit offsets. */
        const double max_batch = i % 16 ? MAX_RANDOM_BATCH : INT32_MAX;
        int64_t extent[TP_AXES] = {draw(seed, max_batch), job->x.extent[TP_C]};
        for (int axis = TP_D; axis < TP_AXES; axis++)
            extent[axis] = axis > TP_D && i % 2 ? extent[TP_D] : draw(seed, max_side);
        TP_TRY(add_size(contents, extent));
    }
    return TILEPOOL_OK;
}

tilepool_status tp_find_contents(const tp_launcher_request *request,
                                 tp_launcher_contents *contents) {
    *contents = (tp_launcher_contents){.request = request,
                                       .fit = {request->generic ? TP_FOR_ANY_JOB : TP_FITTED},
                                       .fits = 1,
                                       .pipelines = 1U << TP_PIPELINE_SPAN};
    if (request->free_count == 0)
        return add_job(contents, &request->job, true);
    /* No sweep is sure to meet all of a CPU's kernels, so those that serve any size stand by. */
    if (request->chip[0].vendor == TP_VENDOR_CPU && !request->generic)
        contents->fit[contents->fits++] = TP_FOR_ANY_SIZE;
    TP_TRY(tp_visit_sizes(&request->job, add_swept_size, contents));
    TP_TRY(add_random_sizes(contents));
    return contents->kernels ? TILEPOOL_OK : add_job(contents, &request->job, true);
}

tp_text tp_kernel_prefix(const tp_launcher_contents *contents, int number) {
    tp_text prefix = {0};
    tp_append(&prefix, "%s_%d_", contents->request->name, number);
    return prefix;
}

tp_text tp_kernel_entry(const tp_launcher_contents *contents, int number) {
    char name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(&contents->kernel[number].key, name);
    tp_text entry = tp_kernel_prefix(contents, number);
    tp_append(&entry, "%s", name);
    return entry;
}
