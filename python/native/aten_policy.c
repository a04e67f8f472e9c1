#include "python/native/aten_policy.h"

#include "python/native/aten_job.h"
#include "python/native/aten_plan.h"
#include <stdio.h>

enum {
    /* In channels last, tilepool gains only if this many windows read each element, and if a plane
     * has this many elements. */
    READS_WORTH_SHARING = 4,
    SMALLEST_PLANE = 100,
    SMALLEST_PLANE_WITH_INDICES = 400,

    /* Up to this many input elements, a function loses more time in Python than tilepool's kernel
     * saves. PyTorch is about ten times as quick in channels last, and the operator costs more
     * Python than a plan does. */
    SMALL_CONTIGUOUS = 1 << 15,
    SMALL_FOR_A_PLAN = 1 << 17,
    SMALL_FOR_THE_OPERATOR = 1 << 19,

    /* PyTorch adds one term after another. In f32, this many stay within an error of 1e-5. */
    MAX_ACCURATE_TERMS = 150
};

typedef struct verdict {
    tp_aten_runner runner;
    const char *reason;
} verdict;

static double elements(const tilepool_tensor *tensor) {
    double count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count *= (double)tensor->extent[axis];
    return count;
}

static bool is_adaptive(const tp_aten_job *job) {
    return job->window.kind == TILEPOOL_ADAPTIVE;
}

static double taps_in_a_window(const tp_aten_job *job) {
    double taps = 1;
    for (int axis = 2; axis < job->x.rank; axis++)
        taps *= is_adaptive(job) ? (double)job->x.extent[axis] / (double)job->y.extent[axis]
                                 : (double)job->window.length[axis - 2];
    return taps;
}

static double taps_in_all(const tp_aten_job *job) {
    return elements(&job->y) * taps_in_a_window(job);
}

static double planes(const tp_aten_job *job) {
    return (double)job->x.extent[0] * (double)job->x.extent[1];
}

static bool is_contiguous(const tp_aten_job *job) {
    return job->has_usual_strides && !job->channels_last;
}

static bool is_small(const tp_aten_job *job, int limit_in_other_layouts) {
    return elements(&job->x) <= (is_contiguous(job) ? SMALL_CONTIGUOUS : limit_in_other_layouts);
}

/* PyTorch computes a global average as a mean, which is quick and accurate at any size. */
static bool is_mean(const tp_aten_job *job) {
    return is_adaptive(job) && job->problem.op == TILEPOOL_AVG && elements(&job->y) == planes(job);
}

/* ---- Where PyTorch's answer will not do ---- */

/* On a GPU, PyTorch has no deterministic kernel for these gradients. */
static bool needs_determinism(const tp_aten_call *call, const tp_aten_job *job) {
    return call->deterministic && job->job.direction == TILEPOOL_BACKWARD &&
           (job->x.rank == 5 || is_adaptive(job));
}

/* For a window of -inf, PyTorch's 3D max in channels last may give an index that lacks the window's
 * depth. A function's tangent reads indices that its caller never asked for. */
static bool pytorch_may_misindex(const tp_aten_call *call, const tp_aten_job *job) {
    const bool is_3d_max = job->problem.op == TILEPOOL_MAX && job->x.rank == 5 && !is_adaptive(job);
    return is_3d_max && !tp_aten_on_gpu(call) && job->job.direction == TILEPOOL_FORWARD &&
           !is_contiguous(job) && (job->problem.output_index || call->caller == TP_ATEN_FUNCTION);
}

/* PyTorch divides an adaptive average by each of a window's lengths in turn, and every division
 * rounds unless the length is a power of two. Windows of uneven lengths count as rounding twice. */
static bool pytorch_rounds_twice(const tp_aten_job *job) {
    int roundings = 0;
    for (int axis = 2; axis < job->x.rank; axis++) {
        if (job->x.extent[axis] % job->y.extent[axis] != 0)
            return true;
        const int64_t length = job->x.extent[axis] / job->y.extent[axis];
        roundings += (length & (length - 1)) != 0;
    }
    return roundings > 1;
}

/* An upper bound on the windows that read one element, whose gradients are added up there. */
static double windows_sharing_a_tap(const tp_aten_job *job) {
    if (!is_adaptive(job))
        return taps_in_a_window(job);
    double windows = 1;
    for (int axis = 2; axis < job->x.rank; axis++) {
        const int64_t along_axis = job->y.extent[axis] / job->x.extent[axis] + 2;
        windows *= (double)along_axis;
    }
    return windows;
}

static bool pytorch_is_less_accurate(const tp_aten_call *call, const tp_aten_job *job) {
    if (job->problem.op == TILEPOOL_MAX)
        return call->needs_grad && windows_sharing_a_tap(job) > MAX_ACCURATE_TERMS;
    if (is_mean(job))
        return false;
    return taps_in_a_window(job) > MAX_ACCURATE_TERMS ||
           (is_adaptive(job) && pytorch_rounds_twice(job));
}

/* enable() promises PyTorch's accuracy. The functions promise tilepool's, at any size. */
static bool needs_tilepool(const tp_aten_call *call, const tp_aten_job *job) {
    return needs_determinism(call, job) || pytorch_may_misindex(call, job) ||
           (call->caller == TP_ATEN_FUNCTION && pytorch_is_less_accurate(call, job));
}

