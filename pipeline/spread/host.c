#include "src/pass/launch.h"
#include "src/pass/packs.h"

enum { MOST_GROUP = 16 }; /* it is unrolled */
/* On a CPU, all timed. A band is in packs. */
enum { USUAL_GROUP = 8, BAND_OF_PIXELS = 32, BAND_OF_PLANE = 1024 };

static const char *refusal(const tp_pass *pass) {
    const bool runs = pass->chip->vendor != TP_VENDOR_NVIDIA && pass->backward && !pass->generic &&
                      !pass->choices.adaptive && tp_pass_is_global(pass);
    return runs ? NULL : "is for the gradient of a global window, on cpu or an AMD GPU";
}

static bool is_best(const tp_pass *pass) {
    return !tp_planes_make_row(pass);
}

static void settle_on_cpu(const tp_pass *pass, tp_choice *choice) {
    const bool along_channels = pass->contiguous_axis == TP_C;
    tp_default_cpu_width(pass, choice, tp_floor_pow2(tp_dest_extent(pass, pass->contiguous_axis)));
    const int64_t packs = pass->any_size
                              ? USUAL_GROUP
                              : tp_max(tp_dest_extent(pass, TP_C) / choice->knob[TP_KNOB_WIDTH], 1);
    tp_default_knob(choice, TP_KNOB_GROUP,
                    along_channels ? tp_min(tp_floor_pow2(packs), USUAL_GROUP) : 1);
    tp_default_knob(choice, TP_KNOB_BAND, along_channels ? BAND_OF_PIXELS : BAND_OF_PLANE);
    /* It only writes. Where it does so in order, the cache keeps up for longer. */
    if (!along_channels || packs <= choice->knob[TP_KNOB_GROUP])
        tp_default_knob(choice, TP_KNOB_STREAM, 2 * TP_CACHED_KILOBYTES);
}

static void settle_on_gpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_gpu_width(pass, choice, tp_gpu_width(pass, choice->pipeline));
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    const int64_t packs =
        tp_ceil_div(tp_dest_extent(pass, TP_W), pass->contiguous_axis == TP_W ? width : 1);
    const int64_t most = TP_LOADS_IN_FLIGHT * TP_CHUNK_BYTES / tp_pack_bytes(pass, width);
    tp_default_knob(choice, TP_KNOB_GROUP, 1);
    tp_default_knob(choice, TP_KNOB_BAND, tp_evenly(packs, tp_max(most, 1)));
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const int64_t group = launch->key.lane_axis == TP_C ? choice->knob[TP_KNOB_GROUP] : 1;
    tp_step_back(pass, &launch->key);
    tp_define(launch, "GROUP", group);
    tp_argument(launch, "band", choice->knob[TP_KNOB_BAND]);
    tp_join_units(work, TP_C, group);
    tp_join_units(work, TP_W, choice->knob[TP_KNOB_BAND]);
    return tp_limit_knob(choice, TP_KNOB_GROUP, "group", MOST_GROUP);
}

const tp_pipeline_def tp_pipeline_spread = {
    .name = "spread",
    .purpose = "the gradient of a global window, on a CPU or AMD",
    .knobs = TP_USUAL_KNOBS | TP_HAS(BAND) | TP_HAS(GROUP),
    .lane_axis = tp_along_memory,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .settle = settle_on_cpu},
    .gpu = {.is_best = is_best, .settle = settle_on_gpu},
    .lay_out = lay_out,
};
