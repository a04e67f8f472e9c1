#include "src/pass/cut.h"

#include "problems/job_limits.h"
#include "problems/names.h"
#include "src/pass/packs.h"

/* Counted: from this many strides in a window on, blocks take fewer merges than each window alone.
 */
enum { LEAST_STRIDES_FOR_BLOCKS = 5 };
/* A guess: those of a 3x3 window at stride 1, and of a 5x5. */
enum { MOST_PLAIN_OVERLAP = 9, MOST_PLAIN_TAPS = 25 };
enum { MOST_LABEL = 1 << 29 };    /* a few may be added in 32 bits */
enum { MOST_LAYER_REACH = 1024 }; /* keeps a depth's constants small */

static bool has_labels(const tp_pass *pass) {
    return pass->choices.indexing != TP_NO_INDICES;
}

bool tp_window_is_plain(const tp_pass *pass) {
    const int64_t taps = pass->axis[1].length * pass->axis[2].length;
    return tp_overlap(pass) <= (taps <= MOST_PLAIN_TAPS ? MOST_PLAIN_OVERLAP : 1);
}

tp_pass tp_with_float_lanes(const tp_pass *pass) {
    tp_pass floating = *pass;
    if (pass->ranked_type != TP_NO_TYPE && pass->lane_bytes < 4) {
        floating.ranked_type = TP_NO_TYPE;
        floating.lane_bytes = 4;
        floating.float_lanes = true;
    }
    return floating;
}

static bool every_window_has_a_tap(const tp_geometry *g) {
    return g->before < tp_reach(g) && (g->output - 1) * g->stride - g->before < g->input &&
           (g->dilation <= g->input || g->length == 1);
}

const char *tp_view_refusal(const tp_pass *given) {
    const tp_pass pass = tp_with_float_lanes(given);
    if (pass.chip->vendor != TP_VENDOR_AMD)
        return "is for AMD GPUs, whose wide accesses need no alignment";
    if (pass.generic || !pass.choices.first_pass || !pass.choices.last_pass)
        return "runs a whole job in one launch";
    if (pass.choices.dest_type == TP_NO_TYPE && !tp_pass_has(&pass, TP_SELECTS))
        return "keeps no states for a gradient";
    if (pass.lane_bytes != 4 || !pass.float_lanes || pass.choices.rounding_type != TP_NO_TYPE)
        return "computes in f32";
    if (tp_pass_has(&pass, TP_NORM | (pass.backward ? TP_TAP_SLOPE : 0)))
        return "has no norms, and no gradient that reads x";
    if (!tp_strides_are_unsigned(&pass))
        return "takes no negative stride";
    for (int i = 0; i < 3 && !pass.choices.adaptive; i++) {
        const tp_geometry *g = &pass.axis[i];
        if (tp_max(tp_max(tp_reach(g), g->stride), g->dilation) > MOST_LAYER_REACH)
            return "needs a smaller window and stride";
        if (!every_window_has_a_tap(g))
            return "needs a real tap in every window";
    }
    return NULL;
}

/* Along W a piece is whole periods of the windows. Down H it is one row, whose sources are layers.
 */
static bool cut_adaptive(const tp_pass *pass, int axis, tp_cut *cut) {
    const int64_t from = tp_source_extent(pass, axis), to = tp_dest_extent(pass, axis);
    if (axis == TP_H) {
        cut->sources = cut->advance = cut->visits = 1;
        return cut->dests == 1;
    }
    if (to % cut->dests != 0 || from % (to / cut->dests) != 0 ||
        from / (to / cut->dests) > TP_LONGEST_LINE)
        return false;
    cut->sources = cut->advance = (int32_t)(from / (to / cut->dests));
    cut->visits = (int32_t)tp_most_sources_on(pass, axis);
    cut->alone = to == cut->dests;
    return true;
}

