/* What lets `lp` watch its range in a few instructions on x86. */
#pragma once

#if defined(TP_X86_PACKS) && TP_FLOAT_LANES
#ifdef __FMA__
/* 0 - x * x, rounded once, is plus zero only if x is 0. The compiler folds the negation into the
 * sum, and might lose that sign if it saw the rest. */
#define TP_NATIVE_TELLING_SQUARE(x)                                                                \
    do {                                                                                           \
        __asm__("vfnmadd132" TP_X86_REAL " %0, %1, %0" : "+v"(x) : "v"((tp_pack){0}));             \
        x = -x;                                                                                    \
    } while (0)
#endif

/* gcc would build an integer constant anew at each use, in three instructions. */
#define TP_NATIVE_ADD_BITS(out, x, constant)                                                       \
    __asm__("vpaddd %2, %1, %0" : "=v"(out) : "v"(x), "vm"(constant))

#if TP_PACK_BYTES < 64
#define TP_NATIVE_ALL_SPARED(all, mask, spared)                                                    \
    __asm__("vtest" TP_X86_REAL " %1, %2" : "=@ccc"(all) : "x"(mask), "x"(spared))
#else
#if TP_LANE_BYTES == 4
#define TP_X86_SIGNS "vpmovd2m"
#else
#define TP_X86_SIGNS "vpmovq2m"
#endif
#define TP_NATIVE_ALL_SPARED(all, mask, spared)                                                    \
    do {                                                                                           \
        tp_u16 signs;                                                                              \
        __asm__(TP_X86_SIGNS " %2, %1\n\tkortestw %1, %1"                                          \
                : "=@ccz"(all), "=Yk"(signs)                                                       \
                : "v"((mask) & ~(spared)));                                                        \
    } while (0)
#endif

#elif defined(__SSE2__) && TP_PACK_BYTES == 16 && TP_LANE_BYTES == 8 && TP_FLOAT_LANES
/* Without SSE4.2, gcc 12 crashes on a comparison of f64 whose bound depends on a choice. */
#define TP_NATIVE_BELOW(x, bound) __asm__("cmpltpd %1, %0" : "+x"(x) : "x"(bound))
#endif
