/* Reducing a line of terms in registers into the outputs of its tile. Which term meets which
 * output is a constant, so only the merges are left of these loops. */
#pragma once
#include "tile/gpu/tile_axis.h"
#include "tile/prefix_suffix.h"

enum {
    TP_MOST_OUTPUTS = TP_LARGER(TP_OUTPUTS_H, TP_OUTPUTS_W),
    TP_MOST_TAPS = TP_LARGER(TP_TAPS_H, TP_TAPS_W)
};

TP_FN tp_state tp_at_tap(const tp_args *a, tp_state term, int tap, tp_u32 weight) {
    return tp_offset_argmax(a, term, tp_splat_int((tp_i32)((tp_u32)tap * weight)));
}

TP_FN tp_state tp_reduce_window(const tp_args *a, int in_order, int axis, const tp_state *terms,
                                int output, tp_u32 weight) {
    tp_state met[TP_MOST_TAPS];
    int count = 0;
    TP_UNROLL
    for (int tap = 0; tap < TP_ALONG(TAPS, axis); tap++)
        if (tp_input_at_tap(axis, output, tap) >= 0)
            met[count++] = tp_at_tap(a, terms[tp_input_at_tap(axis, output, tap)], tap, weight);
    return tp_merge_all(a, in_order, met, count);
}

/* ---- Long windows share prefixes and suffixes ---- */

/* These are the windows of a line from output `first` on. tp_slide explains the other fields. */
struct tp_sequence {
    int in_order, axis;
    const tp_state *terms;
    tp_u32 weight;
    tp_state *states;
    int first;
};

TP_FN tp_dim tp_sequence_start(const tp_sequence *line, int window) {
    const int first_tap = TP_BACKWARD ? TP_ALONG(TAPS, line->axis) - 1 : 0;
    return tp_input_at_tap(line->axis, 0, first_tap) +
           (line->first + window) * tp_stride_along(line->axis);
}

TP_FN tp_dim tp_sequence_end(const tp_sequence *line, int window) {
    return tp_sequence_start(line, window) + TP_ALONG(TAPS, line->axis);
}

TP_FN tp_state tp_sequence_input(const tp_args *a, const tp_sequence *line, tp_dim at) {
    return tp_at_tap(a, line->terms[at], (int)at, line->weight);
}

TP_FN tp_state tp_sequence_merge(const tp_args *a, const tp_sequence *line, tp_state earlier,
                                 tp_state later) {
    return tp_merge_two(a, line->in_order, earlier, later);
}

TP_FN void tp_sequence_output(const tp_args *a, const tp_sequence *line, int window,
                              tp_state result) {
    line->states[line->first + window] =
        tp_at_tap(a, result, -(int)tp_sequence_start(line, window), line->weight);
}

/* Takes the outputs in blocks, each with as many as still have an input in common. */
TP_FN void tp_reduce_by_blocks(const tp_args *a, int in_order, int axis, const tp_state *terms,
                               tp_u32 weight, tp_state *states) {
    const int length = TP_ALONG(TAPS, axis), stride = tp_stride_along(axis);
    const int block = (length + stride - 1) / stride;
    TP_UNROLL
    for (int first = 0; first < TP_ALONG(OUTPUTS, axis); first += block) {
        const tp_sequence line = {in_order, axis, terms, weight, states, first};
        const int count = (int)tp_least(block, TP_ALONG(OUTPUTS, axis) - first);
        const int shared = length - (count - 1) * stride;
        tp_state middle[TP_MOST_TAPS], suffixes[TP_MOST_OUTPUTS];
        TP_UNROLL
        for (int i = 0; i < length; i++)
            if (i < shared)
                middle[i] = tp_sequence_input(a, &line, tp_sequence_start(&line, count - 1) + i);
        tp_reduce_by_prefix_suffix(a, &line, count, tp_merge_all(a, in_order, middle, shared),
                                   suffixes);
    }
}

/* Gives each output the state of its window. Each tap adds `weight` to a tap index. The terms are
 * `in_order` if a later one never has an earlier tap of the whole window. */
TP_FN void tp_slide(const tp_args *a, int in_order, int axis, const tp_state *terms, tp_u32 weight,
                    tp_state *states) {
    if (TP_ALONG(BY_BLOCKS, axis)) {
        tp_reduce_by_blocks(a, in_order, axis, terms, weight, states);
        return;
    }
    TP_UNROLL
    for (int output = 0; output < TP_ALONG(OUTPUTS, axis); output++)
        states[output] = tp_reduce_window(a, in_order, axis, terms, output, weight);
}
