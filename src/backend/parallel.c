#include "src/backend/parallel.h"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#include <stdbool.h>

/* Less than this is done sooner than another thread is told of it. */
enum { COST_PER_THREAD = 48 << 10 };

/* libgomp's threads do not survive a fork, and it would wait for them for ever. */
static bool forked;

static void note_fork(void) {
    forked = true;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

int tp_parallel_threads(void) {
    return forked ? 1 : omp_get_max_threads();
}

void tp_parallel(int64_t units, int64_t cost, tp_range_work *work, void *user) {
    const int64_t useful = least(units, cost / COST_PER_THREAD);
    if (useful < 2 || tp_parallel_threads() < 2) {
        work(user, 0, units);
        return;
    }
    /* Always the whole team: libgomp ends the threads that a smaller one leaves out. */
#pragma omp parallel
    {
        const int64_t parts = least(useful, omp_get_num_threads()), part = omp_get_thread_num();
        const int64_t share = units / parts, longer = units % parts;
        const int64_t begin = part * share + least(part, longer);
        if (part < parts)
            work(user, begin, begin + share + (part < longer));
    }
}

#else

int tp_parallel_threads(void) {
    return 1;
}

void tp_parallel(int64_t units, int64_t cost, tp_range_work *work, void *user) {
    (void)cost;
    work(user, 0, units);
}

#endif
