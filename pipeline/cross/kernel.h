/* cross: a large window of two axes, one axis after the other, in one block.
 *
 * First each thread reduces a piece of one column down H, into a sheet in shared memory. Then each
 * reduces a piece of one row of the sheet along W. A block covers TP_PLANES channels, TP_PIECES_H
 * by TP_PIECES_W pieces, and the TP_HELD real columns that those read.
 *
 * The gradient of a selection goes the same way. Of the windows in one column, all that selected a
 * row selected the same element of it, so their dy can be added before W is looked at. Indices that
 * no pooling made may disagree; their terms wait for another round, of at most a window's width. */
#pragma once
#include "tile/unit.h"
#include "tile/view/piece_ends.h"

enum {
    TP_BLOCK_ROWS = TP_PIECES_H * TP_DESTS_H,
    TP_BLOCK_LINES = TP_PLANES * TP_BLOCK_ROWS,
    TP_PITCH = TP_BLOCK_LINES | 1, /* odd, so that neighbouring columns meet no bank twice */
    TP_CHANNELS_LAST = TP_FASTEST_AXIS == TP_C
};

/* Forward, `tap` is the row that was selected. Backward, it is the column that a sum is for. */
typedef struct tp_sheet {
    float value[TP_VALUES][TP_HELD * TP_PITCH];
    tp_i8 tap[TP_INDEXING != TP_NO_INDICES ? TP_HELD * TP_PITCH : 1];
    int rounds; /* that some thread has asked for */
} tp_sheet;

enum { TP_NO_COLUMN = -1 };

enum { TP_ROW_SLOTS = TP_CHANNELS_LAST ? TP_PLANES : 1 };

TP_FN int tp_slot(int plane, int row) {
    return row * TP_ROW_SLOTS + plane * (TP_CHANNELS_LAST ? 1 : TP_BLOCK_ROWS);
}

/* Where a line of terms comes from: down H a column of x or dy, and along W a row of the sheet. */
typedef struct tp_feed {
    tp_spot source;
    const tp_sheet *sheet;
    int slot; /* of the line's first row, or of the first column held */
    tp_coord first_held;
} tp_feed;

/* One source in global memory: where it is, and then its bits as they were loaded. */
typedef struct tp_raw_term {
    tp_address address[2];
    tp_u32 element[1], companion[2];
} tp_raw_term;

TP_FN tp_raw_term tp_locate_down(const tp_args *a, tp_spot top, tp_line down, int row) {
    tp_raw_term raw = {{0, 0}, {0}, {0, 0}};
    TP_UNROLL
    for (int feed = 0; feed < TP_FEEDS; feed++)
        raw.address[feed] = tp_plane_address(a, TP_FED_BY(feed), top) +
                            (tp_address)top.at[TP_W] * tp_step(a, TP_FED_BY(feed), TP_W) +
                            tp_along(down, row, tp_step(a, TP_FED_BY(feed), TP_H));
    return raw;
}

TP_FN tp_raw_term tp_fetch_down(const tp_args *a, tp_raw_term raw) {
    TP_UNROLL
    for (int feed = 0; feed < TP_FEEDS; feed++)
        tp_read_bytes(tp_pointer(a, TP_FED_BY(feed), raw.address[feed]),
                      tp_size_of(a, TP_FED_BY(feed)), feed ? raw.companion : raw.element);
    return raw;
}

TP_FN tp_state tp_term_down(const tp_args *a, tp_spot top, tp_line down, int row, tp_raw_term raw) {
    tp_reals divisor = TP_SPLAT(tp_reals, 1);
    if (TP_BACKWARD && tp_has(a, TP_DIVIDES))
        divisor =
            tp_divisor_of(a, top, tp_counted_taps_at(a, top, TP_W) * tp_taps_counted(a, down, row));
    return tp_term_of(a, raw.element[0],
                      tp_element_in(raw.companion, tp_size_of(a, TP_COMPANION), 1, 0, 0), divisor);
}

TP_FN tp_state tp_term_across(const tp_args *a, tp_feed from, tp_line across, int column) {
    const int slot = from.slot + (int)(tp_position(across, column) - from.first_held) * TP_PITCH;
    tp_state term = tp_state_of(tp_splat(0), tp_splat_int(0));
    TP_EACH_VALUE(k) TP_VALUE(term, k) = tp_splat(from.sheet->value[k][slot]);
    if (tp_indexing(a) == TP_NO_INDICES)
        return term;
    const int tap = from.sheet->tap[slot];
    term.label = TP_BACKWARD ? tp_splat_int(tap) : tp_tap_label(a, TP_H, tap);
    return tp_blanked(a, TP_IN_ORDER, term, tp_drops_taps(a) && !TP_BACKWARD && tap < 0, 0);
}

