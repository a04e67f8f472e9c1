/* route's definition, how it reads indices, and its rules for CPUs. */
#include "pipeline/route/host.h"

#include "src/pass/launch.h"
#include "src/pass/packs.h"

/* All were timed. */
enum {
    MAX_GATHERED_OVERLAP = 6,  /* windows over an element, up to which gathering is as fast */
    MIN_ELEMENTS_A_WINDOW = 4, /* of dx; from here on, most of what a gather tests is zero */
    AHEAD = 64                 /* elements from a load to its prefetch */
};

/* Returns false unless each axis, in this order, weighs more than all the axes below it. */
static bool weigh_digits(const tp_pass *pass, bool column_major, tp_digits *digits) {
    const bool counts_taps = pass->choices.indexing == TP_INDEX_IS_ARGMAX;
    *digits = (tp_digits){.end = 1, .column_major = column_major};
    for (int below = 0; below < (pass->generic ? 3 : pass->spatial_axes); below++) {
        const int i = column_major ? 3 - pass->spatial_axes + below : 2 - below;
        const int64_t count = counts_taps ? pass->axis[i].length : pass->axis[i].x_extent;
        const int64_t weight =
            counts_taps || count == 1 ? digits->end : pass->index_stride[TP_D + i];
        if (weight < digits->end || weight >= TP_ROUTE_INDEX_LIMIT)
            return false;
        digits->weight[i] = weight;
        digits->end += (count - 1) * weight;
        digits->has_unit_weight |= below == 0 && weight == 1;
    }
    return digits->end < TP_ROUTE_INDEX_LIMIT;
}

bool tp_find_digits(const tp_pass *pass, tp_digits *digits) {
    return weigh_digits(pass, false, digits) ||
           (!pass->generic && weigh_digits(pass, true, digits));
}

static const char *refusal(const tp_pass *pass) {
    if (!tp_pass_scatters(pass) || tp_is_fully_generic(pass) ||
        pass->choices.rounding_type != TP_NO_TYPE)
        return "is for the gradient of a selection, in the usual compute type";
    if (!tp_is_regular(pass))
        return "needs a sliding window";
    for (const tp_geometry *g = pass->axis; g < pass->axis + 3; g++)
        if (g->x_extent + g->before + g->after + tp_reach(g) + g->stride >= TP_ROUTE_COORD_LIMIT ||
            g->dilation >= TP_ROUTE_COORD_LIMIT)
            return "needs shorter axes";
    tp_digits digits;
    if (!tp_find_digits(pass, &digits))
        return "needs a smaller plane, in row-major or column-major order";
    return tp_on_cpu(pass) ? NULL : tp_route_refusal_on_gpu(pass);
}

static tp_pass reshape(const tp_pass *pass) {
    const tp_pass rows = tp_with_channels_in_rows(pass);
    return refusal(&rows) ? *pass : rows;
}

static bool is_best_on_cpu(const tp_pass *pass) {
    return tp_overlap(pass) > MAX_GATHERED_OVERLAP ||
           tp_output_elements(pass) >= MIN_ELEMENTS_A_WINDOW * tp_input_elements(pass);
}

static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_AHEAD, AHEAD);
}

/* Halves a tile until it has at most `max_packs`. `lanes` are the elements of a pack on each axis.
 * Halving the axis that is the most windows long adds the fewest windows that two tiles both read.
 */
static void fit_tile(const tp_pass *pass, const int64_t lanes[3], int64_t max_packs,
                     int64_t packs[3]) {
    while (packs[0] * packs[1] * packs[2] > max_packs) {
        int halved = 0;
        for (int i = 1; i < 3; i++) {
            const bool is_longer = packs[i] * lanes[i] * pass->axis[halved].length >
                                   packs[halved] * lanes[halved] * pass->axis[i].length;
            if (packs[i] > 1 && (packs[halved] == 1 || is_longer))
                halved = i;
        }
        packs[halved] = tp_ceil_div(packs[halved], 2);
    }
}

/* Whether a digit may be past what one division in floats gives: see tp_take_digit. */
static bool has_long_digits(const tp_pass *pass) {
    int64_t longest = 0;
    for (const tp_geometry *g = pass->axis; g < pass->axis + 3; g++)
        longest = tp_max(longest, tp_max(g->x_extent, g->length));
    return longest > INT64_C(1) << 20;
}

static void lay_out_on_cpu(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                           tp_launch *launch) {
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    const bool has_wide_sums = pass->generic || tp_is_long_sum(pass, work->chain);
    const int64_t pack_bytes = width * pass->lane_bytes * (has_wide_sums ? 2 : 1);
    const int64_t lanes[3] = {1, 1, launch->key.lane_axis == TP_W ? width : 1};
    int64_t packs[3] = {work->items[TP_D], work->items[TP_H], work->items[TP_W]}, tile[3];
    fit_tile(pass, lanes, TP_MAX_ARRAY_BYTES / pack_bytes, packs);
    for (int i = 0; i < 3; i++) {
        tp_join_items(work, TP_D + i, packs[i]);
        tile[i] = packs[i] * lanes[i];
    }
    tp_define(launch, "TILE_BYTES", TP_MAX_ARRAY_BYTES);
    tp_declare(launch, "tp_i64 tile[3]", tile, sizeof tile);

    tp_digits digits;
    tp_find_digits(pass, &digits);
    tp_define(launch, "COLUMN_MAJOR", digits.column_major);
    tp_define(launch, "UNIT_WEIGHT", digits.has_unit_weight && !pass->generic);
    tp_define(launch, "LONG_DIGITS", pass->generic || has_long_digits(pass));
    tp_declare(launch, "tp_i64 digit_weight[3]", digits.weight, sizeof digits.weight);
    tp_argument(launch, "index_end", digits.end);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    (tp_on_cpu(pass) ? lay_out_on_cpu : tp_route_lay_out_on_gpu)(pass, choice, work, launch);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_route = {
    .name = "route",
    .purpose = "the gradient of large selecting windows",
    .knobs = TP_USUAL_KNOBS,
    .supports = TP_IN_ROW_ORDER | TP_GENERIC_FORM,
    .lane_axis = tp_along_memory,
    .refusal = refusal,
    .cpu = {.is_best = is_best_on_cpu, .choose = choose_on_cpu},
    .gpu = {.is_best = tp_route_is_best_on_gpu,
            .scattered_axes = tp_route_scattered_axes,
            .choose = tp_route_choose_on_gpu},
    .lay_out = lay_out,
    .reshape = reshape,
};
