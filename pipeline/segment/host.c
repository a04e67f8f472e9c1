/* The host's side of `segment`, which takes every pass over ranges.
 *
 * The extents along W are only upper bounds. They size the workspace, and nothing else here may
 * depend on them: a range must get the same bits from any plan, and a new batch no new kernel. */
#include "pipeline/segment/levels.h"
#include "problems/error.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/policy/launches.h"

/* On a CPU, all timed. */
enum {
    CPU_TILE_PACKS = 256,
    CPU_RANGE_PACKS = 2,    /* take as long to load as a range takes to find and store */
    SEARCH_BYTES = 1024,    /* take as long to load as a tile's search */
    MAX_GROUP_BYTES = 4096, /* of one value of its states */
    MAX_GROUP_VALUES = 3,   /* with more, the group shrinks so that its states fit the stack */
    AHEAD_BYTES = 8192,
    MAX_AHEAD_POSITIONS = 16
};

/* On a GPU, all counted. */
enum {
    GPU_TILE_LOADS = 32, /* by each thread, with lanes along C */
    LOADS_IN_FLIGHT = 8,
    MAX_GPU_WIDTH = 4,   /* wider packs leave too few waves to fill a chip */
    MIN_PIXEL_BYTES = 32 /* fewer channels than this coalesce better along W */
};

static int lane_axis(const tp_pass *pass) {
    const bool is_narrow = tp_pack_bytes(pass, tp_output_extent(pass, TP_C)) < MIN_PIXEL_BYTES;
    return !tp_on_cpu(pass) && is_narrow ? TP_W : pass->contiguous_axis;
}

static const char *refusal(const tp_pass *pass) {
    return tp_bounds_are_data(pass) ? NULL : "is for ranges";
}

/* ---- The knobs ---- */

extern const tp_pipeline_def tp_pipeline_segment;

/* Along W a pack starts wherever its range does, and so is not aligned. */
static int64_t widest_pack(const tp_pass *pass) {
    if (lane_axis(pass) == TP_W && tp_needs_alignment(pass))
        return 1;
    return tp_widest_pack(pass, &tp_pipeline_segment);
}

/* The packs of a group overlap at the last channel, which a blend would count twice. */
static bool may_group(const tp_pass *pass, int64_t width) {
    return tp_on_cpu(pass) && lane_axis(pass) == TP_C && tp_output_extent(pass, TP_C) >= width &&
           pass->choices.ending != TP_BLENDS;
}

static int64_t largest_group(const tp_pass *pass, int64_t width) {
    const int64_t bytes = MAX_GROUP_BYTES / tp_ceil_div(tp_values(pass), MAX_GROUP_VALUES);
    return may_group(pass, width) ? tp_ceil_div(bytes, width * pass->lane_bytes) : 1;
}

/* Where a position is less than a line, prefetches cost more than they save. */
static int64_t cpu_lookahead(const tp_pass *pass, const tp_choice *choice) {
    const tp_operand *x = &pass->operand[TP_INPUT];
    const int64_t channels = x->tensor.extent[TP_C];
    if (pass->backward || lane_axis(pass) != TP_C || channels * x->size < TP_LINE_BYTES)
        return TP_NO_LOOKAHEAD;
    const int64_t bytes = choice->knob[TP_KNOB_GROUP] * choice->knob[TP_KNOB_WIDTH] * x->size;
    const int64_t positions = tp_min(tp_ceil_div(AHEAD_BYTES, bytes), MAX_AHEAD_POSITIONS);
    const int64_t stride = tp_max(x->tensor.stride[TP_W], channels);
    return tp_min(tp_saturating_product(positions, stride), TP_MAX_LOOKAHEAD);
}

static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    if (lane_axis(pass) == TP_C)
        tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_WIDTH, widest_pack(pass));
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    const int64_t packs = tp_ceil_div(tp_output_extent(pass, TP_C), width);
    tp_default_knob(choice, TP_KNOB_GROUP, tp_evenly(packs, largest_group(pass, width)));
    tp_default_knob(choice, TP_KNOB_AHEAD, cpu_lookahead(pass, choice));
}

static void choose_on_gpu(const tp_pass *pass, tp_choice *choice) {
    const int64_t width = tp_min(MAX_GPU_WIDTH, widest_pack(pass));
    if (lane_axis(pass) == TP_C)
        tp_default_gpu_width(pass, choice, tp_min(width, tp_gpu_width(pass, choice->pipeline)));
    const bool is_dense =
        pass->operand[pass->backward ? TP_OUTPUT : TP_INPUT].tensor.stride[TP_W] == 1;
    tp_default_knob(choice, TP_KNOB_WIDTH, is_dense ? width : 1);
    tp_default_knob(choice, TP_KNOB_GROUP, 1);
}

/* ---- The launches ---- */

static int64_t item_threads(const tp_pass *pass) {
    return !tp_on_cpu(pass) && lane_axis(pass) == TP_W ? TP_ROW_OF_LANES : 1;
}

static tp_run_items tiles_of(const tp_pass *pass, const tp_choice *choice) {
    const bool along_w = lane_axis(pass) == TP_W;
    tp_run_items tiles = {1, 1, GPU_TILE_LOADS, 0};
    if (tp_on_cpu(pass)) {
        const int64_t in_pack = along_w ? choice->knob[TP_KNOB_WIDTH] : 1;
        tiles.range_weight = tp_min(CPU_RANGE_PACKS * in_pack, TP_MAX_RANGE_WEIGHT);
        tiles.per_item = CPU_TILE_PACKS * in_pack;
    } else if (along_w) {
        tiles.range_weight = TP_MAX_RANGE_WEIGHT;
        tiles.per_item = (int64_t)TP_ROW_OF_LANES * MAX_GPU_WIDTH * LOADS_IN_FLIGHT;
    }
    if (pass->backward)
        tiles.range_weight = 0;
    return tiles;
}

