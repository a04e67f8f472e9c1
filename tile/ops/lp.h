/* (sum of |x|^p)^(1/p), whose powers leave the range of a type long before its results do.
 *
 * Pipelines add plain powers. A result whose sum shows that it left the range is worked out again
 * here, by itself, from the job's own inputs and with ratios that cannot leave it. Two numbers
 * whose ratio is out of range have fourth roots whose ratio is not.
 *
 * Backward's saved tensor holds the norms. One that was worked out again may not fit there, so it
 * is stored as minus its fourth root. */
OP_FACTS(adds, norm);

#define tp_p(a) ((a)->parameter[0])

/* Whether a sum may leave the range that its result is in. If so, only the power of 0 is minus
 * zero, and a sum tells a window of zeros from one whose powers underflow. */
TP_FN int op_tells_zeros(const tp_args *a) {
    const int type = tp_input_type(a);
    const int squares_fit = TP_LANE_BYTES == 8 ? type != TP_F64 : type != TP_F32 && type != TP_BF16;
    const int powers_fit = tp_power(a) == 1 || (tp_power(a) == 2 && !TP_BACKWARD && squares_fit);
    return !powers_fit || tp_rounding_type(a) != TP_NO_TYPE;
}

TP_FN tp_pack tp_any_power(const tp_args *a, tp_pack magnitude, double exponent) {
#if TP_ON_CPU && TP_FLOAT_LANES && TP_LANE_BYTES == 8
    if (tp_power(a) == TP_ROUGH_POWER)
        return tp_rough_pow(magnitude, exponent);
#endif
    return (void)a, tp_pow(magnitude, exponent);
}

/* magnitude to the power of p + change, where change is 0 or -1. */
TP_FN tp_pack tp_raise(const tp_args *a, tp_pack magnitude, int change) {
    if (tp_power(a) <= TP_ANY_POWER)
        return tp_any_power(a, magnitude, tp_p(a) + change);
    const int power = tp_power(a) + change;
    const tp_pack square = power >= 2 ? magnitude * magnitude : tp_splat(1);
    return power == 4 ? square * square : power % 2 ? square * magnitude : square;
}

TP_FN op_state op_lift(const tp_args *a, tp_pack x) {
#ifdef TP_NATIVE_TELLING_SQUARE
    if (op_tells_zeros(a) && tp_power(a) == 2 && tp_rounding_type(a) == TP_NO_TYPE) {
        TP_NATIVE_TELLING_SQUARE(x);
        return x;
    }
#endif
    const tp_pack rounded = tp_rounded(a, x);
    const tp_pack power = tp_raise(a, tp_power(a) == 2 ? rounded : tp_abs(rounded), 0);
    return op_tells_zeros(a) ? tp_select(x == 0, tp_negate(power), power) : power;
}

TP_FN tp_pack op_finish(const tp_args *a, op_state sum) {
    return tp_power(a) == 1   ? sum
           : tp_power(a) == 2 ? tp_sqrt(sum)
                              : tp_any_power(a, sum, 1 / tp_p(a));
}

/* ---- The range ---- */

/* Of the type that terms are rounded to. */
TP_FN double tp_min_normal(const tp_args *a) {
    if (tp_rounding_type(a) == TP_NO_TYPE)
        return TP_MIN_NORMAL;
    return tp_rounding_type(a) == TP_F16 ? 6.103515625e-5 : 1.1754943508222875e-38;
}

/* From here up, what 2^32 terms lose by underflow is less than one rounding. f16 has no such
 * margin, and loses as much in any sum. */
TP_FN double tp_min_safe_sum(const tp_args *a) {
    return tp_min_normal(a) * (tp_rounding_type(a) == TP_F16 ? 1 : 4294967296.0);
}

TP_FN tp_ints tp_below(tp_pack value, double bound) {
#ifdef TP_NATIVE_BELOW
    TP_NATIVE_BELOW(value, tp_splat(bound));
    return TP_BITS(tp_ints, value);
#else
    return value < (tp_value)bound;
#endif
}

