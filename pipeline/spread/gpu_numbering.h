/* How gpu_irregular.h numbers the windows of a whole batch, so that a block needs one range of
 * them.
 *
 * A work item has a group of planes, which is TP_GROUP packs of channels. Groups are numbered
 * through the batch, and the windows of each group follow those of the one before in row-major
 * order. A block counts from its own first group, which keeps the numbers small. */
#pragma once
#include "tile/region.h"

/* A row is everything at one position of this axis. */
enum { TP_OUTER_AXIS = TP_AXES - TP_SPATIAL_AXES };

TP_FN tp_dim tp_group_number(const tp_args *a, tp_coord item) {
    return item.at[TP_N] * (tp_dim)a->item_count[TP_C].value + item.at[TP_C];
}

/* In these two, `group` counts from the block's first. */
TP_FN tp_dim tp_window_number(const tp_args *a, tp_dim group, tp_dim d, tp_dim h, tp_dim w) {
    const tp_dim row = (group * tp_input_extent(a, TP_D) + d) * tp_input_extent(a, TP_H) + h;
    return row * tp_input_extent(a, TP_W) + w;
}

TP_FN tp_dim tp_first_window_in_row(const tp_args *a, tp_dim group, tp_dim row) {
    return tp_window_number(a, group, TP_SPATIAL_AXES == 3 ? row : 0,
                            TP_SPATIAL_AXES == 2 ? row : 0, TP_SPATIAL_AXES == 1 ? row : 0);
}

/* The windows that a block reads. */
typedef struct tp_block_windows {
    tp_dim first_group;
    tp_dim first, end; /* numbers */
} tp_block_windows;

/* Returns the whole rows of windows that cover the work items from `top` to `bottom`. */
TP_FN tp_block_windows tp_windows_over_block(const tp_args *a, tp_coord top, tp_coord bottom) {
    const tp_range top_rows = tp_inputs_of(a, TP_OUTER_AXIS, top.at[TP_OUTER_AXIS]);
    const tp_range bottom_rows = tp_inputs_of(a, TP_OUTER_AXIS, bottom.at[TP_OUTER_AXIS]);
    const tp_dim first_group = tp_group_number(a, top);
    const tp_block_windows windows = {
        first_group, tp_first_window_in_row(a, 0, top_rows.first),
        tp_first_window_in_row(a, tp_group_number(a, bottom) - first_group,
                               bottom_rows.first + bottom_rows.count)};
    return windows;
}

/* This is the inverse of tp_window_number. As in a work item, the result counts groups along C. */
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

TP_FN int tp_group_has_pack(const tp_args *a, tp_coord group, int g) {
    return TP_WHOLE_GROUPS || (group.at[TP_C] * TP_GROUP + g) * TP_WIDTH < (tp_dim)a->channels;
}

/* Returns pack `g` of a group. If the group lacks it, its first stands in, so that it can be read.
 */
TP_FN tp_coord tp_pack_in_group(const tp_args *a, tp_coord group, int g) {
    const int pack = tp_group_has_pack(a, group, g) ? g : 0;
    group.at[TP_C] *= TP_GROUP * TP_WIDTH;
    return tp_pack_at(a, group, group.at[TP_C] + pack * TP_WIDTH);
}
