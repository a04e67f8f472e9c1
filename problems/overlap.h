/* Finds out whether two elements share memory, within one tensor or between two. */
#ifndef TP_OVERLAP_H
#define TP_OVERLAP_H

#include "problems/tensor.h"

typedef enum tp_overlap_verdict { TP_DISJOINT, TP_OVERLAPS, TP_OVERLAP_UNKNOWN } tp_overlap_verdict;

/* The strides must not be 0. This is a knapsack problem, so it may give up on long axes that
 * interleave. Axes that nest, as those of any slice or permutation of a dense tensor do, take one
 * step each. */
tp_overlap_verdict tp_self_overlap(const tp_tensor *tensor);

/* A tensor in memory, of which only the first `batch` samples count. It has at least one element.
 */
typedef struct tp_placed {
    const tp_tensor *tensor;
    const void *origin;
    int element_size;
    int64_t batch;
} tp_placed;

/* Finds out whether any byte belongs to both tensors. It may give up as tp_self_overlap does, but
 * tells slices of one buffer apart in a few steps. */
tp_overlap_verdict tp_mutual_overlap(tp_placed one, tp_placed other);

#endif
