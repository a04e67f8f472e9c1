/* The sums of route's outputs on a GPU. An index picks which one a term is added to, and registers
 * cannot be indexed, so they lie in shared memory. */
#pragma once
#include "pipeline/route/gpu_digits.h"
#include "tile/region.h"

/* The thread is the inner axis, so each keeps to its own bank whichever sum it needs. */
typedef struct tp_sums {
    tp_pack value[TP_THREAD_TILE][TP_THREADS];
#if !TP_LAST_AXIS
    tp_i32 digits[TP_THREAD_TILE][TP_THREADS];
#endif
} tp_sums;

TP_FN void tp_clear_values(const tp_args *a, tp_sums *sums) {
    TP_EACH_IN_THREAD(i) sums->value[i][tp_thread()] = tp_init(a).value;
}

TP_FN void tp_clear_sums(const tp_args *a, tp_sums *sums) {
#if !TP_LAST_AXIS
    TP_EACH_IN_THREAD(i) sums->digits[i][tp_thread()] = TP_NO_TERM;
#endif
    tp_clear_values(a, sums);
}

TP_FN void tp_add_term(tp_sums *sums, tp_target target, tp_pack value) {
    if (!target.exists)
        return;
    tp_pack *sum = &sums->value[target.offset][tp_thread()];
    *sum = *sum + value;
#if !TP_LAST_AXIS
    tp_i32 *digits = &sums->digits[target.offset][tp_thread()];
    *digits = *digits == TP_NO_TERM || *digits == target.digits ? target.digits : TP_MIXED;
#endif
}

TP_FN tp_state tp_sum_of(const tp_sums *sums, int i, int thread) {
    return tp_state_of(sums->value[i][thread], tp_splat_int(0));
}

/* Shared memory adds plainly, so a long sum moves each chunk of its terms to a compensated total in
 * registers. The second function puts the totals back in the end. */
TP_FN void tp_move_to_totals(const tp_args *a, tp_sums *sums, tp_accumulator *totals) {
    TP_EACH_IN_THREAD(i) totals[i] = tp_accumulate(a, totals[i], tp_sum_of(sums, i, tp_thread()));
    tp_clear_values(a, sums);
}

TP_FN void tp_add_totals(const tp_args *a, tp_sums *sums, const tp_accumulator *totals) {
    TP_EACH_IN_THREAD(i) {
        const tp_accumulator total = tp_accumulate(a, totals[i], tp_sum_of(sums, i, tp_thread()));
        sums->value[i][tp_thread()] = total.state.value;
    }
}

/* A mixed term could be for any of the thread's outputs, so all of them become mixed. The last
 * launch instead gathers each from dy and the indices, by a plain loop over its windows. */
TP_FN void tp_handle_mixed_term(const tp_args *a, tp_sums *sums, tp_coord first) {
    TP_ROLLED
    for (int i = 0; i < TP_THREAD_TILE; i++) {
        tp_mark("mixed");
#if TP_LAST_AXIS
        const tp_coord output = tp_moved_by_taps(a, first, TP_AXIS, i);
        if (output.at[TP_AXIS] < tp_output_extent(a, TP_AXIS))
            sums->value[i][tp_thread()] = tp_reduce_region(a, output).value;
#else
        sums->digits[i][tp_thread()] = TP_MIXED;
        (void)a, (void)first;
#endif
    }
}

/* In the striped arrangement, a thread stores sums that others of its group have made. */
TP_FN void tp_store_sums(const tp_args *a, const tp_sums *sums, tp_thread_group group) {
    if (TP_STRIPED)
        tp_barrier();
    const tp_dim end = tp_end_of_outputs(a, group);
    TP_EACH_IN_THREAD(i) {
        const tp_u32 offset = (tp_u32)tp_coalesced_offset(i);
        const int sum = (int)(offset % TP_THREAD_TILE);
        const int owner = tp_thread_in_block((int)(offset / TP_THREAD_TILE));
        const tp_coord output = tp_coalesced_coord(a, group.first, i);
        if (output.at[TP_AXIS] >= end)
            return;
#if TP_LAST_AXIS
        tp_store_state(a, output, tp_sum_of(sums, sum, owner));
#else
        tp_write_lanes(a, TP_OUTPUT, output, sums->value[sum][owner]);
        tp_write_lanes(a, TP_OUTPUT, tp_of_value(output, 1),
                       TP_BITS(tp_pack, tp_splat_int(sums->digits[sum][owner])));
#endif
    }
}
