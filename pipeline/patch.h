/* patch: a thread owns a patch of destinations, a few rows by a few columns by TP_GROUP channels.
 * It loads the patch's sources straight into registers, reduces each row along W, and then each
 * column down H. There is no loop left when it is compiled, and no shared memory.
 *
 * Depth, and the rows of an adaptive window, are layers: each is reduced alone, and then joined. */

enum {
    TP_ROW_SOURCES = TP_SOURCES_W * TP_GROUP,
    TP_ROW_DESTS = TP_DESTS_W * TP_GROUP,
    TP_PATCH_DESTS = TP_DESTS_H * TP_ROW_DESTS
};

typedef struct tp_patch {
    tp_spot dest, source; /* their first channel, and the layer of the sources */
    tp_line down, across;
    tp_u32 label; /* of the layer's taps */
} tp_patch;

/* The terms of one row, with a line for each channel. Returns whether they spoil haste. */
TP_FN int tp_load_row(const tp_args *a, tp_patch patch, int row, tp_state (*terms)[TP_SOURCES_W]) {
    tp_u32 elements[TP_ROW_SOURCES], indices[TP_ROW_SOURCES];
    TP_UNROLL
    for (int operand = TP_SOURCE; operand <= TP_SOURCE + tp_routed(a); operand++)
        tp_read_row(a, operand,
                    tp_plane_address(a, operand, patch.source) +
                        tp_along(patch.down, row, tp_step(a, operand, TP_H)),
                    patch.across, operand == TP_SOURCE ? elements : indices);
    tp_state loaded[TP_ROW_SOURCES];
    TP_UNROLL
    for (int i = 0; i < TP_ROW_SOURCES; i++) {
        const int column = i / TP_GROUP;
        tp_reals divisor = TP_SPLAT(tp_reals, 1);
        if (TP_BACKWARD && tp_op(a) == TP_AVG)
            divisor = tp_divisor_of(a, patch.source,
                                    tp_taps_counted(a, patch.down, row) *
                                        tp_taps_counted(a, patch.across, column));
        loaded[i] = tp_term_of(a, elements[i], tp_routed(a) ? indices[i] : 0, divisor);
        terms[i % TP_GROUP][column] =
            tp_unless_padding(a, tp_usual_manner(a), patch.across, column, loaded[i]);
    }
    return tp_spoils_haste(a, loaded, TP_ROW_SOURCES);
}

/* Along W, then down H. Returns whether it was too hasty. */
TP_FN int tp_reduce_layer(const tp_args *a, tp_patch patch, tp_state *states) {
    const tp_manner manner = tp_usual_manner(a);
    tp_state columns[TP_ROW_DESTS][TP_SOURCES_H];
    int spoilt = 0;
    TP_UNROLL
    for (int row = 0; row < TP_SOURCES_H; row++) {
        tp_state terms[TP_GROUP][TP_SOURCES_W], reduced[TP_DESTS_W];
        spoilt |= tp_load_row(a, patch, row, terms);
        TP_UNROLL
        for (int channel = 0; channel < TP_GROUP; channel++) {
            tp_slide(a, manner, TP_W, terms[channel], (tp_u32)tp_label_weight(a, TP_W), reduced);
            TP_UNROLL
            for (int column = 0; column < TP_DESTS_W; column++)
                columns[column * TP_GROUP + channel][row] =
                    tp_unless_padding(a, manner, patch.down, row, reduced[column]);
        }
    }
    TP_UNROLL
    for (int i = 0; i < TP_ROW_DESTS; i++) {
        tp_state reduced[TP_DESTS_H];
        tp_slide(a, manner, TP_H, columns[i], (tp_u32)tp_label_weight(a, TP_H), reduced);
        TP_UNROLL
        for (int row = 0; row < TP_DESTS_H; row++)
            states[row * TP_ROW_DESTS + i] = tp_at_tap(a, reduced[row], 1, patch.label);
    }
    return spoilt;
}

