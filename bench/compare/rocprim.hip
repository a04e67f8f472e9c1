// rocPRIM's segmented_reduce behind a C function, which ranges.py compiles and calls.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdint>
#include <iostream> // which rocPRIM 5 uses but does not include
#include <rocprim/rocprim.hpp>

struct from_bf16 {
    __host__ __device__ float operator()(uint16_t bits) const {
        const uint32_t word = uint32_t{bits} << 16;
        float value;
        __builtin_memcpy(&value, &word, sizeof value);
        return value;
    }
};

template <typename Input>
static hipError_t reduce(void *workspace, size_t &bytes, Input x, float *y, unsigned count,
                         const int *offsets, bool is_max, hipStream_t stream) {
    if (is_max)
        return rocprim::segmented_reduce(workspace, bytes, x, y, count, offsets, offsets + 1,
                                         rocprim::maximum<float>(), -INFINITY, stream);
    return rocprim::segmented_reduce(workspace, bytes, x, y, count, offsets, offsets + 1,
                                     rocprim::plus<float>(), 0.0f, stream);
}

// With no workspace, this only sets `bytes` to the size that it needs.
extern "C" int rocprim_segmented_reduce(void *workspace, size_t *bytes, const void *x, float *y,
                                        int count, const int *offsets, int is_bf16, int is_max,
                                        hipStream_t stream) {
    if (!is_bf16)
        return reduce(workspace, *bytes, static_cast<const float *>(x), y, count, offsets, is_max,
                      stream);
    const auto floats =
        rocprim::make_transform_iterator(static_cast<const uint16_t *>(x), from_bf16());
    return reduce(workspace, *bytes, floats, y, count, offsets, is_max, stream);
}
