#include "src/pass/teams.h"

#include "src/pass/define.h"

/* Both counted. */
enum {
    MOST_NEAR_ELEMENTS = 4,    /* further apart, the phases or channels between them fill a line */
    SHARED_BYTES_A_THREAD = 64 /* a compute unit of 64 KB then holds four waves on each SIMD */
};

int64_t tp_runs_on(const tp_geometry *axis, int64_t extent, int64_t length) {
    return tp_ceil_div(tp_ceil_div(extent, axis->dilation), length) *
           tp_min(axis->dilation, extent);
}

bool tp_runs_along_memory(const tp_pass *pass, int axis) {
    const int64_t pixel = pass->contiguous_axis == TP_C ? tp_output_extent(pass, TP_C) : 1;
    return axis == TP_W && tp_geometry_on(pass, TP_W)->dilation <= MOST_NEAR_ELEMENTS / pixel;
}

int64_t tp_shared_bytes_each(const tp_pass *pass, int64_t threads) {
    return tp_min(pass->chip->shared_bytes / threads, SHARED_BYTES_A_THREAD);
}

void tp_lay_out_teams(const tp_pass *pass, int axis, int64_t team, int64_t run, tp_launch *launch) {
    tp_define(launch, "TEAM_AXIS", axis);
    tp_define(launch, "TEAM", team);
    tp_define(launch, "RUN", run);
    tp_define(launch, "TRANSPOSES", tp_runs_along_memory(pass, axis));
    launch->key.synchronises = 1;
    launch->key.unsigned_offsets = tp_strides_are_unsigned(pass);
    launch->items_per_block = launch->key.threads / team;
}
