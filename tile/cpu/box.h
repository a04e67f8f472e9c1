/* A box of places in a CPU thread's own memory, in row-major order. Each place is a *cell*, which
 * holds the state of one pack of channels.
 *
 * In channels first, such a pack is not neighbours in memory. So runs of TP_WIDTH places of as many
 * planes are *transposed*: moved as they lie, and transposed in registers. */
#pragma once
#include "tile/epilogue.h"

typedef struct tp_box {
    tp_coord corner;
    tp_dim size[TP_AXES];
    const tp_real *column_taps; /* that an average counts along W, if the places are windows */
} tp_box;

#define TP_EACH_PLACE(coord, box)                                                                  \
    for (tp_coord deep = (box)->corner; deep.moved[TP_D] < (box)->size[TP_D];                      \
         deep = tp_moved(deep, TP_D, 1))                                                           \
        for (tp_coord down = deep; down.moved[TP_H] < (box)->size[TP_H];                           \
             down = tp_moved(down, TP_H, 1))                                                       \
            for (tp_coord coord = down; coord.moved[TP_W] < (box)->size[TP_W];                     \
                 coord = tp_moved(coord, TP_W, 1))

TP_FN tp_dim tp_places_in(const tp_box *box) {
    return box->size[TP_D] * box->size[TP_H] * box->size[TP_W];
}

/* ---- Cells ---- */

#define tp_cell_has_argmax(a) (tp_indexing(a) != TP_NO_INDICES)
#define tp_packs_in_cell(a) (TP_VALUES + tp_cell_has_argmax(a))

TP_FN tp_state tp_cell_at(const tp_args *a, const tp_pack *cells, tp_dim place) {
    const tp_pack *cell = cells + place * tp_packs_in_cell(a);
    tp_state state = tp_state_of(cell[0], tp_splat_int(0));
    TP_EACH_VALUE(k) TP_VALUE(state, k) = cell[k];
    if (tp_cell_has_argmax(a))
        state.argmax = TP_BITS(tp_ints, cell[tp_packs_in_cell(a) - 1]);
    return state;
}

TP_FN void tp_set_cell(const tp_args *a, tp_pack *cells, tp_dim place, tp_state state) {
    tp_pack *cell = cells + place * tp_packs_in_cell(a);
    TP_EACH_VALUE(k) cell[k] = TP_VALUE(state, k);
    if (tp_cell_has_argmax(a))
        cell[tp_packs_in_cell(a) - 1] = TP_BITS(tp_pack, state.argmax);
}

/* ---- Turning ---- */

/* The box in runs of neighbours in memory, which span its last `axes` axes. */
TP_FN tp_box tp_in_runs(const tp_box *box, tp_dim axes) {
    tp_box runs = *box;
    TP_UNROLL
    for (int axis = TP_H; axis >= TP_D; axis--) {
        if (TP_W - axis < axes) {
            runs.size[TP_W] *= runs.size[axis];
            runs.size[axis] = 1;
        }
    }
    return runs;
}

/* A turn moves the values of its cells, or else their tap indices. */
TP_FN tp_pack tp_load_part(const tp_args *a, tp_coord coord, int labels) {
    labels = labels && tp_scatters(a); /* a constant spares the compiler the other case */
    tp_prefetch(a, labels ? TP_INPUT_INDICES : TP_INPUT, coord, a->inputs_ahead, 1);
    return labels ? TP_BITS(tp_pack, tp_load_indices(a, coord)) : tp_load_input(a, coord);
}

TP_FN void tp_store_part(const tp_args *a, tp_coord coord, int labels, tp_pack part) {
    labels = labels && tp_gives_indices(a);
    tp_prefetch(a, labels ? TP_OUTPUT_INDICES : TP_OUTPUT, coord, a->outputs_ahead, 1);
    if (labels)
        tp_store_indices(a, coord, TP_BITS(tp_ints, part));
    else
        tp_store_result(a, coord, part);
}

/* Fills TP_WIDTH cells, however short the run is. A full turn stays in registers. */
TP_FN void tp_transpose_in(const tp_args *a, tp_coord run, int planes, int labels, tp_pack *cells) {
    tp_pack packs[TP_WIDTH];
    run.may_overread =
        tp_is_whole(run) || tp_with_overread(a, tp_moved(run, TP_C, planes - 1)).may_overread;
    if (!TP_GENERIC && planes == TP_WIDTH && run.may_overread) {
        TP_EACH_LANE(i) packs[i] = tp_load_part(a, tp_moved(run, TP_C, i), labels);
    } else {
        tp_pack tile[TP_WIDTH];
        for (int i = 0; i < planes; i++)
            tile[i] = tp_load_part(a, tp_moved(run, TP_C, i), labels);
        TP_EACH_LANE(i) packs[i] = tile[i < planes ? i : 0];
    }
    tp_transpose(packs);
    TP_EACH_LANE(i) cells[i * tp_packs_in_cell(a)] = packs[i];
}

