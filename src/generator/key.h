/* A kernel's key holds everything that is a constant in it. Equal keys have equal bytes, so a field
 * that a kernel does not read stays zero. */
#ifndef TP_KEY_H
#define TP_KEY_H

#include "tile/args.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* TP_<name>, or with a letter TP_<name>_<letter>. */
typedef struct tp_constant {
    char name[24];
    int32_t letter, value;
} tp_constant;

enum { TP_MAX_CONSTANTS = 40 };

/* Wide members come first, so that no padding lies among the bytes that are compared. */
typedef struct tp_key {
    /* Of an own operation. They are borrowed from the call that plans, and are not compared. */
    const char *op_file, *op_text;
    uint64_t op_digest; /* of the text of the user's own operation */
    uint64_t slots;     /* four bits for each operand: which view is its */

    char pipeline[16], folder[16];
    tp_constant constant[TP_MAX_CONSTANTS]; /* its own */
    int32_t constants;
    char declarations[256]; /* of its own members of tp_args */

    int32_t threads;      /* in a block */
    int32_t min_waves;    /* that a SIMD must have registers for, if more than 1 */
    int32_t synchronises; /* uses barriers or shuffles */
    int32_t joins_lanes;  /* reduces across a wave */
    int32_t backward;
    int32_t generic; /* which choices are arguments (tile/args.h), or 0 if none is */
    tp_choices choices;
    int32_t op_values; /* in OP_STATE */
    int32_t views;     /* in its arguments */

    int32_t lane_bytes, float_lanes;
    int32_t ordered_type; /* the elements whose bits integer lanes select among, if they do */
    int32_t width;        /* lanes in a pack */
    int32_t lane_axis;
    int32_t lanes_in_window;  /* the lanes' axis is one that is reduced, and they share windows */
    int32_t tails;            /* some pack may be partly outside its tensor */
    int32_t overlaps_tail;    /* the last pack overlaps the one before it instead */
    int32_t wide;             /* coordinates and offsets need 64 bits */
    int32_t unsigned_offsets; /* no access lies before its base, and offsets count bytes */
    int32_t prefetches;

    int32_t spatial_axes;
    int32_t fastest_axis;
    int32_t untiled_axes; /* a bit for each axis that is known to have one work item */
    int32_t one_window;   /* backward: the window is global */
    int32_t padded;       /* some tap may be outside the input */
    int32_t length[3], stride[3], dilation[3]; /* zeros when they are arguments; these stay last */
} tp_key;

static inline bool tp_has_one_operation(const tp_key *key) {
    return !key->generic || key->generic == TP_GEOMETRY_CHOICES;
}

/* The bytes of a key that tell kernels apart. */
#define TP_KEY_BYTES(key) ((const char *)&(key)->op_digest)
#define TP_KEY_SIZE (offsetof(tp_key, dilation) + sizeof(int32_t[3]) - offsetof(tp_key, op_digest))

static inline bool tp_keys_are_equal(const tp_key *x, const tp_key *y) {
    return memcmp(TP_KEY_BYTES(x), TP_KEY_BYTES(y), TP_KEY_SIZE) == 0;
}

#endif
