/* The emulator's settings, and what it counts. Tests and the kernel report use them. */
#ifndef TP_CONTROLS_H
#define TP_CONTROLS_H

#include <stdint.h>

/* Each wave runs alone up to its next barrier, so a missing barrier shows in one of the orders. */
typedef enum tp_wave_order {
    TP_WAVES_ALTERNATE, /* ascending in even blocks, descending in odd ones */
    TP_WAVES_ASCENDING,
    TP_WAVES_DESCENDING
} tp_wave_order;

/* Global memory traffic in one direction. An instruction is the nth pass of a wave's lanes through
 * one place in the kernel. A line is a cache line. */
typedef struct tp_traffic {
    int64_t accesses, bytes; /* what lanes asked for */
    int64_t instructions;
    int64_t line_requests;                 /* the distinct lines of each instruction, summed */
    int64_t block_lines, block_used_bytes; /* distinct within each block */
} tp_traffic;

/* A place that a kernel names with tp_mark. A wave passes it as often as its busiest lane. */
typedef struct tp_mark_count {
    char name[32];
    int64_t wave_passes;
} tp_mark_count;

enum { TP_MAX_MARKS = 16 };

/* If all fields are 0, the emulator runs every block and counts nothing. */
typedef struct tp_emu_controls {
    tp_wave_order order;
    unsigned char poison; /* shared memory starts as this byte's complement: by default NaNs */

    /* Unless `blocks` is 0, each grid runs only that many, from `first_block` on, `block_step`
     * apart (default 1). A negative `first_block` counts from the end. */
    int64_t first_block, blocks, block_step;

    /* Unless `line_bytes` is 0, launches add to the counts below, so they must not overlap. */
    int line_bytes; /* a power of two up to 64 */
    tp_traffic loads, stores;
    tp_mark_count mark[TP_MAX_MARKS];
    int64_t blocks_run;
} tp_emu_controls;

#endif
