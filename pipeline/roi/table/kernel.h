/* The first launch of `roi`: a work item turns one axis of one box into a table of bins.
 *
 * A sample of RoI align is a product of one interpolation along H and one along W. So is the mean
 * of a grid of samples, and each axis needs only the weight that a bin gives to each position:
 *
 *     x          2       3       4       5       6
 *     samples        *     *   |   *     *   |          two in each bin
 *     bin 0     .25     .625    .125
 *     bin 1                     .50     .50     ...
 *
 * Every rounding of a coordinate is torchvision's, because it decides where a bin ends and whether
 * a sample lies inside the image. No later launch does arithmetic on corners, or sees a bad one. */
#pragma once

#include "pipeline/roi/tables.h"
#include "tile/box_limits.h"

/* ---- A box ---- */

TP_FN double tp_column_of_box(const tp_args *a, tp_dim box, int column) {
    const void *boxes = tp_view_of(a, TP_BOXES)->base;
    const tp_i64 at = (tp_i64)box * TP_BOX_COLUMNS + column;
    return a->f64_boxes ? ((const double *)boxes)[at] : (double)((const float *)boxes)[at];
}

/* In positions of x. The host puts spatial_scale in a->scale. */
TP_FN tp_real tp_corner_of(const tp_args *a, tp_dim box, int column) {
    return (tp_real)tp_column_of_box(a, box, column) * (tp_real)a->scale;
}

TP_FN int tp_is_within(double value, double limit) {
    return value >= -limit && value <= limit;
}

/* Returns -1 for a bad box. */
TP_FN int tp_image_of(const tp_args *a, tp_dim box) {
    const double image = tp_column_of_box(a, box, TP_BOX_SAMPLE);
    int is_good = image >= 0 && image < (double)a->batch && image == (double)(int)image;
    /* The first test is the host's. The second is for a factor that overflows f32. */
    for (int column = TP_BOX_LEFT; column < TP_BOX_COLUMNS; column++)
        is_good = is_good &&
                  tp_is_within(tp_column_of_box(a, box, column) * a->scale, TP_MAX_CORNER) &&
                  tp_is_within(tp_corner_of(a, box, column), 2 * TP_MAX_CORNER);
    return is_good ? (int)image : -1;
}

TP_FN int tp_round_down(tp_real value) {
    return (int)value - ((tp_real)(int)value > value);
}

TP_FN int tp_round_up(tp_real value) {
    return -tp_round_down(-value);
}

/* Halves go away from zero. */
TP_FN int tp_round_to_nearest(tp_real value) {
    const tp_real fraction = value - (tp_real)(int)value;
    return (int)value + (fraction >= (tp_real)0.5) - (fraction <= (tp_real)-0.5);
}

/* How the bins of a box lie along one axis. */
typedef struct tp_roi_grid {
    tp_real start, bin_size; /* the size is below 0 for an aligned box with its corners swapped */
    int samples;             /* in each bin */
    int extent;              /* of x */
} tp_roi_grid;

TP_FN tp_roi_grid tp_grid_of(const tp_args *a, tp_dim box, int is_across) {
    tp_real start = tp_corner_of(a, box, is_across ? TP_BOX_LEFT : TP_BOX_TOP);
    const tp_real end = tp_corner_of(a, box, is_across ? TP_BOX_RIGHT : TP_BOX_BOTTOM);
    tp_real length = end - start;
    if (a->selects) {
        length = (tp_real)(tp_round_to_nearest(end) - tp_round_to_nearest(start) + 1);
        start = (tp_real)tp_round_to_nearest(start);
    } else if (a->aligned) {
        start -= (tp_real)0.5;
        length = (end - (tp_real)0.5) - start;
    }
    if (!a->aligned && length < 1)
        length = 1;
    const tp_real bin_size =
        length / (tp_real)(is_across ? tp_bins_on(a, TP_W) : tp_bins_on(a, TP_H));
    const tp_roi_grid grid = {
        start, bin_size, a->sampling_ratio ? (int)a->sampling_ratio : tp_round_up(bin_size),
        (int)(is_across ? tp_positions_on(a, TP_W) : tp_positions_on(a, TP_H))};
    return grid;
}

/* ---- RoI pool ---- */

