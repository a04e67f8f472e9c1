/* span gets each pass that no other pipeline wants. */
#include "problems/error.h"
#include "problems/job_limits.h"
#include "src/pass/border.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"

enum { MAX_GROUP = 16 }; /* it is unrolled */
enum { GPU_GROUP = 4 };  /* counted: the registers hold no more */

/* On a CPU, all timed. Planes and distances are in elements. */
enum {
    USUAL_GROUP = 8, /* as many as there are registers for */
    MIN_LANES_ON_EDGE = 4,
    MIN_CHAINS = 4,
    MIN_PACKS_FOR_CHAINS = 32,
    MAX_FOLLOWED_PIXELS = 256, /* of a window, each of which a core follows as a stream */
    MAX_TINY_PLANE = 32,
    MIN_LARGE_PLANE = 512,
    MIN_STREAMED_PLANE = 2048,
    MAX_PREFETCHED_PLANE = 8192,
    AHEAD_IN_PLANE = 2048,
    AHEAD_IN_PIXELS = 4096 /* in f32, half of a first-level cache */
};

/* Splitting a global window on a CPU, all timed. Windows and parts are in taps. */
enum {
    MIN_UNSPLIT_PLANES = 64,
    MIN_SPLIT_PLANE = 1 << 17,
    PART_OF_PLANE = 1 << 15,
    MAX_NARROW_PIXEL = 128, /* channels */
    PART_OF_NARROW = 1024,
    PART_OF_WIDE = 256,
    MIN_PARTS = 4
};

/* Only a choice that was forced comes here with such ranges. */
static const char *refusal(const tp_pass *pass) {
    const bool may_round_count = tp_bounds_are_data(pass) && pass->choices.counts &&
                                 pass->lane_bytes == 4 && pass->axis[2].x_extent > 1 << 24;
    return may_round_count ? "cannot count more than 2^24 taps of a range" : NULL;
}

static int lane_axis(const tp_pass *pass) {
    /* The width of packs along W would follow from the plan's bounds, and sway a range's bits. */
    if (tp_bounds_are_data(pass))
        return TP_C;
    const int axis = tp_along_memory_or_window(pass);
    const bool is_run =
        axis == TP_W && tp_axis_is_reduced(pass, TP_W) && tp_geometry_on(pass, TP_W)->dilation == 1;
    return !pass->generic || is_run ? axis : TP_C;
}

/* A large group shares the cost of its horizontal reductions. A small one reads memory as fewer
 * streams, which matters more where memory is slower than those reductions. */
static int64_t planes_in_group(const tp_pass *pass) {
    const int64_t plane = tp_plane_elements(pass);
    const bool has_argmax = tp_pass_tracks_argmax(pass);
    if (plane >= MIN_LARGE_PLANE)
        return tp_pass_is_global(pass) && !has_argmax ? 1 : USUAL_GROUP / 2;
    const bool waits_for_memory = tp_pass_is_global(pass) && !has_argmax &&
                                  pass->operand[TP_INPUT].size >= 4 && plane > MAX_TINY_PLANE;
    return waits_for_memory ? 2 : USUAL_GROUP;
}

static int64_t cpu_group(const tp_pass *pass, const tp_choice *choice) {
    const int64_t channels = tp_output_extent(pass, TP_C);
    if (pass->generic)
        return tp_is_common_generic(pass) && lane_axis(pass) == TP_C ? USUAL_GROUP / 2 : 1;
    if (pass->any_size)
        return USUAL_GROUP;
    if (tp_is_horizontal(pass, choice->pipeline))
        return tp_min(planes_in_group(pass), tp_floor_pow2(channels));
    const int64_t lanes = lane_axis(pass) == TP_C ? choice->knob[TP_KNOB_WIDTH] : 1;
    const bool is_light = lanes > 1 ? !pass->backward && !pass->choices.indexing &&
                                          tp_max_inputs(pass) <= MAX_FOLLOWED_PIXELS &&
                                          pass->choices.last_pass
                                    : pass->backward && !tp_pass_scatters(pass);
    const int64_t most = !tp_is_avx512(pass) ? USUAL_GROUP / (tp_pass_tracks_argmax(pass) ? 2 : 1)
                         : is_light          ? MAX_GROUP
                                             : USUAL_GROUP;
    /* Two packs side by side cover up to twice their lanes, since the second may overlap. */
    const int64_t packs = channels / lanes;
    return tp_min(most, lanes > 1 && packs < 4 && channels > lanes
                            ? tp_ceil_pow2(tp_ceil_div(channels, lanes))
                            : tp_floor_pow2(packs));
}