/* The launch that joins a level has a work item for each of that level's slots. */
static tp_run_items slots_of(tp_run_items tiles, int level) {
    tiles.per_item <<= level * TP_RADIX_BITS;
    tiles.least_length = 2 * tiles.per_item;
    return tiles;
}

static tp_run_items items_of(const tp_pass *pass, tp_run_items tiles) {
    if (pass->level == TP_ASSIGN)
        tiles.per_item *= item_threads(pass); /* each thread has a tile of its own */
    return pass->level < 0 ? tiles : slots_of(tiles, pass->level);
}

static int64_t most_items(const tp_pass *pass, tp_run_items items) {
    const tp_geometry *axis = tp_geometry_on(pass, TP_W);
    return tp_items_in_run(items, axis->x_extent, axis->y_extent);
}

static int64_t slots_before(const tp_pass *pass, tp_run_items tiles, int level) {
    int64_t slots = 0;
    for (int below = 0; below < level; below++)
        slots += most_items(pass, slots_of(tiles, below));
    return slots;
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    tp_key *key = &launch->key;
    const int64_t group = choice->knob[TP_KNOB_GROUP], threads = item_threads(pass);
    const bool is_whole = may_group(pass, key->width);
    TP_TRY(tp_limit_knob(choice, TP_KNOB_GROUP, "group", (int)largest_group(pass, key->width)));
    const tp_run_items tiles = tiles_of(pass, choice);
    launch->run_items = items_of(pass, tiles);
    launch->items_per_block /= threads;
    work->items[TP_W] = most_items(pass, launch->run_items);
    tp_join_items(work, TP_C, pass->level == TP_ASSIGN ? work->items[TP_C] : group);

    key->tails = key->lane_axis == TP_W ? key->width > 1 : key->tails && !is_whole;
    key->synchronises = threads > 1 && !pass->backward;
    key->fastest_axis = tp_on_cpu(pass) ? key->lane_axis : TP_C;
    tp_define(launch, "GROUP", group);
    tp_define(launch, "TILE", tiles.per_item);
    tp_define(launch, "RANGE_WEIGHT", tiles.range_weight);
    tp_define(launch, "ITEM_THREADS", threads);
    tp_define(launch, "LOADS_IN_FLIGHT", LOADS_IN_FLIGHT);
    tp_argument(launch, "level", pass->level);
    tp_argument(launch, "first_slot", slots_before(pass, tiles, pass->level));
    tp_argument(launch, "end_slot", slots_before(pass, tiles, pass->level + 1));
    if (pass->level == TP_ASSIGN)
        launch->cost_per_sample =
            most_items(pass, tiles) * (tp_on_cpu(pass) ? SEARCH_BYTES : TP_MAX_TASK_BYTES);
    /* A level reads a state for each slot, where the tiles read all its positions. */
    if (pass->level >= 0)
        launch->cost_per_sample = tp_ceil_div(launch->cost_per_sample, launch->run_items.per_item);
    return TILEPOOL_OK;
}

static void borrow_tasks(tp_pass *pass, tp_run_items tiles, tp_schedule *schedule) {
    const int64_t bytes[TP_AXES] = {1, 1, 1, 1, most_items(pass, tiles) * TP_MAX_TASK_BYTES};
    tp_operand *tasks = &pass->operand[tp_tasks_operand(pass->backward)];
    *tasks = tp_borrow_workspace(schedule, bytes, TP_W, 1, 1);
    tasks->size = 0; /* they are not read in packs */
}

static void borrow_slots(tp_pass *pass, tp_run_items tiles, tp_schedule *schedule) {
    const int64_t extent[TP_AXES] = {tp_input_extent(pass, TP_N), tp_input_extent(pass, TP_C), 1, 1,
                                     slots_before(pass, tiles, TP_JOINS)};
    pass->operand[TP_PARTS] = tp_borrow_workspace(schedule, extent, TP_C, pass->lane_bytes,
                                                  tp_values(pass) + tp_pass_tracks_argmax(pass));
}

static tilepool_status add_launches(const tp_pass *whole, tp_choice *choice,
                                    tp_schedule *schedule) {
    tp_pass pass = *whole;
    TP_TRY(tp_choose_knobs(&pass, choice));
    const tp_run_items tiles = tiles_of(&pass, choice);
    borrow_tasks(&pass, tiles, schedule);
    if (!pass.backward)
        borrow_slots(&pass, tiles, schedule);
    const int joins = pass.backward ? 0 : TP_JOINS;
    for (pass.level = TP_ASSIGN; pass.level < joins; pass.level++)
        if (items_of(&pass, tiles).least_length <= tp_input_extent(&pass, TP_W))
            TP_TRY(tp_launch_of(&pass, choice, &schedule->launch[schedule->count++]));
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_segment = {
    .name = "segment",
    .purpose = "ranges, whose bounds are data",
    .knobs = TP_USUAL_KNOBS | TP_HAS(GROUP),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_WINDOW_SLOPES | TP_BOUNDS_AS_DATA,
    .packing = TP_PACKS_IN_WINDOW,
    .lane_axis = lane_axis,
    .widest_pack = widest_pack,
    .refusal = refusal,
    .cpu = {.is_best = tp_bounds_are_data, .choose = choose_on_cpu},
    .gpu = {.is_best = tp_bounds_are_data, .choose = choose_on_gpu},
    .lay_out = lay_out,
    .add_launches = add_launches,
};
