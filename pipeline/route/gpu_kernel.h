/* route on a GPU: the gradient of a selection with many overlapping windows, one axis at a time.
 *
 * Asking every window over an element whether it chose that element costs as much as the window's
 * area. But take the windows in one column of dy. All that selected a row selected the same element
 * of it, so their dy can be added before W is looked at. An index is a number with a digit for each
 * axis, and each launch takes off the leading one:
 *
 *     dy, (row, column)   --down H-->   sums, (column)   --along W-->   dx
 *
 * A thread owns a run of places along the axis, with a slot for each in shared memory. It reads
 * each window that touches the run once, and adds its term to the slot that the digit names.
 *
 * Indices that no pooling made may name different columns for one slot. That slot is marked as
 * mixed, and the last launch gathers the elements near it from dy and the indices, by a plain loop.
 */
#pragma once
#include "tile/gpu/team.h"
#include "tile/region.h"

/* What stands in place of the remaining digits, where a slot has no term or they disagree. */
enum { TP_NO_TERM = -1, TP_MIXED = -2 };

/* Each thread keeps to its own bank, whichever slot it needs. */
typedef struct tp_slots {
    tp_pack sum[TP_RUN][TP_THREADS];
#if !TP_LAST_AXIS
    tp_i32 digits[TP_RUN][TP_THREADS];
#endif
} tp_slots;

/* An element of dy or a sum of several, and the digits of its index that remain. */
typedef struct tp_term {
    tp_pack value;
    tp_i32 digits;
} tp_term;

TP_FN tp_term tp_term_at(const tp_args *a, tp_coord window) {
    if (!TP_FIRST_AXIS) {
        const tp_pack digits = tp_read_lanes(a, TP_SAVED, tp_of_value(window, 1));
        const tp_term sum = {tp_read_lanes(a, TP_SAVED, window),
                             (tp_i32)TP_BITS(tp_ints, digits)[0]};
        return sum;
    }
    const tp_state dy = tp_load_term(a, window);
    tp_uint index = (tp_uint)dy.argmax[0];
    if (tp_indexing(a) != TP_INDEX_IS_ARGMAX) {
        /* The window's own coordinates are the digits of the axes that no launch takes. */
        TP_UNROLL
        for (int axis = TP_D; axis < TP_AXES; axis++)
            window.at[axis] = TP_SCATTERED_AXES >> axis & 1 ? 0 : window.at[axis];
        index -= (tp_uint)tp_index_at(a, window.at, 0)[0];
    }
    const tp_term term = {dy.value, index < (tp_uint)a->places ? (tp_i32)index : TP_NO_TERM};
    return term;
}

/* The windows that touch a run, which are those over its last place if they were longer by the
 * run. The span's taps are of that last place. */
TP_FN tp_range tp_windows_over_run(const tp_args *a, tp_dim first) {
    tp_window longer = tp_pass_window(a, TP_TEAM_AXIS);
    longer.length += TP_RUN - 1;
    return tp_windows_over(a, longer, first + (TP_RUN - 1) * longer.dilation.value);
}

/* The slot that a digit names, in a window whose tap `first_tap` is the run's `first` place. The
 * result is no slot if that place lies outside the run or the window. */
TP_FN tp_dim tp_slot_named(const tp_args *a, tp_dim digit, tp_dim first, tp_dim first_tap) {
    const tp_window window = tp_pass_window(a, TP_TEAM_AXIS);
    if (tp_indexing(a) == TP_INDEX_IS_ARGMAX)
        return digit < window.length ? digit - first_tap : -1;
    const tp_dim distance = digit - first;
    const tp_dim slot = tp_dilated(a) ? tp_divide(tp_most(distance, 0), window.dilation) : distance;
    return slot * window.dilation.value == distance && tp_is_within(first_tap + slot, window.length)
               ? slot
               : -1;
}

TP_FN void tp_scatter(const tp_args *a, tp_slots *slots, tp_term term, tp_dim first,
                      tp_dim first_tap) {
    const tp_factor weight = TP_UNIT_WEIGHT ? tp_constant(1) : tp_given(&a->weight);
    /* Real digits have 30 bits. Cut to those, a marker leaves room to add a tap. */
    const tp_dim digits = term.digits & 0x3fffffff;
    const tp_dim slot = tp_slot_named(a, tp_divide(digits, weight), first, first_tap);
    const tp_i32 rest = (tp_i32)tp_remainder(digits, weight);
    if (term.digits < 0 || !tp_is_within(slot, TP_RUN) || (TP_LAST_AXIS && rest != 0))
        return;
    tp_pack *sum = &slots->sum[slot][tp_thread()];
    *sum = *sum + term.value;
#if !TP_LAST_AXIS
    tp_i32 *noted = &slots->digits[slot][tp_thread()];
    *noted = *noted == TP_NO_TERM || *noted == rest ? rest : TP_MIXED;
#endif
}

TP_FN void tp_clear_sums(const tp_args *a, tp_slots *slots) {
    TP_EACH_IN_RUN(slot) slots->sum[slot][tp_thread()] = tp_init(a).value;
}

TP_FN tp_state tp_sum_in_slot(const tp_slots *slots, int slot, int thread) {
    return tp_state_of(slots->sum[slot][thread], tp_splat_int(0));
}

