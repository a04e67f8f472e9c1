/* Which type the lanes of a pack hold, and what a label means. */
#include "problems/job_limits.h"
#include "problems/names.h"
#include "src/pass/pass.h"

/* Labels must rise in the order of the real taps, as ties are settled by comparing them. */
static bool indices_rise_with_taps(const tp_pass *pass) {
    int64_t inner = 0;
    for (int axis = TP_W; axis >= TP_D; axis--) {
        const int64_t extent = tp_geometry_on(pass, axis)->input;
        if (extent > 1 && pass->index_stride[axis] <= inner)
            return false;
        inner += (extent - 1) * pass->index_stride[axis];
    }
    return true;
}

/* Returns a bound on the labels, or INT64_MAX. */
static int64_t weigh_labels(tp_pass *pass, bool by_tap_number) {
    int64_t taps = 1, bound = 0;
    for (int i = 2; i >= 0; i--) {
        const tp_geometry *g = &pass->axis[i];
        const int64_t stride = pass->index_stride[TP_D + i];
        pass->label_weight[i] = by_tap_number ? taps : tp_saturating_product(g->dilation, stride);
        if (__builtin_add_overflow(
                bound, tp_saturating_product(g->length - 1, pass->label_weight[i]), &bound))
            return INT64_MAX;
        taps *= g->length;
    }
    return bound;
}

/* Returns whether labels and indices need 64-bit lanes. */
static bool settle_indexing(const tilepool_problem *problem, int64_t largest_index, tp_pass *pass) {
    if (!problem->output_index)
        return false;
    /* Room for the label of no tap, and for `scan` to count past a window's end. */
    const int64_t most_narrow = INT64_C(1) << 29, most_wide = INT64_C(1) << 61;
    int indexing = TP_INDEX_PAST_ORIGIN;
    if (problem->index_mode == TILEPOOL_INDEX_WINDOW)
        indexing = TP_INDEX_IS_LABEL;
    else if (!pass->backward &&
             (!indices_rise_with_taps(pass) || weigh_labels(pass, false) >= most_wide))
        indexing = TP_INDEX_FROM_NUMBERS;
    pass->choices.indexing = indexing;
    pass->choices.index_type = (tp_i32)problem->index_type;
    return weigh_labels(pass, indexing != TP_INDEX_PAST_ORIGIN) >= most_narrow ||
           largest_index > INT32_MAX;
}

static bool needs_wide_lanes(tilepool_type type) {
    return type == TILEPOOL_F64 || type == TILEPOOL_I32;
}

static void settle_selection(const tilepool_problem *problem, tp_pass *pass) {
    const tilepool_type type = problem->in_type;
    const bool is_float = tp_type_is_float(type);
    pass->choices.skips_nan = is_float && problem->nan == TILEPOOL_NAN_SKIP;
    /* The magnitude of the lowest integer does not fit its own type. */
    const bool has_ranks = is_float ? tp_type_size(type) == 2 : problem->op != TILEPOOL_ABSMAX;
    if (has_ranks && type == problem->out_type && !problem->output_index && !pass->generic &&
        problem->compute_type != TILEPOOL_F64) {
        pass->ranked_type = (int)type;
        pass->lane_bytes = tp_type_size(type);
        pass->float_lanes = false;
    }
}

/* Floats add small integers exactly, and a rounded quotient cannot land on a false tie while the
 * sum leaves two bits to spare. Only sums past those of f64 need integer lanes. */
static void settle_integer_sum(const tilepool_problem *problem, tp_pass *pass) {
    const int64_t largest = problem->in_type == TILEPOOL_I32 ? INT64_C(1) << 31 : 256;
    const int64_t term = problem->op == TILEPOOL_SUMSQ ? largest * largest : largest;
    const int64_t bound = tp_saturating_product(term, tp_most_sources(pass));
    if (bound > INT64_C(1) << 22 || problem->divisor == TILEPOOL_DIVISOR_NUMBER)
        pass->lane_bytes = 8;
    pass->float_lanes =
        bound <= INT64_C(1) << 51 || bound == INT64_MAX || problem->op == TILEPOOL_SUMSQ;
    pass->exact_sums = bound <= INT64_C(1) << 53 || !pass->float_lanes;
}

static void settle_sum(const tilepool_problem *problem, tp_pass *pass) {
    const tilepool_type compute = problem->compute_type;
    const bool integral = !tp_type_is_float(problem->in_type);
    pass->choices.integral = integral && problem->op == TILEPOOL_AVG;
    if (problem->op == TILEPOOL_LP)
        pass->choices.power = problem->p == 1 ? 1 : problem->p == 2 ? 2 : 0;

    if (compute != TILEPOOL_TYPE_DEFAULT && tp_type_is_float(compute)) {
        if (tp_type_size(compute) < pass->lane_bytes)
            pass->choices.rounding_type = (tp_i32)compute;
    } else if (problem->op == TILEPOOL_LP) {
        /* A root magnifies errors by 1 / p, and high powers soon leave the range of f32. */
        if (integral || problem->p < 1 || problem->p > 4)
            pass->lane_bytes = 8;
    } else if (integral) {
        settle_integer_sum(problem, pass);
    }
}

void tp_settle_numerics(const tilepool_problem *problem, int64_t largest_index, tp_pass *pass) {
    const bool wide = settle_indexing(problem, largest_index, pass) ||
                      needs_wide_lanes(problem->in_type) || needs_wide_lanes(problem->out_type) ||
                      problem->compute_type == TILEPOOL_F64;
    pass->lane_bytes = wide ? 8 : 4;
    pass->float_lanes = true;
    if ((problem->op <= TILEPOOL_ABSMAX) && !pass->backward)
        settle_selection(problem, pass);
    else
        settle_sum(problem, pass);
}
