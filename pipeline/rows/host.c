#include "src/pass/packs.h"
#include "src/pass/roll.h"

/* On a CPU, all timed. */
enum {
    BAND_BYTES = 16 << 10,     /* a band and the next one stay in the first-level cache */
    LEAST_WINDOWS_IN_BAND = 4, /* end to end, so that few rows are loaded twice */
    MOST_BAND = 256,
    AHEAD = 1024
};

static tp_pass reshape(const tp_pass *pass) {
    const tp_pass rows = tp_with_channels_in_rows(pass);
    return tp_window_is_small(&rows) ? tp_with_planes_in_rows(&rows) : *pass;
}

static bool is_best_on_cpu(const tp_pass *pass) {
    const tp_pass rows = tp_with_channels_in_rows(pass);
    return tp_planes_make_row(pass) || (rows.contiguous_axis == TP_W && tp_cpu_should_roll(&rows));
}

static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    const int64_t step =
        across->x_extent * down->stride * tp_most_inputs_on(pass, TP_D) + across->y_extent;
    const int64_t band = tp_max(BAND_BYTES / (step * pass->operand[TP_INPUT].size),
                                LEAST_WINDOWS_IN_BAND * tp_steps_pending(down));
    tp_default_knob(choice, TP_KNOB_BAND, tp_even_band(pass, tp_min(band, MOST_BAND)));
    tp_default_knob(choice, TP_KNOB_AHEAD, AHEAD);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    launch->key.tails = 1;
    tp_lay_out_roll(pass, choice->knob[TP_KNOB_BAND], 1, 1, work, launch);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_rows = {
    .name = "rows",
    .purpose = "small windows on a CPU, channels first or few channels",
    .knobs = TP_USUAL_KNOBS | TP_HAS(BAND),
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER,
    .packing = TP_PACKS_AT_ANY_PLACE,
    .lane_axis = tp_along_rows,
    .refusal = tp_roll_refusal,
    .cpu = {.is_best = is_best_on_cpu, .choose = choose_on_cpu},
    .lay_out = lay_out,
    .reshape = reshape,
};
