/* cross: a large window of two axes, one axis after the other, in one block.
 *
 * First each thread reduces a piece of one column down H, into a sheet in shared memory. Then each
 * reduces a piece of one row of the sheet along W. A block covers TP_PLANES channels, TP_PIECES_H
 * by TP_PIECES_W pieces, and the TP_HELD real columns that those read.
 *
 * The gradient of a selection goes the same way. Of the windows in one column, all that selected a
 * row selected the same element of it, so their dy can be added before W is looked at. */

enum {
    TP_BLOCK_ROWS = TP_PIECES_H * TP_DESTS_H,
    TP_BLOCK_LINES = TP_PLANES * TP_BLOCK_ROWS,
    TP_PITCH = TP_BLOCK_LINES | 1, /* odd, so that neighbouring columns meet no bank twice */
    TP_CHANNELS_LAST = TP_FASTEST_AXIS == TP_C
};

/* Forward, `tap` is the row that was selected. Backward, it is the column that a sum is for. */
typedef struct tp_sheet {
    float value[TP_HELD * TP_PITCH];
    tp_i8 tap[TP_INDEXING != TP_NO_INDICES ? TP_HELD * TP_PITCH : 1];
} tp_sheet;

/* Only indices that no pooling made can name several columns. */
enum { TP_NO_COLUMN = 0x20, TP_SEVERAL_COLUMNS = 0x40 };

enum { TP_ROW_SLOTS = TP_CHANNELS_LAST ? TP_PLANES : 1 };

TP_FN int tp_slot(int plane, int row) {
    return row * TP_ROW_SLOTS + plane * (TP_CHANNELS_LAST ? 1 : TP_BLOCK_ROWS);
}

/* A line of terms, from `from`: an element of x or dy, or a slot of the sheet. */
typedef struct tp_origin {
    tp_spot source;
    const tp_sheet *sheet;
    int slot;
} tp_origin;

TP_FN tp_u32 tp_read_down(const tp_args *a, int operand, tp_spot top, tp_line down, int row) {
    const tp_address address = tp_plane_address(a, operand, top) +
                               (tp_address)top.at[TP_W] * tp_step(a, operand, TP_W) +
                               tp_along(down, row, tp_step(a, operand, TP_H));
    tp_u32 element;
    tp_read_run(tp_pointer(a, operand, address), tp_size_of(a, operand), 1, &element);
    return element;
}

TP_FN tp_state tp_term_down(const tp_args *a, tp_spot top, tp_line down, int row) {
    tp_reals divisor = TP_SPLAT(tp_reals, 1);
    if (TP_BACKWARD && tp_op(a) == TP_AVG)
        divisor =
            tp_divisor_of(a, top, tp_counted_taps_at(a, top, TP_W) * tp_taps_counted(a, down, row));
    return tp_term_of(a, tp_read_down(a, TP_SOURCE, top, down, row),
                      tp_routed(a) ? tp_read_down(a, TP_SOURCE_AUX, top, down, row) : 0, divisor);
}

TP_FN tp_state tp_term_across(const tp_args *a, tp_origin from, tp_line across, int column) {
    const int slot = from.slot + (int)tp_position(across, column) * TP_PITCH;
    tp_state term = tp_state_of(tp_splat(from.sheet->value[slot]), tp_splat_int(0));
    if (tp_indexing(a) == TP_NO_INDICES)
        return term;
    const int tap = from.sheet->tap[slot];
    term.label = TP_BACKWARD ? tp_splat_int(tap) : tp_tap_label(a, TP_H, tap);
    return tp_blanked(a, TP_IN_ORDER, term, tp_skips_nan(a) && tap < 0, 0);
}

