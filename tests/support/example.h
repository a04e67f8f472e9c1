/* Small cases whose values are worked out from the semantics. */
#ifndef TP_EXAMPLE_H
#define TP_EXAMPLE_H

#include "tests/support/case.h"

/* Each list is in memory order, and starts again when it runs out. "..." counts from 0. An input
 * without a list is seeded, and a result without one is held to the reference alone. */
typedef struct tp_example {
    const char *line;
    const char *x, *mask;
    const char *dy;      /* implies --grad, unless the line unpools */
    const char *indices; /* implies --output-index */
    const char *old, *result;
} tp_example;

void tp_check_example(tp_example example);

/* Sets a gap-free tensor from such a list, if the job uses it. */
void tp_case_put(const tp_case *test, tp_buffer buffer, const char *list);

#define worked(flags, ...) tp_check_example((tp_example){.line = flags, __VA_ARGS__})

static inline void forward(const char *line, const char *x, const char *y, const char *indices) {
    worked(line, .x = x, .result = y, .indices = indices);
}

static inline void backward(const char *line, const char *x, const char *dy, const char *dx) {
    worked(line, .x = x, .dy = dy, .result = dx);
}

#endif
