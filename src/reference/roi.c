#include "src/reference/roi.h"

#include "src/reference/element.h"
#include "src/reference/walk.h"
#include "tile/box_limits.h"

#include <float.h>
#include <math.h>

/* The error of a plain sum grows with its length, and the usual bound allows for this many terms.
 */
enum { TERMS_WITHIN_BOUND = 100 };

/* A box along one axis. */
typedef struct side {
    bool is_f64;
    double start, bin_size;
    int64_t samples; /* in each bin of RoI align */
    int64_t extent;  /* of x */
} side;

typedef struct box {
    int64_t image; /* -1 if the box is bad */
    side side[2];  /* down, then across */
} box;

typedef struct interval {
    int64_t first, end;
} interval;

/* Positions are defined by arithmetic in f32, unless x is f64. A double has so many more digits
 * that rounding each of its results gives the same. */
static double rounded(const side *along, double value) {
    return along->is_f64 ? value : (float)value;
}

static side side_of(const tp_job *job, const tp_geometry *axis, double from, double to) {
    const tilepool_window *window = &job->window;
    side along = {.is_f64 = job->problem.in_type == TILEPOOL_F64, .extent = axis->x_extent};
    const double scale = rounded(&along, window->spatial_scale);
    from = rounded(&along, rounded(&along, from) * scale);
    to = rounded(&along, rounded(&along, to) * scale);
    double length;
    if (window->kind == TILEPOOL_ROI_POOL) {
        along.start = round(from);
        length = fmax(round(to) - along.start + 1, 1);
    } else if (window->aligned) {
        along.start = rounded(&along, from - 0.5);
        length = rounded(&along, to - 0.5) - along.start;
    } else {
        along.start = from;
        length = fmax(to - from, 1);
    }
    along.bin_size = rounded(&along, rounded(&along, length) / (double)axis->y_extent);
    along.samples =
        window->sampling_ratio > 0 ? window->sampling_ratio : (int64_t)ceil(along.bin_size);
    return along;
}

static box box_of(const tp_job *job, const tilepool_buffers *host, int64_t row) {
    const tilepool_window *window = &job->window;
    const double scale = window->spatial_scale;
    const double images = (double)(host->batch ? host->batch : job->x.extent[0]);
    double column[TP_BOX_COLUMNS];
    bool is_good = true;
    for (int i = 0; i < TP_BOX_COLUMNS; i++) {
        column[i] = tp_element_load(window->bounds_type, host->boxes, row * TP_BOX_COLUMNS + i);
        if (i == TP_BOX_SAMPLE)
            is_good &= column[i] >= 0 && column[i] < images && column[i] == floor(column[i]);
        else
            is_good &= fabs(column[i] * scale) <= TP_MAX_CORNER;
    }
    if (!is_good)
        return (box){.image = -1};
    return (box){(int64_t)column[TP_BOX_SAMPLE],
                 {side_of(job, &job->axis[1], column[TP_BOX_TOP], column[TP_BOX_BOTTOM]),
                  side_of(job, &job->axis[2], column[TP_BOX_LEFT], column[TP_BOX_RIGHT])}};
}

static long double element_of(const tp_job *job, const tp_tensor *tensor, const void *base,
                              int64_t n, int64_t c, int64_t h, int64_t w) {
    return tp_element_load_exactly(job->problem.in_type, base,
                                   tp_offset(tensor, (int64_t[]){n, c, 0, h, w}));
}

/* ---- RoI pool ---- */

static interval positions_of(const side *along, int64_t bin) {
    const double first = floor(rounded(along, (double)bin * along->bin_size)) + along->start;
    const double end = ceil(rounded(along, (double)(bin + 1) * along->bin_size)) + along->start;
    return (interval){(int64_t)fmax(first, 0), (int64_t)fmin(end, (double)along->extent)};
}

