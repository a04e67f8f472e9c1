/* Moving the bits of a pack between lanes and a tensor. */
#pragma once
#include "tile/window_map.h"

/* Where a pack lies. Its lanes run along TP_LANE_AXIS, and those from `first` up to `end` exist. */
typedef struct tp_coord {
    tp_dim at[TP_AXES];
    int first, end;
    int may_overread; /* lanes that do not exist may be read all the same */
    int single;       /* every lane stands for the one element at `at` */
    int transposed;   /* its lanes are neighbours in memory, along whichever axis that is */
    /* How much of `at` came from tp_moved. Offsets add that part last, so that a compiler sees
     * which part of an address a loop shares. */
    tp_dim moved[TP_AXES];
    int value;           /* which of a state's, in the workspace */
    int has_column_taps; /* see tp_with_column_taps */
    tp_reals column_taps;
} tp_coord;

TP_FN tp_coord tp_coord_at(tp_dim n, tp_dim c, tp_dim d, tp_dim h, tp_dim w) {
    const tp_coord coord = {{n, c, d, h, w},      0, TP_WIDTH, 0, 0, 0, {0, 0, 0, 0, 0}, 0, 0,
                            TP_SPLAT(tp_reals, 1)};
    return coord;
}

TP_FN tp_coord tp_of_value(tp_coord coord, int value) {
    coord.value = value;
    return coord;
}

TP_FN tp_coord tp_moved(tp_coord coord, int axis, tp_dim distance) {
    coord.at[axis] += distance;
    coord.moved[axis] += distance;
    return coord;
}

TP_FN tp_coord tp_moved_to(tp_coord coord, int axis, tp_dim position) {
    return tp_moved(coord, axis, position - coord.at[axis]);
}

TP_FN tp_coord tp_single(tp_coord coord) {
    coord.first = 0;
    coord.end = 1;
    coord.single = 1;
    return coord;
}

/* Keeps the lanes that lie within an axis of this extent. */
TP_FN tp_coord tp_clipped(tp_coord coord, tp_dim extent) {
    coord.first = (int)tp_clamp(-coord.at[TP_LANE_AXIS], 0, TP_WIDTH);
    coord.end = (int)tp_clamp(extent - coord.at[TP_LANE_AXIS], 0, TP_WIDTH);
    return coord;
}

/* The same, for a pack that begins within the axis. */
TP_FN tp_coord tp_with_tail(tp_coord coord, tp_dim extent) {
    coord.end = tp_clipped(coord, extent).end;
    return coord;
}

/* Where packs need no alignment, `length` places from `start` that run past an axis step back to
 * end with it, if they can by a multiple of `grain`: writing some results twice is cheaper than
 * writing part of a pack. A blend would count twice, so its packs never do. */
TP_FN tp_dim tp_pack_start(tp_dim start, int length, int grain, tp_dim extent) {
    const int overlaps_tail = TP_OVERLAPS_TAIL && extent >= length && extent % grain == 0;
    return overlaps_tail ? tp_least(start, extent - length) : start;
}

/* The pack of outputs that covers `place` and those after it on the lanes' axis. One that is
 * wider than the axis must have its tail already. */
TP_FN tp_coord tp_pack_at(const tp_args *a, tp_coord output, tp_dim place) {
    const tp_dim extent = tp_output_extent(a, TP_LANE_AXIS);
    output = tp_moved_to(output, TP_LANE_AXIS, tp_pack_start(place, TP_WIDTH, 1, extent));
    return TP_TAILS && !TP_OVERLAPS_TAIL ? tp_with_tail(output, extent) : output;
}

TP_FN int tp_is_whole(tp_coord coord) {
    return coord.end - coord.first == TP_WIDTH;
}

TP_FN tp_offset tp_stride_of(const tp_args *a, int operand, int axis) {
    if (axis == TP_LANE_AXIS && (tp_contiguous(a, operand) || tp_shared(a, operand)))
        return !tp_shared(a, operand);
    return (tp_offset)tp_view_of(a, operand)->stride[axis];
}

