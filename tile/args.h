/* The one struct that every kernel takes by value. The host includes this file too. */
#ifndef TP_ARGS_H
#define TP_ARGS_H

typedef signed char tp_i8;
typedef unsigned char tp_u8;
typedef short tp_i16;
typedef unsigned short tp_u16;
typedef int tp_i32;
typedef unsigned tp_u32;
typedef long long tp_i64;
typedef unsigned long long tp_u64;

/* These three have the values of their public namesakes. */
enum { TP_MAX, TP_MIN, TP_ABSMAX, TP_SUM, TP_SUMSQ, TP_AVG, TP_LP };
enum { TP_DIVISOR_VALID, TP_DIVISOR_PADDED, TP_DIVISOR_WINDOW, TP_DIVISOR_NUMBER };
enum {
    TP_NO_TYPE,
    TP_F64,
    TP_F32,
    TP_F16,
    TP_BF16,
    TP_F8E4M3,
    TP_F8E5M2,
    TP_F8E4M3FNUZ,
    TP_F8E5M2FNUZ,
    TP_I8,
    TP_U8,
    TP_I32,
    TP_I64,
    TP_U16,
    TP_U32,
    TP_U64
};

enum { TP_N, TP_C, TP_D, TP_H, TP_W, TP_AXES };

/* A kernel reduces its source into its destination. Between the passes of a plan these hold
 * partial results, and their companions the labels.
 *
 *                 forward    backward
 *   SOURCE        x          dy
 *   SOURCE_AUX               indices, or lp's norms
 *   DEST          y          dx
 *   DEST_AUX      indices    x, which is only read
 *
 * In the later passes of lp, SOURCE_AUX is the first one's SOURCE, for `tile/norm.h` alone. */
enum { TP_SOURCE, TP_SOURCE_AUX, TP_DEST, TP_DEST_AUX, TP_OPERANDS };

/* A label names a tap while a window is reduced: the sum of its tap numbers times label_weight. */
enum {
    TP_NO_INDICES,
    TP_INDEX_IS_LABEL,     /* the `window` mode */
    TP_INDEX_PAST_ORIGIN,  /* the label plus the index of the window's first tap */
    TP_INDEX_FROM_NUMBERS, /* indices do not rise with the taps, so the label is taken apart */
};

/* Constants in a specialised kernel, arguments of a generic one. */
typedef struct tp_choices {
    tp_i32 op;
    tp_i32 source_type, dest_type; /* TP_NO_TYPE for dest_type: only what backward needs */
    tp_i32 rounding_type;          /* a compute type narrower than the lanes */
    tp_i32 indexing, index_type;
    tp_i32 skips_nan;
    tp_i32 divisor;
    tp_i32 power;    /* p if it is 1 or 2 */
    tp_i32 integral; /* the input is integers */
    tp_i32 adaptive, dilated;
    tp_i32 first_pass, last_pass;
    tp_i32 long_sum;   /* too many terms for a plain loop */
    tp_i32 contiguous; /* a bit for each operand whose lanes are neighbours in memory */
} tp_choices;

/* For n below 2^31, n / value is (high half of n * multiplier, plus n) >> shift. */
typedef struct tp_divider {
    tp_i64 value;
    tp_u32 multiplier, shift;
} tp_divider;

typedef struct tp_axis {
    tp_divider input, output, stride, dilation;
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

enum { TP_MOST_ARRAY_BYTES = 128 << 10 }; /* that a CPU's kernel may keep on its stack */
enum { TP_MOST_OWN_WORDS = 16 };

/* A kernel has views of only the operands that it uses, and then its pipeline's own arguments. The
 * host has room for the most of both, and packs them the same way. */
#ifdef TP_VIEWS
#define tp_view_of(a, operand) (&(a)->view[TP_SLOTS >> 4 * (operand)&15])
#else
#define TP_VIEWS TP_OPERANDS
#define TP_OWN_ARGUMENTS tp_i64 own[TP_MOST_OWN_WORDS];
#endif

typedef struct tp_args {
    tp_i64 first_block; /* of this launch, when a grid takes several */
    tp_i64 units;       /* pieces of work in the whole grid */
    tp_i64 batch, channels;
    tp_divider unit_count[TP_AXES];
    tp_i64 lookahead;       /* elements from an access to one that is worth prefetching */
    tp_i64 streaming_batch; /* the least batch whose results bypass the cache */
    tp_axis pass[3];        /* what this launch reduces */
    tp_axis whole[3];       /* what the job reduces */
    tp_i64 index_stride[TP_AXES];
    tp_divider label_weight[3];
    double divisor_number, p;
    tp_choices choices;
    /* Where the last of several backward passes finds lp's norms, in elements from its SOURCE. */
    tp_i64 norm_origin, norm_stride[TP_AXES];
    tp_view view[TP_VIEWS];
    TP_OWN_ARGUMENTS
} tp_args;

#endif
