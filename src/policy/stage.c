#include "src/policy/stage.h"

#include "problems/error.h"
#include "problems/job_limits.h"
#include "src/pass/arguments.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/policy/scan.h"

#include <inttypes.h>

enum { SAMPLE_AXES = TP_AXES - 1 };
/* The partly used lines at the ends of a run this long are a small share of it. */
enum { LONG_RUN_BYTES = 12 * TP_LINE_BYTES };

tp_pass tp_staged_pass(const tp_pass *pass) {
    tp_pass staged = *pass;
    staged.staged = true;
    return staged;
}

tp_pipeline tp_staged_pipeline(const tp_pass *pass, const tp_choice *choice) {
    if (choice->knob[TP_KNOB_BAND])
        return TP_PIPELINE_STRIP;
    return choice->knob[TP_KNOB_RUN] && tp_scan_axis(pass) >= 0 ? TP_PIPELINE_SCAN
                                                                : TP_PIPELINE_SPAN;
}

/* The axes of a sample as they lie in memory, innermost first. */
static int axis_at(const tp_pass *pass, int place) {
    return pass->contiguous_axis == TP_C ? (place ? TP_AXES - place : TP_C) : TP_W - place;
}

/* The destinations of one unit along each axis. */
static void measure_unit(const tp_pass *pass, const tp_choice *choice, int64_t extent[TP_AXES]) {
    const tp_pipeline inner = tp_staged_pipeline(pass, choice);
    for (int axis = 0; axis < TP_AXES; axis++)
        extent[axis] = 1;
    if (pass->backward || !tp_lanes_in_window(pass, inner))
        extent[tp_lane_axis(pass, inner)] = choice->knob[TP_KNOB_WIDTH];
    if (inner == TP_PIPELINE_SCAN)
        extent[tp_scan_axis(pass)] = tp_scan_run(pass, choice);
    if (inner == TP_PIPELINE_STRIP) {
        extent[TP_H] = choice->knob[TP_KNOB_BAND] * (pass->backward ? pass->axis[1].stride : 1);
        extent[TP_W] = choice->knob[TP_KNOB_COLUMNS] * (pass->backward ? pass->axis[2].stride : 1);
    }
}

/* Backward bands start where a window does, which may be in the padding. */
static int64_t lead_on(const tp_pass *pass, const tp_choice *choice, int axis) {
    const bool rolls = axis == TP_H && tp_staged_pipeline(pass, choice) == TP_PIPELINE_STRIP;
    return rolls && pass->backward ? pass->axis[1].before % pass->axis[1].stride : 0;
}

/* A band can be as long as it takes to give each thread one unit, which spares the kernel a loop.
 */
static bool has_unit_each(const tp_pass *pass, const tp_choice *choice) {
    return tp_staged_pipeline(pass, choice) == TP_PIPELINE_STRIP && pass->rank > 1;
}

/* The bytes on either side of the sources that a strip along W may read and mask. */
static int64_t margin_of(const tp_pass *pass, const tp_choice *choice) {
    if (tp_staged_pipeline(pass, choice) != TP_PIPELINE_STRIP || pass->contiguous_axis != TP_W)
        return 0;
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    const int64_t columns =
        (choice->knob[TP_KNOB_COLUMNS] - 1) * across->stride + tp_reach(across) + 1;
    const int64_t size = tp_max(pass->operand[TP_SOURCE].size, pass->operand[TP_SOURCE_AUX].size);
    return tp_ceil_div(columns * size, TP_CHUNK_BYTES) * TP_CHUNK_BYTES;
}

/* A bound on what tp_box_of gives an operand for this many destinations on an axis. */
static int64_t box_extent(const tp_pass *pass, int operand, int axis, int64_t dests) {
    int64_t extent = dests;
    if (operand < TP_DEST && axis != TP_C) {
        const tp_geometry *g = tp_geometry_on(pass, axis);
        const int64_t from = tp_source_extent(pass, axis), to = tp_dest_extent(pass, axis);
        if (pass->choices.adaptive)
            extent = tp_saturating_product(dests, from) / to + (from == to ? 0 : 2);
        else if (pass->backward)
            extent = tp_ceil_div(dests - 1 + tp_reach(g) - 1, g->stride) + 1;
        else
            extent = tp_min(tp_saturating_product(dests - 1, g->stride), from) + tp_reach(g);
    }
    return tp_min(extent, pass->operand[operand].tensor.extent[axis]);
}