/* A core follows short runs of pixels, stores and one long plane better by itself. */
static int64_t cpu_lookahead(const tp_pass *pass, const tp_choice *choice) {
    const int64_t plane = tp_plane_elements(pass), group = choice->knob[TP_KNOB_GROUP];
    const int64_t pixel = pass->operand[TP_INPUT].tensor.stride[TP_W];
    if (choice->knob[TP_KNOB_SPLIT] && lane_axis(pass) == TP_C && pixel > 0 &&
        pixel <= AHEAD_IN_PIXELS)
        return AHEAD_IN_PIXELS / pixel * pixel; /* the same channels of a later pixel */
    if (pass->backward || lane_axis(pass) == TP_C ||
        (group == 1 && tp_is_horizontal(pass, choice->pipeline) && plane >= MIN_STREAMED_PLANE &&
         tp_output_extent(pass, TP_H) == 1))
        return TP_NO_LOOKAHEAD;
    /* Small planes look to the next group, and large ones along themselves. */
    return tp_max(group > 1 && plane <= MAX_PREFETCHED_PLANE ? group * plane : 0, AHEAD_IN_PLANE);
}

static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    int64_t lanes = tp_cpu_lanes(pass, choice->pipeline);
    if (tp_lanes_in_window(pass, choice->pipeline))
        lanes = pass->backward ? tp_floor_pow2(tp_output_extent(pass, TP_W))
                               : tp_ceil_pow2(tp_max_inputs_on(pass, TP_W));
    if (pass->edges_only && tp_lanes_in_window(pass, choice->pipeline)) {
        const tp_geometry *across = tp_geometry_on(pass, TP_W);
        const int64_t depth = tp_max(across->before, across->after) + 1;
        lanes = tp_min(lanes, tp_max(tp_ceil_pow2(depth), MIN_LANES_ON_EDGE));
    }
    tp_default_cpu_width(pass, choice, lanes);
    tp_default_knob(choice, TP_KNOB_GROUP, cpu_group(pass, choice));
    tp_default_knob(choice, TP_KNOB_AHEAD, cpu_lookahead(pass, choice));
}

/* A batch of one needs parts for the threads. */
static int64_t split_on_cpu(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].x_extent, channels = tp_output_extent(pass, TP_C);
    if (pass->contiguous_axis != TP_C)
        return taps >= MIN_SPLIT_PLANE && channels < MIN_UNSPLIT_PLANES ? PART_OF_PLANE : 0;
    const int64_t part = channels <= MAX_NARROW_PIXEL ? PART_OF_NARROW : PART_OF_WIDE;
    return taps >= MIN_PARTS * part ? part : 0;
}

/* In channels first, an irregular gradient comes here only where its windows are too many for
 * shared memory. One kernel serves all those sizes. */
static bool is_left_by_spread(const tp_pass *pass) {
    return !tp_on_cpu(pass) && pass->backward && !tp_is_regular(pass) &&
           pass->contiguous_axis != TP_C;
}

/* Finding the windows over an element is most of a gradient's work, so packs or planes share it. */
static int64_t gpu_group(const tp_pass *pass, int64_t width) {
    const int64_t channels = tp_output_extent(pass, TP_C);
    if (!pass->backward || pass->generic || tp_calls_pow(pass))
        return 1;
    const int64_t most = tp_pass_has(pass, TP_NORM | TP_SLOPE | TP_TAP_SLOPE) ? 2 : GPU_GROUP;
    if (lane_axis(pass) != TP_C)
        return tp_evenly(channels, most);
    const int64_t lines = tp_pack_bytes(pass, channels) / TP_LINE_BYTES;
    return tp_evenly(tp_ceil_div(channels, width), tp_min(tp_max(lines, 1), most));
}

