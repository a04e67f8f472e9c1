#include "src/reference/bounds.h"

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t taps_before(const tp_bounds *window, int64_t position) {
    if (position <= window->start)
        return 0;
    return least(window->taps, (position - window->start - 1) / window->step + 1);
}

tp_bounds tp_window_bounds(const tp_job *job, int a, int64_t output) {
    const tp_geometry *axis = &job->axis[a];
    tp_bounds window = {output * axis->stride - axis->before, .step = axis->dilation,
                        .taps = axis->length};
    if (job->window.kind == TILEPOOL_ADAPTIVE) {
        window.start = output * axis->x_extent / axis->y_extent;
        window.taps =
            ((output + 1) * axis->x_extent + axis->y_extent - 1) / axis->y_extent - window.start;
    }
    const int64_t skipped = taps_before(&window, 0);
    window.real = taps_before(&window, axis->x_extent) - skipped;
    window.padded = taps_before(&window, axis->x_extent + axis->after);
    window.first = window.start + skipped * window.step;
    window.last = window.first + (window.real - 1) * window.step;
    return window;
}

tp_bounds tp_nearby_outputs(const tp_job *job, int a, int64_t position) {
    const tp_geometry *axis = &job->axis[a];
    const int64_t padded = position + axis->before, reach = (axis->length - 1) * axis->dilation;
    tp_bounds outputs = {.first = (padded - least(padded, reach)) / axis->stride,
                         .last = padded / axis->stride,
                         .step = 1};
    if (job->window.kind == TILEPOOL_ADAPTIVE) {
        outputs.first = position * axis->y_extent / axis->x_extent;
        outputs.last = (position + 1) * axis->y_extent / axis->x_extent;
    }
    outputs.last = least(outputs.last, axis->y_extent - 1);
    outputs.first = least(outputs.first, outputs.last);
    return outputs;
}
