/* cross's rules. The thread tiles are constants of a kernel, so a layer has only three shapes of
 * them, and each size takes the one that an estimate finds cheapest. How many tiles make a block is
 * an argument. Neither depends on the batch. */
#include "problems/error.h"
#include "src/pass/divider.h"
#include "src/pass/thread_groups.h"
#include "src/pass/tiling.h"

#include <math.h>

enum {
    /* Counted with the kernel report, or in its assembly. */
    MAX_OUTPUTS = 16,            /* of a thread tile */
    MAX_INPUTS_WITH_ARGMAX = 44, /* of a thread tile, since each takes two registers */
    MAX_SCATTERED_INPUTS = 42,   /* likewise, beside what later rounds need */
    MIN_TILE_ADVANCE = 4, /* elements of x from tile to tile; with fewer, `scan` is cheaper */
    WINDOWS_ACROSS = 10,  /* in a block, so that few columns are read by two blocks */
    PHASE_COST = 70,      /* a thread's instructions in each phase, whatever its tile */
    SCATTER_COST = 14,    /* instructions that take an index apart and add to its sum */
    /* Set by the kernel: what tp_shared_tile has beside its arrays. */
    SPARE_SHARED_BYTES = 16
};

/* The three shapes of thread tile, in sixteenths of the largest. They were counted too. */
static const int64_t TILE_SCALES[] = {16, 10, 7};
enum { SHAPES = sizeof TILE_SCALES / sizeof *TILE_SCALES };

/* ---- Which passes it takes ---- */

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

/* The kernel can take an index apart if it is a tap's number or a row-major position. */
static bool can_scatter(const tp_pass *pass) {
    const int64_t *stride = pass->index_stride;
    const bool row_major =
        !pass->column_major &&
        (pass->axis[1].x_extent == 1 || stride[TP_H] > (pass->axis[2].x_extent - 1) * stride[TP_W]);
    return !pass->choices.dilated && (pass->choices.indexing == TP_INDEX_IS_ARGMAX || row_major);
}

static const char *refusal(const tp_pass *pass) {
    if (pass->spatial_axes == 1 || tp_window_has_slices(pass))
        return "needs a sliding window on H and W alone";
    if (tp_pass_scatters(pass) && !can_scatter(pass))
        return "needs row-major indices and no dilation for the gradient of a selection";
    return tp_tiling_refusal(pass);
}

/* Returns false if a thread tile of this many strides would not fit the registers. */
static bool make_tiling(const tp_pass *pass, int axis, int64_t strides, tp_tiling *tiling) {
    if (!tp_make_tiling(pass, axis, strides * tp_outputs_per_stride(pass, axis), 0, tiling))
        return false;
    if (tp_pass_scatters(pass))
        return axis == TP_W || tiling->inputs <= MAX_SCATTERED_INPUTS;
    return tiling->inputs * tp_values(pass) <=
           (tp_has_indices(pass) ? MAX_INPUTS_WITH_ARGMAX : TP_LONGEST_TILE);
}

/* Returns the most strides in a thread tile that fits and has up to `outputs` outputs, or 0. */
static int64_t max_strides(const tp_pass *pass, int axis, int64_t outputs) {
    int64_t strides = tp_max(outputs / tp_outputs_per_stride(pass, axis), 1);
    for (tp_tiling tiling; strides > 0 && !make_tiling(pass, axis, strides, &tiling);)
        strides--;
    return strides;
}

static bool is_best(const tp_pass *given) {
    const tp_pass pass = tp_with_float_lanes(given);
    for (int axis = TP_H; axis <= TP_W; axis++) {
        const int64_t stride = tp_geometry_on(&pass, axis)->stride;
        if (max_strides(&pass, axis, MAX_OUTPUTS) * stride < MIN_TILE_ADVANCE)
            return false;
    }
    return tp_overlap(&pass) > 1;
}

/* ---- The shape of a block ---- */

/* block.h explains the fields that become arguments. */
typedef struct block {
    tp_tiling down, across;
    int64_t threads, shared_elements;
    int64_t planes, tiles_down, tiles_across;
    int64_t columns, real_columns, pitch;
    double cost; /* of a sample */
} block;

/* In channels last, a block should have enough channels to use the whole of each line it touches.
 */
static int64_t wanted_planes(const tp_pass *pass) {
    if (pass->contiguous_axis != TP_C)
        return 1;
    const int64_t size = pass->operand[pass->backward ? TP_OUTPUT : TP_INPUT].size;
    return tp_min(TP_LINE_BYTES / size, tp_output_extent(pass, TP_C));
}

/* These estimate one thread's vector instructions in each phase. They serve only to compare shapes.
 */
