#include "src/pass/launch.h"

#include "problems/block_shape.h"
#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "src/pass/arguments.h"
#include "src/pass/cut.h"
#include "src/pass/generic.h"
#include "src/pass/packs.h"
#include "src/policy/bins.h"
#include "src/policy/cross.h"
#include "src/policy/patch.h"
#include "src/policy/route.h"
#include "src/policy/scan.h"

#include <inttypes.h>
#include <string.h>

enum { SURELY_CACHED_BYTES = 6 << 20 }; /* when the layer before has just written them */
enum { MOST_SIDE_BY_SIDE = 16 };        /* `span` and `spread` unroll their groups */
enum {
    MOST_SMALL_REACH = 16,
    MOST_SMALL_STRIDE = 8,
    MOST_SMALL_PAD = 1024,
    MOST_STRIP_COLUMNS = 8
};

bool tp_window_is_small(const tp_pass *pass) {
    for (int i = 0; i < 3; i++) {
        const tp_geometry *g = &pass->axis[i];
        if (tp_reach(g) > (i == 0 ? MOST_SMALL_REACH / 2 : MOST_SMALL_REACH) ||
            g->stride > (pass->staged ? MOST_SMALL_REACH : MOST_SMALL_STRIDE) ||
            tp_max(g->before, g->after) > MOST_SMALL_PAD)
            return false;
    }
    return !pass->choices.adaptive && pass->choices.first_pass && pass->choices.last_pass;
}

int64_t tp_steps_down(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_H);
    return pass->backward ? tp_ceil_div(g->input + g->before % g->stride, g->stride) : g->output;
}

static bool is_padded(const tp_geometry axis[3]) {
    for (int i = 0; i < 3; i++)
        if (axis[i].before > 0 ||
            (axis[i].output - 1) * axis[i].stride + tp_reach(&axis[i]) > axis[i].input)
            return true;
    return false;
}

static bool runs_past_padding(const tp_geometry axis[3]) {
    for (const tp_geometry *g = axis; g < axis + 3; g++)
        if ((g->output - 1) * g->stride + tp_reach(g) > g->before + g->input + g->after)
            return true;
    return false;
}

static void fix_window(const tp_pass *pass, tp_key *key) {
    for (int i = 0; i < 3; i++) {
        key->length[i] = (int32_t)pass->axis[i].length;
        key->stride[i] = (int32_t)pass->axis[i].stride;
        key->dilation[i] = (int32_t)pass->axis[i].dilation;
    }
}

static bool folds(const tp_key *key) {
    return key->lanes_in_window && !key->backward;
}

static bool has_tails(const tp_pass *pass, const tp_key *key) {
    if (pass->chip->vendor == TP_VENDOR_CPU || key->pipeline == TP_PIPELINE_ROWS)
        return true; /* a CPU predicts the test, and one kernel then serves every size */
    if (folds(key))
        return key->padded || pass->choices.adaptive || pass->axis[2].length % key->width;
    return tp_dest_extent(pass, key->lane_axis) % key->width != 0;
}

/* What every pipeline has in its key. */
static tp_key common_key(const tp_pass *pass, const tp_choice *choice) {
    const bool on_cpu = pass->chip->vendor == TP_VENDOR_CPU;
    tp_key key = {.pipeline = (int32_t)choice->pipeline,
                  .threads = on_cpu ? 1 : (int32_t)choice->knob[TP_KNOB_THREADS],
                  .backward = pass->backward,
                  .choices = pass->choices,
                  .lane_bytes = pass->lane_bytes,
                  .float_lanes = pass->float_lanes,
                  .ranked_type = pass->ranked_type,
                  .width = (int32_t)choice->knob[TP_KNOB_WIDTH],
                  .lane_axis = tp_lane_axis(pass, choice->pipeline),
                  .prefetches = on_cpu && choice->knob[TP_KNOB_AHEAD] > 1,
                  .rank = pass->rank,
                  .one_window = pass->backward && tp_pass_is_global(pass),
                  .padded =
                      !pass->choices.adaptive && (is_padded(pass->axis) || is_padded(pass->whole))};
    key.lanes_in_window = key.width > 1 && tp_lanes_in_window(pass, choice->pipeline);
    key.fastest_axis = key.lane_axis;
    if (!key.padded && key.choices.divisor != TP_DIVISOR_NUMBER)
        key.choices.divisor = TP_DIVISOR_VALID; /* all three count the same taps */
    if (key.choices.divisor == TP_DIVISOR_PADDED && !runs_past_padding(pass->whole))
        key.choices.divisor = TP_DIVISOR_WINDOW; /* so do these two, and this one needs no count */
    key.tails = has_tails(pass, &key);
    if (key.tails && pass->chip->vendor == TP_VENDOR_AMD && !pass->staged &&
        (key.lane_axis == TP_C || key.pipeline == TP_PIPELINE_SPREAD) &&
        tp_dest_extent(pass, key.lane_axis) > key.width) {
        key.steps_back = 1;
        key.tails = 0;
    }
    /* Shared memory is read an element at a time where packs would be misaligned. */
    const bool by_pack = !pass->staged || tp_packs_are_aligned(pass, choice->pipeline, key.width);
    for (int i = 0; i < TP_OPERANDS; i++)
        if (by_pack && tp_has_packs(pass, key.lanes_in_window, i) &&
            tp_is_contiguous(&pass->operand[i], key.lane_axis))
            key.choices.contiguous |= 1 << i;
    return key;
}

