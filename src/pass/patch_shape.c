/* A model of `patch`, by which its host side compares shapes of tile without compiling them. It
 * estimates a thread's registers, its vector instructions and the cache lines that it requests. */
#include "src/pass/patch_shape.h"

#include <math.h>

/* All of these were counted in gfx942's assembly, or by the kernel report. */
enum {
    /* A row of this many 64-bit indices fills TP_MAX_RANGE_WORDS. */
    MAX_ROW_ELEMENTS = 64,
    /* This bounds the unrolled code, and so the time to compile it. */
    MAX_TERMS = 256,
    /* Four waves on a SIMD leave each thread 128 registers, some of which hold addresses. */
    MAX_LIVE_VALUES = 96,
    /* These are the instructions that place a tile, and each of its slices. */
    TILE_COST = 60,
    SLICE_COST = 15,
    /* A 3D window of up to 3x3x3 has all its depths in registers at once. */
    MAX_MERGED_DEPTHS = 3,
    MAX_MERGED_AREA = 9,
    /* A thread should cover about this many bytes of x or dx. Fewer leave too few loads in flight,
     * and with more, a tensor of 20 MB no longer has enough waves to fill gfx942. */
    MIN_BYTES = 64,
    MAX_BYTES = 112
};

/* These are the kernel report's targets: instructions for each byte, and requests for each line. */
static const double FORWARD_INSTRUCTIONS = 6.5, OTHER_INSTRUCTIONS = 9.7, LINE_REQUESTS = 3;

/* This is a guess, which makes wide accesses win where neither target is near. */
static const double ACCESS_WEIGHT = 0.4;

/* These are guesses too. A usual irregular window is this share of the longest that its kernel
 * takes, and that share of it is new after the window before it. */
static const double IRREGULAR_WINDOW = 0.8, IRREGULAR_ADVANCE = 0.85;

/* Merging depths first only saves work if windows overlap in depth. The kernel also needs every
 * window to have a real depth. */
int64_t tp_patch_depths(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_D);
    const bool overlaps = !pass->backward && tp_is_regular(pass) && g->length > g->stride;
    const bool is_small = pass->axis[1].length * pass->axis[2].length <= MAX_MERGED_AREA &&
                          g->length <= MAX_MERGED_DEPTHS && tp_values(pass) == 1;
    return overlaps && is_small && !tp_windows_may_be_empty(pass) ? g->length : 1;
}

/* ---- Registers ---- */

static int64_t words_in_row(const tp_pass *pass, const tp_patch_shape *shape) {
    const int64_t inputs = shape->across.inputs;
    int64_t words = 0;
    for (int i = TP_INPUT; i < TP_OUTPUT; i++) {
        const int64_t pixel = tp_pixel_bytes(pass, i, shape->pixels.group);
        /* Elements that are loaded singly take a register each. */
        const bool singly = tp_needs_alignment(pass) && shape->pixels.start_multiple == 1;
        words += shape->pixels.contiguous_rows && !singly ? (inputs * pixel + 3) / 4
                                                          : inputs * ((pixel + 3) / 4);
    }
    return words;
}

/* Estimates the most values that a thread holds at once. The registers of its loads come free as
 * those of its outputs fill, so it seldom needs both in full. */
static int64_t live_values(const tp_pass *pass, const tp_patch_shape *shape) {
    const int64_t group = shape->pixels.group, values = tp_values(pass);
    const int64_t loaded =
        shape->planes * shape->depths * shape->down.inputs * words_in_row(pass, shape);
    const int64_t states = shape->planes * shape->down.outputs * shape->across.outputs * group *
                           (values + tp_pass_tracks_argmax(pass));
    /* Planes share each window's divisor and its reciprocal, which therefore stay in registers. */
    const bool keeps_divisors = pass->backward && shape->planes > 1 &&
                                tp_pass_has(pass, TP_DIVIDES) && pass->max_padding[2].before > 0;
    const int64_t row = shape->across.inputs * (group * (values + tp_pass_scatters(pass)) +
                                                (keeps_divisors ? 2 * shape->down.inputs : 0));
    const bool is_sliced = tp_window_has_slices(pass) && shape->depths == 1;
    /* A gradient from one row of inputs is stored as it is made. */
    if (pass->backward && !is_sliced && shape->down.inputs == 1)
        return row + loaded + group * shape->across.outputs * shape->planes;
    /* Merging depths frees registers faster than outputs fill them. But contiguous rows need spare
     * ones for the elements that the ends of a tensor load singly. */
    if (shape->depths > 1)
        return loaded + (shape->pixels.contiguous_rows ? loaded / 3 + (group > 1 ? row : 0) : 0);
    /* In a loop over slices the outputs stay, beside the rows' addresses and the reduced rows. */
    if (is_sliced)
        return row + loaded + states +
               (shape->down.inputs > 1 ? states / 2 + shape->planes * shape->down.inputs : 0);
    /* The compiler converts the next row's elements early, which matters for a wide group. */
    const int64_t widened = group > 4 && shape->down.inputs > 2 ? row / 2 : 0;
    return row + widened + tp_max(states, loaded) + tp_min(states, loaded) / 2;
}

