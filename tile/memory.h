/* Moves the bits of a pack between its lanes and a tensor, in one access where the pack is whole
 * and contiguous, and otherwise a lane at a time. */
#pragma once
#include "tile/prefetch.h"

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
        const int part = TP_WIDTH >> level;
        if (count & part) {
            tp_copy_bytes((char *)to + done, (const char *)from + done, (tp_u32)(part * size));
            done += part * size;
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
