#include "src/policy/bins.h"

#include "problems/error.h"

enum { UNIT_ELEMENTS = 8192 }; /* enough sources to pay for working out the windows */

int64_t tp_bins_in_pack(const tp_pass *pass, int64_t width) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    if (pass->chip->vendor != TP_VENDOR_CPU || pass->backward || pass->generic ||
        pass->choices.indexing || g->dilation > 1 || g->length >= 2 * width ||
        tp_most_sources_on(pass, TP_D) * tp_most_sources_on(pass, TP_H) > TP_MOST_PLAIN_TERMS)
        return 0;
    if (g->input <= 2 * width)
        return width;
    const int64_t step = pass->choices.adaptive ? tp_ceil_div(g->input, g->output) : g->stride;
    return tp_min((2 * width - g->length) / step + 1, width);
}

tilepool_status tp_lay_out_bins(const tp_pass *pass, tp_launch *launch, int64_t per_unit[TP_AXES]) {
    const int64_t outputs = tp_bins_in_pack(pass, launch->key.width);
    if (outputs == 0)
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline bins is for forward pooling without indices on cpu, with a window "
                       "of up to %d rows that is undilated along W and lies within two packs",
                       TP_MOST_PLAIN_TERMS);
    const tp_geometry *down = tp_geometry_on(pass, TP_H);
    const int64_t row = tp_source_extent(pass, TP_W) * tp_ceil_div(down->input, down->output);
    const int64_t rows = tp_max(UNIT_ELEMENTS / row, 1);
    launch->args.box[0] = per_unit[TP_C] = tp_max(rows / down->output, 1);
    launch->args.box[1] = per_unit[TP_H] = rows;
    launch->args.box[2] = per_unit[TP_W] = outputs;
    return TILEPOOL_OK;
}
