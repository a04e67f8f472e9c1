/* What suits a GPU. Only the band, which is an argument, depends on the batch, so a layer has the
 * same kernels at every batch. */
#include "problems/block_shape.h"
#include "problems/tensor.h"
#include "src/policy/launch.h"
#include "src/policy/stage.h"

enum {
    /* Of the 128 registers that leave room for four waves, these may hold packs. */
    PACK_REGISTERS = 80,
    LOADS_IN_FLIGHT = 4,
    MOST_UNSPLIT_LOADS = 16 /* by one thread */
};

static bool folds(const tp_pass *pass, tp_pipeline pipeline) {
    return tp_lanes_in_window(pass, pipeline) && !pass->backward;
}

static int64_t usual_width(const tp_pass *pass, tp_pipeline pipeline) {
    const int axis = tp_lane_axis(pass, pipeline);
    const int64_t lanes =
        folds(pass, pipeline) ? tp_most_sources_on(pass, axis) : tp_dest_extent(pass, axis);
    return tp_min(tp_widest_pack(pass, pipeline), tp_floor_pow2(lanes));
}

/* The bytes of x or dx in a pack of this width. */
static int64_t pack_bytes(const tp_pass *pass, int64_t width) {
    return width * pass->operand[pass->backward ? TP_DEST : TP_SOURCE].size;
}

/* Four waves of 64 on each SIMD. A small tensor is in the cache, whose latency two can hide. */
static int64_t threads_to_fill(const tp_pass *pass) {
    const int64_t elements =
        tp_tensor_elements(&pass->operand[pass->backward ? TP_DEST : TP_SOURCE].tensor);
    return (int64_t)pass->chip->compute_units *
           (elements > 16000000 / pack_bytes(pass, 1) ? 1024 : 512);
}

static int64_t registers_of(const tp_pass *pass, int64_t width, bool labelled) {
    return tp_ceil_div(width * pass->lane_bytes, 4) * (labelled ? 2 : 1);
}

static int64_t steps_pending(const tp_geometry *axis) {
    return tp_ceil_div(tp_reach(axis), axis->stride);
}

/* The sources in a row of a strip. */
static int64_t source_columns(const tp_pass *pass, int64_t columns) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    return pass->backward ? columns - 1 + steps_pending(across)
                          : tp_min((columns - 1) * across->stride + tp_reach(across),
                                   columns * across->length);
}

/* The registers that a strip's pending rows and one row of terms take. */
static int64_t strip_registers(const tp_pass *pass, int64_t width, int64_t columns) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const bool labelled = pass->choices.indexing != TP_NO_INDICES;
    int64_t pending = steps_pending(down) * columns;
    if (pass->backward && (labelled || steps_pending(down) > 1 || steps_pending(across) > 1))
        pending = tp_reach(down) * columns * across->stride;
    return pending * registers_of(pass, width, labelled && !pass->backward) +
           source_columns(pass, columns) * registers_of(pass, width, labelled && pass->backward);
}

static bool should_roll(const tp_pass *pass, int64_t width) {
    const bool calls_pow = pass->choices.op == TP_LP && pass->choices.power == 0;
    return tp_window_is_small(pass) && !tp_pass_is_global(pass) && !calls_pow && !pass->generic &&
           (tp_overlap(pass) <= 64 || tp_pass_is_routed(pass)) &&
           strip_registers(pass, width, 1) <= PACK_REGISTERS;
}

static bool should_scan(const tp_pass *pass) {
    return tp_overlap(pass) > 9 && !tp_pass_is_routed(pass);
}

/* ---- stage ---- */

/* Roughly the lane instructions of a sample. A wave costs the same however few of its lanes work,
 * and one that waits at the barrier still holds its block's shared memory. */
