#include "problems/error.h"
#include "problems/job_limits.h"
#include "src/pass/packs.h"
#include "src/pass/roll.h"

enum { MOST_COLUMNS = 8 }; /* they are unrolled */

/* On a CPU, all timed. */
enum {
    MOST_OVERLAP_IN_ROWS = 16, /* past that, windows that grow along whole rows win */
    MOST_PENDING_FOR_FOUR = 5, /* rows, with which four columns fit the registers of AVX-512 */
    MOST_LIGHT_TAPS = 9,
    LEAST_LONG_ROW = 32,       /* outputs */
    MOST_SHORT_ROW = 2048,     /* inputs */
    MOST_PENDING_IN_CACHE = 3, /* rows, with which a short band keeps a straddled line cached */
    SHORT_BAND = 8,
    MIDDLE_BAND = 16,
    LONG_BAND = 28,
    AHEAD_IN_ROW = 256,
    MOST_AHEAD = 1 << 16,
    ALL_PACKS = 4096
};

static bool is_best_on_cpu(const tp_pass *pass) {
    const bool grows_in_rows = tp_with_channels_in_rows(pass).contiguous_axis == TP_W &&
                               !tp_pass_scatters(pass) && tp_overlap(pass) > MOST_OVERLAP_IN_ROWS;
    return tp_cpu_should_roll(pass) && !grows_in_rows;
}

static bool has_narrow_pixels(const tp_pass *pass) {
    return tp_output_extent(pass, TP_C) * pass->lane_bytes <= TP_LINE_BYTES;
}

static bool has_short_rows(const tp_pass *pass) {
    return tp_input_extent(pass, TP_W) * tp_input_extent(pass, TP_C) <= MOST_SHORT_ROW;
}

/* Columns share their taps, and the cost of setting up a work item, as far as registers allow. */
static int64_t cpu_columns(const tp_pass *pass) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    if (across->stride > 2)
        return 1;
    const int64_t usual = pass->backward || tp_steps_pending(across) > 1 ? 2 : 1;
    if (pass->any_size)
        return usual;
    const bool has_registers = tp_is_avx512(pass) && !pass->choices.indexing &&
                               tp_steps_pending(down) <= MOST_PENDING_FOR_FOUR;
    const bool shares_much =
        across->stride == 1 && across->length > 1 &&
        (tp_most_inputs(pass) > MOST_LIGHT_TAPS || tp_output_extent(pass, TP_W) >= LEAST_LONG_ROW);
    if (has_narrow_pixels(pass) || shares_much)
        return has_registers ? 4 : 2;
    return usual;
}

/* Each row of a band is a stream, so bands are only as long as sharing rows needs. */
static int64_t cpu_band(const tp_pass *pass) {
    const tp_geometry *down = tp_geometry_on(pass, TP_H);
    /* A line that two packs share must stay in the first-level cache from one to the next. */
    const bool shares_lines = !has_narrow_pixels(pass) &&
                              tp_steps_pending(down) <= MOST_PENDING_IN_CACHE &&
                              tp_output_extent(pass, TP_C) * pass->lane_bytes % TP_LINE_BYTES != 0;
    if (down->stride == 1)
        return shares_lines ? SHORT_BAND : LONG_BAND;
    if (has_narrow_pixels(pass) || has_short_rows(pass))
        return MIDDLE_BAND;
    return tp_steps_pending(down) > 1 || (pass->backward && down->stride == 2) ? SHORT_BAND : 1;
}

static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_COLUMNS, cpu_columns(pass));
    tp_default_knob(choice, TP_KNOB_BAND, tp_even_band(pass, cpu_band(pass)));
    tp_default_knob(choice, TP_KNOB_GROUP, ALL_PACKS);
    /* A work item looks ahead to the next band if that is near, and otherwise along its own rows.
     */
    const int64_t band = tp_saturating_product(choice->knob[TP_KNOB_BAND], tp_input_step(pass));
    const bool is_near = has_short_rows(pass) || (!pass->backward && band <= TP_NEAR_ELEMENTS);
    tp_default_knob(choice, TP_KNOB_AHEAD, is_near ? tp_min(band, MOST_AHEAD) : AHEAD_IN_ROW);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const int64_t *knob = choice->knob;
    TP_TRY(tp_limit_knob(choice, TP_KNOB_COLUMNS, "columns", MOST_COLUMNS));
    tp_lay_out_roll(pass, knob[TP_KNOB_BAND], knob[TP_KNOB_COLUMNS], knob[TP_KNOB_GROUP], work,
                    launch);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_strip = {
    .name = "strip",
    .purpose = "small windows on a CPU, channels last",
    .knobs = TP_USUAL_KNOBS | TP_HAS(COLUMNS) | TP_HAS(BAND) | TP_HAS(GROUP),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER,
    .refusal = tp_roll_refusal,
    .cpu = {.is_best = is_best_on_cpu, .choose = choose_on_cpu},
    .lay_out = lay_out,
};