bool tp_patch_fits(const tp_pass *pass, const tp_patch_shape *shape) {
    const int64_t row = shape->pixels.group * tp_max(shape->across.inputs, shape->across.outputs);
    const int64_t rows =
        shape->planes * shape->depths * tp_max(shape->down.inputs, shape->down.outputs);
    return row <= MAX_ROW_ELEMENTS && rows * row <= MAX_TERMS &&
           live_values(pass, shape) <= MAX_LIVE_VALUES;
}

/* ---- Instructions and cache lines ---- */

/* All of these are for one thread. */
typedef struct cost {
    double instructions, accesses, lines, bytes;
} cost;

/* Estimates the accesses that tile/gpu/access.h makes for a range of this many bytes. */
static double accesses(const tp_pass *pass, const tp_patch_shape *shape, int operand,
                       int64_t bytes) {
    if (tp_needs_alignment(pass))
        return (double)tp_ceil_div(bytes, tp_tile_alignment(pass, operand, &shape->pixels));
    const int64_t chunks = bytes / TP_CHUNK_BYTES, rest = bytes % TP_CHUNK_BYTES;
    if (operand < TP_OUTPUT && shape->pixels.contiguous_rows)
        return (double)(chunks + (rest > 0));
    return (double)(chunks + (rest >= 4) + (rest >> 1 & 1) + (rest & 1));
}

/* Returns the stores for a row of a partial last tile, on average over the widths of an image. */
static double remainder_accesses(const tp_pass *pass, const tp_patch_shape *shape, int operand) {
    const int64_t own = tp_pixel_bytes(pass, operand, shape->pixels.group);
    const double most = shape->across.remainder;
    const double together =
        accesses(pass, shape, operand, (shape->across.outputs - shape->across.remainder) * own);
    return most / (most + 1) * (together + (most - 1) / 2 * accesses(pass, shape, operand, own));
}

/* Returns the cache lines that `bytes` touch on average, if they begin at a multiple of
 * `alignment`. */
static double lines_of(double bytes, int64_t alignment) {
    return (bytes + (double)(TP_LINE_BYTES - tp_min(alignment & -alignment, TP_LINE_BYTES))) /
           TP_LINE_BYTES;
}

/* Returns the distance from one tile to the next, in the elements of an operand. */
static double advance(const tp_pass *pass, int operand, int axis, const tp_tiling *tiling) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const double ratio = !tp_is_regular(pass)
                             ? fmax(tiling->inputs * IRREGULAR_WINDOW * IRREGULAR_ADVANCE, 1)
                             : (double)g->stride;
    if (operand >= TP_OUTPUT)
        return tiling->outputs;
    return pass->backward ? tiling->outputs / ratio : tiling->outputs * ratio;
}

/* A wave's lanes cover a pixel's channels, then the tiles of a row, and then rows of tiles. Each
 * instruction requests all the cache lines that those touch. */
static cost memory_cost(const tp_pass *pass, const tp_patch_shape *shape, int operand,
                        double tiles) {
    const tp_pixels *pixels = &shape->pixels;
    const bool loads = operand < TP_OUTPUT, by_channels = pass->contiguous_axis == TP_C;
    const int64_t own = tp_pixel_bytes(pass, operand, pixels->group);
    const int64_t pixel =
        tp_pixel_bytes(pass, operand, by_channels ? tp_output_extent(pass, TP_C) : 1);
    const double lanes =
        by_channels ? (double)tp_output_extent(pass, TP_C) / (double)pixels->group : 1;
    const double columns = advance(pass, operand, TP_W, &shape->across);
    const double rows = advance(pass, operand, TP_H, &shape->down);
    const int64_t pixels_in_row = loads ? shape->across.inputs : shape->across.outputs;

    const double per_row = pixels->contiguous_rows
                               ? accesses(pass, shape, operand, pixels_in_row * own)
                               : (double)pixels_in_row * accesses(pass, shape, operand, own);
    const double count =
        per_row * (double)shape->planes * (loads ? shape->down.inputs : shape->down.outputs);
    const double row_bytes = tiles * columns * (double)pixel;
    double lines = fmin(lines_of((double)(pixels->contiguous_rows ? TP_CHUNK_BYTES : pixel), pixel),
                        lines_of(row_bytes, pixel) / tiles);
    lines = fmin(lines, fmax(rows, 1) * row_bytes / TP_LINE_BYTES / tiles);
    /* A contiguous row needs one clamped address, and otherwise each access needs its own. */
    cost all = {count * (pixels->contiguous_rows ? 1 + 2 / per_row : 2), count,
                count * lines / lanes, (double)shape->planes * rows * columns * (double)own};
    if (!loads && pixels->contiguous_rows) {
        const double more = count / per_row * remainder_accesses(pass, shape, operand);
        all.instructions += more;
        all.lines += more * fmin(rows * row_bytes / TP_LINE_BYTES, 1) / tiles;
    }
    return all;
}

