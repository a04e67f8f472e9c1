/* The gradient of a global window, with all the planes of a sample as one row of dx. Its packs are
 * then whole and aligned whatever a plane's length, and each lies in one plane or two:
 *
 *     plane    0 0 0 0 0 1 1 1 1 1 2 2 2 2 2 3
 *     packs   [       |       |       |       ]
 *
 * A thread has TP_GROUP packs, which are interleaved with those of its neighbours. It loads the
 * terms for all of them before it stores any, so that it waits for memory only once. */
#pragma once
#include "tile/epilogue.h"

/* The terms of the plane in which a pack begins, and of the next one. */
typedef struct tp_two_planes {
    tp_coord start; /* of the pack, as its plane and its position in that plane */
    tp_state first, second;
} tp_two_planes;

TP_FN tp_two_planes tp_load_planes(const tp_args *a, tp_dim sample, tp_dim in_row) {
    const tp_factor length = tp_pass_window(a, TP_W).x_extent;
    const tp_dim plane = tp_divide(in_row, length);
    const tp_dim next = tp_min_dim(plane + 1, (tp_dim)a->planes - 1);
    const tp_two_planes planes = {tp_coord_at(sample, plane, 0, 0, in_row - plane * length.value),
                                  tp_load_term(a, tp_single(tp_coord_at(sample, plane, 0, 0, 0))),
                                  tp_load_term(a, tp_single(tp_coord_at(sample, next, 0, 0, 0)))};
    return planes;
}

/* The term of a selection is only for the tap that it names, and here a position is its own tap. */
TP_FN tp_pack tp_gradient_in_plane(const tp_args *a, tp_state term, tp_coord start) {
    const tp_ints tap_index = tp_add_wrapping(tp_tap_index(a, TP_W, start.at[TP_W]), tp_ramp(0, 1));
    return tp_apply_tap_index(a, term, tap_index, start, 1).value;
}

/* Works the pack out as if it lay in either plane, and takes each lane from the right one. */
TP_FN tp_state tp_gradient_of_pack(const tp_args *a, tp_two_planes planes) {
    const tp_dim length = tp_output_extent(a, TP_W);
    const tp_coord start_in_second = tp_moved(tp_moved(planes.start, TP_C, 1), TP_W, -length);
    const int lanes_in_first = (int)tp_min_dim(length - planes.start.at[TP_W], TP_WIDTH);
    return tp_state_of(tp_select(tp_lanes_between(0, lanes_in_first),
                                 tp_gradient_in_plane(a, planes.first, planes.start),
                                 tp_gradient_in_plane(a, planes.second, start_in_second)),
                       tp_splat_int(0));
}

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_dim row_length = (tp_dim)a->planes * tp_output_extent(a, TP_W);
    const tp_dim first = item.at[TP_W] * TP_WIDTH;
    const tp_dim step = (tp_dim)a->item_count[TP_W].value * TP_WIDTH;
    tp_two_planes planes[TP_GROUP];
    TP_UNROLL
    for (int g = 0; g < TP_GROUP; g++)
        planes[g] = tp_load_planes(a, item.at[TP_N], tp_min_dim(first + g * step, row_length - 1));
    TP_UNROLL
    for (int g = 0; g < TP_GROUP; g++) {
        const tp_coord output = tp_coord_at(item.at[TP_N], 0, 0, 0, first + g * step);
        const tp_state gradient = tp_gradient_of_pack(a, planes[g]);
        if (output.at[TP_W] + TP_WIDTH <= row_length) {
            tp_store_state(a, output, gradient);
        } else if (TP_TAILS && output.at[TP_W] < row_length) {
            tp_mark("remainder");
            tp_store_state(a, tp_with_tail(output, row_length), gradient);
        }
    }
}
