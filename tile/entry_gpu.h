/* The entry point on a GPU, where each thread does one work item. */
#pragma once

#include "tile/work_item.h"

TP_KERNEL(TP_KERNEL_NAME, args) {
    const tp_i64 id = (args.first_block + tp_block()) * TP_THREADS + tp_thread();
    if (id < args.items)
        tp_work(&args, tp_locate(&args, (tp_dim)id));
}