static tp_exact maximum_of(const tp_job *job, const tilepool_buffers *host, const box *roi,
                           const int64_t at[5]) {
    const interval rows = positions_of(&roi->side[0], at[3]);
    const interval columns = positions_of(&roi->side[1], at[4]);
    const bool is_empty = rows.first >= rows.end || columns.first >= columns.end;
    tp_exact best = {.value = is_empty ? 0 : -FLT_MAX, .index = -1};
    for (int64_t h = rows.first; h < rows.end; h++) {
        for (int64_t w = columns.first; w < columns.end; w++) {
            const long double value = element_of(job, &job->x, host->x, roi->image, at[1], h, w);
            if (value > best.value)
                best = (tp_exact){.value = value, .index = h * roi->side[1].extent + w};
        }
    }
    return best;
}

int64_t tp_some_roi_index(const tp_job *job, const tilepool_buffers *host, const int64_t at[5],
                          uint64_t choice) {
    const box roi = at[0] < host->count ? box_of(job, host, at[0]) : (box){.image = -1};
    const interval rows = positions_of(&roi.side[0], at[3]);
    const interval columns = positions_of(&roi.side[1], at[4]);
    if (rows.first >= rows.end || columns.first >= columns.end)
        return -1;
    const int64_t h = rows.first + (int64_t)(uint32_t)choice % (rows.end - rows.first);
    const int64_t w = columns.first + (int64_t)(choice >> 32) % (columns.end - columns.first);
    return h * roi.side[1].extent + w;
}

static int64_t selected_index(const tp_job *job, const tilepool_buffers *host, const box *roi,
                              const int64_t at[5]) {
    if (!job->problem.output_index)
        return maximum_of(job, host, roi, at).index;
    return tp_index_load(job->problem.index_type, host->indices, tp_offset(&job->indices, at));
}

/* ---- RoI align ---- */

/* A sample lies between two positions, which are the same at the end of the axis. */
typedef struct sample {
    bool is_inside;
    int64_t position[2];
    long double weight[2];
} sample;

static double bin_start(const side *along, int64_t bin) {
    return rounded(along, along->start + rounded(along, (double)bin * along->bin_size));
}

static sample sample_of(const side *along, int64_t bin, int64_t number) {
    const double stretched = rounded(along, ((float)number + 0.5F) * along->bin_size);
    const double within = rounded(along, stretched / rounded(along, (double)along->samples));
    const double place = rounded(along, bin_start(along, bin) + within);
    if (place < -1 || place > (double)along->extent)
        return (sample){0};
    const int64_t last = along->extent - 1;
    const double clamped = fmin(fmax(place, 0), (double)last);
    const int64_t low = (int64_t)clamped;
    const long double past = clamped - (double)low;
    return (sample){true, {low, low < last ? low + 1 : low}, {1 - past, past}};
}

/* Bounds the samples of a bin that may touch the positions from `low` to `high`, so that a huge box
 * takes no longer than the image. */
static interval samples_near(const side *along, int64_t bin, int64_t low, int64_t high) {
    const double start = bin_start(along, bin), samples = (double)along->samples;
    const double margin = 3 + 0x1p-20 * (fabs(start) + fabs(along->bin_size));
    if (along->bin_size <= 0 || along->samples <= 0)
        return (interval){0, along->samples};
    const double first = ((double)low - margin - start) / along->bin_size * samples - 1;
    const double end = ((double)high + margin - start) / along->bin_size * samples + 1;
    return (interval){(int64_t)fmin(fmax(first, 0), samples), (int64_t)fmin(fmax(end, 0), samples)};
}

/* What the samples of a bin give to one position. */
typedef struct share {
    bool is_touched, has_zero; /* by any sample, and by one with a weight of 0 */
    long double weight;
} share;

static share share_of(const side *along, int64_t bin, int64_t position) {
    const interval near = samples_near(along, bin, position, position);
    share found = {0};
    for (int64_t number = near.first; number < near.end; number++) {
        const sample point = sample_of(along, bin, number);
        for (int i = 0; i < 2 && point.is_inside; i++) {
            if (point.position[i] == position) {
                found.is_touched = true;
                found.has_zero |= point.weight[i] == 0;
                found.weight += point.weight[i] / (long double)along->samples;
            }
        }
    }
    return found;
}

