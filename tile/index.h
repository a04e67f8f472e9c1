/* Converts between a state's argmax and the index that the caller sees. Indices wrap round in the
 * lanes, which the policy makes wide enough for the largest. */
#pragma once
#include "tile/state.h"

TP_FN tp_u64 tp_tap_stride(const tp_args *a, int axis) {
    if (tp_indexing(a) == TP_INDEX_IS_ARGMAX && TP_LENGTH_W != 0)
        return (tp_u64)(axis == TP_W ? 1 : axis == TP_H ? TP_LENGTH_W : TP_LENGTH_H * TP_LENGTH_W);
    return (tp_u64)a->tap_stride[axis - TP_D].value;
}

TP_FN tp_ints tp_add_wrapping(tp_ints x, tp_ints y) {
    return TP_BITS(tp_ints, TP_BITS(tp_uints, x) + TP_BITS(tp_uints, y));
}

/* What `tap` on one axis adds to a tap index. */
TP_FN tp_ints tp_tap_index(const tp_args *a, int axis, tp_dim tap) {
    return tp_ramp((tp_u64)tap * tp_tap_stride(a, axis), 0);
}

TP_FN tp_state tp_offset_argmax(const tp_args *a, tp_state state, tp_ints shift) {
    if (tp_tracks_argmax(a))
        state.argmax = tp_add_wrapping(state.argmax, shift);
    return state;
}

/* The indices of elements of x that lie `step` apart from `at` on. */
TP_FN tp_ints tp_index_at(const tp_args *a, const tp_dim *at, tp_dim step) {
    tp_u64 index = 0;
    TP_UNROLL
    for (int axis = 0; axis < TP_AXES; axis++)
        if (tp_has_axis(axis))
            index += (tp_u64)at[axis] * (tp_u64)a->index_stride[axis];
    return tp_ramp(index, (tp_u64)step * (tp_u64)a->index_stride[TP_LANE_AXIS]);
}

/* How far each argmax lies from tap 0 of its window, in indices. */
TP_FN tp_ints tp_distance_of_numbers(const tp_args *a, tp_ints argmax) {
    TP_EACH_LANE(lane) {
        tp_dim rest = argmax[lane] < 0 ? 0 : (tp_dim)argmax[lane];
        tp_u64 distance = 0;
        TP_UNROLL
        for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++) {
            const tp_factor weight = tp_given(&a->tap_stride[axis - TP_D]);
            const tp_dim tap = tp_divide(rest, weight);
            rest -= tap * weight.value;
            distance += (tp_u64)(tap * tp_whole_window(a, axis).dilation.value) *
                        (tp_u64)a->index_stride[axis];
        }
        argmax[lane] = (tp_int)distance;
    }
    return argmax;
}

/* The indices of the taps that the outputs at `coord` selected. */
TP_FN tp_ints tp_index_of_tap(const tp_args *a, tp_coord coord, tp_ints argmax) {
    tp_ints index = argmax;
    if (tp_indexing(a) != TP_INDEX_IS_ARGMAX) {
        tp_dim step = 1;
        TP_UNROLL
        for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++) {
            coord.at[axis] = tp_window_start(a, tp_whole_window(a, axis), coord.at[axis]);
            if (axis == TP_LANE_AXIS)
                step = tp_whole_window(a, axis).stride.value;
        }
        if (tp_indexing(a) == TP_INDEX_FROM_NUMBERS)
            index = tp_distance_of_numbers(a, argmax);
        index = tp_add_wrapping(index, tp_index_at(a, coord.at, step));
    }
    return index;
}

/* Finds the element of x that a tap of the window at `coord` reads through a border. Returns 0 if
 * there is none. The tap index must count taps, as it does in every job with a border. */
TP_FN int tp_find_source(const tp_args *a, tp_coord coord, tp_i64 tap_index, tp_dim *source) {
    const tp_i64 taps = a->tap_stride[0].value * tp_whole_window(a, TP_D).length;
    int exists = tap_index >= 0 && tap_index < taps;
    tp_dim rest = exists ? (tp_dim)tap_index : 0;
    TP_UNROLL
    for (int axis = 0; axis < TP_AXES; axis++) {
        source[axis] = coord.at[axis];
        if (axis < TP_AXES - TP_SPATIAL_AXES)
            continue;
        const tp_window window = tp_whole_window(a, axis);
        const tp_factor weight = tp_given(&a->tap_stride[axis - TP_D]);
        const tp_dim tap = tp_divide(rest, weight);
        const tp_dim position =
            tp_window_start(a, window, coord.at[axis]) + tap * window.dilation.value;
        rest -= tap * weight.value;
        exists &= tp_border(a) == TP_BORDER_CONSTANT ? tp_is_inside(window, position)
                                                     : position < tp_end_of_readable(a, window);
        source[axis] = tp_source_of(a, window, axis, position);
    }
    return exists;
}

