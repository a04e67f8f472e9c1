/* Taking indices apart on a GPU, one digit in each launch.
 *
 * An index within its plane is a number with one digit for each spatial axis. A digit is a tap's
 * number in the `window` index mode, and otherwise a position in x. Indices come from the caller,
 * so any of them may be invalid. */
#pragma once
#include "tile/gpu/thread_group.h"

/* These stand for the digits of a sum that has no terms, and of one whose terms disagree. */
enum { TP_NO_TERM = -1, TP_MIXED = -2 };

/* An element of dy or a sum of several, with the digits of its index that remain. */
typedef struct tp_term {
    tp_pack value;
    tp_i32 digits;
} tp_term;

/* The first launch reads dy and the indices. A later one reads what the one before it has saved. */
TP_FN tp_term tp_load_window(const tp_args *a, tp_coord window) {
    if (!TP_FIRST_AXIS) {
        const tp_pack digits = tp_read_lanes(a, TP_SAVED, tp_of_value(window, 1));
        const tp_term sum = {tp_read_lanes(a, TP_SAVED, window),
                             (tp_i32)TP_BITS(tp_ints, digits)[0]};
        return sum;
    }
    const tp_state dy = tp_load_term(a, window);
    tp_uint index = (tp_uint)dy.argmax[0];
    if (tp_indexing(a) != TP_INDEX_IS_ARGMAX) {
        /* On an axis that no launch scatters along, the digit must be the window's own coordinate.
         */
        TP_UNROLL
        for (int axis = TP_D; axis < TP_AXES; axis++)
            window.at[axis] = TP_SCATTERED_AXES >> axis & 1 ? 0 : window.at[axis];
        index -= (tp_uint)tp_index_at(a, window.at, 0)[0];
    }
    const tp_term term = {dy.value, index < (tp_uint)a->index_end ? (tp_i32)index : TP_NO_TERM};
    return term;
}

/* Returns the offset from the thread's `first` output of the element that a digit names, or a
 * negative number if the window lacks it. That output is the window's tap `first_tap`. */
TP_FN tp_dim tp_offset_named(const tp_args *a, tp_dim digit, tp_dim first, tp_dim first_tap) {
    const tp_window window = tp_pass_window(a, TP_AXIS);
    if (tp_indexing(a) == TP_INDEX_IS_ARGMAX)
        return digit < window.length ? digit - first_tap : -1;
    const tp_dim distance = digit - first;
    const tp_dim offset =
        tp_dilated(a) ? tp_divide(tp_max_dim(distance, 0), window.dilation) : distance;
    const int is_tap = offset * window.dilation.value == distance &&
                       tp_is_within(first_tap + offset, window.length);
    return is_tap ? offset : -1;
}

/* Where a term goes among a thread's outputs, and the digits that it then has left. */
typedef struct tp_target {
    int exists;
    tp_dim offset;
    tp_i32 digits;
} tp_target;

TP_FN tp_target tp_take_digit(const tp_args *a, tp_term term, tp_dim first, tp_dim first_tap) {
    const tp_factor weight = TP_UNIT_WEIGHT ? tp_constant(1) : tp_given(&a->digit_weight);
    /* Real digits have 30 bits. A marker is cut to those too, so that adding a tap cannot overflow.
     */
    const tp_dim digits = term.digits & 0x3fffffff;
    const tp_dim offset = tp_offset_named(a, tp_divide(digits, weight), first, first_tap);
    const tp_i32 rest = (tp_i32)tp_remainder(digits, weight);
    const tp_target target = {term.digits >= 0 && tp_is_within(offset, TP_THREAD_TILE) &&
                                  (!TP_LAST_AXIS || rest == 0),
                              offset, rest};
    return target;
}
