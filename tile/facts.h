/* The facts of an operation are its traits, which its file declares in OP_FACTS. The host includes
 * this file too. */
#pragma once

/* How it merges two states. With neither of these, the file has op_init and op_merge. */
#define TP_SELECTS 1 /* the highest op_lift wins, so there are indices */
#define TP_ADDS 2    /* the sum of every op_lift */

/* Its gradient, of which it has at most one kind. */
#define TP_SLOPE 4       /* op_slope, of a window's state and one of its taps */
#define TP_TAP_SLOPE 8   /* op_tap_slope, of the tap alone */
#define TP_UNIT_SLOPE 16 /* 1 */

#define TP_DIVIDES 32 /* the result, and so the gradient, is over the job's divisor */

/* These are not promised to users' files. */
#define TP_ORDERS_BITS 64 /* it uses only ordered_key.h, so it can run on integer lanes */
#define TP_SQUARES 128    /* integer terms are squares */
#define TP_NORM 256       /* a root of a sum of powers, which may leave the range of the lanes */
#define TP_MAGNITUDE 512  /* an integer result is unsigned, whatever the elements are */
#define TP_MOMENTS 1024   /* its state and merge are those of moments.h, and it takes ddof */

enum { TP_MAX_VALUES = 4, TP_MAX_PARAMETERS = 4, TP_MOMENT_VALUES = 3 };
