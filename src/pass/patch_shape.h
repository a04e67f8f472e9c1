/* The shape of a tile of `patch`, and what it costs. */
#ifndef TP_PATCH_SHAPE_H
#define TP_PATCH_SHAPE_H

#include "src/pass/tiling.h"

typedef struct tp_patch_shape {
    tp_pixels pixels;
    int64_t planes, depths;
    tp_tiling down, across;
} tp_patch_shape;

/* Returns the depths that a thread loads together and merges first, or 1 if it takes them in turn.
 */
int64_t tp_patch_depths(const tp_pass *pass);

/* Returns whether the kernel's code and registers stay within bounds. */
bool tp_patch_fits(const tp_pass *pass, const tp_patch_shape *shape);

/* Weighs instructions against requests for cache lines, on an image of `side` strides along H and
 * W. A lower score is better. */
double tp_patch_score(const tp_pass *pass, const tp_patch_shape *shape, int64_t side);

#endif