/* Sums the run that begins at `first` in its slots. Returns whether one of its terms was mixed. */
TP_FN int tp_scatter_windows(const tp_args *a, tp_slots *slots, tp_coord first) {
    const tp_dim place = first.at[TP_TEAM_AXIS];
    const tp_range windows = tp_windows_over_run(a, place);
    const tp_factor rounds = tp_given(&a->rounds);
    const tp_dim last_window = tp_input_extent(a, TP_TEAM_AXIS) - 1;
    /* Along memory, the threads that read a window do so in the same round: each begins in the
     * midst of its windows, and wraps round. */
    tp_dim round = 0;
    if (TP_TRANSPOSES)
        round = rounds.value - 1 - tp_remainder(windows.first / TP_IN_FLIGHT, rounds);

    tp_total totals[TP_RUN];
    TP_EACH_IN_RUN(slot) totals[slot] = tp_init_total(a);
    tp_clear_sums(a, slots);
    int is_mixed = 0;
    TP_ROLLED
    for (tp_dim done = 1; done <= rounds.value; done++) {
        tp_mark("round");
        tp_term terms[TP_IN_FLIGHT];
        TP_UNROLL
        for (int i = 0; i < TP_IN_FLIGHT; i++) {
            const tp_dim number = round * TP_IN_FLIGHT + i;
            const tp_dim window = tp_least(windows.first + number * windows.step, last_window);
            terms[i] = tp_term_at(a, tp_placed(first, window));
        }
        tp_keep_order();
        TP_UNROLL
        for (int i = 0; i < TP_IN_FLIGHT; i++) {
            const tp_dim number = round * TP_IN_FLIGHT + i;
            is_mixed |= !TP_FIRST_AXIS && terms[i].digits == TP_MIXED;
            terms[i].digits = number < windows.count ? terms[i].digits : TP_NO_TERM;
            tp_scatter(a, slots, terms[i], place,
                       windows.tap + number * windows.tap_step - (TP_RUN - 1));
        }
        round = TP_TRANSPOSES && round + 1 == rounds.value ? 0 : round + 1;
        /* Slots add plainly, so a long sum leaves them now and then for a compensated one. */
        if (tp_long_sum(a) && done % (TP_CHUNK / TP_IN_FLIGHT) == 0) {
            tp_mark("chunk");
            TP_EACH_IN_RUN(slot) {
                totals[slot] =
                    tp_accumulate(a, totals[slot], tp_sum_in_slot(slots, slot, tp_thread()));
            }
            tp_clear_sums(a, slots);
        }
    }
    if (tp_long_sum(a))
        TP_EACH_IN_RUN(slot) {
            const tp_state rest = tp_sum_in_slot(slots, slot, tp_thread());
            slots->sum[slot][tp_thread()] = tp_accumulate(a, totals[slot], rest).state.value;
        }
    return is_mixed;
}

/* Every slot of the run becomes mixed, or in the last launch gets its sum the slow way. */
TP_FN void tp_give_up(const tp_args *a, tp_slots *slots, tp_coord first) {
    TP_ROLLED
    for (int slot = 0; slot < TP_RUN; slot++) {
        tp_mark("mixed");
#if TP_LAST_AXIS
        const tp_coord element = tp_moved_by_taps(a, first, TP_TEAM_AXIS, slot);
        if (element.at[TP_TEAM_AXIS] < tp_output_extent(a, TP_TEAM_AXIS))
            slots->sum[slot][tp_thread()] = tp_reduce_region(a, element).value;
#else
        slots->digits[slot][tp_thread()] = TP_MIXED;
        (void)a, (void)first;
#endif
    }
}

TP_FN void tp_store_slots(const tp_args *a, const tp_slots *slots, tp_team team) {
    const tp_dim extent = team.stores ? tp_output_extent(a, TP_TEAM_AXIS) : 0;
    TP_EACH_IN_RUN(i) {
        const tp_u32 place = (tp_u32)tp_moved_place(i);
        const int slot = (int)(place % TP_RUN), owner = tp_teammate((int)(place / TP_RUN));
        const tp_coord output = tp_moved_coord(a, team.first, i);
        if (output.at[TP_TEAM_AXIS] >= extent)
            return;
#if TP_LAST_AXIS
        tp_store_state(a, output, tp_sum_in_slot(slots, slot, owner));
#else
        tp_write_lanes(a, TP_OUTPUT, output, slots->sum[slot][owner]);
        tp_write_lanes(a, TP_OUTPUT, tp_of_value(output, 1),
                       TP_BITS(tp_pack, tp_splat_int(slots->digits[slot][owner])));
#endif
    }
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_slots, slots);
    const tp_args *a = &args;
    const tp_team team = tp_team_of(a, TP_TEAM * TP_RUN);
    const tp_coord first = tp_moved_by_taps(a, team.first, TP_TEAM_AXIS, tp_worked_place(0));
#if !TP_LAST_AXIS
    TP_EACH_IN_RUN(slot) slots->digits[slot][tp_thread()] = TP_NO_TERM;
#endif
    if (TP_RARELY(tp_scatter_windows(a, slots, first)))
        tp_give_up(a, slots, first);
    if (TP_TRANSPOSES)
        tp_barrier();
    tp_store_slots(a, slots, team);
}
