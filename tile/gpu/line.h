/* One axis of a thread's tile. The tile's shape is constant, and the image's size is an argument.
 *
 * A tile has TP_OUTPUTS outputs on the axis, which reduce a line of TP_INPUTS inputs. Here is
 * a window of 3 at stride 2 with a padding of 1, in tiles of two:
 *
 *     inputs        . 0 1 2 3 4 5 6 7 8 .
 *     first tile     [-------]                 its first input is padding
 *     second tile            [-------]
 *     last tile                  [-------]     it overlaps the second, to end with the axis
 *
 * Only the first TP_HALO_BEFORE inputs of any line can be padding, and the last TP_HALO_AFTER of a
 * window, so the others need no test. Where the last tile may not overlap, it lacks up to
 * TP_REMAINDER outputs. Any of its windows may then be the last that exists:
 *
 *     line of three windows     0 1 2 3 4 5 6
 *     TP_OVERHANG                   ^ ^ ^ ^ ^    may lie past the axis, so their loads are clamped
 *     TP_HALO_AFTER of each         ^   ^   ^    may also matter there, so their values are dropped
 *
 * Backward, the outputs are elements of dx, and the inputs are the windows that meet them.
 * For the same layer and a tile of four:
 *
 *     dx             . 0 1 2 3 4
 *     window 0       [---]                       it begins TP_PHASE, here 1, before the tile
 *     window 1           [---]
 *     window 2               [---]
 *
 * Tile 0 begins with window -TP_ORIGIN. That is before the first if windows overlap much, and after
 * it if the first lie wholly in the padding.
 *
 * The places of a tile are TP_SPACING apart. With the dilation as its spacing, a tile's windows
 * share as many inputs as they would without one. An irregular tile is a single output, and
 * its line is as long as the longest window of its kernel. */
#pragma once
#include "tile/gpu/join.h"

#define TP_ALONG(name, axis) ((axis) == TP_H ? TP_##name##_H : TP_##name##_W)
#define TP_LARGER(x, y) ((x) > (y) ? (x) : (y))

typedef struct tp_line {
    int axis;
    tp_dim output; /* the first output */
    tp_dim start;  /* the first input, which may be padding */
    tp_dim end;    /* of the real inputs */
    int inside;    /* promises that no input is padding */
} tp_line;

/* An irregular window has no constant stride. */
TP_FN int tp_stride_along(int axis) {
    return TP_LARGER(TP_ALONG(STRIDE, axis), 1);
}

TP_FN tp_line tp_line_of(const tp_args *a, int axis, tp_dim tile) {
    if (!TP_REGULAR) {
        const tp_range range = tp_inputs_of(a, axis, tile);
        const tp_line window = {axis, tile, range.first, range.first + range.count, 0};
        return window;
    }
    /* A step is one stride: an output forward, and an input backward. */
    const int outputs_a_step = TP_BACKWARD ? tp_stride_along(axis) : 1;
    const int steps = TP_ALONG(OUTPUTS, axis) / outputs_a_step;
    const tp_dim phase = tp_remainder(tile, tp_constant(TP_ALONG(SPACING, axis)));
    tp_dim step = (tile - phase) * steps + phase;
    if (TP_ALONG(OVERLAPS, axis))
        step = tp_least(step, tp_divide_up(tp_output_extent(a, axis), tp_constant(outputs_a_step)) -
                                  steps);

    const tp_dim before = tp_pass_window(a, axis).before;
    tp_line line = {axis, step, step * tp_stride_along(axis) - before, tp_input_extent(a, axis), 0};
    if (TP_BACKWARD) {
        /* Where the padding depends on the size, tiles keep their phase by beginning in it. */
        line.output = step * outputs_a_step - (TP_ALONG(SHIFTS, axis) ? before : 0);
        line.start = step - TP_ALONG(ORIGIN, axis);
    }
    return line;
}

TP_FN tp_line tp_inside(tp_line line) {
    line.inside = 1;
    return line;
}

/* How far an input or an output is from its line's first. */
TP_FN int tp_distance(int axis, int place) {
    return place * TP_ALONG(SPACING, axis);
}

