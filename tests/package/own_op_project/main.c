/* An own operation by a precompiled kernel, and by a launcher. Nothing is compiled at run time. */
#include <spread.h>
#include <spreads.h>
#include <stdio.h>

int main(void) {
    static const tilepool_kernel_table *const tables[] = {&spreads, NULL};
    const tilepool_options options = {
        .size = sizeof options, .kernels = TILEPOOL_KERNELS_PRECOMPILED, .tables = tables};
    tilepool_problem problem = {.size = sizeof problem, .op = TILEPOOL_OWN};
    problem.op_source = spreads_op_source;
    const tilepool_window window = {.size = sizeof window, .length = {2}};
    const tilepool_tensor shape = {.size = sizeof shape, .rank = 3, .extent = {1, 1, 4}};
    const tilepool_job job = {
        .size = sizeof job, .problem = &problem, .window = &window, .x = &shape};

    _Alignas(16) float x[4] = {1, 3, 2, 8}, planned[2], launched[2];
    const tilepool_buffers buffers = {.size = sizeof buffers, .x = x, .y = planned};
    tilepool_context *context;
    tilepool_plan *plan;
    if (tilepool_context_create(&options, &context) || tilepool_plan_create(context, &job, &plan) ||
        tilepool_run(plan, &buffers)) {
        puts(tilepool_error());
        return 1;
    }
    if (spread(x, launched, NULL, NULL, NULL) != 0)
        return 1;
    printf("%g %g %g %g\n", planned[0], planned[1], launched[0], launched[1]);
    return 0;
}