TP_FN void tp_load_terms(const tp_args *a, tp_feed from, tp_line line, tp_state *terms) {
    enum { TP_ROWS_AHEAD = 32 }; /* that are in flight before the first is used */
    const int rows = line.axis == TP_H ? TP_SOURCES_H : 0;
    tp_raw_term raw[TP_SOURCES_H];
    TP_UNROLL
    for (int i = 0; i < rows; i++) {
        raw[i] = tp_locate_down(a, from.source, line, i);
        if (rows <= TP_ROWS_AHEAD)
            tp_settle(raw[i].address[0]); /* see tp_address. More have too few registers */
    }
    TP_UNROLL
    for (int i = 0; i < rows; i++) {
        if (i == 0 && rows <= TP_ROWS_AHEAD)
            tp_keep_order();
        raw[i] = tp_fetch_down(a, raw[i]);
        if (i + 1 == tp_least(TP_ROWS_AHEAD, rows))
            tp_keep_order();
    }
    TP_UNROLL
    for (int i = 0; i < TP_CUT(SOURCES, line.axis); i++)
        terms[i] = line.axis == TP_H ? tp_term_down(a, from.source, line, i, raw[i])
                                     : tp_term_across(a, from, line, i);
}

TP_FN void tp_drop_padding(const tp_args *a, tp_manner manner, tp_line line, tp_state *terms) {
    TP_UNROLL
    for (int i = 0; i < TP_CUT(SOURCES, line.axis); i++)
        terms[i] = tp_unless_padding(a, manner, line, i, terms[i]);
}

#define TP_MARK_AXIS(axis, what)                                                                   \
    if ((axis) == TP_H)                                                                            \
        tp_mark(what " down");                                                                     \
    else                                                                                           \
        tp_mark(what " across")

/* Loads a line with its padding dropped. Only waves at an edge pay for that. Returns whether the
 * terms spoil haste. */
TP_FN int tp_load_line(const tp_args *a, tp_manner manner, tp_feed from, tp_line line,
                       tp_state *terms) {
    const int count = TP_CUT(SOURCES, line.axis);
    if (TP_CUT(SPLITS_EDGES, line.axis)) {
        if (!tp_meets_edge(line)) {
            TP_MARK_AXIS(line.axis, "inside");
            tp_load_terms(a, from, tp_inside(line), terms);
            return manner == TP_HASTY && tp_spoils_haste(a, terms, count);
        }
        TP_MARK_AXIS(line.axis, "edge");
    }
    tp_load_terms(a, from, line, terms);
    const int spoilt = manner == TP_HASTY && tp_spoils_haste(a, terms, count);
    tp_drop_padding(a, manner, line, terms);
    return spoilt;
}

TP_FN void tp_reduce_line(const tp_args *a, tp_feed from, tp_line line, tp_u32 weight,
                          tp_state *states) {
    /* Rows come first in a window, so the taps that columns have selected are in no order. */
    const tp_manner manner =
        line.axis == TP_W && tp_labelled(a) ? TP_ANY_ORDER : tp_usual_manner(a);
    tp_state terms[TP_MOST_SOURCES];
    if (TP_RARELY(tp_load_line(a, manner, from, line, terms))) {
        TP_MARK_AXIS(line.axis, "NaN");
        tp_drop_padding(a, TP_IN_ORDER, line, terms);
        tp_slide(a, TP_IN_ORDER, line.axis, terms, weight, states);
    } else {
        tp_slide(a, manner, line.axis, terms, weight, states);
    }
}

TP_FN void tp_reduce_down(const tp_args *a, tp_feed from, tp_line down, tp_sheet *sheet) {
    tp_state states[TP_DESTS_H];
    tp_reduce_line(a, from, down, 1, states);
    TP_UNROLL
    for (int row = 0; row < TP_DESTS_H; row++) {
        const int slot = from.slot + row * TP_ROW_SLOTS, tap = states[row].label[0];
        TP_EACH_VALUE(k) sheet->value[k][slot] = TP_VALUE(states[row], k)[0];
        if (tp_labelled(a))
            sheet->tap[slot] = (tp_i8)(tp_drops_taps(a) && tap < 0 ? -1 : tap);
    }
}

/* ---- The gradient of a selection ---- */

TP_FN void tp_clear_column(tp_feed from, tp_sheet *sheet) {
    TP_UNROLL
    for (int row = 0; row < TP_DESTS_H; row++) {
        sheet->value[0][from.slot + row * TP_ROW_SLOTS] = 0;
        sheet->tap[from.slot + row * TP_ROW_SLOTS] = TP_NO_COLUMN;
    }
}

/* Adds source `i` of a line to the row that it names, if this thread owns that row. Returns whether
 * it must wait, because the row's sum is for another column. */
