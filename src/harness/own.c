#include "src/harness/own.h"

#include "problems/error.h"
#include "src/reference/element.h"
#include "src/reference/walk.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* The first choice reduces each window from op_init, tap by tap. On a global window the second
 * reduces the odd and the even taps separately, and merges the two. */
static const char IN_ORDER[] = "span:width=1,group=1", IN_TWO_LANES[] = "span:width=2,group=1";

/* Only one pipeline takes ranges. Its scalar form goes in order through each chunk of a range. */
static const char RANGES_IN_ORDER[] = "segment:width=1,group=1";

/* A second run of a harness's job. It is on the CPU, takes the taps in order, and has wide elements
 * and no ending. */
typedef struct scalar_run {
    tilepool_problem problem;
    tilepool_window window;
    tilepool_tensor x, y, dx;
    tilepool_job job;
    tp_harness harness;
    tp_buffer buffer; /* of the result */
    double tolerance; /* of the job that is checked */
    double *shifts;   /* how far each result moves when x moves by the tolerance, or NULL */
    double min_scale;
} scalar_run;

static size_t stored_elements(const tp_storage *storage) {
    return storage->tensor ? (storage->end - storage->begin) / tp_type_size(storage->type) : 0;
}

static long double element_of(const tp_storage *storage, size_t number) {
    return tp_element_load_exactly(storage->type, storage->host + storage->begin, (int64_t)number);
}

/* Returns a factor between 1 - most and 1 + most. Equal values get equal factors, so ties stay
 * ties. */
static double factor_for(double value, double most) {
    union {
        double value;
        uint64_t bits;
    } seed = {value};
    return 1 + most * (ldexp((double)tp_random(&seed.bits), -63) - 1);
}

/* Both harnesses have the same strides, so their storage matches element for element. */
static tilepool_status run_on_inputs(scalar_run *run, const tp_harness *from, double shake) {
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        const tp_storage *source = &from->storage[buffer], *copy = &run->harness.storage[buffer];
        for (size_t i = 0, count = copy->written ? 0 : stored_elements(copy); i < count; i++) {
            if (buffer == TP_BUFFER_INDICES) {
                tp_index_store(
                    copy->type, copy->host + copy->begin, (int64_t)i,
                    tp_index_load(source->type, source->host + source->begin, (int64_t)i));
                continue;
            }
            long double value = element_of(source, i);
            if (buffer == TP_BUFFER_X && shake)
                value *= factor_for((double)value, shake);
            tp_element_store(copy->type, copy->host + copy->begin, (int64_t)i, value);
        }
    }
    tp_harness_keep_bounds(&run->harness, from->buffers.count, from->buffers.length);
    return tp_harness_run(&run->harness);
}

static bool is_wide(tilepool_type type) {
    return tp_type_size(type) >= 4 && type != TILEPOOL_F32;
}

/* The job's own alignment may be too small for wide elements. */
static const tilepool_tensor *realigned(const tilepool_tensor *given, tilepool_tensor *copy) {
    if (!given)
        return NULL;
    *copy = *given;
    copy->alignment = 0;
    return copy;
}

/* A selection keeps its precision, since keys that tie in f32 need not tie in f64. */
static tilepool_status open_run(scalar_run *run, tilepool_context *cpu, const tp_harness *checked) {
    tilepool_problem *problem = &run->problem;
    *problem = checked->job.problem;
    const bool narrow = tp_op_selects(&checked->job.op) && !is_wide(problem->in_type) &&
                        !is_wide(problem->out_type) && problem->compute_type != TILEPOOL_F64;
    problem->out_type = problem->compute_type = narrow ? TILEPOOL_F32 : TILEPOOL_F64;
    /* A double would lose the digits that decide a selection among 64-bit integers. */
    if (tp_type_size(problem->in_type) < 8 || !tp_op_selects(&checked->job.op))
        problem->in_type = problem->out_type;
    problem->block_shape = (tilepool_block_shape){0};
    run->window = checked->job.window;
    run->window.border_number =
        tp_element_round(checked->job.problem.in_type, run->window.border_number);
    run->job = checked->given;
    run->job.window = &run->window;
    run->job.problem = problem;
    run->job.x = realigned(run->job.x, &run->x);
    run->job.y = realigned(run->job.y, &run->y);
    run->job.dx = realigned(run->job.dx, &run->dx);
    run->job.ending = NULL;
    run->job.pipeline = tp_has_ranges(&run->window) ? RANGES_IN_ORDER : IN_ORDER;
    run->buffer = tp_result_buffer(&checked->job);
    run->tolerance = tp_tolerance(&checked->job);
    const tilepool_status status = tp_harness_open(&run->harness, cpu, &run->job, 0);
    if (status != TILEPOOL_OK)
        return tp_fail(status, "no scalar run of %s to compare with: %s", checked->job.op.file,
                       tilepool_error());
    return TILEPOOL_OK;
}

static double finite_size(double value) {
    return isfinite(value) ? fabs(value) : 0;
}

/* The size of the terms inside the user's functions is unknown. So the error allowed is the sum of
 * three parts: a share of the result, the change in the result when x changes by that share, and
 * the mean of both over all results. Any one part may be near 0 by chance. */
