#include "problems/error.h"
#include "src/pass/boxes.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/pass/running_sums.h"
#include "src/pass/strips.h"

/* All are timed, but for the first two. */
enum {
    MAX_WIDTH = 16,             /* since a transpose is unrolled */
    MAX_EXTENT = INT32_MAX / 2, /* since the tables of bounds hold 32 bits */

    /* When it is best. */
    MAX_SHORT_ROW = 8,          /* outputs, or half a pack if that is less */
    MAX_SHORT_WINDOW = 7,       /* taps along W; a longer window fills enough of `span`'s pack */
    MAX_SHORT_WITH_ARGMAX = 12, /* the same where `span`'s horizontal reduction costs more */
    MIN_PLANES = 2,             /* to beat `span` on short windows, even in a part of a pack */
    MIN_SIDES_FOR_PACK = 15,    /* a window's height plus width, to beat full packs along W */
    MIN_LARGE_WINDOW = 100,     /* taps, in channels last */
    MIN_LARGE_WITH_ARGMAX = 49, /* the same */
    MIN_LARGE_OVERLAP = 7,
    MAX_FEW_PACKS = 4,          /* of channels; with more, `span` shares its bounds enough */
    MAX_SCATTERED_WINDOWS = 32, /* over one element of dx */
    MAX_LOADS_PERCENT = 140,    /* of the inputs, where boxes overlap */
    MAX_GENERIC_LOADS_PERCENT = 600,
    MIN_HORIZONTAL_GENERIC = 256, /* taps of a global window that the generic `span` takes */

    /* Its work items. */
    ITEM_POSITIONS = 2048,
    MIN_PACKS_OF_PIXEL = 8,
    MAX_FLATTENED_PLANE = 4096, /* elements; a batch of one leaves the lanes partly empty */
    MAX_FLATTENED_PACKS = 16,
    PREFETCHES = 2 /* any value of `ahead` above 1, since the distance follows from the boxes */
};

static const char *refusal(const tp_pass *pass) {
    if (!pass->choices.first_pass || !pass->choices.last_pass || tp_is_fully_generic(pass))
        return "runs only whole jobs";
    int64_t chain = tp_pass_scatters(pass) ? tp_max_inputs(pass) : 0;
    for (int axis = TP_D; axis <= TP_W; axis++) {
        const tp_geometry *g = tp_geometry_on(pass, axis);
        if (g->x_extent + g->before + g->after + tp_reach(g) + g->stride > MAX_EXTENT ||
            g->dilation > MAX_EXTENT)
            return "needs shorter axes";
        chain += tp_max_inputs_on(pass, axis);
    }
    return tp_sums_may_round(pass) && chain > 3 * (int64_t)TP_MAX_PLAIN_TERMS
               ? "needs a shorter sum"
               : NULL;
}

/* Returns how many planes there are to fill a pack with. Small planes can come from several
 * samples. The batch must not matter here, since the order of a sum follows from the answer. */
static int64_t available_planes(const tp_pass *pass) {
    const tp_tensor *x = &pass->operand[pass->backward ? TP_OUTPUT : TP_INPUT].tensor;
    const int64_t plane = tp_plane_elements(pass), channels = x->extent[TP_C];
    const bool flattens = pass->contiguous_axis == TP_W && plane <= MAX_FLATTENED_PLANE &&
                          x->stride[TP_C] == plane && channels > 1;
    return flattens ? MAX_WIDTH : channels;
}

static int64_t lanes_of(const tp_pass *pass) {
    return tp_min(pass->chip->vector_bytes / pass->lane_bytes, MAX_WIDTH);
}

static int64_t usual_width(const tp_pass *pass) {
    const int64_t useful = tp_max(tp_ceil_pow2(available_planes(pass)), 16 / pass->lane_bytes);
    return pass->generic ? lanes_of(pass) : tp_min(useful, lanes_of(pass));
}

static bool fills_packs(const tp_pass *pass) {
    return 2 * available_planes(pass) >= lanes_of(pass);
}

/* Where windows overlap little and `rows` does not want them, the rival is `span`. It has its lanes
 * within a window, so most of them are empty if that is short along W. */
static bool beats_span_channels_first(const tp_pass *pass, bool has_short_rows) {
    const int64_t length = tp_geometry_on(pass, TP_W)->length;
    if (!fills_packs(pass) &&
        (available_planes(pass) < MIN_PLANES || !tp_axis_is_reduced(pass, TP_W)))
        return false;
    if (pass->backward)
        return true;
    if (pass->choices.indexing)
        return length <= MAX_SHORT_WITH_ARGMAX;
    return length <= MAX_SHORT_WINDOW && (has_short_rows || tp_axis_is_reduced(pass, TP_W));
}

