/* A program that brings its own kernels, and never compiles. It is C and HIP C++ at once. */
#include <my_kernels.h>
#include <stdio.h>
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

int main(void) {
    static const tilepool_kernel_table *const tables[] = {&my_kernels, NULL};
    static tilepool_options options;
    options.size = sizeof options;
    options.kernels = TILEPOOL_KERNELS_PRECOMPILED;
    options.tables = tables;

    __attribute__((aligned(16))) float x[4] = {1, 2, 3, 4}, y[2];
    static tilepool_buffers buffers;
    buffers.size = sizeof buffers;
    buffers.x = x;
    buffers.y = y;

    tilepool_job *job;
    tilepool_context *context;
    tilepool_plan *plan;
    if (tilepool_job_parse("--op sumsq --window 2 --shape 1x1x4", &job) ||
        tilepool_context_create(&options, &context) || tilepool_plan_create(context, job, &plan) ||
        tilepool_run(plan, &buffers)) {
        puts(tilepool_error());
        return 1;
    }
    return y[0] != 5 || y[1] != 25;
}
