/* patch: a thread owns a patch of destinations, a few rows by a few columns by TP_GROUP channels.
 * It loads the patch's sources straight into registers, reduces each row along W, and then each
 * column down H. There is no loop left when it is compiled, and no shared memory.
 *
 * Depth, and the rows of an adaptive window, are layers: each is reduced alone, and then joined. */

enum {
    TP_ROW_SOURCES = TP_SOURCES_W * TP_GROUP,
    TP_ROW_DESTS = TP_DESTS_W * TP_GROUP,
    TP_PATCH_DESTS = TP_DESTS_H * TP_ROW_DESTS,
    TP_LAYERS = TP_LAYERS_D * TP_LAYERS_H,
    /* Rows that are in flight before the first is used. More would spill registers. */
    TP_ROWS_AHEAD = 1 + 128 / (TP_ROW_SOURCES * tp_element_size(TP_SOURCE_TYPE))
};

typedef struct tp_layer {
    tp_spot source; /* its first channel and its depth */
    tp_line down;
    tp_u32 label; /* of its taps */
    int real;     /* else this patch has fewer layers, and it repeats the first */
    tp_raw_row elements[TP_SOURCES_H], indices[TP_SOURCES_H];
} tp_layer;

typedef struct tp_patch {
    tp_spot dest;
    tp_line down, across;
} tp_patch;

TP_FN void tp_place_layer(const tp_args *a, tp_patch patch, int number, tp_layer *layer) {
    layer->source = patch.dest;
    layer->down = patch.down;
    layer->label = 0;
    layer->real = 1;
    TP_UNROLL
    for (int axis = TP_D; axis <= (TP_ADAPTIVE ? TP_H : TP_D); axis++) {
        const tp_span span = tp_span_of(a, axis, patch.dest.at[axis]);
        const tp_coord wanted = axis == TP_D ? number / TP_LAYERS_H : number % TP_LAYERS_H;
        const int lacks = (TP_BACKWARD || wanted > 0) && wanted >= span.count;
        const tp_coord first = TP_BACKWARD && span.count == 0 ? 0 : span.first;
        layer->source.at[axis] = first + (lacks ? 0 : wanted * span.step);
        layer->label += (tp_u32)tp_tap_label(a, axis, span.tap + wanted * span.tap_step)[0];
        layer->real &= !lacks;
    }
    if (TP_ADAPTIVE)
        layer->down.start = layer->source.at[TP_H];
}

TP_FN void tp_fetch_layer(const tp_args *a, tp_patch patch, int number, tp_layer *layer) {
    TP_UNROLL
    for (int row = 0; row < TP_SOURCES_H; row++) {
        TP_UNROLL
        for (int operand = TP_SOURCE; operand <= TP_SOURCE + tp_routed(a); operand++)
            tp_fetch_row(a, operand,
                         tp_plane_address(a, operand, layer->source) +
                             tp_along(layer->down, row, tp_step(a, operand, TP_H)),
                         patch.across, &(operand == TP_SOURCE ? layer->elements : layer->indices)[row]);
        if (number * TP_SOURCES_H + row + 1 == tp_least(TP_ROWS_AHEAD, TP_LAYERS * TP_SOURCES_H))
            tp_issue_loads();
    }
}

/* The terms of one row, with a line for each channel. Returns whether they spoil haste. */
TP_FN tp_u64 tp_terms_of_row(const tp_args *a, tp_patch patch, const tp_layer *layer, int row,
                             tp_state (*terms)[TP_SOURCES_W]) {
    tp_state loaded[TP_ROW_SOURCES];
    TP_UNROLL
    for (int i = 0; i < TP_ROW_SOURCES; i++) {
        const int column = i / TP_GROUP, channel = i % TP_GROUP;
        tp_reals divisor = TP_SPLAT(tp_reals, 1);
        if (TP_BACKWARD && tp_op(a) == TP_AVG)
            divisor = tp_divisor_of(a, layer->source,
                                    tp_taps_counted(a, layer->down, row) *
                                        tp_taps_counted(a, patch.across, column));
        const tp_u32 index =
            tp_routed(a) ? tp_element_at(a, TP_SOURCE_AUX, &layer->indices[row], column, channel) : 0;
        loaded[i] = tp_term_of(a, tp_element_at(a, TP_SOURCE, &layer->elements[row], column, channel),
                               index, divisor);
        terms[channel][column] =
            tp_unless_padding(a, tp_usual_manner(a), patch.across, column, loaded[i]);
    }
    return tp_spoils_haste(a, loaded, TP_ROW_SOURCES);
}

