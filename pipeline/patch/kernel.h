/* patch: a thread owns a patch of destinations, a few rows by a few columns by TP_GROUP channels.
 * It loads the patch's sources straight into registers, reduces each row along W, and then each
 * column down H. There is no loop left when it is compiled, and no shared memory.
 *
 * Depth, and the rows of an adaptive window, are layers: each is reduced alone, and then joined. */
#pragma once
#include "tile/view/piece_ends.h"
#include "tile/view/region.h"

enum {
    TP_ROW_SOURCES = TP_SOURCES_W * TP_GROUP,
    TP_ROW_DESTS = TP_DESTS_W * TP_GROUP,
    TP_PATCH_DESTS = TP_DESTS_H * TP_ROW_DESTS,
    TP_LAYERS = TP_LAYERS_D * TP_LAYERS_H,
    /* A gradient from one row of sources is stored as it is made. */
    TP_STREAMS_OUT = TP_BACKWARD && TP_LAYERS * TP_SOURCES_H == 1,
    /* Rows that are in flight before the first is used: 128 bytes. More would spill registers. */
    TP_ROWS_AHEAD = 1 + 128 / (TP_ROW_SOURCES * (TP_SIZE_IN(TP_SIZES, TP_SOURCE) +
                                                 TP_SIZE_IN(TP_SIZES, TP_COMPANION))),
    TP_LAYERS_AHEAD = (TP_ROWS_AHEAD + TP_SOURCES_H - 1) / TP_SOURCES_H
};

typedef struct tp_layer {
    tp_spot source; /* its first channel and its depth */
    tp_line down;
    tp_u32 label; /* of its taps */
    int real;     /* else this patch has fewer layers, and it repeats the first */
    tp_raw_row elements[TP_SOURCES_H], companions[TP_SOURCES_H];
} tp_layer;

typedef struct tp_patch {
    tp_spot dest;
    tp_line down, across;
    tp_address columns[2][TP_SOURCES_W]; /* of the elements, and of their companions */
} tp_patch;

TP_FN void tp_place_layer(const tp_args *a, const tp_patch *patch, int number, tp_layer *layer) {
    layer->source = patch->dest;
    layer->down = patch->down;
    layer->label = 0;
    layer->real = 1;
    TP_UNROLL
    for (int axis = TP_D; axis <= (TP_ADAPTIVE ? TP_H : TP_D); axis++) {
        const tp_span span = tp_span_of(a, axis, patch->dest.at[axis]);
        const tp_coord wanted = axis == TP_D ? number / TP_LAYERS_H : number % TP_LAYERS_H;
        const int lacks = (TP_BACKWARD || wanted > 0) && wanted >= span.count;
        const tp_coord first = TP_BACKWARD && span.count == 0 ? 0 : span.first;
        const tp_coord taken = lacks ? 0 : wanted;
        layer->source.at[axis] = first + taken * span.step;
        layer->label += (tp_u32)tp_tap_label(a, axis, span.tap + taken * span.tap_step)[0];
        layer->real &= !lacks;
    }
    if (TP_ADAPTIVE)
        layer->down.start = layer->source.at[TP_H];
}

TP_FN void tp_fetch_layer(const tp_args *a, const tp_patch *patch, int number, tp_layer *layer) {
    tp_place_layer(a, patch, number, layer);
    tp_address starts[TP_SOURCES_H][2];
    TP_UNROLL
    for (int i = 0; i < TP_SOURCES_H * TP_FEEDS; i++) {
        const int row = i % TP_SOURCES_H, feed = i / TP_SOURCES_H, operand = TP_FED_BY(feed);
        starts[row][feed] = tp_plane_address(a, operand, layer->source) +
                            tp_along(layer->down, row, tp_step(a, operand, TP_H));
        if (row < TP_ROWS_AHEAD)
            tp_settle(starts[row][feed]); /* see tp_address */
    }
    if (number == 0)
        tp_keep_order();
    TP_UNROLL
    for (int row = 0; row < TP_SOURCES_H; row++) {
        tp_fetch_row(a, TP_SOURCE, starts[row][0], patch->columns[0], &layer->elements[row]);
        if (TP_FEEDS > 1)
            tp_fetch_row(a, TP_COMPANION, starts[row][1], patch->columns[1],
                         &layer->companions[row]);
        if (number * TP_SOURCES_H + row + 1 == tp_least(TP_ROWS_AHEAD, TP_LAYERS * TP_SOURCES_H))
            tp_keep_order();
    }
}

