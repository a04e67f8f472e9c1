#include "problems/overlap.h"

#include "problems/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 1 << 20 };

typedef struct axis {
    int64_t stride, last;
    int64_t inner_reach; /* of the axes after this one */
    int64_t common;      /* the greatest common divisor of this stride and theirs */
} axis;

static int by_falling_stride(const void *a, const void *b) {
    const int64_t first = ((const axis *)a)->stride, second = ((const axis *)b)->stride;
    return (first < second) - (first > second);
}

/* Returns true if steps along these axes can add up to `distance`. Unless `moved` is set, at least
 * one step must not be 0. */
// NOLINTNEXTLINE(misc-no-recursion): five deep at most
static tp_overlap_verdict cover(const axis *first, const axis *end, int64_t distance, bool moved,
                                int *steps) {
    if (first == end)
        return moved && !distance ? TP_OVERLAPS : TP_DISJOINT;
    const int64_t most = (distance + first->inner_reach) / first->stride;
    const int64_t least = moved ? (distance - first->inner_reach) / first->stride : 0;
    for (int64_t move = least > -first->last ? least : -first->last;
         move <= most && move <= first->last; move++) {
        if (++*steps > MAX_STEPS)
            return TP_OVERLAP_UNKNOWN;
        const tp_overlap_verdict found =
            cover(first + 1, end, llabs(distance - move * first->stride), moved || move, steps);
        if (found != TP_DISJOINT)
            return found;
    }
    return TP_DISJOINT;
}

tp_overlap_verdict tp_self_overlap(const tp_tensor *tensor) {
    axis axes[5];
    int count = 0, steps = 0;
    int64_t reach = 0;
    if (!tp_tensor_elements(tensor))
        return TP_DISJOINT;
    for (int a = 0; a < 5; a++)
        if (tensor->extent[a] > 1)
            axes[count++] =
                (axis){.stride = llabs(tensor->stride[a]), .last = tensor->extent[a] - 1};
    qsort(axes, count, sizeof *axes, by_falling_stride);
    for (int a = count - 1; a >= 0; a--) {
        axes[a].inner_reach = reach;
        reach += axes[a].last * axes[a].stride;
    }
    if (tp_tensor_elements(tensor) > reach + 1)
        return TP_OVERLAPS;
    return cover(axes, axes + count, 0, false, &steps);
}

/* ---- Two tensors ----
 *
 * A byte of one lies some steps above that tensor's lowest byte, and a byte of the other some steps
 * below its highest. So they share one if steps along the axes of both, all in one direction, add
 * up to the distance between those two ends. */

typedef struct steps_in_bytes {
    axis axes[10];
    int count;
    int64_t slack; /* any number of single bytes up to this may be added */
} steps_in_bytes;

static int64_t last_on(tp_placed placed, int a) {
    return (a ? placed.tensor->extent[a] : placed.batch) - 1;
}

/* Returns the address of the tensor's highest byte, or of its lowest. */
static uintptr_t end_of(tp_placed placed, bool highest) {
    int64_t elements = 0;
    for (int a = 0; a < 5; a++)
        if ((placed.tensor->stride[a] > 0) == highest)
            elements += last_on(placed, a) * placed.tensor->stride[a];
    return (uintptr_t)placed.origin + (uintptr_t)(elements * placed.element_size) +
           (highest ? placed.element_size - 1 : 0);
}

static void add_steps(steps_in_bytes *steps, tp_placed placed) {
    steps->slack += placed.element_size - 1;
    for (int a = 0; a < 5; a++)
        if (last_on(placed, a) && placed.tensor->stride[a])
            steps->axes[steps->count++] =
                (axis){.stride = llabs(placed.tensor->stride[a]) * placed.element_size,
                       .last = last_on(placed, a)};
}

/* Merges an axis into one of smaller stride that fills its steps without a gap. Few axes are left
 * of two slices of one buffer. */
static void join_axes(steps_in_bytes *steps) {
    axis *axes = steps->axes;
    qsort(axes, steps->count, sizeof *axes, by_falling_stride);
    for (int a = steps->count - 1; a >= 0; a--) {
        const int64_t reach = axes[a].stride * axes[a].last;
        int finer = a + 1;
        while (finer < steps->count && (axes[a].stride % axes[finer].stride != 0 ||
                                        axes[a].stride / axes[finer].stride > axes[finer].last + 1))
            finer++;
        if (axes[a].stride <= steps->slack + 1)
            steps->slack += reach;
        else if (finer < steps->count)
            axes[finer].last += reach / axes[finer].stride;
        else
            continue;
        memmove(axes + a, axes + a + 1, (size_t)(--steps->count - a) * sizeof *axes);
    }
    int64_t reach = steps->slack, common = 0;
    for (int a = steps->count - 1; a >= 0; a--) {
        axes[a].inner_reach = reach;
        axes[a].common = common = tp_gcd(axes[a].stride, common);
        reach += axes[a].stride * axes[a].last;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): ten deep at most
static tp_overlap_verdict add_up(const steps_in_bytes *steps, int a, int64_t distance, int *tries) {
    if (a == steps->count)
        return distance <= steps->slack ? TP_OVERLAPS : TP_DISJOINT;
    const axis *own = &steps->axes[a];
    if (distance % own->common > steps->slack)
        return TP_DISJOINT;
    for (int64_t move = distance > own->inner_reach ? (distance - own->inner_reach) / own->stride
                                                    : 0;
         move <= own->last && move * own->stride <= distance; move++) {
        if (++*tries > MAX_STEPS)
            return TP_OVERLAP_UNKNOWN;
        const tp_overlap_verdict found = add_up(steps, a + 1, distance - move * own->stride, tries);
        if (found != TP_DISJOINT)
            return found;
    }
    return TP_DISJOINT;
}

tp_overlap_verdict tp_mutual_overlap(tp_placed one, tp_placed other) {
    const uintptr_t lowest = end_of(one, false), highest = end_of(other, true);
    if (highest < lowest || end_of(one, true) < end_of(other, false))
        return TP_DISJOINT;
    steps_in_bytes steps = {0};
    int tries = 0;
    add_steps(&steps, one);
    add_steps(&steps, other);
    join_axes(&steps);
    return add_up(&steps, 0, (int64_t)(highest - lowest), &tries);
}
