/* Loading one row of a tile's inputs, and making terms of its elements.
 *
 * A contiguous row is loaded together with its halo, in as few vector loads as possible, because
 * each load instruction requests all of its wave's cache lines again. At the side of the image the
 * halo then holds whatever lies beside the row in memory, and is masked later:
 *
 *     memory     ... row 4 ... 8 9 | 0 1 2 3 ... row 5 ...
 *     one load                   [-------]
 *
 * A row that is not contiguous is loaded pixel by pixel, from clamped addresses. */
#pragma once
#include "tile/gpu/address.h"
#include "tile/gpu/halo.h"

/* Beside its input, a kernel loads at most one side operand: a mask, indices or counts. */
enum {
    TP_SIDE = !TP_BACKWARD ? TP_INPUT_MASK
              : TP_COUNTS  ? TP_SAVED
                           : TP_INPUT_INDICES,
    TP_LOADED_OPERANDS = 1 + (TP_SIZE_IN(TP_SIZES, TP_SIDE) != 0)
};

#define TP_LOADED(number) ((number) ? (int)TP_SIDE : (int)TP_INPUT)

/* Runs the prologue on the input at `coord`. `elements` has the bits of each loaded operand. */
TP_FN tp_state tp_term_of_elements(const tp_args *a, tp_coord coord, const tp_u32 *elements) {
    const tp_u32 side = TP_LOADED_OPERANDS > 1 ? elements[TP_LOADED_OPERANDS - 1] : 0;
    const tp_pack value = tp_decode(tp_words(elements[0]), tp_input_type(a));
    return tp_prologue(a, coord, tp_state_of(value, tp_splat_int((tp_i32)side)),
                       tp_splat_int(tp_masked(a) && !side ? 0 : -1),
                       TP_BITS(tp_pack, tp_words(side)));
}

/* ---- A row in registers ---- */

enum { TP_MAX_PIXEL_WORDS = 2 * TP_GROUP };

/* The bytes of a row as they were loaded. If it is not contiguous, each pixel begins a word. */
typedef struct tp_raw_row {
    tp_u32 words[TP_INPUTS_W * TP_MAX_PIXEL_WORDS + 1];
} tp_raw_row;

/* Where loads must be aligned, those of a contiguous row begin at the start of a word. */
TP_FN int tp_bytes_before_row(const tp_args *a, int operand) {
    return TP_ALIGNS ? tp_range_of_pixels(a, operand, -TP_ALIGNED_INPUT, 1).offset % 4 : 0;
}

/* Returns what is loaded for a contiguous row: whole words, if that takes fewer loads. */
TP_FN tp_byte_range tp_range_of_row(const tp_args *a, int operand) {
    tp_byte_range range = tp_range_of_pixels(a, operand, -TP_ALIGNED_INPUT, TP_INPUTS_W);
    range.bytes += tp_bytes_before_row(a, operand);
    range.offset -= tp_bytes_before_row(a, operand);
    if (range.bytes > 2 && (!TP_ALIGNS || range.alignment >= 4))
        range.bytes = (range.bytes + 3) / 4 * 4;
    return range;
}

TP_FN int tp_byte_in_row(const tp_args *a, int operand, int column, int channel) {
    const int pixel = TP_CONTIGUOUS_ROWS
                          ? tp_bytes_before_row(a, operand) + column * tp_pixel_bytes(a, operand)
                          : column * TP_MAX_PIXEL_WORDS * 4;
    return pixel + channel % tp_pixel_channels(a, operand) * tp_size_of(a, operand);
}

TP_FN tp_u32 tp_element_at(const tp_args *a, int operand, const tp_raw_row *raw, int column,
                           int channel) {
    return tp_unpack_element(raw->words, tp_byte_in_row(a, operand, column, channel),
                             tp_size_of(a, operand));
}

/* ---- Loads. In each, `row` is the address of the image's row. ---- */

/* Returns how far past the start of the image's row the loads of a contiguous row begin. */
TP_FN tp_offset tp_start_of_loads(const tp_args *a, int operand, tp_tile_axis across) {
    return across.start * tp_byte_stride(a, operand, TP_W) - tp_bytes_before_row(a, operand);
}

TP_FN tp_offset tp_end_of_tensor(const tp_args *a, int operand) {
    const tp_coord last_plane = tp_coord_at((tp_dim)a->batch - 1, (tp_dim)a->channels - TP_GROUP,
                                            tp_input_extent(a, TP_D) - 1, 0, 0);
    return tp_plane_address(a, operand, last_plane) +
           (tp_input_extent(a, TP_H) - 1) * tp_byte_stride(a, operand, TP_H) +
           tp_input_extent(a, TP_W) * tp_byte_stride(a, operand, TP_W);
}

/* Returns whether tp_load_row stays within the tensor, for the rows from `first` to `last`. */
TP_FN int tp_rows_are_in_tensor(const tp_args *a, int operand, tp_offset first, tp_offset last,
                                tp_tile_axis across) {
    const int bytes = tp_range_of_row(a, operand).bytes;
    const int may_overread = TP_PAD_BEFORE_W > 0 || TP_OVERHANG_W > 0 ||
                             bytes != TP_INPUTS_W * tp_pixel_bytes(a, operand);
    if (!TP_CONTIGUOUS_ROWS || !may_overread)
        return 1;
    const tp_offset end = tp_end_of_tensor(a, operand);
    const tp_offset start = tp_start_of_loads(a, operand, across);
    return (first + start >= 0) & (last + start <= end - bytes);
}

TP_FN const char *tp_clamped_pixel(const tp_args *a, int operand, tp_offset row,
                                   tp_tile_axis across, int column) {
    return tp_pointer(a, operand,
                      row + tp_clamped_offset(across, column, 0, tp_byte_stride(a, operand, TP_W)));
}

TP_FN void tp_load_row(const tp_args *a, int operand, tp_offset row, tp_tile_axis across,
                       tp_raw_row *raw) {
    if (TP_CONTIGUOUS_ROWS) {
        tp_read_range(tp_pointer(a, operand, row + tp_start_of_loads(a, operand, across)),
                      tp_range_of_row(a, operand), raw->words);
        return;
    }
    TP_UNROLL
    for (int column = 0; column < TP_INPUTS_W; column++)
        tp_read_range(tp_clamped_pixel(a, operand, row, across, column),
                      tp_range_of_pixels(a, operand, 0, 1),
                      raw->words + column * TP_MAX_PIXEL_WORDS);
}

/* Fills the same words as tp_load_row does for a contiguous row, but never leaves the row. */
TP_FN void tp_load_row_by_elements(const tp_args *a, int operand, tp_offset row,
                                   tp_tile_axis across, tp_raw_row *raw) {
    const int size = tp_size_of(a, operand), channels = tp_pixel_channels(a, operand);
    tp_clear_words(raw->words, tp_range_of_row(a, operand).bytes);
    TP_UNROLL
    for (int i = 0; i < TP_INPUTS_W * channels; i++) {
        const int column = i / channels, channel = i % channels;
        const char *pixel = tp_clamped_pixel(a, operand, row, across, column);
        tp_pack_element(raw->words, tp_byte_in_row(a, operand, column, channel), size,
                        tp_read_element(pixel + channel * size, size));
    }
}
