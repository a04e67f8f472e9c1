#include "problems/error.h"
#include "src/pass/boxes.h"
#include "src/pass/packs.h"
#include "src/pass/roll.h"

enum { MOST_WIDTH = 16 };            /* a turn is unrolled */
enum { MOST_COORD = INT32_MAX / 2 }; /* its tables hold 32 bits */

/* When it is best, all timed. */
enum {
    MOST_SHORT_ROW = 8,           /* outputs, or half a pack if that is less */
    MOST_SHORT_WINDOW = 7,        /* taps along W; a longer one fills enough of a pack by itself */
    MOST_SHORT_WITH_ARGMAX = 12,  /* the same where folding costs more */
    LEAST_SIDES_FOR_PACK = 15,    /* of a window, over the share of a row's packs that is used */
    LEAST_LARGE_WITH_ARGMAX = 49, /* taps, in channels last */
    LEAST_LARGE_WINDOW = 100,
    LEAST_LARGE_OVERLAP = 7,
    MOST_FEW_PACKS = 4, /* of channels, which share too little of the geometry in `span` */
    LEAST_HORIZONTAL_GENERIC = 256, /* taps of a global window */
    MOST_GENERIC_LOADS = 6,         /* of each input */
    MOST_OFFERS = 32                /* of scattered terms to one element */
};
static const double MOST_LOADS = 1.4; /* of each input, where a large window is to gain */

/* Its work items, all timed. */
enum {
    ITEM_PLACES = 2048,
    LEAST_PACKS_OF_PIXEL = 8,
    MOST_JOINED_PLANE = 4096, /* elements; with more, a batch of one would be slow for long */
    MOST_JOINED_PACKS = 16,
    PREFETCHES = 2 /* the distance follows from the boxes */
};

static const char *refusal(const tp_pass *pass) {
    if (!pass->choices.first_pass || !pass->choices.last_pass || tp_has_plainest_kernel(pass))
        return "runs only whole jobs";
    int64_t chain = tp_pass_scatters(pass) ? tp_most_inputs(pass) : 0;
    for (int axis = TP_D; axis <= TP_W; axis++) {
        const tp_geometry *g = tp_geometry_on(pass, axis);
        if (g->x_extent + g->before + g->after + tp_reach(g) + g->stride > MOST_COORD ||
            g->dilation > MOST_COORD)
            return "needs shorter axes";
        chain += tp_most_inputs_on(pass, axis);
    }
    return tp_sums_may_round(pass) && chain > 3 * (int64_t)TP_MOST_PLAIN_TERMS
               ? "needs a shorter sum"
               : NULL;
}

/* The planes that there are to fill packs with. The batch must not matter here, since the order of
 * a sum follows from it. */
static int64_t planes_to_hand(const tp_pass *pass) {
    const tp_tensor *x = &pass->operand[pass->backward ? TP_OUTPUT : TP_INPUT].tensor;
    const int64_t plane = tp_plane_elements(pass), channels = x->extent[TP_C];
    const bool joins = pass->contiguous_axis == TP_W && plane <= MOST_JOINED_PLANE &&
                       x->stride[TP_C] == plane && channels > 1;
    return joins ? MOST_WIDTH : channels;
}

static int64_t lanes_of(const tp_pass *pass) {
    return tp_min(pass->chip->vector_bytes / pass->lane_bytes, MOST_WIDTH);
}

static int64_t usual_width(const tp_pass *pass) {
    const int64_t useful = tp_max(tp_ceil_pow2(planes_to_hand(pass)), 16 / pass->lane_bytes);
    return pass->generic ? lanes_of(pass) : tp_min(useful, lanes_of(pass));
}

static bool fills_packs(const tp_pass *pass) {
    return 2 * planes_to_hand(pass) >= lanes_of(pass);
}

