#include "src/pass/tile_shape.h"

#include "src/pass/packs.h"

/* Counted. A round is the loads that a thread issues together. */
enum {
    SHORT_ROUND = 4, /* with more, a tensor of 20 MB no longer fills gfx942 */
    USUAL_ROUND = 8,
    /* An unaligned access of this many bytes by neighbouring lanes asks for 1.5 times its lines. */
    COALESCED_BYTES = 2 * TP_LINE_BYTES,
    COALESCED_CHUNKS = COALESCED_BYTES / TP_CHUNK_BYTES
};

/* A guess: the pass that joins a split's parts has few outputs to spread. */
enum { JOINING_SIDE_BY_SIDE = 4 };

bool tp_packs_hold_taps(const tp_pass *pass) {
    return !pass->backward && tp_axis_is_reduced(pass, tp_along_memory_or_window(pass));
}

static int64_t pack_bytes(const tp_pass *pass, int64_t width) {
    return width * pass->operand[TP_INPUT].size;
}

/* Whether a sample is a whole number of aligned packs, and has no gaps. */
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
    return tp_needs_alignment(pass) && tp_packs_hold_taps(pass) && pass->rank == 1 &&
           !pass->slides && pass->choices.first_pass &&
           is_in_aligned_packs(&pass->operand[TP_INPUT], width) &&
           (!pass->choices.masked || tp_is_shared(pass, TP_INPUT_MASK, TP_W) ||
            is_in_aligned_packs(&pass->operand[TP_INPUT_MASK], width));
}

static int block_threads(const tp_pass *pass) {
    return TP_USUAL_THREADS * (tp_packs_hold_taps(pass) ? 1 : 2);
}

static int64_t round_loads(const tp_pass *pass, int64_t width) {
    const bool is_full = pack_bytes(pass, width) == TP_CHUNK_BYTES;
    /* A plane that is shorter than a full pack needs two loads. */
    const bool is_tiny = !tp_needs_alignment(pass) && tp_pass_is_global(pass) && width > 1 &&
                         width < tp_full_gpu_pack(pass);
    if (tp_packs_hold_taps(pass) && pass->rank == 1)
        return is_tiny ? 2 : is_full ? SHORT_ROUND : USUAL_ROUND;
    return USUAL_ROUND;
}

/* The fewest lanes that a wave keeps along M where its packs are outputs, to fill cache lines. */
static int64_t packs_side_by_side(const tp_pass *pass, int64_t width) {
    const bool along_channels = tp_along_memory_or_window(pass) == TP_C;
    const int64_t channels = tp_output_extent(pass, TP_C);
    const bool straddles = !along_channels || pack_bytes(pass, channels) % TP_LINE_BYTES;
    const int64_t filling = COALESCED_BYTES * (straddles ? 2 : 1) / pack_bytes(pass, width);
    const int64_t most = pass->choices.first_pass
                             ? tp_min(tp_max(filling, TP_ROW_OF_LANES), pass->chip->wave_width)
                             : JOINING_SIDE_BY_SIDE;
    return along_channels ? tp_min(tp_ceil_pow2(tp_ceil_div(channels, width)), most) : most;
}

int64_t tp_most_side_by_side(const tp_pass *pass, int64_t width) {
    if (!tp_packs_hold_taps(pass))
        return packs_side_by_side(pass, width);
    return pass->rank > 1 ? COALESCED_CHUNKS : 1;
}

/* The fewest threads, as a power of two, that leave each at most `each` of `all`. */
static int64_t threads_for(int64_t all, int64_t each) {
    return tp_ceil_pow2(tp_ceil_div(all, each));
}

/* Merging threads costs instructions, so a run has as few as keep its loads coalesced. With two
 * loads or fewer in a thread, no line is asked for more than twice anyway. */
static int64_t threads_on_run(const tp_pass *pass, int64_t width) {
    const int64_t taps = tp_most_inputs(pass);
    if (!tp_packs_hold_taps(pass)) {
        const int64_t pixel = pack_bytes(pass, width) * packs_side_by_side(pass, width);
        const int64_t rounds = tp_pass_tracks_argmax(pass) ? 2 : 1; /* tap indices merge slowly */
        return tp_max(threads_for(taps, rounds * round_loads(pass, width)),
                      tp_min(threads_for(taps, 2), tp_floor_pow2(COALESCED_BYTES / pixel)));
    }
    const int64_t overhang = tp_can_align_packs(pass) ? width - tp_gcd(taps, width) : 0;
    const int64_t chunks = tp_ceil_div(taps + overhang, TP_CHUNK_BYTES / pack_bytes(pass, 1));
    /* A guess for NVIDIA, whose caches move 32 bytes at a time. */
    const int64_t coalesced =
        tp_min(threads_for(chunks, 2), tp_can_align_packs(pass) ? 2 : COALESCED_CHUNKS);
    return tp_max(coalesced, threads_for(chunks, SHORT_ROUND));
}

int64_t tp_threads_across(const tp_pass *pass, int64_t width, int64_t threads) {
    const int64_t columns =
        tp_ceil_div(tp_most_inputs_on(pass, TP_W), tp_packs_hold_taps(pass) ? width : 1);
    const int64_t rows = tp_most_inputs_on(pass, TP_H);
    /* Short or narrow columns are too little for a thread each. */
    int64_t each = tp_max(round_loads(pass, width) / rows / 2, 1);
    if (width == 1 && tp_packs_hold_taps(pass))
        each = tp_max(each, 2);
    return tp_evenly(columns, tp_min(tp_ceil_div(columns, each), threads));
}

/* Each thread gets one or two rounds of a column. */
static int64_t threads_on_columns(const tp_pass *pass, int64_t width) {
    const int64_t across = tp_threads_across(pass, width, block_threads(pass));
    const int64_t rounds = tp_ceil_div(tp_most_inputs_on(pass, TP_H), round_loads(pass, width));
    return tp_max(tp_ceil_pow2(across), tp_floor_pow2(across * rounds));
}

tilepool_block_shape tp_choose_block_shape(const tp_pass *pass, int width) {
    const bool horizontal = tp_packs_hold_taps(pass);
    const int wave = pass->chip->wave_width, waves = block_threads(pass) / wave;
    int64_t round = round_loads(pass, width), side_by_side = tp_most_side_by_side(pass, width);
    const int64_t wanted =
        pass->rank == 1 ? threads_on_run(pass, width) : threads_on_columns(pass, width);
    if (pass->rank > 1 && horizontal)
        side_by_side =
            threads_for(side_by_side, tp_ceil_pow2(tp_threads_across(pass, width, wanted)));
    if (pass->rank > 1 && pass->slides)
        round = tp_min(round, tp_most_inputs_on(pass, TP_H));
    /* Lanes are merged more cheaply than waves. */
    const int lanes_n = (int)tp_min(wanted, wave / side_by_side);
    const int waves_n = (int)tp_min(wanted / lanes_n, waves);
    const int tile_m = horizontal ? 1 : width, tile_n = horizontal ? width : 1;
    const int wave_m = wave / lanes_n * tile_m, wave_n = lanes_n * tile_n;
    return (tilepool_block_shape){{waves / waves_n, waves_n},
                                  {waves / waves_n * wave_m, waves_n * wave_n * (int)round},
                                  {wave_m, wave_n},
                                  {tile_m, tile_n}};
}

int64_t tp_taps_at_once(const tp_pass *pass, int64_t width) {
    return tp_packs_hold_taps(pass) ? block_threads(pass) * TP_CHUNK_BYTES / pack_bytes(pass, 1)
                                    : block_threads(pass) / packs_side_by_side(pass, width);
}
