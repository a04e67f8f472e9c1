/* CPUs. Instructions that compilers do not find by themselves are inline assembly: one line then
 * serves every vector width and both compilers, and no header slows the compile. */
#pragma once

#include "tile/args.h"
#include "tile/shim/host.h"

#define TP_FN static inline __attribute__((always_inline, unused))
#ifdef __clang__
#define TP_UNROLL _Pragma("unroll")
#else
#define TP_UNROLL _Pragma("GCC unroll 64")
#endif

#define tp_trace(address, bytes, is_store) ((void)0)
#define tp_mark(name) ((void)0)

/* Vectors wider than a register go through memory, so 64-bit indices travel as two packs of words.
 */
#if TP_LANE_BYTES == 4 && TP_WIDTH > 1 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define TP_SPLITS_INDICES 1
#endif

#define TP_PACK_BYTES (TP_WIDTH * TP_LANE_BYTES)

#if defined(__AVX2__) && (TP_PACK_BYTES == 16 || TP_PACK_BYTES == 32)
#define TP_X86_PACKS 1
#elif defined(__AVX512BW__) && TP_PACK_BYTES == 64
#define TP_X86_PACKS 1
#endif

#ifdef TP_X86_PACKS
#define TP_X86_1(name, out, in) __asm__(name " %1, %0" : "=v"(out) : "v"(in))
#define TP_X86_2(name, out, a, b) __asm__(name " %2, %1, %0" : "=v"(out) : "v"(a), "v"(b))

#if TP_FLOAT_LANES
#if TP_LANE_BYTES == 4
#define TP_X86_REAL "ps"
#else
#define TP_X86_REAL "pd"
#endif
/* With a NaN on either side, vmax gives its second operand. */
#define TP_NATIVE_GREATER(out, next, kept) TP_X86_2("vmax" TP_X86_REAL, out, next, kept)
#define TP_NATIVE_BOUND(x, low, high)                                                              \
    do {                                                                                           \
        TP_X86_2("vmax" TP_X86_REAL, x, low, x);                                                   \
        TP_X86_2("vmin" TP_X86_REAL, x, high, x);                                                  \
    } while (0)
#ifdef __AVX512VL__
/* The table has four bits for each class of number: keep `nan` for NaN, +0 for 0, and else x. */
#define TP_NATIVE_CANONICAL(x, nan)                                                                \
    __asm__("vfixupimm" TP_X86_REAL " $0, %3, %2, %0"                                              \
            : "=v"(x)                                                                              \
            : "0"(nan), "v"(x), "v"(tp_splat_int(0x11111800)))
#define TP_NATIVE_MAX(out, kept, next)                                                             \
    do {                                                                                           \
        tp_u16 numbers;                                                                            \
        __asm__("vcmpord" TP_X86_REAL " %1, %1, %0" : "=Yk"(numbers) : "v"(next));                 \
        __asm__("vmax" TP_X86_REAL " %2, %0, %0%{%3%}"                                             \
                : "=v"(out)                                                                        \
                : "0"(next), "v"(kept), "Yk"(numbers));                                            \
    } while (0)
#else
#define TP_NATIVE_MAX(out, kept, next)                                                             \
    do {                                                                                           \
        tp_pack nans;                                                                              \
        __asm__("vcmpunord" TP_X86_REAL " %1, %1, %0" : "=x"(nans) : "x"(next));                   \
        TP_X86_2("vmax" TP_X86_REAL, out, next, kept);                                             \
        TP_X86_2("vorps", out, out, nans);                                                         \
    } while (0)
#endif
#elif TP_LANE_BYTES == 1
#define TP_NATIVE_MAX(out, kept, next) TP_X86_2("vpmaxsb", out, kept, next)
#elif TP_LANE_BYTES == 2
#define TP_NATIVE_MAX(out, kept, next) TP_X86_2("vpmaxsw", out, kept, next)
#elif TP_LANE_BYTES == 4
#define TP_NATIVE_MAX(out, kept, next) TP_X86_2("vpmaxsd", out, kept, next)
#endif

