/* MaxPool2dOp of tt-mlir's TTNN dialect. */
#ifndef TILEPOOL_TTNN_H
#define TILEPOOL_TTNN_H

#include <tilepool/adapter.h>

/* A row-major tensor, flattened to (1, 1, N*H*W, C). */
typedef struct tilepool_ttnn_tensor {
    void *data;
    tilepool_type type;
    int64_t shape[4];
} tilepool_ttnn_tensor;

/* kernel_size, stride and dilation are (h, w). padding is (h, w) or (top, left, bottom, right), as
 * padding_count is 2 or 4. Fills in the shape and type of `result`. If its data is not allocated
 * yet, set call->buffers.y before running. */
static inline tilepool_status
tilepool_ttnn_max_pool2d(tilepool_call *call, tilepool_ttnn_tensor input, int32_t batch_size,
                         int32_t input_height, int32_t input_width, int32_t channels,
                         const int32_t kernel_size[2], const int32_t stride[2],
                         const int32_t *padding, int padding_count, const int32_t dilation[2],
                         int ceil_mode, tilepool_ttnn_tensor *result) {
    tilepool_detail_begin(call);
    if (!tilepool_detail_require(call, padding_count == 2 || padding_count == 4,
                                 "the length of padding", padding_count, "2 or 4"))
        return TILEPOOL_INVALID;
    call->problem.in_type = input.type;
    tilepool_detail_tensor(&call->x, 4, TILEPOOL_CHANNELS_LAST, (uintptr_t)input.data);
    call->x.extent[0] = batch_size;
    call->x.extent[1] = channels;
    call->x.extent[2] = input_height;
    call->x.extent[3] = input_width;
    for (int axis = 0; axis < 2; axis++) {
        tilepool_detail_require(call, input.shape[axis] == 1, "a leading extent of the input",
                                input.shape[axis], "1");
        tilepool_detail_axis(call, axis, kernel_size[axis], stride[axis], dilation[axis],
                             padding[axis], padding[padding_count - 2 + axis]);
    }
    /* Unsigned, because the library has yet to refuse sizes that overflow. */
    const uint64_t rows = (uint64_t)batch_size * (uint64_t)input_height * (uint64_t)input_width;
    tilepool_detail_require(call, (uint64_t)input.shape[2] == rows, "input.shape[2]",
                            input.shape[2], "batch_size * input_height * input_width");
    tilepool_detail_require(call, input.shape[3] == channels, "input.shape[3]", input.shape[3],
                            "channels");
    call->window.rounding = ceil_mode ? TILEPOOL_CEIL : TILEPOOL_FLOOR;
    const tilepool_status status = tilepool_detail_end(call);
    if (status != TILEPOOL_OK)
        return status;

    tilepool_detail_tensor(&call->y, 4, TILEPOOL_CHANNELS_LAST, (uintptr_t)result->data);
    memcpy(call->y.extent, call->output_extent, sizeof call->y.extent);
    call->job.y = &call->y;
    call->buffers.x = input.data;
    call->buffers.y = result->data;
    result->type = input.type;
    result->shape[0] = result->shape[1] = 1;
    result->shape[2] = batch_size * call->output_extent[2] * call->output_extent[3];
    result->shape[3] = channels;
    return TILEPOOL_OK;
}

#endif
