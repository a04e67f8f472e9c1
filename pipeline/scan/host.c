#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/pass/teams.h"

enum { MOST_SUMMED_RUN = 32 };  /* its suffixes and prefixes are plain chains */
enum { MOST_ROW_REACH = 2048 }; /* of the windows that a row holds whole; bounds the stack */
/* On a CPU, all timed. */
enum { MOST_PLAIN_CPU_OVERLAP = 6, CPU_RUN = 128, AHEAD_IN_ROW = 1024 };
/* On a GPU, all counted. */
enum {
    MOST_PLAIN_GPU_OVERLAP = 9,
    MOST_PLAIN_STEPS = 4,        /* strides in a window whose axis is left to a plain loop */
    MOST_PLAIN_STEPS_IN_ROW = 2, /* where that loop does not coalesce */
    RUN_REGISTERS = 16,
    MOST_UNROLLED_NORMS = 8, /* each store holds the code that works a norm out again */
    SHORT_WINDOW = 64,       /* its rows may be short too, and only a short run then fills a team */
    SHORT_RUN = 7,
    LEAST_TEAM_IN_ROW = 16,      /* threads, which then load a whole line of f32 */
    LEAST_SIDE_BY_SIDE = 16,     /* teams across rows, likewise */
    LEAST_GIANT_WINDOW = 8 << 10 /* from here on, a usual block has too few threads for a group */
};
/* Guesses. */
enum {
    MOST_COPIES_STORED = 128,      /* by one thread; more would leave few threads */
    MOST_EMPTY_POSITIONS = 1 << 20 /* in a stride or its padding, each of which is work */
};
enum { EXCHANGED_SLOTS = 2 }; /* of each thread, as its group scans their totals */

static const char *refusal(const tp_pass *pass) {
    return tp_pass_scatters(pass)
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

/* Whether a scan of W would have its packs along W. It reads each input only once. */
static bool scans_along_rows(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    return tp_on_cpu(pass) && pass->contiguous_axis == TP_W && tp_is_regular(pass) &&
           slides_by_one(g);
}

static int lane_axis(const tp_pass *pass) {
    if (!tp_on_cpu(pass))
        return tp_along_memory(pass);
    return scans_along_rows(pass) ? TP_W : tp_across_windows(pass);
}

/* The one that the pass reduces, or -1. */
static int scan_axis(const tp_pass *pass) {
    for (int axis = TP_D; axis <= TP_W; axis++)
        if (tp_axis_is_reduced(pass, axis))
            return axis;
    return -1;
}

static bool takes_axis(const tp_pass *pass) {
    const int axis = scan_axis(pass);
    if (axis < 0 || !tp_is_regular(pass) || tp_has_plainest_kernel(pass))
        return false;
    const tp_geometry *g = tp_geometry_on(pass, axis);
    if (tp_on_cpu(pass) || g->stride == 1)
        return slides_by_one(g);
    const int64_t plain_steps =
        tp_runs_along_memory(pass, axis) ? MOST_PLAIN_STEPS_IN_ROW : MOST_PLAIN_STEPS;
    return g->length > plain_steps * g->stride &&
           tp_max(g->before + g->after, g->stride) <= MOST_EMPTY_POSITIONS;
}

/* On a GPU a mean is divided in the pass along W, where neighbours can share the divisor. */
static bool starts_across(const tp_pass *pass) {
    return tp_on_cpu(pass) ? scans_along_rows(pass) : pass->backward;
}

static bool is_best(const tp_pass *pass) {
    return tp_overlap(pass) > (tp_on_cpu(pass) ? MOST_PLAIN_CPU_OVERLAP : MOST_PLAIN_GPU_OVERLAP);
}

/* Across rows, a work item looks ahead to the packs beside its own. */
static void choose_on_cpu(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_cpu_lanes(pass, choice->pipeline));
    tp_default_knob(choice, TP_KNOB_RUN, CPU_RUN);
    tp_default_knob(choice, TP_KNOB_AHEAD,
                    scans_along_rows(pass) ? AHEAD_IN_ROW : 2 * choice->knob[TP_KNOB_WIDTH]);
}

/* Across rows, a run is no longer than the window. */
static int64_t run_across_rows(const tp_pass *pass, int64_t run) {
    const int64_t length = tp_geometry_on(pass, scan_axis(pass))->length;
    if (tp_sums_may_round(pass))
        run = tp_min(run, MOST_SUMMED_RUN);
    return run <= length ? run : tp_floor_pow2(length);
}

static void lay_out_on_cpu(const tp_pass *pass, const tp_choice *choice, tp_work *work,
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
        tp_join_items(work, axis, run);
    } else {
        run = run_across_rows(pass, run);
        work->items[axis] = tp_runs_on(g, work->items[axis], run);
    }
    tp_define(launch, "MOST_ROW_REACH", most_row_reach(pass));
    if (pass->generic) {
        tp_define(launch, "MOST_RUN", CPU_RUN);
        tp_argument(launch, "axis", axis);
        tp_argument(launch, "run", run);
        tp_argument(launch, "shares_middle", shares_middle);
        return;
    }
    tp_define(launch, "MOST_RUN", run);
    tp_define(launch, "SCAN_AXIS", axis);
    tp_define(launch, "SHARES_MIDDLE", shares_middle);
}

/* What a GPU's scan slides over: see gpu_positions.h. */
typedef struct positions {
    int64_t count;
    int64_t length, halo; /* a window's taps, and the positions from its start to its own */
    int64_t spacing, copies, longer_copies;
} positions;

