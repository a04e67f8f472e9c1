/* The prologue and the epilogue of a tile: elements become terms, and a row of states becomes
 * outputs and their indices. */
#pragma once
#include "tile/gpu/row.h"
#include "tile/gpu/slide.h"

/* What an average divides by, on one axis, for the window at `place` of a line. */
TP_FN tp_reals tp_taps_counted(const tp_args *a, tp_line line, int place) {
    const int axis = line.axis;
    if (TP_REGULAR && !TP_BACKWARD && !tp_may_begin_in_padding(line, place) &&
        !tp_may_follow(line, tp_input_met(axis, place, TP_ALONG(TAPS, axis) - 1)))
        return TP_SPLAT(tp_reals, TP_ALONG(TAPS, axis));
    const tp_dim output =
        TP_BACKWARD ? tp_clamped(line, place, 0, 1) : line.output + tp_distance(axis, place);
    return TP_SPLAT(tp_reals, tp_most(tp_counted_taps(a, tp_whole_window(a, axis), output), 1));
}

TP_FN tp_reals tp_divisor_of(const tp_args *a, tp_coord plane, tp_reals taps) {
    if (tp_divisor(a) == TP_DIVISOR_NUMBER)
        return TP_SPLAT(tp_reals, a->divisor_number);
    return tp_counted_taps_at(a, plane, TP_D) * taps;
}

/* Only the gradient of an average reads `divisor`. */
TP_FN tp_state tp_term_of(const tp_args *a, tp_u32 element, tp_u32 side, tp_reals divisor) {
    const tp_pack value = tp_decode(tp_words(element), tp_input_type(a));
    if (!TP_BACKWARD)
        return tp_lift(a, value, tp_splat_int(tp_masked(a) && !side ? 0 : -1));
    if (tp_counts(a))
        divisor = tp_as_divisor(TP_BITS(tp_pack, tp_words(side)));
    return tp_state_of(tp_has(a, TP_DIVIDES) ? tp_divided(a, value, divisor) : value,
                       tp_splat_int((tp_i32)side));
}

typedef struct tp_tap {
    tp_u32 down, across;
    int is_in_row; /* of the window. `down` may be anything */
} tp_tap;

/* The tap that `index` names in the undilated window of `output`. */
TP_FN tp_tap tp_tap_named(const tp_args *a, tp_coord output, tp_u32 index) {
    const tp_u32 length = TP_LARGER(TP_LENGTH_W, 1);
    tp_tap tap = {index / length, index % length, 1};
    if (tp_indexing(a) == TP_INDEX_IS_ARGMAX)
        return tap;
    const tp_dim top = tp_window_start(a, tp_pass_window(a, TP_H), output.at[TP_H]);
    const tp_dim left = tp_window_start(a, tp_pass_window(a, TP_W), output.at[TP_W]);
    /* Without dilation, a tap weighs as much as a step in the indices. */
    const tp_factor rows = tp_given(&a->tap_stride[1]), columns = tp_given(&a->tap_stride[2]);
    output.at[TP_H] = output.at[TP_W] = 0;
    const tp_u32 place = index - (tp_u32)tp_index_at(a, output.at, 0)[0];
    const tp_dim known = (tp_dim)(place & 0x7fffffff), in_row = tp_remainder(known, rows);
    tap.down = (tp_u32)tp_divide(known, rows) - (tp_u32)top;
    tap.across = (tp_u32)tp_divide(in_row, columns) - (tp_u32)left;
    tap.is_in_row =
        (tp_u32)known == place && tp_remainder(in_row, columns) == 0 && tap.across < length;
    return tap;
}

TP_FN tp_u32 tp_element_of(const tp_args *a, tp_pack value) {
    if (tp_input_type(a) == TP_BF16 && tp_output_type(a) == TP_BF16 &&
        !tp_narrows_natively(TP_BF16) && !tp_ending(a)) {
        const tp_u32s bits = TP_BITS(tp_u32s, value);
        if (tp_passes_on(a) || (tp_scatters(a) && TP_DISJOINT))
            return bits[0] >> 16; /* one input, passed on, needs no rounding */
#ifdef TP_KEEPS_NAN_BITS
        /* No NaN that came of bf16 values has low bits that rounding could carry. */
        return tp_nudge(bits, 16)[0] >> 16;
#endif
    }
    return tp_encode(value, tp_output_type(a))[0];
}

/* `states` holds the TP_GROUP channels of each output in a row of the tile that begins at
 * `output`. An average counts `taps_down` there. */
TP_FN void tp_store_row(const tp_args *a, tp_coord output, int row, tp_reals taps_down,
                        tp_line across, const tp_state *states) {
    tp_u32 elements[TP_OUTPUTS_W * TP_GROUP], indices[TP_OUTPUTS_W * TP_GROUP];
    TP_UNROLL
    for (int i = 0; i < TP_OUTPUTS_W * TP_GROUP; i++) {
        tp_reals divisor = TP_SPLAT(tp_reals, 1);
        if (!TP_BACKWARD && tp_has(a, TP_DIVIDES))
            divisor =
                tp_divisor_of(a, output, taps_down * tp_taps_counted(a, across, i / TP_GROUP));
        const tp_coord own = tp_output_in(output, row, i / TP_GROUP, i % TP_GROUP);
        /* A mask, x or the old result is read there, so it must exist. */
        tp_coord nearest = own;
        if (tp_may_have_remainder(TP_W, i / TP_GROUP))
            nearest.at[TP_W] = tp_clamp(own.at[TP_W], 0, tp_output_extent(a, TP_W) - 1);
        if (tp_output_type(a) != TP_NO_TYPE)
            elements[i] = tp_element_of(a, tp_result_at(a, nearest, states[i], divisor));
        if (tp_tracks_argmax(a))
            indices[i] = (tp_u32)(tp_pads_by_value(a) ? tp_index_of_tap(a, own, states[i].argmax)
                                                      : tp_index_of(a, own, states[i].argmax))[0];
    }
    if (tp_output_type(a) != TP_NO_TYPE)
        tp_write_row(a, TP_OUTPUT, output, row, across, elements);
    if (tp_tracks_argmax(a))
        tp_write_row(a, TP_OUTPUT_INDICES, output, row, across, indices);
}
