/* NVIDIA GPUs under NVRTC. */

#define TP_FN __device__ __forceinline__
#define TP_KERNEL(name, args)                                                                      \
    extern "C" __global__ __launch_bounds__(TP_THREADS) void name(const tp_args args)
#define TP_SHARED(type, name)                                                                      \
    __shared__ type name##_storage;                                                                \
    type *name = &name##_storage
#define TP_UNROLL _Pragma("unroll")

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

TP_FN tp_u32 tp_shuffle_xor(tp_u32 value, int distance) {
    return __shfl_xor_sync(0xffffffffu, value, distance);
}

#define tp_trace(address, bytes, is_store) ((void)0)

#define tp_pow_f32 powf
#define tp_pow_f64 pow
#define tp_sqrt_f32 sqrtf
#define tp_sqrt_f64 sqrt

#define TP_NATIVE_FROM_F16(floats, bits)                                                           \
    TP_EACH_LANE(lane) asm("cvt.f32.f16 %0, %1;" : "=f"(floats[lane]) : "h"(bits[lane]))
#define TP_NATIVE_TO_F16(bits, floats)                                                             \
    TP_EACH_LANE(lane) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits[lane]) : "f"(floats[lane]))
