#if defined(__cplusplus) && !defined(__clang__)
#error "LAUNCHER_NAME is C, which g++ does not take: call it from a .c file, or use clang++"
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

/* These stand in for the flags that the library compiles its kernels with. */
#ifdef __clang__
#ifndef __OPTIMIZE__
#warning "LAUNCHER_NAME is very slow without optimisation: compile this file with -O2"
#endif
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Wpass-failed"
#pragma float_control(precise, on, push)
#pragma clang fp contract(off) reassociate(off)
#else
#pragma GCC push_options
#pragma GCC optimize("O2", "no-fast-math", "fp-contract=off", "no-math-errno")
#endif
