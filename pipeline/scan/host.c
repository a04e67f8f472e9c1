#include "src/pass/launch.h"
#include "src/pass/packs.h"

enum { MOST_SUMMED_RUN = 32 };  /* its suffixes and prefixes are plain chains */
enum { MOST_ROW_REACH = 2048 }; /* of the windows that a row holds whole; bounds the stack */
/* On a CPU, all timed. */
enum { MOST_PLAIN_CPU_OVERLAP = 6, CPU_RUN = 128, AHEAD_IN_ROW = 1024 };
/* On a GPU, all guesses. A run stays in registers, beside a few more packs. */
enum {
    MOST_PLAIN_GPU_OVERLAP = 9,
    SHORT_RUN = 4,
    LONG_RUN = 16,
    MOST_GPU_RUN = 32,
    SPARE_PACKS = 3
};

static const char *refusal(const tp_pass *pass) {
    return tp_pass_is_routed(pass)
               ? "shares partial sums, which the gradient of a selection does not have"
               : NULL;
}

static bool slides_by_one(const tp_geometry *g) {
    return g->stride == 1 && g->length > 1;
}

/* The values of a state share the room on the stack. */
static int64_t most_row_reach(const tp_pass *pass) {
    return MOST_ROW_REACH / tp_values(pass);
}

/* Whether a scan of W would have its packs along W. It reads each source only once. */
static bool scans_along_rows(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    return tp_on_cpu(pass) && pass->contiguous_axis == TP_W && !pass->choices.adaptive &&
           slides_by_one(g);
}

static int lane_axis(const tp_pass *pass) {
    return scans_along_rows(pass) ? TP_W : tp_across_windows(pass);
}

/* The one that the pass reduces, or -1. */
static int scan_axis(const tp_pass *pass) {
    for (int axis = TP_D; axis <= TP_W; axis++)
        if (tp_axis_is_reduced(pass, axis))
            return axis;
    return -1;
}

static bool takes_axis(const tp_pass *pass, const tp_choice *choice) {
    const int axis = scan_axis(pass);
    if (axis < 0 || pass->choices.adaptive || tp_has_plainest_kernel(pass))
        return false;
    if (axis == TP_W && scans_along_rows(pass))
        return true;
    /* Along a GPU's rows each lane would touch a line of its own, so only a knob asks for that. */
    const int64_t *knob = choice->knob;
    if (!tp_on_cpu(pass) && axis == pass->contiguous_axis && !knob[TP_KNOB_WIDTH] &&
        !knob[TP_KNOB_RUN] && !knob[TP_KNOB_THREADS])
        return false;
    return slides_by_one(tp_geometry_on(pass, axis));
}

static bool is_best(const tp_pass *pass) {
    return tp_overlap(pass) > (tp_on_cpu(pass) ? MOST_PLAIN_CPU_OVERLAP : MOST_PLAIN_GPU_OVERLAP);
}

/* Across rows, a unit looks ahead to the packs beside its own. */
static void settle_on_cpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_RUN, CPU_RUN);
    tp_default_knob(choice, TP_KNOB_AHEAD,
                    scans_along_rows(pass) ? AHEAD_IN_ROW : 2 * choice->knob[TP_KNOB_WIDTH]);
}

static void settle_on_gpu(const tp_pass *pass, tp_choice *choice) {
    int64_t width = tp_gpu_width(pass, choice->pipeline);
    /* Down a column a long run saves more than a pack wider than a word or two does. */
    if (pass->contiguous_axis != TP_C)
        width = tp_min(width, tp_max(4 / tp_pack_bytes(pass, 1), 2));
    tp_default_gpu_width(pass, choice, width);
    /* As long as fits the registers, and lets a sample of a few megabytes fill the chip. */
    const int64_t registers =
        tp_values(pass) * tp_pack_registers(pass, choice->knob[TP_KNOB_WIDTH],
                                            pass->choices.indexing != TP_NO_INDICES);
    const int64_t length = tp_geometry_on(pass, scan_axis(pass))->length;
    tp_default_knob(choice, TP_KNOB_RUN,
                    tp_min(tp_floor_pow2(TP_PACK_REGISTERS / registers - SPARE_PACKS),
                           length > LONG_RUN ? LONG_RUN : SHORT_RUN));
}

/* Across rows, a run is no longer than the window. */
static int64_t run_across_rows(const tp_pass *pass, int64_t run) {
    const int64_t length = tp_geometry_on(pass, scan_axis(pass))->length;
    if (!tp_on_cpu(pass))
        run = tp_min(run, MOST_GPU_RUN);
    if (tp_sums_may_round(pass))
        run = tp_min(run, MOST_SUMMED_RUN);
    return run <= length ? run : tp_floor_pow2(length);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const int axis = scan_axis(pass);
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const bool shares_middle = scans_along_rows(pass) && tp_reach(g) > most_row_reach(pass);
    int64_t run = choice->knob[TP_KNOB_RUN];
    if (scans_along_rows(pass)) {
        run = tp_ceil_div(run, tp_values(pass));
        if (shares_middle)
            run = tp_min(run, most_row_reach(pass) / launch->key.width);
        else
            work->chain = 0; /* terms are added in pairs */
        tp_join_units(work, axis, run);
    } else {
        run = run_across_rows(pass, run);
        const int64_t extent = work->units[axis];
        work->units[axis] =
            tp_ceil_div(tp_ceil_div(extent, g->dilation), run) * tp_min(g->dilation, extent);
    }
    tp_define(launch, "MOST_ROW_REACH", most_row_reach(pass));
    if (pass->generic) {
        tp_define(launch, "MOST_RUN", CPU_RUN);
        tp_argument(launch, "axis", axis);
        tp_argument(launch, "run", run);
        tp_argument(launch, "shares_middle", shares_middle);
        return TILEPOOL_OK;
    }
    tp_define(launch, "MOST_RUN", run);
    tp_define(launch, "SCAN_AXIS", axis);
    tp_define(launch, "SHARES_MIDDLE", shares_middle);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_scan = {
    .name = "scan",
    .purpose = "large overlapping windows, one axis at a time",
    .knobs = TP_USUAL_KNOBS | TP_HAS(RUN),
    .supports = TP_MANY_VALUES | TP_GENERIC_FORM,
    .lane_axis = lane_axis,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .settle = settle_on_cpu},
    .gpu = {.is_best = is_best, .settle = settle_on_gpu},
    .lay_out = lay_out,
    .reshape = tp_with_channels_in_rows,
    .takes_axis = takes_axis,
    .starts_across = scans_along_rows,
};
