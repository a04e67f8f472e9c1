#include "pipeline/spread/forms.h"
#include "src/pass/arguments.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"

enum { MOST_GROUP = 16 }; /* it is unrolled */
/* On a CPU, all timed. A band is in packs. */
enum { USUAL_GROUP = 8, BAND_OF_PIXELS = 32, BAND_OF_PLANE = 1024 };
/* On a GPU, all counted. */
enum {
    COALESCED_PACKS = 8,      /* side by side, so that unaligned ends add few line requests */
    LEAST_LARGE_PLANE = 1024, /* elements; its last pack wastes little */
    STAGED_BYTES = 16 << 10,  /* of shared memory, which leaves room for four waves on a SIMD */
    MOST_STAGED_PLANES = 32,
    LEAST_STAGED_ROWS = 4,
    USUAL_STAGED_WINDOWS = 128
};

extern const tp_pipeline_def tp_pipeline_spread;

/* ---- Irregular windows on a GPU: see staged.h ---- */

/* The elements of dx, or the windows, that share a place on the outermost spatial axis. */
static int64_t row_length(const tp_pass *pass, int operand) {
    int64_t length = 1;
    for (int axis = TP_AXES - pass->rank + 1; axis < TP_AXES; axis++)
        length *= pass->operand[operand].tensor.extent[axis];
    return length;
}

/* Of one window's terms in shared memory, for this many planes. */
static int64_t staged_bytes(const tp_pass *pass, int64_t planes) {
    return planes * pass->lane_bytes * (tp_pass_scatters(pass) ? 2 : 1);
}

static int64_t most_staged_planes(const tp_pass *pass) {
    const int64_t windows =
        tp_max(LEAST_STAGED_ROWS * row_length(pass, TP_INPUT), USUAL_STAGED_WINDOWS);
    return tp_min(tp_floor_pow2(STAGED_BYTES / staged_bytes(pass, 1) / windows),
                  MOST_STAGED_PLANES);
}

/* The most pixels that a block can take, in whole waves, if the windows over them are to fit. */
static int64_t staged_pixels(const tp_pass *pass, int64_t planes, int64_t threads) {
    const int64_t most_rows =
        STAGED_BYTES / staged_bytes(pass, planes) / row_length(pass, TP_INPUT);
    for (int64_t pixels = threads; pixels > 0; pixels -= pass->chip->wave_width) {
        const int64_t rows = tp_ceil_div(pixels - 1, row_length(pass, TP_OUTPUT)) + 1;
        if (tp_inputs_spanned_unbounded(pass, TP_AXES - pass->rank, rows) <= most_rows)
            return pixels;
    }
    return 0;
}

static bool can_stage(const tp_pass *pass) {
    return !tp_on_cpu(pass) && pass->contiguous_axis != TP_C &&
           tp_most_inputs(pass) <= TP_MOST_PLAIN_TERMS &&
           staged_pixels(pass, most_staged_planes(pass), pass->chip->wave_width) > 0;
}

/* Knobs may only lower the planes in a thread, or their windows might not fit. */
static void choose_staged(const tp_pass *pass, tp_choice *choice) {
    int64_t planes = most_staged_planes(pass);
    /* Twice as many share the geometry where windows are so large that a block still has room. */
    if (planes < MOST_STAGED_PLANES && tp_pass_scatters(pass) &&
        staged_pixels(pass, 2 * planes, TP_USUAL_THREADS) == TP_USUAL_THREADS)
        planes *= 2;
    int64_t *knob = choice->knob;
    tp_default_knob(
        choice, TP_KNOB_WIDTH,
        tp_min(tp_gpu_width(pass, choice->pipeline), TP_CHUNK_BYTES / pass->lane_bytes));
    knob[TP_KNOB_WIDTH] = tp_min(knob[TP_KNOB_WIDTH], planes);
    const int64_t most = tp_min(planes / knob[TP_KNOB_WIDTH], MOST_GROUP);
    tp_default_knob(
        choice, TP_KNOB_GROUP,
        tp_evenly(tp_ceil_div(tp_output_extent(pass, TP_C), knob[TP_KNOB_WIDTH]), most));
    knob[TP_KNOB_GROUP] = tp_min(knob[TP_KNOB_GROUP], most);
}

