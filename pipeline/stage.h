/* stage: a block copies the sources of a tile into shared memory, runs another pipeline's units on
 * them there, and copies the results out. Global memory then sees only aligned 16-byte accesses
 * by neighbouring lanes, whatever the length of a row, the stride or the number of channels.
 *
 * The part of an operand that a tile touches is one run of memory, or one run for each place on
 * TP_RUNS_AXIS. A run keeps its address modulo 16 in shared memory, so chunks move unchanged. */

enum { TP_ROUNDS = (TP_SHARED_BYTES / TP_CHUNK_BYTES + TP_THREADS - 1) / TP_THREADS };

typedef struct tp_stage {
    tp_chunk chunks[TP_SHARED_BYTES / TP_CHUNK_BYTES];
} tp_stage;

typedef struct tp_box {
    tp_spot first, last;
} tp_box;

/* An operand's part of a tile. */
typedef struct tp_runs {
    char *global, *shared; /* the first run */
    tp_offset global_pitch;
    int shared_pitch, count, bytes;
    int slack; /* bytes on either side of a run that may be copied with it */
} tp_runs;

/* The bytes of an element, or 0 for an operand that this kernel does not use. */
TP_FN int tp_staged_size(int operand) {
    return TP_STAGED_SIZES >> 4 * operand & 15;
}

TP_FN int tp_is_written(int operand) {
    return operand == TP_DEST || (operand == TP_DEST_AUX && !TP_BACKWARD);
}

/* The sources that may be read for the destinations from `first` to `last` on one axis. */
TP_FN void tp_reach_sources(const tp_args *a, int axis, tp_coord *first, tp_coord *last) {
    const tp_window window = tp_pass_window(a, axis);
    const tp_coord behind = (window.length - 1) * window.dilation.value;
    if (tp_adaptive(a)) {
        const tp_span end = tp_span_of(a, axis, *last);
        *first = tp_span_of(a, axis, *first).first;
        *last = end.first + end.count - 1;
    } else if (TP_BACKWARD) {
        *first = tp_least(tp_divide_up(*first + window.before - behind, window.stride),
                          tp_divide(*first + window.before, window.stride));
        *last = tp_divide(*last + window.before, window.stride);
    } else {
        *first = tp_window_start(a, window, *first);
        *last = tp_window_start(a, window, *last) + behind;
    }
}

/* The sources or the destinations of a tile. */
TP_FN tp_box tp_box_of(const tp_args *a, tp_spot tile, int sources) {
    tp_box box = {tile, tile};
    TP_UNROLL
    for (int axis = TP_C; axis < TP_AXES; axis++) {
        if (!tp_has_axis(axis))
            continue;
        const tp_tiling *tiling = &a->tiling[axis];
        tp_coord first = tile.at[axis] * (tp_coord)tiling->extent - (tp_coord)tiling->lead;
        tp_coord last = first + (tp_coord)tiling->extent - 1;
        if (sources && axis != TP_C)
            tp_reach_sources(a, axis, &first, &last);
        const tp_coord extent = sources ? tp_source_extent(a, axis) : tp_dest_extent(a, axis);
        box.first.at[axis] = tp_clamp(first, 0, extent - 1);
        box.last.at[axis] = tp_clamp(last, 0, extent - 1);
    }
    return box;
}

