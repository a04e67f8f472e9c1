/* Every access of a generic kernel has a case for each type, tail and stride, and a CPU's kernel
 * has many accesses. Inlined, they would take a minute to compile. So only the usual cases stay in
 * line, and all code that includes this file calls one copy of the rest. */
#pragma once
#include "tile/element.h"

#if !TP_HAS_ONE_TYPE && TP_ON_CPU

#define TP_OUT_OF_LINE_FN static __attribute__((noinline, unused))

TP_OUT_OF_LINE_FN __attribute__((pure)) tp_pack tp_load_out_of_line(const tp_args *a, int operand,
                                                                    tp_coord coord, int type) {
    return type == TP_NO_TYPE ? tp_read_lanes(a, operand, coord) : tp_load(a, operand, coord, type);
}

TP_OUT_OF_LINE_FN void tp_store_out_of_line(const tp_args *a, int operand, tp_coord coord, int type,
                                            tp_reals value) {
    tp_store(a, operand, coord, type, value);
}

TP_OUT_OF_LINE_FN void tp_write_lanes_out_of_line(const tp_args *a, int operand, tp_coord coord,
                                                  tp_pack lanes) {
    tp_write_lanes(a, operand, coord, lanes);
}

/* The coordinate of a whole, contiguous pack, with those facts as constants. */
TP_FN tp_coord tp_known_whole(tp_coord coord) {
    coord.first = coord.single = 0;
    coord.end = TP_WIDTH;
    coord.transposed = 1;
    return coord;
}

/* With TP_NO_TYPE this loads the lanes' own bits. */
TP_FN tp_pack tp_load_usually(const tp_args *a, int operand, tp_coord coord, int type) {
    if (tp_is_plain(a, operand, coord, coord.may_overread)) {
        if (type == TP_NO_TYPE ||
            (TP_FLOAT_LANES && type == (TP_LANE_BYTES == 4 ? TP_F32 : TP_F64)))
            return tp_read_lanes(a, operand, tp_known_whole(coord));
        if (TP_LANE_BYTES == 4 && type == TP_BF16)
            return tp_load(a, operand, tp_known_whole(coord), TP_BF16);
    }
    return tp_load_out_of_line(a, operand, coord, type);
}

TP_FN void tp_store_usually(const tp_args *a, int operand, tp_coord coord, int type,
                            tp_reals value) {
    if (TP_LANE_BYTES == 4 && type == TP_F32 && tp_is_plain(a, operand, coord, 0))
        tp_store(a, operand, tp_known_whole(coord), TP_F32, value);
    else
        tp_store_out_of_line(a, operand, coord, type, value);
}

TP_FN void tp_write_lanes_usually(const tp_args *a, int operand, tp_coord coord, tp_pack lanes) {
    if (tp_is_plain(a, operand, coord, 0))
        tp_write_lanes(a, operand, tp_known_whole(coord), lanes);
    else
        tp_write_lanes_out_of_line(a, operand, coord, lanes);
}

#define tp_load tp_load_usually
#define tp_read_lanes(a, operand, coord) tp_load_usually(a, operand, coord, TP_NO_TYPE)
#define tp_store tp_store_usually
#define tp_write_lanes tp_write_lanes_usually

#else
#define TP_OUT_OF_LINE_FN TP_FN
#endif
