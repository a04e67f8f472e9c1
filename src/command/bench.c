/* Times a job on seeded data, beside a copy. */
#include "problems/error.h"
#include "problems/tensor.h"
#include "src/command/bounds_files.h"
#include "src/command/command.h"
#include "src/harness/harness.h"
#include "src/plan/plan.h"

#include <inttypes.h>
#include <stdio.h>

static const double TIMING_SECONDS = 0.5;
static const int64_t MAX_VERIFIED_TAPS = 200000000; /* a few seconds of the reference */

static tilepool_status verify(const tp_harness *harness) {
    tp_coverage coverage = {.max_taps = MAX_VERIFIED_TAPS};
    TP_TRY(tp_harness_verify(harness, &coverage));
    if (coverage.checked == coverage.elements)
        printf("verified  all %" PRId64 " elements equal the reference\n", coverage.elements);
    else
        printf("verified  %" PRId64 " of %" PRId64
               " elements, evenly spread, equal the reference\n",
               coverage.checked, coverage.elements);
    return TILEPOOL_OK;
}

/* The bounds that are timed are tame, so this first tries empty ranges, stray boxes and the like.
 */
static tilepool_status verify_awkward_bounds(tp_harness *harness) {
    tp_coverage coverage = {.max_taps = MAX_VERIFIED_TAPS / 4};
    tp_harness_fill(harness, TP_DATA_TIES, 1);
    TP_TRY(tp_harness_run(harness));
    return tp_harness_verify(harness, &coverage);
}

/* Quotes the word so that a shell reads it as one. */
static void print_quoted(const char *word) {
    putchar('\'');
    for (; *word; word++)
        printf("%c%s", *word, *word == '\'' ? "\\''" : "");
    putchar('\'');
}

static tilepool_status bench(const tp_request *request, tp_harness *harness) {
    const tp_device *device = harness->device;
    tilepool_plan_info info = {.size = sizeof info};
    TP_TRY(tilepool_plan_describe(harness->plan, &info));
    printf("problem   %s\n", info.line);
    printf("device    %s (%s)\n", device->name, device->description);
    printf("pipeline  %s (%s, %d launch%s)\n", info.pipeline, info.origin, info.launches,
           info.launches == 1 ? "" : "es");
    fflush(stdout);

    if (request->option[TP_OPTION_VERIFY] && tp_max_count(&harness->job.window) &&
        !harness->keeps_bounds)
        TP_TRY(verify_awkward_bounds(harness));
    tp_harness_fill(harness, TP_DATA_SMOOTH, 1);
    TP_TRY(tp_harness_run(harness));
    if (request->option[TP_OPTION_VERIFY])
        TP_TRY(verify(harness));

    double seconds = 0, copy_seconds = 0;
    TP_TRY(tp_harness_time(harness, TIMING_SECONDS, &seconds, &copy_seconds));
    const double gigabytes = (double)tp_harness_traffic(harness) / 1e9;
    printf("time      %.4g ms%s\n", seconds * 1e3,
           device->chip.emulated ? " in the emulator, which says nothing of the GPU" : "");
    printf("speed     %.4g GB/s, %.2f of a copy's %.4g GB/s\n", gigabytes / seconds,
           copy_seconds / seconds, gigabytes / copy_seconds);
    /* A CPU's own choice of pipeline may not suit a GPU. */
    const bool as_hip = device->chip.vendor == TP_VENDOR_CPU && !harness->plan->job.pipeline[0];
    printf("kernel    tilepool gen --target %s %s", as_hip ? "gfx942" : device->chip.name,
           info.line);
    if (request->op_text) {
        fputs(" --op-file ", stdout);
        print_quoted(request->option[TP_OPTION_OP_FILE]);
    }
    putchar('\n');
    return TILEPOOL_OK;
}

static tilepool_status open_and_bench(tp_request *request, tp_bounds_files *bounds) {
    tp_described_job described;
    tp_flags flags = tp_request_flags(request);
    TP_TRY(tp_bounds_files_read(bounds, request, &flags));
    TP_TRY(tp_describe_and_warn(&flags, &described));
    TP_TRY(tp_bounds_files_check(bounds, &described.resolved));
    if (bounds->path && !bounds->count)
        return tp_fail(TILEPOOL_INVALID, "%s has no %s to time", bounds->path,
                       bounds->boxes ? "boxes" : "ranges");
    if (!tp_tensor_elements(&described.resolved.x))
        return tp_fail(TILEPOOL_INVALID, "--shape '%s' has no elements to time",
                       request->flags.value[TP_FLAG_SHAPE]);
    TP_TRY(tp_request_open(request));
    tp_harness harness;
    tilepool_status status = tp_harness_open(&harness, request->context, &described.job, 0);
    if (status == TILEPOOL_OK) {
        tp_bounds_files_give(bounds, &harness);
        status = bench(request, &harness);
    }
    tp_harness_close(&harness);
    return status;
}

tilepool_status tp_verb_bench(tp_request *request) {
    tp_bounds_files bounds = {0};
    const tilepool_status status = open_and_bench(request, &bounds);
    tp_bounds_files_free(&bounds);
    return status;
}
