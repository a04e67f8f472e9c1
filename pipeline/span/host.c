/* It refuses nothing, and gets each pass that no other pipeline wants. */
#include "problems/error.h"
#include "problems/job_limits.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"

enum { MOST_GROUP = 16 }; /* it is unrolled */

/* On a CPU, all timed. Planes and distances are in elements. */
enum {
    USUAL_GROUP = 8, /* as many as there are registers for; half with labels */
    MOST_FOLLOWED_PIXELS = 256,
    LEAST_LARGE_PLANE = 512,
    LEAST_STREAMED_PLANE = 2048,
    MOST_PREFETCHED_PLANE = 8192,
    AHEAD_IN_PLANE = 2048,
    AHEAD_IN_PIXELS = 4096,
    LEAST_PIXELS_AHEAD = 8,
    MOST_AHEAD = 1 << 20
};

/* Splitting a global window on a CPU, all timed. Windows and parts are in taps. */
enum {
    LEAST_UNSPLIT_PLANES = 64,
    LEAST_SPLIT_PLANE = 1 << 17,
    PART_OF_PLANE = 1 << 15,
    MOST_NARROW_PIXEL = 128, /* channels */
    LEAST_SPLIT_NARROW = 4096,
    PART_OF_NARROW = 1024,
    LEAST_SPLIT_WIDE = 512,
    MOST_PART_OF_WIDE = 128,
    LEAST_PART_OF_WIDE = 32,
    LEAST_PREFETCHED_PART = 16,
    LEAST_PREFETCHED_PIXEL = 256 /* channels */
};

/* Whether a core can follow each pixel of a window as a stream. */
static bool has_few_pixels(const tp_pass *pass) {
    return tp_most_sources(pass) <= MOST_FOLLOWED_PIXELS && pass->choices.last_pass;
}

/* One long plane is a better stream than several, unless a chain of labels would keep it waiting.
 */
static int64_t cpu_group(const tp_pass *pass, const tp_choice *choice) {
    const int64_t lanes =
        tp_lane_axis(pass, choice->pipeline) == TP_C ? choice->knob[TP_KNOB_WIDTH] : 1;
    const bool labelled = pass->choices.indexing && !pass->backward;
    const bool is_light = lanes > 1 ? !pass->backward && !labelled && has_few_pixels(pass)
                                    : pass->backward && !tp_pass_is_routed(pass);
    int64_t most = is_light && tp_is_avx512(pass) ? MOST_GROUP : USUAL_GROUP / (labelled ? 2 : 1);
    if (tp_folds(pass, choice->pipeline)) {
        const bool large = tp_plane_elements(pass) >= LEAST_LARGE_PLANE;
        if (tp_pass_is_global(pass))
            most = large && !labelled ? 1 : 2;
        else if (large)
            most = USUAL_GROUP / 2;
    }
    return tp_min(most, tp_floor_pow2(tp_dest_extent(pass, TP_C) / lanes));
}