/* gcc would turn each of AVX-512's masks into a vector and back. A comparison under a mask is the
 * conjunction of the two. */
#if defined(__AVX512VL__) && TP_FLOAT_LANES && TP_LANE_BYTES == 4
#define TP_NATIVE_MASKS 1
typedef tp_u16 tp_mask;
#define TP_X86_TEST(name, mask, a, b) __asm__(name " %2, %1, %0" : "=Yk"(mask) : "v"(a), "v"(b))
#define TP_X86_AND_TEST(name, mask, under, a, b)                                                   \
    __asm__(name " %2, %1, %0%{%3%}" : "=Yk"(mask) : "v"(a), "v"(b), "Yk"(under))
#define TP_NATIVE_BLEND(out, mask, yes, no)                                                        \
    __asm__("vpblendmd %1, %2, %0%{%3%}" : "=v"(out) : "v"(yes), "v"(no), "Yk"(mask))
#define TP_NATIVE_ADD_WHERE_EQUAL(sum, term, a, b)                                                 \
    do {                                                                                           \
        tp_mask equal;                                                                             \
        TP_X86_TEST("vpcmpeqd", equal, a, b);                                                      \
        __asm__("vaddps %1, %0, %0%{%2%}" : "+v"(sum) : "v"(term), "Yk"(equal));                   \
    } while (0)
/* The lanes in which state y wins against x, as in tp_merge. */
#define TP_NATIVE_WINS(mask, y, x)                                                                 \
    do {                                                                                           \
        tp_mask earlier, greater, ties, nan, first_nan;                                            \
        TP_X86_TEST("vpcmpltud", earlier, (y).argmax, (x).argmax);                                 \
        TP_X86_TEST("vcmpgtps", greater, (y).value, (x).value);                                    \
        TP_X86_TEST("vcmpunordps", nan, (y).value, (y).value);                                     \
        TP_X86_AND_TEST("vcmpeqps", ties, earlier, (y).value, (x).value);                          \
        TP_X86_AND_TEST("vcmpunordps", first_nan, earlier, (x).value, (x).value);                  \
        __asm__("kandnw %3, %4, %0\n\tkorw %1, %0, %0\n\tkorw %2, %0, %0"                          \
                : "=&Yk"(mask)                                                                     \
                : "Yk"(greater), "Yk"(ties), "Yk"(nan), "Yk"(first_nan));                          \
    } while (0)
/* The lanes in which a state that has a tap stands against a later one. */
#define TP_NATIVE_STANDS(mask, state, later, has_tap)                                              \
    do {                                                                                           \
        TP_X86_TEST("vcmpordps", mask, (later).value, (later).value);                              \
        if (!(has_tap))                                                                            \
            TP_X86_AND_TEST("vpcmpnltd", mask, mask, (state).argmax, (tp_ints){0});                \
        TP_X86_AND_TEST("vcmpngtps", mask, mask, (later).value, (state).value);                    \
    } while (0)
#endif

/* Under a mask that it knows to be a comparison's, gcc selects in three instructions, not one. */
#ifdef __AVX512VL__
#define TP_KEEP_AS_VECTOR(mask) __asm__("" : "+v"(mask))
#endif

/* These move the lanes from `first` up to `end`, and touch no other memory. */
#if defined(__AVX512VL__) && defined(__AVX512BW__) && defined(__BMI2__)
#define TP_MOVES_SOME(vector) (TP_WIDTH > 1)
/* Runs a statement for each `part` of a vector that is a register, with the mask of `some` bytes.
 */
