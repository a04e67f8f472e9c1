#include "python/native/aten_route.h"

#include "python/native/aten_job.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "src/system/wait.h"
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

enum {
    /* PyTorch needs milliseconds for this many taps, so a few hundred calls repay a compile. */
    TAPS_WORTH_COMPILING = 1 << 24,
    READS_WORTH_SHARING = 4, /* by the windows, of each element */
    SMALLEST_PLANE = 100,
    SMALLEST_PLANE_WITH_INDICES = 400,
    MOST_GPUS = 128, /* PyTorch's limit */
    MOST_PROBES = 16
};

static double taps_in_a_window(const tp_aten_job *job) {
    double taps = 1;
    for (int axis = 2; axis < job->x.rank; axis++)
        taps *= job->window.kind == TILEPOOL_ADAPTIVE
                    ? (double)job->x.extent[axis] / (double)job->y.extent[axis]
                    : (double)job->window.length[axis - 2];
    return taps;
}

static double elements(const tilepool_tensor *tensor) {
    double count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count *= (double)tensor->extent[axis];
    return count;
}

/* The kinds of job at which PyTorch's kernel is as quick on a CPU. */
static const char *why_no_quicker(const tp_aten_job *job) {
    if (job->job.direction == TILEPOOL_BACKWARD && job->problem.op == TILEPOOL_MAX)
        return "PyTorch's scatter is quicker";
    const bool is_plain_max = job->problem.op == TILEPOOL_MAX && !job->problem.output_index;
    if (!job->channels_last || is_plain_max)
        return NULL;
    /* PyTorch has vector code for this layout. tilepool gains only by reading less often. */
    const double reads = elements(&job->y) * taps_in_a_window(job) / elements(&job->x);
    const double plane = elements(&job->x) / (double)(job->x.extent[0] * job->x.extent[1]);
    const int smallest = job->problem.output_index ? SMALLEST_PLANE_WITH_INDICES : SMALLEST_PLANE;
    return reads < READS_WORTH_SHARING || plane < smallest ? "PyTorch is as quick in channels last"
                                                           : NULL;
}

/* For a window of -inf, PyTorch's kernel may give an index that lacks the window's depth. A small
 * call must not get that answer where a large one gets the right one. */
static bool pytorch_may_be_wrong(const tp_aten_call *call, const tp_aten_job *job) {
    return !tp_aten_on_gpu(call) && job->job.direction == TILEPOOL_FORWARD && job->x.rank == 5 &&
           job->channels_last && job->problem.output_index;
}

/* A context is never destroyed: launches and captured graphs may outlive everything else. Kernels
 * that were compiled stay in one of their own, so that they change no other call's route. */
static tilepool_status context_for(const tp_aten_call *call, bool compiles,
                                   tilepool_context **context) {
    static tilepool_context *_Atomic contexts[TP_ATEN_EMULATE_GPU + 1][1 + MOST_GPUS][2];
    tilepool_context *_Atomic *slot = &contexts[call->trial][1 + call->x.device][compiles];
    if ((*context = *slot))
        return TILEPOOL_OK;
    char gpu[32];
    snprintf(gpu, sizeof gpu, "%s:%d", call->on_rocm ? "hip" : "cuda", call->x.device);
    const char *host = call->trial == TP_ATEN_EMULATE_GPU ? "emu:gfx942" : "cpu";
    const tilepool_options options = {.size = sizeof options,
                                      .device = call->x.device == TP_ATEN_HOST ? host : gpu,
                                      .kernels = compiles ? TILEPOOL_KERNELS_COMPILE
                                                          : TILEPOOL_KERNELS_PRECOMPILED};
    tilepool_context *made = NULL;
    const tilepool_status status = tp_context_create_caching(&options, &made);
    if (status == TILEPOOL_OK && atomic_compare_exchange_strong(slot, context, made))
        *context = made;
    else
        tilepool_context_destroy(made);
    return status;
}

/* Ctrl-C must not change a route, so Python hears of it once the kernel is there. */
static tilepool_status make_plan(tp_aten_route *route, const tp_aten_job *job, bool compiles) {
    tilepool_context *context = NULL;
    tilepool_status status = context_for(&route->call, compiles, &context);
    if (status != TILEPOOL_OK)
        return status;
    do
        status = tp_plan_create(context, &job->job, &route->plan);
    while (status == TP_INTERRUPTED);
    return status;
}

/* A model reads each result at once, so it is not to be written past the cache. */
static void stop_streaming(tp_aten_route *route, tp_aten_job *job, const char *chosen,
                           bool compiles) {
    char pipeline[128];
    snprintf(pipeline, sizeof pipeline, "%s,stream=%d", chosen, INT32_MAX);
    job->job.pipeline = pipeline;
    tilepool_plan *streaming = route->plan;
    if (make_plan(route, job, compiles) == TILEPOOL_OK)
        tilepool_plan_destroy(streaming);
    job->job.pipeline = NULL;
}

