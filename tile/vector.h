/* Vectors of TP_WIDTH lanes, as the vector extension of gcc and clang. */
#pragma once

#include TP_SHIM

#ifndef TP_UNROLL
#define TP_UNROLL
#endif

#ifndef TP_ROLLED
#define TP_ROLLED
#endif

#define TP_VECTOR(name, element)                                                                   \
    typedef element name __attribute__((vector_size(sizeof(element) * TP_WIDTH)))
#define TP_EACH_LANE(lane)                                                                         \
    TP_UNROLL                                                                                      \
    for (int lane = 0; lane < TP_WIDTH; lane++)

typedef float tp_pair __attribute__((vector_size(8)));

#if !TP_ON_CPU
typedef tp_u32 tp_chunk __attribute__((vector_size(TP_CHUNK_BYTES)));
typedef tp_u16 tp_loose_half __attribute__((aligned(1), may_alias));

/* Up to four words in one access, at any alignment. */
TP_FN void tp_read_whole_words(const char *from, int count, tp_u32 *words) {
    tp_chunk chunk = {0, 0, 0, 0};
    __builtin_memcpy(&chunk, from, 4 * (tp_u32)count);
    TP_UNROLL
    for (int word = 0; word < count; word++)
        words[word] = chunk[word];
}

TP_FN void tp_write_whole_words(char *to, int count, const tp_u32 *words) {
    tp_chunk chunk = {0, 0, 0, 0};
    TP_UNROLL
    for (int word = 0; word < count; word++)
        chunk[word] = words[word];
    __builtin_memcpy(to, &chunk, 4 * (tp_u32)count);
}
#endif

#define TP_BITS(type, vector) ((type)(vector))
#define TP_CONVERT(type, vector) __builtin_convertvector(vector, type)
/* Subtracting zero spreads a scalar over the lanes, and keeps the sign of a zero. */
#define TP_SPLAT(type, scalar) ((__typeof__(((type){0})[0]))(scalar) - (type){0})

/* `address` need only be aligned as an element. */
#define TP_READ(vector, address) __builtin_memcpy(&(vector), address, sizeof(vector))
#define TP_WRITE(address, vector) __builtin_memcpy(address, &(vector), sizeof(vector))
#define tp_copy_bytes __builtin_memcpy

/* Lanes of `low` are numbered from 0 and those of `high` from TP_WIDTH. */
#ifdef __clang__
#define TP_SHUFFLE(out, low, high, picks)                                                          \
    TP_EACH_LANE(lane)                                                                             \
    (out)[lane] = ((picks)[lane] < TP_WIDTH ? low : high)[(picks)[lane] % TP_WIDTH]
#else
#define TP_SHUFFLE(out, low, high, picks) out = __builtin_shuffle(low, high, picks)
#endif