/* ---- Who is quicker ---- */

/* Returns why PyTorch's kernel is at least as quick, or NULL. Only a CPU has been measured. */
static const char *why_pytorch_is_as_quick(const tp_aten_call *call, const tp_aten_job *job) {
    if (tp_aten_on_gpu(call))
        return NULL;
    if (call->caller == TP_ATEN_FUNCTION && (is_mean(job) || is_small(job, SMALL_FOR_A_PLAN)))
        return "too little work to repay Python";
    if (call->needs_grad)
        return NULL; /* PyTorch would keep a copy of the input for backward. */
    const bool is_max = job->problem.op == TILEPOOL_MAX;
    if (is_max && job->job.direction == TILEPOOL_BACKWARD)
        return "PyTorch's scatter is quicker";
    if (!job->channels_last || (is_max && !job->problem.output_index))
        return NULL;
    /* PyTorch has vector code for channels last, so tilepool gains only by reading less often. */
    const int smallest = job->problem.output_index ? SMALLEST_PLANE_WITH_INDICES : SMALLEST_PLANE;
    const bool gains = taps_in_all(job) / elements(&job->x) >= READS_WORTH_SHARING &&
                       elements(&job->x) / planes(job) >= smallest;
    return gains ? NULL : "PyTorch is as quick in channels last";
}

/* Estimates a call in nanoseconds, as src/plan/cost.h does for tilepool. PyTorch visits each tap of
 * each window. On a CPU it takes a vector of channels at a time in channels last, and else one. */
static double pytorchs_time(const tp_aten_call *call, const tp_aten_job *job) {
    if (tp_aten_on_gpu(call))
        return 0.0015 * taps_in_all(job); /* a guess */
    const int64_t channels = job->x.extent[1], lanes = call->x.type == TILEPOOL_F64 ? 8 : 16;
    const int64_t steps = job->channels_last ? channels / lanes + channels % lanes : channels;
    const double windows = elements(&job->y) / (double)channels * (double)steps;
    if (job->problem.op == TILEPOOL_MAX)
        return windows * (8 + 1.3 * taps_in_a_window(job));
    return windows * (4 + (job->channels_last ? 1.2 : 0.35) * taps_in_a_window(job));
}

/* ---- The rule ---- */

/* Returns why a plan would not give what the caller expects, or NULL. */
static const char *why_no_plan(const tp_aten_call *call, const tp_aten_job *job) {
    if (needs_determinism(call, job))
        return NULL;
    if (job->may_meet_only_padding)
        return "a window may meet only padding";
    if (!job->has_usual_strides)
        return "unusual strides";
    if (call->needs_grad)
        return "autograd must see the call";
    return call->is_1d ? "PyTorch's 1D functions choose layouts of their own" : NULL;
}

/* The runner is PyTorch if its kernel is the one to keep, or if no plan can be made. A plan's
 * reason is left empty, since its kernel may change. */
static verdict find_plan(tp_aten_decision *decision, const tp_aten_job *job, bool is_needed) {
    const tp_aten_call *call = &decision->call;
    const double rival_time = is_needed ? 0 : pytorchs_time(call, job);
    if (tp_aten_plan_create(call, job, rival_time, &decision->plan) != TILEPOOL_OK)
        return (verdict){TP_ATEN_PYTORCH, tilepool_error()};
    return (verdict){TP_ATEN_PLAN, needs_determinism(call, job) ? "deterministic" : ""};
}

static verdict choose(tp_aten_decision *decision) {
    const tp_aten_call *call = &decision->call;
    const bool is_function = call->caller == TP_ATEN_FUNCTION;

    /* An unusual call goes to whoever defines its result or its error for this caller. PyTorch
     * rounds 16-bit floats differently, and autocast may widen them. */
    tp_aten_job job;
    const char *reason = tp_aten_describe(call, &job);
    if (reason)
        return (verdict){is_function ? TP_ATEN_OPERATOR : TP_ATEN_PYTORCH, reason};
    if (is_function && (job.may_meet_only_padding || tp_aten_is_16_bit(&call->x)))
        return (verdict){TP_ATEN_OPERATOR, "PyTorch's answer may differ"};

    const bool is_needed = call->test_mode == TP_ATEN_TAKE_ALL || needs_tilepool(call, &job);
    if (!is_needed && (reason = why_pytorch_is_as_quick(call, &job)))
        return (verdict){TP_ATEN_PYTORCH, reason};

    /* Under enable(), a plan is the only way to tilepool. A function also has the operator. */
    reason = why_no_plan(call, &job);
    verdict found =
        reason ? (verdict){TP_ATEN_PYTORCH, reason} : find_plan(decision, &job, is_needed);
    if (is_function && found.runner == TP_ATEN_PYTORCH &&
        (is_needed || (reason && !is_small(&job, SMALL_FOR_THE_OPERATOR))))
        found.runner = TP_ATEN_OPERATOR;
    return found;
}

static void fill_in(tp_aten_decision *decision) {
    const verdict chosen = choose(decision);
    decision->runner = chosen.runner;
    snprintf(decision->reason, sizeof decision->reason, "%s", chosen.reason);
}

tp_aten_decision *tp_aten_decide(const tp_aten_call *call) {
    tp_aten_decision *decision = tp_aten_decision_find(call, fill_in);
    if (decision)
        decision->calls++;
    return decision;
}
