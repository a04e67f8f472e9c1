#include "src/reference/compare.h"

#include "problems/ending.h"
#include "problems/error.h"
#include "problems/names.h"
#include "problems/text.h"
#include "src/reference/bounds.h"
#include "src/reference/element.h"
#include "src/reference/walk.h"
#include "tile/types.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_STRETCHES = 251 };
static const double ENDING_TOLERANCE = 1e-5;

static double real_taps(const tp_job *job) {
    double taps = 1;
    for (int a = 0; a < 3; a++)
        taps *= fmin((double)job->axis[a].length,
                     job->window.border ? INFINITY : (double)job->axis[a].x_extent);
    return taps;
}

/* Returns about how many taps the reference reads for the whole run. */
static double taps_in_run(const tp_job *job, const tilepool_buffers *run) {
    enum { TAPS_OF_A_BIN = 16 };
    const tp_tensor y = tp_part_in_run(job, run, TP_BUFFER_Y);
    if (tp_has_boxes(&job->window))
        return job->backward ? (double)tp_tensor_elements(&job->dx) * (double)run->count
                             : (double)tp_tensor_elements(&y) * TAPS_OF_A_BIN;
    if (!tp_has_ranges(&job->window))
        return (double)tp_tensor_elements(&y) * real_taps(job);
    double taps = 0;
    for (int64_t range = 0; range < run->count; range++)
        taps += (double)tp_window_bounds(job, run, 2, range).taps + 1;
    return taps * (double)y.extent[0] * (double)y.extent[1];
}

