/* spread's definition, its rules for CPUs, and the lay-out of global.h, which GPUs use too. */
#include "pipeline/spread/host.h"

#include "src/pass/launch.h"
#include "src/pass/packs.h"

/* All were timed on a CPU. */
enum {
    USUAL_GROUP = 8,      /* packs of channels, which are stored side by side */
    BAND_OF_PIXELS = 32,  /* stores along W by a work item, in channels last */
    BAND_OF_PACKS = 1024, /* the same in channels first */
    /* A kernel that only writes, and does so in order, gains from the cache up to this size. */
    CACHED_KILOBYTES_IN_ORDER = 2 * TP_CACHED_KILOBYTES
};

static const char *refusal(const tp_pass *pass) {
    if (pass->backward && !pass->generic &&
        (tp_is_regular(pass) ? tp_pass_is_global(pass) : tp_spread_takes_irregular(pass)))
        return NULL;
    return "is for the gradient of a global window, and on a GPU of adaptive windows in channels "
           "first that fit shared memory";
}

static bool is_best(const tp_pass *pass) {
    return !tp_planes_make_row(pass);
}

static int lane_axis(const tp_pass *pass) {
    return tp_is_regular(pass) ? pass->contiguous_axis : TP_C;
}

static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    const bool channels_last = pass->contiguous_axis == TP_C;
    tp_default_cpu_width(pass, choice,
                         tp_floor_pow2(tp_output_extent(pass, pass->contiguous_axis)));
    const int64_t packs =
        pass->any_size ? USUAL_GROUP
                       : tp_max(tp_output_extent(pass, TP_C) / choice->knob[TP_KNOB_WIDTH], 1);
    tp_default_knob(choice, TP_KNOB_GROUP,
                    channels_last ? tp_min(tp_floor_pow2(packs), USUAL_GROUP) : 1);
    tp_default_knob(choice, TP_KNOB_BAND, channels_last ? BAND_OF_PIXELS : BAND_OF_PACKS);
    if (!channels_last || packs <= choice->knob[TP_KNOB_GROUP])
        tp_default_knob(choice, TP_KNOB_STREAM, CACHED_KILOBYTES_IN_ORDER);
}

static void lay_out_global(const tp_pass *pass, int64_t group, int64_t band, tp_work_grid *work,
                           tp_launch *launch) {
    tp_overlap_tail(pass, &launch->key);
    tp_allow_large_divisor(pass, &launch->key);
    tp_join_items(work, TP_C, group);
    tp_join_items(work, TP_W, band);
}

/* All three kernels get all the constants, so that an editor can read each with any prelude. */
static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    const bool is_irregular = !tp_is_regular(pass), is_small = tp_spread_has_small_planes(pass);
    const int64_t group =
        is_small || launch->key.lane_axis == TP_C ? choice->knob[TP_KNOB_GROUP] : 1;
    const int64_t planes = group * launch->key.width, band = choice->knob[TP_KNOB_BAND];
    if (is_irregular)
        tp_spread_lay_out_irregular(pass, group, work, launch);
    else if (is_small)
        tp_spread_lay_out_small_planes(pass, group, work, launch);
    else
        lay_out_global(pass, group, band, work, launch);
    tp_define(launch, "IRREGULAR_WINDOWS", is_irregular);
    tp_define(launch, "SMALL_PLANES", is_small);
    tp_define(launch, "GROUP", group);
    tp_define(launch, "SHARED_WINDOWS", is_irregular ? tp_spread_shared_windows(pass, planes) : 1);
    tp_define(launch, "WHOLE_GROUPS", is_irregular && tp_output_extent(pass, TP_C) % planes == 0);
    tp_argument(launch, "band", is_irregular ? launch->items_per_block : band);
    tp_argument(launch, "planes", tp_input_extent(pass, TP_C));
    return tp_limit_knob(choice, TP_KNOB_GROUP, "group", TP_SPREAD_MAX_GROUP);
}

const tp_pipeline_def tp_pipeline_spread = {
    .name = "spread",
    .purpose = "the gradient of a global window, and on a GPU of adaptive ones",
    .knobs = TP_USUAL_KNOBS | TP_HAS(BAND) | TP_HAS(GROUP),
    .packing = TP_PACKS_OF_GRADIENTS,
    .lane_axis = lane_axis,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .choose = choose_on_cpu},
    .gpu = {.is_best = is_best, .choose = tp_spread_choose_on_gpu},
    .lay_out = lay_out,
    .reshape = tp_spread_join_small_planes,
};
