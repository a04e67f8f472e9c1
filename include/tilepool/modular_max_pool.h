/* Modular MAX's max_pool_gpu. */
#ifndef TILEPOOL_MODULAR_MAX_POOL_H
#define TILEPOOL_MODULAR_MAX_POOL_H

#include <tilepool/modular_pool_shape.h>

/* A dense NHWC tensor on the device. */
typedef struct tilepool_modular_tensor {
    void *data;
    tilepool_type type;
    tilepool_modular_list shape;
} tilepool_modular_tensor;

/* `stream` stands for MAX's DeviceContext. The lists are those of tilepool_modular_pool_shape, and
 * the output must have the shape that it gives. */
static inline tilepool_status
tilepool_modular_max_pool_gpu(tilepool_call *call, void *stream, tilepool_modular_tensor input,
                              tilepool_modular_list filter, tilepool_modular_list strides,
                              tilepool_modular_list dilations, tilepool_modular_list paddings,
                              tilepool_modular_tensor output, int ceil_mode) {
    tilepool_detail_begin(call);
    call->problem.in_type = input.type;
    call->problem.out_type = output.type;
    tilepool_detail_modular_nhwc(call, &call->x, "the input's rank", input.shape,
                                 (uintptr_t)input.data);
    tilepool_detail_modular_nhwc(call, &call->y, "the output's rank", output.shape,
                                 (uintptr_t)output.data);
    tilepool_detail_modular_window(call, filter, strides, dilations, paddings, ceil_mode);
    call->job.y = &call->y;
    call->buffers.x = input.data;
    call->buffers.y = output.data;
    call->buffers.stream = stream;
    return tilepool_detail_end(call);
}

#endif
