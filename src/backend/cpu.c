/* The `cpu` device, which runs vector kernels over ranges of work items on OpenMP's threads. */
#include "problems/error.h"
#include "src/backend/host.h"
#include "src/backend/parallel.h"
#include "src/system/environment.h"
#include <stdio.h>
#include <strings.h>

/* Returns an index into tp_cpu_levels. These built-ins also check that the operating system saves
 * the vector registers. */
static int best_level(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return 0;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512cd") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return 1;
    return 2;
#else
    return 0;
#endif
}

static tilepool_status choose_level(const char **name) {
    const int best = best_level();
    const char *limit = tp_environment("TILEPOOL_CPU_LEVEL");
    for (int level = 0; tp_cpu_levels[level]; level++) {
        *name = tp_cpu_levels[level < best ? level : best];
        if (limit && strcasecmp(limit, tp_cpu_levels[level]) == 0)
            return TILEPOOL_OK;
    }
    if (limit)
        return tp_fail(TILEPOOL_INVALID,
                       "TILEPOOL_CPU_LEVEL is '%.32s', not baseline or, on x86-64, avx2 or avx512",
                       limit);
    return TILEPOOL_OK;
}

static tilepool_status open_cpu(tp_device *device, const char *which) {
    if (*which)
        return tp_fail(TILEPOOL_INVALID, "cpu takes nothing after it");
    const char *level = NULL;
    TP_TRY(choose_level(&level));
    TP_TRY(tp_chip_find(level, &device->chip));
    const int threads = tp_parallel_threads();
    snprintf(device->name, sizeof device->name, "cpu");
    snprintf(device->description, sizeof device->description, "%s, %d thread%s", level, threads,
             threads == 1 ? "" : "s");
    return tp_host_open(device, sizeof(tp_host));
}

typedef struct kernel_work {
    tp_cpu_kernel *kernel;
    const tp_args *args;
} kernel_work;

static void run_range(void *user, int64_t begin, int64_t end) {
    const kernel_work *work = user;
    work->kernel(work->args, begin, end);
}

static tilepool_status launch(tp_device *device, void *kernel, const tp_grid *grid,
                              const tp_args *args, void *stream) {
    (void)device, (void)stream;
    kernel_work work = {(tp_cpu_kernel *)((tp_host_kernel *)kernel)->entry, args};
    return tp_parallel(args->items, grid->cost, run_range, &work);
}

const tp_backend tp_cpu_backend = {
    .name = "cpu", .open = open_cpu, .load = tp_host_load, .launch = launch, TP_HOST_FUNCTIONS};