static void lay_out_staged(const tp_pass *pass, int64_t group, tp_work *work, tp_launch *launch) {
    tp_key *key = &launch->key;
    launch->items_per_block = staged_pixels(pass, group * key->width, key->threads);
    tp_join_items(work, TP_C, group);
    key->fastest_axis = TP_W;
    key->synchronises = 1;
    if (pass->large_tensor)
        tp_allow_large_divisor(pass, key);
    key->unsigned_offsets = tp_strides_are_unsigned(pass);
}

/* ---- Planes that follow each other on a GPU: see flat.h ---- */

static bool is_flattened(const tp_pass *pass) {
    return tp_output_extent(pass, TP_C) < tp_input_extent(pass, TP_C);
}

/* Large planes that take full packs by themselves. Where alignment decides that, 8-byte lanes do
 * without, since a layer of floats turns to those for its largest planes and has kernels enough. */
static bool suits_bands(const tp_pass *pass) {
    return tp_plane_elements(pass) >= LEAST_LARGE_PLANE &&
           tp_gpu_width(pass, &tp_pipeline_spread) == tp_full_gpu_pack(pass) &&
           (!tp_needs_alignment(pass) || pass->lane_bytes == 4);
}

/* Makes one row of a sample's planes, if they follow each other. */
static tp_pass flatten_planes(const tp_pass *pass) {
    const int64_t plane = tp_plane_elements(pass);
    /* A norm that leaves its range is worked out again from each element's own coordinates. */
    if (tp_on_cpu(pass) || !tp_is_regular(pass) || pass->rank > 1 ||
        pass->contiguous_axis == TP_C || tp_pass_has(pass, TP_NORM) || suits_bands(pass))
        return *pass;
    tp_pass flat = *pass;
    for (int i = TP_OUTPUT; i < TP_OPERANDS; i++) {
        tp_tensor *tensor = &flat.operand[i].tensor;
        if (flat.operand[i].size && (tensor->stride[TP_W] != 1 || tensor->stride[TP_C] != plane))
            return *pass;
        tensor->extent[TP_W] *= tensor->extent[TP_C];
        tensor->extent[TP_C] = 1;
    }
    return flat;
}

static void choose_flat(const tp_pass *pass, tp_choice *choice) {
    const int64_t most = tp_floor_pow2(tp_plane_elements(pass)); /* in two planes at most */
    const int64_t planes = tp_input_extent(pass, TP_C);
    const bool is_aligned_at_any_size = planes % tp_full_gpu_pack(pass) == 0;
    const int64_t width = tp_min(is_aligned_at_any_size ? tp_widest_pack(pass, choice->pipeline)
                                                        : tp_gpu_width(pass, choice->pipeline),
                                 most);
    const bool is_rare =
        tp_needs_alignment(pass) && width < tp_min(tp_full_gpu_pack(pass), TP_EVEN_PLANE_PACK);
    tp_default_knob(choice, TP_KNOB_WIDTH, is_rare ? 1 : width);
    choice->knob[TP_KNOB_WIDTH] = tp_min(choice->knob[TP_KNOB_WIDTH], most);
    tp_default_knob(choice, TP_KNOB_GROUP,
                    tp_min(tp_floor_pow2(planes / COALESCED_PACKS), TP_LOADS_IN_FLIGHT));
}

static void lay_out_flat(const tp_pass *pass, int64_t group, tp_work *work, tp_launch *launch) {
    tp_key *key = &launch->key;
    const int64_t planes = tp_input_extent(pass, TP_C);
    key->tails &= planes % key->width != 0;
    key->unsigned_offsets = tp_strides_are_unsigned(pass);
    key->untiled_axes = 1 << TP_C;
    /* Where the size decides the alignment, it must not decide this as well. */
    if (pass->large_tensor || (tp_needs_alignment(pass) && planes % tp_full_gpu_pack(pass)))
        tp_allow_large_divisor(pass, key);
    tp_join_items(work, TP_W, group);
}

/* ---- Bands, and the choice among the forms ---- */

static int form_of(const tp_pass *pass) {
    if (!tp_is_regular(pass))
        return TP_SPREAD_STAGED;
    return is_flattened(pass) ? TP_SPREAD_FLAT : TP_SPREAD_BAND;
}

static const char *refusal(const tp_pass *pass) {
    if (pass->backward && !pass->generic &&
        (!tp_is_regular(pass) ? can_stage(pass) : tp_pass_is_global(pass)))
        return NULL;
    return "is for the gradient of a global window, and on a GPU of adaptive windows in channels "
           "first that fit shared memory";
}

