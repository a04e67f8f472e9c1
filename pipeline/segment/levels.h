/* What segment's host side and its kernels share. */
#pragma once

#include "tile/args.h"

/* A launch joins the parts of a long range in groups of this many, and the next launch joins those
 * groups. The last of TP_JOINS such launches takes all that is left. */
enum { TP_RADIX_BITS = 5, TP_RADIX = 1 << TP_RADIX_BITS, TP_JOINS = 3 };

/* A forward pass has no other use for these two operands. */
enum {
    TP_PARTS = TP_SAVED, /* a slot for the state of each part, level after level */
    TP_OWNERS = TP_X     /* for each tile, the range whose chunk it reduced, or TP_NO_OWNER */
};

enum { TP_NO_OWNER = -1 };
