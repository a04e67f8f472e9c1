/* The host's side of the GPU tile layer, which `patch` and `cross` share. It says which passes a
 * tile can serve, and works out the constants of tile/gpu/. A tiling follows from the layer alone,
 * so it holds for an image of any size. */
#ifndef TP_TILING_H
#define TP_TILING_H

#include "src/pass/launch.h"

/* How H or W is tiled. tile/gpu/tile_axis.h and halo.h explain each field with a picture. */
typedef struct tp_tiling {
    int32_t outputs, inputs, taps;
    int32_t interleave;
    int32_t pad_before, pad_after, overhang, remainder;
    int32_t overlaps_tail; /* The last tile ends where the axis ends. */
    int32_t prefix_suffix; /* Windows share their prefixes and suffixes. */
    /* The rest are for backward. */
    int32_t windows_before;    /* The first tile's inputs begin this far before window 0. */
    int32_t phase;             /* A tile's first window begins this far before it. */
    int32_t starts_in_padding; /* Tiles begin with the padding, whose size is an argument. */
} tp_tiling;

/* A tile has at most this many inputs or outputs on an axis, since they must fit in registers. */
enum { TP_LONGEST_TILE = 64 };

static inline bool tp_has_indices(const tp_pass *pass) {
    return pass->choices.indexing != TP_NO_INDICES;
}

/* Returns whether a kernel must loop over a window's depths, or over the rows of an irregular one.
 */
bool tp_window_has_slices(const tp_pass *pass);

/* Returns whether, at some size, a window lies wholly in the padding. */
bool tp_windows_may_be_empty(const tp_pass *pass);

/* A tile holds every element in an f32. This returns the pass with such lanes, if they serve. */
tp_pass tp_with_float_lanes(const tp_pass *pass);

/* Returns why tiles cannot serve a pass, or NULL. */
const char *tp_tiling_refusal(const tp_pass *given);

/* The caller says which of these a tiling may do. */
enum {
    TP_MAY_INTERLEAVE = 1, /* A tile's outputs may lie a dilation apart. */
    TP_MAY_OVERLAP = 2     /* The axis is no shorter than a tile, so the last may overlap. */
};

/* Tiles a sliding window's axis, `outputs` outputs at a time. Returns false if that cannot be done.
 */
bool tp_make_tiling(const tp_pass *pass, int axis, int64_t outputs, int allowed, tp_tiling *tiling);

/* Returns the tiling for an irregular window of up to `inputs` inputs. */
tp_tiling tp_irregular_tiling(int64_t inputs);

/* A tile covers whole strides. Each has one element of y, or several of dx. */
static inline int64_t tp_outputs_per_stride(const tp_pass *pass, int axis) {
    return pass->backward ? tp_geometry_on(pass, axis)->stride : 1;
}

int64_t tp_count_tiles(const tp_pass *pass, int axis, const tp_tiling *tiling);

/* The operands before this one are moved in vectors, and the rest an element at a time. */
enum { TP_VECTOR_OPERANDS = TP_OUTPUT_INDICES + 1 };

/* How a thread's pixels lie in memory. */
typedef struct tp_pixels {
    int64_t group;          /* Each pixel has this many neighbouring channels. */
    bool contiguous_rows;   /* In every operand, the next pixel follows at once. */
    int64_t start_multiple; /* Each tile of a row begins at a multiple of this many strides. */
} tp_pixels;

tp_pixels tp_pixels_of(const tp_pass *pass, int64_t group, int64_t start_multiple);

/* Returns whether each row of x and of y is a multiple of `start_multiple` strides long. */
bool tp_rows_divide(const tp_pass *pass, int64_t start_multiple);

static inline int64_t tp_pixel_bytes(const tp_pass *pass, int operand, int64_t group) {
    return (tp_is_shared(pass, operand, TP_C) ? 1 : group) * pass->operand[operand].size;
}

/* Returns the alignment of each tile's first pixel in bytes, up to that of the widest access. */
int64_t tp_tile_alignment(const tp_pass *pass, int operand, const tp_pixels *pixels);

/* Defines the constants of tile/gpu/. */
void tp_lay_out_tiles(const tp_pass *pass, const tp_pixels *pixels, const tp_tiling *down,
                      const tp_tiling *across, tp_launch *launch);

/* These estimate a lane's vector instructions: for one input, for the windows along one axis, and
 * for one output. They were read off gfx942's assembly, and serve only to compare shapes. */
enum { TP_ARGMAX_MERGE_COST = 3 };
double tp_term_cost(const tp_pass *pass);
double tp_slide_cost(const tp_pass *pass, int axis, const tp_tiling *tiling);
double tp_result_cost(const tp_pass *pass);

#endif
