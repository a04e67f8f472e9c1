#include "src/pass/launch.h"

#include "problems/error.h"
#include "src/pass/arguments.h"
#include "src/pass/generic.h"
#include "src/pass/packs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* These bound unrolled code, and the constants in it. */
enum { MAX_SMALL_REACH = 16, MAX_SMALL_PIXEL = 4, MAX_SMALL_STRIDE = 8, MAX_SMALL_PAD = 1024 };

tilepool_status tp_limit_knob(const tp_choice *choice, tp_knob knob, const char *name, int most) {
    if (choice->knob[knob] > most)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s: %s is %" PRId64 "; it must be up to %d",
                       choice->pipeline->name, name, choice->knob[knob], most);
    return TILEPOOL_OK;
}

bool tp_window_is_small(const tp_pass *pass) {
    for (int i = 0; i < 3; i++) {
        const tp_geometry *g = &pass->axis[i];
        /* Channels that were merged into W lie between the taps, and are not loaded again. */
        const int64_t channels =
            i == 2 && pass->merged_channels <= MAX_SMALL_PIXEL ? pass->merged_channels : 1;
        if (tp_ceil_div(tp_reach(g), channels) > (i == 0 ? MAX_SMALL_REACH / 2 : MAX_SMALL_REACH) ||
            g->stride > MAX_SMALL_STRIDE || tp_max(g->before, g->after) > MAX_SMALL_PAD)
            return false;
    }
    return tp_is_regular(pass) && pass->choices.first_pass && pass->choices.last_pass;
}

void tp_fix_window(const tp_pass *pass, tp_key *key) {
    for (int i = 0; i < 3; i++) {
        key->length[i] = (int32_t)pass->axis[i].length;
        key->stride[i] = (int32_t)pass->axis[i].stride;
        key->dilation[i] = (int32_t)pass->axis[i].dilation;
    }
}

/* Whether the lanes of a pack are taps of one window, and so are reduced horizontally. */
static bool is_horizontal(const tp_key *key) {
    return key->lanes_in_window && !key->backward;
}

static bool has_tails(const tp_pass *pass, const tp_key *key) {
    if (tp_on_cpu(pass))
        return true; /* a CPU predicts the test, and one kernel then serves every size */
    if (is_horizontal(key))
        return key->padded || !tp_is_regular(pass) || pass->axis[2].length % key->width;
    if (key->lane_axis != TP_C && !tp_needs_alignment(pass))
        return key->width > 1; /* at some size */
    return tp_output_extent(pass, key->lane_axis) % key->width != 0;
}

void tp_overlap_tail(const tp_pass *pass, tp_key *key) {
    if (key->tails && pass->chip->vendor == TP_VENDOR_AMD && pass->choices.ending != TP_BLENDS &&
        tp_output_extent(pass, key->lane_axis) >= key->width) {
        key->overlaps_tail = 1;
        key->tails = 0;
    }
}

void tp_allow_padding(const tp_pass *pass, tp_key *key) {
    if (key->padded || !tp_is_regular(pass))
        return;
    key->padded = 1;
    if (tp_pass_has(pass, TP_DIVIDES) && !pass->choices.counts &&
        key->choices.divisor == TP_DIVISOR_VALID)
        key->choices.divisor = TP_DIVISOR_WINDOW; /* the same here, and it needs no count */
}

void tp_allow_large_divisor(const tp_pass *pass, tp_key *key) {
    key->choices.large_divisor = !tp_on_cpu(pass) && tp_pass_has(pass, TP_DIVIDES);
}

