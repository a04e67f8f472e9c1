/* box: any window that fits a CPU thread's own memory, with a pack of channels in each place.
 *
 * A work item loads the inputs of a box of outputs, and reduces them along W, then H, then D. The
 * lanes are full however small a plane is, and the windows are a table that all channels share. */
#pragma once
#include "pipeline/box/lines.h"
#include "pipeline/box/offers.h"

/* Places the boxes of a work item along one axis, and finds each output's reach. */
TP_FN void tp_place_boxes(const tp_args *a, int axis, tp_box *outputs, tp_box *inputs,
                          tp_reaches *reaches) {
    const tp_dim side = a->side[axis - TP_D], start = outputs->corner.at[axis] * side;
    tp_dim low = tp_input_extent(a, axis), high = 0;
    outputs->corner.at[axis] = start;
    outputs->size[axis] = reaches->count = tp_least(side, tp_output_extent(a, axis) - start);
    reaches->step = 1;
    reaches->tap_stride = tp_tap_stride(a, axis);
    reaches->shares = (int)a->shares[axis - TP_D];
    for (tp_dim i = 0; i < reaches->count; i++) {
        const tp_range range = tp_inputs_of(a, axis, start + i);
        reaches->of[i] = tp_reach_of(range, 0);
        reaches->step = range.step;
        if (range.count > 0) {
            low = tp_least(low, range.first);
            high = tp_most(high, range.first + (range.count - 1) * range.step + 1);
        }
    }
    if (TP_W - axis + 1 < a->input_run) { /* a run goes on into the next row */
        low = 0;
        high = tp_input_extent(a, axis);
    }
    for (tp_dim i = 0; i < reaches->count; i++)
        reaches->of[i].first -= (tp_i32)low;
    inputs->corner.at[axis] = low;
    inputs->size[axis] = tp_most(high - low, 0);
}

/* A generic kernel has its loops again for the usual merges, with their choices as constants. */
static const tp_args tp_plain_sum = {.choices = {.facts = TP_ADDS, .first_pass = 1}};
static const tp_args tp_plain_selection = {.choices = {.facts = TP_SELECTS, .first_pass = 1}};

TP_FN int tp_is_plainly(const tp_args *a, int merge) {
    return TP_GENERIC && (TP_BACKWARD ? merge == TP_ADDS : tp_has(a, merge)) &&
           !tp_slopes_last(a) && !tp_cell_has_argmax(a);
}

/* Returns the cells that hold the results. */
TP_FN tp_pack *tp_reduce_box(const tp_args *a, const tp_box *inputs, const tp_reaches *reaches,
                             tp_pack *cells, tp_pack *spare) {
    tp_dim size[3] = {inputs->size[TP_D], inputs->size[TP_H], inputs->size[TP_W]};
    const int last = a->reduced_axes == 3 ? 0 : a->reduced_axes == 2 ? 1 : 2;
    _Pragma("GCC unroll 1") for (int i = 2; i >= last; i--) {
        tp_pack *results = spare;
        const tp_dim lines = size[(i + 1) % 3] * size[(i + 2) % 3];
        if (tp_is_plainly(a, TP_ADDS))
            tp_reduce_lines(&tp_plain_sum, &reaches[i], cells, lines, size[i], results);
        else if (tp_is_plainly(a, TP_SELECTS))
            tp_reduce_lines(&tp_plain_selection, &reaches[i], cells, lines, size[i], results);
        else
            tp_reduce_lines(a, &reaches[i], cells, lines, size[i], results);
        size[i] = reaches[i].count;
        spare = cells;
        cells = results;
    }
    return cells;
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    /* Where the planes of all samples lie evenly apart, they are one long axis. A work item then
     * takes a group that begins in its own sample, if there is one. */
    const tp_dim planes = a->group * TP_WIDTH, before = item.at[TP_N] * a->channels;
    const tp_dim first =
        item.at[TP_C] * planes + (a->joins_samples ? (planes - before % planes) % planes : 0);
    const tp_dim end =
        tp_least(first + planes, a->joins_samples ? a->batch * a->channels - before : a->channels);
    if (first >= a->channels)
        return;
    tp_real column_taps[TP_MOST_SIDE];
    tp_box outputs = {item, {0}, column_taps}, inputs = outputs;
    tp_reaches reaches[3];
    TP_UNROLL
    for (int axis = TP_D; axis <= TP_W; axis++) {
        tp_place_boxes(a, axis, &outputs, &inputs, &reaches[axis - TP_D]);
        if (tp_scatters(a))
            tp_find_taps(a, axis, &outputs, &inputs, &reaches[axis - TP_D]);
    }
    const tp_box *windows = TP_BACKWARD ? &inputs : &outputs;
    for (tp_dim w = 0; w < windows->size[TP_W]; w++)
        column_taps[w] = tp_counted_taps_at(a, tp_moved(windows->corner, TP_W, w), TP_W)[0];
    tp_pack memory[TP_BOX_BYTES / sizeof(tp_pack)],
        *spare = memory + a->spare * tp_packs_in_cell(a);
    for (tp_dim channel = first; channel < end; channel += TP_WIDTH) {
        outputs.corner.at[TP_C] = inputs.corner.at[TP_C] = channel;
        outputs.corner.end = inputs.corner.end = (int)tp_least(end - channel, TP_WIDTH);
        tp_load_box(a, &inputs, a->input_run, memory);
        tp_store_box(a, &outputs, a->output_run,
                     tp_scatters(a) ? tp_scatter_box(a, &outputs, reaches, memory, spare)
                                    : tp_reduce_box(a, &inputs, reaches, memory, spare));
    }
}

#include TP_ENTRY
