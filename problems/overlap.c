#include "problems/overlap.h"

#include "problems/tensor.h"

#include <stdlib.h>

enum { MOST_STEPS = 1 << 20 };

typedef struct axis {
    int64_t stride, last;
    int64_t inner_span; /* of the axes after this one */
} axis;

static int by_falling_stride(const void *a, const void *b) {
    const int64_t first = ((const axis *)a)->stride, second = ((const axis *)b)->stride;
    return (first < second) - (first > second);
}

/* Whether moves along these axes can cover `distance`; until `moved`, they must not all be 0. */
// NOLINTNEXTLINE(misc-no-recursion): five deep at most
static tp_overlap cover(const axis *first, const axis *end, int64_t distance, bool moved,
                        int *steps) {
    if (first == end)
        return moved && !distance ? TP_OVERLAPS : TP_DISJOINT;
    const int64_t most = (distance + first->inner_span) / first->stride;
    const int64_t least = moved ? (distance - first->inner_span) / first->stride : 0;
    for (int64_t move = least > -first->last ? least : -first->last;
         move <= most && move <= first->last; move++) {
        if (++*steps > MOST_STEPS)
            return TP_MAY_OVERLAP;
        const tp_overlap found =
            cover(first + 1, end, llabs(distance - move * first->stride), moved || move, steps);
        if (found != TP_DISJOINT)
            return found;
    }
    return TP_DISJOINT;
}

tp_overlap tp_self_overlap(const tp_tensor *tensor) {
    axis axes[5];
    int count = 0, steps = 0;
    int64_t span = 0;
    if (!tp_tensor_elements(tensor))
        return TP_DISJOINT;
    for (int a = 0; a < 5; a++)
        if (tensor->extent[a] > 1)
            axes[count++] = (axis){.stride = tensor->stride[a], .last = tensor->extent[a] - 1};
    qsort(axes, count, sizeof *axes, by_falling_stride);
    for (int a = count - 1; a >= 0; a--) {
        axes[a].inner_span = span;
        span += axes[a].last * axes[a].stride;
    }
    if (tp_tensor_elements(tensor) > span + 1)
        return TP_OVERLAPS;
    return cover(axes, axes + count, 0, false, &steps);
}
