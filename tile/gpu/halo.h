/* The edges of a tile: which of its inputs are padding, and which of its outputs exist.
 *
 * No input has a branch of its own. One that lies outside the image is loaded all the same, and its
 * value is then masked. Its address is clamped to the nearest real position, except along a
 * contiguous row, whose wide loads run on into the next row (see load_row.h). A function with `may`
 * in its name returns a constant, so inputs that are real at every image size are never tested.
 *
 * A last tile that cannot overlap the one before it may lack outputs, so the image may end in any
 * of its windows. Here are three windows of 3 at stride 2, with a padding of 1:
 *
 *     inputs              0 1 2 3 4 5 6
 *     1 output exists     x x p . . . .       x   real
 *     2 outputs exist     x x x x p . .       p   may be padding in a window that exists
 *     3 outputs exist     x x x x x x p       .   is read only for outputs that are never stored
 *
 * Both `p` and `.` may lie past the image, so their loads must be made safe. They are the tile's
 * last TP_OVERHANG inputs, here 5. Only `p` must also be masked. Those are the last TP_PAD_AFTER
 * inputs of each window, here 1, and so they come again at every stride. */
#pragma once
#include "tile/gpu/tile_axis.h"

/* ---- Inputs ---- */

TP_FN int tp_may_pad_before(tp_tile_axis tile, int input) {
    return !tile.is_interior && input < TP_ALONG(PAD_BEFORE, tile.axis);
}

TP_FN int tp_may_overhang(tp_tile_axis tile, int input) {
    return !tile.is_interior &&
           input >= TP_ALONG(INPUTS, tile.axis) - TP_ALONG(OVERHANG, tile.axis);
}

/* Returns whether an input may be padding after the axis, in a window that exists. Forward, those
 * are the last TP_PAD_AFTER of each window, which come again at every stride. */
TP_FN int tp_may_pad_after(tp_tile_axis tile, int input) {
    const int axis = tile.axis, last_tap = tp_input_at_tap(axis, 0, TP_ALONG(TAPS, axis) - 1);
    const int past_first = tp_max_dim(input - (last_tap + 1 - TP_ALONG(PAD_AFTER, axis)), 0);
    return tp_may_overhang(tile, input) &&
           (TP_BACKWARD || past_first % tp_stride_along(axis) < TP_ALONG(PAD_AFTER, axis));
}

/* This has no branch, since one would keep the compiler from putting states into registers. */
TP_FN int tp_is_padding(tp_tile_axis tile, int input) {
    const int distance = tp_distance(tile.axis, input);
    const int is_before = tp_may_pad_before(tile, input) && tile.start < -distance;
    const int is_after = tp_may_pad_after(tile, input) && tile.start >= tile.end - distance;
    return is_before | is_after;
}

/* Returns `base` plus an input's position times `stride`, with the position clamped to the real
 * inputs. Multiplying is slow, so all inputs share one product and the offset is clamped. */
TP_FN tp_offset tp_clamped_offset(tp_tile_axis tile, int input, tp_offset base, tp_offset stride) {
    tp_offset offset = base + tile.start * stride;
    tp_hide(offset); /* The compiler would otherwise go back to a product for each input. */
    offset += tp_distance(tile.axis, input) * stride;
    if (tp_may_pad_before(tile, input))
        offset = tp_max_dim(offset, base);
    return tp_may_overhang(tile, input) ? tp_min_dim(offset, base + (tile.end - 1) * stride)
                                        : offset;
}

TP_FN tp_dim tp_clamped_position(tp_tile_axis tile, int input) {
    return tp_clamped_offset(tile, input, 0, 1);
}

/* Returns whether padding may keep the value of the nearest real input. That input is in the same
 * window, so a second copy of it changes no maximum. */
TP_FN int tp_may_repeat_inputs(const tp_args *a) {
    return tp_selects(a) && !tp_tracks_argmax(a) && !tp_dilated(a) && !TP_MAY_BE_EMPTY;
}

/* Returns whether an input may have to be masked. In the padding, the load has read the nearest
 * real input if `is_clamped`, and else anything. */
TP_FN int tp_needs_mask(const tp_args *a, tp_tile_axis tile, int input, int is_clamped) {
    return (tp_may_pad_before(tile, input) || tp_may_pad_after(tile, input)) &&
           !(is_clamped && tp_may_repeat_inputs(a));
}

/* Returns the term of an input, or the identity if that is padding, ready for tp_merge_two. */
TP_FN tp_state tp_mask_padding(const tp_args *a, tp_tile_axis tile, int input, int is_clamped,
                               tp_state term) {
    if (tp_needs_mask(a, tile, input, is_clamped))
        term = tp_padding_if(a, term, tp_is_padding(tile, input));
    return tp_with_nan_mask(a, term);
}

/* ---- Outputs ---- */

TP_FN int tp_may_begin_in_padding(tp_tile_axis tile, int output) {
    return !TP_BACKWARD && tp_may_pad_before(tile, tp_input_at_tap(tile.axis, output, 0));
}

/* Returns what this axis adds to the tap index of an output's first real tap. */
TP_FN tp_ints tp_first_real_tap_index(const tp_args *a, tp_tile_axis tile, int output) {
    if (!tp_may_begin_in_padding(tile, output))
        return tp_splat_int(0);
    const tp_range taps = tp_inputs_of(a, tile.axis, tile.output + tp_distance(tile.axis, output));
    return tp_tap_index(a, tile.axis, taps.tap);
}

TP_FN int tp_may_lack_output(int axis, int output) {
    return output >= TP_ALONG(OUTPUTS, axis) - TP_ALONG(REMAINDER, axis);
}

TP_FN int tp_has_output(const tp_args *a, tp_tile_axis tile, int output) {
    const int distance = tp_distance(tile.axis, output);
    return !tp_may_lack_output(tile.axis, output) ||
           (tile.output < tp_output_extent(a, tile.axis) - distance &&
            (!TP_ALONG(STARTS_IN_PADDING, tile.axis) || tile.output >= -distance));
}
