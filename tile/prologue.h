/* The prologue turns inputs into terms, which are states of one tap. Forward, it converts x,
 * applies the mask and calls op_lift. Backward, it scales dy by what its window contributes to the
 * gradient. A later pass of a plan loads the states that the pass before it stored. A pipeline's
 * loops are the same for all three. */
#pragma once
#include "tile/divisor.h"
#include "tile/index.h"

/* Loads a pack of x or dy. Lanes that hold ordered keys take the elements' bits unconverted. */
TP_FN tp_pack tp_load_input(const tp_args *a, tp_coord coord) {
    if (TP_ORDERED_TYPE != TP_NO_TYPE)
        return tp_read_lanes(a, TP_INPUT, coord);
    return tp_load(a, TP_INPUT, coord, tp_input_type(a));
}

/* Loads what backward needs of a window's saved tensor: its norm, or its count of real taps. */
TP_FN tp_pack tp_load_saved(const tp_args *a, tp_coord coord) {
    if (tp_has(a, TP_NORM))
        return tp_read_lanes(a, TP_SAVED, coord);
    if (tp_has(a, TP_DIVIDES) && tp_counts(a))
        return tp_read_lanes(a, TP_SAVED, tp_of_value(coord, TP_COUNT_PLACE));
    return tp_splat(0);
}

/* Takes the gradient from the windows at `coord` that were filled. */
TP_FN tp_state tp_without_filled(const tp_args *a, tp_coord coord, tp_state term) {
    return tp_has_least_count(a) ? tp_mask_lanes(a, term, ~tp_was_filled(a, coord)) : term;
}

/* Makes a term of the inputs at `coord`, which are already loaded. `input` has their values, and
 * backward their indices. Forward reads `real` from the mask, and backward reads `saved`. */
TP_FN tp_state tp_prologue(const tp_args *a, tp_coord coord, tp_state input, tp_ints real,
                           tp_pack saved) {
    if (!TP_BACKWARD)
        return tp_lift(a, input.value, real);
    tp_state term = input;
    if (tp_has(a, TP_NORM))
        term.value = op_window_slope(a, term.value, saved);
    else if (tp_has(a, TP_DIVIDES))
        term.value = TP_CONVERT(
            tp_pack, tp_divide_sum(a, term.value,
                                   tp_counts(a) ? tp_as_divisor(saved) : tp_divisor_at(a, coord)));
    term.value = tp_rounded(a, term.value);
    if (tp_slopes_last(a))
        term.value = term.value + 0; /* A term is never minus zero: see tp_init. */
    return tp_without_filled(a, coord, term);
}

/* Does the same, but loads the mask or the saved tensor itself. */
TP_FN tp_state tp_term_from(const tp_args *a, tp_coord coord, tp_state input) {
    return tp_prologue(a, coord, input,
                       TP_BACKWARD ? tp_splat_int(-1) : tp_load_mask(a, TP_INPUT_MASK, coord),
                       TP_BACKWARD ? tp_load_saved(a, coord) : tp_splat(0));
}

/* Loads the inputs at `coord` with their side operands, and makes a term of them. */
TP_FN tp_state tp_load_term(const tp_args *a, tp_coord coord) {
    if (!tp_first_pass(a))
        return tp_spilled(a, coord);
    tp_state term = tp_state_of(tp_load_input(a, coord), tp_splat_int(0));
    if (tp_scatters(a))
        term.argmax = tp_load_indices(a, coord);
    return tp_term_from(a, coord, term);
}

/* A safe over-read is only ever worked out for the inputs, so an operand that has the shape of the
 * outputs is read without one. */
TP_FN tp_coord tp_without_overread(tp_coord output) {
    output.may_overread = 0;
    return output;
}

/* Multiplies the term of the window at `input` by op_slope, for the elements of dx at `output`.
 * That depends on both the window's saved state and the element's x, so the prologue cannot do it.
 */
TP_FN tp_state tp_apply_slope(const tp_args *a, tp_state term, tp_coord input, tp_coord output) {
#if TP_BACKWARD && (TP_FACTS & TP_SLOPE)
    op_state window;
    TP_UNROLL
    for (int k = 0; k < TP_COUNT_PLACE; k++)
        ((tp_pack *)&window)[k] = tp_read_lanes(a, TP_SAVED, tp_of_value(input, k));
    term.value =
        term.value *
        op_slope(a, window, tp_load(a, TP_X, tp_without_overread(output), tp_output_type(a)));
    term = tp_without_filled(a, input, term); /* Their slope may be NaN. */
#if TP_FACTS & TP_MOMENTS
    term = tp_mask_lanes(a, term, ~op_has_no_gradient(a, window));
#endif
#endif
    return (void)a, (void)input, (void)output, term;
}

/* Tells a term through which tap the outputs at `coord`, which lie `step` apart, read it. Forward,
 * that becomes its argmax. In the gradient of a selection, the term is kept only in the lanes that
 * its window selected. */
TP_FN tp_state tp_apply_tap_index(const tp_args *a, tp_state term, tp_ints tap_index,
                                  tp_coord coord, tp_dim step) {
    if (!tp_scatters(a))
        return tp_offset_argmax(a, term, tap_index);
    const tp_ints selected = term.argmax == tp_own_index(a, coord, step, tap_index);
    return tp_mask_lanes(a, tp_state_of(term.value, tp_splat_int(0)), selected);
}

#ifdef TP_NATIVE_ADD_WHERE_EQUAL
#define TP_ADDS_UNDER_MASK 1
#else
#define TP_ADDS_UNDER_MASK 0
#endif

/* Adds a term of dy to `sum` in the lanes whose `own` index is the one that its window selected. */
TP_FN tp_pack tp_add_if_selected(const tp_args *a, tp_pack sum, tp_state term, tp_ints own) {
#if TP_ADDS_UNDER_MASK
    TP_NATIVE_ADD_WHERE_EQUAL(sum, term.value, term.argmax, own);
    return tp_rounded(a, sum);
#else
    return tp_added(a, sum, tp_select(term.argmax == own, term.value, tp_init(a).value));
#endif
}

/* Backward, adds to `sum` the term of an earlier window, as tp_apply_tap_index gives it. */
TP_FN tp_state tp_add_gradient_term(const tp_args *a, tp_state sum, tp_state term,
                                    tp_ints tap_index, tp_coord coord, tp_dim step) {
    if (TP_ADDS_UNDER_MASK && tp_scatters(a) && !tp_replaces(a)) {
        sum.value = tp_add_if_selected(a, sum.value, term, tp_own_index(a, coord, step, tap_index));
        return sum;
    }
    return tp_merge(a, tp_apply_tap_index(a, term, tap_index, coord, step), sum);
}
