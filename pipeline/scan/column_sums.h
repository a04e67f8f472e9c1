/* The half of running_sums.h that slides along H: the sums of the columns of a row of windows.
 * They are kept in words that may wrap round, and the host has seen to it that each window fits. */
#pragma once
#include "tile/epilogue.h"

typedef struct tp_column_sums {
    tp_u32 *sums;
    tp_coord input; /* the first column, in row 0 */
    tp_dim count;
    tp_dim top, bottom; /* they hold the rows from `top` up to `bottom` */
    /* So many sums before and after those are a border's. Each has its source in `sources`, as a
     * distance in elements from `input`. */
    tp_dim before, after;
    const tp_offset *sources;
} tp_column_sums;

/* How the sums change from one row of windows to the next. */
typedef struct tp_change {
    int keeps; /* or else they start from 0 */
    tp_dim leaving, entering;
    int is_inside; /* none of those rows is a border's */
} tp_change;

TP_FN tp_u32s tp_sums_at(const tp_u32 *sums) {
    tp_u32s pack;
    TP_READ(pack, sums);
    return pack;
}

TP_FN tp_u32s tp_load_integers(const tp_args *a, tp_change change, tp_coord input) {
    const int type = tp_input_type(a);
    const tp_window down = tp_pass_window(a, TP_H);
    if (!change.is_inside && tp_border(a) == TP_BORDER_CONSTANT &&
        !tp_is_inside(down, input.at[TP_H]))
        return tp_words((tp_u32)(tp_i32)a->border_constant) &
               TP_CONVERT(tp_u32s, tp_lanes_between(0, input.end));
    if (!change.is_inside && tp_border_repeats_x(a))
        input = tp_moved_to(input, TP_H, tp_source_of(a, down, TP_H, input.at[TP_H]));
    return TP_BITS(tp_u32s,
                   tp_extended(tp_read_words(a, TP_INPUT, input, tp_element_size(type)), type));
}

TP_FN void tp_update_pack(const tp_args *a, const tp_column_sums *columns, tp_change change,
                          tp_dim at, int lanes) {
    tp_coord input = tp_moved(columns->input, TP_LANE_AXIS, at);
    input.end = lanes;
    tp_u32s sum = change.keeps ? tp_sums_at(columns->sums + at) : tp_words(0);
    for (tp_dim i = 1; i <= change.leaving; i++)
        sum -= tp_load_integers(a, change, tp_moved(input, TP_H, columns->top - i));
    for (tp_dim i = 1; i <= change.entering; i++) {
        const tp_coord row = tp_moved(input, TP_H, columns->bottom - i);
        tp_prefetch_inputs(a, tp_moved(row, TP_H, TP_STRIDE_H), 0, 1);
        sum += tp_load_integers(a, change, row);
    }
    TP_WRITE(columns->sums + at, sum);
}

/* A border's column mostly repeats one that has been summed. The others are few, so each is summed
 * by itself. */
TP_FN void tp_update_border_column(const tp_args *a, const tp_column_sums *columns,
                                   tp_change change, tp_dim at, tp_offset source) {
    if (tp_border(a) == TP_BORDER_CONSTANT) {
        columns->sums[at] = (tp_u32)((tp_i64)a->border_constant * (columns->bottom - columns->top));
        return;
    }
    if (source >= 0 && source < columns->count) {
        columns->sums[at] = columns->sums[source];
        return;
    }
    const tp_coord input = tp_single(tp_moved(columns->input, TP_LANE_AXIS, source));
    tp_u32 sum = change.keeps ? columns->sums[at] : 0;
    for (tp_dim i = 1; i <= change.leaving; i++)
        sum -= tp_load_integers(a, change, tp_moved(input, TP_H, columns->top - i))[0];
    for (tp_dim i = 1; i <= change.entering; i++)
        sum += tp_load_integers(a, change, tp_moved(input, TP_H, columns->bottom - i))[0];
    columns->sums[at] = sum;
}

TP_FN void tp_update_columns(const tp_args *a, const tp_column_sums *columns, tp_change change) {
    tp_dim at = 0;
    for (; at + TP_WIDTH <= columns->count; at += TP_WIDTH)
        tp_update_pack(a, columns, change, at, TP_WIDTH);
    if (at < columns->count)
        tp_update_pack(a, columns, change, at, (int)(columns->count - at));
    for (tp_dim i = 0; tp_has_border(a) && i < columns->before + columns->after; i++)
        tp_update_border_column(a, columns, change,
                                i - columns->before + (i < columns->before ? 0 : columns->count),
                                columns->sources[i]);
}

/* Moves the sums on to the windows of an output row. The two usual changes are constants. */
TP_FN void tp_slide_down(const tp_args *a, tp_column_sums *columns, tp_dim row) {
    const tp_window down = tp_pass_window(a, TP_H);
    const tp_dim start = tp_window_start(a, down, row);
    const tp_dim first = tp_first_input(a, TP_H), end = tp_end_of_inputs(a, TP_H);
    const tp_dim top = tp_clamp(start, first, end),
                 bottom = tp_clamp(start + down.length, first, end);
    const int keeps = top < columns->bottom;
    const tp_dim leaving = keeps ? top - columns->top : 0;
    const tp_dim entering = bottom - (keeps ? columns->bottom : top);
    columns->top = top;
    columns->bottom = bottom;
    const int is_inside =
        !tp_has_border(a) || (top - leaving >= 0 && bottom <= tp_input_extent(a, TP_H));
    if (is_inside && keeps && leaving == TP_STRIDE_H && entering == TP_STRIDE_H)
        tp_update_columns(a, columns, (tp_change){1, TP_STRIDE_H, TP_STRIDE_H, 1});
    else if (is_inside && !keeps && entering == TP_STRIDE_H)
        tp_update_columns(a, columns, (tp_change){0, 0, TP_STRIDE_H, 1});
    else
        tp_update_columns(a, columns, (tp_change){keeps, leaving, entering, is_inside});
}
