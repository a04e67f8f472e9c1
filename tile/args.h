/* The one struct that every kernel takes by value. The host includes this file too, so it holds
 * all that the two must agree on. */
#ifndef TP_ARGS_H
#define TP_ARGS_H

#include "tile/facts.h"
#include "tile/types.h"

/* These have the values of their public namesakes. */
enum { TP_DIVISOR_VALID, TP_DIVISOR_PADDED, TP_DIVISOR_WINDOW, TP_DIVISOR_NUMBER };
enum {
    TP_NO_BORDER,
    TP_BORDER_REFLECT,
    TP_BORDER_MIRROR,
    TP_BORDER_NEAREST,
    TP_BORDER_WRAP,
    TP_BORDER_CONSTANT
};

enum { TP_N, TP_C, TP_D, TP_H, TP_W, TP_AXES };

/* The roles of operands. A kernel reduces its input into its output. The others are side operands,
 * each with the shape of one of those two. Between the passes of a plan, the values are states
 * and the indices are their argmaxes. */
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
    TP_STARTS,         /* these three are lists of bounds, which are not read in packs either */
    TP_ENDS,
    TP_BOXES,
    TP_OPERANDS
};

/* Up to this divisor a GPU divides by way of its reciprocal. divisor.h says why it stops there. */
enum { TP_MAX_SMALL_DIVISOR = 1 << 16 };

/* The kinds of window map. */
enum { TP_SLIDING, TP_ADAPTIVE, TP_RANGES, TP_ROIS };

enum { TP_NO_ENDING, TP_SCALES, TP_BLENDS };

/* Which taps go towards a least count: those that the window map has, those in x or its padding, or
 * those that the states count. */
#define TP_NO_LEAST_COUNT 0
#define TP_COUNT_BY_MAP 1
#define TP_COUNT_WITH_BORDER 2
#define TP_COUNT_IN_STATE 3

/* A tap index names a tap within its window: it is the sum, over the axes, of the tap's number
 * times `tap_stride`. A state's argmax is the tap index of the tap that it has selected. These are
 * the ways in which an argmax becomes the index that the caller sees. */
enum {
    TP_NO_INDICES,
    TP_INDEX_IS_ARGMAX,    /* it is stored as it is, in the `window` mode */
    TP_INDEX_PAST_ORIGIN,  /* it is added to the index of the window's first tap */
    TP_INDEX_FROM_NUMBERS, /* indices do not rise with the taps, so the tap index is taken apart */
};

/* Any other power of a norm. A rough one is in f64 lanes only for their range, and needs no more
 * digits than f32 has. */
enum { TP_ROUGH_POWER = -1, TP_ANY_POWER };

/* A generic kernel takes all the choices as arguments, or only those that choices.h calls usual, or
 * only those that describe the geometry. */
#define TP_ALL_CHOICES 1
#define TP_USUAL_CHOICES 2
#define TP_GEOMETRY_CHOICES 3

/* What a job asks of a kernel beyond its sizes. These are constants in a specialised kernel, and
 * arguments of a generic one. */
typedef struct tp_choices {
    tp_i32 op, facts;
    tp_i32 input_type, output_type; /* with no output type, only saved tensors are stored */
    tp_i32 rounding_type;           /* a compute type narrower than the lanes */
    tp_i32 indexing;
    tp_i32 skips_nan, masked;
    tp_i32 counts;       /* states count their real taps, to divide by or to tell an empty window */
    tp_i32 empty_is_nan; /* a window with no real tap gives NaN */
    tp_i32 divisor;
    tp_i32 ending;
    tp_i32 replaces;      /* unpooling where windows overlap: a later term replaces the sum */
    tp_i32 power;         /* of a norm: 1, 2, 3, 4, or one of the two above */
    tp_i32 large_divisor; /* on a GPU, it may be past TP_MAX_SMALL_DIVISOR */
    tp_i32 window_kind, dilated;
    tp_i32 border, least_count;
    tp_i32 first_pass, last_pass;
    tp_i32 long_sum; /* there are so many terms that their sum needs compensation */
    /* For each operand: four bits for its element's size, and a bit each for whether its lanes are
     * neighbours in memory, or all the same element. */
    tp_i32 sizes, contiguous, shared;
} tp_choices;

/* For n below 2^31, n / value is (the high half of n * multiplier, plus n) >> shift. */
typedef struct tp_divider {
    tp_i64 value;
    tp_u32 multiplier, shift;
} tp_divider;

/* The sizes of one spatial axis, which window_map.h reads. */
typedef struct tp_axis {
    tp_divider x_extent, y_extent, stride, dilation;
    tp_i64 length, before, after;
    /* For the gradient of a dilated window: gcd(stride, dilation), dilation / gcd, and the inverse
     * of stride / gcd modulo that. */
    tp_divider common, period;
    tp_i64 inverse;
} tp_axis;

/* A strided tensor. */
typedef struct tp_view {
    void *base;
    tp_i64 stride[TP_AXES];
    tp_u32 step[TP_AXES]; /* the strides in bytes, which a compiler cannot factor out again */
    tp_i64 dense_sample;  /* elements in a sample if the tensor has no gaps, else 0 */
} tp_view;

/* A GPU's lane moves at most a chunk in one access, and its memory moves whole cache lines. */
enum { TP_CHUNK_BYTES = 16, TP_LINE_BYTES = 64 };

/* AMD's DPP moves values within a row of this many lanes, but only in fixed patterns. */
enum { TP_ROW_OF_LANES = 16 };

enum { TP_MAX_ARRAY_BYTES = 128 << 10 }; /* that a CPU's kernel may keep on its stack */
enum { TP_MAX_OWN_WORDS = 64 };
enum { TP_VALUE_ALIGNMENT = 64 }; /* in elements, of each value of the states in a workspace */

/* A kernel gets views of only the operands that it uses, and then the arguments that its pipeline
 * declares. The host's copy of the struct is large enough for any kernel, and is filled in the
 * same order. */
#ifdef TP_VIEWS
#define tp_view_of(a, operand) (&(a)->view[TP_SLOTS >> 4 * (operand)&15])
#else
#define TP_VIEWS TP_OPERANDS
#define TP_OWN_ARGUMENTS tp_i64 own[TP_MAX_OWN_WORDS];
#endif

typedef struct tp_args {
    tp_i64 first_block; /* of this launch, when a grid takes several */
    tp_i64 items;       /* work items in the whole grid */
    tp_i64 batch, channels;
    /* Of this run: its ranges or boxes, and the positions that ranges may read. */
    tp_i64 count, length;
    tp_i64 bound_bytes; /* of each start and end */
    tp_divider item_count[TP_AXES];
    tp_i64 lookahead;       /* elements from an access to one that is worth prefetching */
    tp_i64 streaming_batch; /* the least batch whose results bypass the cache */
    tp_axis pass[3];        /* what this launch reduces */
    tp_i64 index_stride[TP_AXES];
    tp_divider tap_stride[3];
    double divisor_number, parameter[TP_MAX_PARAMETERS];
    double scale, shift, low, high, blend;
    tp_choices choices;
    tp_i64 min_count;
    double fill, border_constant;
    tp_i64 border_copies;       /* the taps that the passes before this one have reduced */
    tp_divider merged_channels; /* that each pixel has along W */
    tp_view view[TP_VIEWS];
    TP_OWN_ARGUMENTS
} tp_args;

#endif