/* The lanes that are infinite or below `least`, in one comparison: with 1 added to its exponent a
 * number doubles, and infinity becomes minus zero. */
TP_FN tp_ints tp_outside(tp_pack value, double least) {
    const tp_pack one = tp_splat((tp_value)TP_MIN_NORMAL);
#ifdef TP_NATIVE_ADD_BITS
    TP_NATIVE_ADD_BITS(value, value, one);
#else
    value = TP_BITS(tp_pack, TP_BITS(tp_uints, value) + TP_BITS(tp_uints, one));
#endif
    return tp_below(value, 2 * least);
}

/* ---- One result again ---- */

TP_FN tp_real tp_real_sqrt(tp_real x) {
    return TP_OF_REAL(sqrt, x);
}

TP_FN tp_real tp_fourth_root(tp_real x) {
    return tp_real_sqrt(tp_real_sqrt(x));
}

/* In one rounding where the power is in range, since `value` may be subnormal. */
TP_FN tp_real tp_times_fourth_power(tp_real value, tp_real root) {
    const tp_real power = (root * root) * (root * root);
    return power >= (tp_real)TP_MIN_NORMAL && power * 0 == 0 ? value * power
                                                             : value * root * root * root * root;
}

/* Adds a term with Kahan's compensation. */
TP_FN void tp_add_real(tp_real *sum, tp_real *excess, tp_real term) {
    const tp_real before = *sum;
    term -= *excess;
    *sum += term;
    *excess = *sum * 0 == 0 ? (*sum - before) - term : 0;
}

/* Goes through the inputs of one output in the whole job, whatever this pass reduces. */
typedef struct tp_cursor {
    tp_coord input;
    tp_range range[3];
} tp_cursor;

/* The output must have an input. */
TP_FN tp_cursor tp_cursor_of(const tp_args *a, tp_coord output) {
    const tp_range only = {0, 1, 1, 0, 1};
    tp_cursor cursor = {output, {only, only, only}};
    TP_UNROLL
    for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++) {
        const tp_window window = tp_whole_window(a, axis);
        cursor.range[axis - TP_D] = TP_BACKWARD ? tp_windows_over(a, window, output.at[axis])
                                                : tp_taps_of(a, window, output.at[axis]);
        cursor.input.at[axis] = cursor.range[axis - TP_D].first;
    }
    return cursor;
}

/* After the last input it is back at the first, and returns 0. */
TP_FN int tp_advance_cursor(tp_cursor *cursor) {
    int moved = 0;
    TP_UNROLL
    for (int axis = TP_W; axis >= TP_AXES - TP_SPATIAL_AXES; axis--) {
        const tp_range range = cursor->range[axis - TP_D];
        if (!moved) {
            moved = cursor->input.at[axis] < range.first + (range.count - 1) * range.step;
            cursor->input.at[axis] = moved ? cursor->input.at[axis] + range.step : range.first;
        }
    }
    return moved;
}

/* An element of x, or in backward of dy. One that is padding is 0. */
TP_FN tp_pack tp_job_input(const tp_args *a, tp_coord coord) {
    TP_UNROLL
    for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++) {
        if (!tp_reads_border(a))
            continue;
        const tp_window window = tp_whole_window(a, axis);
        if (tp_border(a) == TP_BORDER_CONSTANT && !tp_is_inside(window, coord.at[axis])) {
            const tp_pack constant = tp_border_constant(a);
            return tp_skips_nan(a) && tp_is_nan(constant)[0] ? tp_splat(0) : constant;
        }
        coord.at[axis] = tp_source_of(a, window, axis, coord.at[axis]);
    }
    const tp_pack input = tp_first_pass(a) ? tp_load(a, TP_INPUT, coord, tp_input_type(a))
                                           : tp_load(a, TP_ORIGINAL, coord, tp_input_type(a));
    if (TP_BACKWARD || !tp_drops_taps(a))
        return input;
    const tp_ints real = tp_load_mask(a, TP_INPUT_MASK, coord);
    return tp_select(tp_skips_nan(a) ? real & ~tp_is_nan(input) : real, input, tp_splat(0));
}

