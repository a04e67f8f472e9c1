/* The host's share of a kernel's integer divisions. */
#ifndef TP_DIVIDER_H
#define TP_DIVIDER_H

#include "tile/args.h"

#include <stdint.h>

/* A number with the multiplier and shift by which a kernel divides by it. */
tp_divider tp_divider_of(int64_t value);

/* The number whose product with `value` is 1 modulo `modulus`. The two share no factor. */
int64_t tp_modular_inverse(int64_t value, int64_t modulus);

#endif