/* The terms of one row, with a line for each channel. Returns whether they spoil haste. */
TP_FN tp_u64 tp_terms_of_row(const tp_args *a, const tp_patch *patch, const tp_layer *layer,
                             int row, tp_state (*terms)[TP_SOURCES_W]) {
    tp_state loaded[TP_ROW_SOURCES];
    TP_UNROLL
    for (int i = 0; i < TP_ROW_SOURCES; i++) {
        const int column = i / TP_GROUP, channel = i % TP_GROUP;
        tp_reals divisor = TP_SPLAT(tp_reals, 1);
        if (TP_BACKWARD && tp_has(a, TP_DIVIDES))
            divisor = tp_divisor_of(a, layer->source,
                                    tp_taps_counted(a, layer->down, row) *
                                        tp_taps_counted(a, patch->across, column));
        /* Padding gets the index of no tap, which takes one step for all that share a word. */
        const int is_padding = (layer->real == 0) | tp_is_padding(layer->down, row) |
                               tp_is_padding(patch->across, column);
        const tp_u32 companion = TP_FEEDS > 1
                                     ? tp_element_at(a, TP_COMPANION, &layer->companions[row],
                                                     column, channel, tp_routed(a) & is_padding)
                                     : 0;
        loaded[i] =
            tp_term_of(a, tp_element_at(a, TP_SOURCE, &layer->elements[row], column, channel, 0),
                       companion, divisor);
        const tp_state term = tp_routed(a) ? loaded[i]
                                           : tp_unless_padding(a, tp_usual_manner(a), patch->across,
                                                               column, loaded[i]);
        terms[channel][column] = tp_copy_of(term);
    }
    return tp_spoils_haste(a, loaded, TP_ROW_SOURCES);
}

/* Along W, then down H. Returns whether it was too hasty. */
TP_FN tp_u64 tp_reduce_layer(const tp_args *a, const tp_patch *patch, const tp_layer *layer,
                             int is_first, tp_state *states) {
    const tp_manner manner = tp_usual_manner(a);
    tp_state columns[TP_ROW_DESTS][TP_SOURCES_H];
    tp_u64 spoilt = 0;
    TP_UNROLL
    for (int row = 0; row < TP_SOURCES_H; row++) {
        tp_state terms[TP_GROUP][TP_SOURCES_W], reduced[TP_DESTS_W];
        spoilt |= tp_terms_of_row(a, patch, layer, row, terms);
        TP_UNROLL
        for (int channel = 0; channel < TP_GROUP; channel++) {
            tp_slide(a, manner, TP_W, terms[channel], (tp_u32)tp_label_weight(a, TP_W), reduced);
            TP_UNROLL
            for (int column = 0; column < TP_DESTS_W; column++)
                columns[column * TP_GROUP + channel][row] =
                    tp_unless_padding(a, manner, layer->down, row, reduced[column]);
        }
    }
    TP_UNROLL
    for (int i = 0; i < TP_ROW_DESTS; i++) {
        tp_state reduced[TP_DESTS_H];
        tp_slide(a, manner, TP_H, columns[i], (tp_u32)tp_label_weight(a, TP_H), reduced);
        TP_UNROLL
        for (int row = 0; row < TP_DESTS_H; row++) {
            tp_state *state = &states[row * TP_ROW_DESTS + i];
            const tp_state own = tp_blanked(a, manner, tp_at_tap(a, reduced[row], 1, layer->label),
                                            !layer->real && manner != TP_HASTY, 0);
            *state = is_first ? own : tp_join(a, manner, *state, own);
            if (!TP_STREAMS_OUT)
                *state = tp_settled(a, *state);
        }
    }
    return spoilt;
}

/* Backward of a selection: adds the terms of a source row to those destinations, one row of them,
 * that they name through `tap`. */
TP_FN void tp_route_row(const tp_args *a, const tp_patch *patch, const tp_layer *layer, int row,
                        int tap, tp_state (*terms)[TP_SOURCES_W], tp_state *sums) {
    const int by_tap = tp_indexing(a) == TP_INDEX_IS_LABEL;
    const tp_u32 label = layer->label + (tp_u32)tp_tap_label(a, TP_H, tap)[0];
    const tp_u32 first = (tp_u32)(tp_index_at(a, patch->dest.at, 0)[0] +
                                  tp_distance(TP_H, row) * a->index_stride[TP_H]);
    TP_UNROLL
    for (int visit = 0; visit < TP_VISITS_W; visit++) {
        tp_share shares[TP_ROW_DESTS];
        TP_UNROLL
        for (int i = 0; i < TP_ROW_DESTS; i++) {
            const int column = i / TP_GROUP, channel = i % TP_GROUP;
            const int source = tp_source_met(TP_W, column, visit);
            const tp_u32 index =
                first + (tp_u32)(tp_distance(TP_W, column) * a->index_stride[TP_W] +
                                 channel * a->index_stride[TP_C]);
            shares[i] = tp_share_of(source >= 0, terms[channel][tp_most(source, 0)],
                                    by_tap ? label + (tp_u32)visit : index);
        }
        tp_add_shares(sums, shares, TP_ROW_DESTS);
    }
    TP_UNROLL
    for (int i = 0; i < TP_ROW_DESTS && !TP_STREAMS_OUT; i++)
        sums[i] = tp_settled(a, sums[i]);
}

