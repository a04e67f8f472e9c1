/* What `patch` and `cross` share: which passes they take, and how an axis is tiled. A tiling
 * follows from the layer and holds at every size. */
#ifndef TP_TILING_H
#define TP_TILING_H

#include "src/pass/launch.h"

/* Of H or W. tile/gpu/tile_axis.h has the words. */
typedef struct tp_tiling {
    int32_t outputs, inputs, taps;
    int32_t interleave;
    int32_t halo_before, halo_after, overhang, remainder;
    int32_t overlaps_tail; /* the last tile ends with the axis */
    int32_t by_blocks;     /* windows share suffixes and prefixes */
    /* Backward: */
    int32_t windows_before;    /* how far the first tile's inputs begin before the real ones */
    int32_t phase;             /* the first output's distance from the first window's start */
    int32_t starts_in_padding; /* tiles begin with the padding, whose size is an argument */
} tp_tiling;

/* The longest line of inputs or outputs. It is unrolled, and stays in registers. */
enum { TP_LONGEST_TILE = 64 };

static inline bool tp_has_indices(const tp_pass *pass) {
    return pass->choices.indexing != TP_NO_INDICES;
}

/* Whether a kernel must loop over a window's depths, or over the rows of an irregular one. */
bool tp_window_has_slices(const tp_pass *pass);

/* Whether, at some size, a window lies wholly in the padding. */
bool tp_windows_may_be_empty(const tp_pass *pass);

/* A tile holds any element in an f32. This is the pass with such lanes, if they serve. */
tp_pass tp_with_float_lanes(const tp_pass *pass);

/* Why tiles cannot serve a pass, or NULL. */
const char *tp_tiling_refusal(const tp_pass *given);

/* What a tiling may do. */
enum {
    TP_MAY_INTERLEAVE = 1, /* have its places a dilation apart */
    TP_MAY_OVERLAP = 2     /* count on the axis being no shorter than a tile */
};

/* Tiles a sliding window's axis, `outputs` outputs at a time. False if that cannot be done. */
bool tp_make_tiling(const tp_pass *pass, int axis, int64_t outputs, int allowed, tp_tiling *tiling);

/* The same for an irregular window of up to `inputs` inputs. */
tp_tiling tp_irregular_tiling(int64_t inputs);

/* The outputs of one stride, of which a tile has a whole number. */
static inline int64_t tp_outputs_per_stride(const tp_pass *pass, int axis) {
    return pass->backward ? tp_geometry_on(pass, axis)->stride : 1;
}

int64_t tp_count_tiles(const tp_pass *pass, int axis, const tp_tiling *tiling);

/* The operands before this one. The rest are read an element at a time. */
enum { TP_VECTOR_OPERANDS = TP_OUTPUT_INDICES + 1 };

/* How a thread's pixels lie in memory. */
typedef struct tp_pixels {
    int64_t group;          /* neighbouring channels in each */
    bool contiguous_rows;   /* in every operand the next pixel follows at once */
    int64_t start_multiple; /* each tile of a row begins at a multiple of this many steps */
} tp_pixels;

tp_pixels tp_pixels_of(const tp_pass *pass, int64_t group, int64_t start_multiple);

/* Whether each row of x and of y is a whole number of `start_multiple` steps. */
bool tp_rows_divide(const tp_pass *pass, int64_t start_multiple);

static inline int64_t tp_pixel_bytes(const tp_pass *pass, int operand, int64_t group) {
    return (tp_is_shared(pass, operand, TP_C) ? 1 : group) * pass->operand[operand].size;
}

/* What divides the address of each tile's first pixel, up to the widest access. */
int64_t tp_tile_alignment(const tp_pass *pass, int operand, const tp_pixels *pixels);

/* Defines the constants of tile/gpu/. */
void tp_lay_out_tiles(const tp_pass *pass, const tp_pixels *pixels, const tp_tiling *down,
                      const tp_tiling *across, tp_launch *launch);

/* Estimates of a lane's vector instructions, read off gfx942's assembly. They only rank shapes. */
double tp_term_cost(const tp_pass *pass);
double tp_slide_cost(const tp_pass *pass, int axis, const tp_tiling *tiling);
double tp_result_cost(const tp_pass *pass);

#endif
