/* Checks a tilepool_tensor, and answers questions about where a tensor's elements lie. */
#ifndef TP_TENSOR_H
#define TP_TENSOR_H

#include "problems/text.h"

enum { TP_DEFAULT_ALIGNMENT = 16 };

/* The axes are always N, C, D, H and W. A tensor with fewer spatial axes has leading ones of extent
 * 1 and stride 0. Strides count elements. */
typedef struct tp_tensor {
    int64_t extent[5];
    int64_t stride[5];
    int32_t alignment; /* in bytes; a power of two, and at least the element's size */
} tp_tensor;

/* Gives x, and the spatial rank that all other tensors share. */
tilepool_status tp_input_resolve(const tilepool_tensor *given, tilepool_type type, tp_tensor *x,
                                 int *spatial_rank);

/* `tensor` comes in as the default, whose extents `given` must have. `given` may be NULL. */
tilepool_status tp_tensor_resolve(const char *name, const tilepool_tensor *given,
                                  tilepool_type type, bool written, int spatial_rank,
                                  tp_tensor *tensor);

/* Gives the mask with x's extents. */
tilepool_status tp_mask_resolve(const tilepool_tensor *given, const tp_tensor *x, int spatial_rank,
                                tp_tensor *mask);

/* A resolved mask with the extents that it has in memory: 1 where it is shared. */
tp_tensor tp_mask_as_stored(const tp_tensor *mask);

tp_tensor tp_dense_tensor(const int64_t extent[5], int spatial_rank, tilepool_layout layout);

bool tp_tensor_is_dense(const tp_tensor *tensor, int spatial_rank, tilepool_layout layout);

/* Channels first or channels last. */
tilepool_layout tp_nearest_layout(const tp_tensor *tensor, int spatial_rank);

int64_t tp_tensor_elements(const tp_tensor *tensor);

/* Which of the five axes stands at `position` in a layout's axis order. */
int tp_axis_at(int position, int spatial_rank, tilepool_layout layout);

/* Five extents or strides, as the 2 + spatial_rank values of a layout's axis order. */
void tp_in_layout_order(const int64_t values[5], int spatial_rank, tilepool_layout layout,
                        int64_t *ordered);

/* The same as text, in the order N, C, spatial. */
tp_text tp_logical_text(const int64_t values[5], int spatial_rank);

#endif
