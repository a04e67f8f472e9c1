/* The loop nest of `strip` and `rows`, for small windows that are constants.
 *
 * A thread owns TP_COLUMNS destination columns and rolls down a band of H. It loads each source row
 * once, reduces it along W, and merges it into the destination rows that are still pending. A step
 * is one stride: forward it takes that many rows and finishes one, backward the other way round. */
#pragma once

#include "tile/term.h"

enum {
    TP_REACH_H = (TP_LENGTH_H - 1) * TP_DILATION_H + 1,
    TP_REACH_W = (TP_LENGTH_W - 1) * TP_DILATION_W + 1,
    TP_ROWS_TAKEN = TP_BACKWARD ? 1 : TP_STRIDE_H,
    TP_ROWS_FINISHED = TP_BACKWARD ? TP_STRIDE_H : 1,
    TP_STEPS_PENDING = (TP_REACH_H + TP_STRIDE_H - 1) / TP_STRIDE_H,
    TP_ROWS_PENDING = TP_STEPS_PENDING * TP_ROWS_FINISHED,
    /* Backward: windows that start before the first column's own, and reach it. */
    TP_LEAD = TP_REACH_W > TP_PHASE ? (TP_REACH_W - 1 - TP_PHASE) / TP_STRIDE_W : 0,
    TP_SOURCE_COLUMNS = TP_BACKWARD ? TP_LEAD + (TP_COLUMNS - 1 + TP_PHASE) / TP_STRIDE_W + 1
                                    : (TP_COLUMNS - 1) * TP_STRIDE_W + TP_REACH_W,
    TP_UNIT_COLUMNS = TP_COLUMNS * (TP_LANE_AXIS == TP_W ? TP_WIDTH : 1),
    /* How far neighbouring lanes are apart, on the lanes' axis. */
    TP_DEST_LANE_STEP = TP_LANE_AXIS == TP_W ? TP_COLUMNS : 1,
    TP_SOURCE_LANE_STEP = TP_LANE_AXIS == TP_W && !TP_BACKWARD ? TP_STRIDE_W : 1
};

/* What a unit must look out for. Each is compiled apart, so that the interior checks nothing. */
enum {
    TP_INTERIOR,
    TP_EDGE,   /* some columns are padding */
    TP_PARTIAL /* and some packs must not be written, or even read, whole */
};

/* What is the same in every row, worked out before rolling. */
typedef struct tp_columns {
    int edge;
    tp_ints real[TP_SOURCE_COLUMNS];      /* the lanes of a source column that are not padding */
    tp_coord distance[TP_SOURCE_COLUMNS]; /* from the first source column to where each is read */
    tp_reals taps[TP_BACKWARD ? TP_SOURCE_COLUMNS : TP_COLUMNS]; /* that an average counts */
} tp_columns;

/* What the two pipelines supply. `source` and `dest` are the first columns of a row. */
TP_FN void tp_place_column(const tp_args *a, tp_spot source, int column, tp_columns *columns);
TP_FN tp_state tp_load_column(const tp_args *a, tp_spot source, int column,
                              const tp_columns *columns);
TP_FN void tp_store_row(const tp_args *a, tp_spot dest, const tp_columns *columns,
                        const tp_state *states);
/* The farthest pack that is loaded for a row. */
TP_FN tp_spot tp_last_pack(const tp_args *a, tp_spot source);
TP_FN int tp_edge_of(const tp_args *a, tp_spot source, tp_spot dest);

TP_FN tp_columns tp_columns_of(const tp_args *a, tp_spot source, tp_spot dest, int edge) {
    tp_columns columns;
    columns.edge = edge;
    TP_UNROLL
    for (int column = 0; column < TP_SOURCE_COLUMNS; column++)
        tp_place_column(a, source, column, &columns);
    TP_UNROLL
    for (int column = 0; column < (TP_BACKWARD ? TP_SOURCE_COLUMNS : TP_COLUMNS); column++)
        columns.taps[column] =
            tp_counted_taps_at(a, tp_moved(TP_BACKWARD ? source : dest, TP_W, column), TP_W);
    return columns;
}

TP_FN void tp_load_row(const tp_args *a, tp_spot source, const tp_columns *columns,
                       tp_state *terms) {
    TP_UNROLL
    for (int column = 0; column < TP_SOURCE_COLUMNS; column++) {
        if (TP_BACKWARD)
            source = tp_with_column_taps(source, columns->taps[column]);
        terms[column] = tp_load_column(a, source, column, columns);
    }
}

TP_FN void tp_drop_padding(const tp_args *a, const tp_columns *columns, tp_state *terms) {
    TP_UNROLL
    for (int column = 0; column < TP_SOURCE_COLUMNS; column++)
        if (columns->edge != TP_INTERIOR && (TP_PADDED || TP_BACKWARD))
            terms[column] = tp_keep(a, terms[column], columns->real[column]);
}

