#include "problems/window_flags.h"

#include "problems/error.h"
#include "problems/flag_values.h"

#include <string.h>

const char tp_window_flags_help[] =
    "  --window K|global, or --adaptive O\n"
    "  --stride S                        default K\n"
    "  --dilation D\n"
    "  --pad N|same-upper|same-lower, --pad-before N, --pad-after N\n"
    "  --rounding floor|ceil|ceil-keep\n"
    "  --border reflect|mirror|nearest|wrap|NUMBER   what the padding reads\n"
    "  --ranges N                        up to N windows whose bounds are data\n"
    "  --roi-pool O, or --roi-align O    with --max-boxes K, and perhaps --spatial-scale S,\n"
    "                                    --sampling-ratio R and --aligned\n"
    "  --bounds-type T                   of ranges, i64 or i32; of boxes, f32 or f64\n";

/* The flag that asks for each kind of window. All but --window give the number of outputs. */
static const tp_flag KIND_FLAGS[] = {
    [TILEPOOL_SLIDING] = TP_FLAG_WINDOW,    [TILEPOOL_GLOBAL] = TP_FLAG_WINDOW,
    [TILEPOOL_ADAPTIVE] = TP_FLAG_ADAPTIVE, [TILEPOOL_RANGES] = TP_FLAG_RANGES,
    [TILEPOOL_ROI_POOL] = TP_FLAG_ROI_POOL, [TILEPOOL_ROI_ALIGN] = TP_FLAG_ROI_ALIGN};

/* Reads one value for each spatial axis. `others` names the words that the flag also takes, for the
 * error message. */
static tilepool_status read_per_axis(const tp_flags *flags, tp_flag flag, int rank, int least,
                                     const char *others, int64_t values[3]) {
    const char *name = tp_flag_names[flag].name, *text = flags->value[flag];
    int64_t read[8];
    if (!text)
        return TILEPOOL_OK;
    const int count = tp_read_integers(text, read, 8);
    if (!count)
        return tp_fail(TILEPOOL_INVALID,
                       "%s '%.100s' is not a 64-bit integer or a list such as 3x2%s", name, text,
                       others);
    if (count != 1 && count != rank)
        return tp_fail(TILEPOOL_INVALID, "%s '%.100s' has %d values, but x has %d spatial ax%cs",
                       name, text, count, rank, rank == 1 ? 'i' : 'e');
    for (int a = 0; a < rank; a++) {
        values[a] = read[count == 1 ? 0 : a];
        if (values[a] < least)
            return tp_flag_refuse(flags, flag,
                                  least ? "must be at least 1" : "must not be negative");
    }
    return TILEPOOL_OK;
}

static tilepool_status read_padding(const tp_flags *flags, int rank, tilepool_window *window) {
    const char *pad = flags->value[TP_FLAG_PAD];
    if (pad && tp_word_find(tp_same_paddings, pad))
        TP_TRY(tp_flag_read_word(flags, TP_FLAG_PAD, tp_same_paddings, &window->padding));
    else
        TP_TRY(read_per_axis(flags, TP_FLAG_PAD, rank, 0, ", nor same-upper or same-lower",
                             window->pad_before));
    memcpy(window->pad_after, window->pad_before, sizeof window->pad_after);
    TP_TRY(read_per_axis(flags, TP_FLAG_PAD_BEFORE, rank, 0, "", window->pad_before));
    return read_per_axis(flags, TP_FLAG_PAD_AFTER, rank, 0, "", window->pad_after);
}

static tilepool_status refuse_beside(const tp_flags *flags, tp_flag flag,
                                     tilepool_window_kind kind) {
    tp_text cause = {0};
    tp_append(&cause, "does not go with %s%s", tp_flag_names[KIND_FLAGS[kind]].name,
              kind == TILEPOOL_GLOBAL ? " global" : "");
    return tp_flag_refuse(flags, flag, cause.chars);
}

static tilepool_status read_kind(const tp_flags *flags, tilepool_window *window) {
    const char *length = flags->value[TP_FLAG_WINDOW];
    for (int kind = TILEPOOL_ADAPTIVE; kind <= TILEPOOL_ROI_ALIGN; kind++) {
        if (!flags->value[KIND_FLAGS[kind]])
            continue;
        if (length || window->kind != TILEPOOL_SLIDING)
            return refuse_beside(flags, KIND_FLAGS[window->kind], (tilepool_window_kind)kind);
        window->kind = (tilepool_window_kind)kind;
    }
    if (!length && window->kind == TILEPOOL_SLIDING)
        return tp_fail(TILEPOOL_INVALID,
                       "--window is missing; give --window K, --window global or --adaptive O");
    if (length && tp_same_word("global", strlen("global"), length))
        window->kind = TILEPOOL_GLOBAL;
    return TILEPOOL_OK;
}

static tilepool_status read_border(const tp_flags *flags, tilepool_window *window) {
    const char *text = flags->value[TP_FLAG_BORDER];
    if (!text || tp_word_find(tp_borders, text))
        return tp_flag_read_word(flags, TP_FLAG_BORDER, tp_borders, &window->border);
    window->border = TILEPOOL_BORDER_NUMBER;
    if (!tp_read_real(text, &window->border_number))
        return tp_flag_refuse(flags, TP_FLAG_BORDER,
                              "is not reflect, mirror, nearest, wrap or a number");
    return TILEPOOL_OK;
}

