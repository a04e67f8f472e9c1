#include "src/pass/tile_shape.h"

#include "src/pass/packs.h"

enum {
    /* These are the loads that a thread has in flight, as counted by the kernel report. With more
     * full-width loads, a tensor of 20 MB no longer has enough waves to fill gfx942. A plane that
     * is shorter than a full pack needs only two. */
    USUAL_LOADS = 8,
    FULL_WIDTH_LOADS = 4,
    TINY_PLANE_LOADS = 2,
    /* Neighbouring lanes should read this many neighbouring bytes. Even if those are unaligned,
     * they then request only 1.5 times the cache lines that they fill. */
    COALESCED_BYTES = 2 * TP_LINE_BYTES,
    COALESCED_CHUNKS = COALESCED_BYTES / TP_CHUNK_BYTES,
    /* This is a guess for NVIDIA's aligned packs, since its caches move 32 bytes at a time. */
    ALIGNED_COALESCED_CHUNKS = 2,
    /* This is a guess too. The pass that merges a split window's parts has few outputs. */
    MERGING_LANES_M = 4
};

bool tp_packs_hold_taps(const tp_pass *pass) {
    return !pass->backward && tp_axis_is_reduced(pass, tp_along_memory_or_window(pass));
}

static int64_t pack_bytes(const tp_pass *pass, int64_t width) {
    return width * pass->operand[TP_INPUT].size;
}

/* Returns whether a sample is a whole number of aligned packs, and has no gaps. */
static bool is_in_aligned_packs(const tp_operand *operand, int64_t width) {
    const int64_t *extent = operand->tensor.extent, *stride = operand->tensor.stride;
    return operand->tensor.alignment >= width * operand->size && stride[TP_W] == 1 &&
           (extent[TP_C] == 1 || stride[TP_C] == extent[TP_W]) &&
           extent[TP_C] * extent[TP_W] % width == 0 && stride[TP_N] % width == 0;
}

bool tp_can_align_packs(const tp_pass *pass) {
    const int64_t width = tp_full_gpu_pack(pass);
    if (tp_takes_any_alignment(pass) && tp_input_extent(pass, TP_C) % width)
        return false;
    return tp_needs_alignment(pass) && tp_packs_hold_taps(pass) && pass->spatial_axes == 1 &&
           !pass->window_is_fixed && pass->choices.first_pass &&
           is_in_aligned_packs(&pass->operand[TP_INPUT], width) &&
           (!pass->choices.masked || tp_is_shared(pass, TP_INPUT_MASK, TP_W) ||
            is_in_aligned_packs(&pass->operand[TP_INPUT_MASK], width));
}

/* Where lanes must lie along M, a block needs more threads to have enough along N. */
static int block_threads(const tp_pass *pass) {
    return TP_USUAL_THREADS * (tp_packs_hold_taps(pass) ? 1 : 2);
}

static int64_t loads_in_flight(const tp_pass *pass, int64_t width) {
    const bool is_full = pack_bytes(pass, width) == TP_CHUNK_BYTES;
    const bool is_tiny = !tp_needs_alignment(pass) && tp_pass_is_global(pass) && width > 1 &&
                         width < tp_full_gpu_pack(pass);
    if (tp_packs_hold_taps(pass) && pass->spatial_axes == 1)
        return is_tiny ? TINY_PLANE_LOADS : is_full ? FULL_WIDTH_LOADS : USUAL_LOADS;
    return USUAL_LOADS;
}

/* Where a pack holds several outputs, returns the lanes that a wave keeps along M so that its loads
 * fill their cache lines. */
static int64_t lanes_m_of_outputs(const tp_pass *pass, int64_t width) {
    const bool along_channels = tp_along_memory_or_window(pass) == TP_C;
    const int64_t channels = tp_output_extent(pass, TP_C);
    const bool straddles = !along_channels || pack_bytes(pass, channels) % TP_LINE_BYTES;
    const int64_t coalesced = COALESCED_BYTES * (straddles ? 2 : 1) / pack_bytes(pass, width);
    const int64_t most = pass->choices.first_pass
                             ? tp_min(tp_max(coalesced, TP_ROW_OF_LANES), pass->chip->wave_width)
                             : MERGING_LANES_M;
    return along_channels ? tp_min(tp_ceil_pow2(tp_ceil_div(channels, width)), most) : most;
}

int64_t tp_max_lanes_m(const tp_pass *pass, int64_t width) {
    if (!tp_packs_hold_taps(pass))
        return lanes_m_of_outputs(pass, width);
    return pass->spatial_axes > 1 ? COALESCED_CHUNKS : 1;
}

