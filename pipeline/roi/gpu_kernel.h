/* roi on a GPU. kernel.h has the algorithm, and forward is the same here.
 *
 * Backward, a block's threads have the same tile in different channels. They therefore meet the
 * same boxes, and the compiler can keep all that the tables say in scalar registers. */
#pragma once

#include "pipeline/roi/backward.h"
#include "pipeline/roi/forward.h"
#include "tile/work_item.h"

#if TP_BACKWARD

/* A work item is a block. */
TP_KERNEL(TP_KERNEL_NAME, args) {
    const tp_args *a = &args;
    tp_coord item = tp_locate(a, (tp_dim)(a->first_block + tp_block()));
    item.at[TP_C] = item.at[TP_C] * TP_THREADS + tp_thread();
    const tp_coord origin = tp_origin_of(item);
    if (origin.at[TP_C] < a->channels)
        tp_gather_tile(a, origin);
}

#else
#include TP_ENTRY
#endif
