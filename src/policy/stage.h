/* The layout of `stage`: which pipeline it runs, and how it cuts a pass into tiles. */
#ifndef TP_STAGE_H
#define TP_STAGE_H

#include "src/pass/choice.h"

/* The pass as the pipeline inside `stage` sees it. */
tp_pass tp_staged_pass(const tp_pass *pass);

/* `strip`, `scan` or `span`. */
tp_pipeline tp_staged_pipeline(const tp_pass *pass, const tp_choice *choice);

typedef struct tp_tile {
    int64_t units[TP_AXES];     /* of the pipeline inside, in a tile */
    int64_t all_units[TP_AXES]; /* in a sample */
    int64_t tiles;              /* in a sample */
    int64_t bytes;              /* that a whole tile reads and writes */
    int64_t runs;               /* that hold those bytes */
    int runs_axis;
    tp_shelf shelf[TP_OPERANDS];
} tp_tile;

static inline int64_t tp_units_in(const tp_tile *tile) {
    return tile->units[TP_C] * tile->units[TP_D] * tile->units[TP_H] * tile->units[TP_W];
}

/* The largest tile that fits the choice's shared memory. False if none does. */
bool tp_find_tile(const tp_pass *pass, const tp_choice *choice, tp_tile *tile);

/* `choice` has no knob left open. */
tilepool_status tp_stage_launch_of(const tp_pass *pass, const tp_choice *choice, tp_launch *launch);

#endif
