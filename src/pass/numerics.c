#include "src/pass/numerics.h"

#include "problems/ending.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "src/pass/window_map.h"

#include <float.h>
#include <math.h>

/* Tap indices must rise in the order of the real taps, as ties are chosen by comparing them. */
static bool indices_rise_with_taps(const tp_pass *pass) {
    int64_t inner = 0;
    for (int axis = TP_W; axis >= TP_D; axis--) {
        const int64_t extent = tp_geometry_on(pass, axis)->x_extent;
        if (extent > 1 && pass->index_stride[axis] <= inner)
            return false;
        inner += (extent - 1) * pass->index_stride[axis];
    }
    return true;
}

/* Returns a bound on the tap indices, or INT64_MAX. */
static int64_t set_tap_strides(tp_pass *pass, bool by_tap_number) {
    int64_t taps = 1, bound = 0;
    for (int i = 2; i >= 0; i--) {
        const tp_geometry *g = &pass->axis[i];
        const int64_t stride = pass->index_stride[TP_D + i];
        pass->tap_stride[i] = by_tap_number ? taps : tp_saturating_product(g->dilation, stride);
        if (__builtin_add_overflow(bound, tp_saturating_product(g->length - 1, pass->tap_stride[i]),
                                   &bound))
            return INT64_MAX;
        taps *= g->length;
    }
    return bound;
}

int64_t tp_set_indexing(tp_pass *pass, int indexing) {
    pass->choices.indexing = indexing;
    return set_tap_strides(pass, indexing != TP_INDEX_PAST_ORIGIN);
}

/* Returns whether tap indices and indices need 64-bit lanes. */
static bool choose_indexing(const tilepool_problem *problem, int64_t largest_index, tp_pass *pass) {
    if (!problem->output_index)
        return false;
    /* The lanes must also hold the argmax of no tap, and `scan` counts past a window's end. */
    const int64_t max_narrow = INT64_C(1) << 29, max_wide = INT64_C(1) << 61;
    int indexing = TP_INDEX_PAST_ORIGIN;
    if (problem->index_mode == TILEPOOL_INDEX_WINDOW)
        indexing = TP_INDEX_IS_ARGMAX;
    else if (!pass->backward && (pass->column_major || !indices_rise_with_taps(pass) ||
                                 set_tap_strides(pass, false) >= max_wide))
        indexing = TP_INDEX_FROM_NUMBERS;
    pass->indexing_without_border = indexing;
    int64_t bound = tp_set_indexing(pass, indexing);
    /* Through a border, an index is no fixed distance from the window's origin. */
    if (pass->choices.border && !pass->backward && indexing == TP_INDEX_PAST_ORIGIN)
        bound = tp_max(bound, tp_set_indexing(pass, TP_INDEX_FROM_NUMBERS));
    return bound >= max_narrow || largest_index > INT32_MAX;
}

static bool needs_wide_lanes(tilepool_type type) {
    return tp_digits_of(tp_type_code(type)) > FLT_MANT_DIG;
}

static bool leaves_f32(double value) {
    return value != 0 && isfinite(value) && !isnormal((float)value);
}

/* Whether digits that a double lacks would show in the output. */
static bool shows_low_bits(const tp_pass *pass) {
    return tp_is_int64(pass->choices.output_type) && tp_ending_only_clamps(&pass->ending);
}

static void choose_selection(const tilepool_problem *problem, tp_pass *pass) {
    tp_choices *choices = &pass->choices;
    const int type = choices->input_type;
    if (!tp_pass_has(pass, TP_ORDERS_BITS))
        return;
    const bool keeps_bits = type == choices->output_type && tp_ending_only_clamps(&pass->ending) &&
                            !choices->empty_is_nan;
    /* tp_number_in_lanes makes no 8-bit float. */
    const bool has_numbers =
        choices->ending || choices->least_count || choices->border == TP_BORDER_CONSTANT;
    const bool is_plain_byte = tp_element_size(type) == 1 && tp_on_cpu(pass) && !has_numbers;
    /* Rounding keeps the order, so floats serve 64-bit integers too, unless their low bits or a
     * tie matter. */
    if (tp_is_int64(type)) {
        pass->float_lanes = !shows_low_bits(pass) && !problem->output_index;
        /* Integers have no value to spare for an empty window, so an index or a count tells it. */
        choices->counts = !pass->float_lanes && !keeps_bits && !problem->output_index;
    } else if ((tp_is_integer(type) || tp_element_size(type) == 2 || is_plain_byte) && keeps_bits &&
               !problem->output_index && !pass->generic &&
               choices->least_count != TP_COUNT_IN_STATE && problem->compute_type != TILEPOOL_F64) {
        pass->ordered_type = type;
        pass->lane_bytes = tp_element_size(type);
        pass->float_lanes = false;
    }
}

