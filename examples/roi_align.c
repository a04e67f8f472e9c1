/* RoI align of one box to 2x2 bins, on the CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <tilepool/tilepool.h>

enum { MAX_BOXES = 1000 };

static _Alignas(16) const
    float x[4][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}, {12, 13, 14, 15}};
static _Alignas(16) float y[MAX_BOXES][2][2];

int main(void) {
    const tilepool_tensor features = {.size = sizeof features, .rank = 4, .extent = {1, 1, 4, 4}};
    const tilepool_problem mean = {.size = sizeof mean, .op = TILEPOOL_AVG};
    const tilepool_window grid = {.size = sizeof grid,
                                  .kind = TILEPOOL_ROI_ALIGN,
                                  .outputs = {2, 2},
                                  .max_boxes = MAX_BOXES,
                                  .spatial_scale = 0.25,
                                  .sampling_ratio = 2};
    const tilepool_job job = {
        .size = sizeof job, .problem = &mean, .window = &grid, .x = &features};

    tilepool_context *context = NULL;
    tilepool_plan *plan = NULL;
    tilepool_plan_info info = {.size = sizeof info};
    int failed = tilepool_context_create(NULL, &context) ||
                 tilepool_plan_create(context, &job, &plan) || tilepool_plan_describe(plan, &info);

    const float boxes[][5] = {{0, 0, 0, 8, 8}}; /* image, left, top, right, bottom */
    const tilepool_buffers buffers = {.size = sizeof buffers,
                                      .x = x,
                                      .y = y,
                                      .boxes = boxes,
                                      .count = 1,
                                      .workspace = failed ? NULL : malloc(info.workspace_bytes),
                                      .workspace_bytes = info.workspace_bytes};
    failed = failed || tilepool_run(plan, &buffers);
    if (failed)
        fprintf(stderr, "%s\n", tilepool_error());
    else
        printf("%g %g\n%g %g\n", y[0][0][0], y[0][0][1], y[0][1][0], y[0][1][1]);

    free(buffers.workspace);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    return failed;
}
