/* The job's operation: a file of `tile/ops/`, or the user's own. docs/operations.md has the form.
 * A generic kernel holds all the built-in ones, and picks among them at each call. */
#pragma once
#include "tile/apart.h"
#include "tile/rank.h"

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

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif
#include TP_OPERATION
#ifdef __GNUC__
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
#define op_finish_at(a, spot, sum) (sum)
#define op_window_slope(a, dy, memo) (dy)
#define op_gradient_at(a, spot, gathered, x) (gathered)
#endif
