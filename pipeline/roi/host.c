/* roi's definition. A first launch writes each box's table into the workspace, and the last pools
 * by those tables. Backward has one between them, which finds the boxes that meet each tile. No key
 * depends on a size of the image, on the batch or on the boxes, and all jobs with the same lanes
 * share all but the last. */
#include "pipeline/roi/records.h"
#include "problems/error.h"
#include "problems/job_limits.h"
#include "src/pass/arguments.h"
#include "src/pass/packs.h"
#include "src/policy/launches.h"

#include <stdio.h>
#include <string.h>

/* Tables hold 32-bit numbers. */
enum { MAX_ROI_BINS = 1 << 16, MAX_ROI_SIDE = 1 << 29 };
/* Neighbouring bins share two taps, and more where f32 rounds the places of a huge box. Its width
 * is at most 2^25, so the three roundings of a place move it by under 7 positions either way. */
enum { SHARED_TAPS = 16 };

/* These were timed on a CPU. */
enum {
    FORWARD_PACKS = 8,    /* in channels last; half as many with indices */
    READS_FOR_A_BIN = 4,  /* elements of x, for the cost of a launch */
    BYTES_FOR_A_TAP = 64, /* of a copy that takes as long as working one out */
};

/* The tile of dx that a CPU thread owns. The sizes below were timed. */
typedef struct cpu_tile {
    int64_t rows, columns;
    int64_t channel_bytes; /* of the sums at one position */
} cpu_tile;

static const cpu_tile channels_first_tile = {.rows = 24, .columns = 64, .channel_bytes = 64};
static const cpu_tile channels_last_tile = {.rows = 8, .columns = 8, .channel_bytes = 1024};
/* This is for a dx in channels last whose dy is in channels first. Each tile that a bin meets
 * transposes the bin's dy again, so a tile has more positions. */
static const cpu_tile mixed_layout_tile = {.rows = 16, .columns = 24, .channel_bytes = 256};

/* These were counted for a GPU. */
enum {
    ROI_THREADS = 64,   /* in a block of backward, the tables or the sets */
    MAX_GPU_LANES = 4,  /* so that a wave has 256 channels of one row of bins */
    SUM_BYTES = 256,    /* in a thread's registers, which leaves four waves a SIMD */
    ROWS_IN_FLIGHT = 4, /* as many as a bin reads at a sampling ratio of 2 */
};

extern const tp_pipeline_def tp_pipeline_roi;

/* What a work item of the last launch covers. */
typedef struct roi_shape {
    int64_t width, group; /* lanes in a pack, and packs */
    int64_t tile[2];      /* backward: positions along H and W */
    bool along_w;         /* x or dx is moved in packs along W, which are transposed */
} roi_shape;

/* Where the tables lie in the workspace. */
typedef struct roi_tables {
    int64_t taps[2]; /* the most along H and W */
    int64_t sides_bytes, table_bytes;
    int64_t tiles[2]; /* backward: along H and W */
    int64_t sets_offset, set_words;
    tp_operand operand;
} roi_tables;

static bool is_best(const tp_pass *pass) {
    return tp_has_boxes(&pass->window);
}

static const char *refusal(const tp_pass *pass) {
    return is_best(pass) ? NULL : "is for boxes";
}

static bool is_roi_pool(const tp_pass *pass) {
    return pass->window.kind == TILEPOOL_ROI_POOL;
}

static int image_operand(const tp_pass *pass) {
    return pass->backward ? TP_OUTPUT : TP_INPUT;
}

/* ---- The tables ---- */

