/* AMD GPUs, through compiler builtins alone, so that no header is needed. */
#pragma once

#include "tile/args.h"

#define TP_DEVICE __attribute__((device))
#define TP_FN static inline TP_DEVICE __attribute__((always_inline, unused))
/* A loop that became a call of memcpy would leave its array in scratch memory. */
#define TP_KERNEL(name, args)                                                                      \
    TP_LINKAGE __attribute__((global, no_builtin("memcpy"),                                        \
                              amdgpu_flat_work_group_size(TP_THREADS, TP_THREADS),                 \
                              amdgpu_waves_per_eu(TP_MIN_WAVES))) void                             \
    name(const tp_args args)
#define TP_SHARED(type, name)                                                                      \
    __attribute__((shared)) type name##_storage;                                                   \
    type *name = &name##_storage
/* A plain `unroll` gives up on a large body, and leaves its arrays in scratch memory. */
#define TP_UNROLL _Pragma("clang loop unroll(full)")
#define TP_ROLLED _Pragma("nounroll")

TP_FN tp_i64 tp_block(void) {
    return __builtin_amdgcn_workgroup_id_x();
}

TP_FN int tp_thread(void) {
    return (int)__builtin_amdgcn_workitem_id_x();
}

TP_FN void tp_barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* Within a row of 16 lanes, an instruction can take its operand from another lane. */
#define TP_FROM_LANES(pattern, value)                                                              \
    ((tp_u32)__builtin_amdgcn_mov_dpp((int)(value), pattern, 15, 15, 1))
enum { TP_SWAP_LANES = 0xb1, TP_SWAP_PAIRS = 0x4e, TP_MIRROR_EIGHT = 0x141, TP_MIRROR_ROW = 0x140 };

/* `value` is the same in each aligned group of `distance` lanes. This gives that of the group which
 * makes it twice as large. */
TP_FN tp_u32 tp_shuffle_xor(tp_u32 value, int distance) {
    if (distance <= 2)
        return distance == 1 ? TP_FROM_LANES(TP_SWAP_LANES, value)
                             : TP_FROM_LANES(TP_SWAP_PAIRS, value);
    if (distance <= 8)
        return distance == 4 ? TP_FROM_LANES(TP_MIRROR_EIGHT, value)
                             : TP_FROM_LANES(TP_MIRROR_ROW, value);
    const int lane = (tp_thread() % TP_WAVE_WIDTH) ^ distance;
    return (tp_u32)__builtin_amdgcn_ds_bpermute(4 * lane, (int)value);
}

#define tp_trace(address, bytes, is_store) ((void)0)
/* Keeps a branch a branch, and names it in the assembly. The emulator counts who takes it. */
#define tp_mark(name) __extension__({ asm volatile("; mark: " name); })

/* A scheduling barrier. It keeps the first use of a load, which waits for memory, from moving in
 * among the other loads. It also keeps the next row's registers from being live during this row. */
#if __has_builtin(__builtin_amdgcn_sched_barrier)
#define tp_keep_order() __builtin_amdgcn_sched_barrier(0)
#else
#define tp_keep_order() ((void)0)
#endif

/* Makes the compiler work a value out here. It would otherwise put that off, and keep all the
 * value's terms in registers until then. */
#define tp_materialize(value) asm volatile("" : "+v"(value))

/* Hides from the compiler how a value came about, so that it cannot rearrange a sum. */
#define tp_hide(value) asm("" : "+v"(value))

#if __clang_major__ >= 18
/* A bit for each lane of the wave. tp_own_bit gives each lane its own back. */
#if TP_WAVE_WIDTH == 64
typedef tp_u64 tp_lanes;
#define tp_ballot __builtin_amdgcn_ballot_w64
#define TP_INVERSE_BALLOT "llvm.amdgcn.inverse.ballot.i64"
#else
typedef tp_u32 tp_lanes;
#define tp_ballot __builtin_amdgcn_ballot_w32
#define TP_INVERSE_BALLOT "llvm.amdgcn.inverse.ballot.i32"
#endif
/* Only the newest compilers have a builtin for this. */
extern "C++" TP_DEVICE __attribute__((convergent)) bool tp_own_bit(tp_lanes) asm(TP_INVERSE_BALLOT);
#else
/* ROCm 5 has no such intrinsics, so there each lane votes alone. That only costs instructions. */
typedef bool tp_lanes;
#define tp_ballot(condition) (condition)
#define tp_own_bit(lanes) (lanes)
#endif

