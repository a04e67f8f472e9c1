#include "src/reference/reference.h"

#include "problems/error.h"
#include "problems/names.h"
#include "problems/text.h"
#include "src/reference/element.h"
#include "src/reference/exact.h"
#include "src/reference/walk.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_PIECES = 251 };

static double real_taps(const tp_job *job) {
    double taps = 1;
    for (int a = 0; a < 3; a++)
        taps *= fmin((double)job->axis[a].length, (double)job->axis[a].input);
    return taps;
}

/* The error allowed before the last rounding, as a share of the terms' magnitudes. */
static double tolerance_of(const tp_job *job) {
    const tilepool_problem *problem = &job->problem;
    tilepool_type compute = problem->compute_type;
    if (!compute && !tp_type_is_float(problem->in_type) && problem->op != TILEPOOL_LP)
        compute = TILEPOOL_I64;
    else if (!compute)
        compute = problem->in_type == TILEPOOL_F64 ? TILEPOOL_F64 : TILEPOOL_F32;

    double tolerance = compute == TILEPOOL_F64 ? 1e-13 : compute == TILEPOOL_F32 ? 1e-5 : 0;
    /* The semantics bound no narrow sum, so each term and step gets a rounding of its own. */
    if (compute == TILEPOOL_F16 || compute == TILEPOOL_BF16)
        tolerance = (real_taps(job) + 4) * (compute == TILEPOOL_F16 ? 0x1p-10 : 0x1p-7);
    /* The norm's error is raised to the power p - 1. */
    return job->backward && problem->op == TILEPOOL_LP ? tolerance * (1 + problem->p) : tolerance;
}

static tp_text place_text(const tp_job *job, const int64_t at[5]) {
    int64_t ordered[5] = {0};
    tp_in_layout_order(at, job->spatial_rank, TILEPOOL_CHANNELS_FIRST, ordered);
    tp_text text = {0};
    for (int i = 0; i < 2 + job->spatial_rank; i++)
        tp_append(&text, "[%" PRId64 "]", ordered[i]);
    return text;
}

/* Accepts whatever a value within the tolerance of the exact one rounds to. */
static tilepool_status check_value(const tp_job *job, const int64_t at[5], tp_exact exact,
                                   double tolerance, double got) {
    const tilepool_type type = job->backward ? job->problem.in_type : job->problem.out_type;
    if (got == exact.value || (isnan(got) && isnan(exact.value)))
        return TILEPOOL_OK;
    long double slack = tolerance * exact.scale;
    if (tp_type_is_float(type) && tp_type_size(type) < 4 && (float)exact.value != exact.value)
        slack += 0x1p-24 * fabsl(exact.value); /* it may go by way of f32 */
    if (!isfinite(exact.value))
        slack = 0;
    const double low = tp_element_round(type, (double)(exact.value - slack));
    const double high = tp_element_round(type, (double)(exact.value + slack));
    if (low <= got && got <= high)
        return TILEPOOL_OK;
    return tp_fail(TILEPOOL_FAILED, "%s%s is %.17g, but the reference gives %.17Lg",
                   job->backward ? "dx" : "y", place_text(job, at).chars, got, exact.value);
}

static tilepool_status check_element(tp_reference *reference, const tp_walk *walk,
                                     double tolerance) {
    const tp_job *job = reference->job;
    const tilepool_problem *problem = &job->problem;
    if (job->backward) {
        tp_exact gradient = tp_exact_gradient(reference, walk->at);
        if (gradient.unspecified)
            return TILEPOOL_OK;
        /* A term below the normal numbers has the error of the least of those. */
        if (problem->op == TILEPOOL_LP && gradient.scale > 0)
            gradient.scale =
                fmaxl(gradient.scale, problem->in_type == TILEPOOL_F64 ? DBL_MIN : FLT_MIN);
        return check_value(job, walk->at, gradient, tolerance,
                           tp_element_load(problem->in_type, reference->host.dx, walk->offset));
    }

    const tp_exact exact = tp_exact_output(reference, walk->at);
    TP_TRY(check_value(job, walk->at, exact, tolerance,
                       tp_element_load(problem->out_type, reference->host.y, walk->offset)));
    if (!problem->output_index)
        return TILEPOOL_OK;
    const int64_t index = tp_index_load(problem->index_type, reference->host.indices,
                                        tp_offset(&job->indices, walk->at));
    if (index != exact.index)
        return tp_fail(TILEPOOL_FAILED,
                       "indices%s is %" PRId64 ", but the reference gives %" PRId64,
                       place_text(job, walk->at).chars, index, exact.index);
    return TILEPOOL_OK;
}

static tilepool_status check_elements(tp_reference *reference, int64_t first, int64_t count) {
    const tp_job *job = reference->job;
    const tp_tensor *result = job->backward ? &job->dx : &job->y;
    const tilepool_layout order = tp_nearest_layout(result, job->spatial_rank);
    const double tolerance = tolerance_of(job);
    for (tp_walk walk = tp_walk_start(result, job->spatial_rank, order, first); count-- > 0;
         tp_walk_next(&walk))
        TP_TRY(check_element(reference, &walk, tolerance));
    return TILEPOOL_OK;
}

static tilepool_status check_covered(tp_reference *reference, tp_coverage *coverage) {
    const tp_job *job = reference->job;
    const int64_t elements = tp_tensor_elements(job->backward ? &job->dx : &job->y);
    const double taps = (double)tp_tensor_elements(&job->y) * real_taps(job) + (double)elements;
    coverage->elements = coverage->checked = elements;
    if (taps <= (double)coverage->most_taps)
        return check_elements(reference, 0, elements);

    /* Pieces of equal length, evenly spread, the first and the last at the ends. */
    const double affordable = (double)coverage->most_taps / taps * (double)elements;
    const int64_t pieces = (int64_t)fmax(2, fmin(affordable, MOST_PIECES));
    const int64_t length = (int64_t)fmax(1, affordable / (double)pieces);
    coverage->checked = pieces * length < elements ? pieces * length : elements;
    for (int64_t piece = 0; elements && piece < pieces; piece++)
        TP_TRY(check_elements(reference, (elements - length) * piece / (pieces - 1), length));
    return TILEPOOL_OK;
}

tilepool_status tp_reference_verify(const tilepool_job *job, const tilepool_buffers *host,
                                    tp_coverage *coverage) {
    tp_job resolved;
    TP_TRY(tp_job_resolve(job, &resolved));
    tp_reference reference = {&resolved, *host, calloc(TP_WINDOW_MEMOS, sizeof(tp_window_memo))};
    if (!reference.memos)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory for the reference");
    tp_coverage everything = {.most_taps = INT64_MAX};
    const tilepool_status status = check_covered(&reference, coverage ? coverage : &everything);
    free(reference.memos);
    return status;
}
