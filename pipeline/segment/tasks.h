/* segment's first launch searches the bounds, and leaves each tile's task in the workspace.
 *
 * The search has a launch of its own, because every pack of channels and every sample would
 * otherwise repeat its chain of dependent loads. */
#pragma once
#include "pipeline/segment/item.h"
#include "pipeline/segment/levels.h"

/* Forward, a tile reduces the ranges from `first` up to `end`. If the last of them is its
 * `split_range`, it reduces just one chunk of that one. Backward, those ranges lie over its first
 * position. */
typedef struct tp_task {
    tp_dim first, end, split_range;
} tp_task;

enum { TP_NONE_IS_SPLIT = -1 };

/* Each direction defines it. */
TP_FN tp_task tp_find_task(const tp_args *a, tp_dim tile);

TP_FN tp_task *tp_place_of_task(const tp_args *a, tp_dim tile) {
    return (tp_task *)tp_view_of(a, tp_tasks_operand(TP_BACKWARD))->base + tile;
}

/* The emulator sees a task as its fields, since it is aligned only as they are. */
TP_FN void tp_trace_task(const tp_task *task, int is_store) {
    tp_trace(&task->first, (int)sizeof(tp_dim), is_store);
    tp_trace(&task->end, (int)sizeof(tp_dim), is_store);
    tp_trace(&task->split_range, (int)sizeof(tp_dim), is_store);
    (void)task, (void)is_store;
}

TP_FN tp_task tp_task_of(const tp_args *a, tp_dim tile) {
    tp_trace_task(tp_place_of_task(a, tile), 0);
    return *tp_place_of_task(a, tile);
}

TP_FN int tp_tile_exists(const tp_args *a, tp_dim tile) {
    return (tp_i64)tile * TP_TILE < a->length + a->count * TP_RANGE_WEIGHT;
}

/* Here each of an item's threads has a tile of its own. */
TP_FN void tp_assign_tasks(const tp_args *a, tp_item item) {
    const tp_dim tile = item.tile * TP_ITEM_THREADS + item.thread;
    if (item.output.at[TP_N] > 0 || !tp_tile_exists(a, tile))
        return;
    tp_mark("assign");
    tp_trace_task(tp_place_of_task(a, tile), 1);
    *tp_place_of_task(a, tile) = tp_find_task(a, tile);
}