#define tp_lanes_with_nan(value) tp_ballot(__builtin_isnan(value))
#define tp_wave_agrees(condition) (tp_ballot(!(condition)) == 0)

/* Arithmetic passes a NaN on as it is, where NVIDIA's sets all its low bits. */
#define TP_KEEPS_NAN_BITS

/* These drop a NaN. For its own maximum a compiler would first quieten every operand. */
TP_FN float tp_larger_number(float x, float y) {
    asm("v_max_f32 %0, %1, %2" : "=v"(x) : "v"(x), "v"(y));
    return x;
}

TP_FN float tp_largest_number(float x, float y, float z) {
    asm("v_max3_f32 %0, %1, %2, %3" : "=v"(x) : "v"(x), "v"(y), "v"(z));
    return x;
}

/* The builtins for these fail to compile or are unrefined, so the device library serves. */
extern "C" TP_DEVICE float __ocml_pow_f32(float, float);
extern "C" TP_DEVICE double __ocml_pow_f64(double, double);
extern "C" TP_DEVICE double __ocml_sqrt_f64(double);
extern "C" TP_DEVICE double __ocml_exp_f64(double);
extern "C" TP_DEVICE float __ocml_log_f32(float);
extern "C" TP_DEVICE double __ocml_log_f64(double);
#define tp_exp_f64 __ocml_exp_f64
#define tp_log_f32 __ocml_log_f32
#define tp_log_f64 __ocml_log_f64
#define tp_pow_f32 __ocml_pow_f32
#define tp_pow_f64 __ocml_pow_f64
#define tp_sqrt_f32 __builtin_sqrtf
#define tp_sqrt_f64 __ocml_sqrt_f64

typedef _Float16 tp_halves __attribute__((vector_size(2 * TP_WIDTH)));
#define TP_NATIVE_FROM_F16(floats, bits) floats = TP_CONVERT(tp_f32s, (tp_halves)(bits))
#define TP_NATIVE_TO_F16(bits, floats) bits = (tp_u16s)TP_CONVERT(tp_halves, floats)

/* For these chips clang 22 never finishes converting to a float what it knows to be a byte. */
#if defined(__GFX11__) || defined(__GFX12__)
#define TP_NATIVE_WIDEN_8(words, bits)                                                             \
    words = TP_CONVERT(tp_u32s, bits);                                                             \
    TP_EACH_LANE(lane) asm("" : "+v"(words[lane]))
#endif

/* Within one unit in the last place, at a tenth of a division's cost. */
#define tp_reciprocal_f32 __builtin_amdgcn_rcpf
#define tp_fma_f32 __builtin_fmaf
#define tp_fmin_f32 __builtin_fminf
#define tp_fmax_f32 __builtin_fmaxf

#if defined(__gfx950__) && __clang_major__ >= 20
typedef __bf16 tp_bfloats __attribute__((vector_size(2 * TP_WIDTH)));
#define TP_NATIVE_TO_BF16(bits, floats) bits = (tp_u16s)TP_CONVERT(tp_bfloats, floats)
#endif

#if (defined(__gfx950__) || defined(__GFX12__)) && __clang_major__ >= 20 && TP_FLOAT_LANES
#define TP_NATIVE_MAX(out, kept, next) out = __builtin_elementwise_maximum(kept, next)
#endif

#ifdef TILEPOOL_USE_ROCPRIM
#include <rocprim/warp/warp_reduce.hpp>

template <unsigned lanes, typename state, typename merger>
TP_FN state tp_rocprim_reduce(state own, merger merge) {
    typedef rocprim::warp_reduce<state, lanes> reducer;
    __attribute__((shared)) typename reducer::storage_type storage[TP_THREADS / lanes];
    state result;
    reducer().reduce(own, result, storage[tp_thread() / lanes], merge);
    return result;
}

#define TP_NATIVE_LANE_REDUCE(a, own, lanes)                                                       \
    tp_rocprim_reduce<lanes>(own, [a](tp_state x, tp_state y) { return tp_merge(a, x, y); })
#endif
