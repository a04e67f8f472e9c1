/* The entry point on a CPU, where each thread does a range of work items. */
#pragma once

#include "tile/work_item.h"

TP_LINKAGE void TP_KERNEL_NAME(const tp_args *given, tp_i64 begin, tp_i64 end);

TP_LINKAGE void TP_KERNEL_NAME(const tp_args *given, tp_i64 begin, tp_i64 end) {
    /* A masked load of a constant does not map its page, and takes hundreds of cycles until
     * something does. */
    static const char among_constants = 1;
    (void)*(const volatile char *)&among_constants;

    /* No store can change a copy, so what is read from it stays in registers. */
    const tp_args args = *given, *a = &args;
    while (begin < end) {
        /* Only one coordinate changes in the inner loop, so the compiler can lift out of it
         * whatever the others decide. */
        tp_coord item = tp_locate(a, (tp_dim)begin);
        const tp_dim first = item.at[TP_FASTEST_AXIS];
        const tp_dim count =
            tp_min_dim((tp_dim)a->item_count[TP_FASTEST_AXIS].value - first, (tp_dim)(end - begin));
        for (; item.at[TP_FASTEST_AXIS] < first + count; item.at[TP_FASTEST_AXIS]++)
            tp_work(a, item);
        begin += count;
    }
#ifdef TP_NATIVE_STREAM
    TP_END_STREAM();
#endif
}
