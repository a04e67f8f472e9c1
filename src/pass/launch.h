/* From a pass and a choice to a kernel's key and its arguments. */
#ifndef TP_LAUNCH_H
#define TP_LAUNCH_H

#include "src/pass/define.h"

/* Gives the knobs that are still open their defaults, and checks those that all pipelines have. */
tilepool_status tp_choose_knobs(const tp_pass *pass, tp_choice *choice);

/* Chooses the knobs that are still open, and lays the pass out. */
tilepool_status tp_launch_of(const tp_pass *pass, tp_choice *choice, tp_launch *launch);

/* ---- For a pipeline's lay-out. ---- */

/* Whether the window is small enough to unroll. */
bool tp_window_is_small(const tp_pass *pass);

/* Puts the window's length, stride and dilation into the key. */
void tp_fix_window(const tp_pass *pass, tp_key *key);

/* Lets a job without padding share the kernel of one that has it. */
void tp_allow_padding(const tp_pass *pass, tp_key *key);

/* On a GPU, lets a small window share the kernel of a large one, which divides more slowly. */
void tp_allow_large_divisor(const tp_pass *pass, tp_key *key);

/* On AMD, makes the last pack overlap the one before it, where it would be partial. */
void tp_overlap_tail(const tp_pass *pass, tp_key *key);

bool tp_is_long_sum(const tp_pass *pass, int64_t chain);

/* Fails if a knob is above what the kernel can unroll. */
tilepool_status tp_limit_knob(const tp_choice *choice, tp_knob knob, const char *name, int most);

#endif