static double cost_of_column(const tp_pass *pass, const tp_tiling *down) {
    const double merges =
        tp_pass_scatters(pass) ? down->inputs * SCATTER_COST : tp_slide_cost(pass, TP_H, down);
    return PHASE_COST + down->inputs * (3 + tp_term_cost(pass)) + merges + 2 * down->outputs;
}

static double cost_of_row(const tp_pass *pass, const tp_tiling *across) {
    const bool compares_taps = tp_has_indices(pass) && !pass->backward;
    const double merges = tp_slide_cost(pass, TP_W, across) * (compares_taps ? 2 : 1);
    return PHASE_COST + across->inputs * (tp_has_indices(pass) ? 3 : 1.5) + merges +
           across->outputs * (1 + tp_result_cost(pass));
}

static double in_whole_waves(const tp_pass *pass, int64_t threads) {
    return (double)(tp_ceil_div(threads, pass->chip->wave_width) * pass->chip->wave_width);
}

static double cost_of_sample(const tp_pass *pass, const block *b) {
    const double blocks =
        (double)tp_ceil_div(tp_output_extent(pass, TP_C), b->planes) *
        (double)tp_ceil_div(tp_count_tiles(pass, TP_H, &b->down), b->tiles_down) *
        (double)tp_ceil_div(tp_count_tiles(pass, TP_W, &b->across), b->tiles_across);
    const int64_t bands = b->planes * b->tiles_down;
    const double down =
        in_whole_waves(pass, bands * b->real_columns) * cost_of_column(pass, &b->down);
    const double across = in_whole_waves(pass, bands * b->down.outputs * b->tiles_across) *
                          cost_of_row(pass, &b->across);
    /* Even an idle thread must find out that it is one, and memory moves whole lines. */
    const double every_thread = PHASE_COST * (double)b->threads / 2;
    const double wasted_lines = fmax((double)wanted_planes(pass) / (double)b->planes, 1);
    return blocks * wasted_lines * (down + across + every_thread);
}

/* Returns the inputs from one thread tile to the next along W. */
static int64_t inputs_per_tile(const tp_pass *pass, const tp_tiling *across) {
    const int64_t stride = tp_geometry_on(pass, TP_W)->stride;
    return pass->backward ? across->outputs / stride : across->outputs * stride;
}

/* If a block has whole rows, the padding after one row of shared memory can also be the padding
 * before the next. An odd pitch avoids bank conflicts between rows. */
static int64_t pitch_of(const tp_pass *pass, const block *b) {
    if (b->tiles_across < tp_count_tiles(pass, TP_W, &b->across))
        return b->columns | 1;
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    const int64_t before = pass->backward ? b->across.windows_before : g->before;
    const int64_t after =
        pass->backward ? (g->x_extent - 1 + g->before) / g->stride + 1 - g->y_extent
                       : (g->y_extent - 1) * g->stride + tp_reach(g) - g->before - g->x_extent;
    return tp_min(b->columns, tp_input_extent(pass, TP_W) + tp_max(tp_max(before, after), 0)) | 1;
}

/* Gives a block that has its tiles along W as many bands as fit, where a band is one tile high in
 * one plane. Each needs threads in both phases, and shared memory. Returns false if none fits. */
static bool fill_block(const tp_pass *pass, block *b) {
    const int64_t rows = b->down.outputs;
    b->columns = (b->tiles_across - 1) * inputs_per_tile(pass, &b->across) + b->across.inputs;
    b->real_columns = tp_min(b->columns, tp_input_extent(pass, TP_W));
    b->pitch = pitch_of(pass, b);
    const int64_t past_last_row = tp_max(b->columns - b->pitch, 0);
    const int64_t bands = tp_min(b->threads / tp_max(b->real_columns, rows * b->tiles_across),
                                 (b->shared_elements - past_last_row) / (rows * b->pitch));
    if (bands < 1)
        return false;
    const int64_t wanted = wanted_planes(pass);
    b->planes = wanted <= bands ? wanted : tp_floor_pow2(bands);
    b->tiles_down = tp_evenly(tp_count_tiles(pass, TP_H, &b->down), bands / b->planes);
    if (pass->contiguous_axis != TP_C)
        b->planes = tp_evenly(tp_output_extent(pass, TP_C), bands / b->tiles_down);
    b->cost = cost_of_sample(pass, b);
    return true;
}

/* Returns the most tiles along W with which a block still holds this many planes, or 0. */
static int64_t max_tiles_across(const tp_pass *pass, const block *b, int64_t planes) {
    const int64_t rows = planes * b->down.outputs;
    const int64_t columns = tp_min(b->threads / planes, b->shared_elements / rows - 1);
    if (columns < b->across.inputs)
        return 0;
    return tp_min((columns - b->across.inputs) / inputs_per_tile(pass, &b->across) + 1,
                  b->threads / rows);
}