static positions positions_of(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, scan_axis(pass));
    const int64_t stride = g->stride;
    if (!pass->backward)
        return (positions){(g->y_extent - 1) * stride + 1, g->length, g->before, stride, 1, 0};
    if (g->dilation > 1)
        return (positions){g->x_extent, g->length, tp_reach(g) - 1 - g->before, stride, 1, 0};
    return (positions){.count = tp_ceil_div(g->x_extent + g->before % stride, stride),
                       .length = g->length / stride,
                       .halo = g->length / stride - 1 - g->before / stride,
                       .spacing = 1,
                       .copies = stride,
                       .longer_copies = g->length % stride};
}

static int64_t packs_in_state(const tp_pass *pass) {
    return tp_values(pass) + tp_pass_tracks_argmax(pass);
}

/* The states in shared memory for each place of a run, on their way to being stored. */
static int64_t slots_for_place(const tp_pass *pass, const positions *line) {
    const bool is_strided = pass->backward ? line->copies > 1 : line->spacing > 1;
    return (is_strided || tp_runs_along_memory(pass, scan_axis(pass))) + (line->longer_copies > 0);
}

/* The most places that a thread has room for, in registers and in shared memory. */
static int64_t longest_gpu_run(const tp_pass *pass, const positions *line, int64_t threads) {
    const int64_t packs = packs_in_state(pass), slots = slots_for_place(pass, line);
    int64_t run = tp_min(RUN_REGISTERS / (packs * tp_ceil_div(pass->lane_bytes, 4)),
                         MOST_COPIES_STORED / line->copies);
    if (tp_pass_has(pass, TP_NORM))
        run = tp_min(run, MOST_UNROLLED_NORMS);
    if (slots)
        run = tp_min(run, tp_shared_bytes_each(pass, threads) / (slots * packs * pass->lane_bytes));
    return tp_max(run, 1);
}

static void choose_on_gpu(const tp_pass *pass, tp_choice *choice) {
    const bool is_giant = positions_of(pass).length >= LEAST_GIANT_WINDOW &&
                          !tp_runs_along_memory(pass, scan_axis(pass));
    const int64_t exchanged_bytes = EXCHANGED_SLOTS * packs_in_state(pass) * pass->lane_bytes;
    int64_t *knob = choice->knob;
    knob[TP_KNOB_WIDTH] = 1;
    tp_default_knob(choice, TP_KNOB_THREADS,
                    is_giant ? pass->chip->block_threads : TP_USUAL_THREADS);
    knob[TP_KNOB_THREADS] =
        tp_min(knob[TP_KNOB_THREADS], tp_floor_pow2(pass->chip->shared_bytes / exchanged_bytes));
}

/* The window alone decides the kernel: run * group * tiles may not exceed it, and comes near. A
 * run is shortened by up to a quarter if that doubles the group. */
static void lay_out_on_gpu(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                           tp_launch *launch) {
    const int axis = scan_axis(pass);
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const positions line = positions_of(pass);
    const bool transposes = tp_runs_along_memory(pass, axis);
    const int64_t threads = choice->knob[TP_KNOB_THREADS];
    int64_t run = longest_gpu_run(pass, &line, threads);
    if (choice->knob[TP_KNOB_RUN])
        run = tp_min(run, choice->knob[TP_KNOB_RUN]);
    else if (transposes && line.length < SHORT_WINDOW)
        run = tp_min(run, SHORT_RUN);
    const int64_t most_group = (threads & -threads) / (transposes ? 1 : LEAST_SIDE_BY_SIDE);
    /* A walk across rows keeps the addresses of its run in registers too. */
    if (!transposes && line.length >= 4 * most_group * run)
        run = tp_ceil_div(run, 2);
    const int64_t group = tp_min(tp_floor_pow2(line.length / tp_max(run * 3 / 4, 1)), most_group);
    run = tp_min(run, line.length / group);
    if (transposes && run % 2 == 0)
        run--; /* an odd pitch meets no bank twice */
    const int64_t team = transposes ? tp_max(group, LEAST_TEAM_IN_ROW) : group;
    /* Groups that share a team lie side by side, so they cannot walk on to another tile. */
    const int64_t tiles =
        team > group ? 1 : tp_min(tp_floor_pow2(line.length / (2 * group * run)), group);

    work->items[axis] = tp_runs_on(g, line.count, tiles * team * run);
    work->chain = run + line.length / group;
    tp_lay_out_teams(pass, axis, team, run, launch);
    tp_define(launch, "GROUP", group);
    tp_define(launch, "TILES_WALKED", tiles);
    tp_define(launch, "LONG_MIDDLE", line.length >= 2 * group * run);
    tp_define(launch, "SLOTS_EACH", tp_max(run * slots_for_place(pass, &line), EXCHANGED_SLOTS));
    tp_define(launch, "SPACING", line.spacing);
    tp_define(launch, "COPIES", line.copies);
    tp_define(launch, "LONGER_COPIES", line.longer_copies);
    tp_argument(launch, "length", line.length);
    tp_argument(launch, "halo", line.halo);
    tp_argument(launch, "tiles", tp_min(tiles, tp_ceil_div(line.count, g->dilation * team * run)));
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    (tp_on_cpu(pass) ? lay_out_on_cpu : lay_out_on_gpu)(pass, choice, work, launch);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_scan = {
    .name = "scan",
    .purpose = "large overlapping windows, one axis at a time",
    .knobs = TP_USUAL_KNOBS | TP_HAS(RUN),
    .supports = TP_MANY_VALUES | TP_GENERIC_FORM,
    .lane_axis = lane_axis,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .choose = choose_on_cpu},
    .gpu = {.is_best = is_best, .choose = choose_on_gpu},
    .lay_out = lay_out,
    .reshape = tp_with_channels_in_rows,
    .takes_axis = takes_axis,
    .starts_across = starts_across,
};
