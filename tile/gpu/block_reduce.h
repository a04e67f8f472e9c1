/* Reduces the states of several threads of a block to one, as rocPRIM's block_reduce does.
 *
 * The block's threads form a grid. Those in one row, along N, share the inputs of an output, and
 * the rows, along M, have different outputs. The lanes of a wave merge by shuffles, and then the
 * waves merge through shared memory:
 *
 *                   wave 0     wave 1       tp_reduce_lanes     tp_reduce_waves
 *     output 0     a b c d    e f g h   ->    abcd  efgh    ->     abcdefgh
 *     output 1     i j k l    m n o p   ->    ijkl  mnop    ->     ijklmnop
 *
 * How many lanes and waves lie along N is an argument, so one kernel serves windows of any length.
 * Every thread of the block must take part in a merge. */
#pragma once
#include "tile/gpu/shuffle_pack.h"

typedef struct tp_thread_grid {
    int threads_m, threads_n;
    int lanes_n, waves_n;
    int m, n; /* of this thread */
    int lane_n, wave_n;
} tp_thread_grid;

/* Places this thread in the grid. Neighbouring lanes lie along N, or along M if TP_M_FASTEST. The
 * low `fast_lane_bits` bits of a lane's number give its place along that faster axis. */
TP_FN tp_thread_grid tp_thread_grid_of(const tp_args *a) {
    const tp_u32 lane = (tp_u32)tp_thread() % TP_WAVE_WIDTH,
                 wave = (tp_u32)tp_thread() / TP_WAVE_WIDTH;
    const int bits = (int)a->fast_lane_bits;
    const int fast = (int)(lane & ((1u << bits) - 1)), slow = (int)(lane >> bits);
    const int lanes_m = TP_M_FASTEST ? 1 << bits : TP_WAVE_WIDTH >> bits;
    const int wave_m = (int)tp_divide((tp_dim)wave, tp_given(&a->waves_n));
    tp_thread_grid grid;
    grid.lanes_n = TP_M_FASTEST ? TP_WAVE_WIDTH >> bits : 1 << bits;
    grid.waves_n = (int)a->waves_n.value;
    grid.threads_m = (int)a->threads_m;
    grid.threads_n = grid.waves_n * grid.lanes_n;
    grid.lane_n = TP_M_FASTEST ? slow : fast;
    grid.wave_n = (int)wave - wave_m * grid.waves_n;
    grid.m = wave_m * lanes_m + (TP_M_FASTEST ? fast : slow);
    grid.n = grid.wave_n * grid.lanes_n + grid.lane_n;
    return grid;
}

/* ---- A thread's result so far ---- */

#if TP_HORIZONTAL

/* A partial result is an accumulator. After a horizontal reduction only the first element of each
 * of its packs matters, but a compiler would keep all of them in registers across a branch. So here
 * it holds just that element. */
typedef struct tp_partial {
    tp_value value[TP_VALUES], excess;
    tp_int argmax;
} tp_partial;

TP_FN tp_partial tp_partial_of_accumulator(tp_accumulator total) {
    tp_partial partial;
    TP_EACH_VALUE(k) partial.value[k] = TP_VALUE(total.state, k)[0];
    partial.excess = total.excess[0];
    partial.argmax = total.state.argmax[0];
    return partial;
}

TP_FN tp_accumulator tp_accumulator_in(tp_partial partial) {
    tp_accumulator total;
    TP_EACH_VALUE(k) TP_VALUE(total.state, k) = tp_splat(partial.value[k]);
    total.excess = tp_splat(partial.excess);
    total.state.argmax = tp_splat_int(partial.argmax);
    return total;
}

#else

typedef tp_accumulator tp_partial;
#define tp_partial_of_accumulator(total) (total)
#define tp_accumulator_in(partial) (partial)

#endif

TP_FN tp_partial tp_partial_of(tp_state state) {
    const tp_accumulator total = {state, tp_splat(0)};
    return tp_partial_of_accumulator(total);
}

TP_FN tp_state tp_state_in(tp_partial partial) {
    return tp_accumulator_in(partial).state;
}

TP_FN tp_partial tp_accumulate_partial(const tp_args *a, tp_partial partial, tp_state later) {
    return tp_partial_of_accumulator(tp_accumulate(a, tp_accumulator_in(partial), later));
}

TP_FN tp_partial tp_merge_partial(const tp_args *a, tp_partial partial, tp_state other) {
    return tp_partial_of(tp_merge(a, tp_state_in(partial), other));
}

/* ---- Merging along N ---- */

/* Merges the lanes of a wave that share an output. The first of them gets the result. */
TP_FN tp_partial tp_reduce_lanes(const tp_args *a, tp_thread_grid grid, tp_partial own) {
#ifdef TP_NATIVE_LANE_REDUCE
    if (grid.lanes_n == TP_WAVE_WIDTH)
        return tp_partial_of(TP_NATIVE_LANE_REDUCE(a, tp_state_in(own), TP_WAVE_WIDTH));
#endif
    TP_UNROLL
    for (int distance = TP_M_FASTEST ? TP_ROW_OF_LANES : 1; distance < TP_WAVE_WIDTH;
         distance *= 2) {
        if (TP_M_FASTEST ? distance * grid.lanes_n >= TP_WAVE_WIDTH : distance < grid.lanes_n) {
            tp_mark("merge lanes");
            const tp_state state = tp_state_in(own);
            tp_state other;
            TP_MOVE_STATE(a, other, state, tp_shuffle_pack, distance);
            own = tp_merge_partial(a, own, other);
        }
    }
    return own;
}

typedef struct tp_wave_states {
    tp_pack value[TP_VALUES][TP_WAVE_SLOTS];
    tp_ints
        argmax[(TP_INDEXING != TP_NO_INDICES && !TP_BACKWARD) || TP_REPLACES ? TP_WAVE_SLOTS : 1];
} tp_wave_states;

/* Merges what tp_reduce_lanes left in each wave. The first thread along N gets the result. */
TP_FN tp_partial tp_reduce_waves(const tp_args *a, tp_thread_grid grid, tp_partial own) {
    TP_SHARED(tp_wave_states, shared);
    tp_state state = tp_state_in(own);
    if (grid.lane_n == 0 && grid.wave_n > 0) {
        const int slot = (grid.wave_n - 1) * grid.threads_m + grid.m;
        TP_EACH_VALUE(k) shared->value[k][slot] = TP_VALUE(state, k);
        if (tp_tracks_argmax(a))
            shared->argmax[slot] = state.argmax;
    }
    tp_barrier();
    TP_ROLLED
    for (int wave = 1; grid.n == 0 && wave < grid.waves_n; wave++) {
        tp_mark("merge a wave");
        const int slot = (wave - 1) * grid.threads_m + grid.m;
        TP_EACH_VALUE(k) TP_VALUE(state, k) = shared->value[k][slot];
        if (tp_tracks_argmax(a))
            state.argmax = shared->argmax[slot];
        own = tp_merge_partial(a, own, state);
    }
    return own;
}
