/* The host's side of tile/axis.h and tile/gpu/thread_group.h: tiles of outputs along one axis. */
#ifndef TP_THREAD_GROUPS_H
#define TP_THREAD_GROUPS_H

#include "src/pass/pipeline.h"

/* Returns how many tiles of `length` outputs, a dilation apart, cover an axis of this extent. */
int64_t tp_tiles_on(const tp_geometry *axis, int64_t extent, int64_t length);

/* Whether a tile's outputs lie so near in memory that a group should load and store them striped.
 */
bool tp_is_striped(const tp_pass *pass, int axis);

/* Returns the bytes of shared memory that each of a block's threads may have. */
int64_t tp_shared_bytes_each(const tp_pass *pass, int64_t threads);

/* Gives each work item `threads` threads, each with `thread_tile` outputs along the axis. */
void tp_lay_out_thread_groups(const tp_pass *pass, int axis, int64_t threads, int64_t thread_tile,
                              tp_launch *launch);

#endif
