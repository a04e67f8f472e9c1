/* The host's side of `tile`: when it is picked, how wide its packs are, and its main loop.
 *
 * A window's length only sets how many threads lie along N, which is an argument. Everything in the
 * key follows from the layer and the pack's width, so a new size seldom needs a new kernel. */
#include "pipeline/tile/mainloops.h"
#include "problems/block_shape.h"
#include "problems/error.h"
#include "src/pass/arguments.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/pass/tile_shape.h"

#include <inttypes.h>

/* All of these are guesses. */
enum {
    /* A sliding window is picked if it has enough taps to be worth several threads, and if fewer
     * than OVERLAP_LIMIT windows read each input, since `tile` shares no work between them. */
    MIN_SHARED_TAPS = 16,
    OVERLAP_LIMIT = 3,
    /* A main loop is unrolled over its loads in flight, so these bound its code. */
    MAX_LOADS_IN_FLIGHT = 16,
    MAX_LOADS_IN_GENERAL_LOOP = 8,
    /* A global window is split into parts if a thread would have more loads than this. */
    MAX_UNSPLIT_LOADS = 16,
    LOADS_IN_PART = 8,
    MAX_PARTS = 4096,
    /* A sample this large often comes alone and must fill the chip, so its parts are halved. */
    LARGE_SAMPLE_BYTES = 8 << 20,
    /* A generic kernel gives each part to one thread, so its parts are short and few. */
    GENERIC_TAPS_AT_ONCE = 8,
    MAX_GENERIC_PARTS = 256
};

extern const tp_pipeline_def tp_pipeline_tile;

static bool is_best(const tp_pass *pass) {
    if (pass->backward)
        return false;
    return ((tp_pass_is_global(pass) || !tp_is_regular(pass)) && !pass->generic) ||
           (tp_max_inputs(pass) >= MIN_SHARED_TAPS && tp_overlap(pass) < OVERLAP_LIMIT);
}

static int64_t widest_pack(const tp_pass *pass) {
    return tp_can_align_packs(pass) ? tp_full_gpu_pack(pass)
                                    : tp_widest_pack(pass, &tp_pipeline_tile);
}

static int64_t usual_width(const tp_pass *pass) {
    if (tp_can_align_packs(pass))
        return tp_full_gpu_pack(pass);
    const int64_t width = tp_gpu_width(pass, &tp_pipeline_tile);
    if (tp_packs_hold_taps(pass)) {
        /* A width that followed from the row's length would make a kernel for each length. */
        const bool is_narrowed =
            tp_needs_alignment(pass) && !pass->window_is_fixed && width < tp_full_gpu_pack(pass);
        return pass->choices.first_pass && !is_narrowed ? width : 1;
    }
    /* Each element of a pack is merged across the threads, so eight would cost too much. */
    return tp_min(width, TP_CHUNK_BYTES / pass->lane_bytes);
}

/* Returns the taps in each part of a long global window, or 0 if it stays whole. */
static int64_t split(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].x_extent;
    const int64_t at_once =
        pass->generic ? GENERIC_TAPS_AT_ONCE : tp_taps_at_once(pass, usual_width(pass));
    if (taps <= MAX_UNSPLIT_LOADS * at_once)
        return 0;
    const bool is_large = tp_pack_bytes(pass, tp_input_elements(pass)) > LARGE_SAMPLE_BYTES;
    const int64_t part = at_once * LOADS_IN_PART / (is_large ? 2 : 1);
    return tp_max(part, tp_ceil_pow2(taps / (pass->generic ? MAX_GENERIC_PARTS : MAX_PARTS)));
}

static void choose(const tp_pass *pass, tp_choice *choice) {
    const bool has_shape = tp_block_shape_given(&choice->block_shape);
    int64_t width = usual_width(pass);
    const int64_t thread_tile = choice->block_shape.thread_tile[tp_packs_hold_taps(pass)];
    if (has_shape)
        width = tp_gcd(width, thread_tile);
    /* A thread tile of several packs takes the general loop, which cannot align them. */
    if (has_shape && thread_tile > width)
        width = tp_min(width, tp_widest_pack(pass, &tp_pipeline_tile));
    tp_default_gpu_width(pass, choice, width);
    /* An irregular window's block shape may be meant for packs along M, so the width yields. */
    if (has_shape && !tp_is_regular(pass))
        choice->knob[TP_KNOB_WIDTH] = tp_gcd(choice->knob[TP_KNOB_WIDTH], thread_tile);
    if (!has_shape)
        choice->block_shape = tp_choose_block_shape(pass, (int)choice->knob[TP_KNOB_WIDTH]);
}

