/* Taking indices apart on a CPU, a pack at a time.
 *
 * An index within its plane is a number with one digit for each spatial axis, and a->digit_weight
 * holds their weights. A digit is a tap's number in the `window` index mode, and otherwise a
 * position in x. Indices come from the caller, so any of them may be invalid. */
#pragma once
#include "tile/epilogue.h"

TP_FN tp_ints tp_is_below(tp_ints value, tp_dim end) {
    return TP_BITS(tp_uints, value) < (tp_uint)end;
}

/* Returns `rest` / `weight` and leaves the remainder, for numbers that are not negative. Vectors
 * have no integer division, but a float quotient below 2^20 is off by one at most. Where it may be
 * larger, a first estimate that is a little too small takes most of it away. */
TP_FN tp_ints tp_take_digit(tp_ints *rest, tp_dim weight) {
    tp_ints estimate = tp_splat_int(0);
    if (TP_LONG_DIGITS)
        estimate = TP_CONVERT(tp_ints, TP_CONVERT(tp_reals, *rest) * (0.999999f / (tp_real)weight));
    *rest = *rest - estimate * (tp_int)weight;
    const tp_ints digit = TP_CONVERT(tp_ints, TP_CONVERT(tp_reals, *rest) * (1 / (tp_real)weight));
    const tp_ints remainder = *rest - digit * (tp_int)weight;
    /* A comparison gives -1 in the lanes where it holds. */
    const tp_ints too_large = remainder < 0;
    const tp_ints too_small = remainder > (tp_int)(weight - 1);
    *rest = remainder + ((too_large & (tp_int)weight) - (too_small & (tp_int)weight));
    return estimate + digit + too_large - too_small;
}

/* Returns the lanes whose window has a tap this far from its start. */
TP_FN tp_ints tp_is_tap(const tp_args *a, tp_window window, tp_ints distance) {
    const tp_ints within = tp_is_below(distance, (window.length - 1) * window.dilation.value + 1);
    if (!tp_dilated(a))
        return within;
    distance = distance & within;
    tp_take_digit(&distance, window.dilation.value);
    return within & (distance == 0);
}

/* Takes off an index what its sample and its channel add to it. */
TP_FN tp_ints tp_index_in_plane(const tp_args *a, tp_coord windows, tp_ints index) {
    if (tp_indexing(a) == TP_INDEX_IS_ARGMAX)
        return index;
    const tp_dim plane[TP_AXES] = {windows.at[TP_N], windows.at[TP_C], 0, 0, 0};
    const tp_ints first = tp_index_at(a, plane, TP_LANE_AXIS == TP_C);
    return TP_BITS(tp_ints, TP_BITS(tp_uints, index) - TP_BITS(tp_uints, first));
}

/* A tile of dx, and the layout of the array that holds its sums. */
typedef struct tp_dx_tile {
    tp_coord origin;
    tp_dim size[TP_AXES], stride[TP_AXES];
} tp_dx_tile;

/* Returns the offsets in the tile's array of the elements that the indices of these windows name.
 * A lane gets its part of `otherwise` if its element is outside the tile, or not in its window. */
TP_FN tp_ints tp_offset_named(const tp_args *a, tp_coord windows, tp_ints index,
                              const tp_dx_tile *tile, tp_ints otherwise) {
    const int counts_taps = tp_indexing(a) == TP_INDEX_IS_ARGMAX;
    index = tp_index_in_plane(a, windows, index);
    tp_ints valid = tp_is_below(index, a->index_end);
    tp_ints rest = index & valid;
    tp_uints offset = TP_BITS(tp_uints, tp_ramp(0, TP_LANE_AXIS == TP_C));
    TP_UNROLL
    for (int below = TP_SPATIAL_AXES - 1; below >= 0;
         below--) { /* digits that remain below this one */
        const int axis = TP_COLUMN_MAJOR ? TP_AXES - TP_SPATIAL_AXES + below : TP_W - below;
        const tp_window window = tp_pass_window(a, axis);
        const tp_ints start = tp_ramp(tp_window_start(a, window, windows.at[axis]),
                                      axis == TP_LANE_AXIS ? window.stride.value : 0);
        const tp_ints digit = below == 0 && TP_UNIT_WEIGHT
                                  ? rest
                                  : tp_take_digit(&rest, a->digit_weight[axis - TP_D]);
        const tp_ints position =
            counts_taps ? digit * (tp_int)window.dilation.value + start : digit;
        const tp_ints in_tile = position - (tp_int)tile->origin.at[axis];
        valid = valid & tp_is_below(in_tile, tile->size[axis]);
        if (!counts_taps)
            valid = valid & tp_is_tap(a, window, digit - start);
        offset = offset + TP_BITS(tp_uints, in_tile) * (tp_uint)tile->stride[axis];
    }
    if (!TP_UNIT_WEIGHT)
        valid = valid & (rest == 0);
    return tp_select_int(valid, TP_BITS(tp_ints, offset), otherwise);
}