/* The tap through which a row of sources meets a row of destinations, or -1. */
TP_FN int tp_tap_down(int source, int row) {
    int found = -1;
    TP_UNROLL
    for (int tap = 0; tap < TP_VISITS_H; tap++)
        found = tp_source_met(TP_H, row, tap) == source ? tap : found;
    return found;
}

TP_FN void tp_route_layer(const tp_args *a, const tp_patch *patch, tp_layer *layer,
                          tp_state *sums) {
    TP_UNROLL
    for (int source = 0; source < TP_SOURCES_H; source++) {
        tp_state terms[TP_GROUP][TP_SOURCES_W];
        tp_await_row(a, TP_SOURCE, &layer->elements[source]);
        tp_await_row(a, TP_COMPANION, &layer->companions[source]);
        tp_terms_of_row(a, patch, layer, source, terms);
        TP_UNROLL
        for (int row = 0; row < TP_DESTS_H; row++) {
            const int tap = tp_tap_down(source, row);
            if (tap >= 0)
                tp_route_row(a, patch, layer, row, tap, terms, sums + row * TP_ROW_DESTS);
        }
        tp_keep_order();
    }
}

/* The patch once more, each destination by a plain loop: slow, but right on any data. */
TP_FN void tp_redo_plainly(const tp_args *a, tp_spot dest) {
    tp_mark("redo");
    if (tp_has_axis(TP_D))
        tp_settle(dest.at[TP_D]); /* or the first span of depths would be kept for this */
    TP_ROLLED
    for (int i = 0; i < TP_PATCH_DESTS; i++) {
        const tp_spot own =
            tp_dest_in(dest, i / TP_ROW_DESTS, i / TP_GROUP % TP_DESTS_W, i % TP_GROUP);
        if (own.at[TP_H] < tp_dest_extent(a, TP_H) && own.at[TP_W] < tp_dest_extent(a, TP_W))
            tp_store_state(a, own, tp_reduce_region(a, own));
    }
}

TP_FN void tp_work(const tp_args *a, tp_spot unit) {
    tp_patch patch;
    patch.down = tp_line_of(a, TP_H, unit.at[TP_H]);
    patch.across = tp_line_of(a, TP_W, unit.at[TP_W]);
    TP_UNROLL
    for (int feed = 0; feed < TP_FEEDS; feed++)
        tp_place_columns(a, TP_FED_BY(feed), patch.across, patch.columns[feed]);
    patch.dest = unit;
    patch.dest.at[TP_C] *= TP_GROUP;
    patch.dest.at[TP_H] = patch.down.dest;
    patch.dest.at[TP_W] = patch.across.dest;

    tp_layer layers[TP_LAYERS];
    TP_UNROLL
    for (int number = 0; number < tp_least(TP_LAYERS_AHEAD, TP_LAYERS); number++)
        tp_fetch_layer(a, &patch, number, &layers[number]);

    tp_state states[TP_PATCH_DESTS];
    tp_u64 spoilt = 0;
    TP_UNROLL
    for (int i = 0; i < TP_PATCH_DESTS; i++)
        states[i] = tp_nothing_collected(tp_meets_any(TP_H, i / TP_ROW_DESTS) &&
                                         tp_meets_any(TP_W, i / TP_GROUP % TP_DESTS_W));
    TP_UNROLL
    for (int number = 0; number < TP_LAYERS; number++) {
        if (number >= TP_LAYERS_AHEAD)
            tp_fetch_layer(a, &patch, number, &layers[number]);
        if (tp_routed(a))
            tp_route_layer(a, &patch, &layers[number], states);
        else
            spoilt |= tp_reduce_layer(a, &patch, &layers[number], number == 0, states);
    }

    if (TP_RARELY(spoilt != 0)) {
        tp_redo_plainly(a, patch.dest);
        return;
    }
    /* The last of the pieces that are woven together may lack every column. */
    TP_UNROLL
    for (int row = 0; row < TP_DESTS_H; row++)
        if (tp_has_dest(a, patch.down, row) && tp_has_dest(a, patch.across, 0))
            tp_store_row(a, patch.dest, row, tp_taps_counted(a, patch.down, row), patch.across,
                         states + row * TP_ROW_DESTS);
}

#include TP_ENTRY
