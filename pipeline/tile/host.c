#include "problems/block_shape.h"
#include "problems/error.h"
#include "src/pass/arguments.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"

#include <inttypes.h>

/* Counted. A tile is flat where each window is one run of taps, which needs no test to walk. */
enum {
    MOST_FLAT_LOADS = 16, /* that a thread issues together */
    /* For a thread of a flat tile. With more, a tensor of 20 MB no longer fills gfx942. */
    LEAST_FLAT_BYTES = 48,
    MOST_LONE_BYTES = 128,       /* of a window that one thread takes alone */
    LONG_WINDOW_BYTES = 2 << 10, /* from here on, joining its threads weighs much */
    STRADDLING_LINES = 4         /* side by side, so that those at a block's sides weigh little */
};

/* Guesses. */
enum {
    LEAST_SHARED_WINDOW = 16, /* taps that are worth more than one thread */
    OVERLAP_LIMIT = 3,
    LEAST_LONG_VISITS = 32,
    USUAL_SIDE_BY_SIDE = 16,      /* packs */
    LARGE_SAMPLE_BYTES = 8 << 20, /* one such often comes alone, and must fill the chip by itself */
    MOST_UNSPLIT_LOADS = 16,      /* by one thread */
    MOST_PARTS = 4096,
    MOST_FEW_PARTS = 256, /* with more, the pass that joins them takes the largest block */
    JOINING_THREADS = 1024,
    JOINING_SIDE_BY_SIDE = 4,
    GENERIC_TAPS_AT_ONCE = 8
};

extern const tp_pipeline_def tp_pipeline_tile;

static bool folds(const tp_pass *pass) {
    return tp_folds(pass, &tp_pipeline_tile);
}

static bool is_flat(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    return pass->chip->vendor == TP_VENDOR_AMD && !pass->backward && pass->rank == 1 &&
           !pass->choices.adaptive && g->dilation == 1 && g->before == 0 &&
           (g->output - 1) * g->stride < g->input;
}

static bool is_best(const tp_pass *pass) {
    return (tp_pass_is_global(pass) && is_flat(pass) && !pass->generic) ||
           (tp_most_sources(pass) >= LEAST_SHARED_WINDOW && !tp_pass_is_routed(pass) &&
            tp_overlap(pass) < OVERLAP_LIMIT);
}

/* Each of a pack's lanes is joined across the threads of a tile, so eight would cost too much. */
static bool halves_packs(const tp_pass *pass) {
    return is_flat(pass) && !folds(pass) && !pass->generic &&
           pass->lane_bytes > pass->operand[TP_SOURCE].size;
}

static int64_t usual_width(const tp_pass *pass) {
    const int widest = tp_widest_pack(pass, &tp_pipeline_tile);
    return tp_min(tp_gpu_width(pass, &tp_pipeline_tile),
                  tp_ceil_div(widest, halves_packs(pass) ? 2 : 1));
}

static bool is_large(const tp_pass *pass) {
    return tp_pack_bytes(pass, tp_source_elements(pass)) > LARGE_SAMPLE_BYTES;
}

/* The least loads for one thread. A power of two of threads leaves each up to twice as many. */
static int64_t choose_loads(const tp_pass *pass, int64_t visits, int64_t pack_bytes) {
    if (!is_flat(pass))
        return TP_LOADS_IN_FLIGHT * (visits < LEAST_LONG_VISITS && !folds(pass) ? 2 : 1);
    if (visits * pack_bytes <= MOST_LONE_BYTES)
        return visits;
    const bool is_long = visits * pack_bytes >= LONG_WINDOW_BYTES && !is_large(pass);
    return tp_min(LEAST_FLAT_BYTES * (is_long ? 2 : 1) / pack_bytes, MOST_FLAT_LOADS);
}

