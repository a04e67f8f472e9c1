#include "src/pass/window_map.h"

#include "problems/job_limits.h"
#include "src/pass/divider.h"

#include <string.h>

enum {
    MIN_COVERING_TAPS = 16, /* counted: one thread takes a smaller plane as well alone */
    MIN_KEPT_AXIS = 16,     /* a guess: from here on, packs along it are worth a kernel */
    MAX_LANES = 64
};

/* One kernel serves ranges of up to this many taps, whatever its plan's bounds are. */
static const int64_t LONGEST_USUAL_RANGE = INT64_C(1) << 33;

/* ---- From a job's windows to a map ---- */

/* Adaptive windows that divide their axes evenly are sliding ones. On a GPU each such window would
 * be a kernel of its own, so only a global one counts, and those that copy or halve every axis.
 * A CPU's kernel for any size has no such case either. */
static bool adaptive_windows_slide(const tp_pass *pass) {
    bool is_global = true, is_small = pass->axis[2].length <= 2;
    for (int i = 3 - pass->spatial_axes; i < 3; i++) {
        if (pass->axis[i].x_extent % pass->axis[i].y_extent != 0)
            return false;
        is_global &= pass->axis[i].y_extent == 1;
        is_small &= pass->axis[i].length == pass->axis[2].length;
    }
    return is_global || (tp_on_cpu(pass) ? !pass->any_size : is_small);
}

static tp_max_padding max_padding_of(const tilepool_window *window, const tp_geometry *g) {
    const int64_t most = tp_reach(g) - 1;
    if (window->padding != TILEPOOL_PAD_EXPLICIT) {
        const int64_t before = (most + (window->padding == TILEPOOL_PAD_SAME_LOWER)) / 2;
        return (tp_max_padding){before, most - before, .varies = g->stride > 1};
    }
    if (window->kind != TILEPOOL_SLIDING || window->rounding == TILEPOOL_FLOOR)
        return (tp_max_padding){.before = g->before, .after = g->after};
    const int64_t after = g->after + g->stride - 1;
    /* `ceil` drops a last window that begins past x. */
    const bool drops = window->rounding == TILEPOOL_CEIL;
    return (tp_max_padding){g->before, drops ? tp_min(after, tp_max(most, g->after)) : after,
                            .overhangs = g->stride > 1};
}

void tp_map_windows(const tp_job *job, tp_pass *pass) {
    memcpy(pass->axis, job->axis, sizeof pass->axis);
    bool is_plain = true;
    int64_t taps = 1;
    for (int i = 0; i < 3; i++) {
        pass->max_padding[i] = max_padding_of(&job->window, &job->axis[i]);
        pass->choices.dilated |= job->axis[i].dilation > 1;
        is_plain &= job->axis[i].dilation == 1 && pass->max_padding[i].before == 0;
        taps *= job->axis[i].length;
    }
    pass->window_is_fixed = !tp_on_cpu(pass) && job->window.kind == TILEPOOL_SLIDING;
    pass->may_be_global = pass->window_is_fixed && is_plain && taps >= MIN_COVERING_TAPS;

    pass->choices.window_kind = TP_SLIDING;
    if (tp_max_count(&job->window))
        pass->choices.window_kind = tp_has_ranges(&job->window) ? TP_RANGES : TP_ROIS;
    else if (job->window.kind == TILEPOOL_ADAPTIVE && !adaptive_windows_slide(pass))
        pass->choices.window_kind = TP_ADAPTIVE;
    else if (job->window.kind == TILEPOOL_ADAPTIVE)
        for (int i = 0; i < 3; i++)
            pass->axis[i].stride = pass->axis[i].length;
}

/* ---- What the windows cover ---- */

static bool is_adaptive(const tp_pass *pass) {
    return pass->choices.window_kind == TP_ADAPTIVE;
}

bool tp_pass_is_global(const tp_pass *pass) {
    for (int i = 0; i < 3; i++) {
        const tp_geometry *g = &pass->axis[i];
        if (g->y_extent != 1 || g->length != g->x_extent || g->before != 0 || g->dilation != 1)
            return false;
    }
    return !tp_bounds_are_data(pass) && (!pass->window_is_fixed || pass->may_be_global);
}

bool tp_can_split(const tp_pass *pass) {
    return !pass->backward && pass->spatial_axes == 1 && tp_pass_is_global(pass);
}

bool tp_axis_is_reduced(const tp_pass *pass, int axis) {
    if (axis < TP_D)
        return false;
    if (tp_bounds_are_data(pass))
        return axis == TP_W;
    const tp_geometry *g = tp_geometry_on(pass, axis);
    /* On a GPU, a layer keeps its kernels where a short axis happens to keep its size. */
    if (!tp_is_regular(pass) && !tp_on_cpu(pass) && pass->choices.first_pass &&
        pass->choices.last_pass && g->y_extent < MIN_KEPT_AXIS)
        return axis >= TP_AXES - pass->spatial_axes;
    return g->length != 1 || g->stride != 1 || g->before != 0 || g->x_extent != g->y_extent;
}

static int64_t max_sliding_windows_over(const tp_geometry *g) {
    return tp_ceil_div(g->length, g->stride / tp_gcd(g->stride, g->dilation));
}

/* Any of these may read an element through a border. An axis that a pass only copies has none. */
static int64_t max_windows_in_border(const tp_geometry *g, int64_t before, int64_t after) {
    if (g->length == 1 && g->before == 0 && g->after == 0)
        return 0;
    return tp_ceil_div(before, g->stride) + tp_ceil_div(after, g->stride);
}