/* Packs along W are partly empty where rows or windows are short. */
static bool is_best_channels_first(const tp_pass *pass, const tp_boxes *boxes) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t lanes = lanes_of(pass);
    const bool is_short = across->y_extent <= tp_min(MOST_SHORT_ROW, lanes / 2);
    const double used =
        (double)across->y_extent / (double)(tp_ceil_div(across->y_extent, lanes) * lanes);
    if (tp_pass_scatters(pass))
        return tp_most_inputs(pass) <= MOST_OFFERS && (is_short || !tp_is_regular(pass));
    if (!tp_cpu_should_roll(pass) && tp_overlap(pass) >= LEAST_LARGE_OVERLAP && across->stride > 1)
        return true; /* `scan` would share nothing */
    if (tp_cpu_should_roll(pass) || tp_overlap(pass) >= LEAST_LARGE_OVERLAP)
        return is_short || (boxes->loads <= MOST_LOADS &&
                            (double)(across->length + down->length) >= LEAST_SIDES_FOR_PACK * used);
    if (pass->backward)
        return true;
    return pass->choices.indexing ? across->length <= MOST_SHORT_WITH_ARGMAX
                                  : is_short && across->length <= MOST_SHORT_WINDOW;
}

static bool is_best_channels_last(const tp_pass *pass, const tp_boxes *boxes) {
    if (tp_overlap(pass) >= LEAST_LARGE_OVERLAP)
        return !tp_pass_scatters(pass) && fills_packs(pass) && boxes->loads <= MOST_LOADS &&
               tp_most_inputs(pass) >=
                   (pass->choices.indexing ? LEAST_LARGE_WITH_ARGMAX : LEAST_LARGE_WINDOW);
    const int64_t packs = tp_ceil_div(tp_output_extent(pass, TP_C), lanes_of(pass));
    if (tp_cpu_should_roll(pass))
        return false;
    return pass->backward
               ? packs <= MOST_FEW_PACKS && (!tp_is_regular(pass) || !tp_pass_scatters(pass))
               : !tp_is_regular(pass) && packs <= MOST_FEW_PACKS / 2;
}

/* A generic kernel pays most for each load and store, of which this has the fewest. */
static bool is_best_generic(const tp_pass *pass, const tp_boxes *boxes) {
    if (tp_overlap(pass) < LEAST_LARGE_OVERLAP)
        return true;
    return fills_packs(pass) && boxes->loads <= MOST_GENERIC_LOADS &&
           (!tp_pass_scatters(pass) || tp_most_inputs(pass) <= MOST_OFFERS);
}

/* `span` folds a global window, and only its generic form is slow to spread one. */
static bool is_for_span(const tp_pass *pass) {
    if (!tp_pass_is_global(pass))
        return false;
    if (pass->generic && pass->backward)
        return tp_pass_scatters(pass) || (pass->contiguous_axis != TP_C && !fills_packs(pass));
    return pass->contiguous_axis == TP_C ||
           tp_plane_elements(pass) >=
               (pass->generic ? LEAST_HORIZONTAL_GENERIC : lanes_of(pass) / 2);
}

static bool is_best(const tp_pass *pass) {
    if (pass->any_size || is_for_span(pass) || tp_planes_make_row(pass))
        return false;
    const tp_boxes boxes = tp_cheapest_boxes(pass, usual_width(pass));
    if (boxes.cost == 0)
        return false;
    if (pass->generic)
        return is_best_generic(pass, &boxes);
    return pass->contiguous_axis == TP_C
               ? is_best_channels_last(pass, &boxes)
               : fills_packs(pass) && is_best_channels_first(pass, &boxes);
}

/* The planes of a sample follow those of the one before, as they follow each other. */
static bool planes_lie_evenly(const tp_pass *pass) {
    const int64_t channels = tp_output_extent(pass, TP_C);
    bool evenly = pass->index_stride[TP_N] == channels * pass->index_stride[TP_C] && channels > 1;
    for (const tp_operand *o = pass->operand; o < pass->operand + TP_OPERANDS; o++)
        evenly &= !o->size || o->tensor.stride[TP_N] == channels * o->tensor.stride[TP_C];
    return evenly;
}