TP_FN void tp_store_column(const tp_args *a, tp_spot dest, int column, const tp_columns *columns,
                           tp_state state) {
    tp_store_state(a, TP_BACKWARD ? dest : tp_with_column_taps(dest, columns->taps[column]), state);
}

/* The source column that meets a destination column through a tap, or -1. */
TP_FN int tp_column_of(int column, int tap) {
    if (!TP_BACKWARD)
        return column * TP_STRIDE_W + tap * TP_DILATION_W;
    const int start = TP_LEAD * TP_STRIDE_W + column + TP_PHASE - tap * TP_DILATION_W;
    return start >= 0 && start % TP_STRIDE_W == 0 ? start / TP_STRIDE_W : -1;
}

/* The tap by which a step's source row meets a pending row, or -1. */
TP_FN int tp_tap_between(int taken, int pending) {
    const int distance = TP_BACKWARD ? pending : TP_REACH_H + taken - (pending + 1) * TP_STRIDE_H;
    return distance >= 0 && distance < TP_REACH_H && distance % TP_DILATION_H == 0
               ? distance / TP_DILATION_H
               : -1;
}

/* Mixing depths before W is the least work for columns that share sources. A lone column with
 * labels gains little by it, for more registers than a GPU can spare. */
TP_FN int tp_mixes_depths_last(const tp_args *a) {
    return !TP_ON_CPU && TP_LENGTH_D > 1 && TP_COLUMNS == 1 && tp_labelled(a);
}

/* Joins a state with one further along H or W. Once depths are mixed, that one's tap may be
 * earlier. */
TP_FN tp_state tp_join(const tp_args *a, int axis, tp_state state, tp_state further, int is_real) {
    const int is_mixed = TP_LENGTH_D > 1 && (axis == TP_H || !tp_mixes_depths_last(a));
    return is_mixed ? tp_merge(a, state, further) : tp_take_after(a, state, further, is_real);
}

/* Reduces a row of terms along W for one column. `label` holds the taps on the other axes. */
TP_FN tp_state tp_reduce_across(const tp_args *a, const tp_state *terms, tp_spot dest, int column,
                                tp_ints label, int is_real) {
    tp_state state = tp_init(a);
    int started = 0;
    TP_UNROLL
    for (int tap = 0; tap < TP_LENGTH_W; tap++) {
        if (tp_column_of(column, tap) < 0)
            continue;
        const tp_state term = tp_through_tap(a, terms[tp_column_of(column, tap)],
                                             tp_add_wrapping(label, tp_tap_label(a, TP_W, tap)),
                                             tp_moved(dest, TP_W, column), TP_DEST_LANE_STEP);
        state = started ? tp_join(a, TP_W, state, term, is_real) : term;
        started = 1;
    }
    return state;
}

/* Adds a term to a column of pending row `row`, which may hold nothing yet. Routed terms come once
 * for each depth. */
TP_FN void tp_add_pending(const tp_args *a, tp_state *state, tp_state term, int row, int tap) {
    const int is_new = row >= TP_ROWS_PENDING - TP_ROWS_FINISHED;
    const int is_first = TP_BACKWARD ? is_new && (TP_LENGTH_D == 1 || !tp_routed(a)) : tap == 0;
    *state = is_first ? term : tp_join(a, TP_H, *state, term, !TP_PADDED);
}

/* Merges row `taken` of a step, at one depth, into the pending rows, which start at `dest`. */
TP_FN void tp_take_row(const tp_args *a, tp_state (*pending)[TP_COLUMNS], const tp_state *terms,
                       tp_spot dest, int taken, tp_ints depth_label, int edge) {
    const int is_real = !TP_PADDED || edge == TP_INTERIOR;
    TP_UNROLL
    for (int column = 0; column < TP_COLUMNS; column++) {
        const tp_state across = tp_reduce_across(a, terms, dest, column, depth_label, is_real);
        TP_UNROLL
        for (int row = 0; row < TP_ROWS_PENDING; row++) {
            const int tap = tp_tap_between(taken, row);
            if (tap < 0)
                continue;
            /* Every pending row shares one reduction, unless each term has its own addressee. */
            const tp_ints label = tp_tap_label(a, TP_H, tap);
            const tp_state term =
                tp_routed(a) ? tp_reduce_across(a, terms, tp_moved(dest, TP_H, row), column,
                                                tp_add_wrapping(depth_label, label), is_real)
                             : tp_relabel(a, across, label);
            tp_add_pending(a, &pending[row][column], term, row, tap);
        }
    }
}

