/* A stand-in for a vendor's runtime and compiler, with two GPUs. It checks real code objects and
 * launches as the vendor would, and shows a test what it has seen. */
#ifndef TP_STAND_IN_H
#define TP_STAND_IN_H

#include "tile/args.h"
#include <stdbool.h>
#include <stddef.h>

enum { STAND_IN_GPUS = 2, STAND_IN_MAX_LAUNCHES = 64, STAND_IN_COMPUTE_UNITS = 104 };

typedef struct stand_in_launch {
    int gpu;
    unsigned blocks, threads;
    void *stream;
    tp_args args;
} stand_in_launch;

typedef struct stand_in {
    /* Set by the test. */
    int gpus;
    const char *chip;
    int wave_width;
    int driver_version; /* of CUDA, as in 12040; 0 for one that loads anything */
    int current;        /* the thread's GPU, or -1 */
    int failing_call;   /* counted from 1; 0 for none */
    const char *code;   /* what the stand-in compiler returns */
    size_t code_size;
    _Atomic bool compiler_hangs;
    bool takes_any_name; /* of a kernel, for a test that has code without its key */
    void (*execute)(const stand_in_launch *launch);

    /* Read by the test. */
    int calls, heavy_calls; /* heavy ones allocate, load or wait */
    _Atomic int held;       /* modules, memory, events, contexts and programs */
    int last_error;         /* which ROCm 7 keeps until it is read */
    int launches;
    stand_in_launch launch[STAND_IN_MAX_LAUNCHES];
    char misuse[256]; /* the first call that the vendor would refuse */
} stand_in;

#endif
