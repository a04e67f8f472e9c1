/* The shape of a block never depends on the batch. */
#include "problems/error.h"
#include "src/pass/cut.h"

#include <math.h>

/* All counted. */
enum {
    SHARED_BYTES_A_THREAD = 64, /* a compute unit of 64 KB then holds four waves on each SIMD */
    SPARE_SHARED_BYTES = 8,     /* for the count of rounds */
    MOST_ROWS = 16,
    MOST_COLUMNS = 24,
    MOST_LABELLED_SOURCES = 44, /* each takes two registers */
    MOST_ROUTED_SOURCES = 42,   /* likewise, beside what later rounds need */
    MOST_ROUTED_COLUMNS = 16,   /* each has code for every tap */
    MOST_CHEAP_MARGINS = 4,
    MOST_FEW_PIECES = 4, /* nearly every wave then has a lane at an edge */
    WIDTHS_TRIED = 3,
    FIXED_COST = 50,  /* of each phase */
    ROUTING_COST = 14 /* of taking an index apart, and adding to the sheet */
};

static const double MOST_LINES_TOUCHED = 1.2; /* a guess, as are the next two */
static const double THREAD_COST = 10, THREADS_THAT_DOUBLE_WAITS = 8192;

typedef struct block {
    tp_cut down, across;
    int64_t threads, planes, pieces[2], held;
    double cost;  /* of a sample */
    double score; /* the same, with what else speaks against it */
} block;

/* The kernel takes an index apart as a row-major position or a tap number. */
static bool can_route(const tp_pass *pass) {
    const int64_t *stride = pass->index_stride;
    const bool row_major =
        stride[TP_W] > 0 && stride[TP_H] > (pass->axis[2].input - 1) * stride[TP_W];
    return !pass->choices.dilated && (pass->choices.indexing == TP_INDEX_IS_LABEL || row_major);
}

static bool can_cross(const tp_pass *pass) {
    return !pass->choices.adaptive && pass->rank > 1 && !tp_axis_is_reduced(pass, TP_D) &&
           (!tp_pass_is_routed(pass) || can_route(pass));
}

static bool cut(const tp_pass *pass, int axis, int64_t dests, tp_cut *line) {
    if (!tp_cut_axis(pass, axis, dests, false, line))
        return false;
    if (tp_pass_is_routed(pass))
        return axis == TP_H ? line->sources <= MOST_ROUTED_SOURCES
                            : dests <= tp_max(MOST_ROUTED_COLUMNS, pass->axis[2].stride);
    return line->sources * tp_values(pass) <=
           (pass->choices.indexing ? MOST_LABELLED_SOURCES : TP_LONGEST_LINE);
}

/* Whether pieces without padding take a path of their own. */
static bool splits_edges(const tp_pass *pass, int axis, const tp_cut *line) {
    return line->lead + line->trail > MOST_CHEAP_MARGINS &&
           tp_pieces(pass, axis, line) > MOST_FEW_PIECES;
}

static double cost_of_line(const tp_pass *pass, int axis, const tp_cut *line) {
    const int margins = line->lead + line->trail;
    const int sources = line->sources - (line->alone ? margins : 0);
    const double edges = line->alone || splits_edges(pass, axis, line) ? 0 : 4 * margins;
    const double merges = tp_slide_cost(pass, axis, line);
    const bool labels = pass->choices.indexing != TP_NO_INDICES;
    if (axis == TP_H)
        return FIXED_COST + edges + sources * (2 + tp_term_cost(pass)) + line->dests +
               (tp_pass_is_routed(pass) ? sources * ROUTING_COST : merges);
    return FIXED_COST + edges + sources * (labels ? 3 : 1.5) +
           merges * (labels && !pass->backward ? 2 : 1) + line->dests * (1 + tp_result_cost(pass));
}