static int64_t cpu_lookahead(const tp_pass *pass, const tp_choice *choice) {
    const int64_t channels = tp_dest_extent(pass, TP_C), plane = tp_plane_elements(pass);
    const int64_t group = choice->knob[TP_KNOB_GROUP], piece = group * choice->knob[TP_KNOB_WIDTH];
    if (pass->backward)
        return TP_NO_LOOKAHEAD; /* most of its traffic is stores, which do not wait */
    /* One long plane at a time is a stream that the processor follows better by itself. */
    if (group == 1 && tp_folds(pass, choice->pipeline) && plane >= LEAST_STREAMED_PLANE &&
        tp_dest_extent(pass, TP_H) == 1)
        return TP_NO_LOOKAHEAD;
    /* Small planes look to the next group, and large ones along themselves. */
    if (tp_lane_axis(pass, choice->pipeline) != TP_C)
        return tp_max(group > 1 && plane <= MOST_PREFETCHED_PLANE ? group * plane : 0,
                      AHEAD_IN_PLANE);
    /* Sliding windows look to the next row of windows. */
    if (!pass->choices.adaptive && tp_dest_extent(pass, TP_H) > 1 &&
        tp_source_step(pass) <= TP_NEAR_ELEMENTS)
        return tp_source_step(pass);
    /* The parts of a split window look to the next part. */
    const int64_t part = tp_saturating_product(pass->axis[2].stride, channels);
    if (!pass->choices.last_pass && pass->rank == 1 && channels >= LEAST_PREFETCHED_PIXEL &&
        part <= TP_NEAR_ELEMENTS && pass->axis[2].stride >= LEAST_PREFETCHED_PART)
        return part;
    /* Pieces of a few pixels look to the pieces beside them, unless they are long enough for the
     * processor to follow. */
    if (piece < channels && has_few_pixels(pass))
        return group == MOST_GROUP ? TP_NO_LOOKAHEAD : 2 * piece;
    return tp_min(channels * tp_max(AHEAD_IN_PIXELS / channels, LEAST_PIXELS_AHEAD), MOST_AHEAD);
}

static void settle_on_cpu(const tp_pass *pass, tp_choice *choice) {
    int64_t lanes = tp_floor_pow2(tp_shared_lanes(pass, choice->pipeline));
    if (tp_lanes_in_window(pass, choice->pipeline))
        lanes = pass->backward ? tp_floor_pow2(tp_dest_extent(pass, TP_W))
                               : tp_ceil_pow2(tp_most_sources_on(pass, TP_W));
    tp_default_cpu_width(pass, choice, lanes);
    tp_default_knob(choice, TP_KNOB_GROUP, cpu_group(pass, choice));
    tp_default_knob(choice, TP_KNOB_AHEAD, cpu_lookahead(pass, choice));
}

/* Few channels make few units, so a batch of one needs parts for the threads. With many, a part is
 * short enough for the next one to be prefetched whole, unless that takes much workspace. */
static int64_t split_on_cpu(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].input, channels = tp_dest_extent(pass, TP_C);
    if (pass->contiguous_axis != TP_C)
        return taps >= LEAST_SPLIT_PLANE && channels < LEAST_UNSPLIT_PLANES ? PART_OF_PLANE : 0;
    if (channels <= MOST_NARROW_PIXEL)
        return taps >= LEAST_SPLIT_NARROW ? PART_OF_NARROW : 0;
    if (taps < LEAST_SPLIT_WIDE)
        return 0;
    const int64_t near = TP_NEAR_ELEMENTS / channels;
    return near >= LEAST_PART_OF_WIDE ? tp_min(near, MOST_PART_OF_WIDE) : MOST_PART_OF_WIDE;
}

static void settle_on_gpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_gpu_width(pass, choice, tp_gpu_width(pass, choice->pipeline));
    /* Planes share the geometry of a gradient, which is most of its work. */
    const bool shares = pass->backward && pass->contiguous_axis != TP_C && tp_pass_is_global(pass);
    tp_default_knob(choice, TP_KNOB_GROUP, shares ? 2 : 1);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    (void)pass;
    tp_define(launch, "GROUP", choice->knob[TP_KNOB_GROUP]);
    tp_join_units(work, TP_C, choice->knob[TP_KNOB_GROUP]);
    return tp_limit_knob(choice, TP_KNOB_GROUP, "group", MOST_GROUP);
}

const tp_pipeline_def tp_pipeline_span = {
    .name = "span",
    .purpose = "global, adaptive and any other window",
    .knobs = TP_USUAL_KNOBS | TP_HAS(GROUP) | TP_HAS(SPLIT),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_WINDOW_SLOPES,
    .packing = TP_PACKS_IN_WINDOW,
    .lane_axis = tp_along_memory_or_window,
    .cpu = {.split = split_on_cpu, .settle = settle_on_cpu},
    .gpu = {.settle = settle_on_gpu},
    .lay_out = lay_out,
};
