/* The figures for a CPU were timed, and are right within a factor of about two. Those for a GPU are
 * guesses. */
#include "src/plan/cost.h"

#include "problems/tensor.h"
#include "problems/types.h"
#include "src/pass/from_job.h"

double tp_compile_time(const tp_chip *chip, const tp_schedule *schedule) {
    return schedule->count * (chip->vendor == TP_VENDOR_CPU ? 0.5e9 : 1e9);
}

/* The boxes are not known yet, so this takes each bin to cost what it does in a detection model. */
static double roi_time(const tp_job *job, const tp_chip *chip) {
    const double bins = (double)tp_tensor_elements(&job->y);
    const double cleared = job->backward ? (double)tp_tensor_elements(&job->dx) : 0;
    return (2 * bins + 0.3 * cleared) / (chip->vendor == TP_VENDOR_CPU ? 1 : 200);
}

/* Specialised kernels run at about the speed of a copy. */
double tp_specialised_time(const tp_job *job, const tp_chip *chip) {
    if (tp_has_boxes(&job->window))
        return roi_time(job, chip);
    const double bytes = (double)tp_tensor_elements(&job->x) * tp_type_size(job->problem.in_type) +
                         (double)tp_tensor_elements(&job->y) * tp_type_size(job->problem.out_type);
    const double bytes_per_nanosecond = chip->vendor == TP_VENDOR_CPU ? 40 : 2000;
    return bytes / bytes_per_nanosecond;
}

/* ---- Generic kernels on a CPU ---- */

static double positions(const tp_pass *pass, int operand) {
    const int64_t *extent = pass->operand[operand].tensor.extent;
    return (double)(extent[TP_D] * extent[TP_H] * extent[TP_W]);
}

/* The inputs that an output reads if the axes are reduced one at a time. */
static double taps_by_axis(const tp_pass *pass) {
    return (double)(tp_max_inputs_on(pass, TP_D) + tp_max_inputs_on(pass, TP_H) +
                    tp_max_inputs_on(pass, TP_W));
}

/* Packs lie along C, or along N and C together, and cost nearly as much if they are partly empty.
 */
static double box_time(const tp_pass *pass, const tp_launch *launch) {
    const int64_t batch = tp_output_extent(pass, TP_N), channels = tp_output_extent(pass, TP_C);
    const int64_t width = launch->key.width;
    const bool flattens = pass->contiguous_axis != TP_C && channels > 1;
    const int64_t packs =
        flattens ? tp_ceil_div(batch * channels, width) : batch * tp_ceil_div(channels, width);
    const double moves = positions(pass, TP_INPUT) + positions(pass, TP_OUTPUT);
    return moves * (3.0 * (double)packs + 0.2 * (double)(batch * channels)) +
           0.4 * (double)packs * positions(pass, TP_OUTPUT) * taps_by_axis(pass);
}

/* It loads a pack for each tap, lane by lane unless they are neighbours in memory. */
static double span_time(const tp_pass *pass, const tp_key *key, int launches) {
    const int64_t channels = tp_output_extent(pass, TP_C), width = key->width;
    double packs = (double)tp_output_extent(pass, TP_N) * positions(pass, TP_OUTPUT);
    double loads = launches > 1 ? taps_by_axis(pass) : (double)tp_max_inputs(pass);
    double per_load = pass->choices.border ? 18 : tp_is_fully_generic(pass) ? 7 : 3;
    if (!key->lanes_in_window) {
        packs *= (double)tp_ceil_div(channels, width);
        if (pass->contiguous_axis != TP_C || channels < width)
            per_load += 1.5 * (double)tp_min(channels, width);
    } else if (pass->backward) {
        packs *= (double)channels / (double)width;
    } else {
        packs *= (double)channels;
        loads /= (double)tp_min(tp_max_inputs_on(pass, TP_W), width);
    }
    if (tp_calls_pow(pass))
        per_load += 10.0 * (double)width;
    return packs * (40.0 * launches + per_load * loads);
}

static double generic_time_on_cpu(const tp_pass *pass, const tp_schedule *schedule) {
    const tp_launch *launch = &schedule->launch[schedule->main];
    const tp_pipeline_def *pipeline = schedule->choice.pipeline;
    const int launches = schedule->count - schedule->main;
    if (tp_is_fully_generic(pass) || pipeline == tp_pipelines[TP_PIPELINE_SPAN])
        return span_time(pass, &launch->key, launches);
    if (pipeline->supports & TP_AXIS_BY_AXIS)
        return box_time(pass, launch) * (tp_is_common_generic(pass) ? 0.6 : 1);
    /* The others go through the tensors once in each launch, however large the window is. */
    return launches * ((double)tp_tensor_elements(&pass->operand[TP_INPUT].tensor) +
                       (double)tp_tensor_elements(&pass->operand[TP_OUTPUT].tensor));
}

/* Its packs lie along C, so in channels first it loads lane by lane. */
static double generic_roi_time(const tp_job *job, const tp_chip *chip) {
    const bool is_packed = job->x.stride[TP_C] == 1 || chip->vendor != TP_VENDOR_CPU;
    return (is_packed ? 3 : 10) * tp_specialised_time(job, chip);
}

double tp_stand_in_time(const tp_job *job, const tp_chip *chip, const tp_schedule *schedule) {
    if (!schedule->launch[schedule->main].key.generic)
        return 1.5 * tp_specialised_time(job, chip);
    if (tp_has_boxes(&job->window))
        return generic_roi_time(job, chip);
    const tp_pass pass = tp_pass_of_job(job, chip, true);
    if (tp_has_ranges(&job->window)) /* each position is read about once */
        return (tp_on_cpu(&pass) ? 8 : 0.5) * (double)tp_tensor_elements(&job->x);
    const double outputs = (double)tp_tensor_elements(&pass.operand[TP_OUTPUT].tensor);
    const double main_pass = tp_on_cpu(&pass) ? generic_time_on_cpu(&pass, schedule)
                                              : 0.005 * outputs * (double)tp_max_inputs(&pass);
    /* Launches before the main one repeat the forward pass for a gradient. */
    return schedule->main > 0 ? 2 * main_pass : main_pass;
}
