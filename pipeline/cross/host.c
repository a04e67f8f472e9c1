#include "src/policy/cross.h"

#include "problems/error.h"
#include "src/pass/cut.h"

#include <math.h>

enum {
    SHARED_BYTES_A_THREAD = 64, /* a compute unit of 64 KB then holds four waves on each SIMD */
    SPARE_SHARED_BYTES = 8,     /* for the count of rounds */
    MOST_ROWS = 16,
    MOST_COLUMNS = 24,
    MOST_LABELLED_SOURCES = 44, /* each takes two registers */
    MOST_ROUTED_SOURCES = 42,   /* likewise, beside what later rounds need */
    MOST_ROUTED_COLUMNS = 16,   /* each has code for every tap */
    WIDTHS_TRIED = 3,
    FIXED_COST = 50,  /* of each phase */
    ROUTING_COST = 14 /* of taking an index apart, and adding to the sheet */
};

static const double MOST_LINES_TOUCHED = 1.2;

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
    /* With few pieces, nearly every wave has a lane at an edge. */
    line->splits_edges = line->lead + line->trail > 4 && tp_pieces(pass, axis, line) > 4;
    if (tp_pass_is_routed(pass))
        return axis == TP_H ? line->sources <= MOST_ROUTED_SOURCES
                            : dests <= tp_max(MOST_ROUTED_COLUMNS, pass->axis[2].stride);
    return !pass->choices.indexing || line->sources <= MOST_LABELLED_SOURCES;
}

static double cost_of_line(const tp_pass *pass, int axis, const tp_cut *line) {
    const int margins = line->lead + line->trail;
    const int sources = line->sources - (line->alone ? margins : 0);
    const double edges = line->alone || line->splits_edges ? 0 : 4 * margins;
    const double merges = tp_slide_cost(pass, axis, line);
    const bool labels = pass->choices.indexing != TP_NO_INDICES;
    if (axis == TP_H)
        return FIXED_COST + edges + sources * (2 + tp_term_cost(pass)) + line->dests +
               (tp_pass_is_routed(pass) ? sources * ROUTING_COST : merges);
    return FIXED_COST + edges + sources * (labels ? 3 : 1.5) +
           merges * (labels && !pass->backward ? 2 : 1) + line->dests * (1 + tp_result_cost(pass));
}

/* As many of `all` as `most` allows, but no more than it takes to cover them as few times. */
static int64_t evenly(int64_t all, int64_t most) {
    return tp_ceil_div(all, tp_ceil_div(all, most));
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
                          (pass->choices.indexing ? 5 : 4);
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
        b->pieces[0] = evenly(all_down, room / b->planes);
    } else {
        b->pieces[0] = evenly(all_down, room);
        b->planes = evenly(channels, room / b->pieces[0]);
    }

    const int64_t wave = pass->chip->wave_width, columns = b->planes * b->pieces[0];
    const double blocks = (double)(tp_ceil_div(channels, b->planes) * tp_dest_extent(pass, TP_D) *
                                   tp_ceil_div(all_down, b->pieces[0]) *
                                   tp_ceil_div(tp_pieces(pass, TP_W, &b->across), b->pieces[1]));
    const double down = (double)(tp_ceil_div(columns * b->held, wave) * wave);
    const double across = (double)(tp_ceil_div(columns * rows * b->pieces[1], wave) * wave);
    b->cost = blocks * (down * cost_of_line(pass, TP_H, &b->down) +
                        across * cost_of_line(pass, TP_W, &b->across) + 10.0 * (double)b->threads);
    /* Memory moves whole lines, and a large block waits longer at its barrier. */
    const double excess = fmax(lines_touched(pass, b->planes) / MOST_LINES_TOUCHED, 1);
    b->score = b->cost * excess * excess * (1 + (double)b->threads / 8192);
    return true;
}

/* Of the widest blocks that fit these cuts and threads, keeps one that beats `best`. */
static void try_widths(const tp_pass *pass, block b, block *best) {
    const int64_t all = tp_pieces(pass, TP_W, &b.across);
    const int64_t in_sheet = b.threads / tp_max(b.across.advance, 1) + b.across.sources;
    int64_t most = tp_min(all, tp_min(b.threads / b.down.dests, in_sheet));
    for (int tried = 0; most >= 1 && tried < WIDTHS_TRIED; most = b.pieces[1] * 7 / 8) {
        b.pieces[1] = evenly(all, most);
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

double tp_choose_cross(const tp_pass *pass, tp_choice *choice) {
    block b;
    tp_default_knob(choice, TP_KNOB_WIDTH, 1);
    if (tp_view_refusal(pass) || !find_block(pass, choice, &b))
        return 0;
    choice->knob[TP_KNOB_BAND] = b.down.dests;
    choice->knob[TP_KNOB_COLUMNS] = b.across.dests;
    choice->knob[TP_KNOB_THREADS] = b.threads;
    return b.score;
}

tilepool_status tp_lay_out_cross(const tp_pass *pass, const tp_choice *choice, tp_launch *launch,
                                 int64_t per_unit[TP_AXES]) {
    block b;
    if (!find_block(pass, choice, &b))
        return tp_fail(TILEPOOL_UNSUPPORTED,
                       "pipeline cross needs a sliding window on H and W whose pieces fit the "
                       "registers and, for a selection's gradient, no dilation and row-major "
                       "indices");
    tp_key *key = &launch->key;
    tp_describe_view(pass, 1, key);
    key->cut[0] = b.down;
    key->cut[1] = b.across;
    key->planes = (int32_t)b.planes;
    key->held = (int32_t)b.held;
    for (int i = 0; i < 2; i++) {
        key->pieces[i] = (int32_t)b.pieces[i];
        per_unit[TP_H + i] = b.pieces[i] * key->cut[i].dests;
    }
    per_unit[TP_C] = b.planes;
    key->synchronises = 1;
    launch->units_per_block = 1;
    return TILEPOOL_OK;
}
