/* What segment's host side and its kernels share. */
#pragma once

#include "tile/args.h"

/* The argument `level` says what a launch does. From 0 on, it joins the parts of that level. */
enum { TP_ASSIGN = -2, TP_REDUCE = -1 };

/* A launch joins the parts of a long range in groups of this many, and the next launch joins those
 * groups. The last of TP_JOINS such launches takes all that is left. */
enum { TP_RADIX_BITS = 5, TP_RADIX = 1 << TP_RADIX_BITS, TP_JOINS = 3 };

/* Two arrays in the workspace are bound to operands that the pass has no other use for. One has a
 * slot for the state of each part, level after level, and the other a task for each tile. */
enum { TP_PARTS = TP_SAVED };
#define tp_tasks_operand(backward) ((backward) ? TP_OUTPUT_INDICES : TP_X)

enum { TP_MAX_TASK_BYTES = 3 * sizeof(tp_i64) };