static tilepool_status run_and_measure(scalar_run *run, const tp_harness *checked) {
    const tp_storage *result = &run->harness.storage[run->buffer];
    const size_t count = stored_elements(result);
    if (count && !tp_op_selects(&checked->job.op)) {
        run->shifts = calloc(count, sizeof *run->shifts);
        if (!run->shifts)
            return tp_fail(TILEPOOL_NO_MEMORY, "out of memory for the scalar run");
        TP_TRY(run_on_inputs(run, checked, run->tolerance));
        for (size_t i = 0; i < count; i++)
            run->shifts[i] = (double)element_of(result, i);
    }
    TP_TRY(run_on_inputs(run, checked, 0));

    const size_t origin = (result->origin - result->begin) / tp_type_size(result->type);
    const tp_tensor written = tp_harness_in_run(&run->harness, run->buffer);
    const double elements = (double)tp_tensor_elements(&written);
    run->min_scale = checked->job.problem.in_type == TILEPOOL_F64 ? DBL_MIN : FLT_MIN;
    for (tp_walk walk = tp_walk_start(&written, 3, TILEPOOL_CHANNELS_FIRST, 0);
         run->shifts && walk.left; tp_walk_next(&walk)) {
        double *shift = &run->shifts[origin + walk.offset];
        const double value = (double)element_of(result, origin + walk.offset);
        *shift = finite_size(*shift - value);
        run->min_scale += (finite_size(value) + *shift / run->tolerance) / elements;
    }
    return TILEPOOL_OK;
}

static tp_exact scalar_result(const void *user, const int64_t at[5]) {
    const scalar_run *run = user;
    const tp_job *job = &run->harness.job;
    const tp_storage *result = &run->harness.storage[run->buffer];
    const size_t number = (result->origin - result->begin) / tp_type_size(result->type) +
                          tp_offset(result->tensor, at);
    tp_exact exact = {element_of(result, number), .index = -1};
    exact.scale = fabsl(exact.value) + run->min_scale +
                  (run->shifts ? run->shifts[number] / run->tolerance : 0);
    /* Whether such a gradient is infinite or NaN depends on the order, and on what underflows. */
    exact.unspecified = job->backward && !isfinite(exact.value);
    if (job->problem.output_index && !job->backward)
        exact.index = tp_index_load(job->problem.index_type,
                                    tp_harness_host(&run->harness, TP_BUFFER_INDICES),
                                    tp_offset(&job->indices, at));
    return exact;
}

static tilepool_status compare(tilepool_context *cpu, const tp_harness *harness, tp_results results,
                               tp_coverage *coverage) {
    scalar_run run = {0};
    tilepool_status status = open_run(&run, cpu, harness);
    if (status == TILEPOOL_OK)
        status = run_and_measure(&run, harness);
    results.own_result = scalar_result;
    results.user = &run;
    if (status == TILEPOOL_OK) {
        status = tp_compare(&results, coverage);
        if (status == TILEPOOL_FAILED && !tp_op_has(&harness->job.op, TP_SELECTS | TP_ADDS))
            status = tp_fail(status,
                             "%s; op_merge of %s may not be associative and commutative, or its "
                             "op_init not neutral",
                             tilepool_error(), harness->job.op.file);
    }
    tp_harness_close(&run.harness);
    free(run.shifts);
    return status;
}

/* Half of the windows are positive, for operations that take logarithms or roots. */
static tilepool_status check_grouping(tilepool_context *cpu, const tp_job *job) {
    enum { WINDOWS = 32, TAPS = 13 };
    tilepool_problem problem = {.size = sizeof problem,
                                .in_type = TILEPOOL_F64,
                                .op_source = job->problem.op_source,
                                .op_file = job->problem.op_file};
    for (int i = 0; i < TP_MAX_PARAMETERS; i++)
        problem.op_parameters[i] = job->problem.op_parameters[i];
    const tilepool_window window = {.size = sizeof window, .kind = TILEPOOL_GLOBAL};
    const tilepool_tensor shape = {.size = sizeof shape, .rank = 3, .extent = {WINDOWS, 1, TAPS}};
    const tilepool_job regrouped = {.size = sizeof regrouped,
                                    .problem = &problem,
                                    .window = &window,
                                    .x = &shape,
                                    .pipeline = IN_TWO_LANES};
    tp_harness harness;
    tilepool_status status = tp_harness_open(&harness, cpu, &regrouped, 0);
    double *x = tp_harness_host(&harness, TP_BUFFER_X);
    uint64_t state = 1;
    for (int i = 0; status == TILEPOOL_OK && i < WINDOWS * TAPS; i++)
        x[i] = ldexp((double)tp_random(&state), -62) - (i / TAPS % 2 ? 2 : 0);
    if (status == TILEPOOL_OK)
        status = tp_harness_run(&harness);
    if (status == TILEPOOL_OK)
        status = compare(cpu, &harness, (tp_results){.job = &harness.job, .host = harness.buffers},
                         NULL);
    tp_harness_close(&harness);
    if (status != TILEPOOL_OK)
        return tp_fail(status, "with the odd and the even of %d made-up taps merged apart, %s",
                       TAPS, tilepool_error());
    return TILEPOOL_OK;
}

tilepool_status tp_compare_own(const tp_harness *harness, tp_results results,
                               tp_coverage *coverage) {
    const tilepool_options options = {.size = sizeof options, .tuning_file = ""};
    tilepool_context *cpu;
    TP_TRY(tilepool_context_create(&options, &cpu));
    tilepool_status status = TILEPOOL_OK;
    if (!tp_op_has(&harness->job.op, TP_SELECTS | TP_ADDS))
        status = check_grouping(cpu, &harness->job);
    if (status == TILEPOOL_OK)
        status = compare(cpu, harness, results, coverage);
    tilepool_context_destroy(cpu);
    return status;
}