/* Lays an operand out from byte `start` on, for tiles that end short on the axis at place `cut`.
 * Returns where it ends, or INT64_MAX if it is not a few runs. */
static int64_t shelve(const tp_pass *pass, const tp_choice *choice, int operand, int cut,
                      int64_t start, tp_tile *tile) {
    const tp_tensor *tensor = &pass->operand[operand].tensor;
    const int64_t size = pass->operand[operand].size, threads = choice->knob[TP_KNOB_THREADS];
    int64_t unit[TP_AXES], dense = 1, elements = 1, runs = 1, stride = 0;
    measure_unit(pass, choice, unit);
    for (int place = 0; place < SAMPLE_AXES; place++) {
        const int axis = axis_at(pass, place);
        const int64_t extent = box_extent(pass, operand, axis, tile->units[axis] * unit[axis]);
        if (place <= cut) {
            if (tensor->extent[axis] > 1 && tensor->stride[axis] != dense)
                return INT64_MAX;
            elements = dense * extent;
            dense *= tensor->extent[axis];
        } else if (extent > 1) {
            if (tile->runs_axis && tile->runs_axis != axis)
                return INT64_MAX;
            tile->runs_axis = axis;
            runs = extent;
            stride = tensor->stride[axis];
        }
    }
    const int64_t most = choice->knob[TP_KNOB_SHARED], per_chunk = TP_CHUNK_BYTES / size;
    if (elements > most || runs * 2 * per_chunk > threads)
        return INT64_MAX;
    /* A chunk's room on either side, and the same remainder as in global memory. */
    const int64_t pitch =
        (tp_ceil_div(elements, per_chunk) + 2) * per_chunk + (stride & (per_chunk - 1));
    const int64_t slots =
        (tp_ceil_div(elements * size, TP_LINE_BYTES) + 1) * (TP_LINE_BYTES / TP_CHUNK_BYTES);
    if (runs * slots * TP_CHUNK_BYTES > most)
        return INT64_MAX;
    tile->shelf[operand] = (tp_shelf){tp_divider_of(slots), (tp_i32)start, (tp_i32)pitch};
    tile->bytes += runs * elements * size;
    tile->runs += runs;
    return start + tp_ceil_div(runs * pitch, per_chunk) * TP_CHUNK_BYTES;
}

/* Whole axes inside the cut, `units` on it, `layers` on the next axis, and one unit on the rest. */
static bool tile_fits(const tp_pass *pass, const tp_choice *choice, int cut, int64_t units,
                      int64_t layers, tp_tile *tile) {
    tile->tiles = 1;
    tile->bytes = tile->runs = tile->runs_axis = 0;
    for (int place = 0; place < SAMPLE_AXES; place++) {
        const int axis = axis_at(pass, place);
        const int64_t all = tile->all_units[axis];
        const int64_t most = place < cut        ? all
                             : place == cut     ? units
                             : place == cut + 1 ? layers
                                                : 1;
        /* As few tiles as with the most, but of even sizes. */
        tile->units[axis] = tp_ceil_div(all, tp_ceil_div(all, most));
        tile->tiles *= tp_ceil_div(all, most);
    }
    if (has_unit_each(pass, choice) && tp_units_in(tile) > choice->knob[TP_KNOB_THREADS])
        return false;
    int64_t end = 0;
    for (int i = 0; i < TP_OPERANDS && end <= choice->knob[TP_KNOB_SHARED]; i++) {
        end += i == TP_SOURCE || i == TP_DEST ? margin_of(pass, choice) : 0;
        if (pass->operand[i].size)
            end = shelve(pass, choice, i, cut, end, tile);
    }
    return end <= choice->knob[TP_KNOB_SHARED];
}

