#include "src/policy/scan.h"

enum { MOST_GPU_RUN = 32 };    /* it is unrolled, and stays in registers */
enum { MOST_SUMMED_RUN = 32 }; /* its suffixes and prefixes are plain chains */

static bool slides_by_one(const tp_geometry *g) {
    return g->stride == 1 && g->length > 1;
}

bool tp_scans_along_rows(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    return pass->chip->vendor == TP_VENDOR_CPU && pass->contiguous_axis == TP_W &&
           !pass->choices.adaptive && slides_by_one(g) && tp_reach(g) <= TP_MOST_ROW_REACH;
}

int tp_scan_axis(const tp_pass *pass) {
    int found = -1;
    for (int axis = TP_D; axis <= TP_W; axis++) {
        const tp_geometry *g = tp_geometry_on(pass, axis);
        if (!tp_axis_is_reduced(pass, axis))
            continue;
        const bool may_dilate = axis == TP_W && tp_scans_along_rows(pass);
        if (found >= 0 || !slides_by_one(g) || (g->dilation != 1 && !may_dilate))
            return -1;
        found = axis;
    }
    return pass->choices.adaptive || pass->generic || tp_pass_is_routed(pass) ? -1 : found;
}

int64_t tp_scan_run(const tp_pass *pass, const tp_choice *choice) {
    const int64_t length = tp_geometry_on(pass, tp_scan_axis(pass))->length;
    int64_t run = choice->knob[TP_KNOB_RUN];
    if (tp_scans_along_rows(pass))
        return run;
    if (pass->chip->vendor != TP_VENDOR_CPU)
        run = tp_min(run, MOST_GPU_RUN);
    if (tp_sums_may_round(pass))
        run = tp_min(run, MOST_SUMMED_RUN);
    return run <= length ? run : tp_floor_pow2(length);
}
