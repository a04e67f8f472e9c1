/* How a pass is run: a pipeline and its knobs. As text that is NAME[:k=v,...]. */
#ifndef TP_CHOICE_H
#define TP_CHOICE_H

#include "src/pass/pass.h"

typedef enum tp_knob {
    TP_KNOB_WIDTH,   /* lanes in a pack */
    TP_KNOB_COLUMNS, /* strip: windows side by side in one thread */
    TP_KNOB_BAND,    /* strip, rows: steps down H in one thread; spread: along W */
    TP_KNOB_GROUP,   /* span, strip, spread: packs or planes of channels in one thread */
    TP_KNOB_RUN,     /* scan: destinations in one thread; along a CPU's rows, packs of them */
    TP_KNOB_SPLIT, /* tile, span: taps in each part of a global window; a second pass joins them */
    TP_KNOB_THREADS,   /* in a GPU block */
    TP_KNOB_AHEAD,     /* cpu: elements from a load to its prefetch; 1 means none */
    TP_KNOB_ARGUMENTS, /* tile: 1 keeps even a small window out of the kernel */
    TP_KNOB_SHARED,    /* stage: bytes of shared memory. It runs strip if given a band, else scan if
                          given a run, else span */
    TP_KNOB_STREAM, /* cpu: kilobytes that a run must touch for its results to bypass the cache */
    TP_KNOBS
} tp_knob;

typedef struct tp_choice {
    tp_pipeline pipeline;   /* TP_PIPELINES until it is chosen */
    int64_t knob[TP_KNOBS]; /* 0 until it is chosen */
    tilepool_block_shape block_shape;
} tp_choice;

/* What the job forces: its pipeline text and its block shape. */
tilepool_status tp_choice_of_job(const tp_job *job, const tp_chip *chip, tp_choice *choice);

void tp_choice_text(const tp_choice *choice, char text[TP_PIPELINE_CAPACITY]);

static inline void tp_default_knob(tp_choice *choice, tp_knob knob, int64_t value) {
    if (choice->knob[knob] == 0)
        choice->knob[knob] = value;
}

/* What suits one kind of processor. */
typedef struct tp_tuner {
    /* For a job's pass. TP_PIPELINE_SCAN means one axis at a time. */
    tp_pipeline (*pipeline)(const tp_pass *pass);
    /* For a flat global window: the taps of each part, or 0 to leave it whole. */
    int64_t (*split)(const tp_pass *pass);
    /* Fills in the knobs that are still 0, and the block shape of `tile`. */
    void (*knobs)(const tp_pass *pass, tp_choice *choice);
} tp_tuner;

extern const tp_tuner tp_cpu_tuner, tp_gpu_tuner;

#endif
