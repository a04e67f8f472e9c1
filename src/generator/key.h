/* Everything that is a constant in a kernel. Equal keys have equal bytes, so a field that a kernel
 * does not read stays zero. */
#ifndef TP_KEY_H
#define TP_KEY_H

#include "tile/args.h"

#include <stdint.h>

typedef enum tp_pipeline {
    TP_PIPELINE_TILE,
    TP_PIPELINE_SPAN,
    TP_PIPELINE_STRIP,
    TP_PIPELINE_ROWS,
    TP_PIPELINE_SCAN,
    TP_PIPELINE_STAGE, /* in a key, the pipeline that it runs and `shared_bytes` */
    TP_PIPELINE_ROUTE,
    TP_PIPELINE_BINS,
    TP_PIPELINE_SPREAD,
    TP_PIPELINE_PATCH,
    TP_PIPELINE_CROSS,
    TP_PIPELINES
} tp_pipeline;

/* How H or W is cut into pieces. tile/view.h has the words. */
typedef struct tp_cut {
    int32_t dests, sources;
    int32_t advance; /* sources from one piece to the next */
    int32_t origin;  /* how far the first piece's sources begin before the real ones */
    int32_t spacing;
    int32_t phase; /* backward: the first destination's distance from the first window's start */
    int32_t lead, trail, lacking;
    int32_t alone;        /* the piece is the whole axis */
    int32_t visits;       /* the most sources that a destination may meet */
    int32_t by_blocks;    /* windows share suffixes and prefixes */
    int32_t splits_edges; /* cross: pieces without padding take a path of their own */
} tp_cut;

typedef struct tp_key {
    int32_t pipeline;
    int32_t threads;      /* in a block */
    int32_t synchronises; /* uses barriers or shuffles */
    int32_t backward;
    int32_t generic; /* the choices are arguments */
    tp_choices choices;

    int32_t lane_bytes, float_lanes;
    int32_t ranked_type; /* the elements whose bits integer lanes select among, if they do */
    int32_t width;       /* lanes in a pack */
    int32_t lane_axis;
    int32_t lanes_in_window;  /* in `tile` and `span`, the lanes' axis is one that is reduced */
    int32_t tails;            /* some pack may be partly outside its tensor */
    int32_t steps_back;       /* on a GPU, the last pack overlaps the one before it instead */
    int32_t wide;             /* coordinates and offsets need 64 bits */
    int32_t unsigned_offsets; /* no access lies before its base, and offsets count bytes */
    int32_t prefetches;

    int32_t rank;
    int32_t fastest_axis;
    int32_t uncut_axes; /* a bit for each axis that is known to have one unit */
    int32_t one_window; /* backward: the window is global */
    int32_t padded;     /* some tap may be outside the input */
    int32_t length[3], stride[3], dilation[3]; /* zeros when they are arguments */

    int32_t columns, phase;                                 /* strip and rows */
    int32_t group;                                          /* packs or channels */
    int32_t scan_axis, run;                                 /* scan */
    int32_t waves[2], lanes[2], thread_tile[2], repeats[2]; /* tile, in packs */
    int32_t shared_bytes, runs_axis;                        /* stage */
    int32_t unit_each;    /* stage: a tile has no more units than threads */
    int32_t staged_sizes; /* stage: four bits for each operand's element size */

    int32_t flat;          /* tile: a window is one run of taps, which is walked in rounds */
    int32_t rounds_before; /* there may be some before the last */
    int32_t sure;          /* visits of the last round that are whole in every thread */

    tp_cut cut[2];                   /* patch and cross, for H and W */
    int32_t joined;                  /* a pixel's group is followed by the next pixel's */
    int32_t disjoint;                /* no two windows share an element */
    int32_t layers[2];               /* patch, for D and H */
    int32_t planes, pieces[2], held; /* cross */
} tp_key;

const char *tp_pipeline_name(tp_pipeline pipeline);

#endif
