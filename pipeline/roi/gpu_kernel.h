/* roi on a GPU. kernel.h has the algorithm, and forward is the same here.
 *
 * Backward, few of the boxes meet any one tile, and to look at each of them would be most of a
 * thread's work. So a block's threads have the same tile in different channels, and search
 * together. Each tests one box, and then all add those that were found, in order:
 *
 *     thread     0   1   2   3   4  ...
 *     box        64  65  66  67  68 ...
 *     meets      .   *   .   .   *            every thread adds box 65, and then box 68 */
#pragma once

#include "pipeline/roi/backward.h"
#include "pipeline/roi/forward.h"
#include "tile/work_item.h"

#if TP_BACKWARD

enum { TP_FLAGS_IN_WORD = 8 };
typedef struct tp_roi_search {
    union {
        tp_u8 each[TP_THREADS];
        tp_u64 words[TP_THREADS / TP_FLAGS_IN_WORD];
    } meets;
    tp_roi_overlap overlap[TP_THREADS];
} tp_roi_search;

TP_FN void tp_search_boxes(const tp_args *a, tp_coord origin, tp_dim first, tp_roi_search *search) {
    const tp_dim box = first + tp_thread();
    const int meets = box < a->count && tp_box_meets_tile(a, origin, box);
    search->meets.each[tp_thread()] = (tp_u8)meets;
    if (meets)
        search->overlap[tp_thread()] = tp_overlap_of(a, origin, box);
}

TP_FN void tp_add_found_boxes(const tp_args *a, tp_coord origin, tp_dim first,
                              const tp_roi_search *search, tp_roi_sums *sums) {
    TP_ROLLED
    for (int word = 0; word < TP_THREADS / TP_FLAGS_IN_WORD; word++) {
        int finder = word * TP_FLAGS_IN_WORD;
        for (tp_u64 flags = search->meets.words[word]; flags; flags >>= 8, finder++)
            if (flags & 1)
                tp_add_box(a, origin, first + finder, search->overlap[finder], sums);
    }
}

/* A work item is a block. */
TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_roi_search, search);
    const tp_args *a = &args;
    tp_coord item = tp_locate(a, (tp_dim)(a->first_block + tp_block()));
    item.at[TP_C] = item.at[TP_C] * TP_THREADS + tp_thread();
    const tp_coord origin = tp_origin_of(item);
    const int has_channels = origin.at[TP_C] < a->channels;
    tp_roi_sums sums;
    tp_clear_tile(&sums);
    for (tp_dim first = 0; first < a->count; first += TP_THREADS) {
        tp_search_boxes(a, origin, first, search);
        tp_barrier();
        if (has_channels)
            tp_add_found_boxes(a, origin, first, search, &sums);
        tp_barrier();
    }
    if (has_channels)
        tp_store_roi_tile(a, origin, &sums);
}

#else
#include TP_ENTRY
#endif
