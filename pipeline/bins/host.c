#include "problems/error.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"

/* All timed. */
enum {
    LEAST_OUTPUTS = 3, /* in a row; fewer windows, or longer ones, fill enough of a pack each */
    LEAST_BINS_IN_PACK = 6,
    ITEM_ELEMENTS = 8192, /* enough inputs to pay for working out the windows */
    AHEAD = 16384
};

static const char *refusal(const tp_pass *pass) {
    if (pass->backward || pass->generic || pass->choices.indexing)
        return "is for forward pooling without indices";
    if (tp_geometry_on(pass, TP_W)->dilation > 1)
        return "needs a window that is undilated along W";
    if (tp_most_inputs_on(pass, TP_D) * tp_most_inputs_on(pass, TP_H) > TP_MOST_PLAIN_TERMS)
        return "needs a window of fewer rows";
    return NULL;
}

/* The outputs along W whose windows lie within two packs of this width. */
static int64_t bins_in_pack(const tp_pass *pass, int64_t width) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    if (g->length >= 2 * width)
        return 0;
    if (g->x_extent <= 2 * width)
        return width;
    const int64_t step = !tp_is_regular(pass) ? tp_ceil_div(g->x_extent, g->y_extent) : g->stride;
    return tp_min((2 * width - g->length) / step + 1, width);
}

static bool is_best(const tp_pass *pass) {
    return pass->contiguous_axis == TP_W && tp_output_extent(pass, TP_W) >= LEAST_OUTPUTS &&
           bins_in_pack(pass, pass->chip->vector_bytes / pass->lane_bytes) >= LEAST_BINS_IN_PACK;
}

static void choose(const tp_pass *pass, tp_choice *choice) {
    (void)pass;
    tp_default_knob(choice, TP_KNOB_AHEAD, AHEAD);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const int64_t outputs = bins_in_pack(pass, choice->knob[TP_KNOB_WIDTH]);
    if (outputs == 0)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline bins needs a window within two packs");
    const tp_geometry *down = tp_geometry_on(pass, TP_H);
    const int64_t row = tp_input_extent(pass, TP_W) * tp_ceil_div(down->x_extent, down->y_extent);
    const int64_t rows = tp_max(ITEM_ELEMENTS / row, 1);
    const int64_t box[3] = {tp_max(rows / down->y_extent, 1), rows, outputs};
    tp_declare(launch, "tp_i64 box[3]", box, sizeof box);
    tp_join_items(work, TP_C, box[0]);
    tp_join_items(work, TP_H, rows);
    work->items[TP_W] = tp_ceil_div(tp_output_extent(pass, TP_W), outputs);
    work->chain = 0; /* it refuses what would be long */
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_bins = {
    .name = "bins",
    .purpose = "adaptive windows and long strides, channels first, on a CPU",
    .knobs = TP_USUAL_KNOBS,
    .supports = TP_MANY_VALUES,
    .lane_axis = tp_along_rows,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .choose = choose},
    .lay_out = lay_out,
};
