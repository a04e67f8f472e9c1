/* One kernel has two names: `strip` has its lanes along C, and `rows` has them along W. They differ
 * only in which passes they want and in the defaults of their knobs. */
#include "problems/error.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/pass/running_sums.h"
#include "src/pass/strips.h"

/* All are timed, but for the first two. Bands are in steps, and lookaheads in elements. */
enum {
    MAX_COLUMNS = 8,  /* since they are unrolled */
    ALL_PACKS = 4096, /* the largest value of the knob `group` */

    /* With lanes along C. */
    MAX_OVERLAP_OF_FEW_CHANNELS = 16, /* with more, `scan` wins along their merged row */
    MAX_OVERLAP_ON_ONE_AXIS = 6,      /* the same, where `scan` needs no workspace */
    MAX_WINDOWS_FOR_FOUR_COLUMNS = 5, /* open along H; more do not fit AVX-512's registers */
    MAX_LIGHT_TAPS = 9,
    MIN_LONG_ROW = 32,    /* outputs */
    MAX_SHORT_ROW = 2048, /* input elements */
    SHORT_BAND = 8,
    MIDDLE_BAND = 16,
    LONG_BAND = 28,
    LOOKAHEAD_ALONG_C = 256,
    MAX_NEAR_BAND = 32 << 10, /* input elements: in f32, half of a small second-level cache */
    CACHED_BYTES_ALONG_C = 16 << 20, /* a run that touches less is faster without prefetching */

    /* With lanes along W. */
    BAND_BYTES = 16 << 10,   /* so that a band and the next stay in the first-level cache */
    MIN_WINDOWS_IN_BAND = 4, /* end to end, so that few rows are loaded twice */
    MAX_BAND = 256,
    LOOKAHEAD_ALONG_W = 1024,
    CACHED_BYTES_ALONG_W = 6 << 20
};

/* ---- What the two share ---- */

static const char *refusal(const tp_pass *pass) {
    if (pass->choices.replaces && tp_max_inputs_on(pass, TP_D) > 1)
        return "cannot unpool windows that overlap in depth";
    if (pass->choices.border && (pass->backward || tp_axis_is_reduced(pass, TP_D)))
        return "reads a border only forward, along H and W";
    return tp_window_is_small(pass)
               ? NULL
               : "needs a sliding window that reaches up to 16, at a stride up to 8";
}

/* A step is one stride of x and one row of y. */
static int64_t steps_along_h(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_H);
    return pass->backward ? tp_ceil_div(g->x_extent + g->before % g->stride, g->stride)
                          : g->y_extent;
}

/* A work item is a band of `columns` windows side by side, for each of `group` packs of channels.
 * `rows` has neither of these knobs, and takes 1 for both. */
static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    TP_TRY(tp_limit_knob(choice, TP_KNOB_COLUMNS, "columns", MAX_COLUMNS));
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    const bool along_w = launch->key.lane_axis == TP_W;
    const int64_t windows = along_w ? 1 : choice->knob[TP_KNOB_COLUMNS];
    const int64_t columns = windows * (pass->backward ? across->stride : 1);
    const int64_t group = along_w ? 1 : choice->knob[TP_KNOB_GROUP];
    const int64_t band = choice->knob[TP_KNOB_BAND];
    const int64_t cached_bytes = along_w ? CACHED_BYTES_ALONG_W : CACHED_BYTES_ALONG_C;
    tp_fix_window(pass, &launch->key);
    tp_define(launch, "LANES_ALONG_W", along_w);
    tp_define(launch, "COLUMNS", columns);
    tp_define(launch, "PHASE", pass->backward ? across->before % across->stride : 0);
    tp_define(launch, "GROUP", group);
    tp_argument(launch, "band", band);
    tp_argument(launch, "prefetching_batch", tp_ceil_div(cached_bytes, launch->cost_per_sample));
    launch->key.fastest_axis = TP_W; /* Consecutive work items then share their rows. */
    tp_join_items(work, TP_C, group);
    tp_join_items(work, TP_W, columns);
    work->items[TP_H] = tp_ceil_div(steps_along_h(pass), band);
    work->chain = 0; /* No sum is longer than one side of the window. */
    work->in_axis_order = tp_max_inputs_on(pass, TP_D) == 1;
    return TILEPOOL_OK;
}

/* ---- strip: lanes along C ---- */

static bool strip_is_best(const tp_pass *pass) {
    const bool has_one_axis = !tp_axis_is_reduced(pass, TP_H) && !tp_axis_is_reduced(pass, TP_D);
    const int max_overlap = has_one_axis ? MAX_OVERLAP_ON_ONE_AXIS : MAX_OVERLAP_OF_FEW_CHANNELS;
    const bool scan_is_better = tp_with_channels_in_rows(pass).contiguous_axis == TP_W &&
                                !tp_pass_scatters(pass) && tp_overlap(pass) > max_overlap;
    return tp_suits_strips(pass) && !scan_is_better && !tp_suits_running_sums(pass);
}

static bool pixel_fits_cache_line(const tp_pass *pass) {
    return tp_output_extent(pass, TP_C) * pass->lane_bytes <= TP_LINE_BYTES;
}

