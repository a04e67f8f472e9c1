/* The host's side of `patch`: when it is picked, and the search for the shape of its tile.
 *
 * The image's size is an argument of the kernel, but the best tile depends on it. So sizes fall
 * into a few classes. A shape is chosen for a typical image of its class, never for the one at
 * hand, and one kernel then serves the whole class. */
#include "problems/error.h"
#include "src/pass/packs.h"
#include "src/pass/patch_shape.h"

#include <math.h>

/* All of these were counted by the kernel report. */
enum {
    /* These bound a tile's neighbouring channels, its planes, and the rows that are tried. */
    MAX_CHANNELS = 16,
    MAX_PLANES = 8,
    MAX_ROWS = 8,
    /* If more windows than this read each input, `cross` does less work. */
    MAX_OVERLAP = 25,
    /* A window that is this narrow on one axis leaves `cross` little to share, however long. */
    MAX_NARROW_WINDOW = 3,
    /* `tile` does less work on an irregular window that is wider than this. */
    MAX_IRREGULAR_COLUMNS = 12,
    /* Irregular windows have classes by their width, which begin with these and then double. */
    MIN_IRREGULAR_COLUMNS = 3,
    MIN_IRREGULAR_GRADIENT_COLUMNS = 2
};

/* A side is counted in strides, which is to say in elements of y. */
typedef struct size_class {
    int64_t min_side;       /* A last tile that is no wider can overlap the one before it. */
    int64_t usual_side;     /* The shape is chosen for an image of this side. */
    int64_t start_multiple; /* Rows divide by this, so tiles can begin at a multiple of it. */
} size_class;

static const size_class LONG_ROWS = {24, 56, 1}, SHORT_ROWS = {7, 12, 1}, TINY_ROWS = {0, 4, 1};
/* Where accesses must be aligned, a channels-first row is classed by what divides its length. */
static const size_class ROWS_OF_FOURS = {4, 56, 4}, ROWS_OF_TWOS = {2, 28, 2},
                        ANY_ROWS = {0, 27, 1};

static int64_t strides_across(const tp_pass *pass) {
    return tp_ceil_div(tp_output_extent(pass, TP_W), tp_outputs_per_stride(pass, TP_W));
}

/* A layer may have four kernels. If its window may be the whole image, one of them goes to that
 * case, so its long rows get no class of their own. */
static size_class class_of(const tp_pass *pass) {
    if (!tp_is_regular(pass))
        return (size_class){1, tp_geometry_on(pass, TP_W)->y_extent, 1};
    if (pass->large_tensor)
        return ANY_ROWS;
    if (tp_needs_alignment(pass) && pass->contiguous_axis == TP_W) {
        const int64_t stride_bytes = tp_pack_bytes(pass, tp_geometry_on(pass, TP_W)->stride);
        const bool two_strides_fill_access = 2 * stride_bytes % TP_CHUNK_BYTES == 0;
        if (!two_strides_fill_access && !pass->may_be_global && tp_rows_divide(pass, 4))
            return ROWS_OF_FOURS;
        return tp_rows_divide(pass, 2) ? ROWS_OF_TWOS : ANY_ROWS;
    }
    const int64_t side = strides_across(pass);
    if (side >= LONG_ROWS.min_side && !pass->may_be_global)
        return LONG_ROWS;
    return side >= SHORT_ROWS.min_side ? SHORT_ROWS : TINY_ROWS;
}

/* Returns the widest window that the kernel of an irregular pass is compiled for. */
static int64_t irregular_columns(const tp_pass *pass) {
    const int64_t most = tp_max_inputs_on(pass, TP_W);
    int64_t columns = pass->backward ? MIN_IRREGULAR_GRADIENT_COLUMNS : MIN_IRREGULAR_COLUMNS;
    while (columns < most)
        columns *= 2;
    return columns;
}

static bool tile_down(const tp_pass *pass, int64_t rows, tp_tiling *down) {
    if (tp_is_regular(pass))
        return tp_make_tiling(pass, TP_H, rows, TP_MAY_INTERLEAVE, down);
    *down = tp_irregular_tiling(1);
    return rows == 1;
}

