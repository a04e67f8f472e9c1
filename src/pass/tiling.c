#include "src/pass/tiling.h"

#include "problems/job_limits.h"
#include "problems/names.h"
#include "src/pass/packs.h"

enum {
    /* This was counted in the assembly. From this many strides in a window on, sharing prefixes and
     * suffixes takes fewer merges than reducing each window alone. */
    MIN_STRIDES_TO_SHARE = 5,
    /* These are guesses: the overlap of a 3x3 window at stride 1, and the taps of a 5x5 one. */
    MAX_PLAIN_OVERLAP = 9,
    MAX_PLAIN_TAPS = 25,
    /* A few tap indices of this size can be added in 32 bits. */
    MAX_TAP_INDEX = 1 << 29,
    /* These keep a kernel's constants and offsets small. */
    MAX_REACH = 1024,
    MAX_INTERLEAVE = 32,
    /* Unrolled code would take every register that there is, unless this many waves must fit. */
    MIN_WAVES_PER_SIMD = 4
};

/* These were counted in gfx942's assembly, as vector instructions for each element. */
static const double DIVISION_COST = 4, NARROWING_COST = 1.5;

bool tp_window_has_slices(const tp_pass *pass) {
    const tp_geometry *depth = tp_geometry_on(pass, TP_D);
    return !tp_is_regular(pass) || depth->length > 1 || depth->stride > 1 ||
           pass->max_padding[0].before > 0 || pass->max_padding[0].after > 0;
}

/* Returns whether windows share so little that each is best reduced alone. The shape of the tile
 * then never changes the order of a sum. */
static bool window_is_plain(const tp_pass *pass) {
    const int64_t taps = pass->axis[1].length * pass->axis[2].length;
    return tp_overlap(pass) <= (taps <= MAX_PLAIN_TAPS ? MAX_PLAIN_OVERLAP : 1);
}

tp_pass tp_with_float_lanes(const tp_pass *pass) {
    tp_pass floating = *pass;
    if (pass->ordered_type != TP_NO_TYPE && pass->lane_bytes < 4) {
        floating.ordered_type = TP_NO_TYPE;
        floating.lane_bytes = 4;
        floating.float_lanes = true;
    }
    return floating;
}

const char *tp_tiling_refusal(const tp_pass *given) {
    const tp_pass pass = tp_with_float_lanes(given);
    if (pass.generic || !pass.choices.first_pass || !pass.choices.last_pass)
        return "runs a whole job in one launch";
    if (pass.choices.output_type == TP_NO_TYPE && !tp_pass_has(&pass, TP_SELECTS))
        return "keeps no states for a gradient";
    if (pass.lane_bytes != 4 || !pass.float_lanes || pass.choices.rounding_type != TP_NO_TYPE)
        return "computes in f32";
    if (tp_pass_has(&pass, TP_NORM | (pass.backward ? TP_TAP_SLOPE : 0)))
        return "has no norms, and no gradient that reads x";
    if (pass.choices.least_count)
        return "has no least count";
    if (!tp_strides_are_unsigned(&pass))
        return "takes no negative stride";
    for (int i = 0; i < 3 && tp_is_regular(&pass); i++) {
        const tp_geometry *g = &pass.axis[i];
        const int64_t halo = tp_max(pass.max_padding[i].before, pass.max_padding[i].after);
        if (tp_max(tp_max(tp_reach(g), g->stride), tp_max(g->dilation, halo)) > MAX_REACH)
            return "needs a smaller window, stride and padding";
    }
    return NULL;
}

static void find_forward_halo(const tp_geometry *g, const tp_max_padding *halo, tp_tiling *tiling) {
    const int64_t interleave = tiling->interleave, reach = (tp_reach(g) - 1) / interleave + 1;
    tiling->inputs = (int32_t)((tiling->outputs - 1) * g->stride + reach);
    tiling->pad_before = (int32_t)tp_ceil_div(halo->before, interleave);
    const int64_t after = tp_ceil_div(halo->after, interleave);
    const int64_t unused = tiling->overlaps_tail ? 0 : tiling->inputs - reach;
    tiling->pad_after = (int32_t)tp_min(after, reach);
    tiling->overhang = (int32_t)tp_min(after + unused, tiling->inputs);
    tiling->remainder = tiling->overlaps_tail ? 0 : tiling->outputs - 1;
}

