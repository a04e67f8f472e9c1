/* Terms that come through a border. Forward, a pipeline loads the padding's taps with these
 * functions, where it would otherwise put the identity. Backward, it weighs each window's term. */
#pragma once
#include "tile/prologue.h"

/* Returns the state of a position in a constant border. In a later pass that position stands for
 * all the taps along the axes that are reduced already, which are merged by doubling. */
TP_OUT_OF_LINE_FN tp_state tp_constant_term(const tp_args *a) {
    tp_state copies = tp_lift(a, tp_border_constant(a), tp_splat_int(-1));
    if (tp_first_pass(a))
        return copies;
    tp_state state = tp_init(a);
    for (tp_i64 left = a->border_copies; left; left >>= 1) {
        if (left & 1)
            state = tp_merge(a, state, copies);
        copies = tp_merge(a, copies, copies);
    }
    return state;
}

/* Loads a term that may lie in the border, on any axis but the one that its lanes run along. */
TP_FN tp_state tp_load_term_or_border(const tp_args *a, tp_coord coord) {
    int is_inside = 1;
    TP_UNROLL
    for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++) {
        const tp_window window = tp_pass_window(a, axis);
        if (!tp_reads_border(a) || (axis == TP_LANE_AXIS && TP_WIDTH > 1 && !coord.single))
            continue;
        if (tp_border(a) == TP_BORDER_CONSTANT)
            is_inside &= tp_is_inside(window, coord.at[axis]);
        else
            coord = tp_moved_to(coord, axis, tp_source_of(a, window, axis, coord.at[axis]));
    }
    return TP_RARELY(!is_inside) ? tp_constant_term(a) : tp_load_term(a, coord);
}

/* Of lanes that lie `step` apart along W from `start` on, returns those from `first` up to `end`.
 */
TP_FN tp_ints tp_lanes_at(tp_dim start, int step, tp_dim first, tp_dim end) {
    const tp_factor by = tp_constant(step);
    return tp_lanes_between((int)tp_min_dim(tp_divide_up(first - start, by), TP_WIDTH),
                            (int)tp_min_dim(tp_divide_up(end - start, by), TP_WIDTH));
}

TP_FN tp_ints tp_lanes_in_border(const tp_args *a, tp_dim start, int step) {
    return tp_lanes_at(start, step, tp_first_input(a, TP_W), tp_end_of_inputs(a, TP_W)) &
           ~tp_lanes_at(start, step, 0, tp_input_extent(a, TP_W));
}

/* The lanes of `terms` lie `step` apart along W, from `coord` on. This loads those of them that are
 * `in_border`: one at a time, unless it is a constant. */
TP_FN tp_state tp_with_border_lanes(const tp_args *a, tp_state terms, tp_coord coord, int step,
                                    tp_ints in_border) {
    if (!tp_reads_border(a))
        return terms;
    if (tp_border(a) == TP_BORDER_CONSTANT)
        return tp_select_state(a, in_border, tp_constant_term(a), terms);
    const tp_window window = tp_pass_window(a, TP_W);
    const tp_dim start = coord.at[TP_W], extent = window.x_extent.value;
    if (start >= 0 && start + (TP_WIDTH - 1) * step < extent)
        return terms;
    const tp_factor by = tp_constant(step);
    const tp_dim end = tp_min_dim(tp_divide_up(extent + window.after - start, by), TP_WIDTH);
    TP_ROLLED
    for (tp_dim lane = tp_divide_up(-window.before - start, by); lane < end; lane++) {
        if (tp_is_inside(window, start + lane * step)) {
            lane = tp_divide_up(extent - start, by) - 1;
            continue;
        }
        const tp_state term =
            tp_load_term_or_border(a, tp_single(tp_moved(coord, TP_W, lane * step)));
        terms = tp_select_state(a, tp_lanes_between((int)lane, (int)lane + 1), term, terms);
    }
    return terms;
}

/* ---- Backward ---- */

/* Returns the lanes whose window, at `input`, has selected a tap that reads its element of dx. */
TP_FN tp_ints tp_selects_through_border(const tp_args *a, tp_ints index, tp_coord input,
                                        tp_coord output, int lanes_along_w) {
    if (tp_indexing(a) != TP_INDEX_IS_ARGMAX)
        return index == tp_index_at(a, output.at, 1);
    TP_EACH_LANE(lane) {
        tp_dim source[TP_AXES];
        int is_own = tp_find_source(a, input, index[lane], source);
        TP_UNROLL
        for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_AXES; axis++)
            is_own &= source[axis] == output.at[axis] + (axis == TP_W && lanes_along_w ? lane : 0);
        index[lane] = (tp_int)-is_own;
    }
    return index;
}

/* Returns how often the undilated window of position y reads each lane's element, from `first` on.
 */
TP_FN tp_pack tp_reads_along_w(const tp_args *a, tp_dim y, tp_dim first) {
    const tp_window across = tp_pass_window(a, TP_W);
    const tp_range taps = tp_taps_of(a, across, y);
    const tp_dim end = taps.first + taps.count, extent = across.x_extent.value;
    tp_ints reads = -tp_lanes_between((int)tp_clamp(taps.first - first, 0, TP_WIDTH),
                                      (int)tp_clamp(end - first, 0, TP_WIDTH));
    TP_ROLLED
    for (tp_dim position = taps.first; position < end; position++) {
        if (tp_is_inside(across, position)) {
            position = extent - 1;
            continue;
        }
        const tp_dim lane = tp_source_by_rule(a, extent, position) - first;
        reads -= tp_ramp(0, 1) == (tp_int)tp_clamp(lane, -1, TP_WIDTH);
    }
    return TP_CONVERT(tp_pack, reads);
}

/* Returns what the window at `input` adds to the elements of dx at `output`: its term once for each
 * tap that reads the element, or once in all if it selects. The window may not read them at all.
 * With `lanes_along_w`, all lanes share one window. */
TP_OUT_OF_LINE_FN tp_state tp_weigh_by_reads(const tp_args *a, tp_state term, tp_coord input,
                                             tp_coord output, int lanes_along_w) {
    tp_dim outer = 1;
    TP_UNROLL
    for (int axis = TP_AXES - TP_SPATIAL_AXES; axis < TP_W; axis++)
        outer *= tp_reads_on_axis(a, tp_pass_window(a, axis), input.at[axis], output.at[axis]);
    const tp_window across = tp_pass_window(a, TP_W);
    const tp_dim first = output.at[TP_W];
    tp_pack reads = tp_splat((tp_value)outer);
    if (!lanes_along_w) {
        reads = reads * (tp_value)tp_reads_on_axis(a, across, input.at[TP_W], first);
    } else {
        reads = reads * tp_reads_along_w(a, input.at[TP_W], first);
    }
    tp_ints keeps = reads != (tp_value)0;
    if (tp_scatters(a))
        keeps = keeps & tp_selects_through_border(a, term.argmax, input, output, lanes_along_w);
    const tp_pack value = tp_scatters(a) ? term.value : tp_rounded(a, term.value * reads);
    return tp_mask_lanes(a, tp_state_of(value, tp_splat_int(0)), keeps);
}