/* Returns why the route has a plan, or has none. */
static const char *decide(tp_aten_route *route) {
    tp_aten_job job;
    const char *refusal = tp_aten_describe(&route->call, &job);
    if (refusal)
        return refusal;
    const bool at_any_speed = job.only_way || pytorch_may_be_wrong(&route->call, &job) ||
                              route->call.trial == TP_ATEN_TAKE_ALL;
    if (!at_any_speed && !tp_aten_on_gpu(&route->call) && (refusal = why_no_quicker(&job)))
        return refusal;

    tilepool_status status = make_plan(route, &job, false);
    const bool compiles = status == TILEPOOL_UNSUPPORTED;
    if (compiles && !at_any_speed &&
        elements(&job.y) * taps_in_a_window(&job) < TAPS_WORTH_COMPILING)
        return "too small to compile a kernel for";
    if (compiles)
        status = make_plan(route, &job, true);
    if (status != TILEPOOL_OK)
        return tilepool_error();
    tilepool_plan_info info = {.size = sizeof info};
    tilepool_plan_describe(route->plan, &info);
    const bool is_generic = strcmp(info.origin, "generic") == 0;
    if (is_generic && !at_any_speed) {
        tilepool_plan_destroy(route->plan);
        route->plan = NULL;
        return "no kernel could be compiled";
    }
    route->result = job.result;
    route->workspace_bytes = (int64_t)info.workspace_bytes;
    if (!is_generic && info.launches == 1 && !tp_aten_on_gpu(&route->call))
        stop_streaming(route, &job, info.pipeline, compiles);
    return job.only_way ? "deterministic" : compiles ? "a compiled kernel" : "a built-in kernel";
}

static tp_aten_route *new_route(const tp_aten_call *call) {
    tp_aten_route *route = calloc(1, sizeof *route);
    if (!route)
        return NULL;
    route->call = *call;
    snprintf(route->reason, sizeof route->reason, "%s", decide(route));
    return route;
}

void tp_aten_route_release(tp_aten_route *route) {
    if (!route || route->kept)
        return;
    tilepool_plan_destroy(route->plan);
    free(route);
}

/* Slots are only ever filled, each by one exchange, which is safe across threads and forks. */
static tp_aten_route *_Atomic table[TP_ATEN_SLOTS];
static _Atomic uint64_t unlisted_calls;

static uint64_t hash_of(const tp_aten_call *call) {
    uint64_t hash = 0;
    for (size_t offset = 0; offset < sizeof *call; offset += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)call + offset, sizeof word);
        hash = hash * 33 + word;
    }
    return ((hash ^ hash >> 32) * 0x9e3779b97f4a7c15) >> 32;
}

tp_aten_route *tp_aten_route_find(const tp_aten_call *call) {
    const uint64_t first = hash_of(call);
    tp_aten_route *made = NULL;
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        tp_aten_route *_Atomic *slot = &table[(first + probe) % TP_ATEN_SLOTS];
        tp_aten_route *found = *slot;
        if (!found) {
            if (!made && !(made = new_route(call)))
                return NULL;
            made->kept = true;
            if (atomic_compare_exchange_strong(slot, &found, made))
                return made;
            made->kept = false;
        }
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): its unions' members coincide
        if (memcmp(&found->call, call, sizeof *call) == 0) {
            tp_aten_route_release(made);
            return found;
        }
    }
    return made ? made : new_route(call);
}

void tp_aten_route_count(tp_aten_route *route) {
    if (route && route->kept)
        route->calls++;
    else
        unlisted_calls++;
}

const tp_aten_route *tp_aten_route_at(int slot) {
    return table[slot];
}

uint64_t tp_aten_unlisted_calls(void) {
    return unlisted_calls;
}

void tp_aten_forget_routes(void) {
    for (int slot = 0; slot < TP_ATEN_SLOTS; slot++) {
        tp_aten_route *route = atomic_exchange(&table[slot], NULL);
        if (route)
            route->kept = false;
        tp_aten_route_release(route);
    }
    unlisted_calls = 0;
}

/* PyTorch may have an OpenMP runtime of its own. Returns the count that held before. */
static int use_threads(int threads) {
#ifdef _OPENMP
    const int before = omp_get_max_threads();
    if (before != threads)
        omp_set_num_threads(threads);
    return before;
#else
    return threads;
#endif
}

tilepool_status tp_aten_route_run(const tp_aten_route *route, const void *const inputs[3],
                                  void *const results[3], void *stream, int threads) {
    tilepool_buffers buffers = {.size = sizeof buffers,
                                .workspace = results[2],
                                .workspace_bytes = route->workspace_bytes,
                                .stream = stream};
    if (tp_aten_operators[route->call.number].backward) {
        buffers.dy = inputs[1];
        buffers.indices = (void *)inputs[2];
        buffers.dx = results[0];
    } else {
        buffers.x = inputs[0];
        buffers.y = results[0];
        buffers.indices = results[1];
    }
    const int before = use_threads(threads);
    const tilepool_status status = tilepool_run(route->plan, &buffers);
    use_threads(before);
    return status;
}
