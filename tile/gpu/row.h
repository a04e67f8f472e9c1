/* Loading and storing a row of a tile: TP_GROUP channels of each pixel of a line along W.
 *
 * Where one pixel's channels are followed by the next one's, the pixels are TP_JOINED, and a whole
 * row is one run. Its halo is loaded with it, from whatever lies beside the image's row, and
 * dropped later. That takes the fewest instructions, each of which asks for every line of its wave
 * again. Only a row at either end of the tensor is loaded an element at a time. */
#pragma once
#include "tile/gpu/line.h"
#include "tile/gpu/run.h"

/* Beside its inputs a kernel reads at most one side operand: a mask, indices or counts. */
enum {
    TP_SIDE = !TP_BACKWARD ? TP_INPUT_MASK
              : TP_COUNTS  ? TP_SAVED
                           : TP_INPUT_INDICES,
    TP_LOADED_OPERANDS = 1 + (TP_SIZE_IN(TP_SIZES, TP_SIDE) != 0)
};

#define TP_LOADED(number) ((number) ? (int)TP_SIDE : (int)TP_INPUT)

/* ---- Addresses, which are in bytes from an operand's base ---- */

/* Of a pixel's group, as they lie in memory. */
TP_FN int tp_channels_in(const tp_args *a, int operand) {
    return tp_shared(a, operand) ? 1 : TP_GROUP;
}

TP_FN int tp_pixel_bytes(const tp_args *a, int operand) {
    return tp_channels_in(a, operand) * tp_size_of(a, operand);
}

TP_FN tp_offset tp_step(const tp_args *a, int operand, int axis) {
    if (axis == TP_W && TP_JOINED)
        return tp_pixel_bytes(a, operand);
    if (TP_WIDE)
        return (tp_offset)(tp_view_of(a, operand)->stride[axis] * tp_size_of(a, operand));
    return (tp_offset)tp_view_of(a, operand)->step[axis];
}

/* Of the plane that `coord` lies in. */
TP_FN tp_offset tp_plane_address(const tp_args *a, int operand, tp_coord coord) {
    tp_offset address =
        operand == TP_SAVED ? tp_offset_of_value(a, TP_SAVED, TP_COUNT_PLACE) * TP_LANE_BYTES : 0;
    TP_UNROLL
    for (int axis = TP_N; axis <= TP_D; axis++)
        if (tp_has_axis(axis))
            address += coord.at[axis] * tp_step(a, operand, axis);
    return address;
}

/* With 32 unsigned bits, an access adds the base for nothing. */
#if TP_WIDE
#define tp_unsigned(address) (address)
#else
#define tp_unsigned(address) ((tp_u32)(address))
#endif

TP_FN char *tp_pointer(const tp_args *a, int operand, tp_offset address) {
    return (char *)tp_view_of(a, operand)->base + tp_unsigned(address);
}

/* `pixels` neighbours, from `column` columns past a tile's aligned place on. That is its first
 * output, or the input that lies TP_SKEW columns into its line. */
TP_FN tp_run tp_run_of(const tp_args *a, int operand, int column, int pixels) {
    const int alignment = 1 << (TP_ALIGNMENTS >> 4 * operand & 15); /* an exponent for each */
    const int offset = TP_JOINED ? (column * tp_pixel_bytes(a, operand)) & (alignment - 1) : 0;
    const tp_run run = {pixels * tp_pixel_bytes(a, operand), alignment, offset};
    return run;
}

/* ---- Loads ---- */

enum { TP_PIXEL_WORDS = 2 * TP_GROUP }; /* at most */

/* A row of inputs as it was loaded. Pixels that are not joined each begin a word. */
typedef struct tp_raw_row {
    tp_u32 words[TP_INPUTS_W * TP_PIXEL_WORDS + 1];
} tp_raw_row;

/* Of a joined row, the bytes that are loaded before its first, so that no access straddles two of
 * its words. */
TP_FN int tp_bytes_before_row(const tp_args *a, int operand) {
    return TP_ALIGNS ? tp_run_of(a, operand, -TP_SKEW, TP_INPUTS_W).offset % 4 : 0;
}

/* What is loaded for a joined row: whole words, if that takes fewer accesses. */
TP_FN tp_run tp_run_of_row(const tp_args *a, int operand) {
    tp_run run = tp_run_of(a, operand, -TP_SKEW, TP_INPUTS_W);
    run.bytes += tp_bytes_before_row(a, operand);
    run.offset -= tp_bytes_before_row(a, operand);
    if (run.bytes > 2 && (!TP_ALIGNS || run.alignment >= 4))
        run.bytes = (run.bytes + 3) / 4 * 4;
    return run;
}

TP_FN int tp_byte_in_row(const tp_args *a, int operand, int column, int channel) {
    const int pixel = TP_JOINED
                          ? tp_bytes_before_row(a, operand) + column * tp_pixel_bytes(a, operand)
                          : column * TP_PIXEL_WORDS * 4;
    return pixel + channel % tp_channels_in(a, operand) * tp_size_of(a, operand);
}

TP_FN tp_u32 tp_element_at(const tp_args *a, int operand, const tp_raw_row *raw, int column,
                           int channel, int all_ones) {
    return tp_element_in(raw->words, tp_byte_in_row(a, operand, column, channel),
                         tp_size_of(a, operand), all_ones);
}

