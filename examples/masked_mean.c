/* The mean of each sample's real tokens, with a ReLU, in one pass on the CPU. */
#include <math.h>
#include <stdio.h>
#include <tilepool/tilepool.h>

enum { SAMPLES = 2, TOKENS = 3, CHANNELS = 2 };

int main(void) {
    _Alignas(16) float x[SAMPLES][TOKENS][CHANNELS] = {{{1, -4}, {2, -5}, {6, 3}},
                                                       {{2, 8}, {7, 4}, {NAN, NAN}}};
    _Alignas(16) float y[SAMPLES][CHANNELS];
    const uint8_t mask[SAMPLES][TOKENS] = {{1, 1, 1}, {1, 1, 0}};

    const tilepool_problem mean = {.size = sizeof mean, .op = TILEPOOL_AVG};
    const tilepool_window all = {.size = sizeof all, .kind = TILEPOOL_GLOBAL};
    const tilepool_tensor tokens = {.size = sizeof tokens,
                                    .rank = 3,
                                    .layout = TILEPOOL_CHANNELS_LAST,
                                    .extent = {SAMPLES, CHANNELS, TOKENS}};
    const tilepool_tensor real = {.size = sizeof real, .rank = 3, .extent = {SAMPLES, 1, TOKENS}};
    const tilepool_ending relu = {.size = sizeof relu, .low = 0, .high = INFINITY};
    const tilepool_job job = {.size = sizeof job,
                              .problem = &mean,
                              .window = &all,
                              .x = &tokens,
                              .mask = &real,
                              .ending = &relu};
    const tilepool_buffers buffers = {.size = sizeof buffers, .x = x, .y = y, .mask = mask};

    tilepool_context *context = NULL;
    tilepool_plan *plan = NULL;
    const int failed = tilepool_context_create(NULL, &context) ||
                       tilepool_plan_create(context, &job, &plan) || tilepool_run(plan, &buffers);
    if (failed)
        fprintf(stderr, "%s\n", tilepool_error());
    else
        printf("%g %g\n%g %g\n", y[0][0], y[0][1], y[1][0], y[1][1]);

    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    return failed;
}
