/* route on a CPU: the gradient of a selection with many overlapping windows.
 *
 * To ask every window over an element whether it selected that element costs as much as the window
 * is large. So a work item scatters instead. It owns a tile of dx, whose sums it keeps on its
 * stack. It reads every window that touches the tile once, and adds its dy where its index points:
 *
 *     dy and indices          a tile of dx
 *     a  b  c  d              +-------------+
 *     e  f  g  h     ---->    | a+b  .   c  |  d     d lies outside, and is left to the
 *                             |  e   .  f+g |  h     work item that owns its element
 *                             +-------------+
 *
 * No two work items write the same element, so this needs no atomics, and its order is fixed. */
#pragma once
#include "pipeline/route/digits.h"

/* A long sum is kept in a wider type than the lanes, which is cheaper here than compensation. */
#define TP_WIDE_SUMS (TP_LONG_SUM || TP_GENERIC)

#if !TP_WIDE_SUMS
typedef tp_value tp_sum;
#elif TP_LANE_BYTES == 4
typedef double tp_sum;
#else
typedef long double tp_sum;
#endif

enum {
    /* After the tile's sums, the array has one for each lane. Those take the terms that are not for
     * the tile, so that no branch depends on an index. */
    TP_MAX_SUMS = TP_TILE_BYTES / TP_LANE_BYTES / (TP_WIDE_SUMS ? 2 : 1),
    TP_STEP_ALONG_W = TP_LANE_AXIS == TP_W ? TP_WIDTH : 1
};

/* A tile is one pack of channels deep if the lanes lie along C. If they lie along W, the array has
 * space for whole packs in each row. */
TP_FN tp_dx_tile tp_tile_of(const tp_args *a, tp_coord item) {
    tp_dx_tile tile;
    tp_dim stride = TP_LANE_AXIS == TP_C ? TP_WIDTH : 1;
    item.at[TP_C] *= stride;
    TP_UNROLL
    for (int axis = TP_W; axis >= TP_D; axis--) {
        const tp_dim full = a->tile[axis - TP_D];
        item.at[axis] *= full;
        tile.size[axis] = tp_min_dim(full, tp_output_extent(a, axis) - item.at[axis]);
        tile.stride[axis] = stride;
        stride *= axis == TP_LANE_AXIS ? full : tile.size[axis];
    }
    tile.origin = item;
    return tile;
}

/* These return the first window that touches the tile along an axis, and the one after the last. */
TP_FN tp_dim tp_first_window_over(const tp_args *a, const tp_dx_tile *tile, int axis) {
    const tp_window window = tp_pass_window(a, axis);
    const tp_dim halo = (window.length - 1) * window.dilation.value;
    return tp_divide_up(tile->origin.at[axis] + window.before - halo, window.stride);
}

TP_FN tp_dim tp_end_of_windows_over(const tp_args *a, const tp_dx_tile *tile, int axis) {
    const tp_window window = tp_pass_window(a, axis);
    const tp_dim last = tile->origin.at[axis] + tile->size[axis] - 1;
    return tp_min_dim(tp_divide(last + window.before, window.stride) + 1, window.y_extent.value);
}

TP_FN void tp_clear_sums(const tp_args *a, const tp_dx_tile *tile, tp_sum *sums) {
    const tp_dim count = tile->size[TP_D] * tile->stride[TP_D];
    if (tp_slopes_last(a)) /* the identity is then minus zero */
        for (tp_dim i = 0; i < count; i++)
            sums[i] = tp_init(a).value[0];
    else
        __builtin_memset(sums, 0, count * sizeof *sums);
    __builtin_memset(sums + TP_MAX_SUMS, 0, TP_WIDTH * sizeof *sums);
}

/* In unpooling, a later window replaces the term of an earlier one. */
TP_FN void tp_add_term(const tp_args *a, tp_sum *sum, tp_value term) {
    *sum = tp_replaces(a) ? term : *sum + term;
    (void)a;
}

TP_FN void tp_scatter_row(const tp_args *a, const tp_dx_tile *tile, tp_dim d, tp_dim h,
                          tp_sum *sums) {
    tp_coord row = tile->origin;
    row.at[TP_D] = d;
    row.at[TP_H] = h;
    row.at[TP_W] = 0;
    const tp_dim end = tp_end_of_windows_over(a, tile, TP_W);
    for (tp_dim w = tp_first_window_over(a, tile, TP_W); w < end; w += TP_STEP_ALONG_W) {
        const tp_coord windows = tp_with_overread(
            a, tp_with_tail(tp_moved(row, TP_W, w), tp_input_extent(a, TP_LANE_AXIS)));
        tp_prefetch_inputs(a, windows, a->lookahead, 1);
        const tp_state dy = tp_load_term(a, windows);
        /* Going through memory is quicker than taking lanes out of registers one by one. */
        volatile tp_ints offsets =
            tp_offset_named(a, windows, dy.argmax, tile, tp_ramp(TP_MAX_SUMS, 1));
        volatile tp_pack terms = dy.value;
        if (tp_is_whole(windows))
            TP_EACH_LANE(lane) tp_add_term(a, &sums[offsets[lane]], terms[lane]);
        else
            TP_SOME_LANES(lane, windows) tp_add_term(a, &sums[offsets[lane]], terms[lane]);
    }
}

TP_FN tp_pack tp_pack_of_sums(const tp_sum *sums) {
    tp_pack pack;
#if TP_WIDE_SUMS
    tp_value rounded[TP_WIDTH];
    for (int lane = 0; lane < TP_WIDTH; lane++)
        rounded[lane] = (tp_value)sums[lane];
    TP_READ(pack, rounded);
#else
    TP_READ(pack, sums);
#endif
    return pack;
}

TP_FN void tp_store_dx_row(const tp_args *a, const tp_dx_tile *tile, tp_dim d, tp_dim h,
                           const tp_sum *sums) {
    const tp_coord row = tp_moved(tp_moved(tile->origin, TP_D, d), TP_H, h);
    sums += d * tile->stride[TP_D] + h * tile->stride[TP_H];
    for (tp_dim w = 0; w < tile->size[TP_W]; w += TP_STEP_ALONG_W) {
        const tp_coord output =
            tp_with_tail(tp_moved(row, TP_W, w), tp_output_extent(a, TP_LANE_AXIS));
        tp_state state = tp_init(a);
        state.value = tp_pack_of_sums(sums + w * tile->stride[TP_W]);
        tp_prefetch_outputs(a, output, a->lookahead, 1);
        tp_store_state(a, output, state);
    }
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_dx_tile tile = tp_tile_of(a, item);
    _Alignas(TP_LINE_BYTES) tp_sum sums[TP_MAX_SUMS + TP_WIDTH];
    tp_clear_sums(a, &tile, sums);

    const tp_dim end_d = tp_end_of_windows_over(a, &tile, TP_D);
    const tp_dim end_h = tp_end_of_windows_over(a, &tile, TP_H);
    for (tp_dim d = tp_first_window_over(a, &tile, TP_D); d < end_d; d++)
        for (tp_dim h = tp_first_window_over(a, &tile, TP_H); h < end_h; h++)
            tp_scatter_row(a, &tile, d, h, sums);

    for (tp_dim d = 0; d < tile.size[TP_D]; d++)
        for (tp_dim h = 0; h < tile.size[TP_H]; h++)
            tp_store_dx_row(a, &tile, d, h, sums);
}

#include TP_ENTRY