/* The source row that a step takes first. */
TP_FN tp_coord tp_first_row_taken(const tp_args *a, tp_coord step) {
    if (TP_BACKWARD)
        return step;
    return (step - 1) * TP_STRIDE_H + TP_REACH_H - tp_pass_window(a, TP_H).before;
}

/* The destination row that a step finishes first. */
TP_FN tp_coord tp_first_row_pending(const tp_args *a, tp_coord step) {
    return TP_BACKWARD ? step * TP_STRIDE_H - tp_pass_window(a, TP_H).before : step;
}

typedef struct tp_band {
    tp_coord first_step, end_step;
    tp_coord first_row, end_row; /* of the sources that it needs and that exist */
    tp_span depth;
} tp_band;

/* Rolling down a column defeats a CPU's own prefetcher. So each step asks for as much memory as it
 * uses, from what the next units will use, in the order in which that lies. */
TP_FN void tp_look_ahead(const tp_args *a, tp_spot source, tp_spot dest, tp_band band,
                         tp_coord step);

/* Merges row `taken` of a step, at all depths, into the pending rows. */
TP_FN void tp_take_depths(const tp_args *a, tp_state (*pending)[TP_COLUMNS], tp_spot source,
                          tp_spot dest, int taken, tp_span depth, const tp_columns *columns) {
    tp_state terms[TP_SOURCE_COLUMNS], deeper[TP_SOURCE_COLUMNS];
    if (tp_routed(a)) {
        for (tp_coord d = 0; d < depth.count && d < TP_LENGTH_D; d++) {
            tp_load_row(a, tp_moved(source, TP_D, d * depth.step), columns, terms);
            tp_drop_padding(a, columns, terms);
            tp_take_row(a, pending, terms, dest, taken,
                        tp_tap_label(a, TP_D, depth.tap + d * depth.tap_step), columns->edge);
        }
    } else if (tp_mixes_depths_last(a)) {
        tp_state across = tp_init(a);
        for (tp_coord d = 0; d < depth.count && d < TP_LENGTH_D; d++) {
            tp_load_row(a, tp_moved(source, TP_D, d * depth.step), columns, terms);
            tp_drop_padding(a, columns, terms);
            const tp_ints label = tp_tap_label(a, TP_D, depth.tap + d);
            across = tp_take(a, across, tp_reduce_across(a, terms, dest, 0, label, !TP_PADDED));
        }
        TP_UNROLL
        for (int row = 0; row < TP_ROWS_PENDING; row++) {
            const int tap = tp_tap_between(taken, row);
            if (tap >= 0)
                tp_add_pending(a, pending[row], tp_relabel(a, across, tp_tap_label(a, TP_H, tap)),
                               row, tap);
        }
    } else if (!TP_RARELY(depth.count == 0)) {
        tp_load_row(a, source, columns, terms);
        TP_UNROLL
        for (int d = 1; d < TP_LENGTH_D; d++) {
            if (TP_RARELY(d >= depth.count))
                break;
            tp_load_row(a, tp_moved(source, TP_D, d * depth.step), columns, deeper);
            TP_UNROLL
            for (int column = 0; column < TP_SOURCE_COLUMNS; column++)
                terms[column] = tp_take_after(
                    a, terms[column], tp_relabel(a, deeper[column], tp_tap_label(a, TP_D, d)), 1);
        }
        tp_drop_padding(a, columns, terms);
        tp_take_row(a, pending, terms, dest, taken, tp_tap_label(a, TP_D, depth.tap),
                    columns->edge);
    }
}

TP_FN void tp_roll(const tp_args *a, tp_spot source, tp_spot dest, tp_band band,
                   const tp_columns *columns) {
    tp_state pending[TP_ROWS_PENDING][TP_COLUMNS];
    TP_UNROLL
    for (int i = 0; i < TP_ROWS_PENDING * TP_COLUMNS; i++)
        pending[i / TP_COLUMNS][i % TP_COLUMNS] = tp_init(a);

    for (tp_coord step = band.first_step - (TP_STEPS_PENDING - 1); step < band.end_step; step++) {
        const tp_spot pending_spot = tp_moved(dest, TP_H, tp_first_row_pending(a, step));
        if (TP_PREFETCHES && a->batch >= a->prefetching_batch)
            tp_look_ahead(a, source, dest, band, step);
        TP_UNROLL
        for (int taken = 0; taken < TP_ROWS_TAKEN; taken++) {
            const tp_spot row = tp_moved(source, TP_H, tp_first_row_taken(a, step) + taken);
            if (TP_RARELY(row.at[TP_H] < band.first_row || row.at[TP_H] >= band.end_row))
                continue;
            tp_take_depths(a, pending, row, pending_spot, taken, band.depth, columns);
        }
        TP_UNROLL
        for (int row = 0; row < TP_ROWS_FINISHED; row++) {
            const tp_coord at = pending_spot.at[TP_H] + row;
            if (!TP_RARELY(step < band.first_step) &&
                (!TP_BACKWARD || (at >= 0 && at < tp_dest_extent(a, TP_H))))
                tp_store_row(a, tp_moved(pending_spot, TP_H, row), columns, pending[row]);
        }
        TP_UNROLL
        for (int i = 0; i < TP_ROWS_PENDING * TP_COLUMNS; i++) {
            const int from = i / TP_COLUMNS + TP_ROWS_FINISHED;
            pending[i / TP_COLUMNS][i % TP_COLUMNS] =
                from < TP_ROWS_PENDING ? pending[from % TP_ROWS_PENDING][i % TP_COLUMNS]
                                       : tp_init(a);
        }
    }
}

