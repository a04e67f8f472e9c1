/* A thread's view of its operands, for pipelines whose shapes are constants.
 *
 * H and W are cut into equal pieces. A piece has TP_DESTS destinations, which reduce a line of
 * TP_SOURCES sources. In any piece only the first TP_LEAD and the last TP_TRAIL of those can be
 * padding, so the rest need no test. A piece at the end lacks up to TP_LACKING destinations.
 *
 * The places of a piece are TP_SPACING apart. With the dilation as its spacing, a piece's windows
 * share as many sources as they would without one. */
#pragma once
#include "tile/ends.h"
#include "tile/view/haste.h"
#include "tile/view/run.h"

#define TP_CUT(name, axis) ((axis) == TP_H ? TP_##name##_H : TP_##name##_W)

typedef struct tp_line {
    int axis;
    tp_coord dest;   /* the first destination */
    tp_coord start;  /* the first source, which may be padding */
    tp_coord extent; /* of the real sources */
    int inside;      /* promises that no source is padding */
} tp_line;

TP_FN tp_line tp_line_of(const tp_args *a, int axis, tp_coord piece) {
    const tp_factor spacing = tp_constant(TP_CUT(SPACING, axis));
    const tp_coord offset = tp_remainder(piece, spacing), whole = piece - offset;
    tp_line line = {axis, whole * TP_CUT(DESTS, axis) + offset,
                    whole * TP_CUT(ADVANCE, axis) + offset - TP_CUT(ORIGIN, axis),
                    tp_source_extent(a, axis), 0};
    if (TP_CUT(ALONE, axis)) {
        line.dest = 0;
        line.start = -TP_CUT(ORIGIN, axis);
        line.extent = TP_CUT(SOURCES, axis) - TP_CUT(LEAD, axis) - TP_CUT(TRAIL, axis);
    }
    return line;
}

/* How far a source or a destination is from its line's first. */
TP_FN int tp_distance(int axis, int place) {
    return place * TP_CUT(SPACING, axis);
}

TP_FN int tp_may_lead(tp_line line, int source) {
    return !line.inside && source < TP_CUT(LEAD, line.axis);
}

TP_FN int tp_may_trail(tp_line line, int source) {
    return !line.inside && source >= TP_CUT(SOURCES, line.axis) - TP_CUT(TRAIL, line.axis);
}

TP_FN int tp_leads(tp_line line, int source) {
    return tp_may_lead(line, source) && line.start < -tp_distance(line.axis, source);
}

TP_FN int tp_trails(tp_line line, int source) {
    return tp_may_trail(line, source) && line.start >= line.extent - tp_distance(line.axis, source);
}

/* Without a branch, which would keep a compiler from taking states apart. */
TP_FN int tp_is_padding(tp_line line, int source) {
    return tp_leads(line, source) | tp_trails(line, source);
}

/* In any lane, so that a wave takes one path and not both. */
TP_FN int tp_meets_edge(tp_line line) {
    return tp_lanes_where(tp_leads(line, 0) || tp_trails(line, TP_CUT(SOURCES, line.axis) - 1)) !=
           0;
}

TP_FN tp_line tp_inside(tp_line line) {
    line.inside = 1;
    return line;
}

/* Padding reads the nearest real source, so that no load needs a branch or leaves its tensor. */
TP_FN tp_coord tp_position(tp_line line, int source) {
    tp_coord position = line.start + tp_distance(line.axis, source);
    if (tp_may_lead(line, source))
        position = tp_most(position, 0);
    return tp_may_trail(line, source) ? tp_least(position, line.extent - 1) : position;
}

