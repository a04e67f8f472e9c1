/* The gradient of irregular windows in channels first.
 *
 * Which windows cover a pixel takes several divisions to find, and is the same in every plane. So a
 * thread has one pixel of TP_GROUP packs of planes, and neighbouring threads have neighbouring
 * pixels. A block first stages the terms of all the windows over its pixels in shared memory,
 * scaled and with a pack's planes side by side. Each thread then adds up those that cover its own.
 *
 * A row here is everything at one place of the outermost spatial axis. The block stages whole rows
 * of windows, which may run on from one group of planes into the next. */
#pragma once
#include "tile/region.h"
#include "tile/work_item.h"

enum { TP_OUTER_AXIS = TP_AXES - TP_RANK };

/* The terms, and then the indices that they are for, if there are any. */
typedef struct tp_staged {
    tp_pack pack[TP_INDEXING != TP_NO_INDICES ? 2 * TP_GROUP : TP_GROUP][TP_STAGED_WINDOWS];
} tp_staged;

#define TP_INDICES_OF(g) (TP_INDEXING != TP_NO_INDICES ? TP_GROUP + (g) : (g))

/* Groups of planes are numbered through the whole batch. */
TP_FN tp_dim tp_group_number(const tp_args *a, tp_coord item) {
    return item.at[TP_N] * (tp_dim)a->item_count[TP_C].value + item.at[TP_C];
}

/* The number of the window at (d, h, w), counted from the first of the group `groups` before. */
TP_FN tp_dim tp_window_number(const tp_args *a, tp_dim groups, tp_dim d, tp_dim h, tp_dim w) {
    const tp_dim row = (groups * tp_input_extent(a, TP_D) + d) * tp_input_extent(a, TP_H) + h;
    return row * tp_input_extent(a, TP_W) + w;
}

TP_FN tp_dim tp_number_of_row(const tp_args *a, tp_dim groups, tp_dim row) {
    return tp_window_number(a, groups, TP_RANK == 3 ? row : 0, TP_RANK == 2 ? row : 0,
                            TP_RANK == 1 ? row : 0);
}

/* The inverse of tp_window_number, with the group's place on C. */
TP_FN tp_coord tp_locate_window(const tp_args *a, tp_dim first_group, tp_dim number) {
    tp_coord window = tp_coord_at(0, 0, 0, 0, 0);
    TP_UNROLL
    for (int axis = TP_W; axis >= TP_OUTER_AXIS; axis--) {
        window.at[axis] = tp_remainder(number, tp_pass_window(a, axis).y_extent);
        number = tp_divide(number, tp_pass_window(a, axis).y_extent);
    }
    window.at[TP_C] = tp_remainder(first_group + number, tp_given(&a->item_count[TP_C]));
    window.at[TP_N] = tp_divide(first_group + number, tp_given(&a->item_count[TP_C]));
    return window;
}

TP_FN int tp_group_has(const tp_args *a, tp_coord group, int g) {
    return TP_WHOLE_GROUPS || (group.at[TP_C] * TP_GROUP + g) * TP_WIDTH < (tp_dim)a->channels;
}

/* Pack `g` of a group's planes. One that the last group lacks is its first again. */
TP_FN tp_coord tp_pack_in_group(const tp_args *a, tp_coord group, int g) {
    const int member = tp_group_has(a, group, g) ? g : 0;
    group.at[TP_C] *= TP_GROUP * TP_WIDTH;
    return tp_pack_at(a, group, group.at[TP_C] + member * TP_WIDTH);
}

TP_FN void tp_stage_windows(const tp_args *a, tp_staged *staged, tp_dim first_group, tp_dim first,
                            tp_dim end) {
    TP_ROLLED
    for (tp_dim slot = tp_thread(); slot < end - first; slot += TP_THREADS) {
        tp_mark("stage");
        const tp_coord window = tp_locate_window(a, first_group, first + slot);
        TP_UNROLL
        for (int g = 0; g < TP_GROUP; g++) {
            const tp_state term = tp_load_term(a, tp_pack_in_group(a, window, g));
            staged->pack[g][slot] = term.value;
            if (tp_scatters(a))
                staged->pack[TP_INDICES_OF(g)][slot] = TP_BITS(tp_pack, term.argmax);
        }
    }
}

TP_FN void tp_add_window(const tp_args *a, const tp_staged *staged, tp_dim slot, tp_coord pixel,
                         tp_state *sums) {
    TP_UNROLL
    for (int g = 0; g < TP_GROUP; g++) {
        const tp_ints none = tp_splat_int(0);
        const tp_state term = tp_state_of(staged->pack[g][slot],
                                          TP_BITS(tp_ints, staged->pack[TP_INDICES_OF(g)][slot]));
        sums[g] =
            tp_take(a, sums[g], tp_through_tap(a, term, none, tp_pack_in_group(a, pixel, g), 1));
    }
}

/* `first` is the number of the window in slot 0, and the pixel's group is `groups` after its. */
TP_FN void tp_gather_pixel(const tp_args *a, const tp_staged *staged, tp_dim first, tp_dim groups,
                           tp_coord pixel) {
    const tp_region over = tp_region_of(a, pixel);
    const tp_dim corner =
        tp_window_number(a, groups, over.depth.first, over.height.first, over.width.first) - first;
    tp_state sums[TP_GROUP];
    TP_UNROLL
    for (int g = 0; g < TP_GROUP; g++)
        sums[g] = tp_init(a);
    /* One loop for all the axes, so that a wave runs only as long as its busiest lane. */
    tp_dim d = 0, h = 0, w = 0;
    TP_ROLLED
    do {
        tp_mark("window");
        tp_add_window(a, staged, corner + tp_window_number(a, 0, d, h, w), pixel, sums);
        w = w + 1 < over.width.count ? w + 1 : 0;
        h = w ? h : h + 1 < over.height.count ? h + 1 : 0;
        d += !w && !h;
    } while (d < over.depth.count);
    TP_UNROLL
    for (int g = 0; g < TP_GROUP; g++)
        if (tp_group_has(a, pixel, g))
            tp_store_state(a, tp_pack_in_group(a, pixel, g), sums[g]);
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    const tp_args *a = &args;
    TP_SHARED(tp_staged, staged);
    /* The block has a band of pixels, which may be fewer than its threads. */
    const tp_dim first_item = (tp_dim)((a->first_block + tp_block()) * a->band);
    const tp_dim items = tp_least((tp_dim)a->band, (tp_dim)a->items - first_item);
    const tp_coord top = tp_locate(a, first_item), bottom = tp_locate(a, first_item + items - 1);
    const tp_range top_rows = tp_inputs_of(a, TP_OUTER_AXIS, top.at[TP_OUTER_AXIS]),
                   bottom_rows = tp_inputs_of(a, TP_OUTER_AXIS, bottom.at[TP_OUTER_AXIS]);
    const tp_dim first_group = tp_group_number(a, top);
    const tp_dim first = tp_number_of_row(a, 0, top_rows.first);
    const tp_dim end = tp_number_of_row(a, tp_group_number(a, bottom) - first_group,
                                        bottom_rows.first + bottom_rows.count);

    tp_stage_windows(a, staged, first_group, first, end);
    tp_barrier();
    if (tp_thread() < items) {
        tp_mark("gather");
        const tp_coord pixel = tp_locate(a, first_item + tp_thread());
        tp_gather_pixel(a, staged, first, tp_group_number(a, pixel) - first_group, pixel);
    }
}
