#include "src/pass/divider.h"

/* Granlund and Montgomery's multiplier. Kernels with larger values are wide, and divide plainly. */
tp_divider tp_divider_of(int64_t value) {
    tp_divider divider = {.value = value};
    if (value < 1 || value > INT32_MAX)
        return divider;
    while ((INT64_C(1) << divider.shift) < value)
        divider.shift++;
    const uint64_t excess = (UINT64_C(1) << divider.shift) - (uint64_t)value;
    divider.multiplier = (tp_u32)((excess << 32) / (uint64_t)value + 1);
    return divider;
}

/* This is Euclid's extended algorithm. */
int64_t tp_modular_inverse(int64_t value, int64_t modulus) {
    if (modulus < 2)
        return 0;
    int64_t rest = modulus, next_rest = value % modulus, factor = 0, next_factor = 1;
    while (next_rest) {
        const int64_t times = rest / next_rest;
        const int64_t later_rest = rest - times * next_rest,
                      later_factor = factor - times * next_factor;
        rest = next_rest;
        factor = next_factor;
        next_rest = later_rest;
        next_factor = later_factor;
    }
    return (factor + modulus) % modulus;
}