static double cost_of_band(const tp_pass *pass, const tp_choice *choice, const tp_tile *tile) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t band = choice->knob[TP_KNOB_BAND], columns = choice->knob[TP_KNOB_COLUMNS];
    const int64_t threads = choice->knob[TP_KNOB_THREADS], wave = pass->chip->wave_width;
    const int64_t steps = band + steps_pending(down) - 1;
    const int64_t loads = source_columns(pass, columns) * tp_most_sources_on(pass, TP_D) *
                          (pass->backward ? steps : (band - 1) * down->stride + tp_reach(down));
    const int64_t stores = band * columns * (pass->backward ? across->stride * down->stride : 1);
    const int64_t unit = 80 + 15 * steps + 6 * (loads + stores) * choice->knob[TP_KNOB_WIDTH];
    const int64_t units = tp_units_in(tile);
    const int64_t busy = tp_ceil_div(units, wave) * wave,
                  held = tp_ceil_div(units, threads) * threads;
    return (double)tile->tiles * (double)((busy + held) * unit / 2 + 200 * threads + tile->bytes);
}

static void choose_staged_band(const tp_pass *pass, tp_choice *choice) {
    const int64_t steps = tp_steps_down(pass);
    tp_choice trial = *choice;
    double least = 0;
    choice->knob[TP_KNOB_BAND] = 1;
    for (int64_t most = 1; most <= tp_min(steps, 32); most += 1 + most / 4) {
        tp_tile tile;
        trial.knob[TP_KNOB_BAND] = tp_ceil_div(steps, tp_ceil_div(steps, most));
        if (!tp_find_tile(pass, &trial, &tile))
            break;
        const double cost = cost_of_band(pass, &trial, &tile);
        if (most == 1 || cost < least) {
            least = cost;
            choice->knob[TP_KNOB_BAND] = trial.knob[TP_KNOB_BAND];
        }
    }
}

/* Lanes that are an odd number of elements apart meet no bank twice. */
static int64_t choose_staged_run(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, tp_scan_axis(pass));
    const int64_t most = g->length >= 15 ? 15 : g->length >= 7 ? 7 : g->length;
    return tp_scan_axis(pass) == TP_W ? most : tp_min(most, 8);
}

/* A larger tile spreads a thread's fixed work thinner. But a compute unit of 64 KB holds four waves
 * of 64 on each SIMD only at 64 bytes a thread. */
static int64_t shared_per_thread(const tp_chip *chip) {
    return chip->wave_width == 64 && chip->shared_bytes <= 64 << 10 ? 64 : 96;
}

static void choose_staged_work(const tp_pass *pass, tp_choice *choice) {
    int64_t *knob = choice->knob, width = 1;
    if (pass->contiguous_axis == TP_C) {
        width = usual_width(pass, TP_PIPELINE_STRIP);
        while (tp_dest_extent(pass, TP_C) % width || pack_bytes(pass, width) > 8)
            width /= 2;
    }
    if (knob[TP_KNOB_BAND] || knob[TP_KNOB_COLUMNS] ||
        (!knob[TP_KNOB_RUN] && should_roll(pass, width))) {
        const tp_geometry *across = tp_geometry_on(pass, TP_W);
        /* Lanes an odd number of elements apart meet no bank twice. */
        const bool odd_strip = (across->stride == 1 || (pass->rank == 1 && !pass->backward)) &&
                               strip_registers(pass, width, 3) <= PACK_REGISTERS / 2;
        /* Two planes share each packed instruction. */
        if (pass->lane_bytes == 2 && pass->contiguous_axis != TP_C && pass->rank == 2 &&
            across->stride == 1 && tp_dest_extent(pass, TP_C) % 2 == 0)
            width = 2;
        tp_default_knob(choice, TP_KNOB_WIDTH, width);
        tp_default_knob(choice, TP_KNOB_COLUMNS, odd_strip ? 3 : 1);
        if (!knob[TP_KNOB_BAND])
            choose_staged_band(pass, choice);
    } else if (tp_scan_axis(pass) >= 0) {
        tp_default_knob(choice, TP_KNOB_RUN, choose_staged_run(pass));
    } else if (pass->backward && tp_lanes_in_window(pass, TP_PIPELINE_SPAN)) {
        width = usual_width(pass, TP_PIPELINE_SPAN);
    }
    tp_default_knob(choice, TP_KNOB_WIDTH, width);
}

/* Returns whether a tile with long runs fits. The gradient of a large selecting window, which
 * cannot go one axis at a time, gets the largest block for the sake of its wide margins. */
