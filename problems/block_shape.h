/* Checks a block shape, and works out how its tiles map onto the lanes of a wave. */
#ifndef TP_BLOCK_SHAPE_H
#define TP_BLOCK_SHAPE_H

#include "problems/text.h"

#include <stdbool.h>
#include <tilepool/tilepool.h>

/* Each pair is (M, N). */
typedef struct tp_block_layout {
    int32_t threads;
    int32_t lanes[2];   /* of one wave; their product is the wave width */
    int32_t repeats[2]; /* thread tiles that each thread takes to cover the block tile */
} tp_block_layout;

bool tp_block_shape_given(const tilepool_block_shape *shape);

/* Formats the shape, as in 1x1,128x1,128x1,2x1. */
tp_text tp_block_shape_text(const tilepool_block_shape *shape);

/* Checks the rules that hold at any wave width. */
tilepool_status tp_block_shape_check(const tilepool_block_shape *shape);

tilepool_status tp_block_shape_layout(const tilepool_block_shape *shape, int wave_width,
                                      tp_block_layout *layout);

#endif
