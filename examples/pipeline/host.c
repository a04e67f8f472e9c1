/* The host side of `plain`. It has no `is_best`, so it runs only when forced or tuned. */
#include "src/pass/launch.h"

/* The knob `band` is the number of output rows in a work item. */
static void choose(const tp_pass *pass, tp_choice *choice) {
    tp_default_knob(choice, TP_KNOB_BAND, tp_on_cpu(pass) ? 4 : 1);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch) {
    (void)pass;
    tp_join_items(work, TP_H, choice->knob[TP_KNOB_BAND]);
    tp_define(launch, "ROWS", choice->knob[TP_KNOB_BAND]);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_plain = {
    .name = "plain",
    .purpose = "any window, by the plainest loop",
    .knobs = TP_USUAL_KNOBS | TP_HAS(BAND),
    /* The kernel touches states only through the tile layer, goes through a region in row-major
     * order, and loads with tp_load_from_region, which calls op_slope. So it has all three. */
    .supports = TP_MANY_VALUES | TP_IN_ROW_ORDER | TP_WINDOW_SLOPES,
    .cpu = {.choose = choose},
    .gpu = {.choose = choose},
    .lay_out = lay_out,
};