static tilepool_status borrow_tables(const tp_pass *pass, const roi_shape *shape,
                                     tp_schedule *schedule, roi_tables *tables) {
    const int64_t ratio = pass->window.sampling_ratio, boxes = pass->window.max_boxes;
    memset(tables, 0, sizeof *tables);
    for (int i = 0; i < 2; i++) {
        const tp_geometry *g = tp_geometry_on(pass, TP_H + i);
        if (g->y_extent > MAX_ROI_BINS)
            return tp_fail(TILEPOOL_UNSUPPORTED, "a box may have up to 2^16 bins along each axis");
        if (g->x_extent > MAX_ROI_SIDE || tp_plane_elements(pass) > INT32_MAX ||
            pass->operand[image_operand(pass)].tensor.extent[TP_N] > INT32_MAX)
            return tp_fail(TILEPOOL_UNSUPPORTED,
                           "boxes need fewer than 2^31 images, each with fewer than 2^31 "
                           "positions and with sides of up to 2^29");
        const int64_t dense = g->x_extent + SHARED_TAPS * g->y_extent;
        if (!is_roi_pool(pass))
            tables->taps[i] = ratio ? tp_min(dense, 2 * ratio * g->y_extent) : dense;
        tables->table_bytes += g->y_extent * (int64_t)sizeof(tp_roi_bin) +
                               tables->taps[i] * TP_LANES_IN_TAP * pass->lane_bytes;
        tables->tiles[i] = tp_ceil_div(g->x_extent, shape->tile[i]);
    }
    tables->table_bytes = tp_ceil_div(tables->table_bytes, TP_CHUNK_BYTES) * TP_CHUNK_BYTES;
    tables->set_words = tp_ceil_div(boxes, TP_BOXES_IN_WORD);
    if (tp_saturating_product(boxes, tables->table_bytes) > TP_MAX_ELEMENTS)
        return tp_fail(TILEPOOL_UNSUPPORTED, "max_boxes makes a workspace past 2^48 bytes");
    int64_t sets_bytes = 0;
    if (pass->backward) {
        const int64_t batch = tp_output_extent(pass, TP_N),
                      lines = tables->tiles[0] + tables->tiles[1];
        if (tp_saturating_product(batch * (lines + 1), tables->set_words) > TP_MAX_ELEMENTS)
            return tp_fail(TILEPOOL_UNSUPPORTED, "max_boxes is too large for this many images");
        sets_bytes = (lines + batch) * tables->set_words * (int64_t)sizeof(tp_u64);
    }
    tables->sides_bytes = 2 * boxes * (int64_t)sizeof(tp_roi_side);
    tables->sets_offset = tables->sides_bytes + boxes * tables->table_bytes;
    const int64_t bytes[TP_AXES] = {1, 1, 1, 1, tables->sets_offset + sets_bytes};
    tables->operand = tp_borrow_workspace(schedule, bytes, TP_W, 1, 1);
    tables->operand.size = 0; /* it is not read in packs, and has offsets of its own */
    tables->operand.tensor.stride[TP_W] = 0;
    return TILEPOOL_OK;
}

/* Begins a launch with what all have. */
static tp_launch *begin_launch(const tp_pass *pass, const roi_tables *tables, int threads,
                               tp_schedule *schedule) {
    tp_launch *launch = &schedule->launch[schedule->count++];
    memset(launch, 0, sizeof *launch);
    tp_key *key = &launch->key;
    key->threads = tp_on_cpu(pass) ? 1 : threads;
    key->choices = pass->choices;
    key->lane_bytes = pass->lane_bytes;
    key->float_lanes = 1;
    key->width = 1;
    key->lane_axis = key->fastest_axis = TP_C;
    key->spatial_axes = 2;
    launch->items_per_block = key->threads;
    tp_place_views(pass, launch);
    tp_argument(launch, "sides_bytes", tables->sides_bytes);
    tp_argument(launch, "table_bytes", tables->table_bytes);
    tp_argument(launch, "sets_offset", tables->sets_offset);
    tp_argument(launch, "set_words", tables->set_words);
    tp_argument(launch, "tile_rows", tables->tiles[0]);
    tp_argument(launch, "tile_columns", tables->tiles[1]);
    return launch;
}

/* The pass of a launch that reads no tensor. It has no operation either, so its key names the
 * default one. */
static tp_pass without_tensors(tp_pass pass) {
    pass.generic = false;
    pass.choices = (tp_choices){.input_type = pass.lane_bytes == 8 ? TP_F64 : TP_F32,
                                .window_kind = TP_ROIS,
                                .first_pass = 1,
                                .last_pass = 1};
    for (int i = 0; i < TP_OPERANDS; i++)
        if (i != TP_SAVED && i != TP_BOXES)
            pass.operand[i].binding.buffer = TP_BUFFER_NONE;
    return pass;
}

