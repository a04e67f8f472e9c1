/* How a block of `cross` shares out its work, and what it keeps in shared memory.
 *
 * A block covers `planes` channels, and `tiles_down` by `tiles_across` tiles in each. Shared memory
 * has a row for each of its rows of outputs, with a slot for each column that its tiles read.
 * Slots of padding hold the state of no tap, so the phase along W has no edges to test.
 *
 * The block's shape comes as arguments:
 *
 *     rows       of outputs in each plane; `all_rows` counts those of all planes
 *     columns    that its tiles read, padding included
 *     held       the most real ones among those, each of which has a thread going down
 *     pitch      slots from one row of shared memory to the next */
#pragma once
#include "tile/gpu/load_row.h"
#include "tile/gpu/scatter.h"
#include "tile/gpu/slide.h"
#include "tile/gpu/store_row.h"
#include "tile/work_item.h"

enum { TP_CHANNELS_LAST = TP_FASTEST_AXIS == TP_C, TP_NO_PLACE = -1 };

/* Forward, `tap` is the row that was selected. Backward, it is the column that a sum is for. */
typedef struct __attribute__((aligned(16))) tp_shared_tile {
    float value[TP_VALUES][TP_SLOTS_IN_BLOCK];
    tp_i8 tap[TP_INDEXING != TP_NO_INDICES ? TP_SLOTS_IN_BLOCK : 4];
    int rounds; /* that some thread has asked for */
} tp_shared_tile;

typedef struct tp_block_place {
    tp_coord first;            /* channel */
    tp_dim tile[2];            /* the first down and across */
    tp_tile_axis down, across; /* of that tile */
} tp_block_place;

TP_FN tp_block_place tp_place_block(const tp_args *a) {
    tp_block_place block;
    block.first = tp_locate(a, (tp_dim)(a->first_block + tp_block()));
    block.first.at[TP_C] *= (tp_dim)a->planes.value;
    block.tile[0] = block.first.at[TP_H] * (tp_dim)a->tiles_down.value;
    block.tile[1] = block.first.at[TP_W] * (tp_dim)a->tiles_across;
    block.down = tp_tile_axis_of(a, TP_H, block.tile[0]);
    block.across = tp_tile_axis_of(a, TP_W, block.tile[1]);
    return block;
}

TP_FN int tp_meets_top_or_bottom(const tp_args *a, const tp_block_place *block) {
    const tp_tile_axis last =
        tp_tile_axis_of(a, TP_H, block->tile[0] + (tp_dim)a->tiles_down.value - 1);
    return block->down.start < 0 || last.start + TP_INPUTS_H > last.end;
}

TP_FN int tp_meets_sides(const tp_args *a, const tp_block_place *block) {
    return block->across.start < 0 || block->across.start + (tp_dim)a->columns > block->across.end;
}

/* Gives every slot the state of no tap, four at a time. A barrier must follow. */
TP_FN void tp_clear_slots(const tp_args *a, tp_shared_tile *shared) {
    TP_UNROLL
    for (int first = 0; first < TP_SLOTS_IN_BLOCK; first += 4 * TP_THREADS) {
        const int own = first + 4 * tp_thread();
        if (own >= TP_SLOTS_IN_BLOCK)
            continue;
        tp_state nothing = tp_init(a);
        TP_UNROLL
        for (int slot = own; slot < own + 4; slot++) {
            TP_EACH_VALUE(k) shared->value[k][slot] = TP_VALUE(nothing, k)[0];
            if (tp_indexing(a) != TP_NO_INDICES)
                shared->tap[slot] = tp_pads_by_value(a) ? 0 : TP_NO_PLACE;
        }
    }
}

/* A thread's work in one phase. */
typedef struct tp_task {
    int exists;
    tp_coord coord; /* down H, the column of its inputs; along W, its first output */
    tp_tile_axis line;
    int slot, slot_step; /* down H, of its outputs; along W, of its inputs */
} tp_task;

/* Takes the next digit of a thread's number. */
TP_FN int tp_digit(int *number, const tp_divider *base) {
    const tp_factor by = tp_given(base);
    const int digit = (int)tp_remainder(*number, by);
    *number = (int)tp_divide(*number, by);
    return digit;
}

/* Neighbouring threads read neighbours in memory. */
TP_FN tp_task tp_task_down(const tp_args *a, const tp_block_place *block) {
    int rest = tp_thread();
    const int inner = tp_digit(&rest, TP_CHANNELS_LAST ? &a->planes : &a->held);
    const int middle = tp_digit(&rest, TP_CHANNELS_LAST ? &a->held : &a->tiles_down);
    const int plane = TP_CHANNELS_LAST ? inner : rest, tile = TP_CHANNELS_LAST ? rest : middle;
    const int column = TP_CHANNELS_LAST ? middle : inner;

    tp_task task = {0, block->first, tp_tile_axis_of(a, TP_H, block->tile[0] + tile), 0,
                    (int)a->pitch};
    task.coord.at[TP_C] += plane;
    task.coord.at[TP_W] = tp_most(block->across.start, 0) + column;
    const int place = (int)(task.coord.at[TP_W] - block->across.start), row = tile * TP_OUTPUTS_H;
    task.slot = task.slot_step * (TP_CHANNELS_LAST ? row * (int)a->planes.value + plane
                                                   : plane * (int)a->rows.value + row) +
                place;
    task.slot_step *= TP_CHANNELS_LAST ? (int)a->planes.value : 1;
    task.exists = (rest < (int)(TP_CHANNELS_LAST ? a->tiles_down : a->planes).value) &&
                  (task.coord.at[TP_C] < (tp_dim)a->channels) && (place < (int)a->columns) &&
                  (task.coord.at[TP_W] < block->across.end) &&
                  (task.line.output < tp_output_extent(a, TP_H));
    return task;
}

