/* Forward keeps the reduced columns that neighbouring bins share. */
#pragma once

#include "pipeline/roi/columns.h"
#include "tile/shuffle.h"

/* The channels of one image that are pooled together: `packs` packs, from the one at `first` on. */
typedef struct tp_roi_channels {
    tp_coord first;
    int packs;
    int is_whole; /* no load has a tail */
} tp_roi_channels;

#if TP_ALONG_W

/* In channels first, a CPU loads packs along W from TP_WIDTH planes. Transposed, their results are
 * TP_WIDTH neighbouring columns, each a pack of channels. */
typedef struct tp_kept_columns {
    tp_dim first;
    tp_pack value[TP_WIDTH], index[TP_WIDTH];
} tp_kept_columns;

TP_FN void tp_forget_columns(tp_kept_columns *kept) {
    kept->first = -TP_WIDTH;
}

TP_FN void tp_keep_columns_from(const tp_args *a, const tp_roi_rows *rows, tp_roi_channels channels,
                                tp_dim first, tp_kept_columns *kept) {
    const tp_dim extent = tp_positions_on(a, TP_W);
    kept->first = tp_max_dim(tp_min_dim(first, extent - TP_WIDTH), 0);
    tp_roi_packs planes = {tp_moved(channels.first, TP_W, kept->first), TP_WIDTH,
                           channels.first.end, 1};
    planes.first.transposed = 1;
    planes.first.end = channels.is_whole ? TP_WIDTH : (int)tp_min_dim(extent, TP_WIDTH);
    tp_partial reduced[TP_WIDTH];
    tp_reduce_column(a, rows, planes, reduced);
    TP_EACH_LANE(plane) kept->value[plane] = reduced[plane].value;
    tp_transpose(kept->value);
    if (tp_finds_indices(a)) {
        TP_EACH_LANE(plane) kept->index[plane] = TP_BITS(tp_pack, reduced[plane].index);
        tp_transpose(kept->index);
    }
}

TP_FN void tp_get_column(const tp_args *a, const tp_roi_rows *rows, tp_roi_channels channels,
                         tp_dim position, tp_kept_columns *kept, tp_partial *column) {
    if ((tp_u64)(position - kept->first) >= TP_WIDTH) {
        /* The next bin of RoI align may step back by one column. */
        const int steps_back = !tp_is_roi_pool(a) && position == kept->first + TP_WIDTH;
        tp_keep_columns_from(a, rows, channels, position - (TP_WIDTH > 1 && steps_back), kept);
    }
    column->value = kept->value[position - kept->first];
    column->index = tp_finds_indices(a) ? TP_BITS(tp_ints, kept->index[position - kept->first])
                                        : tp_splat_int(-1);
}

#else

/* A bin shares at most its last two columns with the next. */
typedef struct tp_kept_columns {
    tp_dim older_position, newer_position;
    tp_partial older[TP_GROUP], newer[TP_GROUP];
} tp_kept_columns;

TP_FN void tp_forget_columns(tp_kept_columns *kept) {
    kept->older_position = kept->newer_position = -1;
    const tp_partial none = {tp_splat(0), tp_splat_int(-1)};
    TP_UNROLL
    for (int i = 0; i < TP_GROUP; i++)
        kept->older[i] = kept->newer[i] = none;
}

TP_FN void tp_get_column(const tp_args *a, const tp_roi_rows *rows, tp_roi_channels channels,
                         tp_dim position, tp_kept_columns *kept, tp_partial *column) {
    const int is_older = position == kept->older_position;
    if (!is_older && position != kept->newer_position) {
        const tp_roi_packs packs = {tp_moved(channels.first, TP_W, position), channels.packs,
                                    channels.packs, TP_WIDTH};
        TP_UNROLL
        for (int i = 0; i < channels.packs; i++)
            kept->older[i] = kept->newer[i];
        kept->older_position = kept->newer_position;
        kept->newer_position = position;
        tp_reduce_column(a, rows, packs, kept->newer);
    }
    const tp_ints older = tp_splat_int(-is_older);
    TP_UNROLL
    for (int i = 0; i < channels.packs; i++) {
        if (TP_ON_CPU) {
            column[i] = is_older ? kept->older[i] : kept->newer[i];
        } else { /* a choice between addresses would put both in scratch memory */
            column[i].value = tp_select(older, kept->older[i].value, kept->newer[i].value);
            column[i].index = tp_select_int(older, kept->older[i].index, kept->newer[i].index);
        }
    }
}

#endif
