/* From a pass and a choice to a kernel key and its arguments, and what each pipeline can run. */
#ifndef TP_LAUNCH_H
#define TP_LAUNCH_H

#include "src/policy/choice.h"

/* Whether the window is small enough to be constants of `strip`, `rows` or `tile`. */
bool tp_window_is_small(const tp_pass *pass);

/* The axis of a pass that `scan` can run, or -1. */
int tp_scan_axis(const tp_pass *pass);

/* The destinations in a unit of `scan`, which are no more than its window's taps. */
int64_t tp_scan_run(const tp_pass *pass, const tp_choice *choice);

/* The axis that a pipeline's packs lie along. */
int tp_lane_axis(const tp_pass *pass, tp_pipeline pipeline);

/* Whether `tile` or `span` would have packs along an axis that is reduced. */
bool tp_lanes_in_window(const tp_pass *pass, tp_pipeline pipeline);

/* Whether every pack is aligned to its size, or to 16 bytes. */
bool tp_packs_are_aligned(const tp_pass *pass, tp_pipeline pipeline, int width);

/* The widest pack that the chip and the tensors allow. */
int tp_widest_pack(const tp_pass *pass, tp_pipeline pipeline);

/* The units of `strip` and `rows` along H, at one step each. */
int64_t tp_steps_down(const tp_pass *pass);

/* `choice` has no knob left open. */
tilepool_status tp_launch_of(const tp_pass *pass, const tp_choice *choice, tp_launch *launch);

#endif
