/* A trial: a job's plan and tensors on a device, to fill, run, verify and time. */
#ifndef TP_TRIAL_H
#define TP_TRIAL_H

#include "problems/job.h"
#include "src/backend/backend.h"
#include "src/reference/reference.h"

typedef enum tp_role {
    TP_ROLE_X,
    TP_ROLE_Y,
    TP_ROLE_INDICES,
    TP_ROLE_DX,
    TP_ROLE_MASK,
    TP_ROLE_WORKSPACE,
    TP_ROLES
} tp_role;

extern const char *const tp_role_names[TP_ROLES];

/* One tensor's memory: a margin, the span from its lowest element to its highest, and a margin. */
typedef struct tp_storage {
    const tp_tensor *tensor; /* NULL if the job does not use it, and for the workspace */
    tilepool_type type;
    bool written;
    size_t bytes;        /* margins and all; 0 if the job does not use it */
    size_t begin, end;   /* of the span */
    size_t origin;       /* of element (0, 0, ...) */
    unsigned char *host; /* the device's memory itself, where the device is the host */
    unsigned char *device;
} tp_storage;

typedef struct tp_trial {
    tilepool_job given;
    tp_job job;
    tilepool_context *context;
    tp_device *device;
    tilepool_plan *plan; /* its owner may put another plan of the same job here, if it fits */
    tp_storage storage[TP_ROLES]; /* TP_ROLE_Y is dy in backward */
    tilepool_buffers buffers;     /* on the device */
    tilepool_buffers host_buffers;
    unsigned char *old; /* if the job blends: the result's storage before the last run */
} tp_trial;

static inline tp_role tp_result_role(const tp_job *job) {
    return job->backward ? TP_ROLE_DX : TP_ROLE_Y;
}

/* Plans the job and allocates its tensors, which hold nothing yet. With `margin` bytes or more on
 * either side, each pointer is aligned no better than the job says. The job's descriptors must
 * outlive the trial, and the trial must not move. Close it even if this fails. */
tilepool_status tp_trial_open(tp_trial *trial, tilepool_context *context, const tilepool_job *job,
                              size_t margin);
void tp_trial_close(tp_trial *trial);

/* Refuses a trial that, with that much more of the device's memory, would not fit the host's. */
tilepool_status tp_trial_check_memory(const tp_trial *trial, size_t more_device_bytes);

/* Element (0, 0, ...) of a tensor on the host. NULL if the job does not use it. */
void *tp_trial_host(const tp_trial *trial, tp_role role);

/* Copies every tensor to the device, runs the plan, and copies every tensor back. A job that blends
 * does so with what its result holds on the host. */
tilepool_status tp_trial_run(tp_trial *trial);

/* Compares the host's tensors with the reference, or for an own operation with a scalar run of its
 * file. `coverage` may be NULL. */
tilepool_status tp_trial_verify(const tp_trial *trial, tp_coverage *coverage);

typedef enum tp_data {
    TP_DATA_SMOOTH, /* finite values with all their digits, and indices that a pooling could give */
    TP_DATA_TIES,   /* a few small integers */
    TP_DATA_SPECIAL, /* ties, NaN and infinities, and for backward some indices that are garbage */
    TP_DATA_KINDS
} tp_data;

/* Gives the inputs seeded values, and sets every bit of the results, which is NaN in most types.
 * A result that is blended with gets values too. Under a mask lie NaN and huge values. */
void tp_trial_fill(tp_trial *trial, tp_data data, uint64_t seed);

/* The next number of a seeded sequence. */
uint64_t tp_random(uint64_t *state);

/* The bytes of all the elements that a run must read and write. */
int64_t tp_trial_traffic(const tp_trial *trial);

/* Median seconds of one run, and of a device copy with the same traffic, timed in turns for about
 * `budget` seconds. `copy_seconds` may be NULL. Call tp_trial_run first. */
tilepool_status tp_trial_time(tp_trial *trial, double budget, double *seconds,
                              double *copy_seconds);

#endif