/* The innermost axis that has several boxes, or else C. */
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
    int64_t group = ITEM_PLACES / (tp_volume(boxes.inputs) + tp_volume(boxes.outputs) + 1) + 1;
    if (goes_along_planes(pass, &boxes))
        group = 1;
    else if (pass->contiguous_axis == TP_C)
        group = tp_max(group, LEAST_PACKS_OF_PIXEL);
    const int64_t packs = tp_ceil_div(tp_output_extent(pass, TP_C), width);
    tp_default_knob(choice, TP_KNOB_GROUP,
                    planes_lie_evenly(pass) ? tp_min(group, MOST_JOINED_PACKS)
                                            : tp_evenly(packs, group));
    tp_default_knob(choice, TP_KNOB_AHEAD, PREFETCHES);
}

/* From an operand's part of one box to that of the next. */
static int64_t distance_ahead(const tp_pass *pass, const tp_boxes *boxes, int operand,
                              int64_t width) {
    const tp_tensor *tensor = &pass->operand[operand].tensor;
    if (!goes_along_planes(pass, boxes))
        return tensor->extent[TP_C] > 1 ? tensor->stride[TP_C] * width : 0;
    const int axis = next_axis(pass, boxes);
    return tensor->extent[axis] * boxes->outputs[axis - TP_D] / tp_output_extent(pass, axis) *
           (tensor->extent[axis] > 1 ? tensor->stride[axis] : 0);
}

/* A run goes along W and on into the next rows, even where W has one element and so no stride. */
static void let_run(const tp_pass *pass, int operand, tp_launch *launch) {
    for (int i = operand; i <= operand + 1; i++) /* and its tap indices */
        if (pass->operand[i].size)
            launch->args.view[launch->key.slots >> 4 * i & 15].stride[TP_W] = 1;
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const int64_t width = choice->knob[TP_KNOB_WIDTH], group = choice->knob[TP_KNOB_GROUP];
    TP_TRY(tp_limit_knob(choice, TP_KNOB_WIDTH, "width", MOST_WIDTH));
    const tp_boxes boxes = tp_cheapest_boxes(pass, width);
    if (boxes.cost == 0)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline box needs a smaller window");
    if (boxes.input_run)
        let_run(pass, TP_INPUT, launch);
    if (boxes.output_run)
        let_run(pass, TP_OUTPUT, launch);
    int64_t shares[3];
    for (int i = 0; i < 3; i++) {
        tp_join_items(work, TP_D + i, boxes.outputs[i]);
        shares[i] = tp_shares_along(pass, TP_D + i);
    }
    tp_join_items(work, TP_C, group);
    work->chain = 0; /* it refuses what would be long */
    launch->key.fastest_axis = TP_W;
    tp_allow_padding(pass, &launch->key);
    tp_define(launch, "TRANSPOSES_INPUTS", !pass->generic && boxes.input_run);
    tp_define(launch, "TRANSPOSES_OUTPUTS", !pass->generic && boxes.output_run);
    tp_define(launch, "MOST_SIDE", TP_MOST_BOX_SIDE);
    tp_define(launch, "MOST_ABREAST", TP_MOST_LINES_ABREAST);
    tp_define(launch, "BOX_BYTES", TP_BOX_BYTES);
    tp_declare(launch, "tp_i64 side[3]", boxes.outputs, sizeof boxes.outputs);
    tp_declare(launch, "tp_i64 shares[3]", shares, sizeof shares);
    tp_argument(launch, "reduced_axes", pass->rank);
    tp_argument(launch, "group", group);
    tp_argument(launch, "joins_samples", planes_lie_evenly(pass));
    tp_argument(launch, "spare", boxes.spare);
    tp_argument(launch, "input_run", boxes.input_run);
    tp_argument(launch, "output_run", boxes.output_run);
    tp_argument(launch, "inputs_ahead", distance_ahead(pass, &boxes, TP_INPUT, width));
    tp_argument(launch, "outputs_ahead", distance_ahead(pass, &boxes, TP_OUTPUT, width));
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_box = {
    .name = "box",
    .purpose = "small planes, and large or adaptive windows, on a CPU",
    .knobs = TP_USUAL_KNOBS | TP_HAS(GROUP),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_GENERIC_FORM,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .choose = choose},
    .lay_out = lay_out,
};