TP_FN tp_band tp_band_of(const tp_args *a, tp_spot unit) {
    const tp_window window = tp_pass_window(a, TP_H);
    const tp_coord rows = tp_has_axis(TP_H) ? (tp_coord)a->band : 1;
    const tp_coord skipped = TP_BACKWARD ? tp_divide(window.before, window.stride) : 0;
    const tp_coord steps = TP_BACKWARD
                               ? tp_divide_up(window.input.value + window.before, window.stride)
                               : window.output.value;
    tp_band band;
    band.first_step = skipped + unit.at[TP_H] * rows;
    band.end_step = tp_least(band.first_step + rows, steps);
    band.first_row = tp_most(TP_BACKWARD ? band.first_step - (TP_STEPS_PENDING - 1)
                                         : tp_window_start(a, window, band.first_step),
                             0);
    band.end_row = tp_least(tp_first_row_taken(a, band.end_step), tp_source_extent(a, TP_H));
    band.depth = tp_span_of(a, TP_D, unit.at[TP_D]);
    return band;
}

/* A unit of `strip` rolls TP_GROUP packs of channels in turn. */
TP_FN void tp_roll_group(const tp_args *a, tp_spot source, tp_spot dest, tp_band band, int edge) {
    const tp_columns columns = tp_columns_of(a, source, dest, edge);
    const tp_coord channels = tp_dest_extent(a, TP_C);
    tp_coord next = dest.at[TP_C];
    int rolled = 0;
    do {
        if (TP_LANE_AXIS == TP_C) {
            dest = tp_moved_to(dest, TP_C, tp_pack_start(next, TP_WIDTH, 1, channels));
            source = tp_moved_to(source, TP_C, dest.at[TP_C]);
        }
        tp_roll(a, source, dest, band, &columns);
        next += TP_WIDTH;
    } while (++rolled < TP_GROUP && next < channels);
}

TP_FN int tp_band_has_room(const tp_args *a, tp_spot source, tp_band band) {
    tp_spot high = tp_last_pack(a, source), low = TP_LANE_AXIS == TP_C ? high : source;
    low.at[TP_H] = band.first_row;
    high.at[TP_D] = band.depth.first + (band.depth.count - 1) * band.depth.step;
    high.at[TP_H] = band.end_row - 1;
    return tp_sources_have_room(a, low, high);
}

TP_FN void tp_work(const tp_args *a, tp_spot unit) {
    const tp_window across = tp_pass_window(a, TP_W);
    const tp_band band = tp_band_of(a, unit);
    tp_spot dest = unit;
    dest.at[TP_C] *= TP_LANE_AXIS == TP_C ? TP_GROUP * TP_WIDTH : 1;
    dest.at[TP_H] = 0;
    dest.at[TP_W] = tp_pack_start(unit.at[TP_W] * TP_UNIT_COLUMNS, TP_UNIT_COLUMNS,
                                  TP_BACKWARD ? TP_STRIDE_W : 1, tp_dest_extent(a, TP_W));
    tp_spot source = dest;
    source.at[TP_D] = band.depth.first;
    source.at[TP_W] = TP_BACKWARD
                          ? tp_divide(dest.at[TP_W] + across.before, across.stride) - TP_LEAD
                          : tp_window_start(a, across, dest.at[TP_W]);
    const int edge = tp_edge_of(a, source, dest);
    /* The lanes of a wave would take the bodies in turn, so a GPU has as few as it can. */
    if (TP_ON_CPU && edge == TP_INTERIOR) {
        tp_roll_group(a, source, dest, band, TP_INTERIOR);
        return;
    }
    source.roomy = tp_band_has_room(a, source, band);
    if (!TP_TAILS || (edge != TP_PARTIAL && (TP_LANE_AXIS == TP_C || source.roomy)))
        tp_roll_group(a, source, dest, band, TP_EDGE);
    else
        tp_roll_group(a, source, dest, band, TP_PARTIAL);
}
