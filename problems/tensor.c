#include "problems/tensor.h"

#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/sized.h"
#include "problems/text.h"
#include "problems/types.h"

#include <stdlib.h>
#include <string.h>

int tp_axis_at(int position, int spatial_rank, tilepool_layout layout) {
    if (layout == TILEPOOL_CHANNELS_LAST && position > 0)
        position = position > spatial_rank ? 1 : position + 1;
    return position < 2 ? position : position + 3 - spatial_rank;
}

void tp_in_layout_order(const int64_t values[5], int spatial_rank, tilepool_layout layout,
                        int64_t *ordered) {
    for (int position = 0; position < 2 + spatial_rank; position++)
        ordered[position] = values[tp_axis_at(position, spatial_rank, layout)];
}

int64_t tp_tensor_elements(const tp_tensor *tensor) {
    int64_t elements = 1;
    for (int a = 0; a < 5; a++)
        elements = tp_saturating_product(elements, tensor->extent[a]);
    return elements;
}

tp_tensor tp_dense_tensor(const int64_t extent[5], int spatial_rank, tilepool_layout layout) {
    tp_tensor tensor = {.alignment = TP_DEFAULT_ALIGNMENT};
    memcpy(tensor.extent, extent, sizeof tensor.extent);
    int64_t stride = 1;
    for (int position = spatial_rank + 1; position >= 0; position--) {
        const int a = tp_axis_at(position, spatial_rank, layout);
        tensor.stride[a] = stride;
        stride = tp_saturating_product(stride, extent[a] ? extent[a] : 1);
    }
    return tensor;
}

bool tp_tensor_is_dense(const tp_tensor *tensor, int spatial_rank, tilepool_layout layout) {
    const tp_tensor dense = tp_dense_tensor(tensor->extent, spatial_rank, layout);
    return !memcmp(dense.stride, tensor->stride, sizeof dense.stride);
}

tilepool_layout tp_nearest_layout(const tp_tensor *tensor, int spatial_rank) {
    if (tp_tensor_is_dense(tensor, spatial_rank, TILEPOOL_CHANNELS_FIRST))
        return TILEPOOL_CHANNELS_FIRST;
    if (tp_tensor_is_dense(tensor, spatial_rank, TILEPOOL_CHANNELS_LAST))
        return TILEPOOL_CHANNELS_LAST;
    int fastest = 0;
    for (int a = 4; a >= 1; a--)
        if (tensor->extent[a] > 1 && tensor->stride[a] &&
            (!fastest || llabs(tensor->stride[a]) < llabs(tensor->stride[fastest])))
            fastest = a;
    return fastest == 1 ? TILEPOOL_CHANNELS_LAST : TILEPOOL_CHANNELS_FIRST;
}

tp_text tp_logical_text(const int64_t values[5], int spatial_rank) {
    int64_t ordered[5] = {0};
    tp_in_layout_order(values, spatial_rank, TILEPOOL_CHANNELS_FIRST, ordered);
    return tp_list_text(ordered, 2 + spatial_rank);
}

/* An empty axis counts as 1 here, because the strides of the others must still fit. */
static tilepool_status check_size(const char *name, const tp_tensor *tensor, int spatial_rank) {
    int64_t elements = 1, reach = 0;
    for (int a = 0; a < 5; a++)
        elements = tp_saturating_product(elements, tensor->extent[a] ? tensor->extent[a] : 1);
    if (elements > TP_MAX_ELEMENTS)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "%s has the shape %s (N, C, spatial), past the limit of 2^48 elements", name,
                       tp_logical_text(tensor->extent, spatial_rank).chars);
    for (int a = 0; a < 5; a++) {
        const int64_t stride = tensor->stride[a];
        const int64_t steps = tensor->extent[a] ? tensor->extent[a] - 1 : 0;
        if (stride < -TP_MAX_ELEMENTS || stride > TP_MAX_ELEMENTS ||
            tp_saturating_product(llabs(stride), steps) > TP_MAX_ELEMENTS - reach)
            return tp_fail(TILEPOOL_UNSUPPORTED,
                           "%s has the strides %s, which span more than the limit of 2^48 elements",
                           name, tp_logical_text(tensor->stride, spatial_rank).chars);
        reach += llabs(stride) * steps;
    }
    return TILEPOOL_OK;
}

/* Takes the strides and alignment of `given`, for the extents that `tensor` has. */
static tilepool_status place(const char *name, const tilepool_tensor *given, tilepool_type type,
                             int spatial_rank, tp_tensor *tensor) {
    if ((unsigned)given->layout > TILEPOOL_STRIDED)
        return tp_fail(TILEPOOL_INVALID, "%s.layout is %d, which is no tilepool_layout", name,
                       (int)given->layout);
    *tensor = tp_dense_tensor(tensor->extent, spatial_rank, given->layout);
    for (int i = 0; given->layout == TILEPOOL_STRIDED && i < 2 + spatial_rank; i++)
        tensor->stride[tp_axis_at(i, spatial_rank, TILEPOOL_CHANNELS_FIRST)] = given->stride[i];

    if (given->alignment < 0 || given->alignment % tp_type_size(type))
        return tp_fail(TILEPOOL_INVALID, "alignment of %s is %d, but an element of %s has %d bytes",
                       name, given->alignment, tp_type_name(type), tp_type_size(type));
    if (given->alignment)
        tensor->alignment = given->alignment & -given->alignment;
    return check_size(name, tensor, spatial_rank);
}

