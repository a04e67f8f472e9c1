#include "problems/job_limits.h"
#include "src/pass/arguments.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/pass/teams.h"

enum { MOST_GATHERED_OVERLAP = 6, LEAST_ELEMENTS_FOR_OUTPUT = 4, AHEAD = 64 }; /* all timed */
/* On a GPU, all counted. */
enum {
    MOST_GATHERED_GPU_OVERLAP = 32,
    MOST_SLOTS = 16,
    LONG_REACH = 64, /* whose rows are long enough for the larger team */
    SMALL_TEAM = 4,
    LARGE_TEAM = 8,
    WINDOWS_IN_FLIGHT = 4
};
/* The kernels take an index apart in 32 bits, and a CPU's does so by float divisions. */
enum { MOST_SHORT_DIGIT = 1 << 20, COORD_LIMIT = 1 << 29, PLACES_LIMIT = 1 << 30 };

/* An index within its plane, as a number with a digit for each axis. */
typedef struct digits {
    int64_t weight[3], places;
    bool column_major, is_dense, are_long;
} digits;

/* False if the axes do not weigh more and more in that order. */
static bool weigh_digits(const tp_pass *pass, bool column_major, digits *index) {
    const bool by_tap = pass->choices.indexing == TP_INDEX_IS_ARGMAX;
    *index = (digits){.places = 1, .column_major = column_major};
    for (int inner = 0; inner < (pass->generic ? 3 : pass->rank); inner++) {
        const int i = column_major ? 3 - pass->rank + inner : 2 - inner;
        const int64_t count = by_tap ? pass->axis[i].length : pass->axis[i].x_extent;
        const int64_t weight = by_tap || count == 1 ? index->places : pass->index_stride[TP_D + i];
        if (weight < index->places || weight >= PLACES_LIMIT)
            return false;
        index->weight[i] = weight;
        index->places += (count - 1) * weight;
        index->is_dense |= inner == 0 && weight == 1;
        const bool is_divided_out = inner > 0 || weight > 1;
        index->are_long |=
            tp_max(is_divided_out ? count : 0, pass->axis[i].length) > MOST_SHORT_DIGIT;
    }
    return index->places < PLACES_LIMIT;
}

static bool find_digits(const tp_pass *pass, digits *index) {
    return weigh_digits(pass, false, index) || (!pass->generic && weigh_digits(pass, true, index));
}

/* Padding may grow one axis before the next one shrinks. */
static bool partial_sums_fit(const tp_pass *pass) {
    int64_t elements = tp_output_extent(pass, TP_N) * tp_output_extent(pass, TP_C);
    for (const tp_geometry *g = pass->axis; g < pass->axis + 3; g++)
        elements = tp_saturating_product(elements, tp_max(g->x_extent, g->y_extent));
    return elements <= TP_MOST_ELEMENTS;
}

static const char *refusal(const tp_pass *pass) {
    if (!tp_pass_scatters(pass) || tp_has_plainest_kernel(pass) ||
        pass->choices.rounding_type != TP_NO_TYPE)
        return "is for the gradient of a selection, in the usual compute type";
    if (!tp_is_regular(pass))
        return "needs a sliding window";
    if (pass->choices.replaces && !tp_on_cpu(pass))
        return "cannot unpool windows that overlap on a GPU";
    for (const tp_geometry *g = pass->axis; g < pass->axis + 3; g++)
        if (g->x_extent + g->before + g->after + tp_reach(g) + g->stride >= COORD_LIMIT ||
            g->dilation >= COORD_LIMIT / (tp_on_cpu(pass) ? 1 : LARGE_TEAM * MOST_SLOTS))
            return "needs shorter axes";
    if (!tp_on_cpu(pass) && !partial_sums_fit(pass))
        return "needs less padding";
    digits index;
    return find_digits(pass, &index) ? NULL
                                     : "needs a smaller plane, in row-major or column-major order";
}

static tp_pass reshape(const tp_pass *pass) {
    const tp_pass rows = tp_with_channels_in_rows(pass);
    return refusal(&rows) ? *pass : rows;
}

static bool is_best_on_cpu(const tp_pass *pass) {
    return tp_overlap(pass) > MOST_GATHERED_OVERLAP ||
           tp_output_elements(pass) >= LEAST_ELEMENTS_FOR_OUTPUT * tp_input_elements(pass);
}

static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_AHEAD, AHEAD);
}