static bool is_best(const tp_pass *pass) {
    return !tp_planes_make_row(pass);
}

static int lane_axis(const tp_pass *pass) {
    return !tp_is_regular(pass) ? TP_C : pass->contiguous_axis;
}

static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    const bool along_channels = pass->contiguous_axis == TP_C;
    tp_default_cpu_width(pass, choice,
                         tp_floor_pow2(tp_output_extent(pass, pass->contiguous_axis)));
    const int64_t packs =
        pass->any_size ? USUAL_GROUP
                       : tp_max(tp_output_extent(pass, TP_C) / choice->knob[TP_KNOB_WIDTH], 1);
    tp_default_knob(choice, TP_KNOB_GROUP,
                    along_channels ? tp_min(tp_floor_pow2(packs), USUAL_GROUP) : 1);
    tp_default_knob(choice, TP_KNOB_BAND, along_channels ? BAND_OF_PIXELS : BAND_OF_PLANE);
    /* It only writes. Where it does so in order, the cache keeps up for longer. */
    if (!along_channels || packs <= choice->knob[TP_KNOB_GROUP])
        tp_default_knob(choice, TP_KNOB_STREAM, 2 * TP_CACHED_KILOBYTES);
}

static void choose_band(const tp_pass *pass, tp_choice *choice) {
    tp_default_gpu_width(pass, choice, tp_gpu_width(pass, choice->pipeline));
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    const bool along_rows = pass->contiguous_axis == TP_W;
    const int64_t packs = tp_ceil_div(tp_output_extent(pass, TP_W), along_rows ? width : 1);
    int64_t most = TP_LOADS_IN_FLIGHT * TP_CHUNK_BYTES / tp_pack_bytes(pass, width);
    if (along_rows) /* two stores ask for a line at most twice, however few lanes share it */
        most = tp_min(most, tp_max(packs / COALESCED_PACKS, 2));
    tp_default_knob(choice, TP_KNOB_GROUP, 1);
    tp_default_knob(choice, TP_KNOB_BAND, tp_evenly(packs, tp_max(most, 1)));
}

static void choose_on_gpu(const tp_pass *pass, tp_choice *choice) {
    if (form_of(pass) == TP_SPREAD_STAGED)
        choose_staged(pass, choice);
    else if (form_of(pass) == TP_SPREAD_FLAT)
        choose_flat(pass, choice);
    else
        choose_band(pass, choice);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const int form = form_of(pass);
    const bool has_groups = form != TP_SPREAD_BAND || launch->key.lane_axis == TP_C;
    const int64_t group = has_groups ? choice->knob[TP_KNOB_GROUP] : 1;
    const bool is_staged = form == TP_SPREAD_STAGED;
    if (is_staged) {
        lay_out_staged(pass, group, work, launch);
    } else if (form == TP_SPREAD_FLAT) {
        lay_out_flat(pass, group, work, launch);
    } else {
        tp_overlap_tail(pass, &launch->key);
        tp_allow_large_divisor(pass, &launch->key);
        tp_join_items(work, TP_C, group);
        tp_join_items(work, TP_W, choice->knob[TP_KNOB_BAND]);
    }
    const int64_t planes = group * launch->key.width;
    tp_define(launch, "FORM", form);
    tp_define(launch, "GROUP", group);
    tp_define(launch, "STAGED_WINDOWS", is_staged ? STAGED_BYTES / staged_bytes(pass, planes) : 1);
    tp_define(launch, "WHOLE_GROUPS", is_staged && tp_output_extent(pass, TP_C) % planes == 0);
    tp_argument(launch, "band", is_staged ? launch->items_per_block : choice->knob[TP_KNOB_BAND]);
    tp_argument(launch, "planes", tp_input_extent(pass, TP_C));
    return tp_limit_knob(choice, TP_KNOB_GROUP, "group", MOST_GROUP);
}

const tp_pipeline_def tp_pipeline_spread = {
    .name = "spread",
    .purpose = "the gradient of a global window, and on a GPU of adaptive ones",
    .knobs = TP_USUAL_KNOBS | TP_HAS(BAND) | TP_HAS(GROUP),
    .packing = TP_PACKS_OF_GRADIENTS,
    .lane_axis = lane_axis,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .choose = choose_on_cpu},
    .gpu = {.is_best = is_best, .choose = choose_on_gpu},
    .lay_out = lay_out,
    .reshape = flatten_planes,
};