TP_FN int tp_route(const tp_args *a, tp_feed from, tp_line down, int i, tp_state term,
                   tp_sheet *sheet) {
    from.source.at[TP_H] = down.start + i;
    const tp_tap tap = tp_tap_named(a, from.source, (tp_u32)term.label[0]);
    const int top = i * TP_STRIDE_H - TP_PHASE_H; /* the row of its window's first tap */
    const int first = (int)tp_most(-top, 0), end = (int)tp_least(TP_DESTS_H - top, TP_LENGTH_H);
    if (!tap.is_in_row || tap.down - (tp_u32)first >= (tp_u32)tp_most(end - first, 0))
        return 0;
    const int slot = from.slot + (top + (int)tap.down) * TP_ROW_SLOTS, column = sheet->tap[slot];
    const float sum = sheet->value[0][slot] + term.value[0];
    if (column != TP_NO_COLUMN && column != (int)tap.across)
        return 1;
    sheet->tap[slot] = (tp_i8)tap.across;
    sheet->value[0][slot] = sum;
    return 0;
}

/* Returns a bit for each source that waits. */
TP_FN tp_u64 tp_route_down(const tp_args *a, tp_feed from, tp_line down, tp_sheet *sheet) {
    tp_state terms[TP_SOURCES_H];
    tp_u64 waiting = 0;
    tp_load_line(a, TP_IN_ORDER, from, down, terms);
    tp_clear_column(from, sheet);
    TP_UNROLL
    for (int i = 0; i < TP_SOURCES_H; i++)
        if (tp_route(a, from, down, i, terms[i], sheet))
            waiting |= (tp_u64)1 << i;
    return waiting;
}

TP_FN tp_u64 tp_route_waiting(const tp_args *a, tp_feed from, tp_line down, tp_u64 waiting,
                              tp_sheet *sheet) {
    tp_clear_column(from, sheet);
    TP_ROLLED
    for (tp_u64 left = waiting; left; left &= left - 1) {
        const int i = __builtin_ctzll(left);
        const tp_raw_term raw =
            tp_fetch_down(a, tp_locate_down(a, from.source, tp_inside(down), i));
        if (!tp_route(a, from, down, i, tp_term_down(a, from.source, down, i, raw), sheet))
            waiting ^= (tp_u64)1 << i;
    }
    return waiting;
}

/* Adds a slot of the sheet to the destination that it is for. */
TP_FN void tp_route_slot(const tp_args *a, tp_feed from, tp_line across, int i, tp_state *sums) {
    const tp_state term =
        tp_unless_padding(a, TP_IN_ORDER, across, i, tp_term_across(a, from, across, i));
    tp_share shares[TP_DESTS_W];
    TP_UNROLL
    for (int column = 0; column < TP_DESTS_W; column++) {
        const int tap = column + TP_PHASE_W - i * TP_STRIDE_W;
        shares[column] = tp_share_of(tap >= 0 && tap < TP_LENGTH_W, term, (tp_u32)tap);
    }
    tp_add_shares(sums, shares, TP_DESTS_W);
}

TP_FN void tp_route_slots(const tp_args *a, tp_feed from, tp_line across, tp_state *sums) {
    TP_UNROLL
    for (int i = 0; i < TP_SOURCES_W; i++)
        tp_route_slot(a, from, across, i, sums);
}

TP_FN void tp_route_across(const tp_args *a, tp_feed from, tp_line across, tp_state *sums) {
    if (TP_SPLITS_EDGES_W && !tp_meets_edge(across)) {
        tp_mark("inside across");
        tp_route_slots(a, from, tp_inside(across), sums);
    } else {
        tp_mark("edge across");
        tp_route_slots(a, from, across, sums);
    }
}

/* ---- The block ---- */

/* A thread's work in one phase. */
typedef struct tp_task {
    int exists;
    tp_feed from;
    tp_line line;
} tp_task;

/* The first of the real columns that a block holds. */
TP_FN tp_coord tp_first_held(const tp_args *a, tp_spot block) {
    const tp_line first = tp_line_of(a, TP_W, block.at[TP_W] * TP_PIECES_W);
    return tp_clamp(first.start, 0, first.extent - TP_HELD);
}

