/* A window with fewer real taps than the job's least count gives the fill and has no gradient.
 * Where a mask or a NaN may drop taps, states count them. Otherwise the window map has the count.
 */
#pragma once
#include "tile/out_of_line.h"

/* Which of a saved tensor's values is that count. It follows the operation's own, except that
 * moments have it as their first. */
#define TP_REAL_TAPS_PLACE (TP_FACTS & TP_MOMENTS ? 0 : TP_OP_VALUES ? TP_OP_VALUES : 1)

TP_FN tp_i64 tp_real_taps_on_axis(const tp_args *a, int axis, tp_dim output) {
    const tp_window window = tp_whole_window(a, axis);
    if (tp_least_count(a) == TP_COUNT_WITH_BORDER)
        return tp_taps_before_end_of_padding(a, window, output);
    return tp_taps_of(a, window, output).count;
}

/* Returns the lanes at `coord` whose windows have too few taps by the window map. */
TP_OUT_OF_LINE_FN tp_ints tp_map_has_too_few(const tp_args *a, tp_coord coord) {
    const int lanes_differ = TP_LANE_AXIS != TP_C && TP_WIDTH > 1 && !coord.single;
    tp_i64 taps = 1;
    TP_UNROLL
    for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++)
        if (axis != TP_LANE_AXIS || !lanes_differ)
            taps *= tp_real_taps_on_axis(a, axis, coord.at[axis]);
    if (!lanes_differ)
        return tp_splat_int(-(taps < a->min_count));

    const int axis = TP_LANE_AXIS == TP_C ? TP_W : TP_LANE_AXIS;
    const tp_window window = tp_whole_window(a, axis);
    const tp_dim first = coord.at[axis], halo = (window.length - 1) * window.dilation.value;
    if (tp_is_regular(a) && tp_window_start(a, window, first) >= 0 &&
        tp_window_start(a, window, first + TP_WIDTH - 1) + halo < window.x_extent.value)
        return tp_splat_int(-(taps * window.length < a->min_count));
    tp_ints too_few = tp_splat_int(0);
    TP_ROLLED
    for (int lane = 0; lane < TP_WIDTH; lane++) {
        const tp_dim own = tp_clamp(first + lane, 0, window.y_extent.value - 1);
        if (taps * tp_real_taps_on_axis(a, axis, own) < a->min_count)
            too_few = too_few | tp_lanes_between(lane, lane + 1);
    }
    return too_few;
}

/* Returns the lanes at `coord` that are to be filled, given what their states have counted. */
TP_FN tp_ints tp_is_filled(const tp_args *a, tp_coord coord, tp_pack counted) {
    if (tp_least_count(a) != TP_COUNT_IN_STATE)
        return tp_map_has_too_few(a, coord);
    return counted < (tp_value)a->min_count;
}

/* Backward, the count is in the saved tensor. */
TP_FN tp_ints tp_was_filled(const tp_args *a, tp_coord coord) {
    const int was_counted = tp_least_count(a) == TP_COUNT_IN_STATE;
    return tp_is_filled(a, coord,
                        was_counted
                            ? tp_read_lanes(a, TP_SAVED, tp_of_value(coord, TP_REAL_TAPS_PLACE))
                            : tp_splat(0));
}
