#include "src/backend/parallel.h"

#include "problems/error.h"

static tilepool_status stack_status(bool had_stack) {
    return had_stack ? TILEPOOL_OK
                     : tp_fail(TILEPOOL_NO_MEMORY, "out of memory for a kernel's stack");
}

#ifdef _OPENMP
#include "src/backend/backoff.h"
#include "src/backend/team.h"
#include "src/system/float_mode.h"
#include "src/system/fork.h"
#include <omp.h>
#include <time.h>

/* One thread needs about a time slice for this much work, so even a delayed team loses nothing. */
enum { COST_WORTH_A_DELAY = 64 << 20 };

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* libgomp's threads do not survive a fork, and it would wait for them for ever. Inside a parallel
 * region it would make new ones for each run. */
int tp_parallel_threads(void) {
    if (tp_is_forked() || omp_in_parallel())
        return 1;
    return (int)least(omp_get_max_threads(), omp_get_thread_limit());
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

tilepool_status tp_parallel(int64_t items, int64_t cost, tp_range_work *work, void *user) {
    static _Thread_local tp_backoff backoff; /* each calling thread has its own team */
    const int64_t useful = least(items, cost / TP_COST_PER_THREAD);
    const int wanted = useful < 2 ? 1 : tp_parallel_threads();
    const int threads = wanted < 2 ? 1 : tp_team_size(wanted);
    const bool is_timed = threads > 1 && cost < COST_WORTH_A_DELAY;
    const int64_t start = is_timed ? nanoseconds() : 0;
    if (threads < 2 || (is_timed && tp_backoff_avoids_team(&backoff, start)))
        return stack_status(tp_with_stack(work, user, 0, items));
    _Atomic bool had_stacks = true;
    int64_t time_alone = 0; /* judged by the caller's own part */
    /* The whole team always takes part, because libgomp ends the threads that a smaller team leaves
     * out. */
#pragma omp parallel num_threads(threads)
    {
        const int64_t parts = least(useful, omp_get_num_threads()), part = omp_get_thread_num();
        const int64_t share = items / parts, longer = items % parts;
        const int64_t begin = part * share + least(part, longer);
        const int64_t part_start = part == 0 ? nanoseconds() : 0;
        const tp_float_mode mode = tp_float_mode_enter();
        if (part < parts && !tp_with_stack(work, user, begin, begin + share + (part < longer)))
            had_stacks = false;
        tp_float_mode_leave(&mode);
        if (part == 0)
            time_alone = (nanoseconds() - part_start) * parts;
    }
    if (is_timed) {
        const int64_t end = nanoseconds();
        tp_backoff_note(&backoff, end, end - start - time_alone);
    }
    return stack_status(had_stacks);
}

#else

int tp_parallel_threads(void) {
    return 1;
}

tilepool_status tp_parallel(int64_t items, int64_t cost, tp_range_work *work, void *user) {
    (void)cost;
    return stack_status(tp_with_stack(work, user, 0, items));
}

#endif