/* Backward, the inputs are the windows that cover some element of the tile. */
static void find_backward_halo(const tp_geometry *g, const tp_max_padding *halo,
                               tp_tiling *tiling) {
    const int64_t stride = g->stride, before = halo->varies ? 0 : g->before;
    const int64_t windows_before = (tp_reach(g) - 1 - before) / stride;
    tiling->windows_before = (int32_t)windows_before;
    tiling->phase = (int32_t)((before + windows_before * stride) / tiling->interleave);
    tiling->inputs = (int32_t)((tiling->outputs - 1 + tiling->phase) / stride + 1);
    tiling->pad_before = (int32_t)tp_ceil_div(tp_max(windows_before, 0), tiling->interleave);
    tiling->overhang = tiling->inputs;
    /* A tile that begins in the padding may lack even its first output. */
    tiling->remainder = tiling->starts_in_padding ? tiling->outputs : tiling->outputs - 1;
    if (!tiling->overlaps_tail)
        return;
    /* An axis that ends one element into a stride has the fewest windows for its tiles. */
    const int64_t after = halo->varies ? 0 : tp_min(g->after, tp_reach(g) - 1);
    const int64_t last_window = tp_floor_divide(1 + before + after - tp_reach(g), stride);
    tiling->overhang = (int32_t)tp_max((stride - 1 + before) / stride - last_window, 0);
    tiling->remainder = (int32_t)stride - 1;
}

bool tp_make_tiling(const tp_pass *pass, int axis, int64_t outputs, int allowed,
                    tp_tiling *tiling) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const tp_max_padding *halo = &pass->max_padding[axis - TP_D];
    if (outputs > TP_LONGEST_TILE || g->length > TP_LONGEST_TILE ||
        outputs % tp_outputs_per_stride(pass, axis))
        return false;
    const bool interleaves = allowed & TP_MAY_INTERLEAVE && g->stride == 1 && outputs > 1 &&
                             g->dilation <= MAX_INTERLEAVE;
    *tiling = (tp_tiling){.outputs = (int32_t)outputs,
                          .taps = (int32_t)g->length,
                          .interleave = interleaves ? (int32_t)g->dilation : 1,
                          .starts_in_padding = pass->backward && halo->varies && halo->before > 0};
    tiling->prefix_suffix = g->dilation == tiling->interleave && outputs > 2 &&
                            g->length >= MIN_STRIDES_TO_SHARE * g->stride &&
                            !window_is_plain(pass) && !tp_pass_scatters(pass) &&
                            (!pass->backward || g->stride == 1);
    /* A prefix's tap index counts from the start of the tile, and must not overflow. */
    tiling->prefix_suffix &=
        !tp_has_indices(pass) || pass->tap_stride[axis - TP_D] < MAX_TAP_INDEX / TP_LONGEST_TILE;
    /* Tiles that overlap store some results twice, so those must be the same both times. */
    const bool repeats_exactly =
        pass->choices.ending != TP_BLENDS && (!tiling->prefix_suffix || tp_pass_selects(pass));
    tiling->overlaps_tail = allowed & TP_MAY_OVERLAP && repeats_exactly &&
                            tiling->interleave == 1 && !tiling->starts_in_padding;
    if (pass->backward)
        find_backward_halo(g, halo, tiling);
    else
        find_forward_halo(g, halo, tiling);
    return tiling->inputs <= TP_LONGEST_TILE;
}

tp_tiling tp_irregular_tiling(int64_t inputs) {
    const int32_t most = (int32_t)inputs;
    return (tp_tiling){1, most, most, .interleave = 1, .pad_after = most - 1, .overhang = most - 1};
}

int64_t tp_count_tiles(const tp_pass *pass, int axis, const tp_tiling *tiling) {
    const int64_t extent = tp_output_extent(pass, axis) +
                           (tiling->starts_in_padding ? tp_geometry_on(pass, axis)->before : 0);
    return tp_ceil_div(extent, (int64_t)tiling->outputs * tiling->interleave) * tiling->interleave;
}

tp_pixels tp_pixels_of(const tp_pass *pass, int64_t group, int64_t start_multiple) {
    tp_pixels pixels = {group, true, start_multiple};
    for (int i = 0; i < TP_VECTOR_OPERANDS; i++) {
        const tp_operand *operand = &pass->operand[i];
        pixels.contiguous_rows &=
            operand->tensor.stride[TP_W] * operand->size == tp_pixel_bytes(pass, i, group);
    }
    return pixels;
}

bool tp_rows_divide(const tp_pass *pass, int64_t start_multiple) {
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    const tp_max_padding *halo = &pass->max_padding[2];
    return tp_is_regular(pass) && !(pass->backward && halo->varies && halo->before > 0) &&
           g->x_extent % (start_multiple * g->stride) == 0 && g->y_extent % start_multiple == 0;
}

int64_t tp_tile_alignment(const tp_pass *pass, int operand, const tp_pixels *pixels) {
    const tp_tensor *tensor = &pass->operand[operand].tensor;
    const int64_t size = pass->operand[operand].size;
    int64_t advance = tp_pixel_bytes(pass, operand, pixels->group);
    if (pixels->contiguous_rows && pixels->start_multiple > 1) {
        const bool is_like_x = (operand >= TP_OUTPUT) == pass->backward;
        advance *= pixels->start_multiple * (is_like_x ? tp_geometry_on(pass, TP_W)->stride : 1);
    }
    int64_t bits = TP_CHUNK_BYTES | tensor->alignment | advance;
    for (int axis = 0; axis < (pixels->contiguous_rows ? TP_W : TP_AXES); axis++) {
        const int64_t at_once = axis == TP_C ? pixels->group : 1;
        if (tensor->extent[axis] > at_once)
            bits |= at_once * tensor->stride[axis] * size;
    }
    return bits & -bits;
}

