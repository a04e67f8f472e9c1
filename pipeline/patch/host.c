/* A layer has at most two shapes of patch, for small and for large batches. */
#include "problems/error.h"
#include "src/pass/cut.h"
#include "src/pass/packs.h"

#include <math.h>

/* All counted. */
enum {
    /* Bytes of x or dx for a thread. Fewer leave too few loads in flight; with more, a tensor of
     * 20 MB no longer fills gfx942. One that fills the chip twice over gets twice as many. */
    USUAL_BYTES = 72,
    MOST_CHANNELS = 16,
    MOST_ROW_ELEMENTS = 64, /* a run of 64-bit indices then fits TP_MOST_RUN_WORDS */
    MOST_TERMS = 256,       /* bounds the code, and the time to compile it */
    MOST_LAYERS = 16,
    MOST_LIVE_VALUES = 104, /* of the 128 registers that leave room for four waves on a SIMD */
    LAYER_REGISTERS = 16,   /* for the addresses and labels that layers keep */
    FIXED_COST = 55         /* finding a unit and its addresses */
};

typedef struct patch {
    int64_t channels, layers[2];
    tp_cut down, across;
} patch;

static bool can_group(const tp_pass *pass, int64_t channels) {
    for (int i = 0; i < TP_MOVED_IN_RUNS && channels > 1; i++)
        if (pass->operand[i].size && !tp_is_contiguous(&pass->operand[i], TP_C) &&
            !tp_is_shared(pass, i, TP_C))
            return false;
    return tp_dest_extent(pass, TP_C) % channels == 0 && channels <= MOST_CHANNELS;
}

static patch with_layers(const tp_pass *pass, int64_t channels) {
    return (patch){.channels = channels,
                   .layers = {tp_most_sources_on(pass, TP_D),
                              pass->choices.adaptive ? tp_most_sources_on(pass, TP_H) : 1}};
}

/* A run of joined pixels has no spaces. */
static bool cut_across(const tp_pass *pass, int64_t columns, patch *p) {
    return tp_cut_axis(pass, TP_W, columns, !tp_pixels_are_joined(pass, p->channels), &p->across);
}

/* The registers that one layer's loads fill. */
static int64_t words_loaded(const tp_pass *pass, const patch *p) {
    const tp_cut *across = &p->across;
    const int64_t core = tp_pixels_are_joined(pass, p->channels)
                             ? tp_max(across->sources - across->lead - across->trail, 0)
                             : 0;
    int64_t words = 0;
    for (int i = TP_SOURCE; i < TP_DEST; i++) {
        const int64_t pixel = tp_channels_in(pass, i, p->channels) * pass->operand[i].size;
        words += tp_ceil_div(core * pixel, 4) + (across->sources - core) * tp_ceil_div(pixel, 4);
    }
    return words * p->down.sources;
}

/* An estimate of the values that are live at once, fitted to what clang 22 allocates. */
static int64_t live_values(const tp_pass *pass, const patch *p) {
    const bool routed = tp_pass_is_routed(pass);
    const bool layered = p->layers[0] * p->layers[1] > 1, one_row = p->down.dests == 1;
    const int64_t row_dests = p->channels * p->across.dests;
    /* As TP_STREAMS_OUT. */
    const bool streams = pass->backward && !layered && p->down.sources == 1;
    const int64_t held = streams ? 0 : row_dests * p->down.dests;
    const int64_t at_work = (layered && !routed ? held : 0) + (one_row && !streams ? 0 : row_dests);
    const int64_t states = (held + at_work) * (tp_values(pass) + tp_pass_is_labelled(pass));
    /* With one row of destinations, a source is done with soon after it arrives. */
    const int64_t loaded = words_loaded(pass, p) * (one_row && !layered ? 3 : 4) / 4;
    /* In the first layer the loads' registers come free as the states' fill. */
    int64_t overlapping = tp_min(states, loaded) / (routed ? 4 : 2);
    if (routed && layered)
        overlapping = states + LAYER_REGISTERS;
    else if (routed && tp_overlap(pass) > 4)
        overlapping += held / 4; /* shares that wait to be added */
    return p->channels * p->across.sources * tp_values(pass) + tp_max(states, loaded) + overlapping;
}