static void count_visits(const tp_pass *pass, const tp_key *key, int64_t visits[3]) {
    for (int i = 0; i < 3; i++)
        visits[i] = tp_most_sources_on(pass, TP_D + i);
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    if (folds(key)) {
        visits[2] = tp_ceil_div(visits[2], key->width);
    } else if (key->lanes_in_window) {
        const int64_t more = pass->choices.adaptive
                                 ? tp_ceil_div((key->width - 1) * across->output, across->input) + 1
                                 : tp_ceil_div(key->width - 1, across->stride);
        visits[2] = tp_min(visits[2] + more, across->output);
    }
}

static bool is_long_sum(const tp_pass *pass, int64_t terms) {
    const int rounding = pass->choices.rounding_type;
    return tp_sums_may_round(pass) && terms > TP_MOST_PLAIN_TERMS &&
           (rounding == TP_NO_TYPE || rounding == TP_F32);
}

bool tp_tile_is_flat(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    return pass->chip->vendor == TP_VENDOR_AMD && !pass->backward && pass->rank == 1 &&
           !pass->choices.adaptive && g->dilation == 1 && g->before == 0 &&
           (g->output - 1) * g->stride < g->input;
}

/* Of a window's last round, the visits that need no test. Only the last window may be short. */
static void flatten_tile(const tp_pass *pass, tp_key *key) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    const int64_t at_once = (int64_t)key->waves[1] * key->lanes[1] * (folds(key) ? key->width : 1);
    const int64_t round = at_once * tp_min(key->repeats[1], TP_MOST_FLAT_LOADS);
    const int64_t lengths[] = {tp_min(g->length, g->input),
                               tp_min(g->length, g->input - (g->output - 1) * g->stride)};
    /* Where several windows run past the end, each has another length. */
    int64_t sure = (g->output - 2) * g->stride + g->length > g->input && g->output > 1 ? 0 : round;
    for (int i = 0; i < 2; i++)
        sure = tp_min(sure, (lengths[i] - 1) % round + 1);
    key->flat = 1;
    key->rounds_before = lengths[0] > round;
    key->sure = (int32_t)(sure / at_once);
}

static tilepool_status lay_out_tile(const tp_pass *pass, const tp_choice *choice,
                                    tp_launch *launch) {
    const tilepool_block_shape *shape = &choice->block_shape;
    tp_key *key = &launch->key;
    tp_block_layout layout;
    TP_TRY(tp_block_shape_layout(shape, pass->chip->wave_width, &layout));
    const int packed = folds(key);
    if (shape->thread_tile[packed] % key->width)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline tile: width %d does not divide the thread tile %d", key->width,
                       shape->thread_tile[packed]);
    for (int i = 0; i < 2; i++) {
        key->waves[i] = shape->waves[i];
        key->lanes[i] = layout.lanes[i];
        key->repeats[i] = layout.repeats[i];
        key->thread_tile[i] = shape->thread_tile[i] / (i == packed ? key->width : 1);
    }
    key->threads = layout.threads;
    key->synchronises = key->lanes[1] > 1 || key->waves[1] > 1;
    launch->units_per_block = shape->block_tile[0] / (packed ? 1 : key->width);

    const int64_t shared = (int64_t)(key->waves[1] - 1) * key->waves[0] * key->lanes[0] *
                           key->width * key->lane_bytes *
                           (key->choices.indexing && !key->backward ? 2 : 1);
    if (shared > pass->chip->shared_bytes)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "block_shape %s needs %" PRId64 " bytes of shared memory, and %s has %d",
                       tp_block_shape_text(shape).chars, shared, pass->chip->name,
                       pass->chip->shared_bytes);
    if (tp_window_is_small(pass) && !choice->knob[TP_KNOB_ARGUMENTS])
        fix_window(pass, key);
    if (tp_tile_is_flat(pass) && key->thread_tile[1] == 1 && !choice->knob[TP_KNOB_ARGUMENTS] &&
        (folds(key) ? tp_most_sources(pass) : tp_source_extent(pass, key->lane_axis)) >= key->width)
        flatten_tile(pass, key);
    return TILEPOOL_OK;
}

