/* What suits a GPU. */
#include "problems/block_shape.h"
#include "src/policy/launch.h"

/* Enough threads to keep every compute unit's memory requests in flight. */
static int64_t threads_to_fill(const tp_chip *chip) {
    return (int64_t)chip->compute_units * 1024;
}

static int64_t destinations(const tp_pass *pass) {
    return tp_dest_elements(pass) * tp_dest_extent(pass, TP_N);
}

static tp_pipeline choose_pipeline(const tp_pass *pass) {
    const bool calls_pow = pass->choices.op == TP_LP && pass->choices.power == 0;
    if (tp_window_is_small(pass) && !tp_pass_is_global(pass) && !calls_pow && !pass->generic &&
        tp_most_sources(pass) <= 49)
        return pass->contiguous_axis == TP_C ? TP_PIPELINE_STRIP : TP_PIPELINE_ROWS;
    if (tp_overlap(pass) > 6 && !tp_pass_is_routed(pass))
        return TP_PIPELINE_SCAN;
    return tp_most_sources(pass) > 16 ? TP_PIPELINE_TILE : TP_PIPELINE_SPAN;
}

static int64_t choose_split(const tp_pass *pass) {
    const int64_t taps = pass->axis[2].input;
    const int64_t threads_each = pass->generic                   ? 1
                                 : pass->contiguous_axis == TP_C ? 4
                                                                 : TP_USUAL_THREADS;
    const int64_t parts = threads_to_fill(pass->chip) / (destinations(pass) * threads_each);
    const int64_t part = tp_max(tp_ceil_pow2(taps / tp_max(parts, 1)), 32 * threads_each);
    return parts > 1 && 2 * part <= taps ? part : 0;
}

static tilepool_block_shape choose_block_shape(const tp_pass *pass, int width) {
    const int wave = pass->chip->wave_width, waves = TP_USUAL_THREADS / wave;
    const bool folds = tp_lanes_in_window(pass, TP_PIPELINE_TILE) && !pass->backward;
    const int64_t visits = tp_ceil_div(tp_most_sources(pass), folds ? width : 1);
    const int64_t packs = tp_ceil_div(destinations(pass), folds ? 1 : width);
    const int64_t wanted =
        tp_min(tp_floor_pow2(visits / 4), tp_ceil_pow2(threads_to_fill(pass->chip) / packs));
    const int64_t side_by_side =
        tp_ceil_pow2(tp_ceil_div(tp_dest_extent(pass, pass->contiguous_axis), width));
    const int lanes_n = (int)(folds ? tp_min(wave, tp_ceil_pow2(visits / 2))
                                    : tp_min(wanted, tp_max(wave / side_by_side, 1)));
    const int waves_n = (int)tp_min(waves, tp_max(wanted / lanes_n, 1));
    const int repeats = (int)tp_min(4, tp_ceil_div(visits, (int64_t)lanes_n * waves_n));
    const int tile_m = folds ? 1 : width, tile_n = folds ? width : 1;
    const int wave_m = wave / lanes_n * tile_m, wave_n = lanes_n * tile_n;
    return (tilepool_block_shape){{waves / waves_n, waves_n},
                                  {waves / waves_n * wave_m, waves_n * wave_n * repeats},
                                  {wave_m, wave_n},
                                  {tile_m, tile_n}};
}

static void choose_knobs(const tp_pass *pass, tp_choice *choice) {
    const int axis = tp_lane_axis(pass, choice->pipeline);
    const bool folds = tp_lanes_in_window(pass, choice->pipeline) && !pass->backward;
    const int64_t lanes = folds ? tp_most_sources_on(pass, axis) : tp_dest_extent(pass, axis);
    int64_t width = tp_min(tp_widest_pack(pass, choice->pipeline), tp_floor_pow2(lanes));
    const bool has_shape = tp_block_shape_given(&choice->block_shape);
    if (has_shape)
        width = tp_gcd(width, choice->block_shape.thread_tile[folds]);
    tp_default_knob(choice, TP_KNOB_WIDTH, width);
    if (choice->pipeline == TP_PIPELINE_TILE) {
        if (!has_shape)
            choice->block_shape = choose_block_shape(pass, (int)choice->knob[TP_KNOB_WIDTH]);
        return;
    }
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    tp_default_knob(choice, TP_KNOB_THREADS, TP_USUAL_THREADS);
    tp_default_knob(choice, TP_KNOB_COLUMNS,
                    tp_reach(across) > across->stride && !pass->backward ? 2 : 1);
    tp_default_knob(choice, TP_KNOB_BAND, tp_reach(down) > down->stride ? 4 : 1);
    tp_default_knob(choice, TP_KNOB_GROUP, 1);
    tp_default_knob(choice, TP_KNOB_RUN, 8);
}

const tp_tuner tp_gpu_tuner = {choose_pipeline, choose_split, choose_knobs};
