/* NVIDIA GPUs under NVRTC. */
#pragma once

#include "tile/args.h"

#define TP_FN __device__ __forceinline__
#define TP_KERNEL(name, args)                                                                      \
    extern "C" __global__ __launch_bounds__(TP_THREADS) void name(const tp_args args)
#define TP_SHARED(type, name)                                                                      \
    __shared__ type name##_storage;                                                                \
    type *name = &name##_storage
#define TP_UNROLL _Pragma("unroll")
#define TP_ROLLED _Pragma("unroll 1")

/* Choices are constants under a plain `if`, which leaves code unreachable and tests pointless. */
#pragma nv_diag_suppress 111, 128, 186

TP_FN tp_i64 tp_block(void) {
    return blockIdx.x;
}

TP_FN int tp_thread(void) {
    return (int)threadIdx.x;
}

TP_FN void tp_barrier(void) {
    __syncthreads();
}

/* As on AMD, a shuffle within a row of lanes needs only that row to take part. */
TP_FN tp_u32 tp_shuffle_xor(tp_u32 value, int distance) {
    const tp_u32 own_row = 0xffffu << (tp_thread() & TP_ROW_OF_LANES);
    return __shfl_xor_sync(distance < TP_ROW_OF_LANES ? own_row : 0xffffffffu, value, distance);
}

#define tp_trace(address, bytes, is_store) ((void)0)
#define tp_mark(name) ((void)0)
#define tp_keep_order() ((void)0)
#define tp_materialize(value) ((void)(value))
#define tp_hide(value) ((void)(value))

#define tp_wave_agrees(condition) __all_sync(0xffffffffu, condition)

/* These chips have no scalar registers, so a lane keeps only its own bit. */
typedef bool tp_lanes;
#define tp_lanes_with_nan(value) ((value) != (value))
#define tp_own_bit(lanes) (lanes)

/* These drop a NaN. */
#define tp_larger_number fmaxf
#define tp_largest_number(x, y, z) fmaxf(fmaxf(x, y), z)

#define tp_pow_f32 powf
#define tp_pow_f64 pow
#define tp_exp_f64 exp
#define tp_log_f32 logf
#define tp_log_f64 log
#define tp_sqrt_f32 sqrtf
#define tp_sqrt_f64 sqrt

#define TP_NATIVE_FROM_F16(floats, bits)                                                           \
    TP_EACH_LANE(lane) asm("cvt.f32.f16 %0, %1;" : "=f"(floats[lane]) : "h"(bits[lane]))
#define TP_NATIVE_TO_F16(bits, floats)                                                             \
    TP_EACH_LANE(lane) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits[lane]) : "f"(floats[lane]))

#define tp_reciprocal_f32(value) __fdividef(1, value)
#define tp_fma_f32 fmaf
#define tp_fmin_f32 fminf
#define tp_fmax_f32 fmaxf

#if __CUDA_ARCH__ >= 800
#define TP_NATIVE_TO_BF16(bits, floats)                                                            \
    TP_EACH_LANE(lane) asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits[lane]) : "f"(floats[lane]))

#if TP_FLOAT_LANES && TP_LANE_BYTES == 4
#define TP_NATIVE_MAX(out, kept, next)                                                             \
    TP_EACH_LANE(lane)                                                                             \
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(out[lane]) : "f"(kept[lane]), "f"(next[lane]))
#elif TP_LANE_BYTES == 2 && tp_form_of(TP_ORDERED_TYPE) == TP_IEEE
/* These chips compare 16-bit floats two at a time, so their bits serve as ordered keys. */
#define TP_BITS_ARE_ORDERED 1
#define TP_NATIVE_MAX(out, kept, next) out = tp_by_words(kept, next, tp_max_of_halves)

TP_FN tp_u32 tp_max_of_halves(tp_u32 x, tp_u32 y) {
    if (TP_ORDERED_TYPE == TP_F16)
        asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(x) : "r"(y));
    else
        asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(x) : "r"(y));
    return x;
}
#endif
#endif
