/* What a CPU's kernel tells its caches: prefetches, and stores that bypass them. */
#pragma once
#include "tile/address.h"

/* Whether whole lines of results are stored past the cache, which spares reading them first. */
TP_FN int tp_streams(const tp_args *a, int operand) {
    return operand == TP_OUTPUT && a->batch >= a->streaming_batch &&
           (tp_u64)tp_view_of(a, TP_OUTPUT)->base % TP_LINE_BYTES == 0;
}

/* Asks for `count` elements, from `distance` elements past `coord` on. They go to the second-level
 * cache, which can wait for far more lines at once than the first. */
TP_FN void tp_prefetch(const tp_args *a, int operand, tp_coord coord, tp_offset distance,
                       int count) {
#if TP_PREFETCHES
    const int size = tp_size_of(a, operand);
    const tp_offset offset = tp_offset_of(a, operand, coord) + distance;
    const tp_u64 address = (tp_u64)tp_view_of(a, operand)->base + (tp_u64)(offset * size);
    if (tp_streams(a, operand))
        return;
    TP_UNROLL
    for (int byte = 0; byte < count * size; byte += TP_LINE_BYTES)
        __builtin_prefetch((const void *)(address + byte), 0, 2);
#else
    (void)a, (void)operand, (void)coord, (void)distance, (void)count;
#endif
}

TP_FN void tp_prefetch_inputs(const tp_args *a, tp_coord coord, tp_offset distance, int count) {
    tp_prefetch(a, TP_INPUT, coord, distance, count);
    if (tp_scatters(a))
        tp_prefetch(a, TP_INPUT_INDICES, coord, distance, count);
}

TP_FN void tp_prefetch_outputs(const tp_args *a, tp_coord coord, tp_offset distance, int count) {
    tp_prefetch(a, TP_OUTPUT, coord, distance, count);
    if (tp_gives_indices(a) && tp_last_pass(a))
        tp_prefetch(a, TP_OUTPUT_INDICES, coord, distance, count);
}

/* Writes a pack past the cache, if that is wanted and possible. */
TP_FN int tp_stream(const tp_args *a, int operand, void *to, const void *pack, int bytes) {
#ifdef TP_NATIVE_STREAM
    if (bytes == TP_LINE_BYTES && tp_streams(a, operand) && (tp_u64)to % TP_LINE_BYTES == 0) {
        tp_uints line;
        TP_READ(line, pack);
        TP_NATIVE_STREAM(*(tp_uints *)to, line);
        return 1;
    }
#endif
    (void)a, (void)operand, (void)to, (void)pack, (void)bytes;
    return 0;
}
