/* route's rules for GPUs, where it takes one launch for each reduced axis. */
#include "pipeline/route/host.h"
#include "problems/job_limits.h"
#include "src/pass/divider.h"
#include "src/pass/launch.h"
#include "src/pass/thread_groups.h"

/* All were counted with the kernel report. */
enum {
    MAX_GATHERED_OVERLAP = 32, /* windows over an element, up to which gathering is as cheap */
    MAX_THREAD_TILE = 16,      /* outputs */
    STRIPED_THREADS = 4,       /* in a group; more save few line requests, and idle in short rows */
    WINDOWS_IN_FLIGHT = 4
};

/* Padding may grow one axis before the next one shrinks. */
static bool partial_sums_fit(const tp_pass *pass) {
    int64_t elements = tp_output_extent(pass, TP_N) * tp_output_extent(pass, TP_C);
    for (const tp_geometry *g = pass->axis; g < pass->axis + 3; g++)
        elements = tp_saturating_product(elements, tp_max(g->x_extent, g->y_extent));
    return elements <= TP_MAX_ELEMENTS;
}

const char *tp_route_refusal_on_gpu(const tp_pass *pass) {
    if (pass->choices.replaces)
        return "cannot unpool windows that overlap on a GPU";
    for (const tp_geometry *g = pass->axis; g < pass->axis + 3; g++)
        if (g->dilation >= TP_ROUTE_COORD_LIMIT / (STRIPED_THREADS * MAX_THREAD_TILE))
            return "needs shorter axes";
    return partial_sums_fit(pass) ? NULL : "needs less padding";
}

bool tp_route_is_best_on_gpu(const tp_pass *pass) {
    return tp_overlap(pass) > MAX_GATHERED_OVERLAP;
}

void tp_route_choose_on_gpu(const tp_pass *pass, tp_choice *choice) {
    (void)pass;
    choice->knob[TP_KNOB_WIDTH] = 1;
}

/* Lists the reduced axes from the index's leading digit down. There is always one launch. */
int tp_route_scattered_axes(const tp_pass *pass, int axes[3]) {
    tp_digits digits;
    tp_find_digits(pass, &digits);
    int count = 0;
    for (int i = 0; i < 3; i++) {
        const int axis = digits.column_major ? TP_W - i : TP_D + i;
        if (tp_axis_is_reduced(pass, axis))
            axes[count++] = axis;
    }
    if (count == 0)
        axes[count++] = TP_W;
    return count;
}

/* Returns the most windows that touch one thread's outputs. */
static int64_t windows_over_thread(const tp_geometry *g, int64_t thread_tile) {
    const int64_t taps_apart = g->stride / tp_gcd(g->stride, g->dilation);
    return tp_min(tp_ceil_div(g->length + thread_tile - 1, taps_apart), g->y_extent);
}

void tp_route_lay_out_on_gpu(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                             tp_launch *launch) {
    const int axis = pass->scattered_axis;
    const tp_geometry *g = tp_geometry_on(pass, axis);
    int axes[3], axis_bits = 0;
    const int count = tp_route_scattered_axes(pass, axes);
    for (int i = 0; i < count; i++)
        axis_bits |= 1 << axes[i];
    const bool is_last = axis == axes[count - 1];
    tp_define(launch, "SCATTERED_AXES", axis_bits);
    tp_define(launch, "FIRST_AXIS", axis == axes[0]);
    tp_define(launch, "LAST_AXIS", is_last);

    const int64_t sum_bytes = pass->lane_bytes + (is_last ? 0 : (int)sizeof(tp_i32));
    const int64_t thread_tile = tp_min(
        tp_shared_bytes_each(pass, choice->knob[TP_KNOB_THREADS]) / sum_bytes, MAX_THREAD_TILE);
    const int64_t threads = tp_is_striped(pass, axis) ? STRIPED_THREADS : 1;
    work->items[axis] = tp_tiles_on(g, g->x_extent, threads * thread_tile);
    work->chain = tp_max_inputs_on(pass, axis); /* each launch counts as a pass of its own */
    tp_lay_out_thread_groups(pass, axis, threads, thread_tile, launch);
    const tp_divider batches =
        tp_divider_of(tp_ceil_div(windows_over_thread(g, thread_tile), WINDOWS_IN_FLIGHT));
    tp_define(launch, "IN_FLIGHT", WINDOWS_IN_FLIGHT);
    tp_declare(launch, "tp_divider batches", &batches, sizeof batches);

    tp_digits digits;
    tp_find_digits(pass, &digits);
    const tp_divider weight = tp_divider_of(digits.weight[axis - TP_D]);
    tp_define(launch, "UNIT_WEIGHT", is_last && weight.value == 1);
    tp_declare(launch, "tp_divider digit_weight", &weight, sizeof weight);
    tp_argument(launch, "index_end", digits.end);
}
