/* From a pass and a choice to a kernel key and its arguments, and what each pipeline can run. */
#ifndef TP_LAUNCH_H
#define TP_LAUNCH_H

#include "src/pass/choice.h"

/* Whether the window is small enough to be constants of `strip`, `rows` or `tile`. */
bool tp_window_is_small(const tp_pass *pass);

/* Whether each window is one run of taps, which `tile` then walks without a test. */
bool tp_tile_is_flat(const tp_pass *pass);

bool tp_can_spread(const tp_pass *pass);

/* The units of `strip` and `rows` along H, at one step each. */
int64_t tp_steps_down(const tp_pass *pass);

/* `choice` has no knob left open. */
tilepool_status tp_launch_of(const tp_pass *pass, const tp_choice *choice, tp_launch *launch);

#endif
