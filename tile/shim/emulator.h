/* The shim for `emu`: what a GPU has in hardware is a call into the emulator. */
#pragma once

#include "tile/args.h"
#include "tile/shim/emulator_link.h"
#include "tile/shim/host.h"

#define TP_FN static inline __attribute__((unused))
#include "tile/shim/emulator_instructions.h"

#define TP_KERNEL(name, args)                                                                      \
    static void tp_kernel(tp_args args);                                                           \
    void name(const tp_args *given) {                                                              \
        tp_kernel(*given);                                                                         \
    }                                                                                              \
    static void tp_kernel(tp_args args)
#define TP_SHARED(type, name) type *name = (type *)tilepool_emulator.shared((int)sizeof(type))
#define tp_barrier() tilepool_emulator.barrier(__LINE__)

tp_emulator tilepool_emulator; /* filled in when the kernel is loaded */

TP_FN tp_i64 tp_block(void) {
    return tilepool_emulator.block();
}

TP_FN int tp_thread(void) {
    return tilepool_emulator.thread();
}

/* At these distances AMD's shim mirrors a group of lanes, which reaches another lane of the same
 * half. */
TP_FN tp_u32 tp_shuffle_xor(tp_u32 value, int distance) {
    const int mirrors = TP_GFX && (distance == 4 || distance == 8);
    return tilepool_emulator.shuffle(value, mirrors ? 2 * distance - 1 : distance);
}

TP_FN void tp_trace(const void *address, int bytes, int is_store) {
    tilepool_emulator.access(address, bytes, is_store);
}

#define tp_fma_f32 __builtin_fmaf
#define tp_fmin_f32 __builtin_fminf
#define tp_fmax_f32 __builtin_fmaxf

#define tp_mark(name) tilepool_emulator.mark(name)
#define tp_keep_order() ((void)0)
#define tp_materialize(value) ((void)(value))
#define tp_hide(value) ((void)(value))

/* A bit for each lane of the wave. */
typedef tp_u64 tp_lanes;
#define tp_wave_agrees(condition) (tilepool_emulator.vote(!(condition), __COUNTER__) == 0)
#define tp_lanes_with_nan(value) tilepool_emulator.vote(__builtin_isnan(value), __COUNTER__)
#define tp_own_bit(lanes) ((lanes) >> tp_thread() % TP_WAVE_WIDTH & 1)