/* What every pipeline has in its key. */
static tp_key common_key(const tp_pass *pass, const tp_choice *choice) {
    const bool on_cpu = tp_on_cpu(pass);
    tp_key key = {.threads = on_cpu ? 1 : (int32_t)choice->knob[TP_KNOB_THREADS],
                  .backward = pass->backward,
                  .choices = pass->choices,
                  .op_values = pass->op.values,
                  .op_file = pass->op.file,
                  .op_text = pass->op.text,
                  .op_digest = pass->op.digest,
                  .overlaps_tail = on_cpu && pass->choices.ending != TP_BLENDS,
                  .lane_bytes = pass->lane_bytes,
                  .float_lanes = pass->float_lanes,
                  .ordered_type = pass->ordered_type,
                  .width = (int32_t)choice->knob[TP_KNOB_WIDTH],
                  .lane_axis = tp_lane_axis(pass, choice->pipeline),
                  .prefetches = on_cpu && choice->knob[TP_KNOB_AHEAD] > TP_NO_LOOKAHEAD,
                  .spatial_axes = pass->spatial_axes,
                  /* A norm's last pass may look at the job's windows, which can be more. */
                  .one_window = pass->backward && tp_pass_is_global(pass) &&
                                (pass->choices.first_pass || !tp_pass_has(pass, TP_NORM)),
                  .padded = tp_may_read_padding(pass)};
    snprintf(key.pipeline, sizeof key.pipeline, "%s", choice->pipeline->name);
    if (choice->pipeline->folder)
        snprintf(key.folder, sizeof key.folder, "%s", choice->pipeline->folder);
    key.lanes_in_window = key.width > 1 && tp_lanes_in_window(pass, choice->pipeline);
    key.fastest_axis = key.lane_axis;
    if (!key.padded && key.choices.divisor != TP_DIVISOR_NUMBER)
        key.choices.divisor = TP_DIVISOR_VALID; /* all three count the same taps */
    if (key.choices.divisor == TP_DIVISOR_PADDED && !tp_may_overhang_padding(pass))
        key.choices.divisor = TP_DIVISOR_WINDOW; /* so do these two, and this one needs no count */
    if (pass->any_size && tp_open_windows(&pass->axis[2]) > 1 && !tp_pass_is_global(pass))
        tp_allow_padding(pass, &key);
    key.tails = has_tails(pass, &key);
    if (key.lane_axis == TP_C)
        tp_overlap_tail(pass, &key);
    for (int i = 0; i < TP_OPERANDS; i++) {
        if (!tp_has_packs(pass, key.lanes_in_window, i))
            continue;
        /* An axis of one element must not make another GPU kernel. */
        const bool is_contiguous = on_cpu || key.lane_axis == TP_C
                                       ? tp_is_contiguous(&pass->operand[i], key.lane_axis)
                                       : pass->operand[i].tensor.stride[key.lane_axis] == 1;
        key.choices.contiguous |= is_contiguous << i;
        key.choices.shared |= tp_is_shared(pass, i, key.lane_axis) << i;
    }
    return key;
}

static tp_work_grid work_by_packs(const tp_pass *pass, const tp_key *key) {
    tp_work_grid work = {.items[TP_N] = 1};
    for (int axis = TP_C; axis < TP_AXES; axis++)
        work.items[axis] = tp_output_extent(pass, axis);
    tp_join_items(&work, key->lane_axis, is_horizontal(key) ? 1 : key->width);
    int64_t *max_packs = work.max_packs;
    for (int i = 0; i < 3; i++)
        max_packs[i] = tp_max_inputs_here(pass, TP_D + i);
    if (is_horizontal(key)) {
        max_packs[2] = tp_ceil_div(max_packs[2], key->width);
    } else if (key->lanes_in_window) {
        max_packs[2] = tp_inputs_spanned(pass, TP_W, key->width);
    }
    work.chain = pass->window_is_fixed || tp_bounds_are_data(pass)
                     ? tp_max_inputs(pass)
                     : max_packs[0] * max_packs[1] * max_packs[2];
    return work;
}

/* A work item for each output of a run. That suits lanes along C. */
static tp_run_items run_items_by_outputs(const tp_pass *pass) {
    const tp_run_items items = {pass->backward, !pass->backward, tp_bounds_are_data(pass), 0};
    return items;
}

bool tp_is_long_sum(const tp_pass *pass, int64_t chain) {
    const int rounding = pass->choices.rounding_type;
    return tp_sums_may_round(pass) && chain > TP_MAX_PLAIN_TERMS &&
           (rounding == TP_NO_TYPE || rounding == TP_F32);
}

