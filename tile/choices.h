/* Each choice is a constant, or an argument in a generic kernel. See tp_choices. */
#pragma once

#include "tile/pack.h"

#define TP_CHOICE(a, field, constant) (TP_GENERIC ? (a)->choices.field : (constant))

#define tp_op(a) TP_CHOICE(a, op, TP_OP)
#define tp_source_type(a) TP_CHOICE(a, source_type, TP_SOURCE_TYPE)
#define tp_dest_type(a) TP_CHOICE(a, dest_type, TP_DEST_TYPE)
#define tp_rounding_type(a) TP_CHOICE(a, rounding_type, TP_ROUNDING_TYPE)
#define tp_indexing(a) TP_CHOICE(a, indexing, TP_INDEXING)
#define tp_index_type(a) TP_CHOICE(a, index_type, TP_INDEX_TYPE)
#define tp_skips_nan(a) TP_CHOICE(a, skips_nan, TP_SKIPS_NAN)
#define tp_divisor(a) TP_CHOICE(a, divisor, TP_DIVISOR)
#define tp_power(a) TP_CHOICE(a, power, TP_POWER)
#define tp_integral(a) TP_CHOICE(a, integral, TP_INTEGRAL)
#define tp_adaptive(a) TP_CHOICE(a, adaptive, TP_ADAPTIVE)
#define tp_dilated(a) TP_CHOICE(a, dilated, TP_DILATED)
#define tp_first_pass(a) TP_CHOICE(a, first_pass, TP_FIRST_PASS)
#define tp_last_pass(a) TP_CHOICE(a, last_pass, TP_LAST_PASS)
#define tp_long_sum(a) TP_CHOICE(a, long_sum, TP_LONG_SUM)
#define tp_contiguous(a, operand) ((TP_CHOICE(a, contiguous, TP_CONTIGUOUS) >> (operand)) & 1)

/* Whether this kernel picks the best of its terms. Backward only ever adds. */
#define tp_selects(a) (!TP_BACKWARD && tp_op(a) <= TP_ABSMAX)
#define tp_labelled(a) (!TP_BACKWARD && tp_indexing(a) != TP_NO_INDICES)
#define tp_slope_reads_x(a)                                                                        \
    (TP_BACKWARD && (tp_op(a) == TP_ABSMAX || tp_op(a) == TP_SUMSQ || tp_op(a) == TP_LP))
/* Whether a term belongs to just one element of its window, as dy does to the selected tap. */
#define tp_routed(a) (TP_BACKWARD && tp_indexing(a) != TP_NO_INDICES)
