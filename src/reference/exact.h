/* Computes the exact value of any one result, by plain loops in extended precision. */
#ifndef TP_EXACT_H
#define TP_EXACT_H

#include "problems/job.h"
#include "src/reference/result.h"

/* Backward asks for the same windows again and again, so their results are cached. */
typedef struct tp_cached_window {
    int64_t number; /* of the output, plus 1 */
    long double value;
    long double mean, deviation; /* of the taps, for var and std; the latter without ddof */
    int64_t real;                /* taps */
    int64_t position[3];         /* of the selected element, or -1s */
} tp_cached_window;

enum { TP_CACHED_WINDOWS = 65521 };

typedef struct tp_reference {
    const tp_job *job;
    tilepool_buffers host;
    tp_cached_window *cache; /* TP_CACHED_WINDOWS of them, zeroed; backward only */
} tp_reference;

/* Returns a result before its ending. `at` is the n, c, d, h, w of an element of y, or in backward
 * of dx. */
tp_exact tp_exact_result(tp_reference *reference, const int64_t at[5]);

/* Returns true if the output's window has fewer real taps than the job's least count. */
bool tp_has_too_few_taps(const tp_reference *reference, const int64_t output[5]);

/* Returns the index of a real tap of an output's window, picked by `choice`, or -1 if it has
 * none. */
int64_t tp_some_index(const tp_reference *reference, const int64_t at[5], uint64_t choice);

/* Returns the index that pooling would give on an input made up from `seed`, so that overlapping
 * windows agree. It reads the mask, and reads x only for the NaN to omit. */
int64_t tp_pooled_index(const tp_reference *reference, const int64_t at[5], uint64_t seed);

#endif
