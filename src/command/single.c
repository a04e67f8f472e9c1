#include "src/command/single.h"

#include "problems/error.h"

#include <string.h>

typedef struct single_layout {
    const char *name, *whole;
    int spatial_rank;
} single_layout;

static const single_layout LAYOUTS[] = {{"hw", "nchw", 2}, {"chw", "nchw", 2}, {"hwc", "nhwc", 2},
                                        {"w", "ncw", 1},   {"cw", "ncw", 1},   {"wc", "nwc", 1}};

static const single_layout *find_layout(const char *text) {
    for (size_t i = 0; text && i < sizeof LAYOUTS / sizeof *LAYOUTS; i++)
        if (tp_same_word(LAYOUTS[i].name, strlen(LAYOUTS[i].name), text))
            return &LAYOUTS[i];
    return NULL;
}

tilepool_status tp_single_check_rank(const tp_single *single, const char *what, int rank,
                                     const char *shape) {
    if (!single->name || rank == single->rank)
        return TILEPOOL_OK;
    return tp_fail(TILEPOOL_INVALID, "%s has %d ax%cs (%.100s), but --layout %s has %d", what, rank,
                   rank == 1 ? 'i' : 'e', shape, single->name, single->rank);
}

tp_text tp_single_whole_shape(const tp_single *single, const char *shape) {
    tp_text whole = {0};
    for (int i = 0; i < single->left_out; i++)
        tp_append(&whole, "1x");
    tp_append(&whole, "%s", shape);
    return whole;
}

unsigned tp_single_hidden_axes(const tp_single *single, const tp_job *job, bool is_output) {
    const unsigned axes = (1U << single->left_out) - 1;
    return is_output && tp_has_boxes(&job->window) ? axes & ~1U : axes;
}

static tilepool_status translate_shape(tp_flags *flags, tp_flag flag, const tp_single *single,
                                       tp_text *whole) {
    const char *text = flags->value[flag];
    if (!text)
        return TILEPOOL_OK;
    int rank = 1;
    for (const char *letter = text; *letter; letter++)
        rank += strchr("xX,", *letter) != NULL;
    TP_TRY(tp_single_check_rank(single, tp_flag_names[flag].name, rank, text));
    *whole = tp_single_whole_shape(single, text);
    flags->value[flag] = whole->chars;
    return TILEPOOL_OK;
}

tilepool_status tp_single_translate(tp_flags *flags, tp_single *single) {
    const char *in_text = flags->value[TP_FLAG_LAYOUT],
               *out_text = flags->value[TP_FLAG_OUT_LAYOUT];
    const single_layout *in = find_layout(in_text), *out = out_text ? find_layout(out_text) : in;
    if (!in && !out)
        return TILEPOOL_OK;
    if (!in || !out || in->spatial_rank != out->spatial_rank ||
        strlen(in->name) != strlen(out->name))
        return tp_fail(TILEPOOL_INVALID,
                       "--out-layout '%.80s' does not have the axes of --layout '%.80s'", out_text,
                       in_text ? in_text : "nchw");
    for (tp_flag flag = TP_FLAG_X_STRIDES; flag <= TP_FLAG_DX_STRIDES; flag++)
        if (flags->value[flag])
            return tp_fail(TILEPOOL_INVALID, "%s does not go with --layout %s; use %s",
                           tp_flag_names[flag].name, in->name, in->whole);
    single->name = in->name;
    single->rank = (int)strlen(in->name);
    single->left_out = 2 + in->spatial_rank - single->rank;
    flags->value[TP_FLAG_LAYOUT] = in->whole;
    if (out_text)
        flags->value[TP_FLAG_OUT_LAYOUT] = out->whole;
    TP_TRY(translate_shape(flags, TP_FLAG_SHAPE, single, &single->shape));
    return translate_shape(flags, TP_FLAG_MASK_SHAPE, single, &single->mask_shape);
}
