/* Reducing a line of terms in registers into the outputs of its tile. Which term meets which
 * output is a constant, so only the merges are left of these loops. */
#pragma once
#include "tile/gpu/tile_axis.h"

enum {
    TP_MOST_INPUTS = TP_LARGER(TP_INPUTS_H, TP_INPUTS_W),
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

/* After van Herk, Gil and Werman: cut the line into blocks as long as the window. Each window is
 * then a suffix of one block and a prefix of the next. Nothing is subtracted, so a NaN or a huge
 * value never outlives its window. */
TP_FN void tp_reduce_by_blocks(const tp_args *a, int in_order, int axis, const tp_state *terms,
                               tp_u32 weight, tp_state *states) {
    const int length = TP_ALONG(TAPS, axis), inputs = TP_ALONG(INPUTS, axis);
    tp_state prefix[TP_MOST_INPUTS], suffix[TP_MOST_INPUTS];
    TP_UNROLL
    for (int i = 0; i < inputs; i++) {
        const int back = inputs - 1 - i;
        prefix[i] = tp_at_tap(a, terms[i], i, weight);
        suffix[back] = tp_at_tap(a, terms[back], back, weight);
        if (i % length != 0)
            prefix[i] = tp_merge_two(a, in_order, prefix[i - 1], prefix[i]);
        /* Windows start only at the first TP_OUTPUTS inputs. Past those, a suffix is needed only on
         * the way to the next, so it takes two terms a step and the one between is never formed. */
        const int after = i == 0 ? 0 : (int)tp_least(length - 1 - back % length, i);
        if (after >= 2 && after % 2 == 0 && back >= TP_ALONG(OUTPUTS, axis) - 1)
            suffix[back] =
                tp_merge_three(a, in_order, suffix[back],
                               tp_at_tap(a, terms[back + 1], back + 1, weight), suffix[back + 2]);
        else if (after > 0)
            suffix[back] = tp_merge_two(a, in_order, suffix[back], suffix[back + 1]);
    }
    TP_UNROLL
    for (int output = 0; output < TP_ALONG(OUTPUTS, axis); output++) {
        const int start = tp_input_at_tap(axis, output, TP_BACKWARD ? length - 1 : 0);
        const tp_state state = start % length == 0 ? suffix[start]
                                                   : tp_merge_two(a, in_order, suffix[start],
                                                                  prefix[start + length - 1]);
        states[output] = tp_at_tap(a, state, -start, weight);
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