int64_t tp_max_inputs_here(const tp_pass *pass, int axis) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    if (pass->choices.border && !pass->backward)
        return g->length;
    if (pass->choices.border)
        return tp_min(g->y_extent,
                      max_sliding_windows_over(g) + max_windows_in_border(g, g->before, g->after));
    if (!pass->backward)
        return tp_min(g->length, tp_ceil_div(g->x_extent, g->dilation));
    if (tp_bounds_are_data(pass))
        return g->y_extent;
    if (is_adaptive(pass))
        return tp_ceil_div(g->y_extent, g->x_extent) + (g->y_extent % g->x_extent != 0);
    return tp_min(g->y_extent, max_sliding_windows_over(g));
}

int64_t tp_max_inputs_on(const tp_pass *pass, int axis) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    if (tp_bounds_are_data(pass) && axis == TP_W)
        return tp_max(tp_max_inputs_here(pass, axis), LONGEST_USUAL_RANGE);
    if (!pass->window_is_fixed)
        return tp_max_inputs_here(pass, axis);
    const tp_max_padding *padding = &pass->max_padding[axis - TP_D];
    const int64_t in_border =
        pass->choices.border ? max_windows_in_border(g, padding->before, padding->after) : 0;
    return pass->backward ? max_sliding_windows_over(g) + in_border : g->length;
}

int64_t tp_max_inputs(const tp_pass *pass) {
    return tp_max_inputs_on(pass, TP_D) * tp_max_inputs_on(pass, TP_H) *
           tp_max_inputs_on(pass, TP_W);
}

int64_t tp_inputs_spanned_unbounded(const tp_pass *pass, int axis, int64_t outputs) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    if (tp_bounds_are_data(pass))
        return tp_input_extent(pass, axis);
    if (is_adaptive(pass))
        return tp_ceil_div(outputs * tp_input_extent(pass, axis), tp_output_extent(pass, axis)) + 1;
    return pass->backward ? (outputs + tp_reach(g) - 2) / g->stride + 1
                          : (outputs - 1) * g->stride + tp_reach(g);
}

int64_t tp_inputs_spanned(const tp_pass *pass, int axis, int64_t outputs) {
    return tp_min(tp_inputs_spanned_unbounded(pass, axis, outputs), tp_input_extent(pass, axis));
}

double tp_overlap(const tp_pass *pass) {
    if (pass->window_is_fixed) {
        double overlap = (double)tp_max_inputs(pass);
        for (int i = 0; i < 3 && !pass->backward; i++)
            overlap /= (double)pass->axis[i].stride;
        return overlap;
    }
    /* This is about right at most sizes, and the layer must keep its pipelines at all of them. */
    if (tp_bounds_are_data(pass) || (is_adaptive(pass) && !tp_on_cpu(pass)))
        return 1;
    const double inputs = (double)tp_input_elements(pass),
                 outputs = (double)tp_output_elements(pass);
    return (double)tp_max_inputs(pass) * outputs / (inputs > outputs ? inputs : outputs);
}

/* ---- The border ---- */

/* One past the last tap of the last window, counted from the start of the padding. */
static int64_t end_of_windows(const tp_geometry *g) {
    return (g->y_extent - 1) * g->stride + tp_reach(g);
}

static bool reads_padding(const tp_geometry *g) {
    return g->before > 0 || end_of_windows(g) > g->x_extent;
}

bool tp_may_read_padding(const tp_pass *pass) {
    for (int i = 0; i < 3 && tp_is_regular(pass); i++)
        if (reads_padding(&pass->axis[i]) || reads_padding(&pass->whole[i]) ||
            (pass->window_is_fixed &&
             (pass->max_padding[i].before > 0 || pass->max_padding[i].after > 0)))
            return true;
    return false;
}

bool tp_may_overhang_padding(const tp_pass *pass) {
    for (int i = 0; i < 3 && !tp_bounds_are_data(pass); i++) {
        const tp_geometry *g = &pass->whole[i];
        if (end_of_windows(g) > g->before + g->x_extent + g->after ||
            (pass->window_is_fixed && pass->max_padding[i].overhangs))
            return true;
    }
    return false;
}

/* ---- The kernel's arguments ---- */

tp_axis tp_axis_argument(const tp_geometry *g) {
    const int64_t common = tp_gcd(g->stride, g->dilation), period = g->dilation / common;
    return (tp_axis){.x_extent = tp_divider_of(g->x_extent),
                     .y_extent = tp_divider_of(g->y_extent),
                     .stride = tp_divider_of(g->stride),
                     .dilation = tp_divider_of(g->dilation),
                     .length = g->length,
                     .before = g->before,
                     .after = g->after,
                     .common = tp_divider_of(common),
                     .period = tp_divider_of(period),
                     .inverse = tp_modular_inverse(g->stride / common, period)};
}

/* A pack's last lanes have windows too, though they may not exist. */
int64_t tp_largest_in_map(const tp_pass *pass, const tp_geometry *g) {
    if (is_adaptive(pass))
        return tp_saturating_product(g->x_extent + MAX_LANES, g->y_extent + MAX_LANES);
    if (tp_bounds_are_data(pass))
        return g->x_extent + TP_MAX_RANGE_WEIGHT * g->y_extent;
    const int64_t lanes = g->y_extent > 1 ? MAX_LANES : 1;
    const int64_t padded = g->x_extent + g->before + g->after + tp_reach(g) + lanes * g->stride;
    if (pass->choices.border) /* its period is up to twice the axis */
        return 2 * padded;
    if (!pass->backward || g->dilation == 1)
        return padded;
    const tp_axis axis = tp_axis_argument(g);
    return tp_max(padded, tp_saturating_product(axis.inverse + 1, axis.period.value));
}