static bool choose_stage(const tp_pass *given, tp_choice *choice) {
    const tp_pass pass = tp_staged_pass(given);
    const bool wide_margins = tp_pass_is_routed(given) && tp_most_sources(given) > 256;
    tp_tile tile;
    tp_default_knob(choice, TP_KNOB_THREADS, wide_margins ? 1024 : TP_USUAL_THREADS);
    tp_default_knob(choice, TP_KNOB_SHARED,
                    tp_min(shared_per_thread(pass.chip) * choice->knob[TP_KNOB_THREADS],
                           pass.chip->shared_bytes));
    choose_staged_work(&pass, choice);
    return tp_find_tile(&pass, choice, &tile) &&
           (!tile.runs_axis || tile.run_bytes >= TP_LONG_RUN_BYTES);
}

static bool can_stage(const tp_pass *pass) {
    tp_choice choice = {.pipeline = TP_PIPELINE_STAGE};
    return !pass->generic && choose_stage(pass, &choice);
}

/* Whether a wave would use only part of each line that it touches, or load narrowly. */
static bool is_uncoalesced(const tp_pass *pass, tp_pipeline pipeline) {
    const int axis = tp_lane_axis(pass, pipeline);
    const int64_t width = usual_width(pass, pipeline), lanes = tp_dest_extent(pass, axis);
    if (pass->contiguous_axis == TP_C)
        return pack_bytes(pass, lanes) < TP_LINE_BYTES || pack_bytes(pass, width) < 8;
    if (pipeline == TP_PIPELINE_STRIP || axis != TP_W ||
        !tp_packs_are_aligned(pass, pipeline, (int)width) ||
        pack_bytes(pass, width) < TP_CHUNK_BYTES)
        return true;
    return pipeline == TP_PIPELINE_SCAN ? pack_bytes(pass, lanes) < 8 * TP_LINE_BYTES
                                        : !tp_pass_is_global(pass);
}

/* ---- tile ---- */

/* Each thread on N gets a few loads. Side by side on M, enough are left to fill lines. */
static tilepool_block_shape choose_block_shape(const tp_pass *pass, int width) {
    const bool folded = folds(pass, TP_PIPELINE_TILE);
    const int wave = pass->chip->wave_width;
    const int64_t visits = tp_ceil_div(tp_most_sources(pass), folded ? width : 1);
    const int64_t packs = tp_ceil_div(tp_dest_extent(pass, pass->contiguous_axis), width);
    /* The pass that joins the parts of a split has few destinations to spread. */
    const bool few = !pass->choices.first_pass && visits > 256;
    const int threads = few ? 1024 : TP_USUAL_THREADS, waves = threads / wave;
    const int side_by_side = folded ? 1 : (int)tp_min(tp_ceil_pow2(packs), few ? 4 : 16);
    const int threads_n =
        (int)tp_min(tp_floor_pow2(visits / LOADS_IN_FLIGHT), threads / side_by_side);
    const int lanes_n = (int)(folded ? tp_min(threads_n, wave) : tp_ceil_div(threads_n, waves));
    const int waves_n = threads_n / lanes_n;
    const int repeats = (int)tp_min(LOADS_IN_FLIGHT, tp_ceil_div(visits, threads_n));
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
            choose_block_shape(pass, (int)usual_width(pass, TP_PIPELINE_TILE));
        at_once = shape.waves[1] * shape.wave_tile[1];
    }
    if (taps <= MOST_UNSPLIT_LOADS * at_once)
        return 0;
    /* A sample this large often comes alone, and must fill the chip by itself. */
    const bool large = pack_bytes(pass, tp_source_elements(pass)) > 8 << 20;
    const int64_t part = at_once * LOADS_IN_FLIGHT * (large ? 1 : 2);
    return tp_max(part, tp_ceil_pow2(taps / (pass->generic ? 256 : 4096)));
}

/* ---- The choice ---- */

