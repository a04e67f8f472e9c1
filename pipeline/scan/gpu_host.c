/* scan's rules for GPUs. The window alone decides the kernel, so a layer has one at any size. */
#include "pipeline/scan/host.h"
#include "src/pass/launch.h"
#include "src/pass/thread_groups.h"

enum {
    /* Counted with the kernel report. */
    MAX_PLAIN_OVERLAP = 9,         /* windows over an input, up to which a plain loop is as cheap */
    MAX_PLAIN_STRIDES = 4,         /* in a window whose axis is left to a plain loop */
    MAX_PLAIN_STRIPED_STRIDES = 2, /* the same where that loop does not coalesce */
    THREAD_TILE_REGISTERS = 16,    /* for each of a thread's three arrays */
    MAX_UNROLLED_NORMS = 8,        /* since each store holds the code that recomputes a norm */
    SHORT_WINDOW = 64,             /* whose rows may be short too, and would leave threads idle */
    SHORT_THREAD_TILE = 7,         /* for such a window */
    COALESCED_LANES = 16,          /* that load a whole line of f32 */
    MIN_GIANT_WINDOW = 8 << 10,    /* for which a usual block has too few threads */
    /* Guesses. */
    MAX_COPIES_STORED = 128,       /* by one thread; more would leave few threads */
    MAX_EMPTY_POSITIONS = 1 << 20, /* in a stride or the padding, since each costs work */
    /* Set by the kernel: the totals that a thread exchanges with the others. */
    EXCHANGED_STATES = 2
};

bool tp_scan_is_best_on_gpu(const tp_pass *pass) {
    return tp_overlap(pass) > MAX_PLAIN_OVERLAP;
}

/* A scan works out every position whatever the stride, which pays only for a long window. */
bool tp_scan_takes_axis_on_gpu(const tp_pass *pass, int axis) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const int64_t max_plain =
        tp_is_striped(pass, axis) ? MAX_PLAIN_STRIPED_STRIDES : MAX_PLAIN_STRIDES;
    return g->length > max_plain * g->stride &&
           tp_max(g->before + g->after, g->stride) <= MAX_EMPTY_POSITIONS;
}

/* What the window slides over. gpu_positions.h has the picture. */
typedef struct positions {
    int64_t count;
    int64_t length; /* of a window, in taps */
    int64_t halo;   /* from a window's start to its own position */
    int64_t y_spacing, copies, longer_copies;
} positions;

static positions positions_of(const tp_pass *pass) {
    const tp_geometry *g = tp_geometry_on(pass, tp_scan_axis(pass));
    const int64_t stride = g->stride;
    if (!pass->backward)
        return (positions){(g->y_extent - 1) * stride + 1, g->length, g->before, stride, 1, 0};
    if (g->dilation > 1)
        return (positions){g->x_extent, g->length, tp_reach(g) - 1 - g->before, stride, 1, 0};
    return (positions){.count = tp_ceil_div(g->x_extent + g->before % stride, stride),
                       .length = g->length / stride,
                       .halo = g->length / stride - 1 - g->before / stride,
                       .y_spacing = 1,
                       .copies = stride,
                       .longer_copies = g->length % stride};
}

static int64_t packs_in_state(const tp_pass *pass) {
    return tp_values(pass) + tp_pass_tracks_argmax(pass);
}

/* Returns how many states of each position pass through shared memory on their way to a store. */
static int64_t shared_states_each(const tp_pass *pass, const positions *p) {
    const bool is_strided = pass->backward ? p->copies > 1 : p->y_spacing > 1;
    return (is_strided || tp_is_striped(pass, tp_scan_axis(pass))) + (p->longer_copies > 0);
}

/* Returns the most outputs that fit a thread's registers and its share of shared memory. */
static int64_t longest_thread_tile(const tp_pass *pass, const positions *p, int64_t threads) {
    const int64_t packs = packs_in_state(pass), shared = shared_states_each(pass, p);
    int64_t tile = tp_min(THREAD_TILE_REGISTERS / (packs * tp_ceil_div(pass->lane_bytes, 4)),
                          MAX_COPIES_STORED / p->copies);
    if (tp_pass_has(pass, TP_NORM))
        tile = tp_min(tile, MAX_UNROLLED_NORMS);
    if (shared)
        tile =
            tp_min(tile, tp_shared_bytes_each(pass, threads) / (shared * packs * pass->lane_bytes));
    return tp_max(tile, 1);
}

