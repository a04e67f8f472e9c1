/* A layer has up to three shapes of tile, and a size takes the one that wastes least. How many
 * tiles make a block is an argument. Neither depends on the batch. */
#include "problems/error.h"
#include "src/pass/arguments.h"
#include "src/pass/tiling.h"

#include <math.h>

/* All counted. */
enum {
    SHARED_BYTES_A_THREAD = 64, /* a compute unit of 64 KB then holds four waves on each SIMD */
    SPARE_SHARED_BYTES = 16,    /* for the count of rounds */
    MOST_OUTPUTS = 16,
    MOST_INPUTS_WITH_ARGMAX = 44, /* each takes two registers */
    MOST_SCATTERED_INPUTS = 42,   /* likewise, beside what later rounds need */
    LEAST_SHARED_STRIDES = 4,     /* in a tile; with fewer, `scan` does less work */
    WINDOWS_ACROSS = 10, /* in a block, so that the columns which two blocks read weigh little */
    FIXED_COST = 70,     /* of each phase */
    SCATTER_COST = 14    /* of taking an index apart, and adding to the sum */
};

/* The tiles of each class, in sixteenths of the largest. */
static const int64_t CLASS_SIZES[] = {16, 10, 7};
/* What a block should have of each pixel, so that it uses the lines that it touches. */
enum { PIXEL_BYTES = TP_LINE_BYTES };

typedef struct block {
    tp_tiling down, across;
    int64_t threads, slots;
    int64_t planes, tiles[2];
    int64_t columns; /* that its tiles read, padding included */
    int64_t held;    /* the real ones among those */
    int64_t pitch;   /* of a row in shared memory */
    double cost;     /* of a sample */
} block;

/* Backward, the kernel divides an index by its strides, so an axis of one element needs one too. */
static tp_pass reshape(const tp_pass *given) {
    tp_pass pass = tp_with_float_lanes(given);
    if (!tp_pass_scatters(&pass) || pass.choices.indexing == TP_INDEX_IS_ARGMAX)
        return pass;
    int64_t *stride = pass.index_stride;
    if (pass.axis[2].x_extent == 1)
        pass.tap_stride[2] = stride[TP_W] = 1;
    if (pass.axis[1].x_extent == 1)
        pass.tap_stride[1] = stride[TP_H] = pass.axis[2].x_extent * stride[TP_W];
    return pass;
}

/* The kernel takes an index apart as a row-major position or a tap number. */
static bool can_route(const tp_pass *pass) {
    const int64_t *stride = pass->index_stride;
    const bool row_major =
        !pass->column_major &&
        (pass->axis[1].x_extent == 1 || stride[TP_H] > (pass->axis[2].x_extent - 1) * stride[TP_W]);
    return !pass->choices.dilated && (pass->choices.indexing == TP_INDEX_IS_ARGMAX || row_major);
}

static const char *refusal(const tp_pass *pass) {
    if (pass->rank == 1 || tp_window_has_slices(pass))
        return "needs a sliding window on H and W alone";
    if (tp_pass_scatters(pass) && !can_route(pass))
        return "needs row-major indices and no dilation for the gradient of a selection";
    return tp_tiling_refusal(pass);
}

static bool tile_axis(const tp_pass *pass, int axis, int64_t outputs, tp_tiling *tiling) {
    if (!tp_make_tiling(pass, axis, outputs, 0, tiling))
        return false;
    if (tp_pass_scatters(pass))
        return axis == TP_W || tiling->inputs <= MOST_SCATTERED_INPUTS;
    return tiling->inputs * tp_values(pass) <=
           (tp_has_indices(pass) ? MOST_INPUTS_WITH_ARGMAX : TP_LONGEST_TILE);
}

/* The most steps that fit a tile, up to `outputs` outputs, or 0. */
static int64_t most_steps(const tp_pass *pass, int axis, int64_t outputs) {
    const int64_t step = tp_outputs_per_stride(pass, axis);
    int64_t steps = tp_max(outputs / step, 1);
    for (tp_tiling tiling; steps > 0 && !tile_axis(pass, axis, steps * step, &tiling);)
        steps--;
    return steps;
}

static double cost_of_line(const tp_pass *pass, int axis, const tp_tiling *line) {
    const double merges = tp_slide_cost(pass, axis, line);
    const bool labels = tp_has_indices(pass);
    if (axis == TP_H)
        return FIXED_COST + line->inputs * (3 + tp_term_cost(pass)) + 2 * line->outputs +
               (tp_pass_scatters(pass) ? line->inputs * SCATTER_COST : merges);
    return FIXED_COST + line->inputs * (labels ? 3 : 1.5) +
           merges * (labels && !pass->backward ? 2 : 1) +
           line->outputs * (1 + tp_result_cost(pass));
}

