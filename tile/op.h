/* The job's operation: a file of `tile/ops/`, or the user's own. docs/operations.md has the form.
 * A generic kernel holds all the built-in ones, and picks among them at each call. */
#pragma once
#include "tile/border.h"
#include "tile/least_count.h"
#include "tile/ordered_key.h"
#include "tile/out_of_line.h"

/* The host reads these statements too, and sets TP_FACTS and TP_OP_VALUES from them. */
#define OP_FACTS(...) struct op_facts
#define OP_PARAMETERS(...)                                                                         \
    typedef struct {                                                                               \
        double __VA_ARGS__;                                                                        \
    } op_parameters
#define OP_STATE(...)                                                                              \
    typedef struct {                                                                               \
        tp_pack __VA_ARGS__;                                                                       \
    } op_state
#define tp_parameter(a, name) ((tp_real)((const op_parameters *)(a)->parameter)->name)

#if !TP_OP_VALUES
typedef tp_pack op_state;
#endif

/* The generator puts these into the user's text. The first spreads a scalar over a pack, and the
 * second keeps gcc from taking a comparison for one. */
#define TP_AS_PACK(value) ((value)-tp_splat(0))
#if defined(__clang__) || defined(__cplusplus)
#define TP_AS_MASK(comparison) (comparison)
#else
#define TP_AS_MASK(comparison)                                                                     \
    (_Generic(comparison, int : 1, default : tp_splat_int(-1)) & (comparison))
#endif

/* Compilers only warn of these mistakes, though they give wrong numbers: a missing return, an
 * unknown function, a value that was never set, scalars in place of packs, and a mask in place of
 * a pack. */
#ifdef __CUDACC_RTC__
#pragma nv_diag_error 117, 549, 940
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic error "-Wreturn-type"
#pragma GCC diagnostic error "-Wuninitialized"
#pragma GCC diagnostic error "-Wmissing-braces"
#ifndef __cplusplus
#pragma GCC diagnostic error "-Wimplicit"
#endif
#ifdef __clang__
#pragma GCC diagnostic error "-Wvector-conversion"
#else
/* gcc also suspects this of sound code that sets a pack lane by lane. */
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#endif
#if TP_FACTS & TP_MOMENTS
#include "tile/moments.h"
#endif
#include TP_OPERATION
#ifdef __CUDACC_RTC__
#pragma nv_diag_default 117, 549, 940
#else
#pragma GCC diagnostic pop
#endif

/* Stand-ins for what the facts say is never called. */
#if TP_FACTS & (TP_SELECTS | TP_ADDS)
#define op_init(a) tp_splat(0)
#define op_merge(a, x, y) (x)
#endif
#if !(TP_FACTS & TP_TAP_SLOPE)
#define op_tap_slope(a, dy, x) (dy)
#endif
#if !(TP_FACTS & TP_NORM)
#define op_tells_zeros(a) 0
#define op_finish_at(a, coord, sum) (sum)
#define op_window_slope(a, dy, saved) (dy)
#define op_gradient_at(a, coord, gathered, x) (gathered)
#endif
