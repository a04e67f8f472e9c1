/* The prologue turns inputs into terms, which are states of one tap. Forward, it converts x,
 * applies the mask and calls op_lift. Backward, it scales dy by what its window contributes to the
 * gradient. A later pass of a plan loads the states that the pass before it stored. A pipeline's
 * loops are the same for all three. */
#pragma once
#include "tile/divisor.h"
#include "tile/index.h"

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
            tp_pack, tp_divided(a, term.value,
                                tp_counts(a) ? tp_as_divisor(saved) : tp_divisor_at(a, coord)));
    term.value = tp_rounded(a, term.value);
    if (tp_slopes_last(a))
        term.value = term.value + 0; /* A term is never minus zero: see tp_init. */
    return term;
}

/* Does the same, but loads the mask or the saved tensor itself. */
TP_FN tp_state tp_term_from(const tp_args *a, tp_coord coord, tp_state input) {
    return tp_prologue(a, coord, input,
                       TP_BACKWARD ? tp_splat_int(-1) : tp_load_mask(a, TP_INPUT_MASK, coord),
                       TP_BACKWARD ? tp_load_saved(a, coord) : tp_splat(0));
}

TP_FN tp_state tp_load_term(const tp_args *a, tp_coord coord) {
    if (!tp_first_pass(a))
        return tp_spilled(a, coord);
    tp_state term = tp_state_of(tp_load_input(a, coord), tp_splat_int(0));
    if (tp_scatters(a))
        term.argmax = tp_load_indices(a, coord);
    return tp_term_from(a, coord, term);
}

/* An operand that lies as the outputs do. Room to read was only ever found for inputs. */
TP_FN tp_coord tp_without_overread(tp_coord output) {
    output.may_overread = 0;
    return output;
}

/* The term of the window at `input` for the elements at `output`, where op_slope needs both. */
TP_FN tp_state tp_sloped(const tp_args *a, tp_state term, tp_coord input, tp_coord output) {
#if TP_BACKWARD && (TP_FACTS & TP_SLOPE)
    op_state window;
    TP_UNROLL
    for (int k = 0; k < TP_COUNT_PLACE; k++)
        ((tp_pack *)&window)[k] = tp_read_lanes(a, TP_SAVED, tp_of_value(input, k));
    term.value =
        term.value *
        op_slope(a, window, tp_load(a, TP_X, tp_without_overread(output), tp_output_type(a)));
#endif
    return (void)a, (void)input, (void)output, term;
}

/* The term as the outputs at `coord`, `step` apart, see it through the tap of this tap index. */
TP_FN tp_state tp_through_tap(const tp_args *a, tp_state term, tp_ints argmax, tp_coord coord,
                              tp_dim step) {
    if (!tp_scatters(a))
        return tp_offset_argmax(a, term, argmax);
    const tp_ints named = term.argmax == tp_own_index(a, coord, step, argmax);
    return tp_mask_lanes(a, tp_state_of(term.value, tp_splat_int(0)), named);
}

#ifdef TP_NATIVE_ADD_WHERE_EQUAL
#define TP_ADDS_UNDER_MASK 1
#else
#define TP_ADDS_UNDER_MASK 0
#endif

/* Adds a scattered term in the lanes where it is addressed to `own`. */
TP_FN tp_pack tp_add_if_named(const tp_args *a, tp_pack sum, tp_state term, tp_ints own) {
#if TP_ADDS_UNDER_MASK
    TP_NATIVE_ADD_WHERE_EQUAL(sum, term.value, term.argmax, own);
    return tp_rounded(a, sum);
#else
    return tp_added(a, sum, tp_select(term.argmax == own, term.value, tp_init(a).value));
#endif
}

/* In backward, a sum with one more term as tp_through_tap gives it, which is an earlier window's.
 */
TP_FN tp_state tp_gather(const tp_args *a, tp_state sum, tp_state term, tp_ints argmax,
                         tp_coord coord, tp_dim step) {
    if (TP_ADDS_UNDER_MASK && tp_scatters(a) && !tp_replaces(a)) {
        sum.value = tp_add_if_named(a, sum.value, term, tp_own_index(a, coord, step, argmax));
        return sum;
    }
    return tp_merge(a, tp_through_tap(a, term, argmax, coord, step), sum);
}