TP_FN tp_real tp_norm_again(const tp_args *a, tp_coord output) {
    const int for_backward = tp_output_type(a) == TP_NO_TYPE;
    tp_cursor cursor = tp_cursor_of(a, output);
    tp_real largest = 0, sum = 0, excess = 0;
    do {
        const tp_real size = (tp_real)tp_abs(tp_job_input(a, cursor.input))[0];
        largest = size > largest ? size : largest;
    } while (tp_advance_cursor(&cursor));
    /* Valgrind loses the sign that marks a window of zeros, so those may come here too. */
    if (largest == 0 || largest * 0 != 0)
        return for_backward ? -largest : largest;

    const tp_real largest_root = tp_fourth_root(largest);
    do {
        const tp_real size = (tp_real)tp_abs(tp_job_input(a, cursor.input))[0];
        const tp_real ratio = size / largest;
        tp_add_real(&sum, &excess,
                    tp_power(a) == 2
                        ? ratio * ratio
                        : tp_real_pow(tp_fourth_root(size) / largest_root, 4 * tp_p(a)));
    } while (tp_advance_cursor(&cursor));

    if (tp_power(a) == 2)
        return for_backward ? -largest_root * tp_fourth_root(tp_real_sqrt(sum))
                            : largest * tp_real_sqrt(sum);
    const tp_real growth = tp_real_pow(sum, 0.25 / tp_p(a));
    return for_backward ? -largest_root * growth : tp_times_fourth_power(largest, growth);
}

/* Returns how often the gradient of the window at `input` goes to the element at `output`. */
TP_FN tp_real tp_share_of_window(const tp_args *a, tp_coord input, tp_coord output) {
    tp_real share = tp_has_least_count(a) && tp_was_filled(a, input)[0] ? 0 : 1;
    TP_UNROLL
    for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++)
        if (tp_has_border(a))
            share *= (tp_real)tp_reads_on_axis(a, tp_whole_window(a, axis), input.at[axis],
                                               output.at[axis]);
    return share;
}

TP_FN tp_real tp_gradient_again(const tp_args *a, tp_coord output) {
    const tp_real x = (tp_real)tp_load(a, TP_X, output, tp_output_type(a))[0];
    const tp_real root = tp_fourth_root(x < 0 ? -x : x);
    tp_cursor cursor = tp_cursor_of(a, output);
    tp_real sum = 0, excess = 0;
    /* Among bounds that decrease, this search may not find the ranges that were gathered. */
    if (tp_bounds_are_data(a) && cursor.range[2].count == 0)
        return 0;
    do {
        const tp_real norm = (tp_real)tp_read_lanes(a, TP_SAVED, cursor.input)[0];
        tp_real ratio = root / (norm < 0 ? -norm : tp_fourth_root(norm));
        ratio = ratio > 1 ? 1 : ratio; /* a high power would magnify that rounding */
        const tp_real part = tp_power(a) == 2 ? ratio : tp_real_pow(ratio, tp_p(a) - 1);
        const tp_real dy = (tp_real)tp_job_input(a, cursor.input)[0];
        const tp_real share = tp_share_of_window(a, cursor.input, output);
        if (share != 0)
            tp_add_real(&sum, &excess, tp_times_fourth_power(dy, part) * share);
    } while (tp_advance_cursor(&cursor));
    return x < 0 ? -sum : sum;
}

/* A CPU keeps this out of its loops. On a GPU a call would cost every thread a stack. */
#if TP_ON_CPU
#define TP_RARE_FN static __attribute__((noinline, cold, pure, unused))
#else
#define TP_RARE_FN TP_FN
#endif