/* Whether the lanes at `coord` are neighbours in memory. */
TP_FN int tp_is_packed(const tp_args *a, int operand, tp_coord coord) {
    return coord.transposed || tp_contiguous(a, operand);
}

/* Whether they may also be moved as one whole pack. */
TP_FN int tp_is_plain(const tp_args *a, int operand, tp_coord coord, int may_overread) {
    return tp_is_packed(a, operand, coord) && !coord.single && (may_overread || tp_is_whole(coord));
}

TP_FN tp_offset tp_lane_step(const tp_args *a, int operand, tp_coord coord) {
    return coord.transposed ? 1 : tp_stride_of(a, operand, TP_LANE_AXIS);
}

/* The elements of an operand that has no gaps, or else 0. */
TP_FN tp_offset tp_elements_of(const tp_args *a, int operand) {
    const tp_view *view = tp_view_of(a, operand);
    return view->dense_sample
               ? (tp_offset)(view->dense_sample + (a->batch - 1) * view->stride[TP_N])
               : 0;
}

/* Each value of a state is a whole tensor, and they follow each other. */
TP_FN tp_offset tp_offset_of_value(const tp_args *a, int operand, int value) {
    return value * ((tp_elements_of(a, operand) + TP_VALUE_ALIGNMENT - 1) & -TP_VALUE_ALIGNMENT);
}

TP_FN tp_offset tp_offset_of(const tp_args *a, int operand, tp_coord coord) {
    tp_offset offset = coord.value ? tp_offset_of_value(a, operand, coord.value) : 0;
    TP_UNROLL
    for (int axis = 0; axis < TP_AXES; axis++)
        if (tp_has_axis(axis))
            offset += (coord.at[axis] - coord.moved[axis]) * tp_stride_of(a, operand, axis);
    TP_UNROLL
    for (int place = 1; place <= TP_AXES; place++) {
        const int axis = (TP_LANE_AXIS + place) % TP_AXES; /* the lanes' axis last */
        if (tp_has_axis(axis))
            offset += coord.moved[axis] * tp_stride_of(a, operand, axis);
    }
    return offset;
}

/* A GPU's access adds 32 unsigned bits to a base for nothing. */
TP_FN char *tp_element_address(const tp_args *a, int operand, tp_coord coord, int size) {
    const tp_offset offset = tp_offset_of(a, operand, coord);
    char *base = (char *)tp_view_of(a, operand)->base;
    return TP_UNSIGNED_OFFSETS && !TP_WIDE ? base + (tp_u32)offset * (tp_u32)size
                                           : base + (tp_i64)offset * size;
}

/* Whether whole packs can be read from `low` to `high` without leaving the tensor's memory. */
TP_FN int tp_may_overread(const tp_args *a, int operand, tp_coord low, tp_coord high) {
    const tp_offset elements = tp_elements_of(a, operand);
    const tp_offset last_lane = (TP_WIDTH - 1) * tp_lane_step(a, operand, high);
    return elements > 0 && tp_offset_of(a, operand, low) >= 0 &&
           tp_offset_of(a, operand, high) + last_lane < elements;
}

/* Unrolled, so that an operand which the kernel lacks leaves nothing behind. */
#define TP_EACH_OPERAND(a, operand, first, end)                                                    \
    TP_UNROLL                                                                                      \
    for (int operand = first; operand < end; operand++)                                            \
        if (tp_size_of(a, operand))

TP_FN int tp_inputs_may_overread(const tp_args *a, tp_coord low, tp_coord high) {
    int may_overread = 1;
    TP_EACH_OPERAND(a, operand, TP_INPUT, TP_OUTPUT)
    may_overread =
        may_overread && (tp_shared(a, operand) || tp_may_overread(a, operand, low, high));
    return may_overread;
}

