/* The block shape that `tile` takes by default: how many threads share a window, and which of them
 * are lanes of one wave. `width` is that of a pack. */
#ifndef TP_TILE_SHAPE_H
#define TP_TILE_SHAPE_H

#include "src/pass/pass.h"

/* Returns true if a pack holds taps of one window, as in channels first, and false if it holds one
 * tap of several windows. */
bool tp_packs_hold_taps(const tp_pass *pass);

/* On a chip whose loads must be aligned, returns whether a window that begins anywhere can be read
 * in aligned packs. Those must lie within the sample, and at the same taps in every sample. */
bool tp_can_align_packs(const tp_pass *pass);

tilepool_block_shape tp_choose_block_shape(const tp_pass *pass, int width);

/* Returns the most lanes along M that the layer has at any size, if waves share a window. */
int64_t tp_max_lanes_m(const tp_pass *pass, int64_t width);

/* Returns how many of `threads` lie side by side in a window on several axes. */
int64_t tp_threads_across(const tp_pass *pass, int64_t width, int64_t threads);

/* Returns the taps of a long global window that a block covers with one load in each thread. */
int64_t tp_taps_at_once(const tp_pass *pass, int64_t width);

#endif