/* Where a block has whole rows, the padding after one row is also that before the next. */
static int64_t pitch_of(const tp_pass *pass, const block *b) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    if (b->tiles[1] < tp_count_tiles(pass, TP_W, &b->across))
        return b->columns | 1;
    const int64_t before = pass->backward ? b->across.windows_before : g->before;
    const int64_t after =
        pass->backward ? (g->x_extent - 1 + g->before) / g->stride + 1 - g->y_extent
                       : (g->y_extent - 1) * g->stride + tp_reach(g) - g->before - g->x_extent;
    /* It is odd, so that neighbouring rows meet no bank twice. */
    return tp_min(b->columns, tp_input_extent(pass, TP_W) + tp_max(tp_max(before, after), 0)) | 1;
}

static int64_t wanted_planes(const tp_pass *pass) {
    const int64_t size = pass->operand[pass->backward ? TP_OUTPUT : TP_INPUT].size;
    return pass->contiguous_axis == TP_C ? tp_min(PIXEL_BYTES / size, tp_output_extent(pass, TP_C))
                                         : 1;
}

/* The inputs from one tile to the next along W. */
static int64_t advance_of(const tp_pass *pass, const tp_tiling *across) {
    const int64_t stride = tp_geometry_on(pass, TP_W)->stride;
    return pass->backward ? across->outputs / stride : across->outputs * stride;
}

/* Gives a block that has its tiles along W as many planes and tiles down H as fit. */
static bool fill_block(const tp_pass *pass, block *b) {
    const int64_t channels = tp_output_extent(pass, TP_C), rows = b->down.outputs;
    const int64_t all_down = tp_count_tiles(pass, TP_H, &b->down);
    b->columns = (b->tiles[1] - 1) * advance_of(pass, &b->across) + b->across.inputs;
    b->held = tp_min(b->columns, tp_input_extent(pass, TP_W));
    b->pitch = pitch_of(pass, b);
    const int64_t room = tp_min(tp_min(b->threads / b->held, b->threads / (rows * b->tiles[1])),
                                (b->slots - tp_max(b->columns - b->pitch, 0)) / (rows * b->pitch));
    if (room < 1)
        return false;
    const int64_t wanted = wanted_planes(pass);
    b->planes = wanted <= room ? wanted : tp_floor_pow2(room);
    b->tiles[0] = tp_evenly(all_down, room / b->planes);
    if (pass->contiguous_axis != TP_C)
        b->planes = tp_evenly(channels, room / b->tiles[0]);

    const int64_t wave = pass->chip->wave_width, columns = b->planes * b->tiles[0];
    const double blocks = (double)tp_ceil_div(channels, b->planes) *
                          (double)tp_ceil_div(all_down, b->tiles[0]) *
                          (double)tp_ceil_div(tp_count_tiles(pass, TP_W, &b->across), b->tiles[1]);
    const double down = (double)(tp_ceil_div(columns * b->held, wave) * wave);
    const double across = (double)(tp_ceil_div(columns * rows * b->tiles[1], wave) * wave);
    /* Idle threads find that they are so. And memory moves whole lines. */
    b->cost = blocks * fmax((double)wanted / (double)b->planes, 1) *
              (down * cost_of_line(pass, TP_H, &b->down) +
               across * cost_of_line(pass, TP_W, &b->across) + FIXED_COST * (double)b->threads / 2);
    return true;
}

/* The most tiles along W that leave room for this many planes, or 0. */
static int64_t most_tiles_across(const tp_pass *pass, const block *b, int64_t planes) {
    const int64_t rows = planes * b->down.outputs;
    const int64_t columns = tp_min(b->threads / planes, b->slots / rows - 1);
    if (columns < b->across.inputs)
        return 0;
    return tp_min((columns - b->across.inputs) / advance_of(pass, &b->across) + 1,
                  b->threads / rows);
}

static void try_width(const tp_pass *pass, block b, int64_t most, block *best) {
    b.tiles[1] = tp_evenly(tp_count_tiles(pass, TP_W, &b.across), tp_max(most, 1));
    if (fill_block(pass, &b) && b.cost < best->cost)
        *best = b;
}

/* Tries whole rows, and the widest blocks that have the wanted planes or fewer. */
static void try_widths(const tp_pass *pass, const block *b, block *best) {
    try_width(pass, *b, tp_count_tiles(pass, TP_W, &b->across), best);
    for (int64_t planes = wanted_planes(pass); planes > 0; planes /= 2)
        try_width(pass, *b, most_tiles_across(pass, b, planes), best);
}

/* Enough for the wanted planes of a row of tiles that is several windows wide. */
static int64_t usual_threads(const tp_pass *pass) {
    const int64_t columns = WINDOWS_ACROSS * tp_reach(tp_geometry_on(pass, TP_W));
    /* An NVIDIA block of 1,024 would leave a thread too few registers. */
    const int64_t most =
        pass->chip->block_threads / (pass->chip->vendor == TP_VENDOR_NVIDIA ? 2 : 1);
    return tp_max(tp_min(tp_ceil_pow2(wanted_planes(pass) * columns), most), TP_USUAL_THREADS);
}

