/* The buffers that a run is given, and what a job does with each. Runs, launchers and the test
 * harness all read this one table. */
#ifndef TP_BUFFERS_H
#define TP_BUFFERS_H

#include "problems/job.h"

#include <string.h>

typedef enum tp_buffer {
    TP_BUFFER_NONE,
    TP_BUFFER_X,
    TP_BUFFER_Y, /* dy in backward */
    TP_BUFFER_INDICES,
    TP_BUFFER_DX,
    TP_BUFFER_MASK,
    TP_BUFFER_STARTS,
    TP_BUFFER_ENDS,
    TP_BUFFER_BOXES,
    TP_BUFFER_WORKSPACE,
    TP_BUFFERS
} tp_buffer;

/* How much of its plan a run uses: samples of x, ranges or boxes, and positions under ranges. */
typedef struct tp_run_sizes {
    int64_t batch, count, length;
} tp_run_sizes;

typedef struct tp_buffer_use {
    const char *name;
    size_t field; /* the offset of its pointer in tilepool_buffers */
    tp_tensor tensor;
    tilepool_type type;
    bool used, written;
    unsigned batch_axes, count_axes, length_axes; /* a bit for the axis that each size shortens */
} tp_buffer_use;

/* Fills in a row for each buffer. The workspace is a tensor of bytes. */
void tp_list_buffers(const tp_job *job, int64_t workspace_bytes, tp_buffer_use uses[TP_BUFFERS]);

/* The most that a run of the job may use. Without ranges or boxes the count is 0. */
tp_run_sizes tp_planned_sizes(const tp_job *job);

/* The part of a buffer's tensor that a run uses. */
tp_tensor tp_tensor_in_run(const tp_buffer_use *use, tp_run_sizes sizes);

/* Refuses a pointer that is null or misaligned, and an output that overlaps another buffer. A
 * buffer that is empty in this run may be anywhere. */
tilepool_status tp_check_pointers(const tp_buffer_use uses[TP_BUFFERS],
                                  void *const pointers[TP_BUFFERS], tp_run_sizes sizes);

/* The buffer that gets the job's values: y, or dx in backward. */
static inline tp_buffer tp_result_buffer(const tp_job *job) {
    return job->backward ? TP_BUFFER_DX : TP_BUFFER_Y;
}

static inline void *tp_buffer_pointer(const tilepool_buffers *buffers, const tp_buffer_use *use) {
    void *pointer;
    memcpy(&pointer, (const char *)buffers + use->field, sizeof pointer);
    return pointer;
}

static inline void tp_set_buffer_pointer(tilepool_buffers *buffers, const tp_buffer_use *use,
                                         void *pointer) {
    memcpy((char *)buffers + use->field, &pointer, sizeof pointer);
}

#endif
