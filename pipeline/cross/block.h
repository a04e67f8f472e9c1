/* Where a block of `cross` lies, and which column and which row each of its threads has.
 *
 * The thread tiles have constant shapes, but how many make a block comes as arguments:
 *
 *     planes          channels
 *     tiles_down      thread tiles down H in each plane
 *     tiles_across    thread tiles along W
 *     rows            rows of outputs in each plane; `all_rows` counts those of all planes
 *     columns         columns of inputs that the block reads, padding included
 *     real_columns    the most of those that are not padding
 *     pitch           elements from one row of shared memory to the next
 *
 * Shared memory has a row for each row of outputs. In channels last the planes of a row follow each
 * other there, and in channels first the rows of a plane do, so both are in the order of memory. */
#pragma once
#include "tile/gpu/tile_axis.h"
#include "tile/work_item.h"

enum { TP_CHANNELS_LAST = TP_FASTEST_AXIS == TP_C };

typedef struct tp_block_tile {
    tp_coord first;                  /* its sample and its first channel */
    tp_dim first_down, first_across; /* the numbers of its first thread tile */
    tp_tile_axis down, across;       /* where that one lies */
} tp_block_tile;

TP_FN tp_block_tile tp_this_block_tile(const tp_args *a) {
    tp_block_tile block;
    block.first = tp_locate(a, (tp_dim)(a->first_block + tp_block()));
    block.first.at[TP_C] *= (tp_dim)a->planes.value;
    block.first_down = block.first.at[TP_H] * (tp_dim)a->tiles_down.value;
    block.first_across = block.first.at[TP_W] * (tp_dim)a->tiles_across;
    block.down = tp_tile_axis_of(a, TP_H, block.first_down);
    block.across = tp_tile_axis_of(a, TP_W, block.first_across);
    return block;
}

/* Whether the block reads padding above or below the image. */
TP_FN int tp_meets_top_or_bottom(const tp_args *a, const tp_block_tile *block) {
    const tp_tile_axis last =
        tp_tile_axis_of(a, TP_H, block->first_down + (tp_dim)a->tiles_down.value - 1);
    return block->down.start < 0 || last.start + TP_INPUTS_H > last.end;
}

/* Returns the remainder of `number` by `count`, and leaves the quotient. */
TP_FN int tp_split_off(int *number, const tp_divider *count) {
    const tp_factor by = tp_given(count);
    const int remainder = (int)tp_remainder(*number, by);
    *number = (int)tp_divide(*number, by);
    return remainder;
}

/* A thread's tile going down H. It reads global memory and writes shared memory. */
typedef struct tp_thread_column {
    int exists;
    tp_coord coord; /* its sample, its channel and its column of inputs */
    tp_tile_axis down;
    int shared_offset, shared_stride; /* of its first output, and from there to the next */
} tp_thread_column;

/* Neighbouring threads read neighbours in memory. So the plane varies fastest in channels last,
 * and slowest in channels first. */
TP_FN tp_thread_column tp_this_column(const tp_args *a, const tp_block_tile *block) {
    int outer = tp_thread();
    const int inner = tp_split_off(&outer, TP_CHANNELS_LAST ? &a->planes : &a->real_columns);
    const int middle = tp_split_off(&outer, TP_CHANNELS_LAST ? &a->real_columns : &a->tiles_down);
    const int plane = TP_CHANNELS_LAST ? inner : outer;
    const int tile = TP_CHANNELS_LAST ? outer : middle;
    const int real_column = TP_CHANNELS_LAST ? middle : inner;

    tp_thread_column column = {0, block->first, tp_tile_axis_of(a, TP_H, block->first_down + tile),
                               0, 0};
    column.coord.at[TP_C] += plane;
    column.coord.at[TP_W] = tp_max_dim(block->across.start, 0) + real_column;
    const int planes = (int)a->planes.value, row = tile * TP_OUTPUTS_H;
    const int shared_row =
        TP_CHANNELS_LAST ? row * planes + plane : plane * (int)a->rows.value + row;
    const int shared_column = (int)(column.coord.at[TP_W] - block->across.start);
    column.shared_offset = shared_row * (int)a->pitch + shared_column;
    column.shared_stride = (TP_CHANNELS_LAST ? planes : 1) * (int)a->pitch;
    column.exists = (outer < (int)(TP_CHANNELS_LAST ? a->tiles_down : a->planes).value) &&
                    (column.coord.at[TP_C] < (tp_dim)a->channels) &&
                    (shared_column < (int)a->columns) &&
                    (column.coord.at[TP_W] < block->across.end) &&
                    (column.down.output < tp_output_extent(a, TP_H));
    return column;
}

TP_FN int tp_shared_offset_of(const tp_thread_column *column, int output) {
    return column->shared_offset + output * column->shared_stride;
}

/* A thread's tile going along W. It reads shared memory and writes global memory. */
typedef struct tp_thread_row {
    int exists;
    tp_coord coord; /* of its first output */
    tp_tile_axis across;
    int shared_offset; /* of its first input */
} tp_thread_row;

/* Neighbouring threads read neighbouring rows of shared memory, whose odd pitch avoids conflicts.
 */
TP_FN tp_thread_row tp_this_row(const tp_args *a, const tp_block_tile *block) {
    int tile = tp_thread();
    const int shared_row = tp_split_off(&tile, &a->all_rows);
    int outer = shared_row;
    const int inner = tp_split_off(&outer, TP_CHANNELS_LAST ? &a->planes : &a->rows);

    tp_thread_row row = {0, block->first, tp_tile_axis_of(a, TP_W, block->first_across + tile), 0};
    row.coord.at[TP_C] += TP_CHANNELS_LAST ? inner : outer;
    row.coord.at[TP_H] = block->down.output + (TP_CHANNELS_LAST ? outer : inner);
    row.coord.at[TP_W] = row.across.output;
    row.shared_offset = shared_row * (int)a->pitch + (int)(row.across.start - block->across.start);
    row.exists = (tile < (int)a->tiles_across) && (row.coord.at[TP_C] < (tp_dim)a->channels) &&
                 (!TP_STARTS_IN_PADDING_H || row.coord.at[TP_H] >= 0) &&
                 (row.coord.at[TP_H] < tp_output_extent(a, TP_H)) &&
                 (row.across.output < tp_output_extent(a, TP_W));
    return row;
}