/* Finds an operand's runs, and points its view in `staged` at their copies. */
TP_FN tp_runs tp_shelve(const tp_args *a, int operand, tp_box box, tp_stage *stage,
                        tp_args *staged) {
    const int size = tp_staged_size(operand), axis = TP_RUNS_AXIS;
    const tp_shelf *shelf = &a->shelf[operand];
    const tp_offset first = tp_offset_of(a, operand, box.first);
    const tp_offset last = tp_offset_of(a, operand, box.last);
    const tp_offset elements = (tp_offset)(a->batch * a->view[operand].dense_sample);
    const tp_offset pitch = axis ? tp_stride_of(a, operand, axis) : 0;
    tp_runs runs;
    runs.global = (char *)a->view[operand].base + (tp_i64)first * size;
    runs.shared = (char *)stage + shelf->start + (int)((tp_u64)runs.global % TP_CHUNK_BYTES);
    runs.global_pitch = pitch;
    runs.shared_pitch = shelf->pitch;
    runs.count = axis ? (int)(box.last.at[axis] - box.first.at[axis]) + 1 : 1;
    runs.bytes = (int)(last - first - (runs.count - 1) * pitch + 1) * size;
    const int inside = first >= TP_CHUNK_BYTES / size && last + TP_CHUNK_BYTES / size < elements;
    runs.slack = inside && !tp_is_written(operand) ? TP_CHUNK_BYTES - 1 : 0;

    tp_view *view = &staged->view[operand];
    view->base = runs.shared;
    view->dense_sample = view->stride[TP_N] = 0;
    view->stride[TP_FASTEST_AXIS] = 1;
    if (axis)
        view->stride[axis] = shelf->pitch;
    view->origin = tp_offset_of(staged, operand, box.first);
    return runs;
}

/* Some bytes of a run, in both memories. */
typedef struct tp_twins {
    char *global, *shared;
} tp_twins;

TP_FN tp_twins tp_twins_at(tp_runs runs, int size, int run, int byte) {
    const tp_twins twins = {runs.global + (tp_i64)(run * runs.global_pitch) * size + byte,
                            runs.shared + (run * runs.shared_pitch * size + byte)};
    return twins;
}

TP_FN int tp_chunk_is_whole(tp_runs runs, int byte) {
    return byte >= -runs.slack && byte + TP_CHUNK_BYTES <= runs.bytes + runs.slack;
}

/* Whether this thread moves a chunk in a round. Slots count from the line that a run starts in, so
 * that a wave's chunks fill whole lines. */
TP_FN int tp_find_chunk(const tp_args *a, int operand, tp_runs runs, int round, tp_twins *chunk) {
    const int size = tp_staged_size(operand), slot = round * TP_THREADS + tp_thread();
    const tp_factor slots = tp_given(&a->shelf[operand].slots);
    const int run = TP_RUNS_AXIS ? (int)tp_divide(slot, slots) : 0;
    const int skew = (int)((tp_u64)tp_twins_at(runs, size, run, 0).global % TP_LINE_BYTES);
    const int byte = (slot - run * (int)slots.value) * TP_CHUNK_BYTES - skew;
    if (run >= runs.count || !tp_chunk_is_whole(runs, byte))
        return 0;
    *chunk = tp_twins_at(runs, size, run, byte);
    return 1;
}

/* The elements at the ends of the runs that fill no chunk, one for each of the first threads. */
TP_FN void tp_move_ragged_ends(int operand, tp_runs runs) {
    const int size = tp_staged_size(operand), written = tp_is_written(operand);
    const int run = tp_thread() * size / (2 * TP_CHUNK_BYTES);
    const int place = tp_thread() * size % (2 * TP_CHUNK_BYTES);
    const int byte = place < TP_CHUNK_BYTES ? place : runs.bytes + place - 2 * TP_CHUNK_BYTES;
    if (runs.slack || run >= runs.count || byte >= runs.bytes ||
        (place >= TP_CHUNK_BYTES && byte < TP_CHUNK_BYTES))
        return;
    const tp_twins element = tp_twins_at(runs, size, run, byte);
    if (tp_chunk_is_whole(runs, byte - (int)((tp_u64)element.global % TP_CHUNK_BYTES)))
        return;
    char *to = written ? element.global : element.shared;
    const char *from = written ? element.shared : element.global;
    tp_trace(element.global, size, written);
    if (size == 1)
        *to = *from;
    else if (size == 2)
        *(tp_u16 *)to = *(const tp_u16 *)from;
    else if (size == 4)
        *(tp_u32 *)to = *(const tp_u32 *)from;
    else
        *(tp_u64 *)to = *(const tp_u64 *)from;
}