static double arithmetic_cost(const tp_pass *pass, const tp_patch_shape *shape) {
    const tp_tiling *down = &shape->down, *across = &shape->across;
    const double row_cost = tp_slide_cost(pass, TP_W, across);
    const double column_cost = tp_slide_cost(pass, TP_H, down);
    /* Scattering is not separable, so the costs multiply. Both count those of an addend. */
    const double merges = tp_pass_scatters(pass)
                              ? row_cost * column_cost / TP_ARGMAX_MERGE_COST
                              : row_cost * down->inputs + column_cost * across->outputs;
    const double padded =
        fmin(across->pad_before + across->overhang, across->inputs) * down->inputs +
        (tp_pass_selects(pass) && !tp_has_indices(pass) ? 0 : down->inputs * across->outputs / 2.0);
    const double terms = down->inputs * across->inputs, depths = (double)shape->depths;
    if (depths == 1)
        return tp_term_cost(pass) * terms + padded + merges;
    /* Tap indices in no order take twice the work. The result is for one of the depths. */
    const bool has_indices = tp_has_indices(pass);
    return tp_term_cost(pass) * terms + padded +
           (terms * (depths - 1) * (has_indices ? TP_ARGMAX_MERGE_COST : 1) +
            merges * (has_indices ? 2 : 1)) /
               depths;
}

/* Returns the factor by which a partial last tile adds to the work, on average. Most sides are
 * even, so a tile whose side is a power of two wastes less. */
static double tail_overhead(const tp_pass *pass, int axis, const tp_tiling *tiling, int64_t side) {
    const int64_t strides =
        tiling->outputs / tp_outputs_per_stride(pass, axis) * tiling->interleave;
    return 1 + (double)(strides - 1) / (strides == tp_floor_pow2(strides) ? 3 : 2) / (double)side;
}

double tp_patch_score(const tp_pass *pass, const tp_patch_shape *shape, int64_t side) {
    const double channels = (double)(shape->pixels.group * shape->planes);
    const double outputs = channels * shape->down.outputs * shape->across.outputs;
    const double tiles =
        ceil((double)(side * tp_outputs_per_stride(pass, TP_W)) / (double)shape->across.outputs);
    /* An irregular window is taken to be square, and a row of it is a slice. */
    const double slices = !tp_is_regular(pass) ? fmax(shape->across.inputs * IRREGULAR_WINDOW, 1)
                                               : (double)tp_max_inputs_on(pass, TP_D);
    const double new_slices = !tp_is_regular(pass) ? slices * IRREGULAR_ADVANCE : 1;
    cost all = {.instructions = TILE_COST + outputs * tp_result_cost(pass) +
                                slices * channels * arithmetic_cost(pass, shape)};
    if (slices > 1 && shape->depths == 1)
        all.instructions += slices * (SLICE_COST + outputs * (tp_pass_selects(pass) ? 3 : 1));
    double large_bytes = 0; /* of x or dx, in one slice */
    for (int i = 0; i < TP_VECTOR_OPERANDS; i++) {
        if (!pass->operand[i].size)
            continue;
        const cost one = memory_cost(pass, shape, i, tiles);
        all.instructions += one.instructions * (i < TP_OUTPUT ? slices : 1);
        all.accesses += one.accesses * (i < TP_OUTPUT ? slices : 1);
        all.lines += one.lines * (i < TP_OUTPUT ? slices : 1);
        all.bytes += one.bytes * (i < TP_OUTPUT ? new_slices : 1);
        large_bytes = i == (pass->backward ? TP_OUTPUT : TP_INPUT) ? one.bytes : large_bytes;
    }

    const bool is_plain = !pass->backward && !tp_has_indices(pass);
    const double work = all.instructions / all.bytes *
                        tail_overhead(pass, TP_H, &shape->down, side) *
                        tail_overhead(pass, TP_W, &shape->across, side) /
                        (is_plain ? FORWARD_INSTRUCTIONS : OTHER_INSTRUCTIONS);
    const double requests = all.lines * TP_LINE_BYTES / all.bytes / LINE_REQUESTS;
    /* Each is a share of its target, and cubing them lets the worse of the two decide. */
    return (work * work * work + requests * requests * requests +
            ACCESS_WEIGHT * all.accesses / all.bytes) *
           fmax(fmax(large_bytes / MAX_BYTES, MIN_BYTES / large_bytes), 1);
}
