#include "src/pass/thread_groups.h"

#include "src/pass/define.h"

/* Both were counted with the kernel report. */
enum {
    /* If a tile's outputs lie further apart, the phases or channels between them fill a line. */
    MAX_STRIPED_DISTANCE = 4,
    /* A compute unit with 64 KB then holds four waves on each SIMD. */
    SHARED_BYTES_A_THREAD = 64
};

int64_t tp_tiles_on(const tp_geometry *axis, int64_t extent, int64_t length) {
    return tp_ceil_div(tp_ceil_div(extent, axis->dilation), length) *
           tp_min(axis->dilation, extent);
}

bool tp_is_striped(const tp_pass *pass, int axis) {
    const int64_t pixel = pass->contiguous_axis == TP_C ? tp_output_extent(pass, TP_C) : 1;
    return axis == TP_W && tp_geometry_on(pass, TP_W)->dilation <= MAX_STRIPED_DISTANCE / pixel;
}

int64_t tp_shared_bytes_each(const tp_pass *pass, int64_t threads) {
    return tp_min(pass->chip->shared_bytes / threads, SHARED_BYTES_A_THREAD);
}

void tp_lay_out_thread_groups(const tp_pass *pass, int axis, int64_t threads, int64_t thread_tile,
                              tp_launch *launch) {
    tp_define(launch, "AXIS", axis);
    tp_define(launch, "GROUP_THREADS", threads);
    tp_define(launch, "THREAD_TILE", thread_tile);
    tp_define(launch, "STRIPED", tp_is_striped(pass, axis));
    launch->key.synchronises = 1;
    launch->key.unsigned_offsets = tp_strides_are_unsigned(pass);
    launch->items_per_block = launch->key.threads / threads;
}
