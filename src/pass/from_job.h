/* Turns a job into the pass that does all of it. */
#ifndef TP_FROM_JOB_H
#define TP_FROM_JOB_H

#include "src/pass/pass.h"

/* The pass's axes are as simple as they can be made: those of one element move outwards, and a
 * global window over planes without gaps becomes one long axis. */
tp_pass tp_pass_of_job(const tp_job *job, const tp_chip *chip, bool generic);

/* The same, for the kernel that a CPU has for the job's layer at every size. */
tp_pass tp_pass_for_any_size(const tp_job *job, const tp_chip *chip);

#endif