/* Neighbouring threads read neighbouring rows of shared memory. */
TP_FN tp_task tp_task_across(const tp_args *a, const tp_block_place *block) {
    int tile = tp_thread();
    const int shared_row = tp_digit(&tile, &a->all_rows);
    int outer = shared_row;
    const int inner = tp_digit(&outer, TP_CHANNELS_LAST ? &a->planes : &a->rows);

    tp_task task = {0, block->first, tp_tile_axis_of(a, TP_W, block->tile[1] + tile), 0, 1};
    task.coord.at[TP_C] += TP_CHANNELS_LAST ? inner : outer;
    task.coord.at[TP_H] = block->down.output + (TP_CHANNELS_LAST ? outer : inner);
    task.coord.at[TP_W] = task.line.output;
    task.slot = shared_row * (int)a->pitch + (int)(task.line.start - block->across.start);
    task.exists = (tile < (int)a->tiles_across) && (task.coord.at[TP_C] < (tp_dim)a->channels) &&
                  (!TP_STARTS_IN_PADDING_H || task.coord.at[TP_H] >= 0) &&
                  (task.coord.at[TP_H] < tp_output_extent(a, TP_H)) &&
                  (task.line.output < tp_output_extent(a, TP_W));
    return task;
}

/* ---- What both directions read and write ---- */

/* One input: where it lies, and then its bits as they were loaded. */
typedef struct tp_raw_term {
    tp_offset address[TP_LOADED_OPERANDS];
    tp_u32 element[TP_LOADED_OPERANDS];
} tp_raw_term;

/* Rows inside are as far apart in every lane, so they share the first one's address, and scalar
 * instructions step down from it. */
TP_FN tp_raw_term tp_locate_down(const tp_args *a, const tp_task *task, tp_tile_axis down,
                                 int row) {
    tp_raw_term raw;
    TP_UNROLL
    for (int number = 0; number < TP_LOADED_OPERANDS; number++) {
        const int operand = TP_LOADED(number);
        const tp_offset top = tp_plane_address(a, operand, task->coord) +
                              task->coord.at[TP_W] * tp_byte_stride(a, operand, TP_W);
        raw.address[number] = tp_clamped_offset(down, down.is_interior ? 0 : row, top,
                                                tp_byte_stride(a, operand, TP_H));
        raw.element[number] = 0;
    }
    return raw;
}

TP_FN tp_raw_term tp_load_down(const tp_args *a, tp_tile_axis down, int row, tp_raw_term raw) {
    TP_UNROLL
    for (int number = 0; number < TP_LOADED_OPERANDS; number++) {
        const int operand = TP_LOADED(number);
        const tp_offset below = down.is_interior ? row * tp_byte_stride(a, operand, TP_H) : 0;
        raw.element[number] =
            tp_read_element(tp_pointer(a, operand, below) + tp_unsigned(raw.address[number]),
                            tp_size_of(a, operand));
    }
    return raw;
}

TP_FN tp_state tp_term_down(const tp_args *a, const tp_task *task, tp_tile_axis down, int row,
                            tp_raw_term raw) {
    tp_coord input = task->coord;
    input.at[TP_H] = tp_clamped_position(down, row);
    return tp_term_of_elements(a, input, raw.element);
}

TP_FN void tp_load_line(const tp_args *a, const tp_task *task, tp_tile_axis down, tp_state *terms) {
    enum { TP_ROWS_AHEAD = 32 }; /* that are in flight before the first is used */
    tp_raw_term raw[TP_INPUTS_H];
    TP_UNROLL
    for (int row = 0; row < TP_INPUTS_H; row++) {
        raw[row] = tp_locate_down(a, task, down, row);
        /* A product takes a pair of registers, and waits if a load is to fill one of them. */
        TP_UNROLL
        for (int number = 0; number < TP_LOADED_OPERANDS; number++)
            if (!down.is_interior && TP_INPUTS_H <= TP_ROWS_AHEAD)
                tp_materialize(raw[row].address[number]);
    }
    if (TP_INPUTS_H <= TP_ROWS_AHEAD)
        tp_keep_order();
    TP_UNROLL
    for (int row = 0; row < TP_INPUTS_H; row++) {
        raw[row] = tp_load_down(a, down, row, raw[row]);
        if (row + 1 == tp_least(TP_ROWS_AHEAD, TP_INPUTS_H))
            tp_keep_order();
    }
    TP_UNROLL
    for (int row = 0; row < TP_INPUTS_H; row++)
        terms[row] = tp_mask_padding(a, down, row, 1, tp_term_down(a, task, down, row, raw[row]));
}

TP_FN void tp_store_task(const tp_args *a, const tp_task *across, const tp_state *states) {
    tp_store_row(a, across->coord, 0, across->line, states);
}
