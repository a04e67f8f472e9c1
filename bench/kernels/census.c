/* The kernels that a layer has on a GPU over seeded random sizes and batches, each with the first
 * size that led to it, and the median time that the policy takes for a size. */
#include "bench/measure.h"
#include "src/policy/schedule.h"
#include "src/policy/sizes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZES = 20000, MAX_KERNELS = 1024, MAX_BATCH = 4096 };

/* From 1 to `most`, with each order of magnitude as likely as the next. */
static int64_t draw(double most) {
    return (int64_t)exp(drand48() * log(most + 1));
}

static void print_kernel(const tp_job *job, const tp_schedule *schedule, int launch) {
    const int64_t *extent = job->x.extent;
    printf("%-6s %-6s%s at batch %" PRId64 ", %" PRId64 "x%" PRId64 "x%" PRId64 ": %s\n",
           launch == schedule->main ? "main" : "other", schedule->launch[launch].key.pipeline,
           schedule->launch[launch].key.wide ? " wide" : "", extent[TP_N], extent[TP_D],
           extent[TP_H], extent[TP_W], schedule->pipeline);
}

static void take_census(const tp_job *layer, const tp_chip *chip) {
    static const double max_side[] = {0, 1 << 22, 1 << 13, 1 << 9};
    static tp_key seen[MAX_KERNELS];
    static double times[SIZES];
    int kernels = 0, main_kernels = 0, sizes = 0;
    srand48(1);
    for (int i = 0; i < SIZES; i++) {
        const double most = max_side[layer->spatial_rank];
        const int64_t side = draw(most);
        const int64_t image[3] = {i % 2 ? side : draw(most), i % 2 ? side : draw(most), side};
        tp_job job;
        tp_schedule schedule;
        if (!tp_job_resized(layer, draw(MAX_BATCH), image, &job))
            continue;
        const double start = microseconds();
        check(tp_schedule_job(&job, chip, TP_FITTED, &schedule));
        times[sizes++] = microseconds() - start;
        for (int launch = 0; launch < schedule.count && kernels < MAX_KERNELS; launch++) {
            int found = 0;
            while (found < kernels &&
                   !tp_keys_are_equal(&seen[found], &schedule.launch[launch].key))
                found++;
            if (found < kernels)
                continue;
            seen[kernels++] = schedule.launch[launch].key;
            main_kernels += launch == schedule.main;
            print_kernel(&job, &schedule, launch);
        }
    }
    printf("%d main kernels and %d others over %d sizes, each scheduled in %.1f us\n", main_kernels,
           kernels - main_kernels, sizes, median(times, sizes));
}

int main(int count, char **arguments) {
    if (count != 3)
        return fputs("usage: census CHIP 'PROBLEM LINE'\n", stderr), 2;
    tp_chip chip;
    tilepool_job *given;
    tp_job layer;
    check(tp_chip_find(arguments[1], &chip));
    check(tilepool_job_parse(arguments[2], &given));
    check(tp_job_resolve(given, &layer));
    take_census(&layer, &chip);
    tilepool_job_destroy(given);
    return 0;
}
