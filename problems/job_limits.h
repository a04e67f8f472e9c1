/* The documented limits of a job. A job past one of them is TILEPOOL_UNSUPPORTED. */
#ifndef TP_JOB_LIMITS_H
#define TP_JOB_LIMITS_H

#include "problems/arithmetic.h"

/* This limits a tensor's elements and its length in memory, and a window's reach, stride, dilation
 * and padding. Sums of a few such numbers, and their sizes in bytes, stay far from overflow. */
#define TP_MAX_ELEMENTS (INT64_C(1) << 48)

/* This limits a window's taps, and any product that locates a window. */
#define TP_MAX_PRODUCT (INT64_C(1) << 62)

/* An output of more than TP_SMALL_OUTPUT elements may be at most TP_MAX_GROWTH times its input. */
#define TP_SMALL_OUTPUT (INT64_C(1) << 26)
#define TP_MAX_GROWTH INT64_C(1024)

/* RoI align takes this many samples along each side of a bin, at most. */
enum { TP_MAX_SAMPLING_RATIO = 1024 };

/* These limit a block shape. Kernels unroll a thread's share, so they bound the time to compile. */
enum { TP_MAX_THREADS = 1024, TP_MAX_THREAD_OUTPUTS = 256, TP_MAX_THREAD_ELEMENTS = 1024 };

#endif
