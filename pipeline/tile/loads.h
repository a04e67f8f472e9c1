/* The loads of one iteration of a main loop. A thread issues up to TP_LOADS_IN_FLIGHT of them along
 * one axis before it waits for any, which hides the latency of memory. */
#pragma once
#include "tile/gpu/block_reduce.h"
#include "tile/gpu/raw_pack.h"

/* A pack holds neighbouring taps of one window, or else one tap of neighbouring windows. */
enum { TP_TAPS_PER_LOAD = TP_HORIZONTAL ? TP_WIDTH : 1 };

typedef struct tp_loads {
    int axis;
    tp_range taps; /* the window's real taps on that axis */
    tp_dim first;  /* which of those the first load begins with */
    tp_dim stride; /* the taps from one of this thread's loads to the next */
} tp_loads;

/* Returns the coordinate of the sample and the channels that `output` reads. */
TP_FN tp_coord tp_input_origin(tp_coord output) {
    output.at[TP_D] = output.at[TP_H] = output.at[TP_W] = 0;
    output.single = 0;
    output.end = TP_HORIZONTAL ? TP_WIDTH : output.end;
    return output;
}

TP_FN tp_dim tp_tap_of_load(tp_loads loads, int load) {
    return loads.first + load * loads.stride;
}

TP_FN int tp_has_load(tp_loads loads, int load) {
    return tp_tap_of_load(loads, load) < loads.taps.count;
}

TP_FN tp_loads tp_next_loads(tp_loads loads) {
    loads.first = tp_tap_of_load(loads, TP_LOADS_IN_FLIGHT);
    return loads;
}

/* Issues the loads from number `from` on. Load 0 must exist. One past the window's end is skipped
 * and not clamped, since a repeated load would request its cache lines again. */
TP_FN void tp_issue_loads(const tp_args *a, tp_coord input, tp_loads loads, int from,
                          tp_raw_pack *raw) {
    input.at[loads.axis] = loads.taps.first + loads.first * loads.taps.step;
    TP_UNROLL
    for (int load = from; load < TP_LOADS_IN_FLIGHT; load++)
        if (load == 0 || tp_has_load(loads, load))
            raw[load] =
                tp_load_raw(a, tp_moved(input, loads.axis, load * loads.stride * loads.taps.step));
    tp_keep_order();
}
