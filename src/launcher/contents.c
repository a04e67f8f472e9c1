#include "src/launcher/contents.h"

#include "problems/error.h"
#include "src/generator/generator.h"
#include "src/policy/sizes.h"

#include <math.h>
#include <stdlib.h>

/* The sweep of sizes.c has few oblong images and small batches, so random sizes follow it. */
enum { RANDOM_SIZES = 30000, MAX_USUAL_BATCH = 1 << 12, MAX_USUAL_PLANE = 1 << 26 };

/* A CPU's policy may fit dozens of kernels to one layer, and each takes a second to compile. */
enum { MAX_FITTED_KERNELS = 24 };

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
                                  int target, bool is_needed) {
    const int number = tp_kernel_number(contents, &launch->key, target);
    if (!is_needed && number == contents->kernels && number >= TP_MAX_LAUNCHER_KERNELS / 2)
        return TILEPOOL_OK;
    if (number == TP_MAX_LAUNCHER_KERNELS)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "this launcher would hold over %d kernels; give --shape fewer ?, or "
                       "--target fewer chips",
                       TP_MAX_LAUNCHER_KERNELS);
    tp_launcher_kernel *kernel = &contents->kernel[number];
    if (number == contents->kernels) {
        *kernel = (tp_launcher_kernel){.key = launch->key, .args_bytes = launch->args_bytes};
        contents->kernels++;
    }
    kernel->targets |= UINT32_C(1) << target;
    kernel->is_needed |= is_needed;
    kernel->uses++;
    return TILEPOOL_OK;
}

/* Drops a target's least used kernels, as far as other kernels can take their sizes. */
static void drop_rare_kernels(tp_launcher_contents *contents, int target) {
    for (;;) {
        tp_launcher_kernel *const end = contents->kernel + contents->kernels, *rarest = NULL;
        int count = 0;
        for (tp_launcher_kernel *kernel = contents->kernel; kernel < end; kernel++) {
            if (kernel->is_needed || !(kernel->targets >> target & 1))
                continue;
            count++;
            rarest = !rarest || kernel->uses < rarest->uses ? kernel : rarest;
        }
        if (count <= MAX_FITTED_KERNELS)
            return;
        memmove(rarest, rarest + 1, (size_t)(end - rarest - 1) * sizeof *rarest);
        contents->kernels--;
    }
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
                TP_TRY(add_kernel(contents, &schedule.launch[launch], target,
                                  i == contents->fits - 1));
            contents->runnable_sizes++;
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

/* Images are by turns square, oblong, and of any proportions up to the largest size. */
static tilepool_status add_random_sizes(tp_launcher_contents *contents) {
    const tp_job *job = &contents->request->job;
    const double max_side = pow(MAX_USUAL_PLANE, 1.0 / job->spatial_rank);
    unsigned short seed[3] = {0};
    for (int i = 0; i < RANDOM_SIZES; i++) {
        /* Now and then the batch is so large that a GPU needs 64-bit offsets. */
        const double max_batch = i % 16 ? MAX_USUAL_BATCH : INT32_MAX;
        int64_t extent[TP_AXES] = {draw(seed, max_batch), job->x.extent[TP_C]};
        double max_rest = (double)TP_MAX_RESIZED_SAMPLE / (double)tp_max(job->x.extent[TP_C], 1);
        int64_t side = draw(seed, max_side);
        for (int k = 0; k < job->spatial_rank; k++) {
            if (i % 3)
                side = draw(seed, i % 3 == 1 ? max_side : max_rest);
            max_rest /= (double)side;
            extent[TP_W - (k + i / 3) % job->spatial_rank] = side;
        }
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
    /* The header may lack a kernel that a CPU fits to a size, so those for any size stand by. */
    if (request->chip[0].vendor == TP_VENDOR_CPU && !request->generic)
        contents->fit[contents->fits++] = TP_FOR_ANY_SIZE;
    TP_TRY(tp_visit_sizes(&request->job, add_swept_size, contents));
    TP_TRY(add_random_sizes(contents));
    for (int target = 0; target < request->targets; target++)
        drop_rare_kernels(contents, target);
    if (contents->runnable_sizes)
        return TILEPOOL_OK;
    TP_TRY(add_job(contents, &request->job, true)); /* This says why a forced choice fails. */
    return tp_fail(TILEPOOL_UNSUPPORTED,
                   "with a ? in --shape, a sample may have at most 2^33 elements");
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