TP_FN tp_ints tp_index_through_border(const tp_args *a, tp_coord coord, tp_ints argmax) {
    TP_EACH_LANE(lane) {
        tp_coord own = coord;
        own.at[TP_LANE_AXIS] += coord.single ? 0 : lane;
        tp_dim source[TP_AXES];
        if (!tp_find_source(a, own, argmax[lane], source))
            argmax[lane] = -1;
        else if (tp_indexing(a) != TP_INDEX_IS_ARGMAX)
            argmax[lane] = tp_index_at(a, source, 0)[0];
    }
    return argmax;
}

/* The same as tp_index_of_tap, but -1 where a window has selected no element of x. */
TP_OUT_OF_LINE_FN tp_ints tp_index_of(const tp_args *a, tp_coord coord, tp_ints argmax) {
    if (tp_has_border(a))
        return tp_index_through_border(a, coord, argmax);
    return tp_index_of_tap(a, coord, argmax) | (argmax < 0);
}

/* The index that a window would have if it had selected the elements of dx at `coord`, which lie
 * `step` apart and have this tap index in it. Backward only compares the caller's indices with
 * this, so a bad index is never used as an address. */
TP_FN tp_ints tp_own_index(const tp_args *a, tp_coord coord, tp_dim step, tp_ints tap_index) {
    return tp_indexing(a) == TP_INDEX_IS_ARGMAX ? tap_index : tp_index_at(a, coord.at, step);
}

TP_OUT_OF_LINE_FN void tp_store_indices(const tp_args *a, tp_coord coord, tp_ints index) {
    const int size = tp_size_of(a, TP_OUTPUT_INDICES);
#ifdef TP_SPLITS_INDICES
    if (size == 8 && tp_is_packed(a, TP_OUTPUT_INDICES, coord) && tp_is_whole(coord)) {
        tp_u64 *to = (tp_u64 *)tp_view_of(a, TP_OUTPUT_INDICES)->base +
                     tp_offset_of(a, TP_OUTPUT_INDICES, coord);
        const tp_pack low = TP_BITS(tp_pack, index), high = TP_BITS(tp_pack, index >> 31);
        const tp_pack front = tp_zip(low, high, 0), back = tp_zip(low, high, 1);
        TP_WRITE(to, front);
        TP_WRITE(to + TP_WIDTH / 2, back);
        return;
    }
#endif
    if (size == 8)
        tp_write64(a, TP_OUTPUT_INDICES, coord, TP_CONVERT(tp_u64s, index));
    else
        tp_write_words(a, TP_OUTPUT_INDICES, coord, size, TP_CONVERT(tp_u32s, index));
}

/* An index too large for the lanes becomes -1. */
TP_OUT_OF_LINE_FN tp_ints tp_load_indices(const tp_args *a, tp_coord coord) {
    const int size = tp_size_of(a, TP_INPUT_INDICES);
    if (size < 8)
        return TP_CONVERT(tp_ints, tp_read_words(a, TP_INPUT_INDICES, coord, size));
#ifdef TP_SPLITS_INDICES
    if (tp_is_plain(a, TP_INPUT_INDICES, coord, coord.may_overread)) {
        const tp_u64 *from = (const tp_u64 *)tp_view_of(a, TP_INPUT_INDICES)->base +
                             tp_offset_of(a, TP_INPUT_INDICES, coord);
        tp_pack front, back;
        TP_READ(front, from);
        TP_READ(back, from + TP_WIDTH / 2);
        return TP_BITS(tp_ints, tp_unzip(front, back, 0)) |
               (TP_BITS(tp_ints, tp_unzip(front, back, 1)) != 0);
    }
#endif
    const tp_u64s index = tp_read64(a, TP_INPUT_INDICES, coord);
    if (TP_LANE_BYTES == 8)
        return TP_CONVERT(tp_ints, index);
    return TP_CONVERT(tp_ints, index) | (TP_CONVERT(tp_ints, index >> 32) != 0);
}
