/* Modular MAX's pool_shape_impl. */
#ifndef TILEPOOL_MODULAR_POOL_SHAPE_H
#define TILEPOOL_MODULAR_POOL_SHAPE_H

#include <tilepool/adapter.h>

/* One of MAX's rank-1 host buffers. */
typedef struct tilepool_modular_list {
    const int64_t *values;
    int64_t count;
} tilepool_modular_list;

static inline void tilepool_detail_modular_nhwc(tilepool_call *call, tilepool_tensor *tensor,
                                                const char *rank_name, tilepool_modular_list shape,
                                                uintptr_t address) {
    tilepool_detail_tensor(tensor, 4, TILEPOOL_CHANNELS_LAST, address);
    if (tilepool_detail_require(call, shape.count == 4, rank_name, shape.count, "4 (NHWC)"))
        for (int axis = 0; axis < 4; axis++)
            tensor->extent[axis] = shape.values[tilepool_detail_channels_last_position(axis, 4)];
}

static inline void tilepool_detail_modular_window(tilepool_call *call, tilepool_modular_list filter,
                                                  tilepool_modular_list strides,
                                                  tilepool_modular_list dilations,
                                                  tilepool_modular_list paddings, int ceil_mode) {
    if (!tilepool_detail_require(call, filter.count == 2, "the length of filter", filter.count,
                                 "2") ||
        !tilepool_detail_require(call, strides.count == 2, "the length of strides", strides.count,
                                 "2") ||
        !tilepool_detail_require(call, dilations.count == 2, "the length of dilations",
                                 dilations.count, "2") ||
        !tilepool_detail_require(call, paddings.count == 4, "the length of paddings",
                                 paddings.count, "4"))
        return;
    for (ptrdiff_t axis = 0; axis < 2; axis++)
        tilepool_detail_axis(call, (int)axis, filter.values[axis], strides.values[axis],
                             dilations.values[axis], paddings.values[2 * axis],
                             paddings.values[2 * axis + 1]);
    call->window.rounding = ceil_mode ? TILEPOOL_CEIL_KEEP : TILEPOOL_FLOOR;
}

/* Shapes are NHWC; filter, strides and dilations are (h, w); paddings are (h before, h after,
 * w before, w after). Refuses a wrong rank, a wrong list length and an empty output. */
static inline tilepool_status
tilepool_modular_pool_shape(tilepool_call *call, tilepool_modular_list input_shape,
                            tilepool_modular_list filter, tilepool_modular_list strides,
                            tilepool_modular_list dilations, tilepool_modular_list paddings,
                            int ceil_mode, int64_t output_shape[4]) {
    tilepool_detail_begin(call);
    tilepool_detail_modular_nhwc(call, &call->x, "the input's rank", input_shape, 0);
    tilepool_detail_modular_window(call, filter, strides, dilations, paddings, ceil_mode);
    const tilepool_status status = tilepool_detail_end(call);
    for (int axis = 0; axis < 4 && status == TILEPOOL_OK; axis++)
        output_shape[tilepool_detail_channels_last_position(axis, 4)] = call->output_extent[axis];
    return status;
}

#endif