/* The other pipelines have their lanes along W, and leave some empty where a row is short. */
static bool is_best_channels_first(const tp_pass *pass, const tp_boxes *boxes) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t lanes = lanes_of(pass);
    const bool has_short_rows = across->y_extent <= tp_min(MAX_SHORT_ROW, lanes / 2);
    const bool suits_rows = tp_suits_strips(pass);
    if (!tp_pass_scatters(pass) && !suits_rows && tp_overlap(pass) < MIN_LARGE_OVERLAP)
        return beats_span_channels_first(pass, has_short_rows);
    if (!fills_packs(pass))
        return false;
    if (tp_pass_scatters(pass))
        return tp_max_inputs(pass) <= MAX_SCATTERED_WINDOWS &&
               (has_short_rows || !tp_is_regular(pass));
    if (has_short_rows || (!suits_rows && across->stride > 1))
        return true; /* At a stride, `scan` would share nothing. */
    const double lanes_used =
        (double)across->y_extent / (double)(tp_ceil_div(across->y_extent, lanes) * lanes);
    return boxes->loads_percent <= MAX_LOADS_PERCENT &&
           (double)(across->length + down->length) >= MIN_SIDES_FOR_PACK * lanes_used;
}

static bool is_best_channels_last(const tp_pass *pass, const tp_boxes *boxes) {
    if (tp_overlap(pass) >= MIN_LARGE_OVERLAP)
        return !tp_pass_scatters(pass) && fills_packs(pass) &&
               boxes->loads_percent <= MAX_LOADS_PERCENT &&
               tp_max_inputs(pass) >=
                   (pass->choices.indexing ? MIN_LARGE_WITH_ARGMAX : MIN_LARGE_WINDOW);
    const int64_t packs = tp_ceil_div(tp_output_extent(pass, TP_C), lanes_of(pass));
    if (tp_suits_strips(pass))
        return false;
    return pass->backward
               ? packs <= MAX_FEW_PACKS && (!tp_is_regular(pass) || !tp_pass_scatters(pass))
               : !tp_is_regular(pass) && packs <= MAX_FEW_PACKS / 2;
}

/* A generic kernel pays most for each load and store, and `box` has the fewest of them. */
static bool is_best_generic(const tp_pass *pass, const tp_boxes *boxes) {
    if (tp_overlap(pass) < MIN_LARGE_OVERLAP)
        return true;
    return fills_packs(pass) && boxes->loads_percent <= MAX_GENERIC_LOADS_PERCENT &&
           (!tp_pass_scatters(pass) || tp_max_inputs(pass) <= MAX_SCATTERED_WINDOWS);
}

/* `span` is best for a global window, unless the planes are tiny or its kernel is generic. */
static bool is_for_span(const tp_pass *pass) {
    if (!tp_pass_is_global(pass))
        return false;
    if (pass->generic && pass->backward)
        return tp_pass_scatters(pass) || (pass->contiguous_axis != TP_C && !fills_packs(pass));
    return pass->contiguous_axis == TP_C ||
           tp_plane_elements(pass) >= (pass->generic ? MIN_HORIZONTAL_GENERIC : lanes_of(pass) / 2);
}

static bool is_best(const tp_pass *pass) {
    if (pass->any_size || is_for_span(pass) || tp_planes_make_row(pass) ||
        tp_suits_running_sums(pass))
        return false;
    const tp_boxes boxes = tp_cheapest_boxes(pass, usual_width(pass));
    if (boxes.cost == 0)
        return false;
    if (pass->generic)
        return is_best_generic(pass, &boxes);
    return pass->contiguous_axis == TP_C ? is_best_channels_last(pass, &boxes)
                                         : is_best_channels_first(pass, &boxes);
}

/* Returns true if N and C can be flattened into one axis, in every operand and in the indices. */
static bool can_flatten_batch(const tp_pass *pass) {
    const int64_t channels = tp_output_extent(pass, TP_C);
    bool evenly = pass->index_stride[TP_N] == channels * pass->index_stride[TP_C] && channels > 1;
    for (const tp_operand *o = pass->operand; o < pass->operand + TP_OPERANDS; o++)
        evenly &= !o->size || o->tensor.stride[TP_N] == channels * o->tensor.stride[TP_C];
    return evenly;
}

/* Returns the axis along which the next box lies: the innermost that has several, or else C. */
static int next_axis(const tp_pass *pass, const tp_boxes *boxes) {
    int axis = TP_W;
    while (axis > TP_C && boxes->outputs[axis - TP_D] == tp_output_extent(pass, axis))
        axis--;
    return axis;
}

static bool goes_along_planes(const tp_pass *pass, const tp_boxes *boxes) {
    return pass->contiguous_axis != TP_C && next_axis(pass, boxes) != TP_C;
}

