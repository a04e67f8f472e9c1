/* What suits a GPU. On AMD the lean pipelines come first. The rest serve NVIDIA, whose packs must
 * be aligned, and the jobs that the view refuses. */
#include "src/policy/gpu_choice.h"

#include "problems/block_shape.h"
#include "problems/tensor.h"
#include "src/pass/cut.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/policy/cross.h"
#include "src/policy/patch.h"
#include "src/policy/scan.h"
#include "src/policy/stage.h"

enum {
    LOADS_IN_FLIGHT = 4,
    /* For a thread of a flat tile. With more, a tensor of 20 MB no longer fills gfx942. */
    LEAST_FLAT_BYTES = 48,
    MOST_LONE_BYTES = 128,        /* of a window that one thread takes alone */
    LONG_WINDOW_BYTES = 2 << 10,  /* from here on, joining its threads weighs much */
    LARGE_SAMPLE_BYTES = 8 << 20, /* one such often comes alone, and must fill the chip by itself */
    MOST_UNSPLIT_LOADS = 16       /* by one thread */
};

static bool folds(const tp_pass *pass, tp_pipeline pipeline) {
    return tp_lanes_in_window(pass, pipeline) && !pass->backward;
}

/* Each of a pack's lanes is joined across the threads of a tile, so eight would cost too much. */
static bool halves_packs(const tp_pass *pass) {
    return tp_tile_is_flat(pass) && !folds(pass, TP_PIPELINE_TILE) && !pass->generic &&
           pass->lane_bytes > pass->operand[TP_SOURCE].size;
}

int64_t tp_usual_width(const tp_pass *pass, tp_pipeline pipeline) {
    const int axis = tp_lane_axis(pass, pipeline);
    const int64_t lanes =
        folds(pass, pipeline) ? tp_most_sources_on(pass, axis) : tp_dest_extent(pass, axis);
    const int halving = pipeline == TP_PIPELINE_TILE && halves_packs(pass) ? 2 : 1;
    return tp_min(tp_ceil_div(tp_widest_pack(pass, pipeline), halving), tp_floor_pow2(lanes));
}

int64_t tp_pack_bytes(const tp_pass *pass, int64_t width) {
    return width * pass->operand[pass->backward ? TP_DEST : TP_SOURCE].size;
}

/* Four waves of 64 on each SIMD. A small tensor is in the cache, whose latency two can hide. */
static int64_t threads_to_fill(const tp_pass *pass) {
    const int64_t elements =
        tp_tensor_elements(&pass->operand[pass->backward ? TP_DEST : TP_SOURCE].tensor);
    return (int64_t)pass->chip->compute_units * (elements > 16000000 / tp_pack_bytes(pass, 1)
                                                     ? TP_THREADS_TO_FILL_UNIT
                                                     : TP_THREADS_TO_FILL_UNIT / 2);
}

static int64_t registers_of(const tp_pass *pass, int64_t width, bool labelled) {
    return tp_ceil_div(width * pass->lane_bytes, 4) * (labelled ? 2 : 1);
}

int64_t tp_source_columns(const tp_pass *pass, int64_t columns) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    return pass->backward ? columns - 1 + tp_steps_pending(across)
                          : tp_min((columns - 1) * across->stride + tp_reach(across),
                                   columns * across->length);
}

int64_t tp_strip_registers(const tp_pass *pass, int64_t width, int64_t columns) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const bool labelled = pass->choices.indexing != TP_NO_INDICES;
    int64_t pending = tp_steps_pending(down) * columns;
    if (pass->backward && (labelled || tp_steps_pending(down) > 1 || tp_steps_pending(across) > 1))
        pending = tp_reach(down) * columns * across->stride;
    return pending * registers_of(pass, width, labelled && !pass->backward) +
           tp_source_columns(pass, columns) * registers_of(pass, width, labelled && pass->backward);
}

bool tp_should_roll(const tp_pass *pass, int64_t width) {
    const bool calls_pow = pass->choices.op == TP_LP && pass->choices.power == 0;
    /* Past this a scan does less work. A staged band is short, so it gets there sooner. */
    const double most_overlap = pass->contiguous_axis == TP_C ? 64 : 36;
    return tp_window_is_small(pass) && !tp_pass_is_global(pass) && !calls_pow && !pass->generic &&
           (tp_overlap(pass) <= most_overlap || tp_pass_is_routed(pass)) &&
           tp_strip_registers(pass, width, 1) <= TP_PACK_REGISTERS;
}