/* Takes out again what was read in the place of padding. */
TP_FN tp_state tp_unless_padding(const tp_args *a, tp_manner manner, tp_line line, int source,
                                 tp_state term) {
    /* The nearest source is in the same window, and in haste a tap never beats its twin. */
    const int twins_yield =
        tp_selects(a) && !tp_dilated(a) && (manner == TP_HASTY || !tp_labelled(a));
    if (!TP_PADDED && !TP_BACKWARD)
        return term;
    if (tp_routed(a))
        return tp_state_of(term.value,
                           tp_is_padding(line, source) ? tp_splat_int(TP_NO_TAP) : term.label);
    if (manner == TP_HASTY && tp_labelled(a)) {
        term = tp_blanked(a, manner, term, tp_leads(line, source), 1);
        return tp_blanked(a, manner, term, !twins_yield && tp_trails(line, source), 0);
    }
    return tp_blanked(a, manner, term, !twins_yield && tp_is_padding(line, source), 0);
}

/* ---- Addresses ---- */

/* Beside its sources a kernel reads at most one of a mask, indices and a memo of counts. */
enum {
    TP_COMPANION = !TP_BACKWARD ? TP_SOURCE_MASK
                   : TP_COUNTS  ? TP_MEMO
                                : TP_SOURCE_LABELS,
    TP_FEEDS = 1 + (TP_SIZE_IN(TP_SIZES, TP_COMPANION) != 0)
};

#define TP_FED_BY(feed) ((feed) ? (int)TP_COMPANION : (int)TP_SOURCE)

/* Of a pixel's group, as they lie in memory. */
TP_FN int tp_channels_in(const tp_args *a, int operand) {
    return tp_shared(a, operand) ? 1 : TP_GROUP;
}

TP_FN tp_address tp_step(const tp_args *a, int operand, int axis) {
    if (axis == TP_W && TP_JOINED)
        return (tp_address)(tp_channels_in(a, operand) * tp_size_of(a, operand));
    if (TP_WIDE)
        return (tp_address)(tp_view_of(a, operand)->stride[axis] * tp_size_of(a, operand));
    return tp_view_of(a, operand)->step[axis];
}

/* Of the plane that `spot` lies in. */
TP_FN tp_address tp_plane_address(const tp_args *a, int operand, tp_spot spot) {
    tp_address address =
        operand == TP_MEMO
            ? (tp_address)tp_offset_of_value(a, TP_MEMO, TP_COUNT_PLACE) * TP_LANE_BYTES
            : 0;
    TP_UNROLL
    for (int axis = TP_N; axis <= TP_D; axis++)
        if (tp_has_axis(axis))
            address += (tp_address)spot.at[axis] * tp_step(a, operand, axis);
    return address;
}

/* The address of tp_position. One product serves the whole line, since a product is slow. */
TP_FN tp_address tp_along(tp_line line, int source, tp_address step) {
    const tp_address address =
        (tp_address)line.start * step + (tp_address)tp_distance(line.axis, source) * step;
    const tp_address last = (tp_address)(line.extent - 1) * step;
    return tp_leads(line, source) ? 0 : tp_trails(line, source) ? last : address;
}

TP_FN char *tp_pointer(const tp_args *a, int operand, tp_address address) {
    return (char *)tp_view_of(a, operand)->base + address;
}

/* ---- Rows ---- */

/* Where pixels are TP_JOINED in memory, all between the margins of a row is one run. */
enum {
    TP_CORE = TP_JOINED ? TP_SOURCES_W - TP_LEAD_W - TP_TRAIL_W : 0,
    TP_PIXEL_WORDS = 2 * TP_GROUP /* at most */
};

/* The bits of the TP_GROUP channels of each source of a line along W, as they were loaded. */
typedef struct tp_raw_row {
    tp_u32 words[TP_SOURCES_W * TP_PIXEL_WORDS];
} tp_raw_row;

TP_FN int tp_in_core(int column) {
    return column >= TP_LEAD_W && column < TP_LEAD_W + TP_CORE;
}

/* Of the run that begins at a column, if one does. */
TP_FN int tp_run_bytes(const tp_args *a, int operand, int column) {
    const int columns = !tp_in_core(column) ? 1 : column == TP_LEAD_W ? TP_CORE : 0;
    return columns * tp_channels_in(a, operand) * tp_size_of(a, operand);
}