/* Each thread on N gets a few loads. Side by side on M, enough are left to fill lines. */
static tilepool_block_shape choose_block_shape(const tp_pass *pass, int width) {
    const bool folded = folds(pass), flat = is_flat(pass);
    const int wave = pass->chip->wave_width;
    const int64_t visits = tp_ceil_div(tp_most_sources(pass), folded ? width : 1);
    const int64_t packs = tp_ceil_div(tp_dest_extent(pass, pass->contiguous_axis), width);
    const int64_t pack_bytes = (int64_t)width * pass->operand[TP_SOURCE].size;
    /* The pass that joins the parts of a split has few destinations to spread. */
    const bool few = !pass->choices.first_pass && visits > MOST_FEW_PARTS;
    const int lines =
        tp_pack_bytes(pass, tp_dest_extent(pass, TP_C)) % TP_LINE_BYTES ? STRADDLING_LINES : 1;
    const int64_t in_line =
        flat ? tp_min(tp_ceil_div(lines * TP_LINE_BYTES, pack_bytes), wave) : USUAL_SIDE_BY_SIDE;
    const int side_by_side =
        folded ? 1 : (int)tp_min(tp_ceil_pow2(packs), few ? JOINING_SIDE_BY_SIDE : in_line);
    const int64_t loads = choose_loads(pass, visits, pack_bytes);
    const int most_threads = few ? JOINING_THREADS : TP_USUAL_THREADS * (flat && !folded ? 2 : 1);
    const int threads_n = (int)tp_min(tp_floor_pow2(visits / loads), most_threads / side_by_side);
    const int threads =
        few ? most_threads : (int)tp_max(threads_n * side_by_side, TP_USUAL_THREADS);
    const int waves = threads / wave;
    /* Lanes are joined more cheaply than waves, as far as they leave a wave whole lines. */
    const int lanes_n = (int)(folded || flat ? tp_min(threads_n, wave / side_by_side)
                                             : tp_ceil_div(threads_n, waves));
    const int waves_n = threads_n / lanes_n;
    const int64_t own = tp_ceil_div(visits, threads_n);
    const int repeats = (int)(flat ? tp_evenly(own, tp_min(2 * loads, MOST_FLAT_LOADS))
                                   : tp_min(TP_LOADS_IN_FLIGHT, own));
    const int tile_m = folded ? 1 : width, tile_n = folded ? width : 1;
    const int wave_m = wave / lanes_n * tile_m, wave_n = lanes_n * tile_n;
    return (tilepool_block_shape){{waves / waves_n, waves_n},
                                  {waves / waves_n * wave_m, waves_n * wave_n * repeats},
                                  {wave_m, wave_n},
                                  {tile_m, tile_n}};
}

static int64_t split(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].input;
    int64_t at_once = GENERIC_TAPS_AT_ONCE; /* that the threads of one destination visit */
    if (!pass->generic) {
        const tilepool_block_shape shape = choose_block_shape(pass, (int)usual_width(pass));
        at_once = shape.waves[1] * shape.wave_tile[1];
    }
    if (taps <= MOST_UNSPLIT_LOADS * at_once)
        return 0;
    const int64_t usual = at_once * TP_LOADS_IN_FLIGHT * (is_large(pass) ? 1 : 2);
    const int64_t part = usual * (halves_packs(pass) ? 2 : 1);
    return tp_max(part, tp_ceil_pow2(taps / (pass->generic ? MOST_FEW_PARTS : MOST_PARTS)));
}

static void settle(const tp_pass *pass, tp_choice *choice) {
    const bool has_shape = tp_block_shape_given(&choice->block_shape);
    int64_t width = usual_width(pass);
    if (has_shape)
        width = tp_gcd(width, choice->block_shape.thread_tile[folds(pass)]);
    tp_default_gpu_width(pass, choice, width);
    if (!has_shape)
        choice->block_shape = choose_block_shape(pass, (int)choice->knob[TP_KNOB_WIDTH]);
}

/* Of a window's last round of taps, how many are there in every window. Only the last is short. */
static int64_t sure_taps(const tp_geometry *g, int64_t round) {
    /* Where several windows run past the end, each has another length. */
    if ((g->output - 2) * g->stride + g->length > g->input && g->output > 1)
        return 0;
    const int64_t first = tp_min(g->length, g->input);
    const int64_t last = tp_min(g->length, g->input - (g->output - 1) * g->stride);
    return tp_min((first - 1) % round, (last - 1) % round) + 1;
}

