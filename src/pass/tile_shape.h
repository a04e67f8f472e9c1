/* The block shape that `tile` takes by default: how many threads share a window, and which of them
 * are lanes of one wave. `width` is that of a pack. */
#ifndef TP_TILE_SHAPE_H
#define TP_TILE_SHAPE_H

#include "src/pass/pass.h"

/* Whether a pack holds taps of one window, as in channels first, and not one tap of several. */
bool tp_packs_hold_taps(const tp_pass *pass);

/* Whether a chip that needs alignment can read windows that begin anywhere in aligned packs. Those
 * then lie within the sample, and at the same taps in every sample. */
bool tp_can_align_packs(const tp_pass *pass);

tilepool_block_shape tp_choose_block_shape(const tp_pass *pass, int width);

/* The most lanes along M that the layer has at any size, where several waves share a window. */
int64_t tp_most_side_by_side(const tp_pass *pass, int64_t width);

/* The threads side by side in a window on several axes, out of `threads`. */
int64_t tp_threads_across(const tp_pass *pass, int64_t width, int64_t threads);

/* The taps of a long global window that a whole block takes, with one pack or chunk a thread. */
int64_t tp_taps_at_once(const tp_pass *pass, int64_t width);

#endif
