#include "src/reference/exact.h"

#include "problems/ending.h"
#include "problems/names.h"
#include "src/reference/bounds.h"
#include "src/reference/element.h"
#include "src/reference/walk.h"

#include <math.h>
#include <string.h>

/* Returns whether the window has a tap inside x. */
static bool window_of(const tp_job *job, const int64_t output[5], tp_bounds window[3]) {
    for (int a = 0; a < 3; a++)
        window[a] = tp_window_bounds(job, a, output[2 + a]);
    return window[0].real && window[1].real && window[2].real;
}

static long double divisor_of(const tilepool_problem *problem, const tp_bounds window[3],
                              int64_t real) {
    if (problem->divisor == TILEPOOL_DIVISOR_NUMBER)
        return problem->divisor_number;
    if (problem->divisor == TILEPOOL_DIVISOR_VALID)
        return real ? real : 1;
    long double count = 1;
    for (int a = 0; a < 3; a++)
        count *= problem->divisor == TILEPOOL_DIVISOR_PADDED ? window[a].padded : window[a].taps;
    return count;
}

static int64_t index_of(const tp_job *job, const tp_bounds window[3], const int64_t tap[5]) {
    const int64_t *extent = job->x.extent;
    const int64_t in_plane = (tap[2] * extent[3] + tap[3]) * extent[4] + tap[4];
    const int64_t plane = (tap[0] * extent[1] + tap[1]) * extent[2] * extent[3] * extent[4];
    int64_t number = 0;
    switch (job->problem.index_mode) {
    case TILEPOOL_INDEX_WINDOW:
        for (int a = 0; a < 3; a++)
            number = number * window[a].taps + (tap[2 + a] - window[a].start) / window[a].step;
        return number;
    case TILEPOOL_INDEX_OFFSET:
        return tp_offset(&job->x, tap);
    case TILEPOOL_INDEX_FLAT:
        return plane + in_plane;
    case TILEPOOL_INDEX_FLAT_COLMAJOR:
        return plane + (tap[4] * extent[3] + tap[3]) * extent[2] + tap[2];
    case TILEPOOL_INDEX_SAMPLE:
        return in_plane * extent[1] + tap[1];
    default:
        return in_plane;
    }
}

int64_t tp_some_index(const tp_job *job, const int64_t at[5], uint64_t choice) {
    tp_bounds window[3];
    int64_t tap[5] = {at[0], at[1]};
    if (!window_of(job, at, window))
        return -1;
    for (int a = 0; a < 3; a++) {
        tap[2 + a] = window[a].first + (int64_t)(choice % window[a].real) * window[a].step;
        choice /= window[a].real;
    }
    return index_of(job, window, tap);
}

static long double x_at(const tp_reference *reference, const int64_t at[5]) {
    const tp_job *job = reference->job;
    return tp_element_load_exactly(job->problem.in_type, reference->host.x, tp_offset(&job->x, at));
}

static long double dy_at(const tp_reference *reference, const int64_t at[5]) {
    const tp_job *job = reference->job;
    return tp_element_load_exactly(job->problem.out_type, reference->host.dy,
                                   tp_offset(&job->y, at));
}

static bool hides_taps(const tp_job *job) {
    return job->masked || (job->problem.nan == TILEPOOL_NAN_OMIT && !job->unpools);
}

/* Returns true if an element of x is neither masked nor omitted. */
static bool is_real(const tp_reference *reference, const int64_t at[5]) {
    const tp_job *job = reference->job;
    if (!hides_taps(job))
        return true;
    if (job->masked && !((const uint8_t *)reference->host.mask)[tp_offset(&job->mask, at)])
        return false;
    return job->problem.nan != TILEPOOL_NAN_OMIT || !isnan(x_at(reference, at));
}

