#include "problems/block_shape.h"

#include "problems/error.h"
#include "problems/job_limits.h"

#include <inttypes.h>
#include <string.h>

#define refuse(status, shape, format, ...)                                                         \
    tp_fail(status, "block_shape %s: " format, tp_block_shape_text(shape).chars, __VA_ARGS__)

static const char AXIS[] = "MN";

bool tp_block_shape_given(const tilepool_block_shape *shape) {
    static const tilepool_block_shape none = {0};
    return memcmp(shape, &none, sizeof none) != 0;
}

tp_text tp_block_shape_text(const tilepool_block_shape *shape) {
    const int32_t *pairs[] = {shape->waves, shape->block_tile, shape->wave_tile,
                              shape->thread_tile};
    tp_text text = {0};
    for (int i = 0; i < 4; i++)
        tp_append(&text, "%s%dx%d", i ? "," : "", pairs[i][0], pairs[i][1]);
    return text;
}

tilepool_status tp_block_shape_check(const tilepool_block_shape *shape) {
    for (int a = 0; a < 2; a++) {
        const int waves = shape->waves[a], block = shape->block_tile[a];
        const int wave = shape->wave_tile[a], thread = shape->thread_tile[a];
        if (waves < 1 || block < 1 || wave < 1 || thread < 1)
            return refuse(TILEPOOL_INVALID, shape, "every size on %c must be at least 1", AXIS[a]);
        if (wave % thread)
            return refuse(TILEPOOL_INVALID, shape,
                          "on %c the thread tile %d does not divide the wave tile %d", AXIS[a],
                          thread, wave);
        if (block % ((int64_t)waves * wave))
            return refuse(TILEPOOL_INVALID, shape,
                          "on %c, %d waves of %d do not divide the block tile %d", AXIS[a], waves,
                          wave, block);
    }
    return TILEPOOL_OK;
}

/* If the wave tile has more threads than a wave has lanes, the axis with more threads gives up
 * lanes until it fits. */
static tilepool_status fit_to_lanes(const tilepool_block_shape *shape, int wave_width,
                                    int32_t lanes[2]) {
    for (int a = 0; a < 2; a++)
        lanes[a] = shape->wave_tile[a] / shape->thread_tile[a];
    const int64_t threads = (int64_t)lanes[0] * lanes[1];
    const int longer = lanes[1] >= lanes[0];
    if (threads % wave_width || lanes[longer] % (threads / wave_width))
        return refuse(TILEPOOL_UNSUPPORTED, shape,
                      "a wave tile of %dx%d threads does not map onto %d lanes", lanes[0], lanes[1],
                      wave_width);
    lanes[longer] /= (int32_t)(threads / wave_width);
    return TILEPOOL_OK;
}

tilepool_status tp_block_shape_layout(const tilepool_block_shape *shape, int wave_width,
                                      tp_block_layout *layout) {
    if (wave_width != 32 && wave_width != 64)
        return tp_fail(TILEPOOL_INVALID, "wave_width is %d; it must be 32 or 64", wave_width);
    TP_TRY(tp_block_shape_check(shape));
    TP_TRY(fit_to_lanes(shape, wave_width, layout->lanes));

    const int64_t waves = (int64_t)shape->waves[0] * shape->waves[1];
    if (waves > TP_MAX_THREADS / wave_width)
        return refuse(TILEPOOL_UNSUPPORTED, shape,
                      "%" PRId64 " waves of %d lanes are past the limit of %d threads", waves,
                      wave_width, TP_MAX_THREADS);
    layout->threads = (int32_t)waves * wave_width;

    int64_t share[2];
    for (int a = 0; a < 2; a++) {
        share[a] = shape->block_tile[a] / (shape->waves[a] * layout->lanes[a]);
        layout->repeats[a] = (int32_t)(share[a] / shape->thread_tile[a]);
    }
    if (share[0] > TP_MAX_THREAD_OUTPUTS || share[0] * share[1] > TP_MAX_THREAD_ELEMENTS)
        return refuse(TILEPOOL_UNSUPPORTED, shape,
                      "a thread's share is %s, past the limit of %d outputs or %d elements",
                      tp_list_text(share, 2).chars, TP_MAX_THREAD_OUTPUTS, TP_MAX_THREAD_ELEMENTS);
    return TILEPOOL_OK;
}