/* Returns the fewest threads, as a power of two, that leave each at most `each` of `all`. */
static int64_t threads_for(int64_t all, int64_t each) {
    return tp_ceil_pow2(tp_ceil_div(all, each));
}

/* Merging threads costs instructions, so a window gets as few as keep its loads coalesced. With two
 * loads or fewer in a thread, no cache line is requested more than twice anyway. */
static int64_t threads_on_one_axis(const tp_pass *pass, int64_t width) {
    const int64_t taps = tp_max_inputs(pass);
    if (!tp_packs_hold_taps(pass)) {
        const int64_t pixel = pack_bytes(pass, width) * lanes_m_of_outputs(pass, width);
        /* Merging an argmax across threads is slow, so each thread then takes more taps. */
        const int64_t iterations = tp_pass_tracks_argmax(pass) ? 2 : 1;
        return tp_max(threads_for(taps, iterations * loads_in_flight(pass, width)),
                      tp_min(threads_for(taps, 2), tp_floor_pow2(COALESCED_BYTES / pixel)));
    }
    const int64_t overhang = tp_can_align_packs(pass) ? width - tp_gcd(taps, width) : 0;
    const int64_t chunks = tp_ceil_div(taps + overhang, TP_CHUNK_BYTES / pack_bytes(pass, 1));
    const int64_t coalesced =
        tp_min(threads_for(chunks, 2),
               tp_can_align_packs(pass) ? ALIGNED_COALESCED_CHUNKS : COALESCED_CHUNKS);
    return tp_max(coalesced, threads_for(chunks, FULL_WIDTH_LOADS));
}

int64_t tp_threads_across(const tp_pass *pass, int64_t width, int64_t threads) {
    const int64_t columns =
        tp_ceil_div(tp_max_inputs_on(pass, TP_W), tp_packs_hold_taps(pass) ? width : 1);
    const int64_t rows = tp_max_inputs_on(pass, TP_H);
    /* A short or narrow column is too little work for a thread, which then takes several. */
    int64_t each = tp_max(loads_in_flight(pass, width) / rows / 2, 1);
    if (width == 1 && tp_packs_hold_taps(pass))
        each = tp_max(each, 2);
    return tp_evenly(columns, tp_min(tp_ceil_div(columns, each), threads));
}

/* Each thread gets one or two iterations of a column. */
static int64_t threads_on_many_axes(const tp_pass *pass, int64_t width) {
    const int64_t across = tp_threads_across(pass, width, block_threads(pass));
    const int64_t iterations =
        tp_ceil_div(tp_max_inputs_on(pass, TP_H), loads_in_flight(pass, width));
    return tp_max(tp_ceil_pow2(across), tp_floor_pow2(across * iterations));
}

tilepool_block_shape tp_choose_block_shape(const tp_pass *pass, int width) {
    const bool horizontal = tp_packs_hold_taps(pass);
    const int wave = pass->chip->wave_width, waves = block_threads(pass) / wave;
    int64_t loads = loads_in_flight(pass, width), lanes_m = tp_max_lanes_m(pass, width);
    const int64_t wanted = pass->spatial_axes == 1 ? threads_on_one_axis(pass, width)
                                                   : threads_on_many_axes(pass, width);
    if (pass->spatial_axes > 1 && horizontal)
        lanes_m = threads_for(lanes_m, tp_ceil_pow2(tp_threads_across(pass, width, wanted)));
    if (pass->spatial_axes > 1 && pass->window_is_fixed)
        loads = tp_min(loads, tp_max_inputs_on(pass, TP_H));
    /* Merging lanes is cheaper than merging waves, so a window gets lanes first. */
    const int lanes_n = (int)tp_min(wanted, wave / lanes_m);
    const int waves_n = (int)tp_min(wanted / lanes_n, waves);
    const int tile_m = horizontal ? 1 : width, tile_n = horizontal ? width : 1;
    const int wave_m = wave / lanes_n * tile_m, wave_n = lanes_n * tile_n;
    return (tilepool_block_shape){{waves / waves_n, waves_n},
                                  {waves / waves_n * wave_m, waves_n * wave_n * (int)loads},
                                  {wave_m, wave_n},
                                  {tile_m, tile_n}};
}

int64_t tp_taps_at_once(const tp_pass *pass, int64_t width) {
    return tp_packs_hold_taps(pass) ? block_threads(pass) * TP_CHUNK_BYTES / pack_bytes(pass, 1)
                                    : block_threads(pass) / lanes_m_of_outputs(pass, width);
}
