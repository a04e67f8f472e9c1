/* The gradient of irregular windows in channels first.
 *
 * It takes several divisions to find which windows cover a pixel, and the answer is the same in
 * every plane. So a thread has one pixel of TP_GROUP packs of planes, and neighbouring threads have
 * neighbouring pixels. The block first loads and scales the terms of all the windows over its
 * pixels. Each thread then adds up those that cover its own:
 *
 *     dy                 shared memory             dx
 *     a b  plane 0                                 a  a+b  b    plane 0
 *     c d  plane 1   ->  [a c] [b d]          ->   c  c+d  d    plane 1
 *                        a pack for each window    0   1   2    thread
 *
 * The block loads whole rows of windows, which may run on from one group of planes into the next.
 */
#pragma once
#include "pipeline/spread/gpu_numbering.h"
#include "tile/work_item.h"

/* The terms come first, and then their indices if there are any. */
typedef struct tp_shared_terms {
    tp_pack pack[TP_INDEXING != TP_NO_INDICES ? 2 * TP_GROUP : TP_GROUP][TP_SHARED_WINDOWS];
} tp_shared_terms;

#define TP_INDICES_OF(g) (TP_INDEXING != TP_NO_INDICES ? TP_GROUP + (g) : (g))

TP_FN void tp_load_windows(const tp_args *a, tp_block_windows windows, tp_shared_terms *shared) {
    TP_ROLLED
    for (tp_dim i = tp_thread(); i < windows.end - windows.first; i += TP_THREADS) {
        tp_mark("load");
        const tp_coord window = tp_locate_window(a, windows.first_group, windows.first + i);
        TP_UNROLL
        for (int g = 0; g < TP_GROUP; g++) {
            const tp_state term = tp_load_term(a, tp_pack_in_group(a, window, g));
            shared->pack[g][i] = term.value;
            if (tp_scatters(a))
                shared->pack[TP_INDICES_OF(g)][i] = TP_BITS(tp_pack, term.argmax);
        }
    }
}

/* Adds the block's window `i`. Irregular windows have no tap numbers, so an index names a pixel. */
TP_FN void tp_add_window(const tp_args *a, const tp_shared_terms *shared, tp_dim i, tp_coord pixel,
                         tp_state *sums) {
    TP_UNROLL
    for (int g = 0; g < TP_GROUP; g++) {
        const tp_state term =
            tp_state_of(shared->pack[g][i], TP_BITS(tp_ints, shared->pack[TP_INDICES_OF(g)][i]));
        const tp_coord output = tp_pack_in_group(a, pixel, g);
        sums[g] =
            tp_merge_later(a, sums[g], tp_apply_tap_index(a, term, tp_splat_int(0), output, 1));
    }
}

TP_FN void tp_sum_windows_over(const tp_args *a, tp_coord pixel, tp_block_windows windows,
                               const tp_shared_terms *shared, tp_state *sums) {
    const tp_region over = tp_region_of(a, pixel);
    const tp_dim group = tp_group_number(a, pixel) - windows.first_group;
    const tp_dim corner =
        tp_window_number(a, group, over.depth.first, over.height.first, over.width.first) -
        windows.first;
    TP_UNROLL
    for (int g = 0; g < TP_GROUP; g++)
        sums[g] = tp_init(a);
    /* One loop counts through all the axes, so that a wave runs only as long as its busiest lane.
     */
    tp_dim d = 0, h = 0, w = 0;
    TP_ROLLED
    do {
        tp_mark("window");
        tp_add_window(a, shared, corner + tp_window_number(a, 0, d, h, w), pixel, sums);
        w = w + 1 < over.width.count ? w + 1 : 0;
        h = w ? h : h + 1 < over.height.count ? h + 1 : 0;
        d += !w && !h;
    } while (d < over.depth.count);
}

TP_FN void tp_store_pixel(const tp_args *a, tp_coord pixel, const tp_state *sums) {
    TP_UNROLL
    for (int g = 0; g < TP_GROUP; g++)
        if (tp_group_has_pack(a, pixel, g))
            tp_store_state(a, tp_pack_in_group(a, pixel, g), sums[g]);
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_shared_terms, shared);
    const tp_args *a = &args;
    /* A block has fewer pixels than threads where more would need too many windows. */
    const tp_dim first = (tp_dim)((a->first_block + tp_block()) * a->band);
    const tp_dim pixels = tp_min_dim((tp_dim)a->band, (tp_dim)a->items - first);
    const tp_block_windows windows =
        tp_windows_over_block(a, tp_locate(a, first), tp_locate(a, first + pixels - 1));

    tp_load_windows(a, windows, shared);
    tp_barrier();
    if (tp_thread() < pixels) {
        tp_mark("gather");
        const tp_coord pixel = tp_locate(a, first + tp_thread());
        tp_state sums[TP_GROUP];
        tp_sum_windows_over(a, pixel, windows, shared, sums);
        tp_store_pixel(a, pixel, sums);
    }
}