static bool find_block(const tp_pass *pass, const tp_choice *choice, block *best) {
    const int64_t *knob = choice->knob;
    block b = {.threads = knob[TP_KNOB_THREADS] ? knob[TP_KNOB_THREADS] : usual_threads(pass)};
    const int64_t bytes = tp_min(b.threads * SHARED_BYTES_A_THREAD, pass->chip->shared_bytes);
    b.slots = (bytes - SPARE_SHARED_BYTES) / (4 * tp_values(pass) + (tp_has_indices(pass))) / 4 * 4;
    const int64_t rows =
        most_steps(pass, TP_H, knob[TP_KNOB_BAND] ? knob[TP_KNOB_BAND] : MOST_OUTPUTS);
    const int64_t columns =
        most_steps(pass, TP_W, knob[TP_KNOB_COLUMNS] ? knob[TP_KNOB_COLUMNS] : MOST_OUTPUTS);
    *best = (block){.cost = INFINITY};
    /* A window that may be the whole image has one more kernel for that, and so one class less. */
    const int classes =
        pass->large_tensor ? 1 : (int)(sizeof CLASS_SIZES / sizeof *CLASS_SIZES) - pass->may_cover;
    for (int i = 0; i < classes && rows && columns; i++) {
        const int64_t size = CLASS_SIZES[i], whole = CLASS_SIZES[0];
        const int64_t down = tp_ceil_div(rows * (knob[TP_KNOB_BAND] ? whole : size), whole);
        const int64_t across = tp_ceil_div(columns * (knob[TP_KNOB_COLUMNS] ? whole : size), whole);
        tile_axis(pass, TP_H, down * tp_outputs_per_stride(pass, TP_H), &b.down);
        tile_axis(pass, TP_W, across * tp_outputs_per_stride(pass, TP_W), &b.across);
        try_widths(pass, &b, best);
    }
    return best->threads != 0;
}

static bool is_best(const tp_pass *given) {
    const tp_pass pass = tp_with_float_lanes(given);
    for (int axis = TP_H; axis <= TP_W; axis++) {
        const int64_t stride = tp_geometry_on(&pass, axis)->stride;
        if (most_steps(&pass, axis, MOST_OUTPUTS) * stride < LEAST_SHARED_STRIDES)
            return false;
    }
    return tp_overlap(&pass) > 1;
}

static void choose(const tp_pass *pass, tp_choice *choice) {
    block b;
    /* A stored choice may name a block that only one size allowed. It then gets the usual one. */
    if (!find_block(pass, choice, &b) && !find_block(pass, &(tp_choice){0}, &b))
        return;
    choice->knob[TP_KNOB_BAND] = b.down.outputs;
    choice->knob[TP_KNOB_COLUMNS] = b.across.outputs;
    choice->knob[TP_KNOB_THREADS] = b.threads;
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    block b;
    if (!find_block(pass, choice, &b))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline cross needs a window that fits the registers");
    const tp_pixels pixels = tp_pixels_of(pass, 1, 1);
    tp_lay_out_tiles(pass, &pixels, &b.down, &b.across, launch);
    tp_define(launch, "SLOTS_IN_BLOCK", b.slots);
    const int64_t rows = b.tiles[0] * b.down.outputs;
    const tp_divider counts[] = {tp_divider_of(b.planes), tp_divider_of(b.tiles[0]),
                                 tp_divider_of(b.held), tp_divider_of(rows),
                                 tp_divider_of(b.planes * rows)};
    tp_declare(launch, "tp_divider planes, tiles_down, held, rows, all_rows", counts,
               sizeof counts);
    tp_argument(launch, "tiles_across", b.tiles[1]);
    tp_argument(launch, "columns", b.columns);
    tp_argument(launch, "pitch", b.pitch);
    tp_join_items(work, TP_C, b.planes);
    work->items[TP_H] = tp_ceil_div(tp_count_tiles(pass, TP_H, &b.down), b.tiles[0]);
    work->items[TP_W] = tp_ceil_div(tp_count_tiles(pass, TP_W, &b.across), b.tiles[1]);
    work->chain = 0; /* it is no longer than one side of the window */
    launch->key.synchronises = 1;
    launch->items_per_block = 1;
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_cross = {
    .name = "cross",
    .purpose = "large windows on two axes, on a GPU",
    .knobs = TP_USUAL_KNOBS | TP_HAS(COLUMNS) | TP_HAS(BAND),
    .supports = TP_MANY_VALUES,
    .packing = TP_NO_PACKS,
    .refusal = refusal,
    .gpu = {.is_best = is_best, .choose = choose},
    .lay_out = lay_out,
    .reshape = reshape,
};
