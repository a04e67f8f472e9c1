/* The promise of src/plan/tiering.h, for one case. */
#ifndef TP_TEST_SAME_BITS_H
#define TP_TEST_SAME_BITS_H

#include "tests/support/case.h"

/* Plans an open case by the rule, once with an empty cache and once with its specialised kernels in
 * the cache, and compares the bits that the two plans store. It prints a failure's line. `switches`
 * counts the cases in which the two had different kernels. */
bool tp_case_has_same_bits(tp_case *test, uint64_t seed, int *switches);

#endif