/* Infinity times a weight of 0 is NaN, unless a kernel has first added that weight to another. */
static void add_term(tp_exact *sum, long double value, long double weight, bool has_zero) {
    sum->value += value * weight;
    sum->scale += fabsl(value * weight);
    sum->unspecified |= isinf(value) && has_zero;
}

static tp_exact with_error_of(tp_exact sum, int64_t terms) {
    sum.scale *= fmax(1, (double)terms / TERMS_WITHIN_BOUND);
    return sum;
}

static tp_exact mean_of(const tp_job *job, const tilepool_buffers *host, const box *roi,
                        const int64_t at[5]) {
    const side *down = &roi->side[0], *across = &roi->side[1];
    const interval rows = samples_near(down, at[3], 0, down->extent);
    const interval columns = samples_near(across, at[4], 0, across->extent);
    const long double samples = (long double)down->samples * (long double)across->samples;
    tp_exact sum = {.index = -1};
    for (int64_t i = rows.first; i < rows.end; i++) {
        const sample row = sample_of(down, at[3], i);
        for (int64_t j = columns.first; j < columns.end && row.is_inside; j++) {
            const sample column = sample_of(across, at[4], j);
            for (int corner = 0; corner < 4 && column.is_inside; corner++) {
                const long double weight = row.weight[corner / 2] * column.weight[corner % 2];
                add_term(&sum,
                         element_of(job, &job->x, host->x, roi->image, at[1],
                                    row.position[corner / 2], column.position[corner % 2]),
                         weight / samples, weight == 0);
            }
        }
    }
    return with_error_of(sum, rows.end - rows.first + columns.end - columns.first);
}

/* ---- The gradient of either ---- */

static share share_in_bin(const tp_job *job, const side *along, int64_t bin, int64_t position) {
    if (job->window.kind == TILEPOOL_ROI_ALIGN)
        return share_of(along, bin, position);
    const interval positions = positions_of(along, bin);
    return (share){.is_touched = positions.first <= position && position < positions.end,
                   .weight = 1};
}

static tp_exact gradient_of(const tp_job *job, const tilepool_buffers *host, const int64_t at[5]) {
    const int64_t own_index = at[3] * job->axis[2].x_extent + at[4];
    tp_exact sum = {.index = -1};
    int64_t terms = 0;
    for (int64_t k = 0; k < host->count; k++) {
        const box roi = box_of(job, host, k);
        for (int64_t i = 0; i < job->axis[1].y_extent && roi.image == at[0]; i++) {
            const share row = share_in_bin(job, &roi.side[0], i, at[3]);
            for (int64_t j = 0; j < job->axis[2].y_extent && row.is_touched; j++) {
                const share column = share_in_bin(job, &roi.side[1], j, at[4]);
                if (!column.is_touched ||
                    (job->window.kind == TILEPOOL_ROI_POOL &&
                     selected_index(job, host, &roi, (int64_t[]){k, at[1], 0, i, j}) != own_index))
                    continue;
                add_term(&sum, element_of(job, &job->y, host->dy, k, at[1], i, j),
                         row.weight * column.weight, row.has_zero || column.has_zero);
                terms++;
            }
        }
    }
    return with_error_of(sum, terms);
}

tp_exact tp_exact_roi_result(const tp_job *job, const tilepool_buffers *host, const int64_t at[5]) {
    if (job->backward)
        return gradient_of(job, host, at);
    const box roi = box_of(job, host, at[0]);
    if (roi.image < 0)
        return (tp_exact){.index = -1};
    return job->window.kind == TILEPOOL_ROI_POOL ? maximum_of(job, host, &roi, at)
                                                 : mean_of(job, host, &roi, at);
}