/* Floats add small integers exactly, and a rounded quotient cannot land on a false tie while the
 * sum leaves two bits to spare. Only sums past those of f64 need integer lanes. */
static void choose_integer_sum(const tilepool_problem *problem, tp_pass *pass) {
    const bool squares = tp_pass_has(pass, TP_SQUARES);
    const int digits = (int)tp_max(tp_digits_of(pass->choices.input_type), 8);
    const double bound = ldexp((double)tp_max_inputs(pass), squares ? 2 * digits : digits);
    if (bound > 0x1p22 || problem->divisor == TILEPOOL_DIVISOR_NUMBER)
        pass->lane_bytes = 8;
    /* Large squares saturate every narrower integer type, and a float or a scale rounds them. */
    pass->float_lanes = bound <= 0x1p51 || (squares && !shows_low_bits(pass));
    pass->exact_sums = bound <= 0x1p53 || !pass->float_lanes;
}

/* A root magnifies errors by 1 / p, and high powers soon leave the range of f32. Low ones leave it
 * in the tails of a smooth function, and each such result is worked out again from all its taps.
 * Where windows overlap much, that costs hundreds of times as much, so a CPU rules it out. */
static void choose_norm(const tilepool_problem *problem, tp_pass *pass) {
    enum { MIN_COSTLY_OVERLAP = 49 };
    enum { MAX_ROUGH_GRADIENT_POWER = 16 }; /* a gradient magnifies a power's error p times */
    const bool integral = !tp_type_is_float(problem->in_type);
    const bool has_wide_range =
        problem->in_type == TILEPOOL_F32 || problem->in_type == TILEPOOL_BF16;
    if (tp_on_cpu(pass) && problem->p > 4 && !integral && pass->lane_bytes == 4 &&
        (!pass->backward || problem->p <= MAX_ROUGH_GRADIENT_POWER))
        pass->choices.power = TP_ROUGH_POWER;
    if (integral || problem->p < 1 || problem->p > 4 ||
        (tp_on_cpu(pass) && has_wide_range && pass->choices.power > 1 &&
         tp_overlap(pass) >= MIN_COSTLY_OVERLAP))
        pass->lane_bytes = 8;
}

static void choose_sum(const tilepool_problem *problem, tp_pass *pass) {
    const tilepool_type compute = problem->compute_type;
    const bool integral = !tp_type_is_float(problem->in_type);
    if (tp_pass_has(pass, TP_NORM) && problem->p <= 4 && problem->p == floor(problem->p))
        pass->choices.power = (tp_i32)problem->p;

    if (compute != TILEPOOL_TYPE_DEFAULT && tp_type_is_float(compute)) {
        if (tp_type_size(compute) < pass->lane_bytes && tp_pass_has(pass, TP_SELECTS | TP_ADDS))
            pass->choices.rounding_type = tp_type_code(compute);
    } else if (tp_pass_has(pass, TP_NORM)) {
        choose_norm(problem, pass);
    } else if (integral && problem->op != TILEPOOL_OWN && tp_pass_has(pass, TP_ADDS)) {
        choose_integer_sum(problem, pass);
    }
}

static void choose_dropped_taps(const tp_job *job, tp_pass *pass) {
    const tilepool_problem *problem = &job->problem;
    tp_choices *choices = &pass->choices;
    choices->skips_nan = tp_type_is_float(problem->in_type) &&
                         (problem->nan == TILEPOOL_NAN_OMIT ||
                          (problem->nan == TILEPOOL_NAN_SKIP && tp_pass_selects(pass)));
    choices->counts = (choices->skips_nan || choices->masked) && tp_pass_has(pass, TP_DIVIDES) &&
                      problem->divisor == TILEPOOL_DIVISOR_VALID;
    choices->empty_is_nan = problem->nan == TILEPOOL_NAN_OMIT && !pass->backward &&
                            tp_pass_has(pass, TP_SELECTS | TP_DIVIDES);
}

/* Backward, a selection's indices already say which windows were filled. */
static void choose_least_count(tp_pass *pass) {
    tp_choices *choices = &pass->choices;
    if (pass->min_count == 0 || (pass->backward && tp_pass_has(pass, TP_SELECTS)))
        return;
    choices->least_count = choices->skips_nan || choices->masked ? TP_COUNT_IN_STATE
                           : pass->window.border                 ? TP_COUNT_WITH_BORDER
                                                                 : TP_COUNT_BY_MAP;
}

