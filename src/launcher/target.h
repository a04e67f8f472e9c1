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
    /* These write the text before and after all the kernels. `end` undoes whatever would affect the
     * user's own code. */
    void (*begin)(FILE *out, const char *name, const tp_chip *chip);
    void (*end)(FILE *out, const tp_chip *chip);
    tilepool_status (*kernel)(FILE *out, const tp_step *step, const char *source);
    /* These write statements of the function: a check before any launch, and a launch with the
     * array `args`. */
    void (*check_chip)(FILE *out, const tp_chip *chip);
    void (*launch)(FILE *out, const tp_step *step);
} tp_target;

extern const tp_target tp_hip_target, tp_cpu_target;

/* Gives the index of a member of tp_args in that array of 64-bit words. */
#define TP_WORD_OF(member) ((int)(offsetof(tp_args, member) / sizeof(tp_u64)))

#endif