static void lay_out_on_cpu(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                           tp_launch *launch) {
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    const int sums = pass->generic || tp_is_long_sum(pass, work->chain) ? 2 : 1;
    const int64_t room = TP_MOST_ARRAY_BYTES / (pass->lane_bytes * sums) / width;
    /* In packs. Halving the axis that spans most windows adds the fewest outputs that two boxes
     * read. */
    int64_t box[3], item[3] = {1, 1, launch->key.lane_axis == TP_W ? width : 1};
    for (int i = 0; i < 3; i++)
        box[i] = work->items[TP_D + i];
    while (box[0] * box[1] * box[2] > room) {
        int halved = 0;
        for (int i = 1; i < 3; i++)
            if (box[i] > 1 &&
                (box[halved] == 1 || box[i] * item[i] * pass->axis[halved].length >
                                         box[halved] * item[halved] * pass->axis[i].length))
                halved = i;
        box[halved] = tp_ceil_div(box[halved], 2);
    }
    for (int i = 0; i < 3; i++) {
        tp_join_items(work, TP_D + i, box[i]);
        box[i] *= item[i];
    }
    digits index;
    find_digits(pass, &index);
    tp_define(launch, "COLUMN_MAJOR", index.column_major);
    tp_define(launch, "DENSE", index.is_dense && !pass->generic);
    tp_define(launch, "LONG_DIGITS", index.are_long || pass->generic);
    tp_declare(launch, "tp_i64 weight[3]", index.weight, sizeof index.weight);
    tp_argument(launch, "places", index.places);
    tp_define(launch, "BOX_BYTES", TP_MOST_ARRAY_BYTES);
    tp_declare(launch, "tp_i64 box[3]", box, sizeof box);
}

static bool is_best_on_gpu(const tp_pass *pass) {
    return tp_overlap(pass) > MOST_GATHERED_GPU_OVERLAP;
}

static void choose_on_gpu(const tp_pass *pass, tp_choice *choice) {
    (void)pass;
    choice->knob[TP_KNOB_WIDTH] = 1;
}

/* The reduced ones, from the index's leading digit down. */
static int scattered_axes(const tp_pass *pass, int axes[3]) {
    digits index;
    find_digits(pass, &index);
    int count = 0;
    for (int i = 0; i < 3; i++) {
        const int axis = index.column_major ? TP_W - i : TP_D + i;
        if (tp_axis_is_reduced(pass, axis))
            axes[count++] = axis;
    }
    if (count == 0)
        axes[count++] = TP_W;
    return count;
}

static void lay_out_on_gpu(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                           tp_launch *launch) {
    const int axis = pass->scattered_axis;
    const tp_geometry *g = tp_geometry_on(pass, axis);
    int axes[3], scattered = 0;
    const int count = scattered_axes(pass, axes);
    for (int i = 0; i < count; i++)
        scattered |= 1 << axes[i];
    const bool is_last = axis == axes[count - 1];
    const int64_t slot_bytes = pass->lane_bytes + (is_last ? 0 : (int)sizeof(tp_i32));
    const int64_t room = tp_shared_bytes_each(pass, choice->knob[TP_KNOB_THREADS]);
    const int64_t slots = tp_min(room / slot_bytes, MOST_SLOTS);
    const int64_t team = !tp_runs_along_memory(pass, axis) ? 1
                         : g->length < LONG_REACH          ? SMALL_TEAM
                                                           : LARGE_TEAM;
    work->items[axis] = tp_runs_on(g, g->x_extent, team * slots);
    /* Each launch is one of up to three passes, as in any other sum. */
    work->chain = tp_most_inputs_on(pass, axis);
    tp_lay_out_teams(pass, axis, team, slots, launch);
    tp_define(launch, "SCATTERED_AXES", scattered);
    tp_define(launch, "FIRST_AXIS", axis == axes[0]);
    tp_define(launch, "LAST_AXIS", is_last);
    tp_define(launch, "IN_FLIGHT", WINDOWS_IN_FLIGHT);

    digits index;
    find_digits(pass, &index);
    const tp_divider weight = tp_divider_of(index.weight[axis - TP_D]);
    const int64_t step = g->stride / tp_gcd(g->stride, g->dilation);
    const int64_t windows = tp_min(tp_ceil_div(g->length + slots - 1, step), g->y_extent);
    const tp_divider rounds = tp_divider_of(tp_ceil_div(windows, WINDOWS_IN_FLIGHT));
    tp_define(launch, "UNIT_WEIGHT", is_last && weight.value == 1);
    tp_declare(launch, "tp_divider weight", &weight, sizeof weight);
    tp_declare(launch, "tp_divider rounds", &rounds, sizeof rounds);
    tp_argument(launch, "places", index.places);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    (tp_on_cpu(pass) ? lay_out_on_cpu : lay_out_on_gpu)(pass, choice, work, launch);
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
    .gpu = {.is_best = is_best_on_gpu, .scattered_axes = scattered_axes, .choose = choose_on_gpu},
    .lay_out = lay_out,
    .reshape = reshape,
};
