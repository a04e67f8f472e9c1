/* Integer arithmetic for shapes and strides. */
#ifndef TP_ARITHMETIC_H
#define TP_ARITHMETIC_H

#include <stdint.h>

/* The factors must not be negative. A product that overflows comes back as INT64_MAX. */
static inline int64_t tp_saturating_product(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* The divisor must be positive. */
static inline int64_t tp_floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t tp_gcd(int64_t a, int64_t b) {
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