bool tp_cut_axis(const tp_pass *pass, int axis, int64_t dests, bool may_space, tp_cut *cut) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const int64_t spacing = may_space && g->stride == 1 && dests > 1 ? g->dilation : 1;
    *cut = (tp_cut){.dests = (int32_t)dests, .spacing = (int32_t)spacing};
    if (dests > TP_LONGEST_LINE)
        return false;
    if (pass->choices.adaptive)
        return cut_adaptive(pass, axis, cut);

    const int64_t pieces = tp_pieces(pass, axis, cut), reach = (tp_reach(g) - 1) / spacing + 1;
    int64_t origin = g->before, advance = dests * g->stride;
    int64_t sources = (dests - 1) * g->stride + reach;
    if (pass->backward) {
        if (pieces > 1 && dests % g->stride != 0)
            return false;
        origin = (tp_reach(g) - 1 - g->before) / g->stride;
        advance = dests / g->stride;
        cut->phase = (int32_t)((g->before + origin * g->stride) / spacing);
        sources = (dests - 1 + cut->phase) / g->stride + 1;
    }
    /* The last piece is the last of `spacing` that are woven together. */
    const int64_t last = pieces - spacing;
    const int64_t past_sources =
        (last * advance + sources * spacing) - origin - tp_source_extent(pass, axis);
    cut->sources = (int32_t)sources;
    cut->advance = (int32_t)advance;
    cut->origin = (int32_t)origin;
    cut->lead = (int32_t)tp_ceil_div(origin, spacing);
    cut->trail = (int32_t)tp_ceil_div(tp_max(past_sources, 0), spacing);
    cut->lacking = (int32_t)tp_ceil_div(pieces * dests - tp_dest_extent(pass, axis), spacing);
    cut->alone = pieces == 1;
    cut->visits = (int32_t)g->length;
    cut->by_blocks = g->dilation == spacing && g->length >= LEAST_STRIDES_FOR_BLOCKS * g->stride &&
                     dests > 2 && !tp_window_is_plain(pass) && !tp_pass_is_routed(pass) &&
                     (!pass->backward || g->stride == 1);
    /* By blocks, labels count along the whole line. */
    cut->by_blocks &= !has_labels(pass) || pass->label_weight[axis - TP_D] < MOST_LABEL / sources;
    return sources <= TP_LONGEST_LINE && g->length <= TP_LONGEST_LINE;
}

bool tp_pixels_are_joined(const tp_pass *pass, int64_t channels) {
    for (int i = 0; i < TP_MOVED_IN_RUNS; i++) {
        const tp_tensor *tensor = &pass->operand[i].tensor;
        if (pass->operand[i].size && tensor->extent[TP_W] > 1 &&
            tensor->stride[TP_W] != tp_channels_in(pass, i, channels))
            return false;
    }
    return true;
}

void tp_lay_out_view(const tp_pass *pass, int64_t channels, const tp_cut *down,
                     const tp_cut *across, tp_launch *launch) {
    tp_key *key = &launch->key;
    bool disjoint = tp_pass_is_routed(pass) && !pass->choices.adaptive;
    for (int i = 0; i < 3; i++)
        disjoint &= tp_reach(&pass->axis[i]) <= pass->axis[i].stride;
    tp_define(launch, "GROUP", channels);
    tp_define(launch, "JOINED", tp_pixels_are_joined(pass, channels));
    tp_define(launch, "DISJOINT", disjoint);
#define DEFINE(name, field) tp_define_pair(launch, name, "HW", down->field, across->field)
    DEFINE("DESTS", dests);
    DEFINE("SOURCES", sources);
    DEFINE("ADVANCE", advance);
    DEFINE("ORIGIN", origin);
    DEFINE("SPACING", spacing);
    DEFINE("PHASE", phase);
    DEFINE("LEAD", lead);
    DEFINE("TRAIL", trail);
    DEFINE("LACKING", lacking);
    DEFINE("ALONE", alone);
    DEFINE("VISITS", visits);
    DEFINE("BY_BLOCKS", by_blocks);
    if (!pass->choices.adaptive)
        tp_fix_window(pass, key);
    key->least_waves = 4; /* unrolled code would otherwise take every register that there is */
    key->fastest_axis = pass->contiguous_axis;
    key->choices.contiguous = 0;
    key->unsigned_offsets = 1;
    key->uncut_axes = down->alone << TP_H | across->alone << TP_W;
}

double tp_term_cost(const tp_pass *pass) {
    const bool scales = pass->backward && tp_pass_has(pass, TP_DIVIDES);
    return (pass->operand[TP_SOURCE].size < 4) + (tp_pass_selects(pass) ? 0.5 : 0) + 2 * scales +
           tp_pass_is_routed(pass);
}

double tp_slide_cost(const tp_pass *pass, int axis, const tp_cut *cut) {
    const double merge = has_labels(pass) ? 3 : tp_values(pass);
    if (cut->by_blocks)
        return merge * (cut->sources + cut->dests * 1.5);
    const tp_geometry *g = tp_geometry_on(pass, axis);
    const double terms = pass->backward && !pass->choices.adaptive
                             ? (double)g->length / (double)g->stride
                             : cut->visits;
    if (tp_pass_is_routed(pass))
        return merge * cut->dests * terms;
    const int triples = cut->visits / 2;
    if (tp_pass_selects(pass) && !has_labels(pass))
        return cut->dests * triples;
    return merge * cut->dests * (terms > 1 ? terms - 1 : 0);
}

double tp_result_cost(const tp_pass *pass) {
    const bool divides = !pass->backward && tp_pass_has(pass, TP_DIVIDES);
    return (pass->operand[TP_DEST].size < 4 ? 1.5 : 0) + 2 * divides +
           (tp_pass_selects(pass) && has_labels(pass));
}