/* Part of a line would cost more than it saves, so every pack must be one whole line. */
static int64_t streaming_batch(const tp_pass *pass, const tp_choice *choice,
                               const tp_launch *launch) {
    const tp_operand *output = &pass->operand[TP_OUTPUT];
    const tp_key *key = &launch->key;
    bool in_lines =
        key->width * output->size == TP_LINE_BYTES && key->choices.contiguous >> TP_OUTPUT & 1;
    for (int axis = 0; axis < TP_AXES; axis++)
        if (axis == key->lane_axis)
            in_lines &= output->tensor.extent[axis] % key->width == 0;
        else
            in_lines &= tp_launch_view(launch, TP_OUTPUT)->stride[axis] % key->width == 0;
    /* A blend has read the line into the cache already. */
    return in_lines && pass->choices.last_pass && pass->choices.ending != TP_BLENDS &&
                   choice->knob[TP_KNOB_STREAM]
               ? tp_ceil_div(choice->knob[TP_KNOB_STREAM] << 10, launch->cost_per_sample)
               : INT64_MAX;
}

tilepool_status tp_choose_knobs(const tp_pass *pass, tp_choice *choice) {
    const tp_pipeline_def *pipeline = choice->pipeline;
    const int64_t widest =
        pipeline->widest_pack ? pipeline->widest_pack(pass) : tp_widest_pack(pass, pipeline);
    if (pass->generic)
        choice->knob[TP_KNOB_WIDTH] = widest;
    /* Stored lines may have the width of the sliding windows that these happen to equal. */
    if (!tp_is_regular(pass) && !tp_on_cpu(pass))
        choice->knob[TP_KNOB_WIDTH] = tp_min(choice->knob[TP_KNOB_WIDTH], widest);
    tp_rules_on(choice->pipeline, pass->chip)->choose(pass, choice);
    tp_default_knob(choice, TP_KNOB_WIDTH, widest);
    if (!tp_on_cpu(pass)) {
        tp_default_knob(choice, TP_KNOB_THREADS, TP_USUAL_THREADS);
    } else {
        tp_default_knob(choice, TP_KNOB_AHEAD, TP_NO_LOOKAHEAD);
        tp_default_knob(choice, TP_KNOB_STREAM, TP_CACHED_KILOBYTES);
    }

    const char *name = choice->pipeline->name;
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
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

tilepool_status tp_launch_of(const tp_pass *pass, tp_choice *choice, tp_launch *launch) {
    TP_TRY(tp_choose_knobs(pass, choice));
    memset(launch, 0, sizeof *launch);
    tp_key *key = &launch->key;
    *key = common_key(pass, choice);
    launch->items_per_block = key->threads;
    tp_place_views(pass, launch);

    tp_work_grid work = work_by_packs(pass, key);
    launch->run_items = run_items_by_outputs(pass);
    TP_TRY(choice->pipeline->lay_out(pass, choice, &work, launch));
    key->choices.long_sum = tp_is_long_sum(pass, work.chain);
    launch->in_axis_order = work.in_axis_order;
    const int64_t in_plane = work.items[TP_D] * work.items[TP_H] * work.items[TP_W];
    launch->items_per_sample = work.items[TP_C] * in_plane;
    /* A CPU works out once what the work items along its fastest axis share. */
    if (tp_on_cpu(pass) && !tp_bounds_are_data(pass) &&
        (pass->any_size ? tp_pass_is_global(pass) : in_plane == 1))
        key->fastest_axis = TP_C;
    TP_TRY(tp_fill_arguments(pass, &work, launch));
    if (key->constants > TP_MAX_CONSTANTS)
        return tp_fail(
            TILEPOOL_FAILED,
            "pipeline %s has more constants or arguments than a key holds, or longer names",
            key->pipeline);
    launch->args.lookahead = choice->knob[TP_KNOB_AHEAD];
    launch->args.streaming_batch = streaming_batch(pass, choice, launch);
    if (pass->generic)
        *key = tp_generic_key_like(key, pass, choice->pipeline);
    return TILEPOOL_OK;
}
