/* The rule for a choice of pipeline or block shape that comes from a file.
 *
 * Problem lists and tuning files outlive the release that wrote them, and a later release may
 * delete a pipeline or a knob, or narrow what one accepts. So a stored choice that cannot be
 * followed is left to the policy, whatever the reason. The same choice in a caller's own job is an
 * error. */
#pragma once

#include "problems/job.h"
#include "src/chip/chip.h"

bool tp_job_has_choice(const tp_job *job);
void tp_job_clear_choice(tp_job *job);

/* Clears the job's choice if it cannot be followed on the chip. It then returns true, and
 * tilepool_error() holds the reason. */
bool tp_drop_unusable_choice(tp_job *job, const tp_chip *chip);