/* Neighbouring threads read neighbours in memory. */
TP_FN tp_task tp_task_down(const tp_args *a, tp_spot block, const tp_sheet *sheet) {
    const tp_u32 id = (tp_u32)tp_thread();
    const tp_u32 inner = TP_CHANNELS_LAST ? id / TP_PLANES : id % (TP_HELD * TP_PIECES_H);
    const int plane = (int)(TP_CHANNELS_LAST ? id % TP_PLANES : id / (TP_HELD * TP_PIECES_H));
    const int column = (int)(inner % TP_HELD), piece = (int)(inner / TP_HELD);
    tp_task task = {id < TP_PLANES * TP_PIECES_H * TP_HELD,
                    {block, sheet, column * TP_PITCH + tp_slot(plane, piece * TP_DESTS_H), 0},
                    tp_line_of(a, TP_H, block.at[TP_H] * TP_PIECES_H + piece)};
    task.from.source.at[TP_C] = block.at[TP_C] * TP_PLANES + plane;
    task.from.source.at[TP_W] = tp_first_held(a, block) + column;
    task.exists &= task.from.source.at[TP_C] < (tp_coord)a->channels &&
                   task.line.dest < tp_dest_extent(a, TP_H);
    return task;
}

/* Neighbouring threads read neighbours in the sheet. `source` is the first destination. */
TP_FN tp_task tp_task_across(const tp_args *a, tp_spot block, const tp_sheet *sheet) {
    const tp_u32 slot = (tp_u32)tp_thread() % TP_BLOCK_LINES;
    const int piece = (int)((tp_u32)tp_thread() / TP_BLOCK_LINES);
    const int plane = (int)(TP_CHANNELS_LAST ? slot % TP_PLANES : slot / TP_BLOCK_ROWS);
    const int row = (int)(TP_CHANNELS_LAST ? slot / TP_PLANES : slot % TP_BLOCK_ROWS);
    tp_task task = {piece < TP_PIECES_W,
                    {block, sheet, (int)slot, tp_first_held(a, block)},
                    tp_line_of(a, TP_W, block.at[TP_W] * TP_PIECES_W + piece)};
    task.from.source.at[TP_C] = block.at[TP_C] * TP_PLANES + plane;
    task.from.source.at[TP_H] = block.at[TP_H] * TP_BLOCK_ROWS + row;
    task.from.source.at[TP_W] = task.line.dest;
    task.exists &= task.from.source.at[TP_C] < (tp_coord)a->channels &&
                   task.from.source.at[TP_H] < tp_dest_extent(a, TP_H) &&
                   task.line.dest < tp_dest_extent(a, TP_W);
    return task;
}

TP_FN void tp_finish_task(const tp_args *a, tp_task across, const tp_state *states) {
    const tp_spot dest = across.from.source;
    tp_store_row(a, dest, 0, tp_counted_taps_at(a, dest, TP_H), across.line, states);
}

TP_FN void tp_reduce_block(const tp_args *a, tp_spot block, tp_sheet *sheet) {
    const tp_task down = tp_task_down(a, block, sheet);
    if (down.exists) {
        tp_mark("down");
        tp_reduce_down(a, down.from, down.line, sheet);
    }
    tp_barrier();
    const tp_task across = tp_task_across(a, block, sheet);
    if (across.exists) {
        tp_mark("across");
        tp_state states[TP_DESTS_W];
        tp_reduce_line(a, across.from, across.line, (tp_u32)tp_label_weight(a, TP_W), states);
        tp_finish_task(a, across, states);
    }
}

TP_FN void tp_route_block(const tp_args *a, tp_spot block, tp_sheet *sheet) {
    if (tp_thread() == 0)
        sheet->rounds = 1;
    tp_barrier();
    const tp_task down = tp_task_down(a, block, sheet);
    tp_u64 waiting = 0;
    if (down.exists) {
        tp_mark("down");
        waiting = tp_route_down(a, down.from, down.line, sheet);
    }
    if (waiting)
        sheet->rounds = 2;
    tp_barrier();

    const tp_task across = tp_task_across(a, block, sheet);
    tp_state sums[TP_DESTS_W];
    TP_UNROLL
    for (int column = 0; column < TP_DESTS_W; column++)
        sums[column] = tp_nothing_collected(tp_meets_any(TP_W, column));
    if (across.exists) {
        tp_mark("across");
        tp_route_across(a, across.from, across.line, sums);
    }
    TP_ROLLED
    for (int round = 2; TP_RARELY(round == sheet->rounds); round++) {
        tp_barrier();
        tp_mark("another round");
        if (down.exists)
            waiting = tp_route_waiting(a, down.from, down.line, waiting, sheet);
        if (waiting)
            sheet->rounds = round + 1;
        tp_barrier();
        TP_ROLLED
        for (int i = 0; i < TP_SOURCES_W && across.exists; i++)
            tp_route_slot(a, across.from, across.line, i, sums);
    }
    if (across.exists) {
        tp_mark("store");
        tp_finish_task(a, across, sums);
    }
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_sheet, sheet);
    const tp_spot block = tp_locate(&args, (tp_coord)(args.first_block + tp_block()));
    if (tp_routed(&args))
        tp_route_block(&args, block, sheet);
    else
        tp_reduce_block(&args, block, sheet);
}