/* Tiles of contiguous rows are never interleaved, since that would break up their vector loads. */
static bool tile_across(const tp_pass *pass, const size_class *sizes, int64_t columns,
                        tp_patch_shape *shape) {
    if (!tp_is_regular(pass)) {
        shape->across = tp_irregular_tiling(tp_min(irregular_columns(pass), TP_LONGEST_TILE));
        return columns == 1 && tp_max_inputs_on(pass, TP_W) <= TP_LONGEST_TILE;
    }
    const int64_t strides = tp_max(columns / tp_outputs_per_stride(pass, TP_W), 1);
    const bool is_wide_enough =
        strides == 1 || (sizes->min_side && strides <= strides_across(pass));
    shape->pixels.start_multiple = tp_gcd(sizes->start_multiple, strides);
    return tp_make_tiling(pass, TP_W, columns,
                          (shape->pixels.contiguous_rows ? 0 : TP_MAY_INTERLEAVE) |
                              (is_wide_enough ? TP_MAY_OVERLAP : 0),
                          &shape->across);
}

static bool channels_are_neighbours(const tp_pass *pass) {
    for (int i = 0; i < TP_VECTOR_OPERANDS; i++)
        if (pass->operand[i].size && !tp_is_contiguous(&pass->operand[i], TP_C) &&
            !tp_is_shared(pass, i, TP_C))
            return false;
    return pass->contiguous_axis == TP_C;
}

/* The knob `group` counts neighbouring channels, or else planes. */
static bool group_channels(const tp_pass *pass, int64_t channels, tp_patch_shape *shape) {
    const bool are_neighbours = channels_are_neighbours(pass);
    shape->pixels = tp_pixels_of(pass, are_neighbours ? channels : 1, 1);
    shape->planes = are_neighbours ? 1 : channels;
    shape->depths = tp_patch_depths(pass);
    return tp_output_extent(pass, TP_C) % channels == 0 &&
           channels <= (are_neighbours ? MAX_CHANNELS : MAX_PLANES);
}

static bool shape_of(const tp_pass *pass, int64_t channels, int64_t columns, int64_t rows,
                     tp_patch_shape *shape) {
    const size_class sizes = class_of(pass);
    return group_channels(pass, channels, shape) && tile_down(pass, rows, &shape->down) &&
           tile_across(pass, &sizes, columns, shape) && tp_patch_fits(pass, shape);
}

/* The search tries these values for a knob: the given one, or else the usual ones. */
typedef struct candidates {
    int count;
    int64_t value[8];
} candidates;

static candidates candidates_for(int64_t given, int64_t multiple, int64_t most) {
    static const int64_t usual[] = {1, 2, 3, 4, 6, 8, 12, 16};
    candidates found = {given != 0, {given}};
    for (size_t i = 0; !given && i < sizeof usual / sizeof *usual; i++)
        if (usual[i] <= most)
            found.value[found.count++] = usual[i] * multiple;
    return found;
}

/* Fills in the best shape that the knobs allow, if there is one. */
static bool search(const tp_pass *pass, tp_choice *choice) {
    const size_class sizes = class_of(pass);
    int64_t *knob = choice->knob;
    const int64_t max_strides = sizes.min_side ? sizes.min_side : sizes.usual_side / 2;
    const candidates groups = candidates_for(knob[TP_KNOB_GROUP], 1, MAX_CHANNELS);
    const candidates columns =
        candidates_for(knob[TP_KNOB_COLUMNS], tp_outputs_per_stride(pass, TP_W), max_strides);
    const candidates rows =
        candidates_for(knob[TP_KNOB_BAND], tp_outputs_per_stride(pass, TP_H),
                       pass->spatial_axes > 1 ? tp_min(sizes.usual_side, MAX_ROWS) : 1);
    tp_tiling down[sizeof rows.value / sizeof *rows.value];
    int bands = 0;
    for (int i = 0; i < rows.count; i++)
        bands += tile_down(pass, rows.value[i], &down[bands]);

    double least = INFINITY;
    tp_patch_shape shape;
    for (int g = 0; g < groups.count; g++) {
        /* With powers of two, layers that differ only in their channels mostly share kernels. */
        const int64_t group = groups.value[g];
        const bool is_usual =
            group == tp_floor_pow2(group) || group == tp_output_extent(pass, TP_C);
        if ((groups.count > 1 && !is_usual) || !group_channels(pass, group, &shape))
            continue;
        for (int c = 0; c < columns.count; c++) {
            if (!tile_across(pass, &sizes, columns.value[c], &shape))
                continue;
            for (int b = 0; b < bands; b++) {
                shape.down = down[b];
                if (!tp_patch_fits(pass, &shape))
                    break;
                const double score = tp_patch_score(pass, &shape, sizes.usual_side);
                if (score >= least)
                    continue;
                least = score;
                knob[TP_KNOB_GROUP] = group;
                knob[TP_KNOB_COLUMNS] = shape.across.outputs;
                knob[TP_KNOB_BAND] = shape.down.outputs;
            }
        }
    }
    return least < INFINITY;
}