/* Where each source of a line along W lies in its row. */
TP_FN void tp_place_columns(const tp_args *a, int operand, tp_line across, tp_address *columns) {
    TP_UNROLL
    for (int column = 0; column < TP_SOURCES_W; column++) {
        columns[column] = tp_along(across, column, tp_step(a, operand, TP_W));
        if (tp_routed(a) && !TP_JOINED && !TP_ALONE_W && TP_SOURCES_H > 1)
            tp_settle(columns[column]); /* see tp_address */
    }
}

TP_FN void tp_fetch_row(const tp_args *a, int operand, tp_address row, const tp_address *columns,
                        tp_raw_row *raw) {
    TP_UNROLL
    for (int column = 0; column < TP_SOURCES_W; column++)
        if (tp_run_bytes(a, operand, column))
            tp_read_bytes(tp_pointer(a, operand, row + columns[column]),
                          tp_run_bytes(a, operand, column), raw->words + column * TP_PIXEL_WORDS);
}

/* Keeps all work on a row's words from moving up to their loads. */
TP_FN void tp_await_row(const tp_args *a, int operand, tp_raw_row *raw) {
    TP_UNROLL
    for (int column = 0; column < TP_SOURCES_W; column++) {
        TP_UNROLL
        for (int word = 0; word < (tp_run_bytes(a, operand, column) + 3) / 4; word++)
            tp_settle(raw->words[column * TP_PIXEL_WORDS + word]);
    }
}

TP_FN tp_u32 tp_element_at(const tp_args *a, int operand, const tp_raw_row *raw, int column,
                           int channel, int all_ones) {
    const int first = tp_in_core(column) ? TP_LEAD_W : column;
    const int channels = tp_channels_in(a, operand);
    return tp_element_in(raw->words + first * TP_PIXEL_WORDS, tp_size_of(a, operand),
                         (tp_in_core(column) ? TP_CORE : 1) * channels,
                         (column - first) * channels + channel % channels, all_ones);
}

TP_FN int tp_has_dest(const tp_args *a, tp_line line, int dest) {
    return dest < TP_CUT(DESTS, line.axis) - TP_CUT(LACKING, line.axis) ||
           (!TP_CUT(ALONE, line.axis) &&
            line.dest < tp_dest_extent(a, line.axis) - tp_distance(line.axis, dest));
}

/* The destination at a row, column and channel of the piece that begins at `first`. */
TP_FN tp_spot tp_dest_in(tp_spot first, int row, int column, int channel) {
    first.at[TP_C] += channel;
    first.at[TP_H] += tp_distance(TP_H, row);
    first.at[TP_W] += tp_distance(TP_W, column);
    return first;
}

/* A row of the piece that begins at `first`. Each destination is stored exactly once. Joined pixels
 * are two runs: those that every piece has, and the rest. */
TP_FN void tp_write_row(const tp_args *a, int operand, tp_spot first, int row, tp_line across,
                        const tp_u32 *elements) {
    enum { TP_CERTAIN = TP_DESTS_W - TP_LACKING_W };
    const tp_address down = tp_step(a, operand, TP_H), step = tp_step(a, operand, TP_W);
    const tp_address start = tp_plane_address(a, operand, first) +
                             (tp_address)first.at[TP_H] * down + (tp_address)first.at[TP_W] * step +
                             (tp_address)tp_distance(TP_H, row) * down;
    TP_UNROLL
    for (int column = 0; column < TP_DESTS_W; column++) {
        const int columns = !TP_JOINED             ? 1
                            : column == TP_CERTAIN ? TP_LACKING_W
                            : column == 0          ? TP_CERTAIN
                                                   : 0;
        if (columns > 0 && tp_has_dest(a, across, column))
            tp_write_run(
                tp_pointer(a, operand, start + (tp_address)tp_distance(TP_W, column) * step),
                tp_size_of(a, operand), columns * TP_GROUP, elements + column * TP_GROUP);
    }
}