TP_FN void tp_load_terms(const tp_args *a, tp_origin from, tp_line line, tp_state *terms) {
    TP_UNROLL
    for (int i = 0; i < TP_CUT(SOURCES, line.axis); i++)
        terms[i] = line.axis == TP_H ? tp_term_down(a, from.source, line, i)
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
TP_FN int tp_load_line(const tp_args *a, tp_manner manner, tp_origin from, tp_line line,
                       tp_state *terms) {
    const int count = TP_CUT(SOURCES, line.axis);
    if (TP_CUT(SPLITS_EDGES, line.axis)) {
        if (!tp_meets_edge(line)) {
            TP_MARK_AXIS(line.axis, "inside");
            tp_load_terms(a, from, tp_inside(line), terms);
            return tp_spoils_haste(a, terms, count);
        }
        TP_MARK_AXIS(line.axis, "edge");
    }
    tp_load_terms(a, from, line, terms);
    const int spoilt = tp_spoils_haste(a, terms, count);
    tp_drop_padding(a, manner, line, terms);
    return spoilt;
}

TP_FN void tp_reduce_line(const tp_args *a, tp_origin from, tp_line line, tp_u32 weight,
                          tp_state *states) {
    /* Rows come first in a window, so the taps that columns have selected are in no order. */
    const tp_manner manner = line.axis == TP_W && tp_labelled(a) ? TP_ANY_ORDER : tp_usual_manner(a);
    tp_state terms[TP_MOST_SOURCES];
    if (TP_RARELY(tp_load_line(a, manner, from, line, terms) && manner == TP_HASTY)) {
        TP_MARK_AXIS(line.axis, "NaN");
        tp_drop_padding(a, TP_IN_ORDER, line, terms);
        tp_slide(a, TP_IN_ORDER, line.axis, terms, weight, states);
    } else {
        tp_slide(a, manner, line.axis, terms, weight, states);
    }
}

TP_FN void tp_reduce_down(const tp_args *a, tp_origin from, tp_line down, tp_sheet *sheet) {
    tp_state states[TP_DESTS_H];
    tp_reduce_line(a, from, down, 1, states);
    TP_UNROLL
    for (int row = 0; row < TP_DESTS_H; row++) {
        const int slot = from.slot + row * TP_ROW_SLOTS, tap = states[row].label[0];
        sheet->value[slot] = states[row].value[0];
        if (tp_labelled(a))
            sheet->tap[slot] = (tp_i8)(tp_skips_nan(a) && tap < 0 ? -1 : tap);
    }
}

/* Adds each dy of a column to the row that its window selected, if this thread owns that row. */
TP_FN void tp_route_down(const tp_args *a, tp_origin from, tp_line down, tp_sheet *sheet) {
    tp_state terms[TP_SOURCES_H];
    tp_load_line(a, TP_IN_ORDER, from, down, terms);
    TP_UNROLL
    for (int row = 0; row < TP_DESTS_H; row++) {
        sheet->value[from.slot + row * TP_ROW_SLOTS] = 0;
        sheet->tap[from.slot + row * TP_ROW_SLOTS] = TP_NO_COLUMN;
    }
    TP_UNROLL
    for (int i = 0; i < TP_SOURCES_H; i++) {
        from.source.at[TP_H] = down.start + i;
        const tp_tap tap = tp_tap_named(a, from.source, (tp_u32)terms[i].label[0]);
        const tp_u32 row = tap.down + (tp_u32)(i * TP_STRIDE_H - TP_PHASE_H);
        if (tap.exists && row < TP_DESTS_H) {
            const int slot = from.slot + (int)row * TP_ROW_SLOTS, column = sheet->tap[slot];
            const int agrees = column == TP_NO_COLUMN || column == (int)tap.across;
            sheet->tap[slot] = (tp_i8)(agrees ? (int)tap.across : TP_SEVERAL_COLUMNS);
            sheet->value[slot] += terms[i].value[0];
        }
    }
}

/* Returns whether the sums can be trusted. */
TP_FN int tp_route_across(const tp_args *a, tp_origin from, tp_line across, tp_state *states) {
    tp_state terms[TP_SOURCES_W];
    tp_load_line(a, TP_IN_ORDER, from, across, terms);
    int seen = 0;
    TP_UNROLL
    for (int i = 0; i < TP_SOURCES_W; i++)
        seen |= terms[i].label[0];
    TP_UNROLL
    for (int column = 0; column < TP_DESTS_W; column++)
        states[column] = tp_collect(a, tp_nothing_collected(tp_meets_any(TP_W, column)), terms, column, 0, 1);
    return !(seen & TP_SEVERAL_COLUMNS);
}

/* The first of the real columns that a block holds. */
TP_FN tp_coord tp_first_held(const tp_args *a, tp_spot block) {
    const tp_line first = tp_line_of(a, TP_W, block.at[TP_W] * TP_PIECES_W);
    return tp_clamp(first.start, 0, first.extent - TP_HELD);
}

TP_FN void tp_go_down(const tp_args *a, tp_spot block, tp_u32 id, tp_sheet *sheet) {
    const tp_u32 inner = TP_CHANNELS_LAST ? id / TP_PLANES : id % (TP_HELD * TP_PIECES_H);
    const int plane = (int)(TP_CHANNELS_LAST ? id % TP_PLANES : id / (TP_HELD * TP_PIECES_H));
    const int column = (int)(inner % TP_HELD), piece = (int)(inner / TP_HELD);
    const tp_line down = tp_line_of(a, TP_H, block.at[TP_H] * TP_PIECES_H + piece);
    tp_origin from = {block, sheet, column * TP_PITCH + tp_slot(plane, piece * TP_DESTS_H)};
    from.source.at[TP_C] = block.at[TP_C] * TP_PLANES + plane;
    from.source.at[TP_W] = tp_first_held(a, block) + column;
    if (from.source.at[TP_C] >= a->channels || down.dest >= tp_dest_extent(a, TP_H))
        return;
    tp_mark("down");
    if (tp_routed(a))
        tp_route_down(a, from, down, sheet);
    else
        tp_reduce_down(a, from, down, sheet);
}

TP_FN void tp_go_across(const tp_args *a, tp_spot block, tp_u32 id, const tp_sheet *sheet) {
    const tp_u32 slot = id % TP_BLOCK_LINES;
    const int plane = (int)(TP_CHANNELS_LAST ? slot % TP_PLANES : slot / TP_BLOCK_ROWS);
    const int row = (int)(TP_CHANNELS_LAST ? slot / TP_PLANES : slot % TP_BLOCK_ROWS);
    const tp_line across =
        tp_line_of(a, TP_W, block.at[TP_W] * TP_PIECES_W + (tp_coord)(id / TP_BLOCK_LINES));
    const tp_origin from = {block, sheet, (int)slot - (int)tp_first_held(a, block) * TP_PITCH};
    tp_spot dest = block;
    dest.at[TP_C] = block.at[TP_C] * TP_PLANES + plane;
    dest.at[TP_H] = block.at[TP_H] * TP_BLOCK_ROWS + row;
    if (dest.at[TP_C] >= a->channels || dest.at[TP_H] >= tp_dest_extent(a, TP_H) ||
        across.dest >= tp_dest_extent(a, TP_W))
        return;
    tp_mark("across");
    tp_state states[TP_DESTS_W];
    if (!tp_routed(a)) {
        tp_reduce_line(a, from, across, (tp_u32)tp_label_weight(a, TP_W), states);
    } else if (TP_RARELY(!tp_route_across(a, from, across, states))) {
        tp_redo_plainly(a, dest, 1, across);
        return;
    }
    tp_store_row(a, dest, 0, tp_counted_taps_at(a, dest, TP_H), across, states);
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_sheet, sheet);
    const tp_spot block = tp_locate(&args, (tp_coord)(args.first_block + tp_block()));
    const tp_u32 id = (tp_u32)tp_thread();
    if (id < TP_PLANES * TP_PIECES_H * TP_HELD)
        tp_go_down(&args, block, id, sheet);
    tp_barrier();
    if (id < TP_BLOCK_LINES * TP_PIECES_W)
        tp_go_across(&args, block, id, sheet);
}