/* Slices are added without compensation, so too many of them would lose accuracy. */
static const char *refusal(const tp_pass *pass) {
    const int64_t slices =
        tp_max_inputs_on(pass, TP_D) * (tp_is_regular(pass) ? 1 : tp_max_inputs_on(pass, TP_H));
    return slices > TP_MAX_PLAIN_TERMS ? "needs a window of fewer depths and adaptive rows"
                                       : tp_tiling_refusal(pass);
}

static bool is_best(const tp_pass *given) {
    const tp_pass pass = tp_with_float_lanes(given);
    const tp_geometry *down = tp_geometry_on(&pass, TP_H), *across = tp_geometry_on(&pass, TP_W);
    tp_patch_shape least;
    if (tp_pass_is_global(&pass) || !shape_of(&pass, 1, tp_outputs_per_stride(&pass, TP_W),
                                              tp_outputs_per_stride(&pass, TP_H), &least))
        return false;
    if (!tp_is_regular(&pass))
        return !pass.backward && across->length <= MAX_IRREGULAR_COLUMNS;
    if (down->length * across->length <= MAX_OVERLAP * down->stride * across->stride)
        return true;
    /* For a longer sum on a single axis, `scan` does half the work and also takes one launch. */
    return tp_min(down->length, across->length) <= MAX_NARROW_WINDOW &&
           (pass.spatial_axes > 1 || tp_pass_has(&pass, TP_SELECTS));
}

/* If the given knobs do not fit this size, the search runs again without them, because one tuned
 * choice must serve all sizes of a layer. */
static void choose(const tp_pass *pass, tp_choice *choice) {
    if (search(pass, choice))
        return;
    choice->knob[TP_KNOB_GROUP] = choice->knob[TP_KNOB_COLUMNS] = choice->knob[TP_KNOB_BAND] = 0;
    search(pass, choice);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    const int64_t *knob = choice->knob;
    tp_patch_shape shape;
    if (!knob[TP_KNOB_GROUP] ||
        !shape_of(pass, knob[TP_KNOB_GROUP], knob[TP_KNOB_COLUMNS], knob[TP_KNOB_BAND], &shape))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline patch needs a window that fits the registers");
    tp_lay_out_tiles(pass, &shape.pixels, &shape.down, &shape.across, launch);
    tp_define(launch, "PLANES", shape.planes);
    tp_define(launch, "DEPTHS", shape.depths);
    tp_define(launch, "SLICED", tp_window_has_slices(pass) && shape.depths == 1);
    tp_join_items(work, TP_C, knob[TP_KNOB_GROUP]);
    work->items[TP_H] = tp_count_tiles(pass, TP_H, &shape.down);
    work->items[TP_W] = tp_count_tiles(pass, TP_W, &shape.across);
    work->chain = 0; /* No sum is longer than one side of the window, so none is compensated. */
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_patch = {
    .name = "patch",
    .purpose = "small and adaptive windows on a GPU",
    .knobs = TP_USUAL_KNOBS | TP_HAS(COLUMNS) | TP_HAS(BAND) | TP_HAS(GROUP),
    .supports = TP_MANY_VALUES,
    .packing = TP_NO_PACKS,
    .refusal = refusal,
    .gpu = {.is_best = is_best, .choose = choose},
    .lay_out = lay_out,
    .reshape = tp_with_float_lanes,
};
