/* One result as the reference computes it. */
#ifndef TP_REFERENCE_RESULT_H
#define TP_REFERENCE_RESULT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tp_exact {
    long double value;
    long double scale; /* what rounding errors are a share of: the sum of the terms' magnitudes */
    int64_t index;     /* of the selected tap, or -1 */
    bool unspecified;  /* a gradient with a slope that is not finite */
    bool filled;       /* the window has too few taps, so no ending changes the value */
} tp_exact;

#endif