/* ---- The launch ---- */

/* The two fast loops move a partial pack back into the row, which must be able to hold it. */
static bool packs_fit_rows(const tp_pass *pass, int width) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    if (tp_needs_alignment(pass))
        return tp_can_align_packs(pass) || (g->x_extent % width == 0 && g->length % width == 0);
    return g->x_extent >= width;
}

/* `tile_n` is the thread tile along N, in packs. */
static int choose_mainloop(const tp_pass *pass, int width, int tile_n) {
    if (pass->backward || tile_n > 1 || (tp_packs_hold_taps(pass) && !packs_fit_rows(pass, width)))
        return TP_GENERAL_LOOP;
    return pass->spatial_axes == 1 ? TP_ONE_AXIS_LOOP : TP_MANY_AXES_LOOP;
}

/* Returns the most terms that a thread adds one after another, which decides whether its sum is
 * compensated. Where one kernel serves windows of any length, there is no bound. */
static int64_t longest_sum(const tp_pass *pass, const tp_work_grid *work, int mainloop,
                           int64_t threads_n, int64_t loads) {
    if (!tp_is_regular(pass) || !pass->choices.last_pass ||
        (mainloop == TP_MANY_AXES_LOOP && !pass->window_is_fixed))
        return INT64_MAX;
    if (mainloop == TP_ONE_AXIS_LOOP)
        return loads + tp_ceil_div(work->chain, threads_n * loads);
    return mainloop == TP_MANY_AXES_LOOP ? work->chain : work->chain / threads_n;
}

static void define_mainloop(const tp_pass *pass, int tile_n, int64_t threads_n, int64_t own_packs,
                            tp_work_grid *work, tp_launch *launch) {
    tp_key *key = &launch->key;
    const int mainloop = choose_mainloop(pass, key->width, tile_n);
    const int64_t loads = tp_min(own_packs, mainloop == TP_GENERAL_LOOP ? MAX_LOADS_IN_GENERAL_LOOP
                                                                        : MAX_LOADS_IN_FLIGHT);
    tp_define(launch, "MAINLOOP", mainloop);
    tp_define(launch, "LOADS_IN_FLIGHT", loads);
    tp_define(launch, "GLOBAL", tp_pass_is_global(pass));
    const bool aligns = mainloop == TP_ONE_AXIS_LOOP && key->width > 1 && tp_can_align_packs(pass);
    tp_define(launch, "ALIGNS", aligns);
    work->chain = longest_sum(pass, work, mainloop, threads_n, loads);
    if (mainloop != TP_GENERAL_LOOP) {
        key->unsigned_offsets = pass->choices.first_pass && tp_strides_are_unsigned(pass);
        if (key->lanes_in_window)
            key->tails =
                aligns || (!tp_needs_alignment(pass) && (key->tails || !pass->window_is_fixed));
    }
    const tp_divider across = tp_divider_of(tp_threads_across(pass, key->width, threads_n));
    tp_declare(launch, "tp_divider threads_across", &across, sizeof across);
    tp_divider packs[3];
    for (int i = 0; i < 3; i++)
        packs[i] = tp_divider_of(work->max_packs[i]);
    tp_declare(launch, "tp_divider max_packs[3]", packs, sizeof packs);
}

