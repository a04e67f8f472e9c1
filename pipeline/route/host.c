#include "src/pass/launch.h"
#include "src/pass/packs.h"

enum { MOST_GATHERED_OVERLAP = 6, AHEAD = 64 }; /* both timed */
/* The kernel takes an index apart by float division, which is exact below these. */
enum { COORD_LIMIT = 1 << 20, PLACES_LIMIT = 1 << 30 };

static const char *refusal(const tp_pass *pass) {
    if (!tp_pass_is_routed(pass) || pass->generic || pass->choices.rounding_type != TP_NO_TYPE)
        return "is for the gradient of a selection, in the usual compute type";
    if (pass->choices.adaptive || pass->choices.dilated)
        return "needs an undilated sliding window";
    const bool by_tap = pass->choices.indexing == TP_INDEX_IS_LABEL;
    int64_t places = 1;
    for (int axis = TP_W; axis >= TP_D; axis--) {
        const tp_geometry *g = tp_geometry_on(pass, axis);
        if (g->input + g->before + g->after + g->length + g->stride >= COORD_LIMIT)
            return "needs shorter axes";
        if (!by_tap && g->input > 1 && pass->index_stride[axis] != places)
            return "needs row-major indices";
        places *= by_tap ? g->length : g->input;
    }
    return places < PLACES_LIMIT ? NULL : "needs a smaller plane";
}

static bool is_best(const tp_pass *pass) {
    return tp_overlap(pass) > MOST_GATHERED_OVERLAP;
}

static void settle(const tp_pass *pass, tp_choice *choice) {
    tp_default_cpu_width(pass, choice, tp_floor_pow2(tp_shared_lanes(pass, choice->pipeline)));
    tp_default_knob(choice, TP_KNOB_AHEAD, AHEAD);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    const int sums = tp_is_long_sum(pass, work->chain) ? 2 : 1;
    const int64_t room = TP_MOST_ARRAY_BYTES / (pass->lane_bytes * sums) / width;
    /* In packs. Halving the axis that spans most windows adds the fewest outputs that two boxes
     * read. */
    int64_t box[3], unit[3] = {1, 1, launch->key.lane_axis == TP_W ? width : 1};
    for (int i = 0; i < 3; i++)
        box[i] = work->units[TP_D + i];
    while (box[0] * box[1] * box[2] > room) {
        int halved = 0;
        for (int i = 1; i < 3; i++)
            if (box[i] > 1 &&
                (box[halved] == 1 || box[i] * unit[i] * pass->axis[halved].length >
                                         box[halved] * unit[halved] * pass->axis[i].length))
                halved = i;
        box[halved] = tp_ceil_div(box[halved], 2);
    }
    for (int i = 0; i < 3; i++) {
        tp_join_units(work, TP_D + i, box[i]);
        box[i] *= unit[i];
    }
    tp_define(launch, "BOX_BYTES", TP_MOST_ARRAY_BYTES);
    tp_declare(launch, "tp_i64 box[3]", box, sizeof box);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_route = {
    .name = "route",
    .purpose = "the gradient of large selecting windows, on a CPU",
    .knobs = TP_USUAL_KNOBS,
    .supports = TP_IN_ROW_ORDER,
    .lane_axis = tp_along_memory,
    .refusal = refusal,
    .cpu = {.is_best = is_best, .settle = settle},
    .lay_out = lay_out,
};