#define TP_X86_EACH_PART(vector, first, end, ...)                                                  \
    TP_UNROLL                                                                                      \
    for (int at = 0; at < (int)sizeof(vector); at += 64) {                                         \
        enum {                                                                                     \
            TP_SIZE = sizeof(vector) / TP_WIDTH,                                                   \
            TP_USED = TP_SIZE * TP_WIDTH < 64 ? TP_SIZE * TP_WIDTH : 64                            \
        };                                                                                         \
        char __attribute__((vector_size(TP_USED < 16 ? 16 : TP_USED))) part = {0};                 \
        const tp_u64 some =                                                                        \
            tp_bytes_below((end)*TP_SIZE, at) & ~tp_bytes_below((first)*TP_SIZE, at);              \
        __VA_ARGS__;                                                                               \
    }
#define TP_NATIVE_READ_SOME(vector, from, first, end)                                              \
    TP_X86_EACH_PART(                                                                              \
        vector, first, end,                                                                        \
        __asm__("vmovdqu8 %1, %0%{%2%}%{z%}"                                                       \
                : "=v"(part)                                                                       \
                : "m"(*(const char(*)[TP_USED])((const char *)(from) + at)), "Yk"(some));          \
        __builtin_memcpy((char *)&(vector) + at, &part, TP_USED))
#define TP_NATIVE_WRITE_FRONT(to, vector, end)                                                     \
    TP_X86_EACH_PART(vector, 0, end, __builtin_memcpy(&part, (char *)&(vector) + at, TP_USED);     \
                     __asm__("vmovdqu8 %1, %0%{%2%}"                                               \
                             : "+m"(*(char(*)[TP_USED])((char *)(to) + at))                        \
                             : "v"(part), "Yk"(some)))

TP_FN tp_u64 tp_bytes_below(int end, int at) {
    return at && end < at ? 0 : __builtin_ia32_bzhi_di(~0ull, (tp_u64)(end - at));
}
#elif defined(TP_X86_PACKS) && TP_LANE_BYTES >= 4 && TP_PACK_BYTES <= 32
/* AVX2's masked store is slow on AMD's processors. */
#define TP_MOVES_SOME(vector) (sizeof(vector) == TP_PACK_BYTES)
#define TP_NATIVE_READ_SOME(vector, from, first, end)                                              \
    do {                                                                                           \
        tp_ints some;                                                                              \
        __asm__("vmaskmovps %1, %2, %0"                                                            \
                : "=x"(some)                                                                       \
                : "m"(*(const char(*)[TP_PACK_BYTES])(from)), "x"(tp_lanes_between(first, end)));  \
        __builtin_memcpy(&(vector), &some, TP_MOVES_SOME(vector) ? sizeof(vector) : 0);            \
    } while (0)
#endif

#if TP_PACK_BYTES == 64
#define TP_NATIVE_STREAM(to, line) __asm__("vmovntdq %1, %0" : "=m"(to) : "v"(line))
#define TP_END_STREAM() __asm__ volatile("sfence" ::: "memory")
#endif

#if TP_LANE_BYTES == 4 && TP_WIDTH == 8
/* Within each half first: a shuffle of single lanes across halves is slow on many processors. */
#define TP_NATIVE_UNZIP(out, low, high, phase)                                                     \
    do {                                                                                           \
        if (phase)                                                                                 \
            TP_X86_2("vshufps $0xdd,", out, low, high);                                            \
        else                                                                                       \
            TP_X86_2("vshufps $0x88,", out, low, high);                                            \
        TP_X86_1("vpermpd $0xd8,", out, out);                                                      \
    } while (0)

/* Gathers the low bytes of the words in each half, and joins the halves. %t names a whole register.
 */
#define TP_X86_NARROW(join, bits, words, low, high)                                                \
    __asm__("vpshufb %2, %1, %t0\n\t" join                                                         \
            : "=x"(bits)                                                                           \
            : "x"(words), "x"((tp_u32s){low, high, 0, 0, low, high, 0, 0}))
#define TP_NATIVE_NARROW_16(bits, words)                                                           \
    TP_X86_NARROW("vpermq $0x08, %t0, %t0", bits, words, 0x05040100, 0x0d0c0908)
