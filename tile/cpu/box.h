/* Moves a box of positions between a tensor and a buffer on a CPU thread's stack. The buffer is in
 * row-major order, and each of its positions holds the state of one pack of channels.
 *
 * In channels first, the lanes of such a pack are not neighbours in memory. So TP_WIDTH contiguous
 * elements are loaded from each of TP_WIDTH planes, and that square is transposed in registers:
 *
 *     plane 0    a0 a1 a2 a3            position 0    a0 b0 c0 d0
 *     plane 1    b0 b1 b2 b3    <-->    position 1    a1 b1 c1 d1
 *     plane 2    c0 c1 c2 c3            position 2    a2 b2 c2 d2
 *     plane 3    d0 d1 d2 d3            position 3    a3 b3 c3 d3 */
#pragma once
#include "tile/epilogue.h"

typedef struct tp_box {
    tp_coord corner;
    tp_dim size[TP_AXES];
    const tp_real *column_taps; /* the taps along W that an average counts, in a box of y or dy */
} tp_box;

#define TP_EACH_POSITION(coord, box)                                                               \
    for (tp_coord deep = (box)->corner; deep.moved[TP_D] < (box)->size[TP_D];                      \
         deep = tp_moved(deep, TP_D, 1))                                                           \
        for (tp_coord down = deep; down.moved[TP_H] < (box)->size[TP_H];                           \
             down = tp_moved(down, TP_H, 1))                                                       \
            for (tp_coord coord = down; coord.moved[TP_W] < (box)->size[TP_W];                     \
                 coord = tp_moved(coord, TP_W, 1))

TP_FN tp_dim tp_box_volume(const tp_box *box) {
    return box->size[TP_D] * box->size[TP_H] * box->size[TP_W];
}

TP_FN void tp_move_box_to_channel(tp_box *box, tp_dim channel, tp_dim end) {
    box->corner.at[TP_C] = channel;
    box->corner.end = (int)tp_min_dim(end - channel, TP_WIDTH);
}

/* ---- States in a buffer. Each is its values, and then its argmax if the job has indices. ---- */

#define tp_buffers_argmax(a) (tp_indexing(a) != TP_NO_INDICES)
#define tp_packs_in_state(a) (TP_VALUES + tp_buffers_argmax(a))

TP_FN tp_state tp_read_state(const tp_args *a, const tp_pack *buffer, tp_dim at) {
    const tp_pack *packs = buffer + at * tp_packs_in_state(a);
    tp_state state = tp_state_of(packs[0], tp_splat_int(0));
    TP_EACH_VALUE(k) TP_VALUE(state, k) = packs[k];
    if (tp_buffers_argmax(a))
        state.argmax = TP_BITS(tp_ints, packs[tp_packs_in_state(a) - 1]);
    return state;
}

TP_FN void tp_write_state(const tp_args *a, tp_pack *buffer, tp_dim at, tp_state state) {
    tp_pack *packs = buffer + at * tp_packs_in_state(a);
    TP_EACH_VALUE(k) packs[k] = TP_VALUE(state, k);
    if (tp_buffers_argmax(a))
        packs[tp_packs_in_state(a) - 1] = TP_BITS(tp_pack, state.argmax);
}

/* ---- Transposing ---- */

enum { TP_OUT_OF_BUFFER, TP_INTO_BUFFER };
enum { TP_MOVE_VALUES, TP_MOVE_INDICES };

/* Flattens the last `axes` axes of a box, which are contiguous in memory, into W. */
TP_FN tp_box tp_flattened(const tp_box *box, tp_dim axes) {
    tp_box flat = *box;
    TP_UNROLL
    for (int axis = TP_H; axis >= TP_D; axis--) {
        if (TP_W - axis < axes) {
            flat.size[TP_W] *= flat.size[axis];
            flat.size[axis] = 1;
        }
    }
    return flat;
}

/* A transpose moves either the values or the indices. */
TP_FN tp_pack tp_load_part(const tp_args *a, tp_coord coord, int indices) {
    indices = indices && tp_scatters(a); /* The compiler can then drop the other case. */
    tp_prefetch(a, indices ? TP_INPUT_INDICES : TP_INPUT, coord, a->inputs_ahead, 1);
    return indices ? TP_BITS(tp_pack, tp_load_indices(a, coord)) : tp_load_input(a, coord);
}

TP_FN void tp_store_part(const tp_args *a, tp_coord coord, int indices, tp_pack part) {
    indices = indices && tp_gives_indices(a);
    tp_prefetch(a, indices ? TP_OUTPUT_INDICES : TP_OUTPUT, coord, a->outputs_ahead, 1);
    if (indices)
        tp_store_indices(a, coord, TP_BITS(tp_ints, part));
    else
        tp_store_result(a, coord, part);
}

/* Fills TP_WIDTH positions, however few lanes `row` has. A full square stays in registers. */
TP_FN void tp_transpose_in(const tp_args *a, tp_coord row, int planes, int indices,
                           tp_pack *buffer) {
    tp_pack packs[TP_WIDTH];
    row.may_overread =
        tp_is_whole(row) || tp_with_overread(a, tp_moved(row, TP_C, planes - 1)).may_overread;
    if (TP_HAS_ONE_TYPE && planes == TP_WIDTH && row.may_overread) {
        TP_EACH_LANE(i) packs[i] = tp_load_part(a, tp_moved(row, TP_C, i), indices);
    } else {
        tp_pack square[TP_WIDTH];
        for (int i = 0; i < planes; i++)
            square[i] = tp_load_part(a, tp_moved(row, TP_C, i), indices);
        TP_EACH_LANE(i) packs[i] = square[i < planes ? i : 0];
    }
    tp_transpose(packs);
    TP_EACH_LANE(i) buffer[i * tp_packs_in_state(a)] = packs[i];
}