static tilepool_status add_table_launch(const tp_pass *given, const roi_tables *tables,
                                        tp_schedule *schedule) {
    const tp_pass pass = without_tensors(*given);
    const int64_t bins = tp_geometry_on(&pass, TP_H)->y_extent + pass.axis[2].y_extent;
    tp_launch *launch = begin_launch(&pass, tables, ROI_THREADS, schedule);
    snprintf(launch->key.pipeline, sizeof launch->key.pipeline, "roi_table");
    snprintf(launch->key.folder, sizeof launch->key.folder, "roi/table");
    launch->key.untiled_axes = 1 << TP_H | 1 << TP_W;
    tp_argument(launch, "taps_down", tables->taps[0]);
    tp_argument(launch, "taps_across", tables->taps[1]);
    tp_argument(launch, "selects", is_roi_pool(&pass));
    tp_argument(launch, "sampling_ratio", pass.window.sampling_ratio);
    tp_argument(launch, "aligned", pass.window.aligned);
    tp_argument(launch, "f64_boxes", pass.window.bounds_type == TILEPOOL_F64);

    const tp_work_grid work = {.items = {1, 2, 1, 1, 1}};
    TP_TRY(tp_fill_arguments(&pass, &work, launch));
    launch->key.wide = 1; /* it has so little work that one kernel may as well serve any size */
    launch->args.scale = pass.window.spatial_scale;
    launch->items_per_count = 2;
    launch->cost_per_count = (bins + tables->taps[0] + tables->taps[1]) * BYTES_FOR_A_TAP;
    return TILEPOOL_OK;
}

static tilepool_status add_sets_launch(tp_pass pass, const roi_shape *shape,
                                       const roi_tables *tables, tp_schedule *schedule) {
    pass.lane_bytes = 4; /* it has no lanes, so one kernel serves every type */
    pass = without_tensors(pass);
    tp_launch *launch = begin_launch(&pass, tables, ROI_THREADS, schedule);
    snprintf(launch->key.pipeline, sizeof launch->key.pipeline, "roi_sets");
    snprintf(launch->key.folder, sizeof launch->key.folder, "roi/sets");
    launch->key.fastest_axis = TP_H;
    launch->key.untiled_axes = 1 << TP_W;
    tp_argument(launch, "tile_height", shape->tile[0]);
    tp_argument(launch, "tile_width", shape->tile[1]);

    const int64_t sets = tables->tiles[0] + tables->tiles[1] + 1;
    const tp_work_grid work = {.items = {1, tables->set_words, 1, sets, 1}};
    launch->items_per_sample = tables->set_words * sets;
    TP_TRY(tp_fill_arguments(&pass, &work, launch));
    launch->key.wide = 1;
    launch->cost_per_count = sets * (int64_t)sizeof(tp_roi_side);
    return TILEPOOL_OK;
}

/* ---- Pooling ---- */

static bool lies_along_w(const tp_pass *pass) {
    const tp_tensor *image = &pass->operand[image_operand(pass)].tensor;
    return image->stride[TP_W] == 1 || (image->extent[TP_W] == 1 && image->stride[TP_C] != 1);
}

static roi_shape shape_on_cpu(const tp_pass *pass) {
    const int64_t pack_bytes = pass->chip->vector_bytes, width = pack_bytes / pass->lane_bytes;
    const bool along_w = !pass->generic && lies_along_w(pass);
    const bool is_channels_last = !pass->generic && !along_w;
    cpu_tile tile = channels_last_tile;
    int64_t group = 1;
    if (!pass->backward) {
        if (is_channels_last)
            group = pass->choices.indexing ? FORWARD_PACKS / 2 : FORWARD_PACKS;
    } else if (is_channels_last) {
        if (!tp_is_contiguous(&pass->operand[TP_INPUT], TP_C))
            tile = mixed_layout_tile;
        const int64_t packs = tp_ceil_pow2(tp_ceil_div(tp_output_extent(pass, TP_C), width));
        group = tp_min(packs, tile.channel_bytes / pack_bytes);
    } else {
        tile = channels_first_tile;
        group = tile.channel_bytes / pack_bytes;
    }
    return (roi_shape){width, group, {tile.rows, tile.columns}, along_w};
}