/* A bound on the taps that a state may have to count. */
static double largest_count(const tp_pass *pass) {
    const bool counts = pass->choices.least_count == TP_COUNT_IN_STATE ||
                        pass->choices.op == TILEPOOL_COUNT || tp_pass_has(pass, TP_MOMENTS);
    return counts ? (double)(pass->axis[0].length * pass->axis[1].length * pass->axis[2].length)
                  : 0;
}

/* The lanes of a range cannot follow from its length. Counts that are joined in a tree stay
 * accurate in f32, but a generic kernel adds them one by one, and `count` must be exact. */
static bool counts_range_in_f64(const tp_pass *pass) {
    return pass->choices.op == TILEPOOL_COUNT || (pass->generic && pass->choices.counts);
}

/* A bound on the magnitude of what the job divides by. */
static double largest_divisor(const tilepool_problem *problem, const tp_pass *pass) {
    if (!tp_pass_has(pass, TP_DIVIDES))
        return 1;
    if (problem->divisor == TILEPOOL_DIVISOR_NUMBER)
        return fabs(pass->divisor_number);
    double taps = 1;
    for (const tp_geometry *g = pass->axis; g < pass->axis + 3; g++)
        taps *= (double)(problem->divisor == TILEPOOL_DIVISOR_VALID && !pass->window.border
                             ? tp_min(g->length, g->x_extent)
                             : g->length);
    return taps;
}

void tp_choose_numerics(const tp_job *job, tp_pass *pass) {
    const tilepool_problem *problem = &job->problem;
    bool wide = choose_indexing(problem, problem->output_index ? tp_largest_index(job) : 0, pass);
    choose_dropped_taps(job, pass);
    choose_least_count(pass);
    /* A border's taps are real, so the window map counts them as it does the padding. */
    if (pass->window.border && problem->divisor == TILEPOOL_DIVISOR_VALID &&
        !pass->choices.counts && tp_pass_has(pass, TP_DIVIDES))
        pass->choices.divisor = TP_DIVISOR_PADDED;
    const double divisor = largest_divisor(problem, pass);
    const bool is_unknown = tp_bounds_are_data(pass) && tp_pass_has(pass, TP_DIVIDES) &&
                            problem->divisor != TILEPOOL_DIVISOR_NUMBER;
    pass->choices.large_divisor =
        !tp_on_cpu(pass) && (is_unknown || divisor > TP_MAX_SMALL_DIVISOR);
    /* f32 would round it, and a sum of as many ones. A range must put up with that, or its bits
     * would depend on how long the others may be. */
    wide |= divisor > 0x1p24 && !is_unknown;
    wide |= largest_count(pass) > 0x1p24 && !tp_bounds_are_data(pass);
    wide |= tp_bounds_are_data(pass) && counts_range_in_f64(pass);
    wide |= pass->generic && tp_pass_has(pass, TP_MOMENTS); /* so that one kernel is enough */
    wide |= needs_wide_lanes(problem->in_type) || needs_wide_lanes(problem->out_type) ||
            problem->compute_type == TILEPOOL_F64 || leaves_f32(job->ending.scale) ||
            leaves_f32(job->ending.shift) || leaves_f32(job->ending.blend);
    pass->lane_bytes = wide ? 8 : 4;
    pass->float_lanes = !(job->unpools && tp_is_int64(pass->choices.input_type));
    if (job->unpools || (problem->op == TILEPOOL_COUNT && !pass->backward))
        pass->exact_sums = true;
    else if (tp_pass_selects(pass))
        choose_selection(problem, pass);
    else
        choose_sum(problem, pass);
}

double tp_number_in_lanes(const tp_pass *pass, double number) {
    const int type = pass->ordered_type, digits = tp_digits_of(type);
    if (type == TP_NO_TYPE)
        return number;
    const double past = ldexp(1, digits);
    if (tp_is_integer(type))
        return nearbyint(fmax(fmin(number, past - 1), tp_form_of(type) == TP_SIGNED ? -past : 0));
    const int sign = 1 << 15, bias = (sign >> (digits + 1)) - 1;
    if (isnan(number))
        return sign - past / 2;
    const int exponent = (int)tp_min(tp_max(ilogb(number), 1 - bias), bias);
    const double bits =
        (exponent + bias - 1) * past + nearbyint(ldexp(fabs(number), digits - exponent));
    return fmin(bits, sign - past) + (signbit(number) ? sign : 0);
}