double tp_tolerance(const tp_job *job) {
    const tilepool_problem *problem = &job->problem;
    tilepool_type compute = problem->compute_type;
    const bool spread = problem->op == TILEPOOL_VAR || problem->op == TILEPOOL_STD;
    const bool needs_floats = problem->op == TILEPOOL_LP || problem->op == TILEPOOL_OWN || spread;
    const bool wide =
        problem->in_type == TILEPOOL_F64 ||
        (spread && !tp_type_is_float(problem->in_type) && problem->out_type == TILEPOOL_F64);
    /* Squares past 2^53 are added as doubles, unless the output is an integer. */
    const bool rounds_squares = problem->op == TILEPOOL_SUMSQ &&
                                tp_type_size(problem->in_type) >= 4 &&
                                tp_type_is_float(problem->out_type);
    if (!tp_type_is_float(compute) && !tp_type_is_float(problem->in_type) && !needs_floats)
        compute = rounds_squares ? TILEPOOL_F64 : TILEPOOL_I64;
    else if (!compute || (needs_floats && !tp_type_is_float(compute)))
        compute = wide ? TILEPOOL_F64 : TILEPOOL_F32;

    double tolerance = compute == TILEPOOL_F64 ? 1e-13 : compute == TILEPOOL_F32 ? 1e-5 : 0;
    /* The semantics give no bound for a sum in f16 or bf16, so each term and step may round
     * once. */
    if (compute == TILEPOOL_F16 || compute == TILEPOOL_BF16)
        tolerance = (real_taps(job) + 4) * (compute == TILEPOOL_F16 ? 0x1p-10 : 0x1p-7);
    /* Nothing compensates an own merge, so its error grows as a random walk does. */
    if (problem->op == TILEPOOL_OWN && tolerance < 0x1p-10)
        tolerance *= 2 + sqrt(real_taps(job)) / 8;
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

/* A value, and the error that it may have before it is rounded. */
typedef struct estimate {
    long double value, slack;
} estimate;

static estimate ended(const tp_job *job, estimate result, long double old) {
    const tilepool_ending *ending = &job->ending;
    if (!tp_ending_acts(ending))
        return result;
    const long double scaled = ending->scale * result.value, moved = scaled + ending->shift;
    const long double clamped = moved < ending->low    ? ending->low
                                : moved > ending->high ? ending->high
                                                       : moved;
    if (tp_ending_only_clamps(ending) && tp_is_int64(tp_type_code(job->problem.out_type)))
        return (estimate){clamped, result.slack};
    const long double added = ending->blend * old;
    const long double size = (isfinite(scaled) ? fabsl(scaled) : 0) + fabs(ending->shift) +
                             fabsl(clamped) + fabsl(added);
    return (estimate){clamped + added, (isfinite(scaled) ? fabs(ending->scale) * result.slack : 0) +
                                           ENDING_TOLERANCE * size};
}

/* Returns true if some value within the slack rounds to `got`. */
static bool rounds_to(tilepool_type type, estimate wanted, long double got) {
    if (got == wanted.value || (isnan(got) && isnan(wanted.value)))
        return true;
    if (tp_type_is_float(type) && tp_type_size(type) < 4 && (float)wanted.value != wanted.value)
        wanted.slack += 0x1p-24 * fabsl(wanted.value); /* it may go by way of f32 */
    if (type == TILEPOOL_F64 && (double)wanted.value != wanted.value)
        wanted.slack += 0x1p-62 * fabsl(wanted.value); /* a long double is rounded too */
    if (!isfinite(wanted.value))
        wanted.slack = 0;
    return tp_element_round_exactly(type, wanted.value - wanted.slack) <= got &&
           got <= tp_element_round_exactly(type, wanted.value + wanted.slack);
}

typedef struct comparison {
    const tp_results *results;
    tp_reference reference;
    double tolerance;
    tp_tensor result; /* the part of y or dx that the run writes */
} comparison;

static tp_exact exact_result(comparison *state, const int64_t at[5]) {
    const tp_results *results = state->results;
    if (!results->own_result)
        return tp_exact_result(&state->reference, at);
    if (!results->job->backward && tp_has_too_few_taps(&state->reference, at))
        return (tp_exact){results->job->problem.fill, .index = -1, .filled = true};
    return results->own_result(results->user, at);
}

static tilepool_status check_element(comparison *state, const tp_walk *walk) {
    const tp_results *results = state->results;
    const tp_job *job = results->job;
    const tilepool_problem *problem = &job->problem;
    const char *source = results->own_result ? "a scalar run" : "the reference";
    tp_exact exact = exact_result(state, walk->at);
    if (exact.unspecified)
        return TILEPOOL_OK;
    /* A term below the normal numbers has the error of the least of those. */
    if (job->backward && problem->op == TILEPOOL_LP && exact.scale > 0)
        exact.scale = fmaxl(exact.scale, problem->in_type == TILEPOOL_F64 ? DBL_MIN : FLT_MIN);

    const tilepool_type type = job->backward ? problem->in_type : problem->out_type;
    const long double got = tp_element_load_exactly(
        type, job->backward ? results->host.dx : results->host.y, walk->offset);
    estimate wanted = {exact.value, state->tolerance * exact.scale};
    if (!exact.filled)
        wanted = ended(job, wanted,
                       job->ending.blend ? tp_element_load_exactly(type, results->old, walk->offset)
                                         : 0);
    const int digits = tp_type_is_float(type) ? 17 : 20;
    if (!rounds_to(type, wanted, got))
        return tp_fail(TILEPOOL_FAILED, "%s%s is %.*Lg, but %s gives %.*Lg",
                       job->backward ? "dx" : "y", place_text(job, walk->at).chars, digits, got,
                       source, digits, wanted.value);
    if (job->backward || !problem->output_index)
        return TILEPOOL_OK;
    const int64_t index = tp_index_load(problem->index_type, results->host.indices,
                                        tp_offset(&job->indices, walk->at));
    if (index != exact.index)
        return tp_fail(TILEPOOL_FAILED, "indices%s is %" PRId64 ", but %s gives %" PRId64,
                       place_text(job, walk->at).chars, index, source, exact.index);
    return TILEPOOL_OK;
}

static tilepool_status check_elements(comparison *state, int64_t first, int64_t count) {
    const tp_job *job = state->results->job;
    const tp_tensor *result = &state->result;
    const tilepool_layout order = tp_nearest_layout(result, job->spatial_rank);
    for (tp_walk walk = tp_walk_start(result, job->spatial_rank, order, first); count-- > 0;
         tp_walk_next(&walk))
        TP_TRY(check_element(state, &walk));
    return TILEPOOL_OK;
}

static tilepool_status check_covered(comparison *state, tp_coverage *coverage) {
    const int64_t elements = tp_tensor_elements(&state->result);
    const double taps = taps_in_run(state->results->job, &state->results->host) + (double)elements;
    coverage->elements = coverage->checked = elements;
    if (taps <= (double)coverage->max_taps)
        return check_elements(state, 0, elements);

    /* Stretches of equal length are spread evenly, with the first and the last at the ends. */
    const double affordable = (double)coverage->max_taps / taps * (double)elements;
    const int64_t stretches = (int64_t)fmax(2, fmin(affordable, MAX_STRETCHES));
    const int64_t length = (int64_t)fmax(1, affordable / (double)stretches);
    coverage->checked = stretches * length < elements ? stretches * length : elements;
    for (int64_t stretch = 0; elements && stretch < stretches; stretch++)
        TP_TRY(check_elements(state, (elements - length) * stretch / (stretches - 1), length));
    return TILEPOOL_OK;
}

tilepool_status tp_compare(const tp_results *results, tp_coverage *coverage) {
    const tp_job *job = results->job;
    if ((job->ending.blend && !results->old) ||
        (job->problem.op == TILEPOOL_OWN && !job->unpools && !results->own_result))
        return tp_fail(TILEPOOL_INVALID,
                       "a job that blends or has its own operation needs a harness");
    comparison state = {results,
                        {job, results->host, calloc(TP_CACHED_WINDOWS, sizeof(tp_cached_window))},
                        tp_tolerance(job),
                        tp_part_in_run(job, &results->host, tp_result_buffer(job))};
    if (!state.reference.cache)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory for the reference");
    tp_coverage everything = {.max_taps = INT64_MAX};
    const tilepool_status status = check_covered(&state, coverage ? coverage : &everything);
    free(state.reference.cache);
    return status;
}