/* A flat tile walks a window in rounds, each of `repeats` visits to `at_once` taps. */
static void define_walk(const tp_pass *pass, bool flat, int64_t at_once, int64_t repeats,
                        const tp_work *work, tp_launch *launch) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    const int64_t round = at_once * tp_min(repeats, MOST_FLAT_LOADS);
    tp_define(launch, "FLAT", flat);
    tp_define(launch, "ROUNDS_BEFORE", flat && tp_min(g->length, g->input) > round);
    tp_define(launch, "SURE", flat ? sure_taps(g, round) / at_once : 0);
    tp_define(launch, "MOST_FLAT_LOADS", MOST_FLAT_LOADS);
    if (flat) { /* it has the extents that decide these in its key anyway */
        launch->key.unsigned_offsets = pass->choices.first_pass && tp_strides_are_unsigned(pass);
        for (int axis = TP_H; axis <= TP_W; axis++)
            launch->key.uncut_axes |= (work->units[axis] == 1) << axis;
    }
    tp_divider visits[3];
    for (int i = 0; i < 3; i++)
        visits[i] = tp_divider_of(work->visits[i]);
    tp_declare(launch, "tp_divider most_visits[3]", visits, sizeof visits);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const tilepool_block_shape *shape = &choice->block_shape;
    tp_key *key = &launch->key;
    tp_block_layout block;
    TP_TRY(tp_block_shape_layout(shape, pass->chip->wave_width, &block));
    const int folded = key->lanes_in_window && !pass->backward;
    const int pack[2] = {folded ? 1 : key->width, folded ? key->width : 1};
    if (shape->thread_tile[folded] % key->width)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline tile: width %d does not divide the thread tile %d", key->width,
                       shape->thread_tile[folded]);
    const int64_t shared = (int64_t)(shape->waves[1] - 1) * shape->waves[0] * block.lanes[0] *
                           key->width * key->lane_bytes *
                           (tp_values(pass) + tp_pass_is_labelled(pass));
    if (shared > pass->chip->shared_bytes)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "block_shape %s needs %" PRId64 " bytes of shared memory, and %s has %d",
                       tp_block_shape_text(shape).chars, shared, pass->chip->name,
                       pass->chip->shared_bytes);

    const int64_t threads_n = (int64_t)shape->waves[1] * block.lanes[1];
    key->threads = block.threads;
    key->joins_lanes = block.lanes[1] > 1;
    key->synchronises = threads_n > 1;
    launch->units_per_block = shape->block_tile[0] / pack[0];
    work->chain /= threads_n;
    tp_define_pair(launch, "WAVES", "MN", shape->waves[0], shape->waves[1]);
    tp_define_pair(launch, "LANES", "MN", block.lanes[0], block.lanes[1]);
    tp_define_pair(launch, "THREAD_TILE", "MN", shape->thread_tile[0] / pack[0],
                   shape->thread_tile[1] / pack[1]);
    tp_define_pair(launch, "REPEATS", "MN", block.repeats[0], block.repeats[1]);

    const bool may_fix = !choice->knob[TP_KNOB_ARGUMENTS];
    if (may_fix && tp_window_is_small(pass))
        tp_fix_window(pass, key);
    const int64_t lanes = folded ? tp_most_sources(pass) : tp_source_extent(pass, key->lane_axis);
    const bool flat =
        may_fix && is_flat(pass) && shape->thread_tile[1] == pack[1] && lanes >= key->width;
    define_walk(pass, flat, threads_n * pack[1], block.repeats[1], work, launch);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_tile = {
    .name = "tile",
    .purpose = "global and large separate windows on a GPU, and any block shape",
    .knobs = TP_HAS(WIDTH) | TP_HAS(SPLIT) | TP_HAS(ARGUMENTS),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_WINDOW_SLOPES,
    .takes_block_shape = true,
    .packing = TP_PACKS_IN_WINDOW,
    .lane_axis = tp_along_memory_or_window,
    .gpu = {.is_best = is_best, .split = split, .settle = settle},
    .lay_out = lay_out,
};