static void choose(const tp_pass *pass, tp_choice *choice) {
    tp_default_knob(choice, TP_KNOB_WIDTH, usual_width(pass));
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    const tp_boxes boxes = tp_cheapest_boxes(pass, width);
    int64_t group = ITEM_POSITIONS / (tp_volume(boxes.inputs) + tp_volume(boxes.outputs) + 1) + 1;
    if (goes_along_planes(pass, &boxes))
        group = 1;
    else if (pass->contiguous_axis == TP_C)
        group = tp_max(group, MIN_PACKS_OF_PIXEL);
    const int64_t packs = tp_ceil_div(tp_output_extent(pass, TP_C), width);
    tp_default_knob(choice, TP_KNOB_GROUP,
                    can_flatten_batch(pass) ? tp_min(group, MAX_FLATTENED_PACKS)
                                            : tp_evenly(packs, group));
    tp_default_knob(choice, TP_KNOB_AHEAD, PREFETCHES);
}

/* Returns the elements of an operand from one box to the next, which is how far to prefetch. */
static int64_t distance_ahead(const tp_pass *pass, const tp_boxes *boxes, int operand,
                              int64_t width) {
    const tp_tensor *tensor = &pass->operand[operand].tensor;
    if (!goes_along_planes(pass, boxes))
        return tensor->extent[TP_C] > 1 ? tensor->stride[TP_C] * width : 0;
    const int axis = next_axis(pass, boxes);
    return tensor->extent[axis] * boxes->outputs[axis - TP_D] / tp_output_extent(pass, axis) *
           (tensor->extent[axis] > 1 ? tensor->stride[axis] : 0);
}

/* Flattened axes are addressed through W, which has no stride of its own if its extent is 1. */
static void give_w_unit_stride(const tp_pass *pass, int operand, tp_launch *launch) {
    for (int i = operand; i <= operand + 1; i++) /* The next operand holds its indices. */
        if (pass->operand[i].size)
            launch->args.view[launch->key.slots >> 4 * i & 15].stride[TP_W] = 1;
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    const int64_t width = choice->knob[TP_KNOB_WIDTH], group = choice->knob[TP_KNOB_GROUP];
    TP_TRY(tp_limit_knob(choice, TP_KNOB_WIDTH, "width", MAX_WIDTH));
    const tp_boxes boxes = tp_cheapest_boxes(pass, width);
    if (boxes.cost == 0)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline box needs a smaller window");
    if (boxes.flat_input_axes)
        give_w_unit_stride(pass, TP_INPUT, launch);
    if (boxes.flat_output_axes)
        give_w_unit_stride(pass, TP_OUTPUT, launch);
    int64_t by_prefix_suffix[3];
    work->in_axis_order = true;
    for (int i = 0; i < 3; i++) {
        tp_join_items(work, TP_D + i, boxes.outputs[i]);
        by_prefix_suffix[i] = tp_box_uses_prefix_suffix(pass, TP_D + i);
        work->in_axis_order &= !by_prefix_suffix[i] || tp_pass_scatters(pass);
    }
    tp_join_items(work, TP_C, group);
    work->chain = 0; /* It has refused any long sum. */
    launch->key.fastest_axis = TP_W;
    tp_allow_padding(pass, &launch->key);
    tp_define(launch, "TRANSPOSES_INPUTS", !pass->generic && boxes.flat_input_axes);
    tp_define(launch, "TRANSPOSES_OUTPUTS", !pass->generic && boxes.flat_output_axes);
    tp_define(launch, "MAX_SIDE", TP_MAX_BOX_SIDE);
    tp_define(launch, "MAX_ROWS_AT_ONCE", TP_MAX_ROWS_AT_ONCE);
    tp_define(launch, "BOX_BYTES", TP_BOX_BYTES);
    tp_declare(launch, "tp_i64 side[3]", boxes.outputs, sizeof boxes.outputs);
    tp_declare(launch, "tp_i64 by_prefix_suffix[3]", by_prefix_suffix, sizeof by_prefix_suffix);
    tp_argument(launch, "reduced_axes", pass->spatial_axes);
    tp_argument(launch, "group", group);
    tp_argument(launch, "flattens_batch", can_flatten_batch(pass));
    tp_argument(launch, "second_buffer", boxes.second_buffer);
    tp_argument(launch, "flat_input_axes", boxes.flat_input_axes);
    tp_argument(launch, "flat_output_axes", boxes.flat_output_axes);
    tp_argument(launch, "inputs_ahead", distance_ahead(pass, &boxes, TP_INPUT, width));
    tp_argument(launch, "outputs_ahead", distance_ahead(pass, &boxes, TP_OUTPUT, width));
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_box = {
    .name = "box",
    .purpose = "small planes, and large or adaptive windows, on a CPU",
    .knobs = TP_USUAL_KNOBS | TP_HAS(GROUP),
    .supports =
        TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_GENERIC_FORM | TP_AXIS_BY_AXIS | TP_COMMON_FORM,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .choose = choose},
    .lay_out = lay_out,
};
