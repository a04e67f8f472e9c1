/* The code below is not written for your warning flags. */
#pragma GCC system_header

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "LAUNCHER_NAME needs precise arithmetic: compile this file without -ffast-math and its parts"
#endif

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These keep the host code private to one file. In C++ a nameless namespace does that. */
#ifdef __cplusplus
#define TILEPOOL_PRIVATE
#define TILEPOOL_EXTERN extern
#else
#define TILEPOOL_PRIVATE static
#define TILEPOOL_EXTERN static
#endif
