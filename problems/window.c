#include "problems/window.h"

#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "problems/sized.h"
#include "problems/text.h"
#include "problems/types.h"

#include <inttypes.h>
#include <math.h>

static int64_t ceil_divide(int64_t a, int64_t b) {
    return -tp_floor_divide(-a, b);
}

/* ---- Sliding windows ---- */

static tilepool_status resolve_sliding(const tilepool_window *window, int a, tp_geometry *axis) {
    axis->length = window->length[a];
    axis->stride = window->stride[a] ? window->stride[a] : axis->length;
    axis->dilation = window->dilation[a] && axis->length > 1 ? window->dilation[a] : 1;
    if (tp_saturating_product(axis->dilation, axis->length - 1) >= TP_MAX_ELEMENTS)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "window %" PRId64 " at dilation %" PRId64 " reaches past the limit of 2^48",
                       axis->length, axis->dilation);
    const int64_t reach = axis->dilation * (axis->length - 1) + 1;

    if (window->padding != TILEPOOL_PAD_EXPLICIT) {
        axis->y_extent = ceil_divide(axis->x_extent, axis->stride);
        const int64_t overhang = (axis->y_extent - 1) * axis->stride + reach - axis->x_extent;
        const int64_t total = overhang > 0 ? overhang : 0;
        axis->before = (total + (window->padding == TILEPOOL_PAD_SAME_LOWER)) / 2;
        axis->after = total - axis->before;
        return TILEPOOL_OK;
    }

    axis->before = window->pad_before[a];
    axis->after = window->pad_after[a];
    const int64_t padded = axis->x_extent + axis->before + axis->after;
    axis->y_extent =
        1 + (window->rounding == TILEPOOL_FLOOR ? tp_floor_divide(padded - reach, axis->stride)
                                                : ceil_divide(padded - reach, axis->stride));
    if (window->rounding == TILEPOOL_CEIL &&
        (axis->y_extent - 1) * axis->stride >= axis->x_extent + axis->before)
        axis->y_extent--;
    if (axis->y_extent < 1)
        return tp_fail(TILEPOOL_INVALID,
                       "window %" PRId64 " at dilation %" PRId64 " spans %" PRId64
                       " elements, but spatial axis %d has %" PRId64
                       " with its padding, so the output would be empty",
                       axis->length, axis->dilation, reach, a, padded);
    return TILEPOOL_OK;
}

static tp_window_taps sliding_taps(const tp_geometry *axis, int64_t output) {
    return (tp_window_taps){output * axis->stride - axis->before, axis->length};
}

/* ---- Global windows ---- */

static tilepool_status resolve_global(const tilepool_window *window, int a, tp_geometry *axis) {
    (void)window, (void)a;
    axis->length = axis->stride = axis->x_extent;
    return TILEPOOL_OK;
}

/* ---- Adaptive windows ---- */

static tilepool_status resolve_adaptive(const tilepool_window *window, int a, tp_geometry *axis) {
    const int64_t outputs = window->outputs[a];
    if (tp_saturating_product(axis->x_extent, outputs) > TP_MAX_PRODUCT)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "adaptive outputs %" PRId64 " times the extent %" PRId64
                       " are past the limit of 2^62",
                       outputs, axis->x_extent);
    axis->y_extent = outputs;
    /* Windows start at multiples of gcd / outputs, and the latest start makes the longest. */
    const int64_t latest = outputs - tp_gcd(axis->x_extent, outputs);
    axis->length = ceil_divide(latest + axis->x_extent, outputs);
    return TILEPOOL_OK;
}

static tp_window_taps adaptive_taps(const tp_geometry *axis, int64_t output) {
    const int64_t start = output * axis->x_extent / axis->y_extent;
    return (tp_window_taps){start,
                            ceil_divide((output + 1) * axis->x_extent, axis->y_extent) - start};
}

/* ---- Ranges and boxes ---- */

/* The bounds are not known yet, so any window may be as long as the axis. */
static tilepool_status resolve_by_data(const tilepool_window *window, int a, tp_geometry *axis) {
    axis->y_extent = window->outputs[a];
    axis->length = axis->x_extent;
    return TILEPOOL_OK;
}

static tp_window_taps whole_axis(const tp_geometry *axis, int64_t output) {
    return (void)output, (tp_window_taps){0, axis->x_extent};
}

/* ---- The table of kinds ---- */

