/* spread: gradients in which many elements of dx get the same element of dy.
 *
 * The plain way has each element of dx find its windows, load their dy and divide it. Here a term
 * is loaded and scaled once, and then stored many times:
 *
 *     dy       a                 b
 *              | divide once     |
 *     dx       a a a a a a a     b b b b b b b
 *
 * A kernel is one of three, each of which opens with a picture of its own:
 *
 *     global.h              a global window
 *     gpu_small_planes.h    the same on a GPU, where planes are small or unaligned
 *     gpu_irregular.h       irregular windows on a GPU, in channels first */
#pragma once
/* The generator writes a file in where it is first named, so what the three share comes first. */
#include "tile/region.h"
#include "tile/work_item.h"

#if TP_IRREGULAR_WINDOWS
#include "pipeline/spread/gpu_irregular.h"
#else
#if TP_SMALL_PLANES
#include "pipeline/spread/gpu_small_planes.h"
#else
#include "pipeline/spread/global.h"
#endif
#include TP_ENTRY
#endif
