/* The input and geometry that the adapters' tests share. No two axes or sides have the same
 * numbers, so a swapped argument changes the answer.
 *
 *   axis  extent  window  stride  dilation  before  after  real taps of each window
 *   D     3       2       1       2         0       1      {0,2} {1}
 *   H     6       2       3       2         1       3      {1} {2,4} {5}
 *   W     7       3       2       1         2       0      {0} {0,1,2} {2,3,4} {4,5,6}
 *
 * Channel 0 holds 100 d + 10 h + w and channel 1 its negative, so a maximum names the window's
 * last real tap in one and its first in the other. */
#ifndef TP_TESTS_RAMP_H
#define TP_TESTS_RAMP_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "examples/adapters/run_call.h"
#include <cmocka.h>

#define I32(...) ((const int32_t[]){__VA_ARGS__})

static const float ramp_plane_max[3][4][2] = {{{10, -10}, {12, -10}, {14, -12}, {16, -14}},
                                              {{40, -20}, {42, -20}, {44, -22}, {46, -24}},
                                              {{50, -50}, {52, -50}, {54, -52}, {56, -54}}};

static inline void ramp_fill(float x[3][6][7][2]) {
    for (int d = 0; d < 3; d++)
        for (int h = 0; h < 6; h++)
            for (int w = 0; w < 7; w++) {
                x[d][h][w][0] = (float)(100 * d + 10 * h + w);
                x[d][h][w][1] = -x[d][h][w][0];
            }
}

static inline void assert_refused(tilepool_status status, const tilepool_call *call,
                                  const char *words) {
    assert_int_equal(status, TILEPOOL_INVALID);
    if (!strstr(call->error, words))
        fail_msg("'%s' does not say '%s'", call->error, words);
}

#endif