/* Backward of a selection: each destination adds the terms that name it. */
TP_FN void tp_route_layer(const tp_args *a, tp_patch patch, tp_state *states) {
    const int by_tap = tp_indexing(a) == TP_INDEX_IS_LABEL;
    tp_state terms[TP_SOURCES_H][TP_GROUP][TP_SOURCES_W];
    TP_UNROLL
    for (int row = 0; row < TP_SOURCES_H; row++) {
        tp_load_row(a, patch, row, terms[row]);
        TP_UNROLL
        for (int i = 0; i < TP_ROW_SOURCES; i++) {
            tp_state *term = &terms[row][i % TP_GROUP][i / TP_GROUP];
            *term = tp_unless_padding(a, TP_IN_ORDER, patch.down, row, *term);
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
            const tp_u32 label = patch.label + (tp_u32)tp_tap_label(a, TP_H, tap)[0];
            if (tp_source_met(TP_H, row, tap) >= 0)
                states[i] = tp_collect(a, states[i], terms[tp_source_met(TP_H, row, tap)][channel],
                                       column, by_tap ? label : index, by_tap);
        }
    }
}

/* Moves the patch to the sources of a layer. One that this patch lacks repeats a real one. */
TP_FN int tp_enter_layer(const tp_args *a, tp_patch *patch, int layer) {
    int real = 1;
    patch->label = 0;
    TP_UNROLL
    for (int axis = TP_D; axis <= (TP_ADAPTIVE ? TP_H : TP_D); axis++) {
        const tp_span span = tp_span_of(a, axis, patch->dest.at[axis]);
        const tp_coord wanted = axis == TP_D ? layer / TP_LAYERS_H : layer % TP_LAYERS_H;
        const int may_lack = TP_BACKWARD || wanted > 0;
        const int lacks = may_lack && wanted >= span.count;
        const tp_coord own = lacks ? 0 : wanted;
        patch->source.at[axis] = TP_BACKWARD && span.count == 0 ? 0 : span.first + own * span.step;
        patch->label += (tp_u32)tp_tap_label(a, axis, span.tap + wanted * span.tap_step)[0];
        real &= !lacks;
    }
    if (TP_ADAPTIVE)
        patch->down.start = patch->source.at[TP_H];
    return real;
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
    tp_patch patch = {unit, unit, tp_line_of(a, TP_H, unit.at[TP_H]),
                      tp_line_of(a, TP_W, unit.at[TP_W]), 0};
    patch.source.at[TP_C] = patch.dest.at[TP_C] = unit.at[TP_C] * TP_GROUP;
    patch.dest.at[TP_H] = patch.down.dest;
    patch.dest.at[TP_W] = patch.across.dest;

    tp_state states[TP_PATCH_DESTS];
    int spoilt = 0;
    TP_UNROLL
    for (int layer = 0; layer < TP_LAYERS_D * TP_LAYERS_H; layer++) {
        tp_state reduced[TP_PATCH_DESTS];
        const int real = tp_enter_layer(a, &patch, layer);
        if (tp_routed(a))
            tp_route_layer(a, patch, reduced);
        else
            spoilt |= tp_reduce_layer(a, patch, reduced);
        TP_UNROLL
        for (int i = 0; i < TP_PATCH_DESTS; i++) {
            const tp_state state = tp_blanked(a, manner, reduced[i], !real, 0);
            states[i] = layer == 0 ? state : tp_join(a, manner, states[i], state);
        }
    }

    if (TP_RARELY(spoilt)) {
        tp_redo_plainly(a, patch.dest);
        return;
    }
    TP_UNROLL
    for (int row = 0; row < TP_DESTS_H; row++)
        if (tp_has_dest(a, patch.down, row))
            tp_store_row(a, patch.dest, row, tp_taps_counted(a, patch.down, row), patch.across,
                         states + row * TP_ROW_DESTS);
}
