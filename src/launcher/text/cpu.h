/* A launcher's host code on a CPU. */
#define TP_BAD_ARGUMENT EINVAL
#define TP_NO_KERNEL ENOTSUP

#include "src/launcher/text/run.h"

/* Takes the widest vectors that the processor has. */
static int tp_find_target(int *target) {
    int widest = 0;
    for (int i = 0; i < TP_TARGETS; i++) {
        if (tp_targets[i].vector_bytes > widest && tp_processor_has_target(i)) {
            widest = tp_targets[i].vector_bytes;
            *target = i;
        }
    }
    return widest ? 0 : ENOTSUP;
}

static int tp_start(const tp_chip *chip, tp_any_function *kernel, const tp_grid *grid,
                    tp_args *args, void *stream) {
    typedef void range_work(const void *args, tp_i64 begin, tp_i64 end);
    range_work *const work = (range_work *)kernel;
#ifdef _OPENMP
    const int64_t parts =
        tp_min(tp_min(grid->cost / TP_COST_PER_THREAD, args->items), omp_get_max_threads());
    if (parts > 1) {
        const int64_t share = args->items / parts, longer = args->items % parts;
#pragma omp parallel for
        for (int64_t part = 0; part < parts; part++) {
            const tp_float_mode mode = tp_float_mode_enter();
            const int64_t begin = part * share + tp_min(part, longer);
            work(args, begin, begin + share + (part < longer));
            tp_float_mode_leave(&mode);
        }
        return 0;
    }
#endif
    work(args, 0, args->items);
    return 0;
}
