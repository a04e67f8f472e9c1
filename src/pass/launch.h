/* From a pass and a choice to a kernel's key and its arguments. */
#ifndef TP_LAUNCH_H
#define TP_LAUNCH_H

#include "src/generator/key.h"
#include "src/pass/pipeline.h"

struct tp_launch {
    tp_key key;
    tp_args args;                    /* without pointers, batch and units */
    int32_t args_bytes;              /* that the kernel takes, from their start; a multiple of 8 */
    tp_binding binding[TP_OPERANDS]; /* those that it does not use have TP_BUFFER_NONE */
    int64_t units_per_sample;
    int64_t units_per_block; /* on a CPU a block is one unit */
    int64_t cost_per_sample; /* roughly the bytes touched, for deciding on threads */
};

/* Settles the knobs that are still open, and lays the pass out. */
tilepool_status tp_launch_of(const tp_pass *pass, tp_choice *choice, tp_launch *launch);

/* ---- For a pipeline's lay-out. Names are literals. ---- */

/* The constant TP_<name>. Each value of it is another kernel. */
void tp_define(tp_launch *launch, const char *name, int64_t value);

/* TP_<name>_<letter>, for each of two letters. */
void tp_define_pair(tp_launch *launch, const char *name, const char *letters, int64_t first,
                    int64_t second);

/* A member of tp_args, of whole 64-bit words. */
void tp_declare(tp_launch *launch, const char *declaration, const void *value, size_t bytes);

/* The argument a-><name>, a tp_i64. */
#define tp_argument(launch, name, value)                                                           \
    tp_declare(launch, "tp_i64 " name, &(tp_i64){value}, sizeof(tp_i64))

/* Whether the window is small enough to unroll. */
bool tp_window_is_small(const tp_pass *pass);

/* Puts the window's length, stride and dilation into the key. */
void tp_fix_window(const tp_pass *pass, tp_key *key);

/* On AMD, has the last pack overlap the one before it, where it would be partial. */
void tp_step_back(const tp_pass *pass, tp_key *key);

bool tp_is_long_sum(const tp_pass *pass, int64_t chain);

/* Fails if a knob is above what the kernel can unroll. */
tilepool_status tp_limit_knob(const tp_choice *choice, tp_knob knob, const char *name, int most);

#endif
