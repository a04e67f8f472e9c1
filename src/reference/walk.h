/* Visits a tensor's elements: for (tp_walk w = tp_walk_start(...); w.left; tp_walk_next(&w)). */
#ifndef TP_WALK_H
#define TP_WALK_H

#include "problems/tensor.h"

typedef struct tp_walk {
    const tp_tensor *tensor;
    int rank, axis[5]; /* slowest first */
    int64_t at[5];     /* n, c, d, h, w */
    int64_t offset;    /* in elements */
    int64_t left;      /* counting this element */
} tp_walk;

static inline int64_t tp_offset(const tp_tensor *tensor, const int64_t at[5]) {
    int64_t offset = 0;
    for (int a = 0; a < 5; a++)
        offset += at[a] * tensor->stride[a];
    return offset;
}

/* Goes in a layout's axis order, from element number `first` on. */
static inline tp_walk tp_walk_start(const tp_tensor *tensor, int spatial_rank,
                                    tilepool_layout order, int64_t first) {
    tp_walk walk = {tensor, 2 + spatial_rank, .left = tp_tensor_elements(tensor) - first};
    for (int i = walk.rank - 1; i >= 0; i--) {
        const int a = walk.axis[i] = tp_axis_at(i, spatial_rank, order);
        if (first) {
            walk.at[a] = first % tensor->extent[a];
            first /= tensor->extent[a];
        }
    }
    walk.offset = tp_offset(tensor, walk.at);
    return walk;
}

static inline void tp_walk_next(tp_walk *walk) {
    walk->left--;
    for (int i = walk->rank - 1; i >= 0; i--) {
        const int a = walk->axis[i];
        walk->offset += walk->tensor->stride[a];
        if (++walk->at[a] < walk->tensor->extent[a])
            return;
        walk->offset -= walk->at[a] * walk->tensor->stride[a];
        walk->at[a] = 0;
    }
}

#endif
