/* Tunes one job, or each of a problem list, and writes a tuning file. */
#include "problems/block_shape.h"
#include "problems/error.h"
#include "problems/tensor.h"
#include "src/command/command.h"
#include "src/command/output.h"
#include "src/harness/search.h"
#include "src/plan/context.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef struct findings {
    tp_finding *each;
    size_t count;
    const tp_device *device;
} findings;

/* A line that was tuned on another chip is tuned again. */
static tilepool_status add_job(const tp_job *job, const char *chip, void *user) {
    (void)chip;
    findings *all = user;
    if (!tp_tensor_elements(&job->x))
        return tp_fail(TILEPOOL_INVALID, "--shape has no elements to time");
    tp_finding *more = reallocarray(all->each, all->count + 1, sizeof *more);
    if (!more)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    all->each = more;
    all->each[all->count++].job = *job;
    return TILEPOOL_OK;
}

/* The output is checked first, because tuning takes minutes. */
static tilepool_status check_output(const tp_request *request, const char *path) {
    struct stat existing;
    if (stat(path, &existing) == 0 && S_ISDIR(existing.st_mode))
        return tp_fail(TILEPOOL_INVALID, "-o '%s' is not a file; without -o the lines are printed",
                       path);
    TP_TRY(tp_output_spares("-o", path, "--op-file", request->option[TP_OPTION_OP_FILE]));
    return tp_outputs_check(path, NULL);
}

static void show_candidate(const tp_finding *candidate, bool leads) {
    const tilepool_block_shape *shape = &candidate->job.problem.block_shape;
    fprintf(stderr, "  %c %9.4f ms  %s %s\n", leads ? '*' : ' ', candidate->seconds * 1e3,
            candidate->job.pipeline,
            tp_block_shape_given(shape) ? tp_block_shape_text(shape).chars : "");
}

static void print_findings(FILE *out, const void *content) {
    const findings *all = content;
    const tp_device *device = all->device;
    fprintf(out, "# Tuned by tilepool %s on %s (%s).\n", tilepool_version(), device->name,
            device->description);
    for (const tp_finding *found = all->each; found < all->each + all->count; found++) {
        char line[TILEPOOL_LINE_CAPACITY];
        tp_job_line(&found->job, line);
        fprintf(out, "%s: %s  # %.4g ms\n", device->chip.name, line, found->seconds * 1e3);
    }
}

static tilepool_status tune(tp_request *request, findings *all) {
    const char *path = request->option[TP_OPTION_OUTPUT];
    TP_TRY(tp_request_jobs(request, add_job, all));
    if (path)
        TP_TRY(check_output(request, path));
    TP_TRY(tp_request_open(request));
    if (request->context->allowed != TILEPOOL_KERNELS_COMPILE)
        return tp_fail(TILEPOOL_INVALID, "tuning compiles its candidates, which --no-compile and "
                                         "TILEPOOL_NO_COMPILE forbid");
    all->device = &request->context->device;
    if (all->device->chip.emulated)
        tp_warn("times in the emulator say nothing of the GPU");
    for (size_t i = 0; i < all->count; i++) {
        char line[TILEPOOL_LINE_CAPACITY];
        tp_finding *found = &all->each[i];
        tp_request_check_choice(request, &all->device->chip, &found->job);
        tp_job_line(&found->job, line);
        fprintf(stderr, "[%zu/%zu] %s\n", i + 1, all->count, line);
        TP_TRY(tp_search(request->context, &found->job, show_candidate, found));
        fprintf(stderr, "  verified %s\n", found->job.pipeline);
    }
    if (path)
        return tp_outputs_write(1, &(tp_output){path, print_findings, all});
    print_findings(stdout, all);
    return TILEPOOL_OK;
}

tilepool_status tp_verb_tune(tp_request *request) {
    findings all = {0};
    const tilepool_status status = tune(request, &all);
    free(all.each);
    return status;
}