/* The input that an output meets through a tap, or -1. This is a constant. */
TP_FN int tp_input_met(int axis, int output, int tap) {
    if (!TP_REGULAR)
        return tap;
    const int stride = tp_stride_along(axis);
    const int reach = tap * TP_ALONG(DILATION, axis) / TP_ALONG(SPACING, axis);
    if (!TP_BACKWARD)
        return output * stride + reach;
    const int start = output + TP_ALONG(PHASE, axis) - reach;
    return start >= 0 && start % stride == 0 ? start / stride : -1;
}

/* ---- Edges. Those that ask `may` are constants. ---- */

TP_FN int tp_may_precede(tp_line line, int input) {
    return !line.inside && input < TP_ALONG(HALO_BEFORE, line.axis);
}

TP_FN int tp_may_overhang(tp_line line, int input) {
    return !line.inside && input >= TP_ALONG(INPUTS, line.axis) - TP_ALONG(OVERHANG, line.axis);
}

/* Whether an input may be padding after the axis, in a window that exists. Forward, those are the
 * last TP_HALO_AFTER of each window, which come again at every stride. */
TP_FN int tp_may_follow(tp_line line, int input) {
    const int axis = line.axis, last_tap = tp_input_met(axis, 0, TP_ALONG(TAPS, axis) - 1);
    const int past_first = tp_most(input - (last_tap + 1 - TP_ALONG(HALO_AFTER, axis)), 0);
    return tp_may_overhang(line, input) &&
           (TP_BACKWARD || past_first % tp_stride_along(axis) < TP_ALONG(HALO_AFTER, axis));
}

/* Without a branch, which would keep a compiler from taking states apart. */
TP_FN int tp_is_padding(tp_line line, int input) {
    const int distance = tp_distance(line.axis, input);
    const int precedes = tp_may_precede(line, input) && line.start < -distance;
    const int follows = tp_may_follow(line, input) && line.start >= line.end - distance;
    return precedes | follows;
}

/* `base` plus an input's position times `step`. Padding stands for the nearest real input, so that
 * no load needs a branch. One product serves the whole line, since a product is slow. */
TP_FN tp_offset tp_clamped(tp_line line, int input, tp_offset base, tp_offset step) {
    tp_offset place = base + line.start * step;
    tp_hide(place); /* or a compiler would share a product for each input instead */
    place += tp_distance(line.axis, input) * step;
    if (tp_may_precede(line, input))
        place = tp_most(place, base);
    return tp_may_overhang(line, input) ? tp_least(place, base + (line.end - 1) * step) : place;
}

/* Whether the nearest input can stand for padding. It is in the same window, and so changes no
 * maximum. */
TP_FN int tp_may_repeat_inputs(const tp_args *a) {
    return tp_selects(a) && !tp_tracks_argmax(a) && !tp_dilated(a) && !TP_MAY_BE_EMPTY;
}

/* Whether what was read for an input may have to be taken out again. */
TP_FN int tp_needs_blank(const tp_args *a, tp_line line, int input, int is_clamped) {
    return (tp_may_precede(line, input) || tp_may_follow(line, input)) &&
           !(is_clamped && tp_may_repeat_inputs(a));
}

/* A term as it joins others. In the place of padding it has read the nearest input if
 * `is_clamped`, and else anything. */
TP_FN tp_state tp_unless_padding(const tp_args *a, tp_line line, int input, int is_clamped,
                                 tp_state term) {
    if (tp_needs_blank(a, line, input, is_clamped))
        term = tp_blanked(a, term, tp_is_padding(line, input));
    return tp_with_nan_noted(a, term);
}

TP_FN int tp_may_have_remainder(int axis, int output) {
    return output >= TP_ALONG(OUTPUTS, axis) - TP_ALONG(REMAINDER, axis);
}

TP_FN int tp_has_output(const tp_args *a, tp_line line, int output) {
    const int distance = tp_distance(line.axis, output);
    return !tp_may_have_remainder(line.axis, output) ||
           (line.output < tp_output_extent(a, line.axis) - distance &&
            (!TP_ALONG(SHIFTS, line.axis) || line.output >= -distance));
}

/* The output at a row, column and channel of the tile that begins at `first`. */
TP_FN tp_coord tp_output_in(tp_coord first, int row, int column, int channel) {
    first.at[TP_C] += channel;
    first.at[TP_H] += tp_distance(TP_H, row);
    first.at[TP_W] += tp_distance(TP_W, column);
    return first;
}
