#include "problems/indices.h"

#include "problems/error.h"
#include "problems/names.h"
#include "problems/tensor.h"

#include <inttypes.h>
#include <stdlib.h>

/* What one axis adds to an index: its window's real taps add first, first + step, ... */
typedef struct terms {
    int64_t first, step, count;
} terms;

static terms terms_of(const tp_job *job, int a, int64_t output, int64_t index_stride) {
    const tp_geometry *axis = &job->axis[a];
    if (job->window.kind == TILEPOOL_ADAPTIVE) {
        const int64_t start = output * axis->input / axis->output;
        const int64_t end = ((output + 1) * axis->input + axis->output - 1) / axis->output;
        return (terms){start * index_stride, end - start > 1 ? index_stride : 1, end - start};
    }
    const int64_t start = output * axis->stride - axis->before, dilation = axis->dilation;
    const int64_t tap = start < 0 ? (dilation - 1 - start) / dilation : 0;
    const int64_t inside = start < axis->input ? (axis->input - 1 - start) / dilation + 1 : 0;
    const int64_t count = (inside < axis->length ? inside : axis->length) - tap;
    if (count < 1)
        return (terms){0, 1, 0};
    if (job->problem.index_mode != TILEPOOL_INDEX_WINDOW)
        return (terms){(start + tap * dilation) * index_stride,
                       count > 1 ? dilation * index_stride : 1, count};
    int64_t step = 1;
    for (int inner = a + 1; inner < 3; inner++)
        step *= job->axis[inner].length;
    return (terms){tap * step, step, count};
}

/* Which row won is not predictable, so no branch asks. */
static inline bool is_sum_of(uint64_t index, const terms *d, const terms *h, const terms *w) {
    const uint64_t step = (uint64_t)w->step, end = (uint64_t)w->count * step;
    bool found = false;
    for (int64_t i = 0; i < d->count; i++)
        for (int64_t j = 0; j < h->count; j++) {
            const uint64_t rest =
                index - (uint64_t)(d->first + i * d->step + h->first + j * h->step + w->first);
            found |= step == 1 ? rest < end : rest < end && rest % step == 0;
        }
    return found;
}

static inline uint64_t bits_at(const void *indices, int64_t at, int size) {
    return size == 8   ? ((const uint64_t *)indices)[at]
           : size == 4 ? ((const uint32_t *)indices)[at]
           : size == 2 ? ((const uint16_t *)indices)[at]
                       : ((const uint8_t *)indices)[at];
}

static tilepool_status refuse(const tp_job *job, uint64_t bits, const int64_t at[5],
                              tilepool_layout layout) {
    const tilepool_type type = job->problem.index_type;
    int64_t ordered[5] = {0};
    tp_in_layout_order(at, job->spatial_rank, layout, ordered);
    tp_text text = {0};
    for (int i = 0; i < 2 + job->spatial_rank; i++)
        tp_append(&text, "%s%" PRId64, i ? ", " : "[", ordered[i]);
    if (type == TILEPOOL_U64)
        tp_append(&text, "] is %" PRIu64, bits);
    else
        tp_append(&text, "] is %" PRId64, type == TILEPOOL_I32 ? (int32_t)bits : (int64_t)bits);
    return tp_fail(TILEPOOL_INVALID,
                   "indices%s, which as a `%s` index is outside its own window; give the window, "
                   "shape and index mode of the pooling that made them",
                   text.chars, tp_word_name(tp_index_modes, (int)job->problem.index_mode));
}

typedef struct checker {
    const tp_job *job;
    const void *indices;
    int64_t index_stride[5];
    terms *terms[3]; /* by output */
    int64_t group;   /* channels that lie side by side */
    tilepool_layout layout;
} checker;

/* A row of outputs, for the group of channels that starts at at[1]. */
static tilepool_status check_row(const checker *check, const int64_t at[4]) {
    const tp_tensor *tensor = &check->job->indices;
    const int size = tp_type_size(check->job->problem.index_type);
    const uint64_t none = UINT64_MAX >> (64 - 8 * size);
    const terms d = check->terms[0][at[2]], h = check->terms[1][at[3]];
    const int64_t row =
        at[0] * tensor->stride[0] + at[2] * tensor->stride[2] + at[3] * tensor->stride[3];
    for (int64_t w = 0; w < tensor->extent[4]; w++)
        for (int64_t c = at[1]; c < at[1] + check->group; c++) {
            const uint64_t bits =
                bits_at(check->indices, row + c * tensor->stride[1] + w * tensor->stride[4], size);
            const int64_t plane = at[0] * check->index_stride[0] + c * check->index_stride[1];
            const bool negative = check->job->problem.index_type == TILEPOOL_I32 && bits >> 31;
            if ((negative || !is_sum_of(bits - (uint64_t)plane, &d, &h, &check->terms[2][w])) &&
                bits != none)
                return refuse(check->job, bits, (const int64_t[]){at[0], c, at[2], at[3], w},
                              check->layout);
        }
    return TILEPOOL_OK;
}

static tilepool_status check_rows(const checker *check) {
    const int64_t *extent = check->job->indices.extent;
    for (int64_t n = 0; n < extent[0]; n++)
        for (int64_t c = 0; c < extent[1]; c += check->group)
            for (int64_t d = 0; d < extent[2]; d++)
                for (int64_t h = 0; h < extent[3]; h++)
                    TP_TRY(check_row(check, (const int64_t[]){n, c, d, h}));
    return TILEPOOL_OK;
}

tilepool_status tp_indices_check(const tp_job *job, const void *indices, tilepool_layout layout) {
    const int64_t *extent = job->indices.extent;
    if (!tp_tensor_elements(&job->indices))
        return TILEPOOL_OK;
    const bool last = tp_nearest_layout(&job->indices, job->spatial_rank) == TILEPOOL_CHANNELS_LAST;
    checker check = {
        .job = job, .indices = indices, .group = last ? extent[1] : 1, .layout = layout};
    tp_index_strides(job, check.index_stride);
    terms *all = calloc((size_t)(extent[2] + extent[3] + extent[4]), sizeof *all), *next = all;
    if (!all)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory to check the indices");
    for (int a = 0; a < 3; a++) {
        check.terms[a] = next;
        for (int64_t output = 0; output < extent[2 + a]; output++)
            *next++ = terms_of(job, a, output, check.index_stride[2 + a]);
    }
    const tilepool_status status = check_rows(&check);
    free(all);
    return status;
}
