/* Limits how much of a large result is compared with the reference. */
#ifndef TP_COVERAGE_H
#define TP_COVERAGE_H

#include <stdint.h>

typedef struct tp_coverage {
    int64_t max_taps;          /* a job with more is checked in stretches, from end to end */
    int64_t checked, elements; /* filled in */
} tp_coverage;

#endif
