/* A GPU kernel with one behaviour, sound or faulty, for each of the emulator's checks. */
#include "tile/args.h"

enum {
    PROBE_IDS,
    PROBE_SUM,
    PROBE_RACE,
    PROBE_EARLY_EXIT,
    PROBE_TWO_BARRIERS,
    PROBE_LONELY_SHUFFLE,
    PROBE_TOO_MUCH_SHARED,
    PROBE_MARKS,
    PROBE_VOTE,
    PROBE_DIVERGENT_VOTES,
    PROBE_VOTE_THEN_JOIN,
    PROBE_NEIGHBOUR,
    PROBE_STRIDED_LOADS
};
enum { PROBE_THREADS = 128 };

#ifdef PROBE_KERNEL
#define TP_GFX 0x942
#define TP_SM 0
#include "tile/shim/emulator.h"

#define tp_lanes_where(condition) tp_lanes_with_nan((condition) ? __builtin_nanf("") : 0.0f)

typedef struct {
    tp_i32 value[PROBE_THREADS];
} probe_shared;

/* `batch` picks the behaviour, and `units` is its parameter. */
TP_KERNEL(tilepool_tile_max_f32_forward, args) {
    tp_i64 *out = (tp_i64 *)args.view[TP_OUTPUT].base;
    const int thread = tp_thread();
    TP_SHARED(probe_shared, shared);
    if (args.batch == PROBE_IDS) {
        out[0] = args.first_block;
        out[1] = tp_block();
        out[2] += thread;
    } else if (args.batch == PROBE_SUM) {
        tp_u32 sum = thread;
        for (int distance = 1; distance < args.items; distance *= 2)
            sum += tp_shuffle_xor(sum, distance);
        shared->value[thread] = sum;
        tp_barrier();
        out[thread] = shared->value[PROBE_THREADS - 1 - thread];
    } else if (args.batch == PROBE_RACE) {
        if (thread == 0)
            shared->value[0] = 7;
        if (thread == PROBE_THREADS - 1)
            out[tp_block()] = shared->value[0];
    } else if (args.batch == PROBE_EARLY_EXIT) {
        if (thread != 70)
            tp_barrier();
    } else if (args.batch == PROBE_TWO_BARRIERS) {
        if (thread < 64)
            tp_barrier();
        if (thread >= 64)
            tp_barrier();
    } else if (args.batch == PROBE_LONELY_SHUFFLE) {
        if (thread != 3)
            tp_shuffle_xor(0, 1);
    } else if (args.batch == PROBE_TOO_MUCH_SHARED) {
        tilepool_emulator.shared(1 << 20);
    } else if (args.batch == PROBE_MARKS) {
        for (int pass = 0; pass < thread; pass++)
            tp_mark("loop");
        if (thread >= 100)
            tp_mark("branch");
    } else if (args.batch == PROBE_VOTE) {
        if (thread % 64 >= args.items)
            out[thread] = (tp_i64)((tp_u64)out[thread] + tp_lanes_where(thread % 3 == 0));
    } else if (args.batch == PROBE_DIVERGENT_VOTES) {
        tp_u64 seen[3] = {0};
        if (thread % 2)
            seen[0] = tp_lanes_where(thread < 8);
        else
            seen[0] = tp_lanes_where(thread >= 4);
        for (int pass = 0; pass < thread % 4; pass++)
            seen[1] = tp_lanes_where(1);
        seen[2] = tp_lanes_where(thread == 4);
        out[thread] = (tp_i64)seen[args.items];
    } else if (args.batch == PROBE_VOTE_THEN_JOIN) {
        tp_u32 voters = thread % 2 ? __builtin_popcountll(tp_lanes_where(1)) : 0;
        voters += tp_shuffle_xor(voters, 1);
        shared->value[thread] = thread < 5 ? (tp_i32)tp_lanes_where(1) : (tp_i32)voters;
        tp_barrier();
        out[thread] = shared->value[PROBE_THREADS - 1 - thread];
    } else if (args.batch == PROBE_NEIGHBOUR) {
        out[thread] = tp_shuffle_xor(thread, (int)args.items);
    } else {
        for (int pass = 0; pass < 2; pass++)
            tp_trace((char *)out + thread * args.items, 16, 0);
        tp_trace((char *)out + thread * 4, 4, 1);
    }
}
#endif
