/* Where a work item's boxes lie, and the table of bounds that stands for their windows. */
#pragma once
#include "tile/cpu/box.h"

/* `count` positions of a box from `first` on. The first one is read through tap number `tap`. */
typedef struct tp_bounds {
    tp_i32 first, count, tap;
} tp_bounds;

/* Along one axis, the inputs that each output reads. In the gradient of a selection it is the other
 * way round, and lists the elements of dx that each window covers. */
typedef struct tp_axis_bounds {
    tp_dim step, count;
    tp_u64 tap_stride;
    int by_prefix_suffix; /* The windows overlap enough to share prefixes and suffixes. */
    tp_bounds of[TP_MAX_SIDE];
} tp_axis_bounds;

typedef struct tp_channels {
    tp_dim first, end;
} tp_channels;

/* Returns the channels of a work item. If the planes of all samples lie evenly apart, N and C count
 * as one long axis, which fills the packs. An item then takes a group that begins in its own
 * sample and may end in a later one. If no group is left for it, `first` is past the channels. */
TP_FN tp_channels tp_channels_of(const tp_args *a, tp_coord item) {
    const tp_dim group = a->group * TP_WIDTH, earlier = item.at[TP_N] * a->channels;
    const tp_dim taken = a->flattens_batch ? (group - earlier % group) % group : 0;
    const tp_dim limit = a->flattens_batch ? a->batch * a->channels - earlier : a->channels;
    const tp_dim first = item.at[TP_C] * group + taken;
    return (tp_channels){first, tp_min_dim(first + group, limit)};
}

TP_FN tp_bounds tp_bounds_of(tp_range range, tp_dim origin) {
    return (tp_bounds){(tp_i32)(range.first - origin), (tp_i32)range.count, (tp_i32)range.tap};
}

/* The corner of `outputs` comes in as the work item's number along the axis. */
TP_FN void tp_place_boxes_on(const tp_args *a, int axis, tp_box *outputs, tp_box *inputs,
                             tp_axis_bounds *bounds) {
    const tp_dim side = a->side[axis - TP_D], start = outputs->corner.at[axis] * side;
    tp_dim low = tp_input_extent(a, axis), high = 0;
    outputs->corner.at[axis] = start;
    outputs->size[axis] = bounds->count = tp_min_dim(side, tp_output_extent(a, axis) - start);
    bounds->step = 1;
    bounds->tap_stride = tp_tap_stride(a, axis);
    bounds->by_prefix_suffix = (int)a->by_prefix_suffix[axis - TP_D];
    for (tp_dim i = 0; i < bounds->count; i++) {
        const tp_range range = tp_inputs_of(a, axis, start + i);
        bounds->of[i] = tp_bounds_of(range, 0);
        bounds->step = range.step;
        if (range.count > 0) {
            low = tp_min_dim(low, range.first);
            high = tp_max_dim(high, range.first + (range.count - 1) * range.step + 1);
        }
    }
    /* An axis that is flattened with the one outside it must be loaded whole. */
    if (TP_W - axis + 1 < a->flat_input_axes) {
        low = 0;
        high = tp_input_extent(a, axis);
    }
    for (tp_dim i = 0; i < bounds->count; i++)
        bounds->of[i].first -= (tp_i32)low;
    inputs->corner.at[axis] = low;
    inputs->size[axis] = tp_max_dim(high - low, 0);
}

/* Lists, for each window of dy in `inputs`, those of its taps that lie in the box of dx. */
TP_FN void tp_transpose_bounds(const tp_args *a, int axis, const tp_box *outputs,
                               const tp_box *inputs, tp_axis_bounds *bounds) {
    const tp_window window = tp_pass_window(a, axis);
    const tp_dim low = outputs->corner.at[axis], high = low + outputs->size[axis];
    bounds->step = window.dilation.value;
    bounds->count = inputs->size[axis];
    for (tp_dim i = 0; i < bounds->count; i++) {
        tp_range taps = tp_taps_of(a, window, inputs->corner.at[axis] + i);
        const tp_dim skipped = tp_divide_up(low - taps.first, window.dilation);
        taps.count =
            tp_min_dim(taps.count, tp_divide_up(high - taps.first, window.dilation)) - skipped;
        taps.first += skipped * taps.step;
        taps.tap += skipped;
        bounds->of[i] = tp_bounds_of(taps, low);
    }
}

/* Places a work item's box of outputs and that of their inputs, and fills in the three tables. */
TP_FN void tp_place_boxes(const tp_args *a, tp_box *outputs, tp_box *inputs,
                          tp_axis_bounds *bounds) {
    TP_UNROLL
    for (int axis = TP_D; axis <= TP_W; axis++) {
        tp_place_boxes_on(a, axis, outputs, inputs, &bounds[axis - TP_D]);
        if (tp_scatters(a))
            tp_transpose_bounds(a, axis, outputs, inputs, &bounds[axis - TP_D]);
    }
}

/* Counts the taps along W that an average divides by, for each column of a box of y or dy. */
TP_FN void tp_count_column_taps(const tp_args *a, const tp_box *windows, tp_real *column_taps) {
    for (tp_dim w = 0; w < windows->size[TP_W]; w++)
        column_taps[w] = tp_counted_taps_at(a, tp_moved(windows->corner, TP_W, w), TP_W)[0];
}
