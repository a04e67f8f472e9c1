/* A harness holds a job's plan and its tensors on a device, so that the command and the tests can
 * fill, run, verify and time the job. */
#ifndef TP_HARNESS_H
#define TP_HARNESS_H

#include "problems/buffers.h"
#include "src/backend/backend.h"
#include "src/reference/reference.h"

/* One tensor's memory. It reaches from the lowest element to the highest, with a margin on each
 * side. */
typedef struct tp_storage {
    const tp_tensor *tensor; /* NULL if the job does not use it, and for the workspace */
    tilepool_type type;
    bool written;
    size_t bytes;        /* margins and all; 0 if the job does not use it */
    size_t begin, end;   /* of the elements */
    size_t origin;       /* of element (0, 0, ...) */
    unsigned char *host; /* the device's memory itself, where the device is the host */
    unsigned char *device;
} tp_storage;

typedef struct tp_harness {
    tilepool_job given;
    tp_job job;
    tilepool_context *context;
    tp_device *device;
    tilepool_plan *plan; /* its owner may put another plan of the same job here, if it fits */
    tp_buffer_use use[TP_BUFFERS];
    tp_storage storage[TP_BUFFERS]; /* TP_BUFFER_Y is dy in backward */
    tilepool_buffers buffers;       /* on the device */
    tilepool_buffers host_buffers;
    unsigned char *old; /* if the job blends: the result's storage before the last run */
    bool keeps_bounds;  /* they are its owner's, so tp_harness_fill leaves them */
} tp_harness;

/* Plans the job and allocates its tensors, which hold nothing yet. With `margin` bytes or more on
 * either side, each pointer is aligned no better than the job says. The job's descriptors must
 * outlive the harness, and the harness must not move. Close it even if this fails. */
tilepool_status tp_harness_open(tp_harness *harness, tilepool_context *context,
                                const tilepool_job *job, size_t margin);
/* The same, but it compiles only if a single run pays for that. */
tilepool_status tp_harness_open_for_one_run(tp_harness *harness, tilepool_context *context,
                                            const tilepool_job *job);
void tp_harness_close(tp_harness *harness);

/* Fails if the harness and that many more bytes on the device would not fit the host's memory. */
tilepool_status tp_harness_check_memory(const tp_harness *harness, size_t more_device_bytes);

/* Returns element (0, 0, ...) of a tensor on the host, or NULL if the job does not use the
 * tensor. */
void *tp_harness_host(const tp_harness *harness, tp_buffer buffer);

/* Returns the part of a tensor that the next run uses, given its count and length. */
tp_tensor tp_harness_in_run(const tp_harness *harness, tp_buffer buffer);

/* Copies every tensor to the device, runs the plan, and copies every tensor back. A job that blends
 * does so with what its result holds on the host. */
tilepool_status tp_harness_run(tp_harness *harness);

/* Compares the host's tensors with the reference, or for an own operation with a scalar run of its
 * file. `coverage` may be NULL. */
tilepool_status tp_harness_verify(const tp_harness *harness, tp_coverage *coverage);

typedef enum tp_data {
    TP_DATA_SMOOTH, /* finite values with all their digits, and indices that a pooling could give */
    TP_DATA_TIES,   /* a few small integers */
    TP_DATA_SPECIAL, /* ties, NaN and infinities, and for backward some indices that are garbage */
    TP_DATA_KINDS
} tp_data;

/* Gives the inputs seeded values, and sets every bit of the results, which is NaN in most types.
 * A result that is blended with gets values too. Under a mask lie NaN and huge values. */
void tp_harness_fill(tp_harness *harness, tp_data data, uint64_t seed);

static inline bool tp_holds_bounds(tp_buffer buffer) {
    return buffer == TP_BUFFER_STARTS || buffer == TP_BUFFER_ENDS || buffer == TP_BUFFER_BOXES;
}

/* Gives a job seeded ranges or boxes, as tp_harness_fill does. Other jobs have none.
 *
 *             ranges                                   boxes
 *   SMOOTH    uneven ones that tile x                  a detector's proposals, inside the image
 *   TIES      also empty and overlapping ones, gaps    also tiny, overhanging and missing ones
 *   SPECIAL   the same, and a lower count and length   also bad ones, and a lower count
 */
void tp_harness_fill_bounds(tp_harness *harness, tp_data data, uint64_t seed);

/* These give later runs the caller's own bounds, unchecked, and tp_harness_fill keeps them. A
 * `length` of 0 means all of x, and a box is five numbers. The counts must fit the plan. */
void tp_harness_set_ranges(tp_harness *harness, const int64_t *starts, const int64_t *ends,
                           int64_t count, int64_t length);
void tp_harness_set_boxes(tp_harness *harness, const double *boxes, int64_t count);

/* The same, for bounds that the caller has written at tp_harness_host. */
void tp_harness_keep_bounds(tp_harness *harness, int64_t count, int64_t length);

/* Returns the next number of a seeded sequence. */
uint64_t tp_random(uint64_t *state);

/* Returns the bytes of all the elements that a run must read and write. */
int64_t tp_harness_traffic(const tp_harness *harness);

/* Measures the median seconds of one run, and of a device copy with the same traffic. The two are
 * timed in turns for about `budget` seconds. `copy_seconds` may be NULL. Call tp_harness_run
 * first. */
tilepool_status tp_harness_time(tp_harness *harness, double budget, double *seconds,
                                double *copy_seconds);

#endif