static tilepool_status lay_out_roll(const tp_pass *pass, const tp_choice *choice, tp_key *key,
                                    int64_t per_unit[TP_AXES]) {
    if (!tp_window_is_small(pass))
        return tp_fail(
            TILEPOOL_UNSUPPORTED,
            "pipeline %s needs a sliding window that reaches up to %d, at a stride up to %d",
            tp_pipeline_name(choice->pipeline), MOST_SMALL_REACH, MOST_SMALL_STRIDE);
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    const int64_t windows =
        choice->pipeline == TP_PIPELINE_STRIP ? choice->knob[TP_KNOB_COLUMNS] : 1;
    if (windows > MOST_STRIP_COLUMNS)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "columns is %" PRId64 "; in a strip it must be up to %d", windows,
                       MOST_STRIP_COLUMNS);
    fix_window(pass, key);
    key->columns = (int32_t)(windows * (pass->backward ? across->stride : 1));
    key->phase = (int32_t)(pass->backward ? across->before % across->stride : 0);
    key->group = choice->pipeline == TP_PIPELINE_STRIP ? (int32_t)choice->knob[TP_KNOB_GROUP] : 1;
    /* Neighbouring units of a CPU lie along W, so that they share their band. */
    if (pass->chip->vendor == TP_VENDOR_CPU)
        key->fastest_axis = TP_W;
    per_unit[TP_C] *= key->group;
    per_unit[TP_W] *= key->columns;
    per_unit[TP_H] = choice->knob[TP_KNOB_BAND];
    return TILEPOOL_OK;
}

bool tp_can_spread(const tp_pass *pass) {
    return pass->chip->vendor != TP_VENDOR_NVIDIA && pass->backward && !pass->generic &&
           !pass->choices.adaptive && tp_pass_is_global(pass);
}

static tilepool_status set_group(const tp_choice *choice, tp_key *key) {
    key->group = (int32_t)choice->knob[TP_KNOB_GROUP];
    if (key->group > MOST_SIDE_BY_SIDE)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s: group is %d; it must be up to %d",
                       tp_pipeline_name(choice->pipeline), key->group, MOST_SIDE_BY_SIDE);
    return TILEPOOL_OK;
}

static tilepool_status lay_out_spread(const tp_pass *pass, const tp_choice *choice, tp_key *key,
                                      int64_t per_unit[TP_AXES]) {
    if (!tp_can_spread(pass))
        return tp_fail(
            TILEPOOL_UNSUPPORTED,
            "pipeline spread is for the gradient of a global window, on cpu or an AMD GPU");
    TP_TRY(set_group(choice, key));
    if (key->lane_axis != TP_C)
        key->group = 1;
    per_unit[TP_C] *= key->group;
    per_unit[TP_W] *= choice->knob[TP_KNOB_BAND];
    return TILEPOOL_OK;
}

/* Part of a line would cost more than it saves, so every pack must be one whole line. */
static int64_t streaming_batch(const tp_pass *pass, const tp_choice *choice,
                               const tp_launch *launch) {
    const tp_operand *dest = &pass->operand[TP_DEST];
    const tp_key *key = &launch->key;
    bool in_lines =
        key->width * dest->size == TP_LINE_BYTES && key->choices.contiguous >> TP_DEST & 1;
    for (int axis = 0; axis < TP_AXES; axis++)
        if (axis == key->lane_axis)
            in_lines &= dest->tensor.extent[axis] % key->width == 0;
        else
            in_lines &= launch->args.view[TP_DEST].stride[axis] % key->width == 0;
    return in_lines && pass->choices.last_pass && choice->knob[TP_KNOB_STREAM]
               ? tp_ceil_div(choice->knob[TP_KNOB_STREAM] << 10, launch->cost_per_sample)
               : INT64_MAX;
}

static tilepool_status check_common_knobs(const tp_pass *pass, const tp_choice *choice) {
    const char *name = tp_pipeline_name(choice->pipeline);
    const int64_t width = choice->knob[TP_KNOB_WIDTH],
                  widest = tp_widest_pack(pass, choice->pipeline);
    if (tp_is_on_view(choice->pipeline) && tp_view_refusal(pass))
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s %s", name, tp_view_refusal(pass));
    if (width > widest || width != tp_floor_pow2(width))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline %s: width is %" PRId64
                       "; here it must be a power of two up to %" PRId64,
                       name, width, widest);
    if (choice->knob[TP_KNOB_THREADS] % pass->chip->wave_width)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline %s: threads is %" PRId64 ", not whole waves of %d", name,
                       choice->knob[TP_KNOB_THREADS], pass->chip->wave_width);
    return TILEPOOL_OK;
}