static bool widest_tile(const tp_pass *pass, const tp_choice *choice, int cut, int64_t layers,
                        tp_tile *tile) {
    int64_t fitting = 0;
    int64_t too_many =
        tp_min(tile->all_units[axis_at(pass, cut)], choice->knob[TP_KNOB_SHARED]) + 1;
    for (int64_t units = 1; fitting + 1 < too_many; units = (fitting + too_many) / 2)
        *(tile_fits(pass, choice, cut, units, layers, tile) ? &fitting : &too_many) = units;
    return fitting && tile_fits(pass, choice, cut, fitting, layers, tile);
}

bool tp_find_tile(const tp_pass *pass, const tp_choice *choice, tp_tile *tile) {
    int64_t unit[TP_AXES];
    measure_unit(pass, choice, unit);
    *tile = (tp_tile){0};
    for (int axis = TP_C; axis < TP_AXES; axis++)
        tile->all_units[axis] =
            tp_ceil_div(tp_dest_extent(pass, axis) + lead_on(pass, choice, axis), unit[axis]);
    if (pass->contiguous_axis != TP_C && pass->contiguous_axis != TP_W)
        return false;
    int cut = SAMPLE_AXES - 1;
    while (!widest_tile(pass, choice, cut, 1, tile))
        if (--cut < 0)
            return false;
    /* Where windows overlap from one run to the next, a squarer tile copies less. */
    tp_tile squarer = *tile;
    for (int64_t layers = 2; tile->runs_axis && widest_tile(pass, choice, cut, layers, &squarer) &&
                             (double)squarer.tiles * (double)squarer.bytes <
                                 (double)tile->tiles * (double)tile->bytes &&
                             squarer.bytes >= squarer.runs * LONG_RUN_BYTES;
         layers *= 2)
        *tile = squarer;
    return true;
}

tilepool_status tp_stage_launch_of(const tp_pass *pass, const tp_choice *choice,
                                   tp_launch *launch) {
    const int64_t shared = choice->knob[TP_KNOB_SHARED], threads = choice->knob[TP_KNOB_THREADS];
    /* A thread holds its share in registers on the way in. */
    const int64_t most = tp_min(pass->chip->shared_bytes, 8 * threads * TP_CHUNK_BYTES);
    if (shared > most || shared % TP_CHUNK_BYTES)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline stage: shared is %" PRId64 "; for %" PRId64
                       " threads on %s it must be a multiple of %d up to %" PRId64,
                       shared, threads, pass->chip->name, TP_CHUNK_BYTES, most);
    const tp_pass staged = tp_staged_pass(pass);
    tp_choice inner = *choice;
    inner.pipeline = tp_staged_pipeline(pass, choice);
    inner.knob[TP_KNOB_GROUP] = 1;
    TP_TRY(tp_launch_of(&staged, &inner, launch));
    tp_tile tile;
    if (!tp_find_tile(pass, choice, &tile))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline stage needs tensors of one layout whose innermost axis has no "
                       "gaps, and a unit of work that fits %" PRId64 " bytes of shared memory",
                       shared);

    tp_key *key = &launch->key;
    key->shared_bytes = (int32_t)shared;
    key->runs_axis = tile.runs_axis;
    key->fastest_axis = pass->contiguous_axis;
    key->unit_each = has_unit_each(pass, choice);
    key->synchronises = 1;
    for (int i = 0; i < TP_OPERANDS; i++) {
        key->staged_sizes |= pass->operand[i].size << 4 * i;
        launch->args.shelf[i] = tile.shelf[i];
    }
    int64_t unit[TP_AXES];
    measure_unit(pass, choice, unit);
    for (int axis = TP_C; axis < TP_AXES; axis++) {
        const int64_t units = tile.units[axis], all = tile.all_units[axis];
        launch->args.tiling[axis] =
            (tp_tiling){tp_divider_of(units), all, units * unit[axis], lead_on(pass, choice, axis)};
        launch->args.unit_count[axis] = tp_divider_of(tp_ceil_div(all, units));
    }
    launch->units_per_sample = tile.tiles;
    launch->units_per_block = 1;
    return TILEPOOL_OK;
}
