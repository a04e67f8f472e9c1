/* A round is up to TP_ROUND loads along one axis, which a thread issues before it waits for any. */
#pragma once
#include "pipeline/tile/fetch.h"
#include "tile/reduce.h"

enum { TP_TAPS_A_LOAD = TP_HORIZONTAL ? TP_WIDTH : 1 };

/* A thread's loads are `apart` taps from each other, and stop short of the end of `taps`. */
typedef struct tp_round {
    int axis;
    tp_range taps;
    tp_dim first, apart;
} tp_round;

/* Where the inputs of `output` lie, but for their place in its window. */
TP_FN tp_coord tp_input_of(tp_coord output) {
    output.at[TP_D] = output.at[TP_H] = output.at[TP_W] = 0;
    output.single = 0;
    output.end = TP_HORIZONTAL ? TP_WIDTH : output.end;
    return output;
}

TP_FN tp_dim tp_tap_in_round(tp_round round, int load) {
    return round.first + load * round.apart;
}

TP_FN int tp_round_has(tp_round round, int load) {
    return tp_tap_in_round(round, load) < round.taps.count;
}

/* The loads from `from` on; load 0 must exist. One past the end is skipped, since even a repeated
 * load would ask for its cache lines again. */
TP_FN void tp_fetch_round(const tp_args *a, tp_coord input, tp_round round, int from,
                          tp_fetched *fetched) {
    input.at[round.axis] = round.taps.first + round.first * round.taps.step;
    TP_UNROLL
    for (int load = from; load < TP_ROUND; load++)
        if (load == 0 || tp_round_has(round, load))
            fetched[load] =
                tp_fetch(a, tp_moved(input, round.axis, load * round.apart * round.taps.step));
    tp_keep_order();
}
