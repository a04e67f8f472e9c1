/* The choices of a job, such as its types and whether it has a mask. Each has one accessor, which
 * gives a constant in a specialised kernel and reads an argument in a generic one. So kernel text
 * tests a choice with a plain `if`, and the compiler drops the branch that cannot be taken. */
#pragma once
#include "tile/pack.h"

#define TP_CHOICE(a, field, constant) (TP_GENERIC ? (a)->choices.field : (constant))
/* The faster generic kernels serve only jobs without these, and so have them as constants too. */
#define TP_RARE_CHOICE(a, field, constant)                                                         \
    (TP_GENERIC == TP_ALL_CHOICES ? (a)->choices.field : (constant))
/* The fastest serve one operation in one type. */
#define TP_HAS_ONE_TYPE (!TP_GENERIC || TP_GENERIC == TP_GEOMETRY_CHOICES)
#define TP_OP_CHOICE(a, field, constant) (TP_HAS_ONE_TYPE ? (constant) : (a)->choices.field)

#define tp_has(a, any_of_facts)                                                                    \
    ((TP_OP_CHOICE(a, facts, TP_FACTS) & TP_FACTS & (any_of_facts)) != 0)
#define tp_input_type(a) TP_OP_CHOICE(a, input_type, TP_INPUT_TYPE)
#define tp_output_type(a) TP_OP_CHOICE(a, output_type, TP_OUTPUT_TYPE)
#define tp_rounding_type(a) TP_RARE_CHOICE(a, rounding_type, TP_ROUNDING_TYPE)
#define tp_indexing(a) TP_OP_CHOICE(a, indexing, TP_INDEXING)
#define tp_skips_nan(a) TP_RARE_CHOICE(a, skips_nan, TP_SKIPS_NAN)
#define tp_masked(a) TP_RARE_CHOICE(a, masked, TP_MASKED)
#define tp_counts(a) TP_RARE_CHOICE(a, counts, TP_COUNTS)
#define tp_empty_is_nan(a) (!TP_BACKWARD && TP_RARE_CHOICE(a, empty_is_nan, TP_EMPTY_IS_NAN))
#define tp_divisor(a) TP_CHOICE(a, divisor, TP_DIVISOR)
#define tp_ending(a) TP_RARE_CHOICE(a, ending, TP_ENDING)
#define tp_replaces(a) (TP_BACKWARD && TP_RARE_CHOICE(a, replaces, TP_REPLACES))
#define tp_power(a) TP_RARE_CHOICE(a, power, TP_POWER)
#define tp_window_kind(a) TP_CHOICE(a, window_kind, TP_WINDOW_KIND)
#define tp_bounds_are_data(a) (TP_RARE_CHOICE(a, window_kind, TP_WINDOW_KIND) == TP_RANGES)
#define tp_dilated(a) TP_CHOICE(a, dilated, TP_DILATED)
#define tp_border(a) TP_RARE_CHOICE(a, border, TP_BORDER)
#define tp_least_count(a) TP_RARE_CHOICE(a, least_count, TP_LEAST_COUNT)
#define tp_first_pass(a) TP_CHOICE(a, first_pass, TP_FIRST_PASS)
#define tp_last_pass(a) TP_CHOICE(a, last_pass, TP_LAST_PASS)
#define tp_long_sum(a) TP_CHOICE(a, long_sum, TP_LONG_SUM)

/* The size of an operand's elements, and whether its lanes are neighbours or one shared element. */
#define TP_SIZE_IN(sizes, operand) ((int)((tp_u64)(tp_u32)(sizes) >> 4 * (operand)) & 15)
#define tp_size_of(a, operand) TP_SIZE_IN(TP_OP_CHOICE(a, sizes, (tp_i32)TP_SIZES), operand)
#define tp_contiguous(a, operand) ((TP_CHOICE(a, contiguous, TP_CONTIGUOUS) >> (operand)) & 1)
#define tp_shared(a, operand) ((TP_RARE_CHOICE(a, shared, TP_SHARED_BY_LANES) >> (operand)) & 1)

/* How states are merged. Backward never uses the operation's merge. */
#define tp_selects(a) (!TP_BACKWARD && tp_has(a, TP_SELECTS))
#define tp_merges_by_op(a) (!TP_BACKWARD && !tp_has(a, TP_SELECTS | TP_ADDS))
#define tp_gives_indices(a) (!TP_BACKWARD && tp_indexing(a) != TP_NO_INDICES)
#define tp_tracks_argmax(a) (tp_gives_indices(a) || tp_replaces(a))
/* Whether a mask or a NaN may drop a tap that lies inside x. */
#define tp_drops_taps(a) (tp_masked(a) || tp_skips_nan(a))
#define tp_has_border(a) (tp_border(a) != TP_NO_BORDER)
#define tp_has_least_count(a) (tp_least_count(a) != TP_NO_LEAST_COUNT)
/* Whether the inputs may lie in a border. Backward they are dy, which has none. */
#define tp_reads_border(a) (!TP_BACKWARD && tp_has_border(a))
#define tp_border_repeats_x(a) (tp_reads_border(a) && tp_border(a) != TP_BORDER_CONSTANT)
/* Whether a term belongs to just one element of its window, as dy does to the selected tap. */
#define tp_scatters(a) (TP_BACKWARD && tp_indexing(a) != TP_NO_INDICES)
/* Whether what an element of dx gathers is still to be multiplied by a function of its x. */
#define tp_slopes_last(a) (TP_BACKWARD && tp_has(a, TP_TAP_SLOPE | TP_NORM))
/* Whether a result is one of its inputs, but perhaps for its sign. */
#define tp_passes_on(a)                                                                            \
    (tp_selects(a) && tp_has(a, TP_ORDERS_BITS) && !tp_ending(a) && !tp_has_least_count(a))