/* From the start of an image's row to where the load of a joined row begins. */
TP_FN tp_offset tp_start_of_run(const tp_args *a, int operand, tp_line across) {
    return across.start * tp_step(a, operand, TP_W) - tp_bytes_before_row(a, operand);
}

/* Whether the runs of the rows at the addresses `first` to `last` lie within their tensor. */
TP_FN int tp_runs_are_inside(const tp_args *a, int operand, tp_offset first, tp_offset last,
                             tp_line across) {
    const int bytes = tp_run_of_row(a, operand).bytes;
    if (!TP_JOINED ||
        (!TP_HALO_BEFORE_W && !TP_OVERHANG_W && bytes == TP_INPUTS_W * tp_pixel_bytes(a, operand)))
        return 1;
    tp_coord end = tp_coord_at((tp_dim)a->batch - 1, (tp_dim)a->channels - TP_GROUP,
                               tp_input_extent(a, TP_D) - 1, 0, 0);
    const tp_offset size = tp_plane_address(a, operand, end) +
                           (tp_input_extent(a, TP_H) - 1) * tp_step(a, operand, TP_H) +
                           tp_input_extent(a, TP_W) * tp_step(a, operand, TP_W);
    const tp_offset start = tp_start_of_run(a, operand, across);
    return (first + start >= 0) & (last + start <= size - bytes);
}

/* `row` is the address of the image's row. */
TP_FN void tp_load_row(const tp_args *a, int operand, tp_offset row, tp_line across,
                       tp_raw_row *raw) {
    if (TP_JOINED) {
        tp_read_run(tp_pointer(a, operand, row + tp_start_of_run(a, operand, across)),
                    tp_run_of_row(a, operand), raw->words);
        return;
    }
    TP_UNROLL
    for (int column = 0; column < TP_INPUTS_W; column++)
        tp_read_run(
            tp_pointer(a, operand, row + tp_clamped(across, column, 0, tp_step(a, operand, TP_W))),
            tp_run_of(a, operand, 0, 1), raw->words + column * TP_PIXEL_WORDS);
}

TP_FN tp_u32 tp_load_element(const tp_args *a, int operand, const char *from) {
    const int size = tp_size_of(a, operand);
    const tp_run run = {size, size, 0};
    tp_u32 words[2] = {0, 0};
    tp_read_run(from, run, words);
    return tp_element_in(words, 0, size, 0);
}

/* The same words as a joined row's, without leaving the image's row. */
TP_FN void tp_load_row_by_elements(const tp_args *a, int operand, tp_offset row, tp_line across,
                                   tp_raw_row *raw) {
    const int size = tp_size_of(a, operand), channels = tp_channels_in(a, operand);
    tp_clear_words(raw->words, tp_run_of_row(a, operand).bytes);
    TP_UNROLL
    for (int i = 0; i < TP_INPUTS_W * channels; i++) {
        const int column = i / channels, channel = i % channels;
        const tp_offset pixel = row + tp_clamped(across, column, 0, tp_step(a, operand, TP_W));
        tp_put_element(raw->words, tp_byte_in_row(a, operand, column, channel), size,
                       tp_load_element(a, operand, tp_pointer(a, operand, pixel) + channel * size));
    }
}

/* Keeps all work on a row's words from moving up to their loads. */
TP_FN void tp_await_row(const tp_args *a, int operand, tp_raw_row *raw) {
    const int bytes = TP_JOINED ? tp_run_of_row(a, operand).bytes : tp_pixel_bytes(a, operand);
    TP_UNROLL
    for (int run = 0; run < (TP_JOINED ? 1 : TP_INPUTS_W); run++) {
        TP_UNROLL
        for (int word = 0; word < (bytes + 3) / 4; word++)
            tp_materialize(raw->words[run * TP_PIXEL_WORDS + word]);
    }
}

/* ---- Stores ---- */

/* A row of the tile that begins at `first`. */
TP_FN void tp_write_row(const tp_args *a, int operand, tp_coord first, int row, tp_line across,
                        const tp_u32 *elements) {
    const int size = tp_size_of(a, operand);
    const tp_offset down = tp_step(a, operand, TP_H), step = tp_step(a, operand, TP_W);
    const tp_offset start = tp_plane_address(a, operand, first) + first.at[TP_H] * down +
                            first.at[TP_W] * step + tp_distance(TP_H, row) * down;
    if (TP_JOINED && tp_has_output(a, across, 0) && tp_has_output(a, across, TP_OUTPUTS_W - 1)) {
        tp_write_elements(tp_pointer(a, operand, start), tp_run_of(a, operand, 0, TP_OUTPUTS_W),
                          size, elements);
        return;
    }
    /* The pixels that every tile has are still one run. */
    const int certain = TP_JOINED ? TP_OUTPUTS_W - TP_REMAINDER_W : 0;
    if (TP_JOINED)
        tp_mark("remainder");
    if (certain > 0)
        tp_write_elements(tp_pointer(a, operand, start), tp_run_of(a, operand, 0, certain), size,
                          elements);
    TP_UNROLL
    for (int column = certain; column < TP_OUTPUTS_W; column++)
        if (tp_has_output(a, across, column))
            tp_write_elements(tp_pointer(a, operand, start + tp_distance(TP_W, column) * step),
                              tp_run_of(a, operand, column, 1), size, elements + column * TP_GROUP);
}