TP_FN tp_roi_bin tp_pooled_bin(tp_roi_grid grid, int number) {
    const int start = (int)grid.start;
    const int first = (int)tp_max_dim(start + tp_round_down((tp_real)number * grid.bin_size), 0);
    const int end =
        (int)tp_min_dim(start + tp_round_up((tp_real)(number + 1) * grid.bin_size), grid.extent);
    const tp_roi_bin bin = {first, end, 0, end - first}, empty = {0, 0, 0, 0};
    return first < end ? bin : empty;
}

/* ---- RoI align ---- */

/* Where a sample lies. They are numbered so that this never decreases. */
TP_FN tp_real tp_place_of(tp_roi_grid grid, int bin, int sample) {
    const int number = grid.bin_size < 0 ? grid.samples - 1 - sample : sample;
    return grid.start + (tp_real)bin * grid.bin_size +
           (tp_real)((float)number + 0.5f) * grid.bin_size / (tp_real)grid.samples;
}

/* A huge box has millions of samples before the image, so this is a binary search. */
TP_FN int tp_first_sample_inside(tp_roi_grid grid, int bin) {
    int low = 0, high = grid.samples;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (tp_place_of(grid, bin, middle) < -1)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The taps that are still to be written for an axis. */
typedef struct tp_tap_list {
    tp_roi_tap *taps;
    int next, end;
} tp_tap_list;

TP_FN void tp_append_tap(tp_roi_grid grid, int position, double weights, tp_tap_list *list,
                         tp_roi_bin *bin) {
    if (position >= grid.extent || list->next == list->end)
        return;
    const tp_roi_tap tap = {position, (tp_real)(weights / grid.samples)};
    if (bin->taps++ == 0) {
        bin->first = position;
        bin->first_tap = list->next;
    }
    bin->end = position + 1;
    list->taps[list->next++] = tap;
}

/* Each sample gives weight to the position below it and to the next. Those two stay open until a
 * sample lies past them. */
TP_FN tp_roi_bin tp_aligned_bin(tp_roi_grid grid, int number, tp_tap_list *list) {
    tp_roi_bin bin = {0, 0, 0, 0};
    int open = -1;
    double below = 0, above = 0;
    for (int sample = tp_first_sample_inside(grid, number); sample < grid.samples; sample++) {
        const tp_real place = tp_place_of(grid, number, sample);
        if (place > (tp_real)grid.extent)
            break;
        const int low = (int)tp_clamp((int)place, 0, grid.extent - 1);
        if (open >= 0 && low > open) {
            tp_append_tap(grid, open, below, list, &bin);
            if (low > open + 1)
                tp_append_tap(grid, open + 1, above, list, &bin);
            below = low > open + 1 ? 0 : above;
            above = 0;
        }
        const double past = place > 0 && low < grid.extent - 1 ? (double)place - low : 0;
        open = low;
        below += 1 - past;
        above += past;
    }
    if (open >= 0) {
        tp_append_tap(grid, open, below, list, &bin);
        tp_append_tap(grid, open + 1, above, list, &bin);
    }
    return bin;
}

/* The grid has a box where others have a sample, and its two axes where they have channels. */
TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_dim box = item.at[TP_N];
    const int is_across = item.at[TP_C] != 0, axis = is_across ? TP_W : TP_H;
    const int bins = (int)(is_across ? tp_bins_on(a, TP_W) : tp_bins_on(a, TP_H));
    tp_roi_side side = {tp_image_of(a, box), 0, 0, 0};
    tp_tap_list list = {tp_tap_address(a, box, 0), is_across ? (int)a->taps_down : 0,
                        (int)(a->taps_down + (is_across ? a->taps_across : 0))};
    tp_roi_grid grid = {0, 0, 0, 0}; /* which has only empty bins */
    if (side.image >= 0)
        grid = tp_grid_of(a, box, is_across);
    for (int number = 0; number < bins; number++) {
        const tp_roi_bin bin =
            a->selects ? tp_pooled_bin(grid, number) : tp_aligned_bin(grid, number, &list);
        *tp_bin_address(a, box, axis, number) = bin;
        if (bin.taps) {
            side.first = side.end ? (int)tp_min_dim(side.first, bin.first) : bin.first;
            side.end = (int)tp_max_dim(side.end, bin.end);
        }
    }
    *tp_side_address(a, box, axis) = side;
}

#include TP_ENTRY
