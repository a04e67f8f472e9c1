/* The policy's answer: the launches that compute a job on a chip. */
#ifndef TP_SCHEDULE_H
#define TP_SCHEDULE_H

#include "problems/job.h"
#include "src/chip/chip.h"
#include "src/generator/key.h"
#include "tile/args.h"

typedef enum tp_buffer {
    TP_BUFFER_NONE,
    TP_BUFFER_X,
    TP_BUFFER_Y, /* dy in backward */
    TP_BUFFER_INDICES,
    TP_BUFFER_DX,
    TP_BUFFER_WORKSPACE,
    TP_BUFFER_MASK
} tp_buffer;

/* Where a kernel's operand lies, until a run brings the pointers. */
typedef struct tp_binding {
    tp_buffer buffer;
    int64_t offset; /* in bytes */
    int32_t place;  /* of its pointer in the arguments, in bytes */
} tp_binding;

typedef struct tp_launch {
    tp_key key;
    tp_args args;                    /* without pointers, batch and units */
    int32_t args_bytes;              /* that the kernel takes, from their start; a multiple of 8 */
    tp_binding binding[TP_OPERANDS]; /* those that it does not use have TP_BUFFER_NONE */
    int64_t units_per_sample;
    int64_t units_per_block; /* on a CPU a block is one unit */
    int64_t cost_per_sample; /* roughly the bytes touched, for deciding on threads */
} tp_launch;

enum { TP_MOST_LAUNCHES = 6, TP_USUAL_THREADS = 256 };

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

/* The keys of the generic kernels, for `number` from 0 until it returns false. */
bool tp_generic_key(const tp_chip *chip, int number, tp_key *key);

#endif
