/* A thread's view along one axis of a window of any length. */
#pragma once
#include "tile/ends.h"

/* The term `tap` places after `start`, which the caller knows to be real. */
TP_FN tp_state tp_real_term(const tp_args *a, int axis, tp_spot start, tp_coord tap) {
    const tp_spot source = tp_moved(start, axis, tap);
    tp_prefetch_sources(a, source, a->lookahead, 1);
    return tp_relabel(a, tp_load_term(a, source), tp_tap_label(a, axis, tap));
}

/* The same, or padding. The lanes run along another axis. */
TP_FN tp_state tp_term_along(const tp_args *a, int axis, tp_spot start, tp_coord tap) {
    const tp_coord wanted = start.at[axis] + tap, extent = tp_source_extent(a, axis);
    const int real = wanted >= 0 && wanted < extent;
    if (TP_ON_CPU)
        return real ? tp_real_term(a, axis, start, tap) : tp_init(a);
    /* Padding reads the nearest source, since loads under branches would wait for each other. */
    const tp_coord nearest = tp_clamp(wanted, 0, extent - 1) - start.at[axis];
    return tp_keep(a, tp_real_term(a, axis, start, nearest), tp_splat_int(-real));
}

/* The terms at `source`, where any lane may be padding. */
TP_FN tp_state tp_terms_by_lane(const tp_args *a, tp_spot source) {
    const tp_coord place = source.at[TP_LANE_AXIS], extent = tp_source_extent(a, TP_LANE_AXIS);
    if (place >= 0 && place + TP_WIDTH <= extent)
        return tp_real_term(a, TP_LANE_AXIS, source, 0);
    source = tp_clipped(source, extent);
    if (source.first >= source.end)
        return tp_init(a);
    return tp_keep(a, tp_load_term(a, tp_with_room(a, source)),
                   tp_lanes_between(source.first, source.end));
}

/* A pack with its tail, and with room if that holds all along the axis. */
TP_FN tp_spot tp_with_tail_along(const tp_args *a, int axis, tp_spot dest) {
    tp_spot low = dest, high = dest;
    low.at[axis] = 0;
    high.at[axis] = tp_source_extent(a, axis) - 1;
    dest.roomy = tp_sources_have_room(a, low, high);
    return tp_with_tail(dest, tp_dest_extent(a, TP_LANE_AXIS));
}
