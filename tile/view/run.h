/* Moving a run of neighbouring elements in the widest pieces that fit. AMD's loads and stores need
 * only an element's alignment. An element travels as its bits, in a word of its own. */
#pragma once

#include "tile/pack.h"

enum { TP_MOST_RUN_WORDS = 128 };

/* In bytes from an operand's base. With 32 unsigned bits, an access adds the base for nothing.
 * Work addresses out before the first load: a product takes a pair of registers, and waits if a
 * load is to fill one of them. */
#if TP_WIDE
typedef tp_u64 tp_address;
#else
typedef tp_u32 tp_address;
#endif

typedef tp_u32 tp_loose_chunk __attribute__((vector_size(TP_CHUNK_BYTES), aligned(1), may_alias));
typedef tp_u32 tp_loose_word __attribute__((aligned(1), may_alias));
typedef tp_u16 tp_loose_half __attribute__((aligned(1), may_alias));

TP_FN void tp_read_bytes(const char *from, int bytes, tp_u32 *words) {
    const int chunks = bytes / TP_CHUNK_BYTES, whole = bytes / 4;
    tp_trace(from, bytes, 0);
    TP_UNROLL
    for (int i = 0; i < chunks; i++) {
        const tp_chunk chunk = ((const tp_loose_chunk *)from)[i];
        TP_UNROLL
        for (int word = 0; word < 4; word++)
            words[4 * i + word] = chunk[word];
    }
    TP_UNROLL
    for (int i = 4 * chunks; i < whole; i++)
        words[i] = ((const tp_loose_word *)from)[i];
    /* A last word that is not whole steps back, to end with the run. */
    if (bytes % 4 && whole > 0)
        words[whole] = *(const tp_loose_word *)(from + bytes - 4);
    else if (bytes % 4)
        words[0] = (bytes & 2 ? *(const tp_loose_half *)from : 0u) |
                   (bytes & 1 ? (tp_u32)(tp_u8)from[bytes - 1] << 8 * (bytes & 2) : 0u);
}

TP_FN void tp_write_bytes(char *to, int bytes, const tp_u32 *words) {
    const int chunks = bytes / TP_CHUNK_BYTES, whole = bytes / 4;
    tp_trace(to, bytes, 1);
    TP_UNROLL
    for (int i = 0; i < chunks; i++) {
        const tp_chunk chunk = {words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]};
        ((tp_loose_chunk *)to)[i] = chunk;
    }
    TP_UNROLL
    for (int i = 4 * chunks; i < whole; i++)
        ((tp_loose_word *)to)[i] = words[i];
    if (bytes & 2)
        ((tp_loose_half *)to)[2 * whole] = (tp_u16)words[whole];
    if (bytes & 1)
        to[bytes - 1] = (char)(words[whole] >> 8 * (bytes & 2));
}

TP_FN tp_u32 tp_low_bytes(tp_u32 word, int size) {
    return size < 4 ? word & ((1u << 8 * size) - 1) : word;
}

/* Element `i` of the `count` that tp_read_bytes read. One of eight bytes is an index, and becomes
 * -1 if it does not fit. */
TP_FN tp_u32 tp_element_in(const tp_u32 *words, int size, int count, int i, int all_ones) {
    const int word = i * size / 4, bytes = count * size;
    const int byte = i * size - (word > 0 && word == bytes / 4 ? bytes - 4 : 4 * word);
    const int is_void = all_ones | (size == 8 && words[word + 1] != 0);
    return tp_low_bytes((is_void ? ~0u : words[word]) >> 8 * byte, size);
}

TP_FN void tp_write_run(char *to, int size, int count, const tp_u32 *elements) {
    tp_u32 words[TP_MOST_RUN_WORDS];
    TP_UNROLL
    for (int i = 0; i < count; i++) {
        const int word = i * size / 4, byte = i * size % 4;
        words[word] = (byte ? words[word] : 0) | tp_low_bytes(elements[i], size) << 8 * byte;
        if (size == 8)
            words[word + 1] = (tp_u32)((tp_i32)elements[i] >> 31);
    }
    tp_write_bytes(to, count * size, words);
}