/* A pack divides the channels, so it has no tail. Backward, a block should have a pack for each of
 * its threads. */
static roi_shape shape_on_gpu(const tp_pass *pass) {
    const int64_t channels = tp_output_extent(pass, TP_C);
    roi_shape shape = {1, 1, {1, 1}, false};
    if (!pass->generic)
        shape.width =
            tp_gcd(tp_min(tp_widest_pack(pass, &tp_pipeline_roi), MAX_GPU_LANES), channels);
    if (!pass->backward)
        return shape;
    shape.width = tp_min(shape.width, tp_floor_pow2(channels / ROI_THREADS));
    shape.along_w = !pass->generic && !tp_needs_alignment(pass) && lies_along_w(pass);
    const int64_t places = SUM_BYTES / pass->lane_bytes / MAX_GPU_LANES;
    shape.tile[1] = MAX_GPU_LANES;
    shape.tile[0] = places / shape.tile[1];
    return shape;
}

static tp_work_grid grid_of(const tp_pass *pass, const roi_shape *shape, tp_launch *launch) {
    tp_key *key = &launch->key;
    tp_work_grid work = {.items = {1, tp_output_extent(pass, TP_C), 1, tp_output_extent(pass, TP_H),
                                   tp_output_extent(pass, TP_W)}};
    tp_join_items(&work, TP_C, shape->width * shape->group);
    if (pass->backward) {
        tp_join_items(&work, TP_C, key->threads);
        tp_join_items(&work, TP_H, shape->tile[0]);
        tp_join_items(&work, TP_W, shape->tile[1]);
        key->fastest_axis = shape->along_w ? TP_W : TP_C;
        launch->items_per_block = 1;
    } else if (tp_on_cpu(pass)) {
        work.items[TP_H] = work.items[TP_W] = 1;
        key->untiled_axes = 1 << TP_H | 1 << TP_W;
    } else if (!pass->generic && lies_along_w(pass)) {
        key->fastest_axis = TP_W;
    } else {
        work.items[TP_W] = 1;
        key->untiled_axes = 1 << TP_W;
    }
    return work;
}

/* Forward stores a row of bins at a time, and backward loads whole packs that may span rows. */
static bool has_bins_along_w(const tp_pass *pass, const roi_shape *shape, int operand) {
    const tp_tensor *bins = &pass->operand[operand].tensor;
    if (!pass->operand[operand].size)
        return true;
    const int64_t rows = bins->extent[TP_H], columns = bins->extent[TP_W];
    const bool fills_packs = bins->stride[TP_H] == columns && rows * columns >= shape->width;
    return columns > 1 && bins->stride[TP_W] == 1 && (!pass->backward || fills_packs);
}

static bool moves_y_along_w(const tp_pass *pass, const roi_shape *shape) {
    return tp_on_cpu(pass) && !pass->generic &&
           has_bins_along_w(pass, shape, pass->backward ? TP_INPUT : TP_OUTPUT) &&
           has_bins_along_w(pass, shape, pass->backward ? TP_INPUT_INDICES : TP_OUTPUT_INDICES);
}

static void define_constants(const tp_pass *pass, const roi_shape *shape, tp_launch *launch) {
    tp_key *key = &launch->key;
    snprintf(key->pipeline, sizeof key->pipeline, "roi");
    key->backward = pass->backward;
    key->width = (int32_t)shape->width;
    key->tails = tp_on_cpu(pass);
    key->prefetches = tp_on_cpu(pass) && !pass->generic && !pass->backward && !shape->along_w;
    for (int i = 0; i < TP_OPERANDS; i++) {
        const bool is_transposed = shape->along_w && (i == image_operand(pass) || i == TP_X);
        if (pass->operand[i].size && !is_transposed)
            key->choices.contiguous |= tp_is_contiguous(&pass->operand[i], TP_C) << i;
    }
    tp_define(launch, "GROUP", shape->group);
    tp_define(launch, "ALONG_W", shape->along_w);
    tp_define(launch, "Y_ALONG_W", moves_y_along_w(pass, shape));
    tp_define_pair(launch, "TILE", "HW", shape->tile[0], shape->tile[1]);
    const bool is_serial = tp_on_cpu(pass) || pass->generic || pass->backward;
    tp_define(launch, "IN_FLIGHT", is_serial ? 1 : ROWS_IN_FLIGHT);
}