/* Every load is issued before the first is waited for. */
TP_FN void tp_copy_in(const tp_args *a, const tp_runs *runs, tp_stage *stage) {
    tp_chunk held[TP_OPERANDS * TP_ROUNDS];
    int place[TP_OPERANDS * TP_ROUNDS];
    TP_UNROLL
    for (int i = 0; i < TP_OPERANDS * TP_ROUNDS; i++) {
        const int operand = i / TP_ROUNDS;
        tp_twins chunk;
        place[i] = -1;
        if (tp_staged_size(operand) && !tp_is_written(operand) &&
            tp_find_chunk(a, operand, runs[operand], i % TP_ROUNDS, &chunk)) {
            tp_trace(chunk.global, TP_CHUNK_BYTES, 0);
            held[i] = *(const tp_chunk *)chunk.global;
            place[i] = (int)(chunk.shared - (char *)stage);
        }
    }
    TP_UNROLL
    for (int i = 0; i < TP_OPERANDS * TP_ROUNDS; i++)
        if (place[i] >= 0)
            *(tp_chunk *)((char *)stage + place[i]) = held[i];
    TP_UNROLL
    for (int operand = 0; operand < TP_OPERANDS; operand++)
        if (tp_staged_size(operand) && !tp_is_written(operand))
            tp_move_ragged_ends(operand, runs[operand]);
}

TP_FN void tp_copy_out(const tp_args *a, int operand, tp_runs runs) {
    TP_UNROLL
    for (int round = 0; round < TP_ROUNDS; round++) {
        tp_twins chunk;
        if (tp_find_chunk(a, operand, runs, round, &chunk)) {
            tp_trace(chunk.global, TP_CHUNK_BYTES, 1);
            *(tp_chunk *)chunk.global = *(const tp_chunk *)chunk.shared;
        }
    }
    tp_move_ragged_ends(operand, runs);
}

TP_FN void tp_work_on_tile(tp_args *staged, tp_spot tile) {
    tp_coord units = 1;
    TP_UNROLL
    for (int axis = TP_C; axis < TP_AXES; axis++) {
        staged->unit_count[axis] = staged->tiling[axis].units;
        units *= tp_has_axis(axis) ? (tp_coord)staged->unit_count[axis].value : 1;
    }
    for (tp_coord id = tp_thread(); id < units; id += TP_THREADS) {
        tp_spot unit = tp_locate(staged, id);
        int exists = 1;
        TP_UNROLL
        for (int axis = TP_C; axis < TP_AXES; axis++) {
            if (!tp_has_axis(axis))
                continue;
            unit.at[axis] += tile.at[axis] * (tp_coord)staged->unit_count[axis].value;
            exists &= unit.at[axis] < (tp_coord)staged->tiling[axis].all_units;
        }
        unit.at[TP_N] = tile.at[TP_N];
        if (exists)
            tp_work(staged, unit);
        if (TP_UNIT_EACH)
            break;
    }
}

TP_KERNEL(TP_KERNEL_NAME, args) {
    TP_SHARED(tp_stage, stage);
    const tp_spot tile = tp_locate(&args, (tp_coord)(args.first_block + tp_block()));
    const tp_box sources = tp_box_of(&args, tile, 1), dests = tp_box_of(&args, tile, 0);
    tp_args staged = args;
    tp_runs runs[TP_OPERANDS];
    TP_UNROLL
    for (int operand = 0; operand < TP_OPERANDS; operand++)
        if (tp_staged_size(operand))
            runs[operand] =
                tp_shelve(&args, operand, operand < TP_DEST ? sources : dests, stage, &staged);

    tp_copy_in(&args, runs, stage);
    tp_barrier();
    tp_work_on_tile(&staged, tile);
    tp_barrier();
    TP_UNROLL
    for (int operand = 0; operand < TP_OPERANDS; operand++)
        if (tp_staged_size(operand) && tp_is_written(operand))
            tp_copy_out(&args, operand, runs[operand]);
}