static void try_width(const tp_pass *pass, block b, int64_t max_tiles, block *best) {
    b.tiles_across = tp_evenly(tp_count_tiles(pass, TP_W, &b.across), tp_max(max_tiles, 1));
    if (fill_block(pass, &b) && b.cost < best->cost)
        *best = b;
}

/* Tries whole rows, and the widest blocks that have the wanted planes or fewer. */
static void try_widths(const tp_pass *pass, const block *b, block *best) {
    try_width(pass, *b, tp_count_tiles(pass, TP_W, &b->across), best);
    for (int64_t planes = wanted_planes(pass); planes > 0; planes /= 2)
        try_width(pass, *b, max_tiles_across(pass, b, planes), best);
}

/* Returns enough threads for the wanted planes of a block that is several windows wide. */
static int64_t usual_threads(const tp_pass *pass) {
    const int64_t columns = WINDOWS_ACROSS * tp_reach(tp_geometry_on(pass, TP_W));
    /* An NVIDIA block of 1,024 would leave a thread too few registers. */
    const int64_t most =
        pass->chip->block_threads / (pass->chip->vendor == TP_VENDOR_NVIDIA ? 2 : 1);
    return tp_max(tp_min(tp_ceil_pow2(wanted_planes(pass) * columns), most), TP_USUAL_THREADS);
}

/* It is a multiple of four, because the kernel clears that many at a time. */
static int64_t shared_elements(const tp_pass *pass, int64_t threads) {
    const int64_t bytes = threads * tp_shared_bytes_each(pass, threads) - SPARE_SHARED_BYTES;
    return bytes / (4 * tp_values(pass) + tp_has_indices(pass)) / 4 * 4;
}

/* Makes one of the shapes along an axis. If the caller has set `outputs`, every shape has those. */
static bool make_shape(const tp_pass *pass, int axis, int64_t outputs, int shape,
                       tp_tiling *tiling) {
    const int64_t most = max_strides(pass, axis, outputs ? outputs : MAX_OUTPUTS);
    const int64_t strides = outputs ? most : tp_ceil_div(most * TILE_SCALES[shape], TILE_SCALES[0]);
    return strides > 0 && make_tiling(pass, axis, strides, tiling);
}

static bool find_block(const tp_pass *pass, const tp_choice *choice, block *best) {
    const int64_t *knob = choice->knob;
    block b = {.threads = knob[TP_KNOB_THREADS] ? knob[TP_KNOB_THREADS] : usual_threads(pass)};
    b.shared_elements = shared_elements(pass, b.threads);
    *best = (block){.cost = INFINITY};
    /* A window that may be the whole image has one more kernel for that, and so one shape less. */
    const int shapes = pass->large_tensor ? 1 : SHAPES - pass->may_be_global;
    for (int shape = 0; shape < shapes; shape++)
        if (make_shape(pass, TP_H, knob[TP_KNOB_BAND], shape, &b.down) &&
            make_shape(pass, TP_W, knob[TP_KNOB_COLUMNS], shape, &b.across))
            try_widths(pass, &b, best);
    return best->threads != 0;
}

/* Knobs may name a block that fits only some sizes of a layer. The others get the usual one. */
static void choose(const tp_pass *pass, tp_choice *choice) {
    block b;
    const tp_choice usual = {0};
    if (!find_block(pass, choice, &b) && !find_block(pass, &usual, &b))
        return;
    choice->knob[TP_KNOB_BAND] = b.down.outputs;
    choice->knob[TP_KNOB_COLUMNS] = b.across.outputs;
    choice->knob[TP_KNOB_THREADS] = b.threads;
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    block b;
    if (!find_block(pass, choice, &b))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline cross needs a window that fits the registers");
    const tp_pixels pixels = tp_pixels_of(pass, 1, 1);
    tp_lay_out_tiles(pass, &pixels, &b.down, &b.across, launch);
    tp_define(launch, "SHARED_ELEMENTS", b.shared_elements);
    const int64_t rows = b.tiles_down * b.down.outputs;
    const tp_divider counts[] = {tp_divider_of(b.planes), tp_divider_of(b.tiles_down),
                                 tp_divider_of(b.real_columns), tp_divider_of(rows),
                                 tp_divider_of(b.planes * rows)};
    tp_declare(launch, "tp_divider planes, tiles_down, real_columns, rows, all_rows", counts,
               sizeof counts);
    tp_argument(launch, "tiles_across", b.tiles_across);
    tp_argument(launch, "columns", b.columns);
    tp_argument(launch, "pitch", b.pitch);
    tp_join_items(work, TP_C, b.planes);
    work->items[TP_H] = tp_ceil_div(tp_count_tiles(pass, TP_H, &b.down), b.tiles_down);
    work->items[TP_W] = tp_ceil_div(tp_count_tiles(pass, TP_W, &b.across), b.tiles_across);
    work->chain = 0; /* no sum is longer than one side of the window */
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