void tp_scan_choose_on_gpu(const tp_pass *pass, tp_choice *choice) {
    const bool is_giant =
        positions_of(pass).length >= MIN_GIANT_WINDOW && !tp_is_striped(pass, tp_scan_axis(pass));
    const int64_t exchanged_bytes = EXCHANGED_STATES * packs_in_state(pass) * pass->lane_bytes;
    int64_t *knob = choice->knob;
    knob[TP_KNOB_WIDTH] = 1;
    tp_default_knob(choice, TP_KNOB_THREADS,
                    is_giant ? pass->chip->block_threads : TP_USUAL_THREADS);
    knob[TP_KNOB_THREADS] =
        tp_min(knob[TP_KNOB_THREADS], tp_floor_pow2(pass->chip->shared_bytes / exchanged_bytes));
}

/* The sizes of the kernel's TP_THREAD_TILE, TP_SCAN_THREADS, TP_GROUP_THREADS and TP_MAX_TILES. */
typedef struct shape {
    int64_t thread_tile, scan_threads, group_threads, tiles;
} shape;

/* A scan's tiles together may not be longer than the window. The nearer they come to that, the
 * less of a middle there is to read. */
static shape shape_of(const tp_pass *pass, const tp_choice *choice, const positions *p) {
    const bool is_striped = tp_is_striped(pass, tp_scan_axis(pass));
    const int64_t block = choice->knob[TP_KNOB_THREADS];
    int64_t tile = longest_thread_tile(pass, p, block);
    if (choice->knob[TP_KNOB_RUN])
        tile = tp_min(tile, choice->knob[TP_KNOB_RUN]);
    else if (is_striped && p->length < SHORT_WINDOW)
        tile = tp_min(tile, SHORT_THREAD_TILE);

    /* The butterfly needs a power of two that divides the block. Unless it is striped, the block
     * must also hold enough groups side by side for their loads to coalesce. */
    const int64_t max_threads = (block & -block) / (is_striped ? 1 : COALESCED_LANES);
    /* A loop over tiles that lie across rows keeps their addresses in registers too. */
    if (!is_striped && p->length >= 4 * max_threads * tile)
        tile = tp_ceil_div(tile, 2);
    /* A thread's tile is shortened by up to a quarter if that doubles the threads. */
    const int64_t threads = tp_min(tp_floor_pow2(p->length / tp_max(tile * 3 / 4, 1)), max_threads);
    tile = tp_min(tile, p->length / threads);
    if (is_striped && tile % 2 == 0)
        tile--; /* an odd pitch in shared memory avoids bank conflicts */

    /* Scans that lie side by side in a group cannot move on to another tile. */
    if (is_striped && threads < COALESCED_LANES)
        return (shape){tile, threads, COALESCED_LANES, 1};
    return (shape){tile, threads, threads,
                   tp_min(tp_floor_pow2(p->length / (2 * threads * tile)), threads)};
}

void tp_scan_lay_out_on_gpu(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                            tp_launch *launch) {
    const int axis = tp_scan_axis(pass);
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const positions p = positions_of(pass);
    const shape s = shape_of(pass, choice, &p);
    const int64_t group_tile = s.group_threads * s.thread_tile;
    work->items[axis] = tp_tiles_on(g, p.count, s.tiles * group_tile);
    work->chain = s.thread_tile + p.length / s.scan_threads;
    tp_lay_out_thread_groups(pass, axis, s.group_threads, s.thread_tile, launch);
    tp_define(launch, "SCAN_THREADS", s.scan_threads);
    tp_define(launch, "MAX_TILES", s.tiles);
    tp_define(launch, "LONG_MIDDLE", p.length >= 2 * s.scan_threads * s.thread_tile);
    tp_define(launch, "SHARED_A_THREAD",
              tp_max(s.thread_tile * shared_states_each(pass, &p), EXCHANGED_STATES));
    tp_define(launch, "Y_SPACING", p.y_spacing);
    tp_define(launch, "COPIES", p.copies);
    tp_define(launch, "LONGER_COPIES", p.longer_copies);
    tp_argument(launch, "taps", p.length);
    tp_argument(launch, "halo", p.halo);
    tp_argument(launch, "tiles", tp_min(s.tiles, tp_ceil_div(p.count, g->dilation * group_tile)));
}
