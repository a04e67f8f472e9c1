/* What the benchmarks in C share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <tilepool/tilepool.h>
#include <time.h>

static inline void check(tilepool_status status) {
    if (status != TILEPOOL_OK) {
        fprintf(stderr, "%s\n", tilepool_error());
        exit(1);
    }
}

static inline double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static inline int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. */
static inline double median(double *values, int count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}
