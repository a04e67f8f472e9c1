/* The second launch of `roi` in backward. Few boxes meet any one tile of dx, and to test them all
 * would be most of its work. So this makes a set of boxes, as a bit for each, for every image,
 * every row of tiles and every column of tiles. A tile's boxes are those in all three of its sets:
 *
 *     box              0 1 2 3 4 5 6 7
 *     its image        1 1 1 1 1 0 0 0
 *     its row          0 1 0 1 1 0 1 0
 *     its column       1 1 0 0 1 0 1 0        the tile adds box 1, and then box 4 */
#pragma once

#include "pipeline/roi/tables.h"

/* A set holds the boxes whose side along `axis` meets the positions from `first` up to `end`, or
 * for TP_N those of the image `first`. */
typedef struct tp_set_rule {
    int axis;
    tp_dim first, end;
} tp_set_rule;

TP_FN tp_u64 tp_word_by_rule(const tp_args *a, tp_set_rule rule, tp_dim word) {
    const tp_dim first_box = word * TP_BOXES_IN_WORD;
    const int boxes = (int)tp_min_dim((tp_dim)a->count - first_box, TP_BOXES_IN_WORD);
    tp_u64 bits = 0;
    for (int i = 0; i < boxes; i++) {
        const tp_roi_side side = tp_side_of(a, first_box + i, rule.axis == TP_W ? TP_W : TP_H);
        const int belongs = rule.axis == TP_N ? side.image == rule.first
                                              : (side.first < rule.end) & (side.end > rule.first);
        bits |= (tp_u64)belongs << i;
    }
    return bits;
}

/* A work item writes one word. The grid has words along C. Along H it has the rows of tiles, the
 * columns of tiles and the sample's image, of which later samples have only the last left to do. */
TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_dim word = item.at[TP_C], row = item.at[TP_H], column = row - (tp_dim)a->tile_rows;
    const int axis = column < 0 ? TP_H : column < a->tile_columns ? TP_W : TP_N;
    if (word * TP_BOXES_IN_WORD >= a->count || (axis != TP_N && item.at[TP_N] > 0))
        return;
    const tp_dim number = axis == TP_H ? row : axis == TP_W ? column : item.at[TP_N];
    const tp_dim side = (tp_dim)(axis == TP_H ? a->tile_height : axis == TP_W ? a->tile_width : 1);
    const tp_set_rule rule = {axis, number * side, (number + 1) * side};
    tp_set_address(a, axis, number)[word] = tp_word_by_rule(a, rule, word);
}

#include TP_ENTRY
