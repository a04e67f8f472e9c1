/* Loads and stores elements and indices, with conversions that no kernel shares. */
#ifndef TP_REFERENCE_ELEMENT_H
#define TP_REFERENCE_ELEMENT_H

#include <tilepool/tilepool.h>

/* Returns the value that storing `value` and loading it again would give. */
long double tp_element_round_exactly(tilepool_type type, long double value);

/* These reach element `offset` from `base`, which need not be aligned. */
long double tp_element_load_exactly(tilepool_type type, const void *base, int64_t offset);
void tp_element_store(tilepool_type type, void *base, int64_t offset, long double value);

/* These are for callers that can do without the last digits of a large i64. */
static inline double tp_element_round(tilepool_type type, double value) {
    return (double)tp_element_round_exactly(type, value);
}

static inline double tp_element_load(tilepool_type type, const void *base, int64_t offset) {
    return (double)tp_element_load_exactly(type, base, offset);
}

/* In every index type, a value with all bits set stands for -1. */
int64_t tp_index_load(tilepool_type type, const void *base, int64_t offset);
void tp_index_store(tilepool_type type, void *base, int64_t offset, int64_t index);

#endif