/* Over those that it needs, by a block that has this many of each pixel's channels. */
static double lines_touched(const tp_pass *pass, int64_t planes) {
    const int64_t channels = tp_dest_extent(pass, TP_C);
    double needed = 0, touched = 0;
    for (int i = 0; i < TP_OPERANDS; i++) {
        const int64_t size = pass->operand[i].size, own = tp_min(planes, channels) * size;
        const int64_t straddles = channels * size % TP_LINE_BYTES ? TP_LINE_BYTES : 0;
        needed += (double)own;
        touched += (double)tp_min(tp_max(own + straddles, TP_LINE_BYTES), channels * size);
    }
    return pass->contiguous_axis == TP_C ? touched / needed : 1;
}

/* Gives a block that has its pieces along W as many planes and pieces down H as fit. */
static bool fill_block(const tp_pass *pass, block *b) {
    const int64_t channels = tp_dest_extent(pass, TP_C), rows = b->down.dests;
    const int64_t all_down = tp_pieces(pass, TP_H, &b->down);
    const int64_t reached = (b->pieces[1] - 1) * b->across.advance + b->across.sources;
    b->held = b->across.alone ? reached - b->across.lead - b->across.trail
                              : tp_min(reached, tp_source_extent(pass, TP_W));
    const int64_t slots = (tp_min(b->threads * SHARED_BYTES_A_THREAD, pass->chip->shared_bytes) -
                           SPARE_SHARED_BYTES) /
                          (4 * tp_values(pass) + (pass->choices.indexing != TP_NO_INDICES));
    const int64_t room = tp_min(tp_min(b->threads / b->held, b->threads / (rows * b->pieces[1])),
                                (slots / b->held - 1) / rows);
    if (room < 1)
        return false;
    if (pass->contiguous_axis == TP_C) {
        /* The fewest that use the lines well, as more leave less room for rows. */
        b->planes = 1;
        while (2 * b->planes <= room && lines_touched(pass, b->planes) > MOST_LINES_TOUCHED)
            b->planes *= 2;
        if (channels <= tp_min(room, 2 * b->planes))
            b->planes = channels;
        b->pieces[0] = tp_evenly(all_down, room / b->planes);
    } else {
        b->pieces[0] = tp_evenly(all_down, room);
        b->planes = tp_evenly(channels, room / b->pieces[0]);
    }

    const int64_t wave = pass->chip->wave_width, columns = b->planes * b->pieces[0];
    const double blocks = (double)(tp_ceil_div(channels, b->planes) * tp_dest_extent(pass, TP_D) *
                                   tp_ceil_div(all_down, b->pieces[0]) *
                                   tp_ceil_div(tp_pieces(pass, TP_W, &b->across), b->pieces[1]));
    const double down = (double)(tp_ceil_div(columns * b->held, wave) * wave);
    const double across = (double)(tp_ceil_div(columns * rows * b->pieces[1], wave) * wave);
    b->cost =
        blocks * (down * cost_of_line(pass, TP_H, &b->down) +
                  across * cost_of_line(pass, TP_W, &b->across) + THREAD_COST * (double)b->threads);
    /* Memory moves whole lines, and a large block waits longer at its barrier. */
    const double excess = fmax(lines_touched(pass, b->planes) / MOST_LINES_TOUCHED, 1);
    b->score = b->cost * excess * excess * (1 + (double)b->threads / THREADS_THAT_DOUBLE_WAITS);
    return true;
}

/* Of the widest blocks that fit these cuts and threads, keeps one that beats `best`. */
static void try_widths(const tp_pass *pass, block b, block *best) {
    const int64_t all = tp_pieces(pass, TP_W, &b.across);
    const int64_t in_sheet = b.threads / tp_max(b.across.advance, 1) + b.across.sources;
    int64_t most = tp_min(all, tp_min(b.threads / b.down.dests, in_sheet));
    for (int tried = 0; most >= 1 && tried < WIDTHS_TRIED; most = b.pieces[1] * 7 / 8) {
        b.pieces[1] = tp_evenly(all, most);
        if (!fill_block(pass, &b))
            continue;
        tried += lines_touched(pass, b.planes) <= MOST_LINES_TOUCHED;
        if (b.score < best->score)
            *best = b;
    }
}

