#include "src/policy/sizes.h"

#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/tensor.h"
#include "problems/window.h"
#include "src/pass/pass.h"

#include <stdlib.h>

/* Sides go up one by one, then in steps of an eighth, and then of a half. */
enum { EVERY_SIDE = 64, LONG_SIDE = 1024 };

static void resize(tp_tensor *tensor, int spatial_rank, const int64_t extent[TP_AXES]) {
    const tp_tensor old = *tensor;
    const tilepool_layout layout = tp_nearest_layout(&old, spatial_rank);
    int64_t old_size = 1, size = 1; /* of the axes so far */
    for (int position = spatial_rank + 1; position >= 0; position--) {
        const int axis = tp_axis_at(position, spatial_rank, layout);
        const int64_t step = llabs(old.stride[axis]);
        tensor->extent[axis] = extent[axis];
        if (step == 0)
            continue;
        size += tp_max(step - old_size, 0);
        tensor->stride[axis] = old.stride[axis] < 0 ? -size : size;
        size *= extent[axis];
        old_size = step * old.extent[axis];
    }
}

static bool is_within_limits(const int64_t extent[TP_AXES]) {
    int64_t sample = 1;
    for (int axis = TP_C; axis < TP_AXES; axis++) {
        if (extent[axis] < (axis >= TP_D))
            return false;
        sample = tp_saturating_product(sample, tp_max(extent[axis], 1));
    }
    return extent[TP_N] >= 0 && sample <= TP_MAX_RESIZED_SAMPLE &&
           tp_saturating_product(extent[TP_N], sample) <= TP_MAX_ELEMENTS;
}

bool tp_job_with_extents(const tp_job *job, const int64_t x_extent[TP_AXES], tp_job *resized) {
    const int axes = job->spatial_rank;
    if (!is_within_limits(x_extent))
        return false;
    *resized = *job;
    resize(&resized->x, axes, x_extent);
    resize(&resized->dx, axes, x_extent);
    resize(&resized->mask, axes, x_extent);
    for (int axis = 0; axis < TP_AXES; axis++) /* as tp_job_resolve has it */
        resized->mask.stride[axis] *= x_extent[axis] != 1;
    if (tp_window_resolve(&job->window, &resized->x, axes, &resized->window, resized->axis) !=
        TILEPOOL_OK)
        return false;
    int64_t y_extent[TP_AXES];
    tp_y_extents(resized, y_extent);
    if (!is_within_limits(y_extent))
        return false;
    resize(&resized->y, axes, y_extent);
    resize(&resized->indices, axes, y_extent);
    return tp_job_check_sizes(resized) == TILEPOOL_OK;
}

bool tp_job_resized(const tp_job *job, int64_t batch, const int64_t image[3], tp_job *resized) {
    int64_t extent[TP_AXES] = {batch, job->x.extent[TP_C], 1, 1, 1};
    for (int i = 3 - job->spatial_rank; i < 3; i++)
        extent[TP_D + i] = image[i];
    return tp_job_with_extents(job, extent, resized);
}

typedef struct sweep {
    const tp_job *job;
    tp_job_visitor *visit;
    void *user;
} sweep;

static tilepool_status visit_image(const sweep *over, int64_t batch, const int64_t image[3]) {
    tp_job resized;
    return tp_job_resized(over->job, batch, image, &resized) ? over->visit(&resized, over->user)
                                                             : TILEPOOL_OK;
}

/* The shortest side that a window of fixed length fits without padding, or that any other only
 * copies. */
static int64_t natural_side(const tp_job *job, int i) {
    if (tp_window_length_is_fixed(&job->window))
        return tp_reach(&job->axis[i]);
    return job->axis[i].y_extent;
}

/* A square image, and oblong ones whose other sides are short. A second sample may be less aligned
 * than the first. */
static tilepool_status visit_side(const sweep *over, int64_t side) {
    /* The last is odd, and makes a side of the longest class. */
    static const int64_t past_natural[] = {0, 1, 29};
    const int axes = over->job->spatial_rank;
    for (int64_t batch = 1; batch <= 2; batch++)
        TP_TRY(visit_image(over, batch, (int64_t[]){side, side, side}));
    for (int along = 3 - axes; along < 3 && axes > 1; along++) {
        for (size_t other = 0; other < sizeof past_natural / sizeof *past_natural; other++) {
            int64_t image[3];
            for (int i = 0; i < 3; i++)
                image[i] = i == along ? side : natural_side(over->job, i) + past_natural[other];
            TP_TRY(visit_image(over, 2, image));
        }
    }
    return TILEPOOL_OK;
}

tilepool_status tp_visit_sizes(const tp_job *job, tp_job_visitor *visit, void *user) {
    const sweep over = {job, visit, user};
    for (int64_t times = 1; times <= 2; times++) {
        int64_t image[3];
        for (int i = 0; i < 3; i++)
            image[i] = times * natural_side(job, i);
        TP_TRY(visit_image(&over, 2, image));
    }
    for (int64_t side = 1; side <= EVERY_SIDE; side++)
        TP_TRY(visit_side(&over, side));
    /* Each at every alignment of its rows. */
    for (int64_t side = EVERY_SIDE; side <= TP_MAX_RESIZED_SAMPLE;
         side += tp_ceil_div(side / (side < LONG_SIDE ? 8 : 2), 16) * 16)
        for (int64_t offset = 1; offset <= 16; offset *= 2)
            TP_TRY(visit_side(&over, side + offset));
    return TILEPOOL_OK;
}
