#ifndef __HIP__
#error "LAUNCHER_NAME is for AMD GPUs: compile it as HIP, with hipcc or clang -x hip"
#endif
#include <hip/hip_runtime_api.h>

/* The width of a wave on the chip that is being compiled for, or 0 on the host. */
#undef TILEPOOL_LAUNCHER_WAVE
#if !defined(__HIP_DEVICE_COMPILE__)
#define TILEPOOL_LAUNCHER_WAVE 0
#elif defined(__SPIRV__)
#error "LAUNCHER_NAME must know the width of a wave: give --offload-arch chips, not amdgcnspirv"
#elif !defined(__OPTIMIZE__)
#error                                                                                             \
    "LAUNCHER_NAME is unusable without optimisation: add -O2, or -Xarch_device -O3 to a debug build"
#elif defined(__AMDGCN_WAVEFRONT_SIZE)
#define TILEPOOL_LAUNCHER_WAVE __AMDGCN_WAVEFRONT_SIZE
#elif __has_builtin(__builtin_amdgcn_ballot_w32)
#define TILEPOOL_LAUNCHER_WAVE 32
#else
#define TILEPOOL_LAUNCHER_WAVE 64
#endif

/* The host picks kernels by the width that the runtime reports, which is 32 from gfx10 on. */
#if TILEPOOL_LAUNCHER_WAVE
static_assert(TILEPOOL_LAUNCHER_WAVE == (__amdgcn_processor__[3] == '1' ? 32 : 64),
              "LAUNCHER_NAME needs each chip's usual width of wave: leave out -mwavefrontsize64");
#endif

#pragma STDC FP_CONTRACT OFF

/* No macro tells of clang's other unsafe flags, and on a GPU no pragma undoes them. So this asks
 * the optimiser, which can decide one of these comparisons only if it may reorder a sum, drop the
 * sign of a zero, multiply by a reciprocal, rule out NaN or infinity, or flush a subnormal number.
 */
__attribute__((device, error("LAUNCHER_NAME needs precise arithmetic: compile this file without "
                             "-ffast-math, -funsafe-math-optimizations, their parts and "
                             "-fgpu-flush-denormals-to-zero"))) void
LAUNCHER_NAME_needs_precise_arithmetic();

static __attribute__((global)) void LAUNCHER_NAME_check_flags(float x) {
#define TILEPOOL_BITS(value) __builtin_bit_cast(int, value)
    float subnormal = 1e-40f;
    if (__builtin_constant_p(TILEPOOL_BITS((x + 4) + 8) == TILEPOOL_BITS(x + 12)) ||
        __builtin_constant_p(TILEPOOL_BITS(x + 0) == TILEPOOL_BITS(x)) ||
        __builtin_constant_p(TILEPOOL_BITS(x / 3) == TILEPOOL_BITS(x * (1 / 3.0f))) ||
        __builtin_constant_p(x != x) || __builtin_constant_p(x == __builtin_inff()) ||
        TILEPOOL_BITS(subnormal + subnormal) == 0)
        LAUNCHER_NAME_needs_precise_arithmetic();
#undef TILEPOOL_BITS
}
