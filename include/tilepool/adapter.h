/* What the adapters for other libraries' calls share. Include an adapter, not this file.
 *
 * An adapter takes another library's arguments, in its order and with its conventions, and fills
 * in a tilepool_call. Plan call.job, lend call.buffers the plan's workspace, and run. */
#ifndef TILEPOOL_ADAPTER_H
#define TILEPOOL_ADAPTER_H

#include <stdio.h>
#include <string.h>
#include <tilepool/tilepool.h>

/* `job` points into the struct, so it must not be moved or copied until the plan is made. */
typedef struct tilepool_call {
    tilepool_job job;
    tilepool_buffers buffers;
    int64_t output_extent[5]; /* N, C, spatial */
    char error[256];          /* why the adapter did not return TILEPOOL_OK */
    tilepool_problem problem;
    tilepool_window window;
    tilepool_tensor x, y, indices;
} tilepool_call;

/* Names with `detail` are the adapters' own, and any release may change them. */

static inline void tilepool_detail_begin(tilepool_call *call) {
    memset(call, 0, sizeof *call);
    call->job.size = sizeof call->job;
    call->job.problem = &call->problem;
    call->job.window = &call->window;
    call->job.x = &call->x;
    call->buffers.size = sizeof call->buffers;
    call->problem.size = sizeof call->problem;
    call->window.size = sizeof call->window;
}

/* Unless `holds`, refuses the call. The first refusal is the one reported. Returns `holds`. */
static inline int tilepool_detail_require(tilepool_call *call, int holds, const char *name,
                                          int64_t value, const char *rule) {
    if (!holds && !call->error[0])
        snprintf(call->error, sizeof call->error, "%s is %lld, but must be %s", name,
                 (long long)value, rule);
    return holds;
}

/* Starts a tensor, with the alignment of its address. A null pointer counts as aligned. */
static inline void tilepool_detail_tensor(tilepool_tensor *tensor, int rank, tilepool_layout layout,
                                          uintptr_t address) {
    address |= 16;
    tensor->size = sizeof *tensor;
    tensor->rank = rank;
    tensor->layout = layout;
    tensor->alignment = (int32_t)(address & (~address + 1));
}

/* Where axis `axis` of N, C, spatial stands in a list in the order N, spatial, C. */
static inline int tilepool_detail_channels_last_position(int axis, int rank) {
    return axis == 0 ? 0 : axis == 1 ? rank - 1 : axis - 1;
}

/* Sets one spatial axis. The other libraries have no defaults, so a zero is a mistake. */
static inline void tilepool_detail_axis(tilepool_call *call, int axis, int64_t length,
                                        int64_t stride, int64_t dilation, int64_t before,
                                        int64_t after) {
    tilepool_detail_require(call, stride > 0, "a window stride", stride, "at least 1");
    tilepool_detail_require(call, dilation > 0, "a dilation", dilation, "at least 1");
    call->window.length[axis] = length;
    call->window.stride[axis] = stride;
    call->window.dilation[axis] = dilation;
    call->window.pad_before[axis] = before;
    call->window.pad_after[axis] = after;
}

/* Has the library check the job. */
static inline tilepool_status tilepool_detail_end(tilepool_call *call) {
    if (call->error[0])
        return TILEPOOL_INVALID;
    const tilepool_status status = tilepool_output_shape(&call->job, call->output_extent);
    if (status != TILEPOOL_OK)
        snprintf(call->error, sizeof call->error, "%s", tilepool_error());
    return status;
}

#endif
