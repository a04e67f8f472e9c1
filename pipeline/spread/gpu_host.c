/* spread's rules for GPUs, with a part for each of its three kernels. */
#include "pipeline/spread/host.h"
#include "src/pass/launch.h"
#include "src/pass/packs.h"

/* All were counted with the kernel report. */
enum {
    COALESCED_PACKS = 8,       /* side by side, so that unaligned ends add few line requests */
    MIN_LARGE_PLANE = 1024,    /* elements, from which on a partial last pack wastes little */
    SHARED_BYTES = 16 << 10,   /* of a block, so that a SIMD still holds four waves */
    MAX_PLANES = 32,           /* that share a thread's search for irregular windows */
    MIN_SHARED_ROWS = 4,       /* of windows, that shared memory should hold for those planes */
    USUAL_SHARED_WINDOWS = 128 /* likewise, where rows are short */
};

/* ---- global.h ---- */

static void choose_global(const tp_pass *pass, tp_choice *choice) {
    tp_default_gpu_width(pass, choice, tp_gpu_width(pass, choice->pipeline));
    const int64_t width = choice->knob[TP_KNOB_WIDTH];
    const bool channels_first = pass->contiguous_axis == TP_W;
    const int64_t packs = tp_ceil_div(tp_output_extent(pass, TP_W), channels_first ? width : 1);
    int64_t max_stores = TP_LOADS_IN_FLIGHT * TP_CHUNK_BYTES / tp_pack_bytes(pass, width);
    /* Enough threads must share a plane for their stores to coalesce. But two stores ask for a line
     * at most twice, however few lanes share it. */
    if (channels_first)
        max_stores = tp_min(max_stores, tp_max(packs / COALESCED_PACKS, 2));
    tp_default_knob(choice, TP_KNOB_GROUP, 1);
    tp_default_knob(choice, TP_KNOB_BAND, tp_evenly(packs, tp_max(max_stores, 1)));
}

/* ---- gpu_small_planes.h ---- */

/* Whether each plane takes full packs by itself. Where that depends on the alignment, 8-byte lanes
 * never count as such: a layer of floats has them only at its largest sizes, and kernels enough. */
static bool planes_are_large(const tp_pass *pass) {
    return tp_plane_elements(pass) >= MIN_LARGE_PLANE &&
           tp_gpu_width(pass, &tp_pipeline_spread) == tp_full_gpu_pack(pass) &&
           (!tp_needs_alignment(pass) || pass->lane_bytes == 4);
}

/* The planes must follow each other without a gap. A norm is left out, since one that leaves its
 * range is recomputed from each element's own coordinates. */
tp_pass tp_spread_join_small_planes(const tp_pass *pass) {
    if (tp_on_cpu(pass) || !tp_is_regular(pass) || pass->spatial_axes > 1 ||
        pass->contiguous_axis == TP_C || tp_pass_has(pass, TP_NORM) || planes_are_large(pass))
        return *pass;
    tp_pass joined = *pass;
    for (int i = TP_OUTPUT; i < TP_OPERANDS; i++) {
        tp_tensor *tensor = &joined.operand[i].tensor;
        if (joined.operand[i].size &&
            (tensor->stride[TP_W] != 1 || tensor->stride[TP_C] != tp_plane_elements(pass)))
            return *pass;
        tensor->extent[TP_W] *= tensor->extent[TP_C];
        tensor->extent[TP_C] = 1;
    }
    return joined;
}

static bool row_is_aligned_at_any_size(const tp_pass *pass) {
    return tp_input_extent(pass, TP_C) % tp_full_gpu_pack(pass) == 0;
}

static void choose_small_planes(const tp_pass *pass, tp_choice *choice) {
    /* A pack may lie in two planes at most. */
    const int64_t most = tp_floor_pow2(tp_plane_elements(pass));
    const int64_t width =
        tp_min(row_is_aligned_at_any_size(pass) ? tp_widest_pack(pass, choice->pipeline)
                                                : tp_gpu_width(pass, choice->pipeline),
               most);
    /* A narrow pack is too rare to deserve a kernel of its own. */
    const bool is_rare =
        tp_needs_alignment(pass) && width < tp_min(tp_full_gpu_pack(pass), TP_EVEN_PLANE_PACK);
    tp_default_knob(choice, TP_KNOB_WIDTH, is_rare ? 1 : width);
    choice->knob[TP_KNOB_WIDTH] = tp_min(choice->knob[TP_KNOB_WIDTH], most);
    const int64_t planes = tp_input_extent(pass, TP_C);
    tp_default_knob(choice, TP_KNOB_GROUP,
                    tp_min(tp_floor_pow2(planes / COALESCED_PACKS), TP_LOADS_IN_FLIGHT));
}