static uint64_t mixed(uint64_t bits) {
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
    return (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
}

/* The made-up input orders its columns, then the rows of each, then the layers of each of those. So
 * a window's best costs about the sum of its lengths, and not their product. */
static bool find_best(const tp_reference *reference, const tp_bounds window[3], int a,
                      uint64_t seed, int64_t best[5]) {
    if (a < 0)
        return is_real(reference, best);
    bool found = false;
    uint64_t highest = 0;
    for (int64_t position = window[a].first; position <= window[a].last;
         position += window[a].step) {
        const uint64_t score = mixed(seed + (uint64_t)position);
        int64_t tap[5] = {best[0], best[1], best[2], best[3], best[4]};
        tap[2 + a] = position;
        if (score >= highest && find_best(reference, window, a - 1, score, tap)) {
            memcpy(best, tap, sizeof tap);
            highest = score;
            found = true;
        }
    }
    return found;
}

int64_t tp_pooled_index(const tp_reference *reference, const int64_t at[5], uint64_t seed) {
    const tp_job *job = reference->job;
    tp_bounds window[3];
    int64_t tap[5] = {at[0], at[1]};
    seed = mixed(seed + (uint64_t)(at[0] * job->x.extent[1] + at[1]));
    return window_of(job, at, window) && find_best(reference, window, 2, seed, tap)
               ? index_of(job, window, tap)
               : -1;
}

/* Moves `at` through a box in row-major order. Returns false after its last point. */
static bool advance(int64_t at[5], const tp_bounds box[3]) {
    for (int a = 2; a >= 0; a--) {
        at[2 + a] += box[a].step;
        if (at[2 + a] <= box[a].last)
            return true;
        at[2 + a] = box[a].first;
    }
    return false;
}

static bool beats(const tilepool_problem *problem, long double value, bool any, long double best) {
    if (isnan(value))
        return problem->nan == TILEPOOL_NAN_PROPAGATE;
    return !any || (problem->op == TILEPOOL_MIN ? value < best : value > best);
}

static long double term_of(const tilepool_problem *problem, long double value) {
    if (problem->op == TILEPOOL_SUMSQ || (problem->op == TILEPOOL_LP && problem->p == 2))
        return value * value;
    return problem->op == TILEPOOL_LP ? powl(fabsl(value), problem->p) : value;
}

/* Returns a window's largest magnitude. lp divides the taps by it, so that no power overflows. */
static long double unit_of(const tp_reference *reference, const int64_t output[5],
                           const tp_bounds window[3]) {
    int64_t tap[5] = {output[0], output[1], window[0].first, window[1].first, window[2].first};
    double largest = 0;
    do
        if (is_real(reference, tap))
            largest = fmax(largest, fabs((double)x_at(reference, tap)));
    while (advance(tap, window));
    return largest > 0 && isfinite(largest) ? largest : 1;
}

__extension__ typedef __int128 int128;

/* A long double has too few digits for a sum of 64-bit integers, or for the fraction of their mean.
 */
static long double integer_mean(const tp_job *job, int128 sum, long double divisor) {
    if (tp_type_is_float(job->problem.out_type) || !tp_ending_only_clamps(&job->ending))
        return (long double)sum / divisor;
    const int128 whole = sum / (int128)divisor;
    const long double odd = (long double)(whole % 2); /* so that a tie goes to the even side */
    const long double fraction = (long double)(sum % (int128)divisor) / divisor;
    return (long double)(whole + (int128)(rintl(odd + fraction) - odd));
}

static long double result_of_no_tap(const tp_job *job) {
    const tilepool_op op = job->problem.op;
    if (job->problem.nan == TILEPOOL_NAN_OMIT && (op == TILEPOOL_AVG || tp_op_selects(&job->op)))
        return NAN;
    return op == TILEPOOL_MAX ? -INFINITY : op == TILEPOOL_MIN ? INFINITY : 0;
}

/* `found` gets the count of real taps, and the position of the selected one or -1s. The gradient of
 * an average may have no x, and asks only for the count. */
static tp_exact reduce(tp_reference *reference, const int64_t output[5], tp_cached_window *found) {
    const tilepool_problem *problem = &reference->job->problem;
    const tilepool_op op = problem->op;
    const tp_exact nothing = {result_of_no_tap(reference->job), .index = -1};
    const bool adds_integers =
        !tp_type_is_float(problem->in_type) && (op == TILEPOOL_SUM || op == TILEPOOL_AVG);
    tp_exact result = {.index = -1};
    int128 integer_sum = 0;
    tp_bounds window[3];
    *found = (tp_cached_window){.position = {-1, -1, -1}};
    if (!window_of(reference->job, output, window))
        return nothing;

    const bool has_x = tp_job_reads_x(reference->job);
    const long double unit = op == TILEPOOL_LP ? unit_of(reference, output, window) : 1;
    int64_t tap[5] = {output[0], output[1], window[0].first, window[1].first, window[2].first};
    do {
        if (!is_real(reference, tap))
            continue;
        found->real++;
        const long double x = has_x ? x_at(reference, tap) : 0;
        const long double value = op == TILEPOOL_ABSMAX ? fabsl(x) : x;
        if (!tp_op_selects(&reference->job->op)) {
            const long double term = term_of(problem, value / unit);
            result.value += term;
            result.scale += fabsl(term);
            integer_sum += adds_integers ? (int128)term : 0;
        } else if (beats(problem, value, found->position[0] >= 0, result.value)) {
            result.value = value;
            result.index = index_of(reference->job, window, tap);
            memcpy(found->position, tap + 2, sizeof found->position);
        }
    } while (advance(tap, window));

    if (result.index < 0 && (!found->real || tp_op_selects(&reference->job->op)))
        return nothing;
    if (op == TILEPOOL_LP)
        result.value = result.scale = unit * powl(result.value, 1 / (long double)problem->p);
    const long double divisor = op == TILEPOOL_AVG ? divisor_of(problem, window, found->real) : 1;
    result.value =
        adds_integers ? integer_mean(reference->job, integer_sum, divisor) : result.value / divisor;
    result.scale /= fabsl(divisor);
    return result;
}

static const tp_cached_window *recall(tp_reference *reference, const int64_t output[5]) {
    int64_t number = 0;
    for (int a = 0; a < 5; a++)
        number = number * reference->job->y.extent[a] + output[a];
    tp_cached_window *entry = &reference->cache[number % TP_CACHED_WINDOWS];
    if (entry->number != number + 1) {
        const long double value = reduce(reference, output, entry).value;
        entry->number = number + 1;
        entry->value = value;
    }
    return entry;
}

static int64_t real_taps(tp_reference *reference, const int64_t output[5],
                         const tp_bounds window[3]) {
    return hides_taps(reference->job) ? recall(reference, output)->real
                                      : window[0].real * window[1].real * window[2].real;
}

static double sign_of(double value) {
    return value > 0 ? 1 : value < 0 ? -1 : value;
}

static bool is_selected(tp_reference *reference, const int64_t output[5], const tp_bounds window[3],
                        const int64_t tap[5]) {
    const tp_job *job = reference->job;
    if (!job->problem.output_index)
        return !memcmp(recall(reference, output)->position, tap + 2, 3 * sizeof *tap);
    return index_of(job, window, tap) == tp_index_load(job->problem.index_type,
                                                       reference->host.indices,
                                                       tp_offset(&job->indices, output));
}

/* Returns the derivative of an output by one of its real taps. */
static long double slope_of(tp_reference *reference, const int64_t output[5],
                            const tp_bounds window[3], const int64_t tap[5]) {
    const tilepool_problem *problem = &reference->job->problem;
    const double x = tp_job_reads_x(reference->job) ? (double)x_at(reference, tap) : 0;
    switch (problem->op) {
    case TILEPOOL_SUM:
        return 1;
    case TILEPOOL_AVG:
        return 1 / divisor_of(problem, window, real_taps(reference, output, window));
    case TILEPOOL_SUMSQ:
        return 2.0L * x;
    case TILEPOOL_LP:
        return x == 0
                   ? 0
                   : sign_of(x) * powl(fabs(x) / recall(reference, output)->value, problem->p - 1);
    default:
        if (!is_selected(reference, output, window, tap))
            return 0;
        return problem->op == TILEPOOL_ABSMAX ? sign_of(x) : 1;
    }
}

static bool has_tap(const tp_bounds window[3], const int64_t tap[5]) {
    for (int a = 0; a < 3; a++)
        if (tap[2 + a] < window[a].first || tap[2 + a] > window[a].last ||
            (tap[2 + a] - window[a].first) % window[a].step)
            return false;
    return true;
}

/* Computes an element of dx from the outputs whose windows have it, in row-major order. */
static tp_exact gather(tp_reference *reference, const int64_t at[5]) {
    const tp_job *job = reference->job;
    tp_exact result = {.index = -1};
    tp_bounds outputs[3], window[3];
    int64_t output[5] = {at[0], at[1]};
    if (!is_real(reference, at))
        return result;
    for (int a = 0; a < 3; a++) {
        outputs[a] = tp_nearby_outputs(job, a, at[2 + a]);
        output[2 + a] = outputs[a].first;
    }
    do {
        if (!window_of(job, output, window) || !has_tap(window, at))
            continue;
        if (job->unpools) {
            if (is_selected(reference, output, window, at))
                result.value = dy_at(reference, output);
            continue;
        }
        const long double slope = slope_of(reference, output, window, at);
        if (slope == 0 && tp_op_selects(&job->op))
            continue;
        result.unspecified |= isinf(slope);
        const long double term = slope * dy_at(reference, output);
        result.value += term;
        result.scale += fabsl(term);
    } while (advance(output, outputs));
    return result;
}

tp_exact tp_exact_result(tp_reference *reference, const int64_t at[5]) {
    tp_cached_window found;
    return reference->job->backward ? gather(reference, at) : reduce(reference, at, &found);
}
