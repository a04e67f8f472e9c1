/* Whether two elements, of one tensor or of two, share memory. */
#ifndef TP_OVERLAP_H
#define TP_OVERLAP_H

#include "problems/tensor.h"

typedef enum tp_overlap_verdict { TP_DISJOINT, TP_OVERLAPS, TP_MAY_OVERLAP } tp_overlap_verdict;

/* For strides other than 0. This is a knapsack problem, so with long axes that interleave it may
 * give up. Axes that nest, as those of any slice or permutation of a dense tensor, take a step
 * each. */
tp_overlap_verdict tp_self_overlap(const tp_tensor *tensor);

/* A tensor in memory, of which only the first `batch` samples count. It has at least one element.
 */
typedef struct tp_placed {
    const tp_tensor *tensor;
    const void *origin;
    int element_size;
    int64_t batch;
} tp_placed;

/* Whether a byte belongs to both, whatever their strides. It gives up as tp_self_overlap does, but
 * tells slices of one buffer apart in a few steps. */
tp_overlap_verdict tp_mutual_overlap(tp_placed one, tp_placed other);

#endif
