/* The one struct that every kernel takes by value. The host includes this file too. */
#ifndef TP_ARGS_H
#define TP_ARGS_H

#include "tile/facts.h"
#include "tile/types.h"

/* With the values of their public namesakes. */
enum { TP_DIVISOR_VALID, TP_DIVISOR_PADDED, TP_DIVISOR_WINDOW, TP_DIVISOR_NUMBER };

enum { TP_N, TP_C, TP_D, TP_H, TP_W, TP_AXES };

/* The roles of operands. A kernel reduces its input into its output, and each of the others
 * has the shape of one of those two. Between the passes of a plan, they are states and tap indices.
 */
enum {
    TP_INPUT,          /* x, or dy */
    TP_INPUT_INDICES,  /* backward: the indices */
    TP_INPUT_MASK,     /* forward */
    TP_SAVED,          /* backward: what a forward pass has kept of each window */
    TP_OUTPUT,         /* y, or dx */
    TP_OUTPUT_INDICES, /* forward: the indices */
    TP_OUTPUT_MASK,    /* backward */
    TP_X,              /* backward */
    TP_ORIGINAL,       /* in a later pass, the first one's input, which is never read in packs */
    TP_OPERANDS
};

/* Up to here, a GPU divides by way of its reciprocal. `divisor.h` says why no further. */
enum { TP_MOST_SMALL_DIVISOR = 1 << 16 };

/* The kinds of window map. */
enum { TP_SLIDING, TP_ADAPTIVE };

enum { TP_NO_ENDING, TP_SCALES, TP_BLENDS };

/* A tap index names a tap while a window is reduced: the sum of its tap numbers times tap_stride.
 */
enum {
    TP_NO_INDICES,
    TP_INDEX_IS_ARGMAX,    /* the `window` mode */
    TP_INDEX_PAST_ORIGIN,  /* the tap index plus the index of the window's first tap */
    TP_INDEX_FROM_NUMBERS, /* indices do not rise with the taps, so the tap index is taken apart */
};

/* Which choices a generic kernel takes as arguments. The rare ones are in choices.h. */
#define TP_ALL_CHOICES 1
#define TP_USUAL_CHOICES 2

/* Constants in a specialised kernel, arguments of a generic one. */
typedef struct tp_choices {
    tp_i32 op, facts;
    tp_i32 input_type, output_type; /* of the job. No output_type: only what backward needs */
    tp_i32 rounding_type;           /* a compute type narrower than the lanes */
    tp_i32 indexing;
    tp_i32 skips_nan, masked;
    tp_i32 counts; /* of the taps that were not dropped: to divide by, or to tell an empty window */
    tp_i32 empty_is_nan; /* the result of a window with no real tap */
    tp_i32 divisor;
    tp_i32 ending;
    tp_i32 replaces;      /* unpooling where windows overlap */
    tp_i32 power;         /* of a norm, if it is 1, 2, 3 or 4 */
    tp_i32 large_divisor; /* on a GPU, it may be past TP_MOST_SMALL_DIVISOR */
    tp_i32 window_kind, dilated;
    tp_i32 first_pass, last_pass;
    tp_i32 long_sum; /* too many terms for a plain loop */
    /* For each operand: four bits for its element's size, and a bit each for whether its lanes are
     * neighbours in memory, or all the same element. */
    tp_i32 sizes, contiguous, shared;
} tp_choices;

/* For n below 2^31, n / value is (high half of n * multiplier, plus n) >> shift. */
typedef struct tp_divider {
    tp_i64 value;
    tp_u32 multiplier, shift;
} tp_divider;

typedef struct tp_axis {
    tp_divider x_extent, y_extent, stride, dilation;
    tp_i64 length, before, after;
    /* Dilated backward: gcd(stride, dilation), dilation / gcd, and 1 / (stride / gcd) mod that. */
    tp_divider common, period;
    tp_i64 inverse;
} tp_axis;

typedef struct tp_view {
    void *base;
    tp_i64 stride[TP_AXES];
    tp_u32 step[TP_AXES]; /* the strides in bytes, which a compiler cannot factor out again */
    tp_i64 dense_sample;  /* elements in a sample if the tensor has no gaps, else 0 */
} tp_view;

/* The widest access of a GPU's lane is a chunk, and memory moves lines. */
enum { TP_CHUNK_BYTES = 16, TP_LINE_BYTES = 64 };

/* AMD exchanges values between any two rows of this many lanes, but within a row only in patterns.
 */
enum { TP_ROW_OF_LANES = 16 };

enum { TP_MOST_ARRAY_BYTES = 128 << 10 }; /* that a CPU's kernel may keep on its stack */
enum { TP_MOST_OWN_WORDS = 64 };
enum { TP_VALUE_ALIGNMENT = 64 }; /* in elements, of each value of the states in a workspace */

/* A kernel has views of only the operands that it uses, and then its own arguments: its pipeline's,
 * and the job's windows if those are not its own. The host has room for the most of both, and packs
 * them the same way. */
#ifdef TP_VIEWS
#define tp_view_of(a, operand) (&(a)->view[TP_SLOTS >> 4 * (operand)&15])
#else
#define TP_VIEWS TP_OPERANDS
#define TP_OWN_ARGUMENTS tp_i64 own[TP_MOST_OWN_WORDS];
#endif

typedef struct tp_args {
    tp_i64 first_block; /* of this launch, when a grid takes several */
    tp_i64 items;       /* pieces of work in the whole grid */
    tp_i64 batch, channels;
    tp_divider item_count[TP_AXES];
    tp_i64 lookahead;       /* elements from an access to one that is worth prefetching */
    tp_i64 streaming_batch; /* the least batch whose results bypass the cache */
    tp_axis pass[3];        /* what this launch reduces */
    tp_i64 index_stride[TP_AXES];
    tp_divider tap_stride[3];
    double divisor_number, parameter[TP_MOST_PARAMETERS];
    double scale, shift, low, high, blend;
    tp_choices choices;
    tp_view view[TP_VIEWS];
    TP_OWN_ARGUMENTS
} tp_args;

#endif