TP_FN void tp_transpose_out(const tp_args *a, tp_coord row, int planes, int indices,
                            const tp_pack *buffer) {
    tp_pack packs[TP_WIDTH], square[TP_WIDTH];
    TP_EACH_LANE(i) packs[i] = buffer[i * tp_packs_in_state(a)];
    tp_transpose(packs);
    if (TP_HAS_ONE_TYPE && planes == TP_WIDTH && tp_is_whole(row)) {
        TP_EACH_LANE(i) tp_store_part(a, tp_moved(row, TP_C, i), indices, packs[i]);
        return;
    }
    TP_EACH_LANE(i) square[i] = packs[i];
    for (int i = 0; i < planes; i++)
        tp_store_part(a, tp_moved(row, TP_C, i), indices, square[i]);
}

/* Copies a box into the buffer if `inwards`, and else out of it. The last square of a row overlaps
 * the one before it. */
TP_FN void tp_transpose_box(const tp_args *a, const tp_box *box, tp_dim axes, int inwards,
                            int indices, tp_pack *buffer) {
    tp_box starts = tp_flattened(box, axes);
    const tp_dim length = starts.size[TP_W];
    starts.size[TP_W] = 1;
    buffer += indices * (tp_packs_in_state(a) - 1);
    TP_EACH_POSITION(start, &starts) {
        for (tp_dim done = 0; done < length; done += TP_WIDTH) {
            const tp_dim from = tp_max_dim(tp_min_dim(done, length - TP_WIDTH), 0);
            tp_coord row = tp_moved(start, TP_W, from);
            row.transposed = 1;
            row.end = (int)tp_min_dim(length, TP_WIDTH);
            if (inwards && (TP_GENERIC || TP_TRANSPOSES_INPUTS))
                tp_transpose_in(a, row, start.end, indices, buffer + from * tp_packs_in_state(a));
            if (!inwards && (TP_GENERIC || TP_TRANSPOSES_OUTPUTS))
                tp_transpose_out(a, row, start.end, indices, buffer + from * tp_packs_in_state(a));
        }
        buffer += length * tp_packs_in_state(a);
    }
}

/* ---- Loading and storing. An operand with no flat axes is not transposed. ---- */

TP_FN tp_coord tp_with_taps_in(const tp_box *box, tp_coord coord, int is_window) {
    if (!is_window)
        return coord;
    return tp_with_column_taps(coord, TP_SPLAT(tp_reals, box->column_taps[coord.moved[TP_W]]));
}

TP_FN void tp_load_box(const tp_args *a, const tp_box *box, tp_pack *buffer) {
    const tp_dim axes = a->flat_input_axes;
    const int transposes = TP_GENERIC ? axes > 0 : TP_TRANSPOSES_INPUTS;
    tp_dim at = 0;
    if (!transposes) {
        TP_EACH_POSITION(coord, box) {
            tp_prefetch_inputs(a, coord, a->inputs_ahead, 1);
            tp_write_state(a, buffer, at++,
                           tp_load_term(a, tp_with_taps_in(box, coord, TP_BACKWARD)));
        }
        return;
    }
    tp_transpose_box(a, box, axes, TP_INTO_BUFFER, TP_MOVE_VALUES, buffer);
    if (tp_scatters(a))
        tp_transpose_box(a, box, axes, TP_INTO_BUFFER, TP_MOVE_INDICES, buffer);
    TP_EACH_POSITION(coord, box) {
        const tp_state raw = tp_read_state(a, buffer, at);
        tp_write_state(a, buffer, at++,
                       tp_term_from(a, tp_with_taps_in(box, coord, TP_BACKWARD), raw));
    }
}

TP_FN void tp_store_box(const tp_args *a, const tp_box *box, tp_pack *buffer) {
    const tp_dim axes = a->flat_output_axes;
    const int transposes = TP_GENERIC ? axes > 0 : TP_TRANSPOSES_OUTPUTS;
    tp_dim at = 0;
    if (!transposes) {
        TP_EACH_POSITION(coord, box) {
            tp_prefetch_outputs(a, coord, a->outputs_ahead, 1);
            tp_store_state(a, tp_with_taps_in(box, coord, !TP_BACKWARD),
                           tp_read_state(a, buffer, at++));
        }
        return;
    }
    TP_EACH_POSITION(coord, box) {
        const tp_state state = tp_read_state(a, buffer, at);
        tp_write_state(a, buffer, at++,
                       tp_epilogue(a, tp_with_taps_in(box, coord, !TP_BACKWARD), state));
    }
    if (tp_output_type(a) != TP_NO_TYPE)
        tp_transpose_box(a, box, axes, TP_OUT_OF_BUFFER, TP_MOVE_VALUES, buffer);
    if (tp_gives_indices(a))
        tp_transpose_box(a, box, axes, TP_OUT_OF_BUFFER, TP_MOVE_INDICES, buffer);
}