static bool should_scan(const tp_pass *pass) {
    return tp_overlap(pass) > 9 && !tp_pass_is_routed(pass);
}

/* Whether a wave would use only part of each line that it touches, or load narrowly. */
static bool is_uncoalesced(const tp_pass *pass, tp_pipeline pipeline) {
    const int axis = tp_lane_axis(pass, pipeline);
    const int64_t width = tp_usual_width(pass, pipeline), lanes = tp_dest_extent(pass, axis);
    if (pass->contiguous_axis == TP_C)
        return tp_pack_bytes(pass, lanes) < TP_LINE_BYTES || tp_pack_bytes(pass, width) < 8;
    if (pipeline == TP_PIPELINE_STRIP || axis != TP_W ||
        !tp_packs_are_aligned(pass, pipeline, (int)width) ||
        tp_pack_bytes(pass, width) < TP_CHUNK_BYTES)
        return true;
    if (pipeline == TP_PIPELINE_SCAN)
        return tp_pack_bytes(pass, lanes) < 8 * TP_LINE_BYTES;
    return !tp_pass_is_global(pass);
}

/* ---- tile ---- */

static bool is_large(const tp_pass *pass) {
    return tp_pack_bytes(pass, tp_source_elements(pass)) > LARGE_SAMPLE_BYTES;
}

/* The least loads for one thread. A power of two of threads leaves each up to twice as many. */
static int64_t choose_loads(const tp_pass *pass, int64_t visits, int64_t pack_bytes) {
    if (!tp_tile_is_flat(pass))
        return visits < 32 && !folds(pass, TP_PIPELINE_TILE) ? 2 * LOADS_IN_FLIGHT
                                                             : LOADS_IN_FLIGHT;
    if (visits * pack_bytes <= MOST_LONE_BYTES)
        return visits;
    const bool is_long = visits * pack_bytes >= LONG_WINDOW_BYTES && !is_large(pass);
    return tp_min(LEAST_FLAT_BYTES * (is_long ? 2 : 1) / pack_bytes, TP_MOST_FLAT_LOADS);
}

/* Each thread on N gets a few loads. Side by side on M, enough are left to fill lines. */
static tilepool_block_shape choose_block_shape(const tp_pass *pass, int width) {
    const bool folded = folds(pass, TP_PIPELINE_TILE), flat = tp_tile_is_flat(pass);
    const int wave = pass->chip->wave_width;
    const int64_t visits = tp_ceil_div(tp_most_sources(pass), folded ? width : 1);
    const int64_t packs = tp_ceil_div(tp_dest_extent(pass, pass->contiguous_axis), width);
    const int64_t pack_bytes = (int64_t)width * pass->operand[TP_SOURCE].size;
    /* The pass that joins the parts of a split has few destinations to spread. */
    const bool few = !pass->choices.first_pass && visits > 256;
    /* Where pixels straddle lines, a block takes several, so that those at its sides weigh little.
     */
    const int lines = tp_pack_bytes(pass, tp_dest_extent(pass, TP_C)) % TP_LINE_BYTES ? 4 : 1;
    const int64_t in_line =
        flat ? tp_min(tp_ceil_div(lines * TP_LINE_BYTES, pack_bytes), wave) : 16;
    const int side_by_side = folded ? 1 : (int)tp_min(tp_ceil_pow2(packs), few ? 4 : in_line);
    const int64_t loads = choose_loads(pass, visits, pack_bytes);
    const int most_threads = few ? 1024 : flat && !folded ? 2 * TP_USUAL_THREADS : TP_USUAL_THREADS;
    const int threads_n = (int)tp_min(tp_floor_pow2(visits / loads), most_threads / side_by_side);
    const int threads =
        few ? most_threads : (int)tp_max(threads_n * side_by_side, TP_USUAL_THREADS);
    const int waves = threads / wave;
    /* Lanes are joined more cheaply than waves, as far as they leave a wave whole lines. */
    const int lanes_n = (int)(folded || flat ? tp_min(threads_n, wave / side_by_side)
                                             : tp_ceil_div(threads_n, waves));
    const int waves_n = threads_n / lanes_n;
    const int64_t own = tp_ceil_div(visits, threads_n);
    const int64_t rounds = tp_ceil_div(own, tp_min(2 * loads, TP_MOST_FLAT_LOADS));
    const int repeats = (int)(flat ? tp_ceil_div(own, rounds) : tp_min(LOADS_IN_FLIGHT, own));
    const int tile_m = folded ? 1 : width, tile_n = folded ? width : 1;
    const int wave_m = wave / lanes_n * tile_m, wave_n = lanes_n * tile_n;
    return (tilepool_block_shape){{waves / waves_n, waves_n},
                                  {waves / waves_n * wave_m, waves_n * wave_n * repeats},
                                  {wave_m, wave_n},
                                  {tile_m, tile_n}};
}

