#include "problems/bounds.h"

#include "problems/error.h"
#include "problems/text.h"
#include "tile/box_limits.h"

#include <inttypes.h>
#include <math.h>

static int64_t bound_at(const void *bounds, tilepool_type type, int64_t i) {
    return type == TILEPOOL_I32 ? ((const int32_t *)bounds)[i] : ((const int64_t *)bounds)[i];
}

static tilepool_status check_rising(const char *name, const void *bounds, tilepool_type type,
                                    int64_t count, int64_t length) {
    int64_t before = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t bound = bound_at(bounds, type, i);
        if (bound < 0 || bound > length)
            return tp_fail(TILEPOOL_INVALID,
                           "%s[%" PRId64 "] is %" PRId64 ", but it must be from 0 to %" PRId64
                           ", the length of the axis",
                           name, i, bound, length);
        if (bound < before)
            return tp_fail(TILEPOOL_INVALID,
                           "%s[%" PRId64 "] is %" PRId64 ", after %" PRId64
                           ", but %s must never decrease",
                           name, i, bound, before, name);
        before = bound;
    }
    return TILEPOOL_OK;
}

tilepool_status tp_check_ranges(const void *starts, const void *ends, tilepool_type type,
                                int64_t count, int64_t length) {
    if (!ends)
        return check_rising("offsets", starts, type, count + 1, length);
    TP_TRY(check_rising("starts", starts, type, count, length));
    TP_TRY(check_rising("ends", ends, type, count, length));
    for (int64_t i = 0; i < count; i++)
        if (bound_at(ends, type, i) < bound_at(starts, type, i))
            return tp_fail(TILEPOOL_INVALID,
                           "ends[%" PRId64 "] is %" PRId64 ", before starts[%" PRId64
                           "], which is %" PRId64,
                           i, bound_at(ends, type, i), i, bound_at(starts, type, i));
    return TILEPOOL_OK;
}

static double column_of(const void *boxes, tilepool_type type, int64_t row, int column) {
    const int64_t at = row * TP_BOX_COLUMNS + column;
    return type == TILEPOOL_F32 ? ((const float *)boxes)[at] : ((const double *)boxes)[at];
}

tilepool_status tp_check_boxes(const void *boxes, tilepool_type type, int64_t count, int64_t batch,
                               double spatial_scale) {
    for (int64_t row = 0; row < count; row++) {
        const double sample = column_of(boxes, type, row, TP_BOX_SAMPLE);
        if (!(sample >= 0 && sample < (double)batch && sample == floor(sample)))
            return tp_fail(TILEPOOL_INVALID,
                           "the box in row %" PRId64 " is of image %s, but x has %" PRId64
                           " image%s, numbered from 0",
                           row, tp_real_text(sample).chars, batch, batch == 1 ? "" : "s");
        for (int column = TP_BOX_LEFT; column < TP_BOX_COLUMNS; column++) {
            const double corner = column_of(boxes, type, row, column);
            if (!(fabs(corner * spatial_scale) <= TP_MAX_CORNER))
                return tp_fail(TILEPOOL_INVALID,
                               "the box in row %" PRId64 " has the corner %s, but a corner must be "
                               "finite, and times spatial_scale within 2^24 of 0",
                               row, tp_real_text(corner).chars);
        }
    }
    return TILEPOOL_OK;
}
