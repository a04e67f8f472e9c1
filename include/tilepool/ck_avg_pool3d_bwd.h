/* Composable Kernel's DeviceAvgPool3dBwd_NDHWC_NDHWC. */
#ifndef TILEPOOL_CK_AVG_POOL3D_BWD_H
#define TILEPOOL_CK_AVG_POOL3D_BWD_H

#include <tilepool/adapter.h>

/* Its template parameters, in order. With block_size zero the library chooses the block shape. */
typedef struct tilepool_ck_instance {
    tilepool_type dout_type, din_type, compute_type;
    int32_t block_size;
    int32_t m_thread_cluster_size, k_thread_cluster_size;
    int32_t m_thread_slice_size, k_thread_slice_size;
    int32_t vector_size; /* must divide the M slice; the library picks its own load width */
} tilepool_ck_instance;

/* Lays the thread clusters over waves of 64 lanes, K first. The shape also runs on waves of 32. */
static inline void tilepool_detail_ck_block_shape(tilepool_call *call,
                                                  const tilepool_ck_instance *ck) {
    const int32_t cluster[2] = {ck->m_thread_cluster_size, ck->k_thread_cluster_size};
    const int32_t slice[2] = {ck->m_thread_slice_size, ck->k_thread_slice_size};
    tilepool_detail_require(call, ck->block_size % 64 == 0 && ck->block_size <= 1024, "block_size",
                            ck->block_size, "a multiple of 64, up to 1024");
    tilepool_detail_require(call, cluster[1] > 0 && (cluster[1] & (cluster[1] - 1)) == 0,
                            "k_thread_cluster_size", cluster[1], "a power of two");
    tilepool_detail_require(call, (int64_t)cluster[0] * cluster[1] == ck->block_size, "block_size",
                            ck->block_size, "the product of the thread cluster sizes");
    tilepool_detail_require(call, ck->vector_size > 0 && slice[0] % ck->vector_size == 0,
                            "vector_size", ck->vector_size, "a divisor of m_thread_slice_size");
    for (int axis = 0; axis < 2; axis++)
        tilepool_detail_require(call, slice[axis] > 0 && slice[axis] <= 1024, "a thread slice size",
                                slice[axis], "from 1 to 1024");
    if (call->error[0])
        return;
    const int32_t k_lanes = cluster[1] < 64 ? cluster[1] : 64;
    const int32_t lanes[2] = {64 / k_lanes, k_lanes};
    tilepool_block_shape *shape = &call->problem.block_shape;
    for (int axis = 0; axis < 2; axis++) {
        shape->waves[axis] = cluster[axis] / lanes[axis];
        shape->block_tile[axis] = cluster[axis] * slice[axis];
        shape->wave_tile[axis] = lanes[axis] * slice[axis];
        shape->thread_tile[axis] = slice[axis];
    }
}

/* After `instance` come the arguments of its Argument: tensor lists in the order N, C, D, H, W, and
 * window lists in the order D, H, W. All of din is written, so it need not be zeroed. */
static inline tilepool_status
tilepool_ck_avg_pool3d_bwd(tilepool_call *call, const tilepool_ck_instance *instance,
                           const void *p_dout, void *p_din, const int32_t dout_lengths[5],
                           const int32_t din_lengths[5], const int32_t dout_strides[5],
                           const int32_t din_strides[5], const int32_t window_lengths[3],
                           const int32_t window_strides[3], const int32_t window_dilations[3],
                           const int32_t input_left_pads[3], const int32_t input_right_pads[3]) {
    tilepool_detail_begin(call);
    call->problem.in_type = instance->din_type;
    call->problem.out_type = instance->dout_type;
    call->problem.compute_type = instance->compute_type;
    call->problem.op = TILEPOOL_AVG;
    call->problem.divisor = TILEPOOL_DIVISOR_WINDOW;
    if (instance->block_size)
        tilepool_detail_ck_block_shape(call, instance);
    tilepool_detail_tensor(&call->x, 5, TILEPOOL_STRIDED, (uintptr_t)p_din);
    tilepool_detail_tensor(&call->y, 5, TILEPOOL_STRIDED, (uintptr_t)p_dout);
    for (int axis = 0; axis < 5; axis++) {
        call->x.extent[axis] = din_lengths[axis];
        call->x.stride[axis] = din_strides[axis];
        call->y.extent[axis] = dout_lengths[axis];
        call->y.stride[axis] = dout_strides[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        tilepool_detail_axis(call, axis, window_lengths[axis], window_strides[axis],
                             window_dilations[axis], input_left_pads[axis], input_right_pads[axis]);
    call->job.direction = TILEPOOL_BACKWARD;
    call->job.y = &call->y;
    call->job.dx = &call->x;
    call->buffers.dy = p_dout;
    call->buffers.dx = p_din;
    return tilepool_detail_end(call);
}

#endif