static int64_t choose_split(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].input;
    int64_t at_once = 8; /* taps that the threads of one destination visit together */
    if (!pass->generic) {
        const tilepool_block_shape shape =
            choose_block_shape(pass, (int)tp_usual_width(pass, TP_PIPELINE_TILE));
        at_once = shape.waves[1] * shape.wave_tile[1];
    }
    if (taps <= MOST_UNSPLIT_LOADS * at_once)
        return 0;
    const int64_t usual = at_once * LOADS_IN_FLIGHT * (is_large(pass) ? 1 : 2);
    const int64_t part = usual * (halves_packs(pass) ? 2 : 1);
    return tp_max(part, tp_ceil_pow2(taps / (pass->generic ? 256 : 4096)));
}

/* ---- The choice ---- */

/* The pipelines that rely on loads without alignment, or TP_PIPELINES. */
static tp_pipeline choose_lean_pipeline(const tp_pass *pass) {
    if (tp_can_spread(pass))
        return TP_PIPELINE_SPREAD;
    if (tp_pass_is_global(pass) && tp_tile_is_flat(pass) && !pass->generic)
        return TP_PIPELINE_TILE;
    tp_choice patch = {.pipeline = TP_PIPELINE_PATCH}, cross = {.pipeline = TP_PIPELINE_CROSS};
    const double patch_cost = tp_choose_patch(pass, &patch);
    if (patch_cost > 0 && tp_window_is_plain(pass))
        return TP_PIPELINE_PATCH;
    const double cross_cost = tp_choose_cross(pass, &cross);
    if (cross_cost > 0 && (patch_cost == 0 || cross_cost < patch_cost))
        return TP_PIPELINE_CROSS;
    return patch_cost > 0 ? TP_PIPELINE_PATCH : TP_PIPELINES;
}

static tp_pipeline choose_pipeline(const tp_pass *pass) {
    const tp_pipeline lean = choose_lean_pipeline(pass);
    if (lean != TP_PIPELINES)
        return lean;
    const tp_pass staged = tp_staged_pass(pass);
    const bool channels_last = pass->contiguous_axis == TP_C;
    const int64_t sources = tp_most_sources(pass);
    /* Where packs need no alignment, `rows` does half the work of a staged strip. */
    if (pass->chip->vendor == TP_VENDOR_NVIDIA && tp_should_roll(&staged, 1) &&
        is_uncoalesced(pass, TP_PIPELINE_STRIP) && tp_can_stage(pass))
        return TP_PIPELINE_STAGE;
    const tp_pipeline roll = channels_last ? TP_PIPELINE_STRIP : TP_PIPELINE_ROWS;
    /* A thread for each window is too few where large windows do not overlap. */
    const int64_t taps = pass->axis[0].length * pass->axis[1].length * pass->axis[2].length;
    if (tp_should_roll(pass, tp_usual_width(pass, roll)) && (taps < 16 || tp_overlap(pass) > 1))
        return roll;
    if (should_scan(pass))
        return TP_PIPELINE_SCAN;
    const tp_pipeline plain = sources >= 16 && !tp_pass_is_routed(pass) && tp_overlap(pass) < 3
                                  ? TP_PIPELINE_TILE
                                  : TP_PIPELINE_SPAN;
    /* In shared memory one thread reduces a whole window, so that must be short. */
    const bool short_enough = plain == TP_PIPELINE_SPAN || sources <= 256;
    return short_enough && is_uncoalesced(pass, plain) && tp_can_stage(pass) ? TP_PIPELINE_STAGE
                                                                             : plain;
}

/* As long as leaves enough threads, since overlapping windows load a band's first rows twice. */
static int64_t choose_band(const tp_pass *pass, const tp_choice *choice) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t steps = tp_steps_down(pass);
    const int64_t per_step = choice->knob[TP_KNOB_WIDTH] * choice->knob[TP_KNOB_COLUMNS] *
                             (pass->backward ? across->stride * down->stride : 1);
    const int64_t units = tp_dest_elements(pass) * tp_dest_extent(pass, TP_N) / per_step;
    const int64_t most = tp_min(tp_steps_pending(down) > 1 ? 8 : 1, units / threads_to_fill(pass));
    return tp_ceil_div(steps, tp_ceil_div(steps, tp_max(most, 1)));
}