static void choose_on_gpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_gpu_width(pass, choice,
                         is_left_by_spread(pass) ? 1 : tp_gpu_width(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_GROUP, gpu_group(pass, choice->knob[TP_KNOB_WIDTH]));
}

/* Leaves only the work items on the edges, in the order of edges.h. */
static void keep_edges(const tp_pass *pass, tp_work_grid *work, tp_launch *launch) {
    tp_i64 all[3], first[3], interior[3], on_edges[3];
    int64_t earlier = 1, later = work->items[TP_D] * work->items[TP_H] * work->items[TP_W];
    for (int i = 0; i < 3; i++) {
        const int axis = TP_D + i;
        const int64_t pack = axis == launch->key.lane_axis ? launch->key.width : 1;
        const tp_interior outputs = tp_interior_of(pass, axis);
        all[i] = work->items[axis];
        first[i] = tp_min(tp_ceil_div(outputs.start, pack), all[i]);
        const int64_t end =
            outputs.end == tp_output_extent(pass, axis) ? all[i] : outputs.end / pack;
        interior[i] = tp_max(end - first[i], 0);
        later /= all[i];
        on_edges[i] = earlier * (all[i] - interior[i]) * later;
        earlier *= interior[i];
    }
    work->items[TP_D] = work->items[TP_H] = 1;
    work->items[TP_W] = on_edges[0] + on_edges[1] + on_edges[2];
    tp_declare(launch, "tp_i64 all_items[3]", all, sizeof all);
    tp_declare(launch, "tp_i64 first_interior_item[3]", first, sizeof first);
    tp_declare(launch, "tp_i64 interior_items[3]", interior, sizeof interior);
    tp_declare(launch, "tp_i64 items_on_edges[3]", on_edges, sizeof on_edges);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    const int64_t group = choice->knob[TP_KNOB_GROUP];
    const bool is_long = tp_on_cpu(pass) && !pass->generic && !pass->backward &&
                         !tp_bounds_are_data(pass) && work->max_packs[2] >= MIN_PACKS_FOR_CHAINS;
    if (pass->any_size || is_left_by_spread(pass) || (pass->large_tensor && !tp_is_regular(pass)))
        work->chain = INT64_MAX;
    tp_key *key = &launch->key;
    if (!tp_on_cpu(pass) && pass->backward) {
        tp_overlap_tail(pass, key);
        if (!tp_is_regular(pass) && (pass->large_tensor || is_left_by_spread(pass)))
            tp_allow_large_divisor(pass, key);
        key->unsigned_offsets =
            group > 1 && pass->choices.first_pass && tp_strides_are_unsigned(pass);
    }
    const bool may_repeat =
        pass->choices.ending != TP_BLENDS && !(key->lane_axis == TP_C && key->tails);
    tp_define(launch, "INTERLEAVED", !tp_on_cpu(pass) && group > 1 && may_repeat);
    tp_define(launch, "GROUP", group);
    tp_define(launch, "CHAINS", is_long ? tp_max(MIN_CHAINS / group, 1) : 1);
    tp_define(launch, "EDGES_ONLY", pass->edges_only);
    tp_join_items(work, TP_C, group);
    if (pass->edges_only)
        keep_edges(pass, work, launch);
    return tp_limit_knob(choice, TP_KNOB_GROUP, "group", MAX_GROUP);
}

const tp_pipeline_def tp_pipeline_span = {
    .name = "span",
    .purpose = "global, adaptive and any other window",
    .knobs = TP_USUAL_KNOBS | TP_HAS(GROUP) | TP_HAS(SPLIT),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_WINDOW_SLOPES | TP_GENERIC_FORM |
                TP_COMMON_FORM | TP_BOUNDS_AS_DATA | TP_BORDERS,
    .packing = TP_PACKS_IN_WINDOW,
    .lane_axis = lane_axis,
    .refusal = refusal,
    .cpu = {.split = split_on_cpu, .choose = choose_on_cpu},
    .gpu = {.choose = choose_on_gpu},
    .lay_out = lay_out,
};
