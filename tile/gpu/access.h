/* Vector loads and stores. These move a range of bytes between memory and 32-bit words, in the
 * widest accesses that the chip allows. AMD's accesses need only the alignment of an element.
 * NVIDIA's must be aligned to their own size, and TP_ALIGNS is then 1. */
#pragma once

#include "tile/pack.h"

enum { TP_MAX_RANGE_WORDS = 128 };

/* The range begins `offset` bytes past a multiple of `alignment`. All three are constants. Unless
 * it is a single element, `offset` is a multiple of four, so that no access straddles two words. */
typedef struct tp_byte_range {
    int bytes, alignment, offset;
} tp_byte_range;

/* Returns the size of the access that begins at `byte`. */
TP_FN int tp_access_size(tp_byte_range range, int byte) {
    const int left = range.bytes - byte, address = (range.offset + byte) | range.alignment;
    const int fits = left >= 16 ? 16 : left >= 8 ? 8 : left >= 4 ? 4 : left >= 2 ? 2 : 1;
    if (!TP_ALIGNS)
        return fits == 8 && left >= 12 ? 12 : fits;
    return fits < (address & -address) ? fits : address & -address;
}

/* Returns 1, 2 or 4, which divides the size of every access. The loops below advance by this and
 * skip what is already moved, because a loop unrolls only if its step is constant. */
TP_FN int tp_smallest_access(tp_byte_range range) {
    const int bits = range.bytes | 4 | (TP_ALIGNS ? range.alignment | range.offset : 0);
    return bits & -bits;
}

TP_FN void tp_read_range(const char *from, tp_byte_range range, tp_u32 *words) {
    int next = 0;
    TP_UNROLL
    for (int byte = 0; byte < range.bytes; byte += tp_smallest_access(range)) {
        if (byte < next)
            continue;
        const int size = tp_access_size(range, byte);
        next = byte + size;
        tp_trace(from + byte, size, 0);
        if (size >= 4) {
            tp_read_whole_words(from + byte, size / 4, words + byte / 4);
        } else {
            const tp_u32 part =
                size == 2 ? *(const tp_loose_half *)(from + byte) : (tp_u32)(tp_u8)from[byte];
            words[byte / 4] = (byte % 4 ? words[byte / 4] : 0) | part << 8 * (byte % 4);
        }
    }
}

TP_FN void tp_write_range(char *to, tp_byte_range range, const tp_u32 *words) {
    int next = 0;
    TP_UNROLL
    for (int byte = 0; byte < range.bytes; byte += tp_smallest_access(range)) {
        if (byte < next)
            continue;
        const int size = tp_access_size(range, byte);
        next = byte + size;
        tp_trace(to + byte, size, 1);
        if (size >= 4)
            tp_write_whole_words(to + byte, size / 4, words + byte / 4);
        else if (size == 2)
            *(tp_loose_half *)(to + byte) = (tp_u16)(words[byte / 4] >> 8 * (byte % 4));
        else
            to[byte] = (char)(words[byte / 4] >> 8 * (byte % 4));
    }
}

/* ---- Packing elements into those words, and unpacking them. An unpacked one is a tp_u32. ---- */

TP_FN tp_u32 tp_low_bytes(tp_u32 word, int size) {
    return size < 4 ? word & ((1u << 8 * size) - 1) : word;
}

/* An element of eight bytes is an index, and becomes -1 if it does not fit in four. */
TP_FN tp_u32 tp_unpack_element(const tp_u32 *words, int byte, int size) {
    if (size == 8)
        return words[byte / 4 + 1] != 0 ? ~0u : words[byte / 4];
    return tp_low_bytes(words[byte / 4] >> 8 * (byte % 4), size);
}

/* The element's bytes in `words` must be zero. */
TP_FN void tp_pack_element(tp_u32 *words, int byte, int size, tp_u32 element) {
    words[byte / 4] |= tp_low_bytes(element, size) << 8 * (byte % 4);
    if (size == 8)
        words[byte / 4 + 1] = (tp_u32)((tp_i32)element >> 31);
}

TP_FN void tp_clear_words(tp_u32 *words, int bytes) {
    TP_UNROLL
    for (int word = 0; word < (bytes + 3) / 4; word++)
        words[word] = 0;
}

TP_FN tp_u32 tp_read_element(const char *from, int size) {
    const tp_byte_range range = {size, size, 0};
    tp_u32 words[2] = {0, 0};
    tp_read_range(from, range, words);
    return tp_unpack_element(words, 0, size);
}

TP_FN void tp_write_elements(char *to, tp_byte_range range, int size, const tp_u32 *elements) {
    tp_u32 words[TP_MAX_RANGE_WORDS];
    tp_clear_words(words, range.bytes);
    TP_UNROLL
    for (int i = 0; i < range.bytes / size; i++)
        tp_pack_element(words, i * size, size, elements[i]);
    tp_write_range(to, range, words);
}
