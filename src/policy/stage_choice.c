/* The settings of `stage`. None depends on the batch. */
#include "src/pass/launch.h"
#include "src/pass/packs.h"
#include "src/policy/gpu_choice.h"
#include "src/policy/scan.h"
#include "src/policy/stage.h"

/* Roughly the lane instructions of a sample. A wave costs the same however few of its lanes work,
 * and one that waits at the barrier still holds its block's shared memory. */
static double cost_of_band(const tp_pass *pass, const tp_choice *choice, const tp_tile *tile) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t band = choice->knob[TP_KNOB_BAND], columns = choice->knob[TP_KNOB_COLUMNS];
    const int64_t threads = choice->knob[TP_KNOB_THREADS], wave = pass->chip->wave_width;
    const int64_t steps = band + tp_steps_pending(down) - 1;
    const int64_t loads = tp_source_columns(pass, columns) * tp_most_sources_on(pass, TP_D) *
                          (pass->backward ? steps : (band - 1) * down->stride + tp_reach(down));
    const int64_t stores = band * columns * (pass->backward ? across->stride * down->stride : 1);
    const int64_t unit = 80 + 15 * steps + 6 * (loads + stores) * choice->knob[TP_KNOB_WIDTH];
    const int64_t units = tp_units_in(tile);
    const int64_t busy = tp_ceil_div(units, wave) * wave,
                  held = tp_ceil_div(units, threads) * threads;
    const int64_t block = (busy + held) * unit / 2 + 200 * threads + tile->bytes;
    return (double)tile->tiles * (double)block;
}

static void choose_staged_band(const tp_pass *pass, tp_choice *choice) {
    const int64_t steps = tp_steps_down(pass);
    tp_choice trial = *choice;
    double least = 0;
    choice->knob[TP_KNOB_BAND] = 1;
    for (int64_t most = 1; most <= tp_min(steps, 32); most += 1 + most / 4) {
        tp_tile tile;
        trial.knob[TP_KNOB_BAND] = tp_ceil_div(steps, tp_ceil_div(steps, most));
        if (!tp_find_tile(pass, &trial, &tile))
            break;
        const double cost = cost_of_band(pass, &trial, &tile);
        if (most == 1 || cost < least) {
            least = cost;
            choice->knob[TP_KNOB_BAND] = trial.knob[TP_KNOB_BAND];
        }
    }
}

/* Lanes that are an odd number of elements apart meet no bank twice. */
static int64_t choose_staged_run(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, tp_scan_axis(pass));
    const int64_t most = g->length >= 15 ? 15 : g->length >= 7 ? 7 : g->length;
    return tp_scan_axis(pass) == TP_W ? most : tp_min(most, 8);
}

/* A larger tile spreads a thread's fixed work thinner. But a compute unit of 64 KB holds four waves
 * of 64 on each SIMD only at 64 bytes a thread. */
static int64_t shared_per_thread(const tp_chip *chip) {
    return chip->wave_width == 64 && chip->shared_bytes <= 64 << 10 ? 64 : 96;
}

static void choose_staged_work(const tp_pass *pass, tp_choice *choice) {
    int64_t *knob = choice->knob, width = 1;
    if (pass->contiguous_axis == TP_C) {
        width = tp_usual_width(pass, TP_PIPELINE_STRIP);
        while (tp_dest_extent(pass, TP_C) % width || tp_pack_bytes(pass, width) > 8)
            width /= 2;
    }
    if (knob[TP_KNOB_BAND] || knob[TP_KNOB_COLUMNS] ||
        (!knob[TP_KNOB_RUN] && tp_should_roll(pass, width))) {
        const tp_geometry *across = tp_geometry_on(pass, TP_W);
        /* Three columns share loads, or shorten a long row, and meet no bank twice. */
        const bool long_row = pass->rank == 1 || across->output > knob[TP_KNOB_THREADS];
        const bool odd_strip = (across->stride == 1 || long_row) &&
                               tp_strip_registers(pass, width, 3) <= TP_PACK_REGISTERS / 2;
        /* Two planes share each packed instruction. */
        if (pass->lane_bytes == 2 && pass->contiguous_axis != TP_C && pass->rank == 2 &&
            across->stride == 1 && tp_dest_extent(pass, TP_C) % 2 == 0)
            width = 2;
        tp_default_knob(choice, TP_KNOB_WIDTH, width);
        tp_default_knob(choice, TP_KNOB_COLUMNS, odd_strip ? 3 : 1);
        if (!knob[TP_KNOB_BAND])
            choose_staged_band(pass, choice);
    } else if (tp_scan_axis(pass) >= 0) {
        tp_default_knob(choice, TP_KNOB_RUN, choose_staged_run(pass));
    } else if (pass->backward && tp_lanes_in_window(pass, TP_PIPELINE_SPAN)) {
        width = tp_usual_width(pass, TP_PIPELINE_SPAN);
    }
    tp_default_knob(choice, TP_KNOB_WIDTH, width);
}

/* The gradient of a large selecting window cannot go one axis at a time, so it gets the largest
 * block, for the sake of its wide margins. */
bool tp_choose_stage(const tp_pass *given, tp_choice *choice) {
    const tp_pass pass = tp_staged_pass(given);
    const bool wide_margins = tp_pass_is_routed(given) && tp_most_sources(given) > 256;
    tp_tile tile;
    tp_default_knob(choice, TP_KNOB_THREADS, wide_margins ? 1024 : TP_USUAL_THREADS);
    tp_default_knob(choice, TP_KNOB_SHARED,
                    tp_min(shared_per_thread(pass.chip) * choice->knob[TP_KNOB_THREADS],
                           pass.chip->shared_bytes));
    choose_staged_work(&pass, choice);
    return tp_find_tile(&pass, choice, &tile) &&
           (!tile.runs_axis || tile.bytes >= tile.runs * 4 * TP_LINE_BYTES);
}

bool tp_can_stage(const tp_pass *pass) {
    /* A tile holds all that lies between its windows. Along W much of that shares their lines. */
    for (int axis = TP_D; axis <= TP_W && !pass->backward; axis++) {
        const tp_geometry *g = tp_geometry_on(pass, axis);
        if (g->stride > (axis == TP_W ? 8 : 2) * g->length)
            return false;
    }
    tp_choice choice = {.pipeline = TP_PIPELINE_STAGE};
    return !pass->generic && tp_choose_stage(pass, &choice);
}
