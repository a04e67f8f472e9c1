#include "src/reference/bounds.h"

#include "src/reference/element.h"

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t taps_before(const tp_bounds *window, int64_t position) {
    if (position <= window->start)
        return 0;
    return least(window->taps, (position - window->start - 1) / window->step + 1);
}

static bool has_ranges(const tp_job *job, int a) {
    return tp_has_ranges(&job->window) && a == 2;
}

static int64_t length_of(const tp_job *job, const tilepool_buffers *run) {
    return run->length ? run->length : job->x.extent[4];
}

/* A bound outside x is clamped, as on a device. */
static int64_t bound_at(const tp_job *job, const tilepool_buffers *run, const void *bounds,
                        int64_t range) {
    const int64_t bound = (int64_t)tp_element_load_exactly(job->window.bounds_type, bounds, range);
    return least(most(bound, 0), length_of(job, run));
}

tp_bounds tp_window_bounds(const tp_job *job, const tilepool_buffers *run, int a, int64_t output) {
    const tp_geometry *axis = &job->axis[a];
    tp_bounds window = {output * axis->stride - axis->before, .step = axis->dilation,
                        .taps = axis->length};
    if (job->window.kind == TILEPOOL_ADAPTIVE) {
        window.start = output * axis->x_extent / axis->y_extent;
        window.taps =
            ((output + 1) * axis->x_extent + axis->y_extent - 1) / axis->y_extent - window.start;
    } else if (has_ranges(job, a)) {
        window.start = bound_at(job, run, run->starts, output);
        window.taps = most(bound_at(job, run, run->ends, output) - window.start, 0);
    }
    const int64_t skipped = job->window.border ? 0 : taps_before(&window, 0);
    window.padded = taps_before(&window, axis->x_extent + axis->after);
    window.real =
        job->window.border ? window.padded : taps_before(&window, axis->x_extent) - skipped;
    window.first = window.start + skipped * window.step;
    window.last = window.first + (window.real - 1) * window.step;
    return window;
}

static int64_t modulo(int64_t value, int64_t period) {
    return (value % period + period) % period;
}

int64_t tp_position_read(const tp_job *job, int a, int64_t place) {
    const int64_t extent = job->axis[a].x_extent;
    if (place >= 0 && place < extent)
        return place;
    switch (job->window.border) {
    case TILEPOOL_BORDER_REFLECT:
        place = modulo(place, 2 * extent);
        return least(place, 2 * extent - 1 - place);
    case TILEPOOL_BORDER_MIRROR:
        place = modulo(place, most(2 * extent - 2, 1));
        return least(place, 2 * extent - 2 - place);
    case TILEPOOL_BORDER_NEAREST:
        return place < 0 ? 0 : extent - 1;
    case TILEPOOL_BORDER_WRAP:
        return modulo(place, extent);
    default:
        return -1;
    }
}

int64_t tp_taps_reading(const tp_job *job, int a, const tp_bounds *window, int64_t position) {
    if (window->first >= 0 && window->last < job->axis[a].x_extent)
        return position >= window->first && position <= window->last &&
               (position - window->first) % window->step == 0;
    int64_t taps = 0;
    for (int64_t place = window->first; place <= window->last; place += window->step)
        taps += tp_position_read(job, a, place) == position;
    return taps;
}

/* Returns how many of the run's bounds are at most `position`. They never decrease. */
static int64_t bounds_up_to(const tp_job *job, const tilepool_buffers *run, const void *bounds,
                            int64_t position) {
    int64_t low = 0, high = run->count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (bound_at(job, run, bounds, middle) <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tp_bounds nearby_sliding_outputs(const tp_job *job, int a, int64_t position) {
    const tp_geometry *axis = &job->axis[a];
    int64_t low = position, high = position; /* of the places that read it */
    for (int64_t place = -1; job->window.border && place >= -axis->before; place--)
        low = tp_position_read(job, a, place) == position ? place : low;
    for (int64_t past = 0; job->window.border && past < axis->after; past++)
        if (tp_position_read(job, a, axis->x_extent + past) == position)
            high = axis->x_extent + past;
    const int64_t reach = (axis->length - 1) * axis->dilation;
    return (tp_bounds){.first = most(low + axis->before - reach, 0) / axis->stride,
                       .last = (high + axis->before) / axis->stride};
}

tp_bounds tp_nearby_outputs(const tp_job *job, const tilepool_buffers *run, int a,
                            int64_t position) {
    const tp_geometry *axis = &job->axis[a];
    tp_bounds outputs;
    if (job->window.kind == TILEPOOL_ADAPTIVE)
        outputs = (tp_bounds){.first = position * axis->y_extent / axis->x_extent,
                              .last = (position + 1) * axis->y_extent / axis->x_extent};
    else if (has_ranges(job, a))
        outputs = (tp_bounds){.first = bounds_up_to(job, run, run->ends, position),
                              .last = most(bounds_up_to(job, run, run->starts, position) - 1, 0)};
    else
        outputs = nearby_sliding_outputs(job, a, position);
    outputs.step = 1;
    outputs.last = least(outputs.last, axis->y_extent - 1);
    outputs.first = least(outputs.first, outputs.last);
    return outputs;
}

tp_tensor tp_part_in_run(const tp_job *job, const tilepool_buffers *run, tp_buffer buffer) {
    tp_buffer_use uses[TP_BUFFERS];
    tp_list_buffers(job, 0, uses);
    return tp_tensor_in_run(&uses[buffer],
                            (tp_run_sizes){run->batch ? run->batch : job->x.extent[0], run->count,
                                           length_of(job, run)});
}
