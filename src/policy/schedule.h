/* The policy's answer: the launches that compute a job on a chip. */
#ifndef TP_SCHEDULE_H
#define TP_SCHEDULE_H

#include "src/pass/generic.h"
#include "src/pass/launch.h"
#include "src/policy/pipelines.h"

enum { TP_MOST_LAUNCHES = 6 };

typedef struct tp_schedule {
    int count; /* 0 for an empty tensor */
    int main;  /* the launch that does most of the work */
    tp_launch launch[TP_MOST_LAUNCHES];
    int64_t workspace_bytes;
    char pipeline[TP_PIPELINE_CAPACITY]; /* as NAME[:k=v,...], which forces the same choice */
    tilepool_block_shape block_shape;
} tp_schedule;

/* A generic schedule uses only the kernels of tp_generic_key. */
tilepool_status tp_schedule_job(const tp_job *given, const tp_chip *chip, bool generic,
                                tp_schedule *schedule);

#endif
