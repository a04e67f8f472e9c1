/* Turns the accesses of a block's threads into counts of memory transactions. */
#ifndef TP_TRAFFIC_H
#define TP_TRAFFIC_H

#include "src/backend/emulator/controls.h"

#include <stdbool.h>
#include <tilepool/tilepool.h>

/* Set the first two fields and leave the rest 0. The owner frees `fragments`. */
typedef struct tp_trace {
    int line_bytes, wave_width;
    struct tp_fragment *fragments;
    size_t count, capacity;
} tp_trace;

/* `place` tells apart the instructions in the kernel's code. */
tilepool_status tp_trace_add(tp_trace *trace, const void *place, int thread, const void *address,
                             int bytes, bool is_store);

/* Adds the trace to the counts, and empties it. */
void tp_trace_count(tp_trace *trace, tp_traffic *loads, tp_traffic *stores);

#endif
