/* The parts of a launcher that differ between HIP and a CPU. */
#ifndef TP_LAUNCHER_TARGET_H
#define TP_LAUNCHER_TARGET_H

#include "problems/text.h"
#include "src/policy/schedule.h"

#include <stdio.h>

/* One launch, as the header has it. */
typedef struct tp_step {
    const tp_launch *launch;
    const tp_chip *chip;
    tp_text prefix, kernel;
    int64_t batch, items;
} tp_step;

typedef struct tp_target {
    const char *language;
    const char *invalid; /* what the function returns for a bad pointer */
    /* Around all the kernels. The second undoes whatever would touch the user's own code. */
    void (*begin)(FILE *out, const char *name, const tp_chip *chip);
    void (*end)(FILE *out, const tp_chip *chip);
    tilepool_status (*kernel)(FILE *out, const tp_step *step, const char *source);
    /* Statements of the function: before any launch, and to launch with the words `args`. */
    void (*check_chip)(FILE *out, const tp_chip *chip);
    void (*launch)(FILE *out, const tp_step *step);
} tp_target;

extern const tp_target tp_hip_target, tp_cpu_target;

/* Where a member of tp_args lies among those words. */
#define TP_WORD_OF(member) ((int)(offsetof(tp_args, member) / sizeof(tp_u64)))

#endif