/* This takes five numbers and not a tp_coord, which its callers would have to keep in memory. */
TP_RARE_FN tp_pack tp_redo_at(const tp_args *a, tp_pack result, tp_ints lost, tp_dim n, tp_dim c,
                              tp_dim d, tp_dim h, tp_dim w) {
    tp_u32 lanes = 0;
    TP_EACH_LANE(lane) lanes |= (tp_u32)(lost[lane] < 0) << lane % 32;
    for (int lane = 0; lanes; lane++, lanes >>= 1) {
        if (!(lanes & 1))
            continue;
        tp_coord output = tp_single(tp_coord_at(n, c, d, h, w));
        output.at[TP_LANE_AXIS] += lane;
        const tp_real again = TP_BACKWARD ? tp_gradient_again(a, output) : tp_norm_again(a, output);
        result = tp_select(tp_lanes_between(lane, lane + 1), tp_splat((tp_value)again), result);
    }
    return result;
}

/* Works out again the results at `coord` whose `lost` is negative. */
TP_FN tp_pack tp_redo(const tp_args *a, tp_coord coord, tp_pack result, tp_ints lost) {
    return tp_redo_at(a, result, lost & tp_lanes_between(coord.first, coord.end), coord.at[TP_N],
                      coord.at[TP_C], coord.at[TP_D], coord.at[TP_H], coord.at[TP_W]);
}

/* ---- The usual path ---- */

/* The norms at `coord`. A sum of minus zero is that of a window of zeros. Backward
 * gets a norm of 1 for those, which it can divide by. */
TP_FN tp_pack op_finish_at(const tp_args *a, tp_coord coord, tp_pack sum) {
    tp_pack norm = op_finish(a, op_tells_zeros(a) ? sum + 0 : sum);
    const tp_ints spared = TP_BITS(tp_ints, sum);
    tp_ints lost = tp_outside(sum, tp_min_safe_sum(a));
    if (tp_power(a) <= TP_ANY_POWER)
        lost = lost | tp_outside(norm, TP_MIN_NORMAL);
    if (tp_output_type(a) == TP_NO_TYPE)
        norm = tp_select(sum == 0, tp_splat(1), norm);
    if (op_tells_zeros(a) && TP_RARELY(tp_any_but(lost, spared)))
        norm = tp_redo(a, coord, norm, lost & ~spared & ~tp_is_nan(sum));
    return norm;
}

TP_FN tp_pack tp_nan_where(tp_ints mask, tp_pack value) {
    return TP_BITS(tp_pack, TP_BITS(tp_ints, value) | mask);
}

/* magnitude to the power of p - 1, or NaN where that underflows. */
TP_FN tp_pack tp_slope_power(const tp_args *a, tp_pack magnitude) {
    const tp_pack power = tp_raise(a, magnitude, -1);
    const int is_safe = tp_power(a) == 1 || tp_power(a) == 2;
    return is_safe ? power : tp_nan_where(power < (tp_value)TP_MIN_NORMAL, power);
}

/* A gradient has one factor from the window, which is this, and one from x. A factor that left the
 * range is NaN or infinite, and so is every sum that it joins. */
TP_FN tp_pack op_window_slope(const tp_args *a, tp_pack dy, tp_pack norm) {
    if (!op_tells_zeros(a))
        return dy;
    const tp_pack slope = dy / tp_slope_power(a, norm);
    const tp_ints underflowed = tp_below(tp_abs(slope), tp_min_normal(a)) & (dy != 0);
    return tp_nan_where(underflowed | (norm < 0), slope);
}

/* The elements of dx at `coord`, from the sums of their windows' factors. With p = 2 a finite
 * product is right as it is. */
TP_FN tp_pack op_gradient_at(const tp_args *a, tp_coord coord, tp_pack gathered, tp_pack x) {
    const tp_ints flat = tp_is_minus_zero(gathered) | (x == 0);
    tp_pack dx = gathered * x + 0;
    if (tp_power(a) != 2) {
        dx = tp_times_sign(gathered * tp_slope_power(a, tp_abs(x)), x);
        dx = tp_select(flat, tp_splat(0), tp_select(tp_is_nan(x), x, dx));
    }
    const tp_ints lost = tp_is_nan(dx * 0);
    if (!op_tells_zeros(a) || !TP_RARELY(tp_any(lost)))
        return dx;
    return tp_redo(a, coord, tp_select(flat, tp_splat(0), dx), lost & ~flat & ~tp_is_nan(x));
}
