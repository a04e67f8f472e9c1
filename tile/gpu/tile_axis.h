/* One axis, H or W, of a thread's tile: where it lies, and which of its inputs each output reads.
 * The tile's shape is constant, and the image's size is an argument. Each constant exists for both
 * axes, as in TP_OUTPUTS_H and TP_OUTPUTS_W; src/pass/tiling.c works them out.
 *
 * A tile has TP_OUTPUTS outputs on the axis, whose windows read TP_INPUTS inputs. This is a window
 * of 3 at stride 2 with a padding of 1, in tiles of two outputs:
 *
 *     inputs         . 0 1 2 3 4 5 6 7 8 .
 *     first tile     [-------]                 Its first input is padding.
 *     second tile            [-------]
 *     last tile                  [-------]     With TP_OVERLAPS_TAIL, it ends where the axis ends.
 *
 * Backward, the outputs are elements of dx, and the inputs are the windows that cover them. This is
 * the same layer with a tile of four:
 *
 *     dx             . 0 1 2 3 4
 *     window 0       [---]                     It begins TP_PHASE, here 1, before the tile.
 *     window 1           [---]
 *     window 2               [---]
 *
 * The first tile's inputs begin with window -TP_WINDOWS_BEFORE. That lies before window 0 if
 * windows overlap much, and after it if the first windows lie wholly in the padding.
 *
 * A dilated window at stride 1 shares no input with its neighbour, but does with the window that is
 * a dilation further on. So TP_INTERLEAVE tiles take turns, as here for a dilation of 2:
 *
 *     outputs        0 1 2 3 4 5 6 7
 *     their tile     0 1 0 1 2 3 2 3
 *
 * An irregular tile has a single output, and as many inputs as the kernel's longest window.
 *
 * These constants describe the edges at every image size. The values are those of the forward layer
 * above, whose last tile overlaps along W but not along H. halo.h has a picture of the edge.
 *
 *                            H  W
 *     TP_PAD_BEFORE          1  1   the tile's first inputs that may be padding
 *     TP_PAD_AFTER           1  1   the last inputs of a window that may be padding
 *     TP_OVERHANG            3  1   the tile's last inputs that may lie past the image
 *     TP_REMAINDER           1  0   the tile's last outputs that may not exist
 *     TP_OVERLAPS_TAIL       0  1   whether the last tile moves back to end with the axis
 *     TP_STARTS_IN_PADDING   0  0   backward: whether the first tile of dx starts in the padding */
#pragma once
#include "tile/gpu/merge.h"

#define TP_ALONG(name, axis) ((axis) == TP_H ? TP_##name##_H : TP_##name##_W)
#define TP_LARGER(x, y) ((x) > (y) ? (x) : (y))

typedef struct tp_tile_axis {
    int axis;
    tp_dim output;   /* the position of the first output */
    tp_dim start;    /* the position of the first input, which may be padding */
    tp_dim end;      /* the position at which the real inputs end */
    int is_interior; /* a constant, which promises that no input is padding */
} tp_tile_axis;

/* An irregular window has no constant stride. */
TP_FN int tp_stride_along(int axis) {
    return TP_LARGER(TP_ALONG(STRIDE, axis), 1);
}

/* Places the tile with this number on an axis. */
TP_FN tp_tile_axis tp_tile_axis_of(const tp_args *a, int axis, tp_dim number) {
    if (!TP_REGULAR) {
        const tp_range inputs = tp_inputs_of(a, axis, number);
        const tp_tile_axis window = {axis, number, inputs.first, inputs.first + inputs.count, 0};
        return window;
    }
    /* Tiles are placed in whole strides. A stride has one element of y, or several of dx. */
    const int outputs_per_stride = TP_BACKWARD ? tp_stride_along(axis) : 1;
    const int strides = TP_ALONG(OUTPUTS, axis) / outputs_per_stride;
    const tp_dim turn = tp_remainder(number, tp_constant(TP_ALONG(INTERLEAVE, axis)));
    tp_dim first = (number - turn) * strides + turn;
    if (TP_ALONG(OVERLAPS_TAIL, axis))
        first = tp_min_dim(
            first,
            tp_divide_up(tp_output_extent(a, axis), tp_constant(outputs_per_stride)) - strides);

    const tp_dim before = tp_pass_window(a, axis).before;
    tp_tile_axis tile = {axis, first, first * tp_stride_along(axis) - before,
                         tp_input_extent(a, axis), 0};
    if (TP_BACKWARD) {
        /* If the padding depends on the image's size, tiles start in it to keep their phase. */
        tile.output = first * outputs_per_stride - (TP_ALONG(STARTS_IN_PADDING, axis) ? before : 0);
        tile.start = first - TP_ALONG(WINDOWS_BEFORE, axis);
    }
    return tile;
}

/* Returns the same tile, to be compiled without any test for padding. */
TP_FN tp_tile_axis tp_interior(tp_tile_axis tile) {
    tile.is_interior = 1;
    return tile;
}

/* Returns how far the tile's i-th input or output lies from its first. */
TP_FN int tp_distance(int axis, int i) {
    return i * TP_ALONG(INTERLEAVE, axis);
}

/* ---- Which inputs an output reads. All of these are constants. ---- */

/* Returns the input that an output reads through a tap. Backward, that is the window which has the
 * output as this tap, or -1 if no window has. */
TP_FN int tp_input_at_tap(int axis, int output, int tap) {
    if (!TP_REGULAR)
        return tap;
    const int stride = tp_stride_along(axis);
    const int offset = tap * TP_ALONG(DILATION, axis) / TP_ALONG(INTERLEAVE, axis);
    if (!TP_BACKWARD)
        return output * stride + offset;
    const int start = output + TP_ALONG(PHASE, axis) - offset;
    return start >= 0 && start % stride == 0 ? start / stride : -1;
}

/* Returns the tap through which an output reads an input, or -1 if there is none. */
TP_FN int tp_tap_between(int axis, int output, int input) {
    int found = -1;
    TP_UNROLL
    for (int tap = 0; tap < TP_ALONG(TAPS, axis); tap++)
        found = tp_input_at_tap(axis, output, tap) == input ? tap : found;
    return found;
}

/* Returns false for an element of dx that lies in a gap between windows. */
TP_FN int tp_has_inputs(int axis, int output) {
    int has_inputs = 0;
    TP_UNROLL
    for (int tap = 0; tap < TP_ALONG(TAPS, axis); tap++)
        has_inputs |= tp_input_at_tap(axis, output, tap) >= 0;
    return has_inputs;
}
