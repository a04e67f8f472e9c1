/* Plans and runs an adapter's call on host memory. A real program would keep the plan. */
#ifndef RUN_CALL_H
#define RUN_CALL_H

#include <stdlib.h>
#include <tilepool/adapter.h>

/* `device` is "cpu" or "emu:CHIP". Returns the number of launches, or prints why not and gives 0.
 */
static inline int run_call(const char *device, tilepool_call *call) {
    const tilepool_options options = {.size = sizeof options, .device = device};
    tilepool_context *context = NULL;
    tilepool_plan *plan = NULL;
    tilepool_plan_info info = {.size = sizeof info};
    int failed = tilepool_context_create(&options, &context) ||
                 tilepool_plan_create(context, &call->job, &plan) ||
                 tilepool_plan_describe(plan, &info);
    if (!failed) {
        call->buffers.workspace_bytes = info.workspace_bytes;
        call->buffers.workspace = info.workspace_bytes ? malloc(info.workspace_bytes) : NULL;
        failed = tilepool_run(plan, &call->buffers) != TILEPOOL_OK;
        free(call->buffers.workspace);
    }
    if (failed)
        fprintf(stderr, "%s\n", tilepool_error());
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    return failed ? 0 : info.launches;
}

static inline int refused(const tilepool_call *call) {
    fprintf(stderr, "%s\n", call->error);
    return EXIT_FAILURE;
}

#endif