/* As long as fits the registers, and lets a sample of a few megabytes fill the chip. */
static int64_t choose_run(const tp_pass *pass, int64_t width) {
    const int64_t registers = registers_of(pass, width, pass->choices.indexing != TP_NO_INDICES);
    const int64_t length = tp_geometry_on(pass, tp_scan_axis(pass))->length;
    return tp_min(tp_floor_pow2(TP_PACK_REGISTERS / registers - 3), length > 16 ? 16 : 4);
}

static void choose_knobs(const tp_pass *pass, tp_choice *choice) {
    int64_t *knob = choice->knob;
    /* One axis of a large window, left to the policy. */
    const bool open = !knob[TP_KNOB_WIDTH] && !knob[TP_KNOB_RUN] && !knob[TP_KNOB_THREADS];
    if (choice->pipeline == TP_PIPELINE_SCAN && open && is_uncoalesced(pass, TP_PIPELINE_SCAN) &&
        tp_can_stage(pass))
        choice->pipeline = TP_PIPELINE_STAGE;
    if (choice->pipeline == TP_PIPELINE_STAGE) {
        tp_choose_stage(pass, choice);
        return;
    }
    if (tp_is_on_view(choice->pipeline)) {
        (choice->pipeline == TP_PIPELINE_PATCH ? tp_choose_patch : tp_choose_cross)(pass, choice);
        return;
    }
    int64_t width = tp_usual_width(pass, choice->pipeline);
    const bool has_shape = tp_block_shape_given(&choice->block_shape);
    if (has_shape)
        width = tp_gcd(width, choice->block_shape.thread_tile[folds(pass, choice->pipeline)]);
    /* Down a column a long run saves more than a wide pack does. */
    if (choice->pipeline == TP_PIPELINE_SCAN && pass->contiguous_axis != TP_C)
        width = tp_min(width, tp_max(4 / tp_pack_bytes(pass, 1), 2));
    /* With so few channels, a partial pack would be much of the work. */
    if (pass->contiguous_axis == TP_C && tp_dest_extent(pass, TP_C) < 4 * width)
        width = tp_gcd(width, tp_dest_extent(pass, TP_C));
    tp_default_knob(choice, TP_KNOB_WIDTH, width);
    width = knob[TP_KNOB_WIDTH];
    if (choice->pipeline == TP_PIPELINE_TILE) {
        if (!has_shape)
            choice->block_shape = choose_block_shape(pass, (int)width);
        return;
    }
    tp_default_knob(choice, TP_KNOB_THREADS, TP_USUAL_THREADS);
    /* Planes share the geometry of a gradient, which is most of its work. */
    const bool spreads = choice->pipeline == TP_PIPELINE_SPAN && pass->backward &&
                         pass->contiguous_axis != TP_C && tp_pass_is_global(pass);
    tp_default_knob(choice, TP_KNOB_GROUP, spreads ? 2 : 1);
    if (choice->pipeline == TP_PIPELINE_SCAN) {
        tp_default_knob(choice, TP_KNOB_RUN, choose_run(pass, width));
    } else if (choice->pipeline == TP_PIPELINE_SPREAD) {
        const int64_t packs =
            tp_ceil_div(tp_dest_extent(pass, TP_W), pass->contiguous_axis == TP_W ? width : 1);
        const int64_t most =
            tp_max(LOADS_IN_FLIGHT * TP_CHUNK_BYTES / tp_pack_bytes(pass, width), 1);
        tp_default_knob(choice, TP_KNOB_BAND, tp_ceil_div(packs, tp_ceil_div(packs, most)));
    } else if (choice->pipeline != TP_PIPELINE_SPAN) {
        const tp_geometry *across = tp_geometry_on(pass, TP_W);
        const bool shares = choice->pipeline == TP_PIPELINE_STRIP && across->stride == 1 &&
                            across->length > 1 && across->dilation == 1 &&
                            tp_pack_bytes(pass, tp_dest_extent(pass, TP_C)) % TP_LINE_BYTES == 0 &&
                            tp_strip_registers(pass, width, 2) <= TP_PACK_REGISTERS * 2 / 3;
        tp_default_knob(choice, TP_KNOB_COLUMNS, shares ? 2 : 1);
        tp_default_knob(choice, TP_KNOB_BAND, choose_band(pass, choice));
    }
}

const tp_tuner tp_gpu_tuner = {choose_pipeline, choose_split, choose_knobs};
