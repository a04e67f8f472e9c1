/* ck_tile's PoolProblem and PoolHostArgs. */
#ifndef TILEPOOL_CK_TILE_H
#define TILEPOOL_CK_TILE_H

#include <tilepool/adapter.h>

static inline void tilepool_detail_ck_tile_tensor(tilepool_tensor *tensor, int rank,
                                                  uintptr_t address, const int32_t *shape,
                                                  const int32_t *strides) {
    tilepool_detail_tensor(tensor, rank, TILEPOOL_STRIDED, address);
    for (int axis = 0; axis < rank; axis++) {
        tensor->extent[axis] = shape[tilepool_detail_channels_last_position(axis, rank)];
        tensor->stride[axis] = strides[tilepool_detail_channels_last_position(axis, rank)];
    }
}

/* `problem` holds PoolProblem's eight parameters, and `window_rank` is 2 or 3. The rest are the
 * arguments of PoolHostArgs: shapes and strides in the order N, (D,) H, W, C, and window lists in
 * the order (D,) H, W. Indices are element offsets in the input, and have the output's strides. */
static inline tilepool_status tilepool_ck_tile_pool(
    tilepool_call *call, const tilepool_problem *problem, int window_rank, const void *input_ptr,
    void *output_ptr, void *output_index_ptr, const int32_t *input_shape,
    const int32_t *output_shape, const int32_t *input_strides, const int32_t *output_strides,
    const int32_t *window_lengths, const int32_t *window_strides, const int32_t *window_dilations,
    const int32_t *input_left_pads, const int32_t *input_right_pads) {
    tilepool_detail_begin(call);
    if (!tilepool_detail_require(call, window_rank == 2 || window_rank == 3, "window_rank",
                                 window_rank, "2 or 3"))
        return TILEPOOL_INVALID;
    if (problem)
        call->problem = *problem;
    if (call->problem.output_index) {
        call->problem.index_mode = TILEPOOL_INDEX_OFFSET;
        tilepool_detail_ck_tile_tensor(&call->indices, window_rank + 2, (uintptr_t)output_index_ptr,
                                       output_shape, output_strides);
        call->job.indices = &call->indices;
        call->buffers.indices = output_index_ptr;
    }
    tilepool_detail_ck_tile_tensor(&call->x, window_rank + 2, (uintptr_t)input_ptr, input_shape,
                                   input_strides);
    tilepool_detail_ck_tile_tensor(&call->y, window_rank + 2, (uintptr_t)output_ptr, output_shape,
                                   output_strides);
    for (int axis = 0; axis < window_rank; axis++)
        tilepool_detail_axis(call, axis, window_lengths[axis], window_strides[axis],
                             window_dilations[axis], input_left_pads[axis], input_right_pads[axis]);
    call->job.y = &call->y;
    call->buffers.x = input_ptr;
    call->buffers.y = output_ptr;
    return tilepool_detail_end(call);
}

#endif
