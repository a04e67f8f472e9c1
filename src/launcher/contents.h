/* What a launcher is asked for, and the kernels that it must hold for that. */
#ifndef TP_LAUNCHER_CONTENTS_H
#define TP_LAUNCHER_CONTENTS_H

#include "src/policy/schedule.h"

enum { TP_MAX_TARGETS = 32, TP_MAX_LAUNCHER_KERNELS = 512 };

typedef struct tp_launcher_request {
    const char *name;
    char line[TILEPOOL_LINE_CAPACITY];  /* the job, with a ? for each free extent */
    tp_job job;                         /* each free extent has some valid value above 1 */
    int free_axes[TP_AXES], free_count; /* whose extents the caller gives, in that order */
    bool generic;
    int targets;
    tp_chip chip[TP_MAX_TARGETS];
    tp_choice choice[TP_MAX_TARGETS]; /* forced or tuned, or else empty */
} tp_launcher_request;

typedef struct tp_launcher_kernel {
    tp_key key;
    int args_bytes;
    uint32_t targets; /* a bit for each that runs it */
    int uses;         /* by the sizes that were tried */
    bool is_needed;   /* some size has no other kernel to fall back on */
} tp_launcher_kernel;

typedef struct tp_launcher_contents {
    const tp_launcher_request *request;
    /* A size takes the first of these fits whose kernels are all there. */
    tp_fit fit[2];
    int fits;
    tp_launcher_kernel kernel[TP_MAX_LAUNCHER_KERNELS];
    int kernels;
    uint32_t pipelines; /* a bit for each that the policy may give a pass */
    int runnable_sizes, max_launches;
    int64_t max_workspace_bytes;
} tp_launcher_contents;

/* Schedules the job for each target, at enough sizes to meet each of its kernels. */
tilepool_status tp_find_contents(const tp_launcher_request *request,
                                 tp_launcher_contents *contents);

/* Returns which kernel a target runs for this key, or their count if there is none. */
int tp_kernel_number(const tp_launcher_contents *contents, const tp_key *key, int target);

/* Returns the first target that runs a kernel. */
static inline const tp_chip *tp_chip_of_kernel(const tp_launcher_contents *contents, int number) {
    return &contents->request->chip[__builtin_ctz(contents->kernel[number].targets)];
}

/* The names in the header: what precedes each name of a kernel's text, and its entry point. */
tp_text tp_kernel_prefix(const tp_launcher_contents *contents, int number);
tp_text tp_kernel_entry(const tp_launcher_contents *contents, int number);

#endif
