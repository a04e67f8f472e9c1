/* 2x2 max pooling of a 4x4 image on the CPU. */
#include <stdio.h>
#include <tilepool/tilepool.h>

int main(void) {
    _Alignas(16) float x[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, y[4];

    const tilepool_tensor image = {.size = sizeof image, .rank = 4, .extent = {1, 1, 4, 4}};
    const tilepool_window window = {.size = sizeof window, .length = {2, 2}};
    const tilepool_job job = {.size = sizeof job, .window = &window, .x = &image};
    const tilepool_buffers buffers = {.size = sizeof buffers, .x = x, .y = y};

    tilepool_context *context = NULL;
    tilepool_plan *plan = NULL;
    const int failed = tilepool_context_create(NULL, &context) ||
                       tilepool_plan_create(context, &job, &plan) || tilepool_run(plan, &buffers);
    if (failed)
        fprintf(stderr, "%s\n", tilepool_error());
    else
        printf("%g %g\n%g %g\n", y[0], y[1], y[2], y[3]);

    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    return failed;
}
