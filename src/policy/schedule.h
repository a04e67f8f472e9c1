/* The policy's answer: the launches that compute a job on a chip. */
#ifndef TP_SCHEDULE_H
#define TP_SCHEDULE_H

#include "src/pass/launch.h"
#include "src/policy/pipelines.h"

enum { TP_MOST_LAUNCHES = 6 };

typedef struct tp_schedule {
    int count; /* 0 for an empty tensor */
    int main;  /* the launch that does most of the work */
    tp_launch launch[TP_MOST_LAUNCHES];
    /* A run takes the batch in sub-batches of this many samples, each through all the launches and
     * the same workspace, so that a GPU's offsets keep to 32 bits. */
    int64_t sub_batch;
    int64_t workspace_bytes;
    char pipeline[TP_PIPELINE_CAPACITY]; /* as NAME[:k=v,...], which forces the same choice */
    tilepool_block_shape block_shape;
} tp_schedule;

typedef enum tp_fit {
    TP_FITTED,            /* the fastest kernels for the job */
    TP_WHOLE_BATCH,       /* the same, but each launch takes the whole batch */
    TP_FOR_LARGE_TENSORS, /* on a GPU, the layer's kernels with 64-bit offsets, which those two may
                           * come to
                           */
    TP_FOR_ANY_SIZE,      /* on a CPU, those that its problem and window have at every size */
    TP_FOR_ANY_JOB        /* those of tp_generic_keys */
} tp_fit;

tilepool_status tp_schedule_job(const tp_job *job, const tp_chip *chip, tp_fit fit,
                                tp_schedule *schedule);

#endif