static bool find_block(const tp_pass *pass, const tp_choice *choice, block *best) {
    const int64_t *knob = choice->knob;
    const int64_t least_rows = knob[TP_KNOB_BAND] ? knob[TP_KNOB_BAND] : 1;
    const int64_t least_columns = knob[TP_KNOB_COLUMNS] ? knob[TP_KNOB_COLUMNS] : 1;
    /* Backward, a piece is whole strides. */
    const int64_t step_down = pass->backward ? pass->axis[1].stride : 1;
    const int64_t step_across = pass->backward ? pass->axis[2].stride : 1;
    const int64_t most_rows = knob[TP_KNOB_BAND] ? least_rows : tp_max(MOST_ROWS, step_down);
    const int64_t most_columns =
        knob[TP_KNOB_COLUMNS] ? least_columns : tp_max(MOST_COLUMNS, step_across);
    block b = {0};
    *best = (block){.score = INFINITY};
    if (!can_cross(pass))
        return false;
    for (int64_t rows = least_rows; rows <= most_rows; rows++) {
        if (!cut(pass, TP_H, rows, &b.down))
            continue;
        for (int64_t columns = least_columns; columns <= most_columns; columns++) {
            if (!cut(pass, TP_W, columns, &b.across))
                continue;
            b.threads = knob[TP_KNOB_THREADS] ? knob[TP_KNOB_THREADS] : TP_USUAL_THREADS;
            do
                try_widths(pass, b, best);
            while (!knob[TP_KNOB_THREADS] && (b.threads *= 2) <= pass->chip->block_threads);
        }
    }
    return best->threads != 0;
}

static double price(const tp_pass *pass) {
    block b;
    return find_block(pass, &(tp_choice){0}, &b) ? b.score : 0;
}

static void settle(const tp_pass *pass, tp_choice *choice) {
    block b;
    if (!find_block(pass, choice, &b))
        return;
    choice->knob[TP_KNOB_BAND] = b.down.dests;
    choice->knob[TP_KNOB_COLUMNS] = b.across.dests;
    choice->knob[TP_KNOB_THREADS] = b.threads;
}

static tilepool_status lay_out(const tp_pass *pass, const tp_choice *choice, tp_work *work,
                               tp_launch *launch) {
    block b;
    if (!find_block(pass, choice, &b))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline cross needs a sliding window on H and W whose pieces fit the "
                       "registers and, for a selection's gradient, no dilation and row-major "
                       "indices");
    tp_lay_out_view(pass, 1, &b.down, &b.across, launch);
    tp_define_pair(launch, "SPLITS_EDGES", "HW", splits_edges(pass, TP_H, &b.down),
                   splits_edges(pass, TP_W, &b.across));
    tp_define(launch, "PLANES", b.planes);
    tp_define_pair(launch, "PIECES", "HW", b.pieces[0], b.pieces[1]);
    tp_define(launch, "HELD", b.held);
    tp_join_units(work, TP_C, b.planes);
    tp_join_units(work, TP_H, b.pieces[0] * b.down.dests);
    tp_join_units(work, TP_W, b.pieces[1] * b.across.dests);
    launch->key.synchronises = 1;
    launch->units_per_block = 1;
    return TILEPOOL_OK;
}

const tp_pipeline_def tp_pipeline_cross = {
    .name = "cross",
    .purpose = "large windows on two axes, on AMD",
    .knobs = TP_USUAL_KNOBS | TP_HAS(COLUMNS) | TP_HAS(BAND),
    .supports = TP_MANY_VALUES,
    .packing = TP_NO_PACKS,
    .refusal = tp_view_refusal,
    .gpu = {.price = price, .settle = settle},
    .lay_out = lay_out,
    .reshape = tp_with_float_lanes,
};