/* Defines the grid of threads that tile/gpu/block_reduce.h works with. */
static tilepool_status define_thread_grid(const tp_pass *pass, const tilepool_block_shape *shape,
                                          const tp_block_layout *block, tp_launch *launch) {
    tp_key *key = &launch->key;
    const int64_t threads_m = (int64_t)shape->waves[0] * block->lanes[0];
    const int64_t slots = (shape->waves[1] - 1) * threads_m;
    const int64_t slot_bytes =
        (int64_t)key->width * key->lane_bytes * (tp_values(pass) + tp_pass_tracks_argmax(pass));
    if (slots * slot_bytes > pass->chip->shared_bytes)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "block_shape %s needs %" PRId64 " bytes of shared memory, and %s has %d",
                       tp_block_shape_text(shape).chars, slots * slot_bytes, pass->chip->name,
                       pass->chip->shared_bytes);

    /* Shared memory is sized for the layer's longest window, so that all sizes share a kernel. */
    const int64_t lanes_m = tp_max_lanes_m(pass, key->width);
    const int64_t usual_slots = (block->threads / pass->chip->wave_width - 1) * lanes_m;
    const int64_t reserved = tp_min(usual_slots, pass->chip->shared_bytes / slot_bytes / 2);
    tp_define(launch, "WAVE_SLOTS", tp_max(tp_max(slots, reserved), 1));

    /* Where outputs are neighbours in memory, neighbouring lanes take them, so loads coalesce. */
    const bool m_fastest =
        !tp_packs_hold_taps(pass) && tp_min(lanes_m, block->lanes[0]) >= TP_ROW_OF_LANES;
    tp_define(launch, "M_FASTEST", m_fastest);
    tp_argument(launch, "fast_lane_bits", __builtin_ctz(block->lanes[!m_fastest]));
    tp_argument(launch, "threads_m", threads_m);
    const tp_divider waves_n = tp_divider_of(shape->waves[1]);
    tp_declare(launch, "tp_divider waves_n", &waves_n, sizeof waves_n);
    key->threads = block->threads;
    key->joins_lanes = key->synchronises = 1;
    return TILEPOOL_OK;
}

/* Takes out of the key what the length of a global or irregular window has put there. */
static void serve_any_size(const tp_pass *pass, tp_key *key) {
    if (tp_pass_is_global(pass) && !pass->backward)
        key->untiled_axes = 1 << TP_D | 1 << TP_H | 1 << TP_W;
    if (!pass->choices.last_pass) { /* The last part of a split window may be short. */
        key->padded = 1;
        key->choices.divisor = TP_DIVISOR_VALID;
        key->choices.large_divisor = 0;
    } else if (!pass->window_is_fixed &&
               (!tp_is_regular(pass) || !pass->choices.first_pass || pass->spatial_axes > 1)) {
        tp_allow_large_divisor(pass, key);
    }
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    const tilepool_block_shape *shape = &choice->block_shape;
    tp_key *key = &launch->key;
    tp_block_layout block;
    TP_TRY(tp_block_shape_layout(shape, pass->chip->wave_width, &block));
    const int horizontal = key->lanes_in_window && !pass->backward;
    if (shape->thread_tile[horizontal] % key->width)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline tile: width %d does not divide the thread tile %d", key->width,
                       shape->thread_tile[horizontal]);
    TP_TRY(define_thread_grid(pass, shape, &block, launch));

    const int pack_m = horizontal ? 1 : key->width;
    const int tile_n = shape->thread_tile[1] / (horizontal ? key->width : 1);
    if (tile_n > 1 && key->width > tp_widest_pack(pass, &tp_pipeline_tile))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline tile: packs of width %d are not aligned here, so the thread tile "
                       "must be one pack, not %d",
                       key->width, shape->thread_tile[1]);
    launch->items_per_block = shape->block_tile[0] / pack_m;
    tp_define_pair(launch, "THREAD_TILE", "MN", shape->thread_tile[0] / pack_m, tile_n);
    tp_define(launch, "REPEATS_M", block.repeats[0]);
    define_mainloop(pass, tile_n, (int64_t)shape->waves[1] * block.lanes[1],
                    (int64_t)tile_n * block.repeats[1], work, launch);

    serve_any_size(pass, key);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_tile = {
    .name = "tile",
    .purpose = "global, adaptive and large separate windows on a GPU, and any block shape",
    .knobs = TP_HAS(WIDTH) | TP_HAS(SPLIT),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_WINDOW_SLOPES,
    .takes_block_shape = true,
    .packing = TP_PACKS_IN_WINDOW,
    .lane_axis = tp_along_memory_or_window,
    .widest_pack = widest_pack,
    .gpu = {.is_best = is_best, .split = split, .choose = choose},
    .lay_out = lay_out,
};