static tilepool_status read_tensor(const char *name, const tilepool_tensor *given,
                                   tilepool_tensor *copy) {
    return tp_read_sized(name, given, TP_SIZE_THROUGH(tilepool_tensor, stride), copy, sizeof *copy);
}

static tilepool_status read_extents(const char *name, const tilepool_tensor *given,
                                    int64_t extent[5]) {
    if (given->rank < 3 || given->rank > 5)
        return tp_fail(TILEPOOL_INVALID,
                       "%s has rank %d; it needs N, C and one to three spatial axes", name,
                       given->rank);
    extent[2] = extent[3] = 1;
    for (int i = 0; i < given->rank; i++)
        extent[tp_axis_at(i, given->rank - 2, TILEPOOL_CHANNELS_FIRST)] = given->extent[i];
    return TILEPOOL_OK;
}

tilepool_status tp_input_resolve(const tilepool_tensor *given, tilepool_type type, tp_tensor *x,
                                 int *spatial_rank) {
    tilepool_tensor copy;
    TP_TRY(read_tensor("x", given, &copy));
    TP_TRY(read_extents("x", &copy, x->extent));
    for (int i = 0; i < copy.rank; i++)
        if (copy.extent[i] < (i >= 2))
            return tp_fail(TILEPOOL_INVALID, "x has the shape %s (N, C, spatial), with %s",
                           tp_list_text(copy.extent, copy.rank).chars,
                           copy.extent[i] ? "a negative extent" : "an empty spatial axis");
    *spatial_rank = copy.rank - 2;
    return place("x", &copy, type, *spatial_rank, x);
}

tilepool_status tp_tensor_resolve(const char *name, const tilepool_tensor *given,
                                  tilepool_type type, bool written, int spatial_rank,
                                  tp_tensor *tensor) {
    if (!given)
        return check_size(name, tensor, spatial_rank);
    tilepool_tensor copy;
    TP_TRY(read_tensor(name, given, &copy));
    if (copy.rank) {
        int64_t extent[5] = {0};
        TP_TRY(read_extents(name, &copy, extent));
        if (copy.rank != 2 + spatial_rank || memcmp(extent, tensor->extent, sizeof extent) != 0)
            return tp_fail(TILEPOOL_INVALID,
                           "%s has the shape %s (N, C, spatial), but x and the window give %s",
                           name, tp_list_text(copy.extent, copy.rank).chars,
                           tp_logical_text(tensor->extent, spatial_rank).chars);
    }
    TP_TRY(place(name, &copy, type, spatial_rank, tensor));
    for (int a = 0; written && tp_tensor_elements(tensor) && a < 5; a++)
        if (tensor->extent[a] > 1 && !tensor->stride[a])
            return tp_fail(TILEPOOL_INVALID,
                           "%s has the strides %s (N, C, spatial), but an output's cannot be 0",
                           name, tp_logical_text(tensor->stride, spatial_rank).chars);
    return TILEPOOL_OK;
}

tilepool_status tp_mask_resolve(const tilepool_tensor *given, const tp_tensor *x, int spatial_rank,
                                tp_tensor *mask) {
    tilepool_tensor copy;
    TP_TRY(read_tensor("mask", given, &copy));
    bool fits = copy.rank == 2 + spatial_rank;
    if (fits)
        TP_TRY(read_extents("mask", &copy, mask->extent));
    for (int a = 0; fits && a < 5; a++)
        fits = mask->extent[a] == 1 || mask->extent[a] == x->extent[a];
    if (!fits) {
        tp_text own = {0};
        if (copy.rank < 1 || copy.rank > 5)
            tp_append(&own, "rank %d", copy.rank);
        else
            tp_append(&own, "the shape %s", tp_list_text(copy.extent, copy.rank).chars);
        return tp_fail(TILEPOOL_INVALID,
                       "mask has %s, but x has the shape %s (N, C, spatial); a mask has x's rank, "
                       "and each extent is x's or 1",
                       own.chars, tp_logical_text(x->extent, spatial_rank).chars);
    }
    copy.alignment = copy.alignment ? copy.alignment : 1;
    TP_TRY(place("mask", &copy, TILEPOOL_BOOL, spatial_rank, mask));
    for (int a = 0; a < 5; a++) {
        mask->stride[a] = mask->extent[a] == 1 ? 0 : mask->stride[a];
        mask->extent[a] = x->extent[a];
    }
    return TILEPOOL_OK;
}

tp_tensor tp_mask_as_stored(const tp_tensor *mask) {
    tp_tensor stored = *mask;
    for (int a = 0; a < 5; a++)
        stored.extent[a] = mask->stride[a] ? mask->extent[a] : 1;
    return stored;
}
