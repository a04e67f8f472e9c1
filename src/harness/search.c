#include "src/harness/search.h"

#include "problems/error.h"
#include "problems/flags.h"
#include "src/harness/harness.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "src/policy/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROUNDS = 3, MAX_TRIED = (MAX_ROUNDS + 1) * TP_MAX_CANDIDATES + 1 };
static const double TIMING_SECONDS = 0.04;
static const double MARGIN = 1.03; /* a smaller lead may be noise */
static const int64_t MAX_VERIFIED_TAPS = 50000000;

typedef struct search {
    tilepool_context *context;
    tp_search_progress *progress;
    tp_harness harness; /* its plan is the leader's */
    tp_finding leader;
    void *workspace; /* for plans that need more than the harness has */
    int tried;
    tp_schedule schedules[MAX_TRIED];
} search;

/* The job is parsed from its own line, just as it will be from a tuning file. */
static tilepool_status describe(const tp_job *job, tilepool_job **described) {
    char line[TILEPOOL_LINE_CAPACITY];
    tp_job_line(job, line);
    return tp_job_parse_with_op(line, job->problem.op_source, job->problem.op_file, described);
}

/* Returns true if the chip can follow the job's choice, and that leads to launches not yet
 * tried. */
static bool is_new(search *state, const tp_job *job) {
    tp_schedule *schedule = &state->schedules[state->tried];
    if (tp_schedule_job(job, &state->context->device.chip, TP_FITTED, schedule))
        return false;
    for (const tp_schedule *other = state->schedules; other < schedule; other++)
        if (other->count == schedule->count &&
            memcmp((const char *)other->launch, (const char *)schedule->launch,
                   schedule->count * sizeof *schedule->launch) == 0)
            return false;
    state->tried++;
    return true;
}

static tilepool_status lend_workspace(search *state, size_t bytes) {
    tp_device *device = state->harness.device;
    if (bytes <= state->harness.buffers.workspace_bytes)
        return TILEPOOL_OK;
    void *larger;
    TP_TRY(tp_harness_check_memory(&state->harness, bytes));
    TP_TRY(device->backend->allocate(device, bytes, &larger));
    device->backend->release(device, state->workspace);
    state->harness.buffers.workspace = state->workspace = larger;
    state->harness.buffers.workspace_bytes = bytes;
    return TILEPOOL_OK;
}

static tilepool_status time_plan(search *state, tilepool_plan *plan, double *seconds) {
    tilepool_plan *leading = state->harness.plan;
    state->harness.plan = plan;
    const tilepool_status status = tp_harness_time(&state->harness, TIMING_SECONDS, seconds, NULL);
    state->harness.plan = leading;
    return status;
}

/* A challenger must twice beat the leader's best time, since other work only ever slows a run. The
 * leader runs again first, since clocks speed up. Leaves the loser in *plan. */
static tilepool_status challenge(search *state, tilepool_plan **plan) {
    TP_TRY(lend_workspace(state, (*plan)->schedule.workspace_bytes));
    tp_finding challenger = {.job = tp_job_with_choice(&(*plan)->job, &(*plan)->schedule)};
    bool leads = true;
    for (int bout = 0; bout < 2 && leads; bout++) {
        double again = 0;
        TP_TRY(time_plan(state, state->harness.plan, &again));
        state->leader.seconds = fmin(state->leader.seconds, again);
        TP_TRY(time_plan(state, *plan, &challenger.seconds));
        leads = challenger.seconds * MARGIN < state->leader.seconds;
    }
    state->progress(&challenger, leads);
    if (leads) {
        tilepool_plan *loser = state->harness.plan;
        state->harness.plan = *plan;
        state->leader = challenger;
        *plan = loser;
    }
    return TILEPOOL_OK;
}

/* A candidate that is past a limit, or whose workspace does not fit, is passed over. */
static tilepool_status try_candidates(search *state, const tp_job *candidates, int count) {
    for (int i = 0; i < count; i++) {
        tilepool_job *job = NULL;
        tilepool_plan *plan = NULL;
        if (!is_new(state, &candidates[i]) || describe(&candidates[i], &job) != TILEPOOL_OK)
            continue;
        tilepool_status status = tilepool_plan_create(state->context, job, &plan);
        if (status == TILEPOOL_OK)
            status = challenge(state, &plan);
        tilepool_plan_destroy(plan);
        tilepool_job_destroy(job);
        if (status != TILEPOOL_OK && status != TILEPOOL_UNSUPPORTED && status != TILEPOOL_NO_MEMORY)
            return status;
    }
    return TILEPOOL_OK;
}

static tilepool_status climb(search *state) {
    tp_job candidates[TP_MAX_CANDIDATES];
    TP_TRY(time_plan(state, state->harness.plan, &state->leader.seconds));
    state->progress(&state->leader, true);
    TP_TRY(
        try_candidates(state, candidates, tp_pipeline_candidates(&state->leader.job, candidates)));
    /* A round that has no new leader finds nothing new to try. */
    for (int round = 0; round < MAX_ROUNDS; round++) {
        const tp_chip *chip = &state->harness.device->chip;
        const int count = tp_nearby_candidates(&state->leader.job, chip, candidates);
        TP_TRY(try_candidates(state, candidates, count));
    }
    return TILEPOOL_OK;
}

static tilepool_status verify(search *state) {
    tp_coverage coverage = {.max_taps = MAX_VERIFIED_TAPS};
    if (tp_harness_verify(&state->harness, &coverage) != TILEPOOL_OK)
        return tp_fail(TILEPOOL_FAILED, "the fastest choice, %s, is wrong: %s",
                       state->leader.job.pipeline, tilepool_error());
    return TILEPOOL_OK;
}

/* Opens the leader's job afresh, runs it once on seeded data, and goes on with `next`. */
static tilepool_status on_harness(search *state, tilepool_status (*next)(search *)) {
    tilepool_job *job = NULL;
    TP_TRY(describe(&state->leader.job, &job));
    tilepool_status status = tp_harness_open(&state->harness, state->context, job, 0);
    if (status == TILEPOOL_OK) {
        tp_harness_fill(&state->harness, TP_DATA_SMOOTH, 1);
        status = tp_harness_run(&state->harness);
    }
    if (status == TILEPOOL_OK)
        status = next(state);
    state->harness.device->backend->release(state->harness.device, state->workspace);
    state->workspace = NULL;
    tp_harness_close(&state->harness);
    tilepool_job_destroy(job);
    return status;
}

tilepool_status tp_search(tilepool_context *context, const tp_job *job,
                          tp_search_progress *progress, tp_finding *winner) {
    search *state = calloc(1, sizeof *state);
    if (!state)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    state->context = context;
    state->progress = progress;
    state->tried = 1;
    tilepool_status status =
        tp_schedule_job(job, &context->device.chip, TP_FITTED, state->schedules);
    state->leader = (tp_finding){.job = tp_job_with_choice(job, state->schedules)};
    if (status == TILEPOOL_OK)
        status = on_harness(state, climb);
    if (status == TILEPOOL_OK)
        status = on_harness(state, verify);
    *winner = state->leader;
    free(state);
    return status;
}
