/* From a coordinate to an address, and whether a whole pack may safely be read there. */
#pragma once
#include "tile/coord.h"

TP_FN tp_offset tp_stride_of(const tp_args *a, int operand, int axis) {
    if (axis == TP_LANE_AXIS && (tp_contiguous(a, operand) || tp_shared(a, operand)))
        return !tp_shared(a, operand);
    return (tp_offset)tp_view_of(a, operand)->stride[axis];
}

/* Whether the lanes at `coord` are neighbours in memory. */
TP_FN int tp_is_packed(const tp_args *a, int operand, tp_coord coord) {
    return coord.transposed || tp_contiguous(a, operand);
}

/* Whether they may also be moved as one whole pack. */
TP_FN int tp_is_plain(const tp_args *a, int operand, tp_coord coord, int may_overread) {
    return tp_is_packed(a, operand, coord) && !coord.single && (may_overread || tp_is_whole(coord));
}

TP_FN tp_offset tp_lane_step(const tp_args *a, int operand, tp_coord coord) {
    return coord.transposed ? 1 : tp_stride_of(a, operand, TP_LANE_AXIS);
}

/* The elements of an operand that has no gaps, or else 0. */
TP_FN tp_offset tp_elements_of(const tp_args *a, int operand) {
    const tp_view *view = tp_view_of(a, operand);
    return view->dense_sample
               ? (tp_offset)(view->dense_sample + (a->batch - 1) * view->stride[TP_N])
               : 0;
}

/* Each value of a state is a whole tensor, and they follow each other. */
TP_FN tp_offset tp_offset_of_value(const tp_args *a, int operand, int value) {
    return value * ((tp_elements_of(a, operand) + TP_VALUE_ALIGNMENT - 1) & -TP_VALUE_ALIGNMENT);
}

TP_FN tp_offset tp_offset_of(const tp_args *a, int operand, tp_coord coord) {
    tp_offset offset = coord.value ? tp_offset_of_value(a, operand, coord.value) : 0;
    TP_UNROLL
    for (int axis = 0; axis < TP_AXES; axis++)
        if (tp_has_axis(axis))
            offset += (coord.at[axis] - coord.moved[axis]) * tp_stride_of(a, operand, axis);
    TP_UNROLL
    for (int place = 1; place <= TP_AXES; place++) {
        const int axis = (TP_LANE_AXIS + place) % TP_AXES; /* the lanes' axis last */
        if (tp_has_axis(axis))
            offset += coord.moved[axis] * tp_stride_of(a, operand, axis);
    }
    return offset;
}

/* A GPU's load or store adds an unsigned 32-bit offset to its base at no cost. */
TP_FN char *tp_element_address(const tp_args *a, int operand, tp_coord coord, int size) {
    const tp_offset offset = tp_offset_of(a, operand, coord);
    char *base = (char *)tp_view_of(a, operand)->base;
    return TP_UNSIGNED_OFFSETS && !TP_WIDE ? base + (tp_u32)offset * (tp_u32)size
                                           : base + (tp_i64)offset * size;
}

/* Whether whole packs can be read from `low` to `high` without leaving the tensor's memory. */
TP_FN int tp_may_overread(const tp_args *a, int operand, tp_coord low, tp_coord high) {
    const tp_offset elements = tp_elements_of(a, operand);
    const tp_offset last_lane = (TP_WIDTH - 1) * tp_lane_step(a, operand, high);
    return elements > 0 && tp_offset_of(a, operand, low) >= 0 &&
           tp_offset_of(a, operand, high) + last_lane < elements;
}

/* Unrolled, so that an operand which the kernel lacks leaves nothing behind. */
#define TP_EACH_OPERAND(a, operand, first, end)                                                    \
    TP_UNROLL                                                                                      \
    for (int operand = first; operand < end; operand++)                                            \
        if (tp_size_of(a, operand))

TP_FN int tp_inputs_may_overread(const tp_args *a, tp_coord low, tp_coord high) {
    int may_overread = 1;
    TP_EACH_OPERAND(a, operand, TP_INPUT, TP_OUTPUT)
    may_overread =
        may_overread && (tp_shared(a, operand) || tp_may_overread(a, operand, low, high));
    return may_overread;
}

/* Lets a pack with a tail be read whole, if the lanes past its end lie within the tensor. */
TP_FN tp_coord tp_with_overread(const tp_args *a, tp_coord input) {
    if (TP_TAILS && !input.may_overread && !input.single && !tp_is_whole(input))
        input.may_overread = tp_inputs_may_overread(a, input, input);
    return input;
}
