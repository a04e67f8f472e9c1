/* An average divides by one of three things: the number that the job gives, the product of a count
 * of taps along each axis, or, where a mask or a NaN may drop taps, the count in its state. This
 * file counts the taps and does the division. */
#pragma once
#include "tile/out_of_line.h"

/* Returns how many taps of one window the job's divisor counts along an axis: those inside x, those
 * inside x or its padding, or all of them. */
TP_FN tp_dim tp_counted_taps(const tp_args *a, tp_window window, tp_dim output) {
    if (!tp_is_regular(a) || tp_divisor(a) == TP_DIVISOR_VALID)
        return tp_taps_of(a, window, output).count;
    if (tp_divisor(a) == TP_DIVISOR_WINDOW || !TP_PADDED)
        return window.length;
    return tp_taps_before_end_of_padding(a, window, output);
}

/* Does the same for TP_WIDTH neighbouring outputs. An undilated sliding window is counted in vector
 * arithmetic, and any other lane by lane. */
TP_OUT_OF_LINE_FN tp_reals tp_counted_taps_by_lane(const tp_args *a, tp_window window,
                                                   tp_dim output) {
    tp_reals counts = TP_SPLAT(tp_reals, window.length);
    if (tp_is_regular(a) && (tp_divisor(a) == TP_DIVISOR_WINDOW || !TP_PADDED))
        return counts;
    if (!tp_is_regular(a) || tp_dilated(a) || (TP_WIDE && TP_LANE_BYTES < 8)) {
        const tp_dim halo = (window.length - 1) * window.dilation.value;
        if (TP_ON_CPU && tp_is_regular(a) && tp_window_start(a, window, output) >= 0 &&
            tp_window_start(a, window, output + TP_WIDTH - 1) + halo < window.x_extent.value)
            return counts;
        TP_EACH_LANE(lane) {
            const tp_dim own = tp_clamp(output + lane, 0, window.y_extent.value - 1);
            counts[lane] = (tp_real)tp_max_dim(tp_counted_taps(a, window, own), 1);
        }
        return counts;
    }
    const int valid = tp_divisor(a) == TP_DIVISOR_VALID;
    const tp_ints start = tp_ramp(tp_window_start(a, window, output), window.stride.value);
    const tp_ints limit = tp_splat_int(window.x_extent.value + (valid ? 0 : window.after));
    const tp_ints end = start + tp_splat_int(window.length);
    const tp_ints count =
        tp_select_int(end < limit, end, limit) - (valid ? start & (start > 0) : start);
    return TP_CONVERT(tp_reals, tp_select_int(count > 0, count, tp_splat_int(1)));
}

/* Returns the counts along one axis for the outputs at `coord`. A window that counts no tap has a
 * sum of 0, and divides it by 1. */
TP_FN tp_reals tp_counted_taps_at(const tp_args *a, tp_coord coord, int axis) {
    const tp_window window = tp_whole_window(a, axis);
    if (!tp_has(a, TP_DIVIDES) || tp_counts(a) || !tp_has_axis(axis))
        return TP_SPLAT(tp_reals, 1);
    if (axis == TP_W && coord.has_column_taps)
        return coord.column_taps;
    if (axis == TP_LANE_AXIS && TP_WIDTH > 1 && !coord.single)
        return tp_counted_taps_by_lane(a, window, coord.at[axis]);
    return TP_SPLAT(tp_reals, tp_max_dim(tp_counted_taps(a, window, coord.at[axis]), 1));
}

/* Attaches the counts along W to a coordinate, so that a pipeline that goes down a column need not
 * work them out again in every row. */
TP_FN tp_coord tp_with_column_taps(tp_coord coord, tp_reals taps) {
    coord.has_column_taps = 1;
    coord.column_taps = taps;
    return coord;
}

TP_FN tp_reals tp_divisor_at(const tp_args *a, tp_coord coord) {
    if (tp_divisor(a) == TP_DIVISOR_NUMBER)
        return TP_SPLAT(tp_reals, a->divisor_number);
    return tp_counted_taps_at(a, coord, TP_D) * tp_counted_taps_at(a, coord, TP_W) *
           tp_counted_taps_at(a, coord, TP_H);
}

/* Turns a state's count into a divisor, which is 1 for an empty window. */
TP_FN tp_reals tp_as_divisor(tp_pack count) {
    return TP_CONVERT(tp_reals, tp_select(count == (tp_value)0, tp_splat(1), count));
}

#if defined(tp_reciprocal_f32) && TP_LANE_BYTES == 4 && !TP_GENERIC && !TP_LARGE_DIVISOR
/* A GPU has no instruction that divides, only a reciprocal that may be an ulp off. Multiplying by
 * it gives a guess within a few ulps. The guess's remainder is exact in one FMA, and a second
 * corrects the guess to within 2^-19 ulp before it rounds. A quotient by a whole number up to 2^16
 * is at least 2^-17 ulp from a tie, so it rounds as the exact one does. Only a subnormal quotient
 * can be a tie, and then goes to either side.
 *
 * The guess is kept finite, or the remainder of an infinite sum would be NaN. */
TP_FN float tp_divide_by_whole(float sum, float divisor) {
    const float largest = 3.402823466e38f, reciprocal = tp_reciprocal_f32(divisor);
    const float guess = tp_fmin_f32(tp_fmax_f32(sum * reciprocal, -largest), largest);
    return tp_fma_f32(tp_fma_f32(guess, -divisor, sum), reciprocal, guess);
}

#define TP_DIVIDES_BY_RECIPROCAL 1
#endif

/* The quotient is correctly rounded, so the mean of equal numbers whose sum is exact is that
 * number. */
TP_FN tp_reals tp_divide_sum(const tp_args *a, tp_pack sum, tp_reals divisor) {
    tp_reals result = TP_CONVERT(tp_reals, sum);
#ifdef TP_DIVIDES_BY_RECIPROCAL
    TP_EACH_LANE(lane) result[lane] = tp_divide_by_whole(result[lane], divisor[lane]);
#else
    result = result / divisor;
#endif
    return (void)a, result;
}