tilepool_status tp_launch_of(const tp_pass *pass, const tp_choice *choice, tp_launch *launch) {
    TP_TRY(check_common_knobs(pass, choice));
    memset(launch, 0, sizeof *launch);
    tp_key *key = &launch->key;
    *key = common_key(pass, choice);
    launch->units_per_block = key->threads;

    int64_t per_unit[TP_AXES] = {1, 1, 1, 1, 1}, visits[3];
    per_unit[key->lane_axis] = folds(key) ? 1 : key->width;
    count_visits(pass, key, visits);
    int64_t terms = visits[0] * visits[1] * visits[2];
    const bool rolls = key->pipeline == TP_PIPELINE_STRIP || key->pipeline == TP_PIPELINE_ROWS;
    if (rolls) {
        TP_TRY(lay_out_roll(pass, choice, key, per_unit));
        terms = 0;
    } else if (key->pipeline == TP_PIPELINE_TILE) {
        TP_TRY(lay_out_tile(pass, choice, launch));
        terms /= (int64_t)key->waves[1] * key->lanes[1];
    } else if (key->pipeline == TP_PIPELINE_SPAN) {
        TP_TRY(set_group(choice, key));
        per_unit[TP_C] *= key->group;
    } else if (key->pipeline == TP_PIPELINE_SPREAD) {
        TP_TRY(lay_out_spread(pass, choice, key, per_unit));
    } else if (key->pipeline == TP_PIPELINE_BINS) {
        TP_TRY(tp_lay_out_bins(pass, launch, per_unit));
        terms = 0;
    } else if (tp_is_on_view(choice->pipeline)) {
        if (!pass->choices.adaptive)
            fix_window(pass, key);
        TP_TRY(key->pipeline == TP_PIPELINE_PATCH
                   ? tp_lay_out_patch(pass, choice, key, per_unit)
                   : tp_lay_out_cross(pass, choice, launch, per_unit));
    } else if (key->pipeline == TP_PIPELINE_SCAN) {
        key->scan_axis = tp_scan_axis(pass);
        key->run = (int32_t)tp_scan_run(pass, choice);
        per_unit[key->scan_axis] *= key->run;
        if (key->scan_axis == key->lane_axis)
            terms = 0; /* they are added in pairs */
    }
    key->choices.long_sum = is_long_sum(pass, terms);
    if (key->pipeline == TP_PIPELINE_ROUTE)
        TP_TRY(tp_lay_out_route(pass, launch, per_unit));

    int64_t units[TP_AXES];
    launch->units_per_sample = 1;
    for (int axis = TP_C; axis < TP_AXES; axis++) {
        const int64_t extent =
            rolls && axis == TP_H ? tp_steps_down(pass) : tp_dest_extent(pass, axis);
        const int64_t woven = axis >= TP_H ? tp_max(key->cut[axis - TP_H].spacing, 1) : 1;
        units[axis] = tp_ceil_div(extent, per_unit[axis] * woven) * woven;
        launch->units_per_sample *= units[axis];
    }
    /* These have the extents that decide it in their keys anyway. */
    if (key->flat || tp_is_on_view(choice->pipeline)) {
        key->unsigned_offsets = pass->choices.first_pass && tp_strides_are_unsigned(pass);
        for (int i = 0; i < 2; i++)
            key->uncut_axes |= (key->flat ? units[TP_H + i] == 1 : key->cut[i].alone) << (TP_H + i);
    }
    /* A CPU works out once what the units along its fastest axis share. */
    if (pass->chip->vendor == TP_VENDOR_CPU && units[TP_D] * units[TP_H] * units[TP_W] == 1)
        key->fastest_axis = TP_C;
    TP_TRY(tp_fill_arguments(pass, units, visits, launch));
    launch->args.band = choice->knob[TP_KNOB_BAND];
    launch->args.lookahead = choice->knob[TP_KNOB_AHEAD];
    launch->args.prefetching_batch = tp_ceil_div(SURELY_CACHED_BYTES, launch->cost_per_sample);
    launch->args.streaming_batch = streaming_batch(pass, choice, launch);
    if (pass->generic)
        *key = tp_generic_key_like(key, pass->chip, pass->contiguous_axis == TP_C);
    return TILEPOOL_OK;
}