static const struct {
    const char *name, *growth_cause, *why_no_rounding;
    bool has_one_shape, has_fixed_length;
    int spatial_rank;              /* if it takes only one */
    tilepool_type bounds_types[2]; /* the default first */
    /* Completes an axis that has its input, from entry `a` of the window's lists. */
    tilepool_status (*resolve)(const tilepool_window *window, int a, tp_geometry *axis);
    tp_window_taps (*taps)(const tp_geometry *axis, int64_t output);
} KINDS[] = {
    [TILEPOOL_SLIDING] = {.name = "a sliding window",
                          .growth_cause = "pad size",
                          .has_one_shape = true,
                          .has_fixed_length = true,
                          .resolve = resolve_sliding,
                          .taps = sliding_taps},
    [TILEPOOL_GLOBAL] = {.name = "a global window",
                         .why_no_rounding = "a global window has one output",
                         .has_one_shape = true,
                         .resolve = resolve_global,
                         .taps = sliding_taps},
    [TILEPOOL_ADAPTIVE] = {.name = "adaptive pooling",
                           .growth_cause = "adaptive size",
                           .why_no_rounding = "adaptive pooling is told its number of outputs",
                           .resolve = resolve_adaptive,
                           .taps = adaptive_taps},
    [TILEPOOL_RANGES] = {.name = "pooling over ranges",
                         .why_no_rounding = "pooling over ranges is told its number of outputs",
                         .spatial_rank = 1,
                         .bounds_types = {TILEPOOL_I64, TILEPOOL_I32},
                         .resolve = resolve_by_data,
                         .taps = whole_axis},
    [TILEPOOL_ROI_POOL] = {.name = "RoI pooling",
                           .why_no_rounding = "RoI pooling is told its number of outputs",
                           .spatial_rank = 2,
                           .bounds_types = {TILEPOOL_F32, TILEPOOL_F64},
                           .resolve = resolve_by_data,
                           .taps = whole_axis},
    [TILEPOOL_ROI_ALIGN] = {.name = "RoI align",
                            .why_no_rounding = "RoI align is told its number of outputs",
                            .spatial_rank = 2,
                            .bounds_types = {TILEPOOL_F32, TILEPOOL_F64},
                            .resolve = resolve_by_data,
                            .taps = whole_axis},
};

tp_window_taps tp_window_taps_of(const tilepool_window *window, const tp_geometry *axis,
                                 int64_t output) {
    return KINDS[window->kind].taps(axis, output);
}

bool tp_windows_have_one_shape(const tilepool_window *window) {
    return KINDS[window->kind].has_one_shape;
}

bool tp_window_length_is_fixed(const tilepool_window *window) {
    return KINDS[window->kind].has_fixed_length;
}

tilepool_type tp_usual_bounds_type(const tilepool_window *window) {
    return KINDS[window->kind].bounds_types[0];
}

const char *tp_window_kind_name(const tilepool_window *window) {
    return KINDS[window->kind].name;
}

const char *tp_window_growth_cause(const tilepool_window *window) {
    return KINDS[window->kind].growth_cause;
}

const char *tp_why_no_rounding(const tilepool_window *window) {
    return window->padding == TILEPOOL_PAD_EXPLICIT ? KINDS[window->kind].why_no_rounding
                                                    : "same padding fixes the number of outputs";
}

/* ---- Checking a window ---- */

static bool any_set(const int64_t values[3], int from) {
    for (int a = from; a < 3; a++)
        if (values[a])
            return true;
    return false;
}

/* `unread_by` names the setting that takes no such list, or is NULL. */
static tilepool_status check_list(const char *name, const int64_t values[3], int rank,
                                  int64_t least, const char *unread_by) {
    if (any_set(values, rank))
        return tp_fail(TILEPOOL_INVALID, "%s is %s, but x has %d spatial axes", name,
                       tp_list_text(values, 3).chars, rank);
    if (unread_by && any_set(values, 0))
        return tp_fail(TILEPOOL_INVALID, "%s is %s, but %s takes none", name,
                       tp_list_text(values, rank).chars, unread_by);
    for (int a = 0; a < rank && !unread_by; a++) {
        if (values[a] < least)
            return tp_fail(TILEPOOL_INVALID, "%s is %s; no entry may be below %" PRId64, name,
                           tp_list_text(values, rank).chars, least);
        if (values[a] > TP_MAX_ELEMENTS)
            return tp_fail(TILEPOOL_UNSUPPORTED, "%s is %s, past the limit of 2^48", name,
                           tp_list_text(values, rank).chars);
    }
    return TILEPOOL_OK;
}

static tilepool_status check_fields(const tilepool_window *window, int rank) {
    if ((unsigned)window->kind >= sizeof KINDS / sizeof *KINDS)
        return tp_fail(TILEPOOL_INVALID, "window kind is %d, which is no tilepool_window_kind",
                       (int)window->kind);
    TP_TRY(tp_word_check("rounding", tp_roundings, (int)window->rounding));

    const char *kind = tp_window_kind_name(window);
    const int only_rank = KINDS[window->kind].spatial_rank;
    if (only_rank && rank != only_rank)
        return tp_fail(TILEPOOL_INVALID, "x has %d spatial ax%cs, but %s takes %d", rank,
                       rank == 1 ? 'i' : 'e', kind, only_rank);
    const char *no_sliding = window->kind == TILEPOOL_SLIDING ? NULL : kind;
    if (window->padding != TILEPOOL_PAD_EXPLICIT) {
        TP_TRY(tp_word_check("padding", tp_same_paddings, (int)window->padding));
        if (no_sliding)
            return tp_fail(TILEPOOL_INVALID, "padding is %s, but %s takes none",
                           tp_word_name(tp_same_paddings, (int)window->padding), kind);
    }
    const char *no_pads = window->padding == TILEPOOL_PAD_EXPLICIT ? no_sliding : "same padding";
    TP_TRY(check_list("window length", window->length, rank, 1, no_sliding));
    TP_TRY(check_list("stride", window->stride, rank, 0, no_sliding));
    TP_TRY(check_list("dilation", window->dilation, rank, 0, no_sliding));
    TP_TRY(check_list("pad_before", window->pad_before, rank, 0, no_pads));
    TP_TRY(check_list("pad_after", window->pad_after, rank, 0, no_pads));
    return check_list(only_rank ? "outputs" : "adaptive outputs", window->outputs, rank, 1,
                      tp_windows_have_one_shape(window) ? kind : NULL);
}

