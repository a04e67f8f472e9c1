/* Whether two elements of a tensor lie at one address. */
#ifndef TP_OVERLAP_H
#define TP_OVERLAP_H

#include "problems/job.h"

typedef enum tp_overlap { TP_DISJOINT, TP_OVERLAPS, TP_MAY_OVERLAP } tp_overlap;

/* For positive strides. This is a knapsack problem, so with long axes that interleave it may give
 * up. Axes that nest, as those of any slice or permutation of a dense tensor, take a step each. */
tp_overlap tp_self_overlap(const tp_tensor *tensor);

#endif
