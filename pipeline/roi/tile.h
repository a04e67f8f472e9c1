/* The tile of dx that a thread owns in backward: TP_TILE_H by TP_TILE_W positions, each with
 * TP_GROUP packs of channels. A CPU keeps its sums on the stack, and a GPU in registers. */
#pragma once

#include "pipeline/roi/tables.h"
#include "tile/canonical.h"
#include "tile/out_of_line.h"
#include "tile/shuffle.h"

typedef struct tp_roi_row {
    tp_pack at[TP_TILE_W][TP_GROUP];
} tp_roi_row;

typedef struct tp_roi_sums {
    tp_roi_row row[TP_TILE_H];
} tp_roi_sums;

/* Places from `first` up to `end`. */
typedef struct tp_interval {
    int first, end;
} tp_interval;

/* A GPU cannot index its registers, so it unrolls and tests each place. */
#if TP_ON_CPU
#define TP_EACH_PLACE(i, interval, most) for (int i = (interval).first; i < (interval).end; i++)
#else
#define TP_EACH_PLACE(i, interval, most)                                                           \
    TP_UNROLL                                                                                      \
    for (int i = 0; i < (most); i++)                                                               \
        if (i >= (interval).first && i < (interval).end)
#endif

#define TP_EACH_PACK(i)                                                                            \
    TP_UNROLL                                                                                      \
    for (int i = 0; i < TP_GROUP; i++)

/* The places of the tile at `origin` that hold the positions from `first` up to `end`. */
TP_FN tp_interval tp_in_tile(tp_coord origin, int axis, tp_dim first, tp_dim end) {
    const tp_interval places = {
        (int)tp_max_dim(first - origin.at[axis], 0),
        (int)tp_min_dim(end - origin.at[axis], axis == TP_H ? TP_TILE_H : TP_TILE_W)};
    return places;
}

TP_FN int tp_meets_tile(tp_coord origin, int axis, tp_dim first, tp_dim end) {
    return (first < origin.at[axis] + (axis == TP_H ? TP_TILE_H : TP_TILE_W)) &
           (end > origin.at[axis]);
}

TP_FN void tp_clear_row(tp_roi_row *row, tp_interval columns) {
    TP_EACH_PLACE(w, columns, TP_TILE_W) TP_EACH_PACK(i) row->at[w][i] = tp_splat(0);
}

TP_FN void tp_clear_tile(tp_roi_sums *sums) {
    const tp_interval rows = {0, TP_TILE_H}, columns = {0, TP_TILE_W};
    TP_EACH_PLACE(h, rows, TP_TILE_H) tp_clear_row(&sums->row[h], columns);
}

/* Those of the tile's packs that hold a channel, and those of them that are whole. */
TP_FN int tp_real_packs(const tp_args *a, tp_coord origin) {
    const tp_dim left = (tp_dim)a->channels - origin.at[TP_C];
    return TP_TAILS ? (int)tp_min_dim((left + TP_WIDTH - 1) / TP_WIDTH, TP_GROUP) : TP_GROUP;
}

TP_FN int tp_whole_packs(const tp_args *a, tp_coord origin) {
    const tp_dim left = (tp_dim)a->channels - origin.at[TP_C];
    return TP_TAILS ? (int)tp_min_dim(left / TP_WIDTH, TP_GROUP) : TP_GROUP;
}

TP_FN void tp_store_sum(const tp_args *a, tp_coord coord, tp_pack sum) {
    tp_store(a, TP_OUTPUT, coord, tp_output_type(a), tp_canonical(sum, tp_output_type(a)));
}

TP_FN void tp_store_row_along_c(const tp_args *a, tp_coord start, const tp_roi_row *row) {
    const tp_interval columns = tp_in_tile(start, TP_W, 0, tp_positions_on(a, TP_W));
    const tp_interval whole = {0, tp_whole_packs(a, start)};
    TP_EACH_PLACE(w, columns, TP_TILE_W) {
        const tp_coord pixel = tp_moved(start, TP_W, w);
        TP_EACH_PLACE(i, whole, TP_GROUP)
        tp_store_sum(a, tp_moved(pixel, TP_C, i * TP_WIDTH), row->at[w][i]);
        if (whole.end < tp_real_packs(a, start)) {
            const tp_coord last = tp_moved(pixel, TP_C, whole.end * TP_WIDTH);
            tp_store_sum(a, tp_with_tail(last, (tp_dim)a->channels), row->at[w][whole.end]);
        }
    }
}

/* In channels first, TP_WIDTH packs of channels are transposed into a pack of each plane. */
TP_FN void tp_store_row_along_w(const tp_args *a, tp_coord start, const tp_roi_row *row) {
    const int columns = tp_in_tile(start, TP_W, 0, tp_positions_on(a, TP_W)).end;
    const tp_interval packs = {0, tp_real_packs(a, start)};
    const tp_interval squares = {0, (columns + TP_WIDTH - 1) / TP_WIDTH};
    TP_EACH_PLACE(i, packs, TP_GROUP) TP_EACH_PLACE(square, squares, TP_TILE_W / TP_WIDTH) {
        tp_pack planes[TP_WIDTH];
        TP_EACH_LANE(w) planes[w] = row->at[square * TP_WIDTH + w][i];
        tp_transpose(planes);
        tp_coord coord = tp_moved(tp_moved(start, TP_C, i * TP_WIDTH), TP_W, square * TP_WIDTH);
        const tp_interval channels = {0, TP_TAILS ? tp_clipped(coord, (tp_dim)a->channels).end
                                                  : TP_WIDTH};
        coord.transposed = 1;
        if (channels.end == TP_WIDTH && (square + 1) * TP_WIDTH <= columns) {
            TP_EACH_LANE(c) tp_store_sum(a, tp_moved(coord, TP_C, c), planes[c]);
        } else {
            coord.end = (int)tp_min_dim(columns - square * TP_WIDTH, TP_WIDTH);
            TP_EACH_PLACE(c, channels, TP_WIDTH)
            tp_store_sum(a, tp_moved(coord, TP_C, c), planes[c]);
        }
    }
}

TP_FN void tp_store_roi_tile(const tp_args *a, tp_coord origin, const tp_roi_sums *sums) {
    const tp_interval rows = tp_in_tile(origin, TP_H, 0, tp_positions_on(a, TP_H));
    TP_EACH_PLACE(h, rows, TP_TILE_H) {
        if (TP_ALONG_W)
            tp_store_row_along_w(a, tp_moved(origin, TP_H, h), &sums->row[h]);
        else
            tp_store_row_along_c(a, tp_moved(origin, TP_H, h), &sums->row[h]);
    }
}