static bool fits(const tp_pass *pass, const patch *p) {
    const int64_t row_sources = p->channels * p->across.sources;
    return p->layers[0] <= MOST_LAYERS && p->layers[1] <= MOST_LAYERS &&
           tp_max(row_sources, p->channels * p->across.dests) <= MOST_ROW_ELEMENTS &&
           p->layers[0] * p->layers[1] * row_sources * p->down.sources <= MOST_TERMS &&
           live_values(pass, p) <= MOST_LIVE_VALUES;
}

/* An access also takes an address, and the memory pipeline's time for each line that it touches. */
static double cost_of_run(int64_t bytes) {
    return (double)tp_ceil_div(bytes, TP_CHUNK_BYTES) * (2 + (double)bytes / 32) + 1;
}

static double cost_of_accesses(const tp_pass *pass, const patch *p, int operand) {
    const bool reads = operand < TP_DEST;
    const int64_t pixel = tp_channels_in(pass, operand, p->channels) * pass->operand[operand].size;
    const int64_t columns = reads ? p->across.sources : p->across.dests;
    const int64_t margins = reads ? p->across.lead + p->across.trail : p->across.lacking;
    const int64_t joined =
        tp_pixels_are_joined(pass, p->channels) ? tp_max(columns - margins, 0) : 0;
    const int64_t apart = joined && p->across.alone ? 0 : columns - joined;
    const int64_t rows = reads ? p->down.sources * p->layers[0] * p->layers[1] : p->down.dests;
    return pixel ? (double)rows * ((joined ? cost_of_run(joined * pixel) : 0) +
                                   (double)apart * cost_of_run(pixel))
                 : 0;
}

static double cost_of_unit(const tp_pass *pass, const patch *p) {
    const tp_cut *down = &p->down, *across = &p->across;
    const double row_cost = tp_slide_cost(pass, TP_W, across), dests = down->dests * across->dests;
    const double column_cost = tp_slide_cost(pass, TP_H, down);
    const double merges = tp_pass_is_routed(pass)
                              ? row_cost * column_cost / 3
                              : row_cost * down->sources + column_cost * across->dests;
    const double masks =
        (across->lead + across->trail) * down->sources + (down->lead + down->trail) * across->dests;
    const double layer = tp_term_cost(pass) * down->sources * across->sources + masks + merges;
    const double layers = (double)(p->layers[0] * p->layers[1]);
    double cost = FIXED_COST + (double)p->channels * (layers * layer + (layers - 1) * 2 * dests +
                                                      tp_result_cost(pass) * dests);
    for (int i = 0; i < TP_OPERANDS; i++)
        cost += cost_of_accesses(pass, p, i);
    return cost;
}

static double units_of(const tp_pass *pass, const patch *p) {
    const int64_t groups = tp_dest_extent(pass, TP_C) / p->channels;
    return (double)(groups * tp_dest_extent(pass, TP_D) * tp_pieces(pass, TP_H, &p->down) *
                    tp_pieces(pass, TP_W, &p->across));
}

static bool allows(const tp_choice *choice, tp_knob knob, int64_t value, int64_t most) {
    return choice->knob[knob] ? choice->knob[knob] == value : value <= most;
}

