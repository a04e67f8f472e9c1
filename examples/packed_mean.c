/* The mean of each sequence in two packed batches, with one plan, on the CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <tilepool/tilepool.h>

enum { MAX_SEQUENCES = 8, MAX_TOKENS = 4096, CHANNELS = 2 };

static _Alignas(16) float x[MAX_TOKENS][CHANNELS] = {{1, 8}, {2, 4}, {6, 3}, {2, 8}, {7, 4}};
static _Alignas(16) float y[MAX_SEQUENCES][CHANNELS];

static tilepool_status pool_batch(const tilepool_plan *plan, tilepool_buffers buffers,
                                  const int32_t *offsets, int sequences, int tokens) {
    buffers.starts = offsets;
    buffers.ends = offsets + 1;
    buffers.count = sequences;
    buffers.length = tokens;
    const tilepool_status status = tilepool_run(plan, &buffers);
    for (int i = 0; i < sequences && status == TILEPOOL_OK; i++)
        printf("%g %g\n", y[i][0], y[i][1]);
    return status;
}

int main(void) {
    const tilepool_problem mean = {.size = sizeof mean, .op = TILEPOOL_AVG};
    const tilepool_window ranges = {.size = sizeof ranges,
                                    .kind = TILEPOOL_RANGES,
                                    .outputs = {MAX_SEQUENCES},
                                    .bounds_type = TILEPOOL_I32};
    const tilepool_tensor tokens = {.size = sizeof tokens,
                                    .rank = 3,
                                    .layout = TILEPOOL_CHANNELS_LAST,
                                    .extent = {1, CHANNELS, MAX_TOKENS}};
    const tilepool_job job = {
        .size = sizeof job, .problem = &mean, .window = &ranges, .x = &tokens};

    tilepool_context *context = NULL;
    tilepool_plan *plan = NULL;
    tilepool_plan_info info = {.size = sizeof info};
    int failed = tilepool_context_create(NULL, &context) ||
                 tilepool_plan_create(context, &job, &plan) || tilepool_plan_describe(plan, &info);

    const tilepool_buffers buffers = {.size = sizeof buffers,
                                      .x = x,
                                      .y = y,
                                      .workspace = failed ? NULL : malloc(info.workspace_bytes),
                                      .workspace_bytes = info.workspace_bytes};
    failed = failed || pool_batch(plan, buffers, (const int32_t[]){0, 3, 5}, 2, 5) ||
             pool_batch(plan, buffers, (const int32_t[]){0, 2}, 1, 2);
    if (failed)
        fprintf(stderr, "%s\n", tilepool_error());

    free(buffers.workspace);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    return failed;
}
