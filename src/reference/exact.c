#include "src/reference/exact.h"

#include "problems/ending.h"
#include "problems/names.h"
#include "src/reference/bounds.h"
#include "src/reference/element.h"
#include "src/reference/roi.h"
#include "src/reference/walk.h"

#include <math.h>
#include <string.h>

/* The mean of a window is rounded too, which moves each distance from it. This is the share of the
 * tolerance that the mean may be off by: about ten units in its last place. */
static const long double ERROR_OF_MEAN = 0.125L;

/* Returns whether the window has a tap inside x or its border. */
static bool window_of(const tp_reference *reference, const int64_t output[5], tp_bounds window[3]) {
    for (int a = 0; a < 3; a++)
        window[a] = tp_window_bounds(reference->job, &reference->host, a, output[2 + a]);
    return window[0].real && window[1].real && window[2].real;
}

/* Finds the element of x that a tap reads. Returns false if it reads the border's number. */
static bool element_read(const tp_job *job, const int64_t tap[5], int64_t element[5]) {
    memcpy(element, tap, 5 * sizeof *tap);
    for (int a = 0; job->window.border && a < 3; a++)
        element[2 + a] = tp_position_read(job, a, tap[2 + a]);
    return element[2] >= 0 && element[3] >= 0 && element[4] >= 0;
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

/* Returns an element's index, in any mode but `window`. */
static int64_t index_of_element(const tp_job *job, const int64_t at[5]) {
    const int64_t *extent = job->x.extent;
    const int64_t in_plane = (at[2] * extent[3] + at[3]) * extent[4] + at[4];
    const int64_t plane = (at[0] * extent[1] + at[1]) * extent[2] * extent[3] * extent[4];
    switch (job->problem.index_mode) {
    case TILEPOOL_INDEX_OFFSET:
        return tp_offset(&job->x, at);
    case TILEPOOL_INDEX_FLAT:
        return plane + in_plane;
    case TILEPOOL_INDEX_FLAT_COLMAJOR:
        return plane + (at[4] * extent[3] + at[3]) * extent[2] + at[2];
    case TILEPOOL_INDEX_SAMPLE:
        return in_plane * extent[1] + at[1];
    default:
        return in_plane;
    }
}

static int64_t index_of(const tp_job *job, const tp_bounds window[3], const int64_t tap[5]) {
    int64_t element[5], number = 0;
    if (!element_read(job, tap, element))
        return -1;
    if (job->problem.index_mode != TILEPOOL_INDEX_WINDOW)
        return index_of_element(job, element);
    for (int a = 0; a < 3; a++)
        number = number * window[a].taps + (tap[2 + a] - window[a].start) / window[a].step;
    return number;
}

/* Returns true if an index names `element`, which the window reads. */
static bool names_element(const tp_job *job, const tp_bounds window[3], int64_t index,
                          const int64_t element[5]) {
    if (job->problem.index_mode != TILEPOOL_INDEX_WINDOW)
        return index == index_of_element(job, element);
    if (index < 0)
        return false;
    for (int a = 2; a >= 0; a--) {
        const int64_t place = window[a].start + index % window[a].taps * window[a].step;
        if (place > window[a].last || tp_position_read(job, a, place) != element[2 + a])
            return false;
        index /= window[a].taps;
    }
    return index == 0;
}

int64_t tp_some_index(const tp_reference *reference, const int64_t at[5], uint64_t choice) {
    if (tp_has_boxes(&reference->job->window))
        return tp_some_roi_index(reference->job, &reference->host, at, choice);
    tp_bounds window[3];
    int64_t tap[5] = {at[0], at[1]};
    if (!window_of(reference, at, window))
        return -1;
    for (int a = 0; a < 3; a++) {
        tap[2 + a] = window[a].first + (int64_t)(choice % window[a].real) * window[a].step;
        choice /= window[a].real;
    }
    return index_of(reference->job, window, tap);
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

/* Returns true if a tap is real, and gives its value. That is 0 where the job has no x. */
static bool read_tap(const tp_reference *reference, const int64_t tap[5], long double *value) {
    const tp_job *job = reference->job;
    int64_t element[5];
    if (!element_read(job, tap, element)) {
        *value = tp_element_round_exactly(job->problem.in_type, job->window.border_number);
        return job->problem.nan != TILEPOOL_NAN_OMIT || job->unpools || !isnan(*value);
    }
    *value = tp_job_reads_x(job) ? x_at(reference, element) : 0;
    return is_real(reference, element);
}

static uint64_t mixed(uint64_t bits) {
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
    return (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
}

/* The made-up input orders its columns, then the rows of each, then the layers of each of those. So
 * a window's best costs about the sum of its lengths, and not their product. */
static bool find_best(const tp_reference *reference, const tp_bounds window[3], int a,
                      uint64_t seed, int64_t best[5]) {
    long double unused;
    if (a < 0)
        return read_tap(reference, best, &unused);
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
    return window_of(reference, at, window) && !tp_has_too_few_taps(reference, at) &&
                   find_best(reference, window, 2, seed, tap)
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

/* A selecting operation that skips NaN takes it for padding. */
static bool counts_as_tap(const tp_job *job, long double value) {
    return !isnan(value) || job->problem.nan != TILEPOOL_NAN_SKIP || !tp_op_selects(&job->op);
}

bool tp_has_too_few_taps(const tp_reference *reference, const int64_t output[5]) {
    int64_t missing = reference->job->problem.min_count;
    tp_bounds window[3];
    if (missing <= 0 || !window_of(reference, output, window))
        return missing > 0;
    int64_t tap[5] = {output[0], output[1], window[0].first, window[1].first, window[2].first};
    long double x;
    do
        missing -= read_tap(reference, tap, &x) && counts_as_tap(reference->job, x);
    while (missing && advance(tap, window));
    return missing > 0;
}

static bool beats(const tilepool_problem *problem, long double value, bool any, long double best) {
    return isnan(value) || !any || (problem->op == TILEPOOL_MIN ? value < best : value > best);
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
    long double x;
    do
        if (read_tap(reference, tap, &x))
            largest = fmax(largest, fabs((double)x));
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

static bool measures_spread(tilepool_op op) {
    return op == TILEPOOL_VAR || op == TILEPOOL_STD;
}

static tp_exact result_of_no_tap(const tp_job *job) {
    const tilepool_op op = job->problem.op;
    tp_exact result = {op == TILEPOOL_MAX   ? -INFINITY
                       : op == TILEPOOL_MIN ? INFINITY
                                            : 0,
                       .index = -1};
    if (measures_spread(op) ||
        (job->problem.nan == TILEPOOL_NAN_OMIT && (op == TILEPOOL_AVG || tp_op_selects(&job->op))))
        result.value = NAN;
    return result;
}

static tp_exact select_tap(const tp_reference *reference, const int64_t output[5],
                           const tp_bounds window[3], tp_cached_window *found) {
    const tp_job *job = reference->job;
    tp_exact result = {.index = -1};
    int64_t tap[5] = {output[0], output[1], window[0].first, window[1].first, window[2].first};
    int64_t element[5];
    long double x;
    do {
        if (!read_tap(reference, tap, &x) || !counts_as_tap(job, x))
            continue;
        const long double value = job->problem.op == TILEPOOL_ABSMAX ? fabsl(x) : x;
        if (!beats(&job->problem, value, found->real++ > 0, result.value))
            continue;
        result.value = value;
        result.index = index_of(job, window, tap);
        element_read(job, tap, element);
        memcpy(found->position, element + 2, sizeof found->position);
    } while (advance(tap, window));
    return result;
}

static tp_exact add_taps(const tp_reference *reference, const int64_t output[5],
                         const tp_bounds window[3], tp_cached_window *found) {
    const tilepool_problem *problem = &reference->job->problem;
    const tilepool_op op = problem->op;
    const bool adds_integers =
        !tp_type_is_float(problem->in_type) && (op == TILEPOOL_SUM || op == TILEPOOL_AVG);
    const long double unit = op == TILEPOOL_LP ? unit_of(reference, output, window) : 1;
    tp_exact result = {.index = -1};
    int128 integer_sum = 0;
    int64_t tap[5] = {output[0], output[1], window[0].first, window[1].first, window[2].first};
    long double x;
    do {
        if (!read_tap(reference, tap, &x))
            continue;
        found->real++;
        const long double term = term_of(problem, x / unit);
        result.value += term;
        result.scale += fabsl(term);
        integer_sum += adds_integers ? (int128)term : 0;
    } while (advance(tap, window));

    if (op == TILEPOOL_COUNT)
        return (tp_exact){found->real, .index = -1};
    if (op == TILEPOOL_LP)
        result.value = result.scale = unit * powl(result.value, 1 / (long double)problem->p);
    const long double divisor =
        op == TILEPOOL_AVG && found->real ? divisor_of(problem, window, found->real) : 1;
    result.value =
        adds_integers ? integer_mean(reference->job, integer_sum, divisor) : result.value / divisor;
    result.scale /= fabsl(divisor);
    return result;
}

/* Distances are taken from the first tap and then from their mean, so that equal taps give exactly
 * 0 and 64-bit integers keep their digits. */
static tp_exact measure_spread(const tp_reference *reference, const int64_t output[5],
                               const tp_bounds window[3], tp_cached_window *found) {
    const tilepool_problem *problem = &reference->job->problem;
    int64_t tap[5] = {output[0], output[1], window[0].first, window[1].first, window[2].first};
    long double x, origin = 0, sum = 0, squares = 0;
    do {
        if (!read_tap(reference, tap, &x))
            continue;
        origin = found->real++ ? origin : x;
        sum += x - origin;
    } while (advance(tap, window));
    if (found->real <= problem->ddof)
        return (tp_exact){NAN, .index = -1};
    const long double shift = sum / found->real;
    do
        if (read_tap(reference, tap, &x))
            squares += (x - origin - shift) * (x - origin - shift);
    while (advance(tap, window));

    found->mean = origin + shift;
    found->deviation = sqrtl(squares / found->real);
    const long double correction = (long double)found->real / (found->real - problem->ddof);
    const long double loose = found->deviation + ERROR_OF_MEAN * fabsl(found->mean);
    if (problem->op == TILEPOOL_VAR)
        return (tp_exact){squares / (found->real - problem->ddof),
                          correction * found->deviation * loose, .index = -1};
    return (tp_exact){sqrtl(squares / (found->real - problem->ddof)),
                      squares ? sqrtl(correction) * loose : 0, .index = -1};
}

/* `found` gets what a gradient needs of the window. That of an average may have no x, and asks only
 * for the count. */
static tp_exact reduce(const tp_reference *reference, const int64_t output[5],
                       tp_cached_window *found) {
    const tp_job *job = reference->job;
    tp_exact result = {0};
    tp_bounds window[3];
    *found = (tp_cached_window){.position = {-1, -1, -1}};
    if (window_of(reference, output, window))
        result = tp_op_selects(&job->op) ? select_tap(reference, output, window, found)
                 : measures_spread(job->problem.op)
                     ? measure_spread(reference, output, window, found)
                     : add_taps(reference, output, window, found);
    if (found->real < job->problem.min_count)
        return (tp_exact){job->problem.fill, .index = -1, .filled = true};
    return found->real ? result : result_of_no_tap(job);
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
    const int64_t index = tp_index_load(job->problem.index_type, reference->host.indices,
                                        tp_offset(&job->indices, output));
    return names_element(job, window, index, tap);
}

/* Given indices settle a selection's gradient, since they are -1 where the taps are too few. */
static bool has_gradient(tp_reference *reference, const int64_t output[5],
                         const tp_bounds window[3]) {
    const tilepool_problem *problem = &reference->job->problem;
    if (problem->op == TILEPOOL_COUNT)
        return false;
    if (problem->output_index)
        return true;
    if (tp_op_selects(&reference->job->op))
        return recall(reference, output)->real >= problem->min_count;
    if (problem->min_count && real_taps(reference, output, window) < problem->min_count)
        return false;
    if (!measures_spread(problem->op))
        return true;
    const tp_cached_window *found = recall(reference, output);
    return found->real > problem->ddof && (problem->op == TILEPOOL_VAR || found->value != 0);
}

/* The slope of var or std is a multiple of the tap's distance from the mean, and so has the error
 * of the mean even where it is 0. */
static tp_exact slope_of_spread(const tilepool_problem *problem, const tp_cached_window *found,
                                long double x) {
    const long double distance = x - found->mean, freedom = found->real - problem->ddof;
    const long double loose =
        fabsl(distance) + ERROR_OF_MEAN * (fabsl(found->mean) + found->deviation);
    if (problem->op == TILEPOOL_VAR)
        return (tp_exact){2 * distance / freedom, 2 * loose / freedom, .index = -1};
    const long double from_root = ERROR_OF_MEAN * fabsl(distance * found->mean) / found->deviation;
    return (tp_exact){distance / (freedom * found->value),
                      (loose + from_root) / (freedom * found->value), .index = -1};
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

/* Returns what an output sends to an element through one tap that reads it. */
static tp_exact share_of(tp_reference *reference, const int64_t output[5],
                         const tp_bounds window[3], const int64_t element[5]) {
    const tp_job *job = reference->job;
    const long double dy = dy_at(reference, output);
    if (measures_spread(job->problem.op)) {
        const tp_cached_window *found = recall(reference, output);
        const tp_exact slope = slope_of_spread(&job->problem, found, x_at(reference, element));
        return (tp_exact){slope.value * dy, slope.scale * fabsl(dy),
                          .unspecified = isinf(dy) || isinf(found->mean)};
    }
    const long double slope = slope_of(reference, output, window, element);
    if (slope == 0 && tp_op_selects(&job->op))
        return (tp_exact){0};
    return (tp_exact){slope * dy, fabsl(slope * dy), .unspecified = isinf(slope)};
}

static int64_t taps_reading(const tp_job *job, const tp_bounds window[3],
                            const int64_t element[5]) {
    int64_t taps = 1;
    for (int a = 0; taps && a < 3; a++)
        taps *= tp_taps_reading(job, a, &window[a], element[2 + a]);
    return taps;
}

/* Computes an element of dx from the outputs whose windows read it, in row-major order. */
static tp_exact gather(tp_reference *reference, const int64_t at[5]) {
    const tp_job *job = reference->job;
    tp_exact result = {.index = -1};
    tp_bounds outputs[3], window[3];
    int64_t output[5] = {at[0], at[1]};
    if (!is_real(reference, at) || (tp_has_ranges(&job->window) && !reference->host.count))
        return result;
    for (int a = 0; a < 3; a++) {
        outputs[a] = tp_nearby_outputs(job, &reference->host, a, at[2 + a]);
        output[2 + a] = outputs[a].first;
    }
    do {
        const int64_t taps =
            window_of(reference, output, window) ? taps_reading(job, window, at) : 0;
        if (!taps || !has_gradient(reference, output, window))
            continue;
        if (job->unpools) {
            if (is_selected(reference, output, window, at))
                result.value = dy_at(reference, output);
            continue;
        }
        const tp_exact share = share_of(reference, output, window, at);
        const int64_t shares = tp_op_selects(&job->op) ? 1 : taps;
        result.value += shares * share.value;
        result.scale += shares * share.scale;
        result.unspecified |= share.unspecified;
    } while (advance(output, outputs));
    return result;
}

tp_exact tp_exact_result(tp_reference *reference, const int64_t at[5]) {
    if (tp_has_boxes(&reference->job->window))
        return tp_exact_roi_result(reference->job, &reference->host, at);
    tp_cached_window found;
    return reference->job->backward ? gather(reference, at) : reduce(reference, at, &found);
}
