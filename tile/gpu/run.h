/* Moving a run of neighbouring bytes between memory and words, in the widest accesses that the chip
 * allows. AMD's need only an element's alignment. NVIDIA's must be aligned to their size, which is
 * what TP_ALIGNS says. */
#pragma once

#include "tile/pack.h"

enum { TP_MOST_RUN_WORDS = 128 };

/* It begins `offset` bytes past a multiple of `alignment`. All three are constants. Unless it is a
 * single element, `offset` is a multiple of four, so that no access straddles two words. */
typedef struct tp_run {
    int bytes, alignment, offset;
} tp_run;

/* The size of the access that begins at `byte`. */
TP_FN int tp_access_at(tp_run run, int byte) {
    const int left = run.bytes - byte, place = (run.offset + byte) | run.alignment;
    const int fits = left >= 16 ? 16 : left >= 8 ? 8 : left >= 4 ? 4 : left >= 2 ? 2 : 1;
    if (!TP_ALIGNS)
        return fits == 8 && left >= 12 ? 12 : fits;
    return fits < (place & -place) ? fits : place & -place;
}

/* One, two or four bytes that divide the size of every access of the run. */
TP_FN int tp_least_access(tp_run run) {
    const int bits = run.bytes | 4 | (TP_ALIGNS ? run.alignment | run.offset : 0);
    return bits & -bits;
}

TP_FN void tp_read_run(const char *from, tp_run run, tp_u32 *words) {
    int next = 0;
    TP_UNROLL
    for (int byte = 0; byte < run.bytes; byte += tp_least_access(run)) {
        if (byte < next)
            continue;
        const int size = tp_access_at(run, byte);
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

TP_FN void tp_write_run(char *to, tp_run run, const tp_u32 *words) {
    int next = 0;
    TP_UNROLL
    for (int byte = 0; byte < run.bytes; byte += tp_least_access(run)) {
        if (byte < next)
            continue;
        const int size = tp_access_at(run, byte);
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

/* ---- Elements among those words. Apart from them, each travels in a word of its own. ---- */

TP_FN tp_u32 tp_low_bytes(tp_u32 word, int size) {
    return size < 4 ? word & ((1u << 8 * size) - 1) : word;
}

/* An element of eight bytes is an index, and becomes -1 if it does not fit. */
TP_FN tp_u32 tp_element_in(const tp_u32 *words, int byte, int size, int all_ones) {
    const int is_void = all_ones | (size == 8 && words[byte / 4 + 1] != 0);
    return tp_low_bytes((is_void ? ~0u : words[byte / 4]) >> 8 * (byte % 4), size);
}

/* Its place must hold zeros. */
TP_FN void tp_put_element(tp_u32 *words, int byte, int size, tp_u32 element) {
    words[byte / 4] |= tp_low_bytes(element, size) << 8 * (byte % 4);
    if (size == 8)
        words[byte / 4 + 1] = (tp_u32)((tp_i32)element >> 31);
}

TP_FN void tp_clear_words(tp_u32 *words, int bytes) {
    TP_UNROLL
    for (int word = 0; word < (bytes + 3) / 4; word++)
        words[word] = 0;
}

TP_FN void tp_write_elements(char *to, tp_run run, int size, const tp_u32 *elements) {
    tp_u32 words[TP_MOST_RUN_WORDS];
    tp_clear_words(words, run.bytes);
    TP_UNROLL
    for (int i = 0; i < run.bytes / size; i++)
        tp_put_element(words, i * size, size, elements[i]);
    tp_write_run(to, run, words);
}
