/* The stated limits of a job. Past them it is TILEPOOL_UNSUPPORTED. */
#ifndef TP_JOB_LIMITS_H
#define TP_JOB_LIMITS_H

#include "problems/arithmetic.h"

/* Of a tensor's elements and span, and of a window's reach, stride, dilation and padding. Sums of
 * a few such numbers, and their sizes in bytes, stay far from overflow. */
#define TP_MOST_ELEMENTS (INT64_C(1) << 48)

/* Of a window's taps, and of any product that locates a window. */
#define TP_MOST_PRODUCT (INT64_C(1) << 62)

/* An output with more elements than the first may be at most the second times its input. */
#define TP_SMALL_OUTPUT (INT64_C(1) << 26)
#define TP_MOST_GROWTH INT64_C(1024)

/* Of a block shape. Kernels unroll a thread's share, so these bound the time to compile. */
enum { TP_MOST_THREADS = 1024, TP_MOST_THREAD_OUTPUTS = 256, TP_MOST_THREAD_ELEMENTS = 1024 };

#endif
