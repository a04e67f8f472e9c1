/* Where a tile's pixels lie in memory. An address is a number of bytes from its operand's base.
 *
 * A pixel is the tile's TP_GROUP channels at one position. With TP_CONTIGUOUS_ROWS, each pixel is
 * followed at once by the next along W, as in channels first, or in channels last when the tile has
 * all the channels. A row of the tile is then one range of bytes. */
#pragma once
#include "tile/gpu/access.h"
#include "tile/gpu/merge.h"

/* Returns the channels that a pixel has in memory. A mask may have one for all of them. */
TP_FN int tp_pixel_channels(const tp_args *a, int operand) {
    return tp_shared(a, operand) ? 1 : TP_GROUP;
}

TP_FN int tp_pixel_bytes(const tp_args *a, int operand) {
    return tp_pixel_channels(a, operand) * tp_size_of(a, operand);
}

TP_FN tp_offset tp_byte_stride(const tp_args *a, int operand, int axis) {
    if (axis == TP_W && TP_CONTIGUOUS_ROWS)
        return tp_pixel_bytes(a, operand);
    if (TP_WIDE)
        return (tp_offset)(tp_view_of(a, operand)->stride[axis] * tp_size_of(a, operand));
    return (tp_offset)tp_view_of(a, operand)->step[axis];
}

/* Returns the address of the plane that `coord` lies in. Of a saved tensor, a tile reads only the
 * counts. */
TP_FN tp_offset tp_plane_address(const tp_args *a, int operand, tp_coord coord) {
    tp_offset address =
        operand == TP_SAVED ? tp_offset_of_value(a, TP_SAVED, TP_COUNT_PLACE) * TP_LANE_BYTES : 0;
    TP_UNROLL
    for (int axis = TP_N; axis <= TP_D; axis++)
        if (tp_has_axis(axis))
            address += coord.at[axis] * tp_byte_stride(a, operand, axis);
    return address;
}

/* A GPU's load or store adds an unsigned 32-bit offset to its base at no cost. */
#if TP_WIDE
#define tp_unsigned(address) (address)
#else
#define tp_unsigned(address) ((tp_u32)(address))
#endif

TP_FN char *tp_pointer(const tp_args *a, int operand, tp_offset address) {
    return (char *)tp_view_of(a, operand)->base + tp_unsigned(address);
}

/* Returns the size and alignment of `count` pixels that begin `column` columns past the tile's
 * aligned column. That is its first output, or its input number TP_ALIGNED_INPUT. */
TP_FN tp_byte_range tp_range_of_pixels(const tp_args *a, int operand, int column, int count) {
    const int alignment = 1 << (TP_ALIGNMENTS >> 4 * operand & 15); /* Each has four bits. */
    const int offset =
        TP_CONTIGUOUS_ROWS ? (column * tp_pixel_bytes(a, operand)) & (alignment - 1) : 0;
    const tp_byte_range range = {count * tp_pixel_bytes(a, operand), alignment, offset};
    return range;
}