/* Along W, then down H. Returns whether it was too hasty. */
TP_FN tp_u64 tp_reduce_layer(const tp_args *a, tp_patch patch, const tp_layer *layer, tp_state *states) {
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
        for (int row = 0; row < TP_DESTS_H; row++)
            states[row * TP_ROW_DESTS + i] = tp_at_tap(a, reduced[row], 1, layer->label);
    }
    return spoilt;
}

/* Backward of a selection: each destination adds the terms that name it. */
TP_FN void tp_route_layer(const tp_args *a, tp_patch patch, const tp_layer *layer, tp_state *states) {
    const int by_tap = tp_indexing(a) == TP_INDEX_IS_LABEL;
    tp_state terms[TP_SOURCES_H][TP_GROUP][TP_SOURCES_W];
    TP_UNROLL
    for (int row = 0; row < TP_SOURCES_H; row++) {
        tp_terms_of_row(a, patch, layer, row, terms[row]);
        TP_UNROLL
        for (int i = 0; i < TP_ROW_SOURCES; i++) {
            tp_state *term = &terms[row][i % TP_GROUP][i / TP_GROUP];
            *term = tp_unless_padding(a, TP_IN_ORDER, layer->down, row, *term);
        }
    }
    TP_UNROLL
    for (int i = 0; i < TP_PATCH_DESTS; i++) {
        const int row = i / TP_ROW_DESTS, column = i / TP_GROUP % TP_DESTS_W, channel = i % TP_GROUP;
        const tp_u32 index = (tp_u32)tp_index_at(a, patch.dest.at, 0)[0] +
                             (tp_u32)(row * a->index_stride[TP_H] + column * a->index_stride[TP_W] +
                                      channel * a->index_stride[TP_C]);
        states[i] = tp_nothing_collected(tp_meets_any(TP_H, row) && tp_meets_any(TP_W, column));
        TP_UNROLL
        for (int tap = 0; tap < TP_VISITS_H; tap++) {
            const tp_u32 label = layer->label + (tp_u32)tp_tap_label(a, TP_H, tap)[0];
            if (tp_source_met(TP_H, row, tap) >= 0)
                states[i] = tp_collect(a, states[i], terms[tp_source_met(TP_H, row, tap)][channel],
                                       column, by_tap ? label : index, by_tap);
        }
    }
}

/* The patch once more, each destination by a plain loop: slow, but right on any data. */
TP_FN void tp_redo_plainly(const tp_args *a, tp_spot dest) {
    tp_mark("redo");
    TP_ROLLED
    for (int i = 0; i < TP_PATCH_DESTS; i++) {
        tp_spot own = dest;
        own.at[TP_C] += i % TP_GROUP;
        own.at[TP_H] += i / TP_ROW_DESTS;
        own.at[TP_W] += i / TP_GROUP % TP_DESTS_W;
        if (own.at[TP_H] < tp_dest_extent(a, TP_H) && own.at[TP_W] < tp_dest_extent(a, TP_W))
            tp_store_state(a, own, tp_reduce_region(a, own));
    }
}

TP_FN void tp_work(const tp_args *a, tp_spot unit) {
    const tp_manner manner = tp_usual_manner(a);
    tp_patch patch = {unit, tp_line_of(a, TP_H, unit.at[TP_H]), tp_line_of(a, TP_W, unit.at[TP_W])};
    patch.dest.at[TP_C] *= TP_GROUP;
    patch.dest.at[TP_H] = patch.down.dest;
    patch.dest.at[TP_W] = patch.across.dest;

    tp_layer layers[TP_LAYERS];
    TP_UNROLL
    for (int number = 0; number < TP_LAYERS; number++) {
        tp_place_layer(a, patch, number, &layers[number]);
        tp_fetch_layer(a, patch, number, &layers[number]);
    }

    tp_state states[TP_PATCH_DESTS];
    tp_u64 spoilt = 0;
    TP_UNROLL
    for (int number = 0; number < TP_LAYERS; number++) {
        tp_state reduced[TP_PATCH_DESTS];
        if (tp_routed(a))
            tp_route_layer(a, patch, &layers[number], reduced);
        else
            spoilt |= tp_reduce_layer(a, patch, &layers[number], reduced);
        TP_UNROLL
        for (int i = 0; i < TP_PATCH_DESTS; i++) {
            const tp_state state = tp_blanked(a, manner, reduced[i], !layers[number].real, 0);
            states[i] = number == 0 ? state : tp_join(a, manner, states[i], state);
        }
    }

    if (TP_RARELY(spoilt != 0)) {
        tp_redo_plainly(a, patch.dest);
        return;
    }
    TP_UNROLL
    for (int row = 0; row < TP_DESTS_H; row++)
        if (tp_has_dest(a, patch.down, row))
            tp_store_row(a, patch.dest, row, tp_taps_counted(a, patch.down, row), patch.across,
                         states + row * TP_ROW_DESTS);
}
