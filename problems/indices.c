#include "problems/indices.h"

#include "problems/error.h"
#include "problems/names.h"
#include "problems/tensor.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_TABLE_BYTES = 1 << 20 };

/* What one axis contributes to an index. The window's real taps contribute first, first + step, and
 * so on. */
typedef struct terms {
    int64_t first, step, count;
} terms;

static terms terms_of(const tp_job *job, int a, int64_t output, int64_t index_stride) {
    const tp_geometry *axis = &job->axis[a];
    const tp_window_taps taps = tp_window_taps_of(&job->window, axis, output);
    const int64_t start = taps.start, dilation = axis->dilation;
    const bool repeats_x = job->window.border && job->window.border != TILEPOOL_BORDER_NUMBER;
    const bool has_border =
        repeats_x && (start < 0 || start + (taps.count - 1) * dilation >= axis->x_extent);
    /* The kernels ignore an index that such a window does not read, so the whole axis will do. */
    if (has_border && job->problem.index_mode != TILEPOOL_INDEX_WINDOW)
        return (terms){0, axis->x_extent > 1 ? index_stride : 1, axis->x_extent};
    const int64_t end = axis->x_extent + (has_border ? axis->after : 0);
    const int64_t tap = start < 0 && !has_border ? (dilation - 1 - start) / dilation : 0;
    const int64_t inside = start < end ? (end - 1 - start) / dilation + 1 : 0;
    const int64_t count = (inside < taps.count ? inside : taps.count) - tap;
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

/* Returns true if the index names a tap of the window. The winning row cannot be predicted, so the
 * loop has no branch on it. */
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
    /* Most windows have the same taps as the middle one. `is_tap` says for each distance from such
     * a window's first tap whether a tap lies there. */
    terms usual[3];
    bool *is_tap;
    uint64_t reach; /* 0 if there is no table */
} checker;

static void make_table(checker *check) {
    int64_t reach = 1;
    for (int a = 0; a < 3; a++) {
        const terms usual = check->usual[a] = check->terms[a][check->job->axis[a].y_extent / 2];
        if (usual.count < 1 || usual.step < 1)
            return;
        reach += (usual.count - 1) * usual.step;
    }
    check->is_tap = reach <= MAX_TABLE_BYTES ? calloc((size_t)reach, sizeof(bool)) : NULL;
    if (!check->is_tap)
        return;
    check->reach = (uint64_t)reach;
    const terms *usual = check->usual;
    for (int64_t d = 0; d < usual[0].count; d++)
        for (int64_t h = 0; h < usual[1].count; h++)
            for (int64_t w = 0; w < usual[2].count; w++)
                check->is_tap[d * usual[0].step + h * usual[1].step + w * usual[2].step] = true;
}

static bool is_usual(const checker *check, int a, int64_t output) {
    return check->terms[a][output].count == check->usual[a].count;
}

/* Returns how many indices in a row, from output `w` on, the table accepts for the channel at[1].
 * `size` is a constant wherever this is inlined. */
static inline int64_t count_found(const checker *check, const int64_t at[4], int64_t w, int size) {
    const int64_t *stride = check->job->indices.stride, *index_stride = check->index_stride;
    const int64_t row =
        at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2] + at[3] * stride[3];
    const uint64_t first = (uint64_t)(at[0] * index_stride[0] + at[1] * index_stride[1] +
                                      check->terms[0][at[2]].first + check->terms[1][at[3]].first);
    const int64_t start = w, end = check->job->indices.extent[4];
    for (; w < end && is_usual(check, 2, w); w++) {
        const uint64_t distance = bits_at(check->indices, row + w * stride[4], size) - first -
                                  (uint64_t)check->terms[2][w].first;
        if (distance >= check->reach || !check->is_tap[distance])
            break;
    }
    return w - start;
}

/* Checks one row of indices of the channel at[1]. An index that the table does not accept is
 * searched for tap by tap. */
static tilepool_status check_row(const checker *check, const int64_t at[4]) {
    const tp_tensor *tensor = &check->job->indices;
    const int size = tp_type_size(check->job->problem.index_type);
    const uint64_t none = UINT64_MAX >> (64 - 8 * size);
    const terms d = check->terms[0][at[2]], h = check->terms[1][at[3]];
    const int64_t *stride = tensor->stride;
    const int64_t row =
        at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2] + at[3] * stride[3];
    const int64_t plane = at[0] * check->index_stride[0] + at[1] * check->index_stride[1];
    const bool by_table = check->reach && is_usual(check, 0, at[2]) && is_usual(check, 1, at[3]);
    for (int64_t w = 0; w < tensor->extent[4]; w++) {
        if (by_table)
            w += size == 8 ? count_found(check, at, w, 8) : count_found(check, at, w, size);
        if (w == tensor->extent[4])
            break;
        const uint64_t bits = bits_at(check->indices, row + w * stride[4], size);
        if (!is_sum_of(bits - (uint64_t)plane, &d, &h, &check->terms[2][w]) && bits != none)
            return refuse(check->job, bits, (const int64_t[]){at[0], at[1], at[2], at[3], w},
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
                    for (int64_t member = 0; member < check->group; member++)
                        TP_TRY(check_row(check, (const int64_t[]){n, c + member, d, h}));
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
    make_table(&check);
    const tilepool_status status = check_rows(&check);
    free(check.is_tap);
    free(all);
    return status;
}