/* Inputs whose pack is read whole where it has a tail, if their memory allows. */
TP_FN tp_coord tp_with_overread(const tp_args *a, tp_coord input) {
    if (TP_TAILS && !input.may_overread && !input.single && !tp_is_whole(input))
        input.may_overread = tp_inputs_may_overread(a, input, input);
    return input;
}

/* Whether whole lines of results go past the cache, which spares reading them first. */
TP_FN int tp_streams(const tp_args *a, int operand) {
    return operand == TP_OUTPUT && a->batch >= a->streaming_batch &&
           (tp_u64)tp_view_of(a, TP_OUTPUT)->base % TP_LINE_BYTES == 0;
}

/* Asks for `count` elements, from `distance` elements past `coord` on. They go to the second-level
 * cache, which can wait for far more lines at once than the first. */
TP_FN void tp_prefetch(const tp_args *a, int operand, tp_coord coord, tp_offset distance,
                       int count) {
#if TP_PREFETCHES
    const int size = tp_size_of(a, operand);
    const tp_offset offset = tp_offset_of(a, operand, coord) + distance;
    const tp_u64 address = (tp_u64)tp_view_of(a, operand)->base + (tp_u64)(offset * size);
    if (tp_streams(a, operand))
        return;
    TP_UNROLL
    for (int byte = 0; byte < count * size; byte += TP_LINE_BYTES)
        __builtin_prefetch((const void *)(address + byte), 0, 2);
#else
    (void)a, (void)operand, (void)coord, (void)distance, (void)count;
#endif
}

TP_FN void tp_prefetch_inputs(const tp_args *a, tp_coord coord, tp_offset distance, int count) {
    tp_prefetch(a, TP_INPUT, coord, distance, count);
    if (tp_scatters(a))
        tp_prefetch(a, TP_INPUT_INDICES, coord, distance, count);
}

TP_FN void tp_prefetch_outputs(const tp_args *a, tp_coord coord, tp_offset distance, int count) {
    tp_prefetch(a, TP_OUTPUT, coord, distance, count);
    if (tp_gives_indices(a) && tp_last_pass(a))
        tp_prefetch(a, TP_OUTPUT_INDICES, coord, distance, count);
}

/* Writes a pack past the cache, if that is wanted and possible. */
TP_FN int tp_stream(const tp_args *a, int operand, void *to, const void *pack, int bytes) {
#ifdef TP_NATIVE_STREAM
    if (bytes == TP_LINE_BYTES && tp_streams(a, operand) && (tp_u64)to % TP_LINE_BYTES == 0) {
        tp_uints line;
        TP_READ(line, pack);
        TP_NATIVE_STREAM(*(tp_uints *)to, line);
        return 1;
    }
#endif
    (void)a, (void)operand, (void)to, (void)pack, (void)bytes;
    return 0;
}

