/* How long a plan takes, by where its kernel comes from. The argument is a device (default cpu). */
#include "bench/measure.h"
#include "src/system/file.h"
#include <stdio.h>
#include <stdlib.h>
#include <tilepool/tilepool.h>

enum { ROUNDS = 101 };

/* Each round has a new context, and times its plan number `nth`. */
static void measure(const tilepool_options *options, const char *line, int rounds, int nth) {
    double times[ROUNDS];
    tilepool_plan_info info = {.size = sizeof info};
    tilepool_job *job;
    check(tilepool_job_parse(line, &job));
    for (int round = 0; round < rounds; round++) {
        tilepool_context *context;
        check(tilepool_context_create(options, &context));
        for (int i = 1; i <= nth; i++) {
            tilepool_plan *plan;
            const double start = microseconds();
            check(tilepool_plan_create(context, job, &plan));
            times[round] = microseconds() - start;
            check(tilepool_plan_describe(plan, &info));
            if (i == nth && round == rounds - 1)
                printf("%-12s", info.origin);
            tilepool_plan_destroy(plan);
        }
        tilepool_context_destroy(context);
    }
    tilepool_job_destroy(job);
    printf("%10.1f us, the median of %d\n", median(times, rounds), rounds);
}

int main(int argc, char **argv) {
    static const char listed[] = "--window 3 --stride 2 --pad 1 --shape 16x64x112x112";
    static const char unlisted[] = "--op min --window 3 --stride 2 --pad 1 --shape 16x64x112x112";
    char cache[TP_FOLDER_CAPACITY];
    check(tp_temp_dir_make(cache));
    tilepool_options options = {
        .size = sizeof options, .device = argc > 1 ? argv[1] : NULL, .cache_dir = cache};
    measure(&options, unlisted, 1, 1);
    measure(&options, unlisted, ROUNDS, 1);
    measure(&options, listed, ROUNDS, 1);
    measure(&options, listed, ROUNDS, 2);
    tp_temp_dir_remove(cache);
    options.kernels = TILEPOOL_KERNELS_GENERIC;
    options.cache_dir = "off";
    measure(&options, unlisted, ROUNDS, 1);
    return 0;
}
