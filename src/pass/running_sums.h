/* Which passes `scan` sums along H and W at once, by adding and subtracting. */
#pragma once

#include "src/pass/pass.h"

enum {
    TP_MAX_BUFFERED_HALO = 2048, /* set by the stack: the elements of a row beyond its tile */
    TP_MAX_DIRECT_SUM = 5        /* timed: the taps along W that cost less than a prefix sum */
};

bool tp_suits_running_sums(const tp_pass *pass);

/* Whether the results are plain means in the input's own type. Those need only 32-bit lanes. */
bool tp_has_whole_means(const tp_pass *pass);

/* The channels that are interleaved in a row. */
static inline int64_t tp_pixel_channels(const tp_pass *pass) {
    return pass->contiguous_axis == TP_C ? tp_output_extent(pass, TP_C) : 1;
}

/* A bound on the magnitude of a window's sum, with its padding counted as taps. */
static inline double tp_largest_sum(const tp_pass *pass) {
    const int bits = 8 * pass->operand[TP_INPUT].size;
    return (double)pass->axis[1].length * (double)pass->axis[2].length * (double)(1 << bits);
}
