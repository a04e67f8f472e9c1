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

/* Checks x, and finds the number of spatial axes, which all other tensors share. */
tilepool_status tp_input_resolve(const tilepool_tensor *given, tilepool_type type, tp_tensor *x,
                                 int *spatial_rank);

/* Checks any other tensor. `tensor` comes in as the default, and `given` must have its extents or
 * be NULL. */
tilepool_status tp_tensor_resolve(const char *name, const tilepool_tensor *given,
                                  tilepool_type type, bool written, int spatial_rank,
                                  tp_tensor *tensor);

/* Checks the mask, and broadcasts it to x's extents. */
tilepool_status tp_mask_resolve(const tilepool_tensor *given, const tp_tensor *x, int spatial_rank,
                                tp_tensor *mask);

/* Undoes that broadcast, so that the mask has the extents that it has in memory. */
tp_tensor tp_mask_as_stored(const tp_tensor *mask);

tp_tensor tp_dense_tensor(const int64_t extent[5], int spatial_rank, tilepool_layout layout);

bool tp_tensor_is_dense(const tp_tensor *tensor, int spatial_rank, tilepool_layout layout);

/* Returns whichever of channels first and channels last is closer to the tensor's strides. */
tilepool_layout tp_nearest_layout(const tp_tensor *tensor, int spatial_rank);

int64_t tp_tensor_elements(const tp_tensor *tensor);

/* Returns which of the five axes stands at `position` in a layout's axis order. */
int tp_axis_at(int position, int spatial_rank, tilepool_layout layout);

/* Turns five extents or strides into the 2 + spatial_rank values of a layout's axis order. */
void tp_in_layout_order(const int64_t values[5], int spatial_rank, tilepool_layout layout,
                        int64_t *ordered);

/* Formats five extents or strides in the order N, C, spatial. */
tp_text tp_logical_text(const int64_t values[5], int spatial_rank);

#endif