static tp_pipeline choose_pipeline(const tp_pass *pass) {
    const tp_pass staged = tp_staged_pass(pass);
    const bool channels_last = pass->contiguous_axis == TP_C;
    const int64_t sources = tp_most_sources(pass);
    if (should_roll(&staged, 1) && is_uncoalesced(pass, TP_PIPELINE_STRIP) && can_stage(pass))
        return TP_PIPELINE_STAGE;
    const tp_pipeline roll = channels_last ? TP_PIPELINE_STRIP : TP_PIPELINE_ROWS;
    /* A thread for each window is too few where large windows do not overlap. */
    const int64_t taps = pass->axis[0].length * pass->axis[1].length * pass->axis[2].length;
    if (should_roll(pass, usual_width(pass, roll)) && (taps < 16 || tp_overlap(pass) > 1))
        return roll;
    if (should_scan(pass))
        return TP_PIPELINE_SCAN;
    const tp_pipeline plain = sources >= 16 && !tp_pass_is_routed(pass) && tp_overlap(pass) < 2
                                  ? TP_PIPELINE_TILE
                                  : TP_PIPELINE_SPAN;
    /* In shared memory one thread reduces a whole window, so that must be short. */
    const bool short_enough = plain == TP_PIPELINE_SPAN || sources <= 256;
    return short_enough && is_uncoalesced(pass, plain) && can_stage(pass) ? TP_PIPELINE_STAGE
                                                                          : plain;
}

/* As long as leaves enough threads, since overlapping windows load a band's first rows twice. */
static int64_t choose_band(const tp_pass *pass, const tp_choice *choice) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t steps = tp_steps_down(pass);
    const int64_t per_step = choice->knob[TP_KNOB_WIDTH] * choice->knob[TP_KNOB_COLUMNS] *
                             (pass->backward ? across->stride * down->stride : 1);
    const int64_t units = tp_dest_elements(pass) * tp_dest_extent(pass, TP_N) / per_step;
    const int64_t most = tp_min(steps_pending(down) > 1 ? 8 : 1, units / threads_to_fill(pass));
    return tp_ceil_div(steps, tp_ceil_div(steps, tp_max(most, 1)));
}

/* As long as fits the registers, and lets a sample of a few megabytes fill the chip. */
static int64_t choose_run(const tp_pass *pass, int64_t width) {
    const int64_t registers = registers_of(pass, width, pass->choices.indexing != TP_NO_INDICES);
    const int64_t length = tp_geometry_on(pass, tp_scan_axis(pass))->length;
    return tp_min(tp_floor_pow2(PACK_REGISTERS / registers - 3), length > 16 ? 16 : 4);
}

static void choose_knobs(const tp_pass *pass, tp_choice *choice) {
    int64_t *knob = choice->knob;
    /* One axis of a large window, left to the policy. */
    const bool open = !knob[TP_KNOB_WIDTH] && !knob[TP_KNOB_RUN] && !knob[TP_KNOB_THREADS];
    if (choice->pipeline == TP_PIPELINE_SCAN && open && is_uncoalesced(pass, TP_PIPELINE_SCAN) &&
        can_stage(pass))
        choice->pipeline = TP_PIPELINE_STAGE;
    if (choice->pipeline == TP_PIPELINE_STAGE) {
        choose_stage(pass, choice);
        return;
    }
    int64_t width = usual_width(pass, choice->pipeline);
    const bool has_shape = tp_block_shape_given(&choice->block_shape);
    if (has_shape)
        width = tp_gcd(width, choice->block_shape.thread_tile[folds(pass, choice->pipeline)]);
    /* Down a column a long run saves more than a wide pack does. */
    if (choice->pipeline == TP_PIPELINE_SCAN && pass->contiguous_axis != TP_C)
        width = tp_min(width, tp_max(4 / pack_bytes(pass, 1), 2));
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
    } else if (choice->pipeline != TP_PIPELINE_SPAN) {
        const tp_geometry *across = tp_geometry_on(pass, TP_W);
        const bool shares = choice->pipeline == TP_PIPELINE_STRIP && across->stride == 1 &&
                            across->length > 1 && across->dilation == 1 &&
                            pack_bytes(pass, tp_dest_extent(pass, TP_C)) % TP_LINE_BYTES == 0 &&
                            strip_registers(pass, width, 2) <= PACK_REGISTERS * 2 / 3;
        tp_default_knob(choice, TP_KNOB_COLUMNS, shares ? 2 : 1);
        tp_default_knob(choice, TP_KNOB_BAND, choose_band(pass, choice));
    }
}

const tp_tuner tp_gpu_tuner = {choose_pipeline, choose_split, choose_knobs};