/* A dilated window may step over the whole of a short axis. */
bool tp_windows_may_be_empty(const tp_pass *pass) {
    for (int i = 0; i < 3; i++) {
        const tp_max_padding *halo = &pass->max_padding[i];
        if (tp_max(halo->before, halo->after) >= tp_reach(&pass->axis[i]) ||
            (pass->axis[i].dilation > 1 && halo->before > 0 && halo->after > 0))
            return true;
    }
    return false;
}

static void define_alignment(const tp_pass *pass, const tp_pixels *pixels, const tp_tiling *across,
                             tp_launch *launch) {
    const bool aligns = tp_needs_alignment(pass);
    int64_t exponents = 0; /* Each operand has four bits. */
    for (int i = 0; i < TP_VECTOR_OPERANDS && aligns; i++)
        if (pass->operand[i].size)
            exponents |= __builtin_ctzll(tp_tile_alignment(pass, i, pixels)) << 4 * i;
    const int64_t aligned_input =
        pass->backward ? across->windows_before : tp_geometry_on(pass, TP_W)->before;
    tp_define(launch, "ALIGNS", aligns);
    tp_define(launch, "ALIGNMENTS", exponents);
    /* A tile's inputs begin this many columns before an aligned one. */
    tp_define(launch, "ALIGNED_INPUT", aligns && pixels->start_multiple > 1 ? aligned_input : 0);
}

void tp_lay_out_tiles(const tp_pass *pass, const tp_pixels *pixels, const tp_tiling *down,
                      const tp_tiling *across, tp_launch *launch) {
    tp_key *key = &launch->key;
    tp_define(launch, "GROUP", pixels->group);
    tp_define(launch, "CONTIGUOUS_ROWS", pixels->contiguous_rows);
    tp_define(launch, "MAY_BE_EMPTY", tp_windows_may_be_empty(pass));
    define_alignment(pass, pixels, across, launch);
#define DEFINE(name, field) tp_define_pair(launch, name, "HW", down->field, across->field)
    DEFINE("OUTPUTS", outputs);
    DEFINE("INPUTS", inputs);
    DEFINE("TAPS", taps);
    DEFINE("INTERLEAVE", interleave);
    DEFINE("PAD_BEFORE", pad_before);
    DEFINE("PAD_AFTER", pad_after);
    DEFINE("OVERHANG", overhang);
    DEFINE("REMAINDER", remainder);
    DEFINE("OVERLAPS_TAIL", overlaps_tail);
    DEFINE("PREFIX_SUFFIX", prefix_suffix);
    DEFINE("WINDOWS_BEFORE", windows_before);
    DEFINE("PHASE", phase);
    DEFINE("STARTS_IN_PADDING", starts_in_padding);
    if (tp_is_regular(pass))
        tp_fix_window(pass, key);
    key->min_waves = MIN_WAVES_PER_SIMD;
    key->fastest_axis = pass->contiguous_axis;
    key->choices.contiguous = 0;
    key->unsigned_offsets = 1;
}

/* ---- Costs ---- */

double tp_term_cost(const tp_pass *pass) {
    const bool scales = pass->backward && tp_pass_has(pass, TP_DIVIDES);
    return (pass->operand[TP_INPUT].size < 4) + tp_pass_selects(pass) + DIVISION_COST * scales +
           tp_pass_scatters(pass);
}

double tp_slide_cost(const tp_pass *pass, int axis, const tp_tiling *tiling) {
    const double merge = tp_has_indices(pass) ? TP_ARGMAX_MERGE_COST : tp_values(pass);
    if (tiling->prefix_suffix)
        return merge * (tiling->inputs + tiling->outputs * 1.5);
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const double terms = pass->backward && tp_is_regular(pass)
                             ? (double)g->length / (double)g->stride
                             : tiling->taps;
    if (tp_pass_scatters(pass))
        return merge * tiling->outputs * terms;
    const int triples = tiling->taps / 2;
    if (tp_pass_selects(pass) && !tp_has_indices(pass))
        return tiling->outputs * triples; /* Each v_max3 takes two more taps. */
    return merge * tiling->outputs * (terms > 1 ? terms - 1 : 0);
}

double tp_result_cost(const tp_pass *pass) {
    const bool divides = !pass->backward && tp_pass_has(pass, TP_DIVIDES);
    return (pass->operand[TP_OUTPUT].size < 4 ? NARROWING_COST : 0) + DIVISION_COST * divides +
           tp_pass_selects(pass) * (tp_has_indices(pass) ? 3 : 1);
}