/* The arguments already hold the choices. */
static void make_generic(tp_key *key) {
    key->generic = TP_ALL_CHOICES;
    key->choices = (tp_choices){.facts = TP_SELECTS | TP_ADDS | TP_UNIT_SLOPE | TP_DIVIDES};
    key->wide = 1;
}

static tilepool_status add_pooling_launch(const tp_pass *pass, const roi_shape *shape,
                                          const roi_tables *tables, tp_schedule *schedule) {
    tp_launch *launch =
        begin_launch(pass, tables, pass->backward ? ROI_THREADS : TP_USUAL_THREADS, schedule);
    define_constants(pass, shape, launch);
    const tp_work_grid work = grid_of(pass, shape, launch);
    launch->items_per_sample = work.items[TP_C] * work.items[TP_H] * work.items[TP_W];
    TP_TRY(tp_fill_arguments(pass, &work, launch));
    launch->args.streaming_batch = INT64_MAX;
    if (pass->generic)
        make_generic(&launch->key);

    const int64_t size = pass->operand[TP_OUTPUT].size;
    const int64_t bins = pass->backward ? tp_input_elements(pass) : tp_output_elements(pass);
    launch->cost_per_count = READS_FOR_A_BIN * bins * size;
    launch->cost_per_sample = pass->backward ? tp_output_elements(pass) * size : 0;
    if (!pass->backward) { /* y has a sample for each box */
        launch->items_per_count = launch->items_per_sample;
        launch->items_per_sample = 0;
    }
    return TILEPOOL_OK;
}

static tilepool_status add_launches(const tp_pass *given, tp_choice *choice,
                                    tp_schedule *schedule) {
    (void)choice;
    /* The usual numerics are for a window as large as the image, and would change with its size. */
    tp_pass pass = *given;
    pass.lane_bytes = pass.choices.input_type == TP_F64 ? 8 : 4;
    pass.choices = (tp_choices){.op = given->choices.op,
                                .facts = given->choices.facts,
                                .input_type = given->choices.input_type,
                                .output_type = given->choices.output_type,
                                .indexing = given->choices.indexing ? TP_INDEX_PAST_ORIGIN : 0,
                                .window_kind = TP_ROIS,
                                .first_pass = 1,
                                .last_pass = 1};
    const roi_shape shape = tp_on_cpu(&pass) ? shape_on_cpu(&pass) : shape_on_gpu(&pass);
    roi_tables tables;
    TP_TRY(borrow_tables(&pass, &shape, schedule, &tables));
    pass.operand[TP_SAVED] = tables.operand;
    TP_TRY(add_table_launch(&pass, &tables, schedule));
    pass.operand[TP_BOXES].binding.buffer = TP_BUFFER_NONE;
    if (pass.backward)
        TP_TRY(add_sets_launch(pass, &shape, &tables, schedule));
    schedule->main = schedule->count;
    return add_pooling_launch(&pass, &shape, &tables, schedule);
}

/* It has no knobs. */
static void choose(const tp_pass *pass, tp_choice *choice) {
    (void)pass, (void)choice;
}

const tp_pipeline_def tp_pipeline_roi = {.name = "roi",
                                         .purpose = "RoI pool and RoI align",
                                         .supports = TP_BOXES_AS_WINDOWS,
                                         .refusal = refusal,
                                         .cpu = {.is_best = is_best, .choose = choose},
                                         .gpu = {.is_best = is_best, .choose = choose},
                                         .add_launches = add_launches};