TP_FN void tp_transpose_out(const tp_args *a, tp_coord run, int planes, int labels,
                            const tp_pack *cells) {
    tp_pack packs[TP_WIDTH], tile[TP_WIDTH];
    TP_EACH_LANE(i) packs[i] = cells[i * tp_packs_in_cell(a)];
    tp_transpose(packs);
    if (!TP_GENERIC && planes == TP_WIDTH && tp_is_whole(run)) {
        TP_EACH_LANE(i) tp_store_part(a, tp_moved(run, TP_C, i), labels, packs[i]);
        return;
    }
    TP_EACH_LANE(i) tile[i] = packs[i];
    for (int i = 0; i < planes; i++)
        tp_store_part(a, tp_moved(run, TP_C, i), labels, tile[i]);
}

TP_FN void tp_transpose_box(const tp_args *a, const tp_box *box, tp_dim axes, int inwards,
                            int labels, tp_pack *cells) {
    tp_box starts = tp_in_runs(box, axes);
    const tp_dim length = starts.size[TP_W];
    starts.size[TP_W] = 1;
    cells += labels * (tp_packs_in_cell(a) - 1);
    TP_EACH_PLACE(start, &starts) {
        for (tp_dim done = 0; done < length; done += TP_WIDTH) {
            const tp_dim from = tp_most(tp_least(done, length - TP_WIDTH), 0);
            tp_coord run = tp_moved(start, TP_W, from);
            run.transposed = 1;
            run.end = (int)tp_least(length, TP_WIDTH);
            if (inwards && (TP_GENERIC || TP_TRANSPOSES_INPUTS))
                tp_transpose_in(a, run, start.end, labels, cells + from * tp_packs_in_cell(a));
            if (!inwards && (TP_GENERIC || TP_TRANSPOSES_OUTPUTS))
                tp_transpose_out(a, run, start.end, labels, cells + from * tp_packs_in_cell(a));
        }
        cells += length * tp_packs_in_cell(a);
    }
}

/* ---- Between tensors and cells. A run spans `axes` axes, and 0 turns nothing. ---- */

TP_FN tp_coord tp_with_taps_in(const tp_box *box, tp_coord coord, int is_window) {
    if (!is_window)
        return coord;
    return tp_with_column_taps(coord, TP_SPLAT(tp_reals, box->column_taps[coord.moved[TP_W]]));
}

TP_FN void tp_load_box(const tp_args *a, const tp_box *box, tp_dim axes, tp_pack *cells) {
    const int turns = TP_GENERIC ? axes > 0 : TP_TRANSPOSES_INPUTS;
    tp_dim place = 0;
    if (!turns) {
        TP_EACH_PLACE(coord, box) {
            tp_prefetch_inputs(a, coord, a->inputs_ahead, 1);
            tp_set_cell(a, cells, place++,
                        tp_load_term(a, tp_with_taps_in(box, coord, TP_BACKWARD)));
        }
        return;
    }
    tp_transpose_box(a, box, axes, 1, 0, cells);
    if (tp_scatters(a))
        tp_transpose_box(a, box, axes, 1, 1, cells);
    TP_EACH_PLACE(coord, box) {
        const tp_state raw = tp_cell_at(a, cells, place);
        tp_set_cell(a, cells, place++,
                    tp_term_from(a, tp_with_taps_in(box, coord, TP_BACKWARD), raw));
    }
}

TP_FN void tp_store_box(const tp_args *a, const tp_box *box, tp_dim axes, tp_pack *cells) {
    const int turns = TP_GENERIC ? axes > 0 : TP_TRANSPOSES_OUTPUTS;
    tp_dim place = 0;
    if (!turns) {
        TP_EACH_PLACE(coord, box) {
            tp_prefetch_outputs(a, coord, a->outputs_ahead, 1);
            tp_store_state(a, tp_with_taps_in(box, coord, !TP_BACKWARD),
                           tp_cell_at(a, cells, place++));
        }
        return;
    }
    TP_EACH_PLACE(coord, box) {
        const tp_state state = tp_cell_at(a, cells, place);
        tp_set_cell(a, cells, place++,
                    tp_outcome_of(a, tp_with_taps_in(box, coord, !TP_BACKWARD), state));
    }
    if (tp_output_type(a) != TP_NO_TYPE)
        tp_transpose_box(a, box, axes, 0, 0, cells);
    if (tp_gives_indices(a))
        tp_transpose_box(a, box, axes, 0, 1, cells);
}
