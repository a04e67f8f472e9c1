/* When two schedules of one job store the same bits, whatever the data.
 *
 * All kernels make their terms and finish their results with the same code, and a CPU stores one
 * zero and one NaN (tile/canonical.h). So only the order of a sum can tell two kernels apart. */
#ifndef TP_SAME_BITS_H
#define TP_SAME_BITS_H

#include "src/policy/schedule.h"

/* Whether the job adds terms whose rounding depends on their order. */
bool tp_order_matters(const tp_job *job, const tp_chip *chip);

/* Returns false where it is not known. */
bool tp_gives_same_bits(const tp_job *job, const tp_chip *chip, const tp_schedule *one,
                        const tp_schedule *other);

#endif