/* Fills in the best patch that the knobs allow. Returns its price, or 0 if there is none. */
static double search(const tp_pass *pass, tp_choice *choice) {
    const tp_operand *large = &pass->operand[pass->backward ? TP_DEST : TP_SOURCE];
    const double bytes = (double)large->size * (double)(pass->backward ? tp_dest_elements(pass)
                                                                       : tp_source_elements(pass));
    const double threads = (double)pass->chip->compute_units * TP_THREADS_TO_FILL_UNIT;
    const bool plentiful =
        bytes * (double)tp_dest_extent(pass, TP_N) >= 2 * USUAL_BYTES * threads &&
        tp_window_is_plain(pass);
    const int usual_bytes = USUAL_BYTES * (plentiful ? 2 : 1);
    const tp_choice given = *choice;
    double least = INFINITY, cost = 0;
    for (int64_t channels = 1; channels <= MOST_CHANNELS; channels++) {
        if (!can_group(pass, channels) || !allows(&given, TP_KNOB_GROUP, channels, MOST_CHANNELS))
            continue;
        patch p = with_layers(pass, channels);
        for (int64_t columns = 1; columns * channels <= MOST_ROW_ELEMENTS; columns++) {
            if (!allows(&given, TP_KNOB_COLUMNS, columns, tp_dest_extent(pass, TP_W)) ||
                !cut_across(pass, columns, &p))
                continue;
            for (int64_t rows = 1;
                 rows * columns * channels <= MOST_TERMS && rows <= TP_LONGEST_LINE; rows++) {
                if (!allows(&given, TP_KNOB_BAND, rows, tp_dest_extent(pass, TP_H)) ||
                    !tp_cut_axis(pass, TP_H, rows, true, &p.down) || !fits(pass, &p))
                    continue;
                const double units = units_of(pass, &p), own = units * cost_of_unit(pass, &p);
                const double excess = fmax(bytes / units / usual_bytes, 1);
                const double score = own * excess * excess * excess;
                if (score >= least)
                    continue;
                least = score;
                cost = own;
                choice->knob[TP_KNOB_GROUP] = channels;
                choice->knob[TP_KNOB_COLUMNS] = columns;
                choice->knob[TP_KNOB_BAND] = rows;
            }
        }
    }
    return cost;
}

/* One long run of taps is better shared among threads. */
static double price(const tp_pass *pass) {
    return tp_can_split(pass) ? 0 : search(pass, &(tp_choice){0});
}

static bool is_best(const tp_pass *pass) {
    return tp_window_is_plain(pass) && price(pass) > 0;
}

static void settle(const tp_pass *pass, tp_choice *choice) {
    search(pass, choice);
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    const int64_t *knob = choice->knob;
    patch p = with_layers(pass, knob[TP_KNOB_GROUP]);
    if (!p.channels || !knob[TP_KNOB_COLUMNS] || !knob[TP_KNOB_BAND] ||
        !can_group(pass, p.channels) ||
        !tp_cut_axis(pass, TP_H, knob[TP_KNOB_BAND], true, &p.down) ||
        !cut_across(pass, knob[TP_KNOB_COLUMNS], &p) || !fits(pass, &p))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline patch needs a patch that fits the registers, whose group divides "
                       "neighbouring channels and, backward, whose sides are whole strides");
    tp_lay_out_view(pass, p.channels, &p.down, &p.across, launch);
    tp_define_pair(launch, "LAYERS", "DH", p.layers[0], p.layers[1]);
    tp_join_units(work, TP_C, p.channels);
    work->units[TP_H] = tp_pieces(pass, TP_H, &p.down);
    work->units[TP_W] = tp_pieces(pass, TP_W, &p.across);
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_patch = {
    .name = "patch",
    .purpose = "small and adaptive windows on AMD",
    .knobs = TP_USUAL_KNOBS | TP_HAS(COLUMNS) | TP_HAS(BAND) | TP_HAS(GROUP),
    .supports = TP_MANY_VALUES,
    .packing = TP_NO_PACKS,
    .refusal = tp_view_refusal,
    .gpu = {.is_best = is_best, .price = price, .settle = settle},
    .lay_out = lay_out,
    .reshape = tp_with_float_lanes,
};