static tilepool_status read_box_options(const tp_flags *flags, tilepool_window *window) {
    int64_t ratio = 0;
    TP_TRY(tp_flag_read_count(flags, TP_FLAG_MAX_BOXES, 1, &window->max_boxes));
    TP_TRY(tp_flag_read_real(flags, TP_FLAG_SPATIAL_SCALE, &window->spatial_scale));
    if (flags->value[TP_FLAG_SPATIAL_SCALE] && window->spatial_scale == 0)
        return tp_flag_refuse(flags, TP_FLAG_SPATIAL_SCALE, "is not above 0");
    TP_TRY(tp_flag_read_count(flags, TP_FLAG_SAMPLING_RATIO, -1, &ratio));
    window->sampling_ratio = ratio > INT32_MAX ? INT32_MAX : (int32_t)ratio;
    return tp_flag_read_word(flags, TP_FLAG_ALIGNED, tp_booleans, &window->aligned);
}

tilepool_status tp_window_read_flags(const tp_flags *flags, int rank, tilepool_window *window) {
    TP_TRY(tp_flag_read_word(flags, TP_FLAG_ROUNDING, tp_roundings, &window->rounding));
    TP_TRY(tp_flag_read_word(flags, TP_FLAG_BOUNDS_TYPE, tp_element_types, &window->bounds_type));
    TP_TRY(read_kind(flags, window));
    TP_TRY(read_border(flags, window));
    TP_TRY(read_box_options(flags, window));
    if (window->kind != TILEPOOL_SLIDING) {
        for (tp_flag flag = TP_FLAG_STRIDE; flag <= TP_FLAG_PAD_AFTER; flag++)
            if (flags->value[flag])
                return refuse_beside(flags, flag, window->kind);
        if (window->kind == TILEPOOL_GLOBAL)
            return TILEPOOL_OK;
        return read_per_axis(flags, KIND_FLAGS[window->kind], rank, 1, "", window->outputs);
    }
    TP_TRY(read_per_axis(flags, TP_FLAG_WINDOW, rank, 1, ", nor global", window->length));
    TP_TRY(read_per_axis(flags, TP_FLAG_STRIDE, rank, 1, "", window->stride));
    TP_TRY(read_per_axis(flags, TP_FLAG_DILATION, rank, 1, "", window->dilation));
    return read_padding(flags, rank, window);
}

static void write_bounds(tp_text *line, const tilepool_window *window) {
    tp_flag_write_word(line, TP_FLAG_BOUNDS_TYPE, tp_element_types, window->bounds_type,
                       tp_usual_bounds_type(window));
    tp_flag_write_count(line, TP_FLAG_MAX_BOXES, window->max_boxes, 0);
    tp_flag_write_real(line, TP_FLAG_SPATIAL_SCALE, window->spatial_scale, tp_has_boxes(window));
    tp_flag_write_count(line, TP_FLAG_SAMPLING_RATIO, window->sampling_ratio, 0);
    if (window->aligned)
        tp_flag_write(line, TP_FLAG_ALIGNED, NULL);
}

void tp_window_write_flags(tp_text *line, const tp_job *job) {
    static const int64_t zeros[3], ones[3] = {1, 1, 1};
    const tilepool_window *window = &job->window;
    const int rank = job->spatial_rank;
    if (window->kind == TILEPOOL_GLOBAL)
        tp_flag_write(line, TP_FLAG_WINDOW, "global");
    tp_flag_write_list(line, KIND_FLAGS[window->kind], window->outputs, rank, zeros);
    write_bounds(line, window);
    if (window->kind != TILEPOOL_SLIDING)
        return;

    int64_t stride[3] = {0}, dilation[3] = {0};
    for (int a = 0; a < rank; a++) {
        stride[a] = job->axis[3 - rank + a].stride;
        dilation[a] = job->axis[3 - rank + a].dilation;
    }
    tp_flag_write_list(line, TP_FLAG_WINDOW, window->length, rank, zeros);
    tp_flag_write_list(line, TP_FLAG_STRIDE, stride, rank, window->length);
    tp_flag_write_list(line, TP_FLAG_DILATION, dilation, rank, ones);
    tp_flag_write_word(line, TP_FLAG_PAD, tp_same_paddings, window->padding, TILEPOOL_PAD_EXPLICIT);
    if (memcmp(window->pad_before, window->pad_after, sizeof window->pad_after) == 0) {
        tp_flag_write_list(line, TP_FLAG_PAD, window->pad_before, rank, zeros);
    } else {
        tp_flag_write_list(line, TP_FLAG_PAD_BEFORE, window->pad_before, rank, zeros);
        tp_flag_write_list(line, TP_FLAG_PAD_AFTER, window->pad_after, rank, zeros);
    }
    tp_flag_write_word(line, TP_FLAG_ROUNDING, tp_roundings, window->rounding, TILEPOOL_FLOOR);
    if (window->border == TILEPOOL_BORDER_NUMBER)
        tp_flag_write(line, TP_FLAG_BORDER, tp_real_text(window->border_number).chars);
    else
        tp_flag_write_word(line, TP_FLAG_BORDER, tp_borders, window->border, TILEPOOL_BORDER_NONE);
}