/* More columns share more loads, and the cost of setting up a work item, but need registers. */
static int64_t strip_columns(const tp_pass *pass) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    if (across->stride > 2)
        return 1;
    const int64_t usual = pass->backward || tp_open_windows(across) > 1 ? 2 : 1;
    if (pass->any_size)
        return usual;
    const bool has_registers = tp_is_avx512(pass) && !pass->choices.indexing &&
                               tp_open_windows(down) <= MAX_WINDOWS_FOR_FOUR_COLUMNS;
    const bool shares_many_loads =
        across->stride == 1 && across->length > 1 &&
        (tp_max_inputs(pass) > MAX_LIGHT_TAPS || tp_output_extent(pass, TP_W) >= MIN_LONG_ROW);
    if (pixel_fits_cache_line(pass) || shares_many_loads)
        return has_registers ? 4 : 2;
    return usual;
}

/* Each long row of a band is a separate stream from memory, so a band is only as long as it must be
 * to load few rows twice. */
static int64_t strip_band(const tp_pass *pass) {
    const tp_geometry *down = tp_geometry_on(pass, TP_H);
    const int64_t row = tp_input_extent(pass, TP_W) * tp_input_extent(pass, TP_C);
    if (down->stride == 1)
        return LONG_BAND;
    if (pixel_fits_cache_line(pass) || row <= MAX_SHORT_ROW)
        return MIDDLE_BAND;
    return tp_open_windows(down) > 1 || (pass->backward && down->stride == 2) ? SHORT_BAND : 1;
}

/* A work item prefetches the next band if the second-level cache can hold that until it is needed,
 * and otherwise along its own rows. */
static int64_t strip_lookahead(const tp_pass *pass, int64_t band) {
    const int64_t row = tp_input_extent(pass, TP_W) * tp_input_extent(pass, TP_C);
    if (row > MAX_NEAR_BAND)
        return LOOKAHEAD_ALONG_C;
    const int64_t elements = band * row * (pass->backward ? 1 : tp_geometry_on(pass, TP_H)->stride);
    const bool is_near = row <= MAX_SHORT_ROW || (!pass->backward && elements <= MAX_NEAR_BAND);
    return is_near ? tp_min(elements, 2 * (int64_t)MAX_NEAR_BAND) : LOOKAHEAD_ALONG_C;
}

static void choose_strip(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_COLUMNS, strip_columns(pass));
    tp_default_knob(choice, TP_KNOB_BAND, tp_evenly(steps_along_h(pass), strip_band(pass)));
    tp_default_knob(choice, TP_KNOB_GROUP, ALL_PACKS);
    tp_default_knob(choice, TP_KNOB_AHEAD, strip_lookahead(pass, choice->knob[TP_KNOB_BAND]));
}

const tp_pipeline_def tp_pipeline_strip = {
    .name = "strip",
    .purpose = "small windows on a CPU, channels last",
    .knobs = TP_USUAL_KNOBS | TP_HAS(COLUMNS) | TP_HAS(BAND) | TP_HAS(GROUP),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_BORDERS,
    .refusal = refusal,
    .cpu = {.is_best = strip_is_best, .choose = choose_strip},
    .lay_out = lay_out,
};

/* ---- rows: lanes along W ---- */

static int along_w(const tp_pass *pass) {
    (void)pass;
    return TP_W;
}

/* A few channels, or tiny planes under a global window, fill the lanes as one long row. */
static tp_pass with_long_rows(const tp_pass *pass) {
    const tp_pass merged = tp_with_channels_in_rows(pass);
    return tp_window_is_small(&merged) ? tp_with_planes_in_rows(&merged) : *pass;
}

static bool rows_is_best(const tp_pass *pass) {
    const tp_pass merged = tp_with_channels_in_rows(pass);
    if (tp_suits_running_sums(pass))
        return false;
    return tp_planes_make_row(pass) || (merged.contiguous_axis == TP_W && tp_suits_strips(&merged));
}

static int64_t rows_band(const tp_pass *pass) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t step_elements =
        across->x_extent * down->stride * tp_max_inputs_on(pass, TP_D) + across->y_extent;
    const int64_t cached_steps = BAND_BYTES / (step_elements * pass->operand[TP_INPUT].size);
    return tp_min(tp_max(cached_steps, MIN_WINDOWS_IN_BAND * tp_open_windows(down)), MAX_BAND);
}

static void choose_rows(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_BAND, tp_evenly(steps_along_h(pass), rows_band(pass)));
    tp_default_knob(choice, TP_KNOB_AHEAD, LOOKAHEAD_ALONG_W);
}

const tp_pipeline_def tp_pipeline_rows = {
    .name = "rows",
    .folder = "strip",
    .purpose = "small windows on a CPU, channels first or few channels",
    .knobs = TP_USUAL_KNOBS | TP_HAS(BAND),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_BORDERS,
    .lane_axis = along_w,
    .refusal = refusal,
    .cpu = {.is_best = rows_is_best, .choose = choose_rows},
    .lay_out = lay_out,
    .reshape = with_long_rows,
};