#define TP_NATIVE_NARROW_8(bits, words)                                                            \
    do {                                                                                           \
        tp_u16s halves;                                                                            \
        TP_X86_NARROW("vpermq $0x08, %t0, %t0\n\tvpshufd $0x08, %0, %0", halves, words,            \
                      0x0c080400, 0);                                                              \
        TP_READ(bits, &halves);                                                                    \
    } while (0)
#endif

#if TP_LANE_BYTES == 4 && TP_WIDTH == 16
#define TP_NATIVE_NARROW_16(bits, words) TP_X86_1("vpmovdw", bits, words)
#define TP_NATIVE_NARROW_8(bits, words) TP_X86_1("vpmovdb", bits, words)
/* %g names a whole register. */
#define TP_NATIVE_TOP_HALVES(bits, words)                                                          \
    __asm__("vpermw %1, %2, %g0" : "=v"(bits) : "v"(words), "v"(tp_ramp(0x00030001, 0x00040004)))
/* As tp_encode_narrow. AVX-512's own conversion flushes subnormals. */
#define TP_NATIVE_TO_BF16(bits, floats)                                                            \
    do {                                                                                           \
        tp_u16 numbers, odd;                                                                       \
        tp_u32s nudged = tp_words(~0u);                                                            \
        __asm__("vcmpordps %1, %1, %0" : "=Yk"(numbers) : "v"(floats));                            \
        __asm__("vptestmd %2, %1, %0%{%3%}"                                                        \
                : "=Yk"(odd)                                                                       \
                : "v"(floats), "v"(tp_words(0x10000)), "Yk"(numbers));                             \
        TP_X86_ADD_UNDER(numbers, nudged, floats, tp_words(0x7fff));                               \
        TP_X86_ADD_UNDER(odd, nudged, floats, tp_words(0x8000));                                   \
        TP_NATIVE_TOP_HALVES(bits, nudged);                                                        \
    } while (0)
#define TP_X86_ADD_UNDER(mask, out, a, b)                                                          \
    __asm__("vpaddd %2, %1, %0%{%3%}" : "+v"(out) : "v"(a), "v"(b), "Yk"(mask))
#endif

/* gcc 12 converts each half by itself. */
#if TP_LANE_BYTES == 8 && TP_WIDTH >= 4
#define TP_NATIVE_FROM_F32(reals, floats) TP_X86_1("vcvtps2pd", reals, floats)
#endif

#if TP_LANE_BYTES == 4 && TP_WIDTH >= 8
#if TP_WIDTH > 8 || !defined(__clang__) /* clang has no register for a vector of eight bytes */
#define TP_NATIVE_WIDEN_8(words, bits) TP_X86_1("vpmovzxbd", words, bits)
#define TP_NATIVE_SIGN_EXTEND_8(halves, bits) TP_X86_1("vpmovsxbw", halves, bits)
#endif
#define TP_NATIVE_MIN_WORD(words, limit) TP_X86_2("vpminsd", words, words, limit)
#define TP_NATIVE_MAX_WORD(words, limit) TP_X86_2("vpmaxsd", words, words, limit)
#define TP_NATIVE_WIDEN_16(words, bits) TP_X86_1("vpmovzxwd", words, bits)
#define TP_NATIVE_FROM_F16(floats, bits) TP_X86_1("vcvtph2ps", floats, bits)
#define TP_NATIVE_TO_F16(bits, floats) TP_X86_1("vcvtps2ph $0,", bits, floats)
#endif
#endif

#if defined(__aarch64__) && TP_FLOAT_LANES && TP_LANE_BYTES == 4 && TP_WIDTH == 4
#define TP_NATIVE_MAX(out, kept, next)                                                             \
    __asm__("fmax %0.4s, %1.4s, %2.4s" : "=w"(out) : "w"(kept), "w"(next))
#endif

#include "tile/shim/x86_norm.h"