void tp_spread_lay_out_small_planes(const tp_pass *pass, int64_t group, tp_work_grid *work,
                                    tp_launch *launch) {
    tp_key *key = &launch->key;
    const int64_t planes = tp_input_extent(pass, TP_C);
    key->tails &= planes % key->width != 0;
    key->unsigned_offsets = tp_strides_are_unsigned(pass);
    key->untiled_axes = 1 << TP_C;
    /* Where the size decides the alignment, it must not decide the way of dividing as well. */
    if (pass->large_tensor || (tp_needs_alignment(pass) && !row_is_aligned_at_any_size(pass)))
        tp_allow_large_divisor(pass, key);
    tp_join_items(work, TP_W, group);
}

/* ---- gpu_irregular.h ---- */

/* Returns the elements of an operand that share a position on the outermost spatial axis. */
static int64_t row_length(const tp_pass *pass, int operand) {
    int64_t length = 1;
    for (int axis = TP_AXES - pass->spatial_axes + 1; axis < TP_AXES; axis++)
        length *= pass->operand[operand].tensor.extent[axis];
    return length;
}

int64_t tp_spread_shared_windows(const tp_pass *pass, int64_t planes) {
    return SHARED_BYTES / (planes * pass->lane_bytes * (tp_pass_scatters(pass) ? 2 : 1));
}

static int64_t usual_planes(const tp_pass *pass) {
    const int64_t windows =
        tp_max(MIN_SHARED_ROWS * row_length(pass, TP_INPUT), USUAL_SHARED_WINDOWS);
    return tp_min(tp_floor_pow2(tp_spread_shared_windows(pass, 1) / windows), MAX_PLANES);
}

/* Returns the most pixels, in whole waves, whose windows fit a block's shared memory, or 0. */
static int64_t pixels_in_block(const tp_pass *pass, int64_t planes, int64_t threads) {
    const int64_t max_rows = tp_spread_shared_windows(pass, planes) / row_length(pass, TP_INPUT);
    for (int64_t pixels = threads; pixels > 0; pixels -= pass->chip->wave_width) {
        const int64_t rows = tp_ceil_div(pixels - 1, row_length(pass, TP_OUTPUT)) + 1;
        if (tp_inputs_spanned_unbounded(pass, TP_AXES - pass->spatial_axes, rows) <= max_rows)
            return pixels;
    }
    return 0;
}

bool tp_spread_takes_irregular(const tp_pass *pass) {
    return !tp_on_cpu(pass) && pass->contiguous_axis != TP_C &&
           tp_max_inputs(pass) <= TP_MAX_PLAIN_TERMS &&
           pixels_in_block(pass, usual_planes(pass), pass->chip->wave_width) > 0;
}

/* Knobs may only lower the planes of a thread, or their windows might not fit. */
static void choose_irregular(const tp_pass *pass, tp_choice *choice) {
    int64_t planes = usual_planes(pass);
    /* Indices halve the usual planes. Where windows are large, a block has space to undo that. */
    if (planes < MAX_PLANES && tp_pass_scatters(pass) &&
        pixels_in_block(pass, 2 * planes, TP_USUAL_THREADS) == TP_USUAL_THREADS)
        planes *= 2;
    int64_t *knob = choice->knob;
    tp_default_knob(
        choice, TP_KNOB_WIDTH,
        tp_min(tp_gpu_width(pass, choice->pipeline), TP_CHUNK_BYTES / pass->lane_bytes));
    knob[TP_KNOB_WIDTH] = tp_min(knob[TP_KNOB_WIDTH], planes);
    const int64_t packs = tp_ceil_div(tp_output_extent(pass, TP_C), knob[TP_KNOB_WIDTH]);
    const int64_t most = tp_min(planes / knob[TP_KNOB_WIDTH], TP_SPREAD_MAX_GROUP);
    tp_default_knob(choice, TP_KNOB_GROUP, tp_evenly(packs, most));
    knob[TP_KNOB_GROUP] = tp_min(knob[TP_KNOB_GROUP], most);
}

void tp_spread_lay_out_irregular(const tp_pass *pass, int64_t group, tp_work_grid *work,
                                 tp_launch *launch) {
    tp_key *key = &launch->key;
    launch->items_per_block = pixels_in_block(pass, group * key->width, key->threads);
    tp_join_items(work, TP_C, group);
    key->fastest_axis = TP_W;
    key->synchronises = 1;
    key->unsigned_offsets = tp_strides_are_unsigned(pass);
    if (pass->large_tensor)
        tp_allow_large_divisor(pass, key);
}

/* ---- All three ---- */

void tp_spread_choose_on_gpu(const tp_pass *pass, tp_choice *choice) {
    if (!tp_is_regular(pass))
        choose_irregular(pass, choice);
    else if (tp_spread_has_small_planes(pass))
        choose_small_planes(pass, choice);
    else
        choose_global(pass, choice);
}
