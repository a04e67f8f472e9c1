/* The host's side of tile/gpu/team.h: runs of outputs along one axis, for teams of threads. */
#ifndef TP_TEAMS_H
#define TP_TEAMS_H

#include "src/pass/pipeline.h"

/* How many runs of `length` outputs, a dilation apart, cover an axis of this extent. */
int64_t tp_runs_on(const tp_geometry *axis, int64_t extent, int64_t length);

/* Whether the outputs of such a run lie so near in memory that a wave's lanes should follow it. */
bool tp_runs_along_memory(const tp_pass *pass, int axis);

/* The shared memory that each of a block's threads may have. */
int64_t tp_shared_bytes_each(const tp_pass *pass, int64_t threads);

/* A work item is `team` threads, each with `run` outputs along the axis. */
void tp_lay_out_teams(const tp_pass *pass, int axis, int64_t team, int64_t run, tp_launch *launch);

#endif