/* C has no templates, so this defines tp_read8, tp_write8 and so on for each size of element. */
#define TP_DEFINE_ACCESS(bits)                                                                     \
    TP_FN tp_u##bits##s tp_read##bits(const tp_args *a, int operand, tp_coord coord) {             \
        const tp_u##bits *from =                                                                   \
            (const tp_u##bits *)tp_element_address(a, operand, coord, bits / 8);                   \
        if (coord.single || tp_shared(a, operand)) {                                               \
            tp_trace(from, bits / 8, 0);                                                           \
            return TP_SPLAT(tp_u##bits##s, *from);                                                 \
        }                                                                                          \
        /* ROCm 5.2 cannot compile the load of a vector of one byte. */                            \
        if (TP_WIDTH > 1 && tp_is_packed(a, operand, coord) &&                                     \
            (coord.may_overread || tp_is_whole(coord))) {                                          \
            tp_u##bits##s whole;                                                                   \
            tp_trace(from, (int)sizeof whole, 0);                                                  \
            TP_READ(whole, from);                                                                  \
            return whole;                                                                          \
        }                                                                                          \
        const tp_offset step = tp_lane_step(a, operand, coord);                                    \
        tp_u##bits##s lanes = TP_SPLAT(tp_u##bits##s, 0);                                          \
        if (TP_MOVES_SOME(lanes) && tp_is_packed(a, operand, coord)) {                             \
            TP_NATIVE_READ_SOME(lanes, from, coord.first, coord.end);                              \
            return lanes;                                                                          \
        }                                                                                          \
        TP_SOME_LANES(lane, coord) {                                                               \
            tp_trace(from + lane * step, bits / 8, 0);                                             \
            lanes[lane] = from[lane * step];                                                       \
        }                                                                                          \
        return lanes;                                                                              \
    }                                                                                              \
                                                                                                   \
    TP_FN void tp_write##bits(const tp_args *a, int operand, tp_coord coord,                       \
                              tp_u##bits##s lanes) {                                               \
        tp_u##bits *to = (tp_u##bits *)tp_element_address(a, operand, coord, bits / 8);            \
        if (tp_is_packed(a, operand, coord) && tp_is_whole(coord)) {                               \
            tp_trace(to, (int)sizeof lanes, 1);                                                    \
            if (!tp_stream(a, operand, to, &lanes, (int)sizeof lanes))                             \
                TP_WRITE(to, lanes);                                                               \
        } else if (TP_ON_CPU && tp_is_packed(a, operand, coord) && !coord.single) {                \
            const tp_u##bits##s front = lanes; /* only a copy may have to lie in memory */         \
            TP_NATIVE_WRITE_FRONT(to, front, coord.end);                                           \
        } else {                                                                                   \
            const tp_offset step = tp_lane_step(a, operand, coord);                                \
            TP_SOME_LANES(lane, coord) {                                                           \
                tp_trace(to + lane * step, bits / 8, 1);                                           \
                to[lane * step] = lanes[lane];                                                     \
            }                                                                                      \
        }                                                                                          \
    }

/* A GPU cannot index its registers, so it unrolls and tests each lane. */
#if TP_ON_CPU
#define TP_SOME_LANES(lane, coord) for (int lane = (coord).first; lane < (coord).end; lane++)
#else
#define TP_SOME_LANES(lane, coord)                                                                 \
    TP_EACH_LANE(lane) if (lane >= (coord).first && lane < (coord).end)
#endif

/* Writes fewer than TP_WIDTH elements, in halves, quarters and so on of a pack. */
TP_FN void tp_write_front(void *to, const void *from, int count, int size) {
    int done = 0;
    TP_UNROLL
    for (int level = 1; level <= 6; level++) {
        const int piece = TP_WIDTH >> level;
        if (count & piece) {
            tp_copy_bytes((char *)to + done, (const char *)from + done, (tp_u32)(piece * size));
            done += piece * size;
        }
    }
}

#ifndef TP_NATIVE_READ_SOME
#define TP_MOVES_SOME(vector) 0
#define TP_NATIVE_READ_SOME(vector, from, first, end) (void)0
#endif

#ifndef TP_NATIVE_WRITE_FRONT
#define TP_NATIVE_WRITE_FRONT(to, vector, end) tp_write_front(to, &(vector), end, sizeof *(to))
#endif

TP_DEFINE_ACCESS(8)
TP_DEFINE_ACCESS(16)
TP_DEFINE_ACCESS(32)
TP_DEFINE_ACCESS(64)

#define TP_JOIN_NOW(x, y) x##y
#define TP_JOIN(x, y) TP_JOIN_NOW(x, y)

/* Elements as wide as the lanes, bit for bit. */
TP_FN tp_pack tp_read_lanes(const tp_args *a, int operand, tp_coord coord) {
    return TP_BITS(tp_pack, TP_JOIN(tp_read, TP_LANE_BITS)(a, operand, coord));
}

TP_FN void tp_write_lanes(const tp_args *a, int operand, tp_coord coord, tp_pack lanes) {
    TP_JOIN(tp_write, TP_LANE_BITS)(a, operand, coord, TP_BITS(tp_uints, lanes));
}
