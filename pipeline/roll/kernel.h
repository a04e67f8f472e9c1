/* What `strip` and `rows` share: a thread rolls down a band, and loads each input row once. */
#pragma once
#include "pipeline/roll/pending.h"

#if TP_BACKWARD
#include "pipeline/roll/backward.h"
#else
#include "pipeline/roll/forward.h"
#endif

/* Where lanes are channels, a work item rolls TP_GROUP packs of them in turn. */
TP_FN void tp_roll_group(const tp_args *a, tp_band *band, int edge) {
    const tp_columns columns = tp_columns_of(a, band, edge);
    tp_dim channel = band->output.at[TP_C];
    int rolled = 0;
    do {
        if (TP_LANE_AXIS == TP_C)
            tp_move_band_to_channel(a, band, channel);
        tp_roll(a, band, &columns);
        channel += TP_WIDTH;
    } while (++rolled < TP_GROUP && channel < tp_output_extent(a, TP_C));
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    tp_band band;
    tp_place_band(a, item, &band);
    const int edge = tp_edge_of(a, band.input, band.output);
    if (edge == TP_INTERIOR) {
        tp_roll_group(a, &band, TP_INTERIOR);
        return;
    }
    band.input.may_overread = tp_band_may_overread(a, &band);
    if (!TP_TAILS || (edge != TP_PARTIAL && (TP_LANE_AXIS == TP_C || band.input.may_overread)))
        tp_roll_group(a, &band, TP_EDGE);
    else
        tp_roll_group(a, &band, TP_PARTIAL);
}