static tilepool_status refuse_unread(const tilepool_window *window, const char *field) {
    return tp_fail(TILEPOOL_INVALID, "%s is set, but %s takes none", field,
                   tp_window_kind_name(window));
}

static tilepool_status check_border(const tilepool_window *window) {
    if (window->border != TILEPOOL_BORDER_NUMBER)
        TP_TRY(tp_word_check("border", tp_borders, (int)window->border));
    if (window->border != TILEPOOL_BORDER_NUMBER && window->border_number != 0)
        return tp_fail(TILEPOOL_INVALID,
                       "border_number is %s, but border is not TILEPOOL_BORDER_NUMBER",
                       tp_real_text(window->border_number).chars);
    return window->border && window->kind != TILEPOOL_SLIDING ? refuse_unread(window, "border")
                                                              : TILEPOOL_OK;
}

static tilepool_status resolve_bounds_type(tilepool_window *window) {
    const tilepool_type *types = KINDS[window->kind].bounds_types;
    if (!window->bounds_type)
        window->bounds_type = types[0];
    if (window->bounds_type == types[0] || window->bounds_type == types[1])
        return TILEPOOL_OK;
    if (!types[0])
        return refuse_unread(window, "bounds_type");
    return tp_fail(TILEPOOL_INVALID, "bounds_type is %s, but %s takes %s or %s",
                   tp_type_name(window->bounds_type), tp_window_kind_name(window),
                   tp_type_name(types[0]), tp_type_name(types[1]));
}

static tilepool_status resolve_box_options(tilepool_window *window) {
    if (window->kind != TILEPOOL_ROI_ALIGN && (window->sampling_ratio || window->aligned))
        return refuse_unread(window, window->aligned ? "aligned" : "sampling_ratio");
    if (!tp_has_boxes(window))
        return window->max_boxes || window->spatial_scale != 0
                   ? refuse_unread(window, window->max_boxes ? "max_boxes" : "spatial_scale")
                   : TILEPOOL_OK;
    if (window->max_boxes < 1)
        return tp_fail(TILEPOOL_INVALID,
                       "max_boxes (--max-boxes) is %" PRId64 "; %s needs at least 1",
                       window->max_boxes, tp_window_kind_name(window));
    if (!(isfinite(window->spatial_scale) && window->spatial_scale >= 0))
        return tp_fail(TILEPOOL_INVALID, "spatial_scale is %s; it must be finite and above 0",
                       tp_real_text(window->spatial_scale).chars);
    if (window->sampling_ratio > TP_MAX_SAMPLING_RATIO)
        return tp_fail(TILEPOOL_UNSUPPORTED, "sampling_ratio is %d, past the limit of %d",
                       window->sampling_ratio, TP_MAX_SAMPLING_RATIO);
    window->spatial_scale = window->spatial_scale == 0 ? 1 : window->spatial_scale;
    window->sampling_ratio = window->sampling_ratio < 0 ? 0 : window->sampling_ratio;
    window->aligned = window->aligned != 0;
    return TILEPOOL_OK;
}

tilepool_status tp_window_resolve(const tilepool_window *given, const tp_tensor *x,
                                  int spatial_rank, tilepool_window *window, tp_geometry axes[3]) {
    TP_TRY(tp_read_sized("window", given, TP_SIZE_THROUGH(tilepool_window, outputs), window,
                         sizeof *window));
    TP_TRY(check_fields(window, spatial_rank));
    TP_TRY(check_border(window));
    TP_TRY(resolve_bounds_type(window));
    TP_TRY(resolve_box_options(window));

    int64_t taps = 1;
    for (int slot = 0; slot < 3; slot++) {
        const int a = slot - (3 - spatial_rank);
        const int64_t input = x->extent[2 + slot];
        tp_geometry *axis = &axes[slot];
        *axis = (tp_geometry){input, .y_extent = 1, .length = 1, .stride = 1, .dilation = 1};
        if (a < 0)
            continue;
        TP_TRY(KINDS[window->kind].resolve(window, a, axis));
        taps = tp_saturating_product(taps, axis->length);
    }
    if (taps > TP_MAX_PRODUCT)
        return tp_fail(TILEPOOL_UNSUPPORTED, "window %s has more taps than the limit of 2^62",
                       tp_list_text(window->length, spatial_rank).chars);
    return TILEPOOL_OK;
}
