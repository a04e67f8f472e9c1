/* The shape of a tile of `patch`, and what it costs. */
#ifndef TP_PATCH_SHAPE_H
#define TP_PATCH_SHAPE_H

#include "src/pass/tiling.h"

typedef struct tp_patch_shape {
    tp_pixels pixels;
    int64_t planes;
    tp_tiling down, across;
} tp_patch_shape;

/* Whether its code and its registers stay within bounds. */
bool tp_patch_fits(const tp_pass *pass, const tp_patch_shape *shape);

/* Weighs instructions against line requests, on an image with `side` steps along H and W. The lower
 * the better. */
double tp_patch_score(const tp_pass *pass, const tp_patch_shape *shape, int64_t side);

#endif
