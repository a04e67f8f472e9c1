/* On a CPU, the planes of a group share their horizontal reduction, and where they can, a store. */
#pragma once
#include "tile/group.h"

TP_FN tp_pack tp_every_nth_lane(tp_pack pack, int n) {
    return tp_shuffle(pack, pack, tp_ramp(0, (tp_u64)n) & (tp_int)(TP_WIDTH - 1));
}

TP_FN tp_pack tp_broadcast_lane(tp_pack pack, int lane) {
    return tp_shuffle(pack, pack, tp_splat_int(lane));
}

/* Reduces several planes horizontally at once. If their results are neighbours in memory, and the
 * epilogue is the same for each, they are also finished and stored as one pack. */
TP_FN void tp_store_planes(const tp_args *a, tp_coord output, int planes, tp_state *states) {
    const tp_state reduced = tp_reduce_packs_horizontally(a, states, planes);
    tp_state state;
    if (tp_last_pass(a) && !tp_tracks_argmax(a) && !tp_has(a, TP_NORM) &&
        tp_ending(a) != TP_BLENDS && tp_output_type(a) != TP_NO_TYPE &&
        tp_view_of(a, TP_OUTPUT)->stride[TP_C] == 1) {
        TP_MOVE_STATE(a, state, reduced, tp_every_nth_lane, TP_WIDTH / planes);
        const tp_state results = tp_epilogue(a, output, state);
        output.single = 0;
        output.transposed = 1;
        output.end = planes;
        tp_store_result(a, output, results.value);
        return;
    }
    for (int g = 0; g < planes; g++) {
        TP_MOVE_STATE(a, state, reduced, tp_broadcast_lane, g * (TP_WIDTH / planes));
        tp_store_state(a, tp_moved(output, TP_C, g), state);
    }
}
